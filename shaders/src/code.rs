//! Source text that indents itself.

/// Lines of WGSL or C. One that ends in an opening bracket indents those up to its closing one.
#[derive(Default)]
pub struct Code {
    text: String,
    depth: usize,
}

/// Appends formatted lines to a [`Code`].
#[macro_export]
macro_rules! put {
    ($code:expr, $($format:tt)*) => {{
        let lines = format!($($format)*);
        $code.put(&lines)
    }};
}
pub(crate) use put;

impl Code {
    /// Appends one or more lines, replacing their indentation.
    pub fn put(&mut self, lines: &str) {
        for line in lines.split('\n').map(str::trim) {
            self.depth -= usize::from(line.starts_with(['}', ')']));
            if !line.is_empty() {
                self.text.extend(std::iter::repeat_n("    ", self.depth));
            }
            self.text.push_str(line);
            self.text.push('\n');
            self.depth += usize::from(line.ends_with(['{', '(']));
        }
    }

    /// Opens the entry point, in which `group` and `local` number the invocation.
    pub(crate) fn open_main(&mut self, invocations: u64) {
        put!(
            self,
            "@compute @workgroup_size({invocations})
            fn main(
                @builtin(workgroup_id) id: vec3<u32>,
                @builtin(num_workgroups) groups: vec3<u32>,
                @builtin(local_invocation_index) local: u32,
            ) {{
                let group = id.y * groups.x + id.x;"
        );
    }

    /// The lines so far.
    pub fn text(&self) -> &str {
        &self.text
    }
}
