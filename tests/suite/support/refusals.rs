//! Tables of bad calls, whose errors must name the op, the values and the caller's line.

use std::path::Path;

use warpweft::Tensor;

/// Rows of `tensor => op, words in the message`. Each must be blamed on its own line.
macro_rules! refusals {
    ($($tensor:expr => $op:literal, $words:literal;)*) => {
        $crate::support::check_all(
            [$((&(|| $tensor) as &dyn Fn() -> Tensor, stringify!($tensor), $op, $words)),*],
            |row| $crate::support::refused(file!(), row),
        )
    };
}

/// Checks one row of a table in `file`.
pub fn refused(file: &str, (make, call, op, words): (&dyn Fn() -> Tensor, &str, &str, &str)) {
    let error = make().abs().to_bytes().expect_err(call);
    let message = error.to_string();
    assert!(
        message.starts_with(&format!("{op}: ")) && message.contains(words),
        "{call}: {message}"
    );
    let location = error.location().expect("an op has the blame");
    assert_eq!(location.file(), file, "{call}");
    let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
    let line = text.lines().nth(location.line() as usize - 1).unwrap();
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    assert!(squeezed(line).contains(&squeezed(call)), "{call} is blamed on {line}");
}
