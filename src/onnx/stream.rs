//! Decodes a model as it is read.

use std::io::{self, Read};

use prost::bytes::Buf;

use super::import::decode;
use super::proto::ModelProto;
use crate::Result;
use crate::files::Source;
use crate::tensor::reserve;

const CHUNK: usize = 1 << 16;

/// A file as a buffer that holds one chunk at a time, so that a model is not in memory twice.
struct Chunks<'a> {
    file: &'a mut dyn Read,
    chunk: Vec<u8>,
    start: usize,
    remaining: usize,
    /// A buffer cannot fail, so the first error waits here.
    outcome: io::Result<()>,
}

impl Chunks<'_> {
    fn refill(&mut self) {
        self.chunk.resize(self.remaining.min(CHUNK), 0);
        self.start = 0;
        if self.outcome.is_ok() {
            self.outcome = self.file.read_exact(&mut self.chunk);
        }
    }
}

impl Buf for Chunks<'_> {
    fn remaining(&self) -> usize {
        self.remaining
    }

    fn chunk(&self) -> &[u8] {
        &self.chunk[self.start..]
    }

    fn advance(&mut self, mut count: usize) {
        while count > 0 && self.remaining > 0 {
            let step = count.min(self.chunk().len());
            (count, self.start, self.remaining) =
                (count - step, self.start + step, self.remaining - step);
            if self.chunk().is_empty() {
                self.refill();
            }
        }
    }
}

pub fn decode_model(file: &mut dyn Read, length: u64, source: &Source) -> Result<ModelProto> {
    if length >= 1 << 31 {
        return Err(source.invalid(format!("{length} bytes are over protobuf's limit of 2 GiB")));
    }
    // The decoder would abort if it ran out of memory.
    reserve::<u8>(length as usize).map(std::hint::black_box)?;
    let mut chunks =
        Chunks { file, chunk: Vec::new(), start: 0, remaining: length as usize, outcome: Ok(()) };
    chunks.refill();
    let model = decode(&mut chunks, source);
    chunks.outcome.map_err(|error| source.failed(error))?;
    model
}
