//! The bytes of `.safetensors` files, which `warpweft/lite` leaves out.

use std::io::{self, Read, Seek, SeekFrom};

use js_sys::{Promise, Uint8Array};
use warpweft::safetensors::{Reader, SaveOptions, to_bytes_with};
use wasm_bindgen::prelude::*;

use crate::failure::{Result, call};
use crate::files::{named_in, named_out};
use crate::host;

/// Bytes that stay in JavaScript's memory, so that wasm's holds only the tensors.
struct Outside {
    bytes: Uint8Array,
    position: u32,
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

fn open(bytes: Uint8Array) -> warpweft::Result<Reader<'static>> {
    Reader::new(Outside { bytes, position: 0 })
}

/// The tensors in a `.safetensors` file.
#[wasm_bindgen(js_name = decodeSafetensors)]
pub fn decode_safetensors(bytes: Uint8Array) -> Result<JsValue, JsValue> {
    call("safetensors.decode", || named_out(open(bytes)?.read_all()?))
}

/// An object of the strings in a `.safetensors` file's header.
#[wasm_bindgen(js_name = safetensorsMetadata)]
pub fn safetensors_metadata(bytes: Uint8Array) -> Result<JsValue, JsValue> {
    call("safetensors.metadata", || {
        let file = open(bytes)?;
        let strings = file.metadata().iter();
        Ok(host::object(strings.map(|(key, value)| (key.as_str(), JsValue::from_str(value)))))
    })
}

/// Starts a read of an object of tensors as a `.safetensors` file, with this metadata.
#[wasm_bindgen(js_name = encodeSafetensors)]
pub fn encode_safetensors(
    tensors: JsValue,
    keys: Vec<String>,
    values: Vec<String>,
) -> Result<Promise, JsValue> {
    call("safetensors.encode", || {
        let options = SaveOptions::new().metadata(keys.into_iter().zip(values));
        let bytes = to_bytes_with(named_in("tensors", &tensors)?, options);
        Ok(host::promise_bytes("safetensors.encode", bytes))
    })
}
