//! Includes the files in `wgsl/`. In WebAssembly, whose every byte is downloaded, they lose their
//! comments and indentation as the crate is compiled.

/// The text of a WGSL file, by its path from the calling file.
macro_rules! include_wgsl {
    ($path:expr) => {{
        const FILE: &str = include_str!($path);
        #[cfg(target_arch = "wasm32")]
        const TEXT: &str = $crate::text::Stripped::<{ FILE.len() }>::new(FILE).as_str();
        #[cfg(not(target_arch = "wasm32"))]
        const TEXT: &str = FILE;
        TEXT
    }};
}

/// WGSL with no comments or indentation. Its blank lines stay, since `library` parts its files by them.
#[cfg(target_arch = "wasm32")]
pub struct Stripped<const ROOM: usize> {
    bytes: [u8; ROOM],
    length: usize,
}

#[cfg(target_arch = "wasm32")]
impl<const ROOM: usize> Stripped<ROOM> {
    pub const fn new(text: &str) -> Self {
        let (mut bytes, mut length, mut line_start) = ([0; ROOM], 0, 0);
        let (mut rest, mut is_comment) = (text.as_bytes(), false);
        while let [byte, after @ ..] = rest {
            let is_kept = match rest {
                [b'\n', ..] => !is_comment || length > line_start,
                _ if is_comment => false,
                [b'/', b'/', ..] => {
                    is_comment = true;
                    false
                }
                [b' ', ..] => length > line_start,
                _ => true,
            };
            if is_kept {
                bytes[length] = *byte;
                length += 1;
            }
            if *byte == b'\n' {
                (is_comment, line_start) = (false, length);
            }
            rest = after;
        }
        Stripped { bytes, length }
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => panic!("a comment is whole characters"),
        }
    }
}
