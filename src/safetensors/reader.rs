//! Reads the tensors of a `.safetensors` file one at a time, each straight into its own memory.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::io::{Cursor, Read, Seek, SeekFrom};

use super::FORMAT;
use super::header::{Entry, Header};
use crate::files::Source;
use crate::files::host::HostArray;
use crate::ops::bad_argument;
use crate::{Result, Shareable, Tensor};

trait Contents: Read + Seek + Shareable {}
impl<T: Read + Seek + Shareable> Contents for T {}

/// An open `.safetensors` file. Its header has been checked, and no values have been read.
///
/// ```
/// use warpweft::Tensor;
/// use warpweft::safetensors::{self, Reader, SaveOptions};
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("layer.safetensors");
///
/// let tensors = [("weight", Tensor::ones([3, 2])), ("bias", Tensor::arange(2))];
/// safetensors::save_with(&path, tensors, SaveOptions::new().metadata([("epoch", "7")]))?;
///
/// let mut file = Reader::open(&path)?;
/// assert_eq!(file.metadata()["epoch"], "7");
/// assert_eq!(*file.entries()[0].shape, [3, 2]);
/// assert_eq!(file.read("bias")?.to_vec::<i32>()?, [0, 1]);
/// # Ok::<(), warpweft::Error>(())
/// ```
pub struct Reader<'a> {
    contents: Box<dyn Contents + 'a>,
    source: Source,
    header: Header,
    /// Each name's place among the entries.
    places: HashMap<String, usize>,
}

#[cfg(not(target_arch = "wasm32"))]
impl Reader<'static> {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self> {
        let source = Source::at(path.as_ref(), FORMAT);
        let (file, length) = crate::files::disk::open(path.as_ref(), &source)?;
        Reader::of(Box::new(file), length, source)
    }
}

impl<'a> Reader<'a> {
    /// Opens a file in memory.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        Reader::new(Cursor::new(bytes))
    }

    /// Opens the file that is the whole of `contents`.
    pub fn new(mut contents: impl Read + Seek + Shareable + 'a) -> Result<Self> {
        let source = Source::in_memory(FORMAT);
        let length =
            contents.seek(SeekFrom::End(0)).and_then(|end| contents.rewind().map(|()| end));
        Reader::of(Box::new(contents), length.map_err(|error| source.failed(error))?, source)
    }

    fn of(mut contents: Box<dyn Contents + 'a>, length: u64, source: Source) -> Result<Self> {
        let (header, mut places) = (Header::read(&mut contents, length, &source)?, HashMap::new());
        for (place, Entry { name, .. }) in header.entries.iter().enumerate() {
            if places.insert(name.clone(), place).is_some() {
                let reason = format!("two of its tensors have the same name, {name:?}");
                return Err(source.invalid(reason));
            }
        }
        Ok(Reader { contents, source, header, places })
    }

    /// The header's strings, by key.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.header.metadata
    }

    /// The name, type and shape of each tensor, in the header's order.
    pub fn entries(&self) -> &[Entry] {
        &self.header.entries
    }

    /// Reads the tensor of this name.
    pub fn read(&mut self, name: &str) -> Result<Tensor> {
        match self.places.get(name) {
            Some(&place) => self.read_at(place),
            None => Err(bad_argument("name", name, "that of a tensor in the file")),
        }
    }

    /// Reads every tensor, in the header's order, with its name.
    pub fn read_all(&mut self) -> Result<Vec<(String, Tensor)>> {
        (0..self.entries().len())
            .map(|place| Ok((self.entries()[place].name.clone(), self.read_at(place)?)))
            .collect()
    }

    fn read_at(&mut self, place: usize) -> Result<Tensor> {
        let Entry { shape, dtype, offset, .. } = &self.header.entries[place];
        let start = SeekFrom::Start(self.header.length + offset);
        let array = HostArray::filled(shape.clone(), *dtype, |bytes| {
            let read = self.contents.seek(start).and_then(|_| self.contents.read_exact(bytes));
            read.map_err(|error| self.source.failed(error))
        })?;
        Ok(array.into_tensor())
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("metadata", self.metadata())
            .field("entries", &self.entries())
            .finish_non_exhaustive()
    }
}
