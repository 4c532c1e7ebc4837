//! Reads a file's bytes where they are, since wasm's memory never shrinks.

use std::io::{self, Read, Seek, SeekFrom};

use js_sys::Uint8Array;

/// Bytes that stay in JavaScript's memory, so that wasm's holds only the tensors.
pub struct Outside {
    bytes: Uint8Array,
    position: u32,
}

impl Outside {
    pub fn new(bytes: Uint8Array) -> Outside {
        Outside { bytes, position: 0 }
    }
}

impl Read for Outside {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let end = self.position.saturating_add(buffer.len() as u32);
        let part = self.bytes.subarray(self.position, end);
        part.copy_to(&mut buffer[..part.length() as usize]);
        self.position += part.length();
        Ok(part.length() as usize)
    }
}

impl Seek for Outside {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => u64::from(self.position).checked_add_signed(offset),
            SeekFrom::End(offset) => u64::from(self.bytes.length()).checked_add_signed(offset),
        };
        let position = position.and_then(|position| u32::try_from(position).ok());
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position.into())
    }
}
