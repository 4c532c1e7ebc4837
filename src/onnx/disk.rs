//! Reads a model's file, and the files beside it that hold its weights.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use prost::bytes::Buf;

use super::import::decode;
use super::proto::{ModelProto, TensorProto};
use super::tensors::{invalid, outline};
use crate::Result;
use crate::files::host::HostArray;
use crate::files::{Source, disk};

const CHUNK: usize = 1 << 16;

/// Tensors may share bytes, as tied weights do, but together not exceed their file this many times.
const MAX_SHARING: u64 = 8;

/// A file as a buffer that holds one chunk at a time, so that a model is not in memory twice.
struct Chunks {
    file: File,
    chunk: Vec<u8>,
    start: usize,
    remaining: usize,
    /// A buffer cannot fail, so the first error waits here.
    outcome: io::Result<()>,
}

impl Chunks {
    fn refill(&mut self) {
        self.chunk.resize(self.remaining.min(CHUNK), 0);
        self.start = 0;
        if self.outcome.is_ok() {
            self.outcome = self.file.read_exact(&mut self.chunk);
        }
    }
}

impl Buf for Chunks {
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

pub fn read_model(path: &Path, source: &Source) -> Result<ModelProto> {
    let (file, length) = disk::open(path, source)?;
    if length >= 1 << 31 {
        return Err(source.invalid(format!("{length} bytes are over protobuf's limit of 2 GiB")));
    }
    let mut chunks =
        Chunks { file, chunk: Vec::new(), start: 0, remaining: length as usize, outcome: Ok(()) };
    chunks.refill();
    let model = decode(&mut chunks, source);
    chunks.outcome.map_err(|error| source.failed(error))?;
    model
}

/// The folder of the model at `model`.
pub struct Folder<'a> {
    model: &'a Path,
    source: &'a Source,
    /// The bytes read so far from each file.
    taken: HashMap<PathBuf, u64>,
}

impl<'a> Folder<'a> {
    pub fn of(model: &'a Path, source: &'a Source) -> Folder<'a> {
        Folder { model, source, taken: HashMap::new() }
    }

    /// Where `location` leads, or `None` if that is outside. If the model is a link, as in a
    /// download cache, then the folder that it leads to is its own too.
    fn resolve(&self, location: &Path) -> io::Result<Option<PathBuf>> {
        use std::path::Component::{CurDir, Normal};

        if !location.components().all(|part| matches!(part, Normal(_) | CurDir)) {
            return Ok(None);
        }
        let folder = std::path::absolute(self.model)?.with_file_name("").canonicalize()?;
        let target = self.model.canonicalize()?.with_file_name("");
        let path = folder.join(location).canonicalize()?;
        Ok((path.starts_with(folder) || path.starts_with(target)).then_some(path))
    }

    /// Checks where a tensor's values lie before it allocates anything for them.
    pub fn read(&mut self, tensor: &TensorProto) -> Result<HostArray> {
        let invalid = |problem: String| invalid(tensor, self.source, problem);
        let entry = |key| tensor.external_data.iter().find(|entry| entry.key == key);
        let number = |key| {
            let parsed = entry(key).map(|entry| entry.value.parse::<u64>()).transpose();
            parsed.map_err(|_| invalid(format!("its {key} is not a number of bytes")))
        };
        let location = &entry("location").ok_or_else(|| invalid("it names no file".into()))?.value;
        let holder = Source::at(&self.model.with_file_name(location), "a model's external data");
        let path = self.resolve(location.as_ref()).map_err(|error| holder.failed(error))?;
        let path =
            path.ok_or_else(|| invalid(format!("{location:?} is outside the model's folder")))?;
        let (mut file, present) = disk::open(&path, &holder)?;

        let (shape, dtype) = outline(tensor, self.source)?;
        let (needed, offset) = (shape.size() * dtype.size() as u64, number("offset")?.unwrap_or(0));
        let available = present.saturating_sub(offset);
        let length = number("length")?.unwrap_or(needed);
        if length != needed || length > available {
            let length = if length == needed { available } else { length };
            return Err(invalid(format!(
                "{shape} of {dtype} takes {needed} bytes, but {location:?} has {length} for it"
            )));
        }
        let taken = self.taken.entry(path).or_default();
        *taken += needed;
        if *taken > present.saturating_mul(MAX_SHARING) {
            return Err(invalid(format!("{location:?} is read over {MAX_SHARING} times")));
        }
        HostArray::filled(shape, dtype, |bytes| {
            let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(bytes));
            read.map_err(|error| holder.failed(error))
        })
    }
}
