//! Sets the words of a tensor's elements in nested brackets and wrapped lines.

use std::vec::IntoIter;

use super::{EDGE, is_cut};
use crate::Shape;

const LINE_WIDTH: usize = 75;
const GAP: &str = "...";

/// `words` are those of the shown elements, in row-major order. `shape` has an axis.
pub(super) fn arrange(shape: &Shape, words: Vec<String>) -> String {
    let mut page = Page { shape, words: words.into_iter(), text: String::new() };
    page.block(0);
    page.text
}

struct Page<'a> {
    shape: &'a Shape,
    words: IntoIter<String>,
    text: String,
}

impl Page<'_> {
    /// For each place along `axis`, whether it is the gap.
    fn places(&self, axis: usize) -> impl Iterator<Item = bool> + use<> {
        let is_cut = is_cut(self.shape, axis);
        let count = if is_cut { 2 * EDGE + 1 } else { self.shape[axis] };
        (0..count).map(move |place| is_cut && place == EDGE)
    }

    fn break_line(&mut self, newlines: usize, indent: usize) {
        self.text.push_str(&"\n".repeat(newlines));
        self.text.push_str(&" ".repeat(indent));
    }

    fn block(&mut self, axis: usize) {
        self.text.push('[');
        match self.shape.len() - 1 - axis {
            0 => self.row(axis),
            inner_axes => {
                for (place, is_gap) in self.places(axis).enumerate() {
                    if place > 0 {
                        self.break_line(inner_axes, axis + 1);
                    }
                    if is_gap { self.text.push_str(GAP) } else { self.block(axis + 1) }
                }
            }
        }
        self.text.push(']');
    }

    fn row(&mut self, axis: usize) {
        // Every line leaves room for all the opening and closing brackets.
        let indent = self.shape.len();
        let mut column = indent;
        for (place, is_gap) in self.places(axis).enumerate() {
            let word = if is_gap { GAP.into() } else { self.words.next().unwrap_or_default() };
            if place > 0 && column + 1 + word.len() > LINE_WIDTH - indent {
                self.text.truncate(self.text.trim_end().len());
                self.break_line(1, indent);
                column = indent;
            } else if place > 0 {
                self.text.push(' ');
                column += 1;
            }
            self.text.push_str(&word);
            column += word.len();
        }
    }
}
