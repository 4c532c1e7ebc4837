//! A line on stderr that shows that long work is under way, if stderr is a terminal.
//!
//! The line is erased when the work ends. Nothing else may be printed until then.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

const REDRAW: Duration = Duration::from_millis(120);

/// The line, for as long as this lives.
pub struct Progress(ProgressBar);

impl Progress {
    fn start(bar: ProgressBar, template: &str, what: String) -> Progress {
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = bar.with_style(style).with_message(what);
        if !bar.is_hidden() {
            bar.enable_steady_tick(REDRAW);
        }
        Progress(bar)
    }

    /// A bar for `count` pieces of work.
    pub fn counting(what: &str, count: usize) -> Progress {
        let template = "{spinner} {msg} {bar:24} {pos} of {len}, {elapsed}";
        Progress::start(ProgressBar::new(count as u64), template, what.into())
    }

    /// Notes that one more piece is done.
    pub fn advance(&self) {
        self.0.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// Shows `what` and the time so far while `work` runs.
pub fn during<T>(what: impl Into<String>, work: impl FnOnce() -> T) -> T {
    let template = "{spinner} {msg}, {elapsed}";
    let _line = Progress::start(ProgressBar::new_spinner(), template, what.into());
    work()
}
