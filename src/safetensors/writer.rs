//! Writes `.safetensors` files straight from the tensors' memory.
//!
//! The header keeps the caller's order. The values go by falling size of element, which aligns
//! each tensor for readers that map the file.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashSet};
#[cfg(not(target_arch = "wasm32"))]
use std::{io::Write, path::Path};

use super::header::{self, Entry, METADATA_KEY};
use crate::files::host::HostArray;
use crate::files::{buffer_for, owned};
use crate::ops::bad_argument;
use crate::{Result, Tensor, eval};

/// Settings for [`save_with`] and [`to_bytes_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SaveOptions {
    metadata: BTreeMap<String, String>,
}

impl SaveOptions {
    /// No metadata.
    pub fn new() -> Self {
        Self::default()
    }

    /// Strings for the header, by key.
    pub fn metadata(
        self,
        metadata: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        let mut strings = BTreeMap::new();
        for (key, value) in metadata {
            strings.insert(key.as_ref().into(), value.as_ref().into());
        }
        Self { metadata: strings }
    }
}

/// Computes the tensors in one plan and writes them. The format has no `complex128`.
///
/// A failure leaves what was at `path` untouched.
#[cfg(not(target_arch = "wasm32"))]
pub fn save(
    path: impl AsRef<Path>,
    tensors: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
) -> Result<()> {
    save_with(path, tensors, SaveOptions::new())
}

/// [`save`] with metadata.
#[cfg(not(target_arch = "wasm32"))]
pub fn save_with(
    path: impl AsRef<Path>,
    tensors: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
    options: SaveOptions,
) -> Result<()> {
    let encoded = warpweft_core::runtime::block_on(Encoded::of(owned(tensors), options))?;
    let source = crate::files::Source::at(path.as_ref(), super::FORMAT);
    crate::files::disk::replace(path.as_ref(), &source, |file| {
        encoded.parts().try_for_each(|part| file.write_all(part))
    })
}

/// The bytes that [`save`] would write. The work starts at the call.
pub fn to_bytes(
    tensors: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
) -> impl Future<Output = Result<Vec<u8>>> {
    to_bytes_with(tensors, SaveOptions::new())
}

/// [`to_bytes`] with metadata.
pub fn to_bytes_with(
    tensors: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
    options: SaveOptions,
) -> impl Future<Output = Result<Vec<u8>>> {
    let encoded = Encoded::of(owned(tensors), options);
    async move {
        let encoded = encoded.await?;
        let mut bytes =
            buffer_for(encoded.parts().map(<[u8]>::len).fold(0, usize::saturating_add))?;
        encoded.parts().for_each(|part| bytes.extend_from_slice(part));
        Ok(bytes)
    }
}

/// The contents of a file, with the values still in the tensors' memory.
struct Encoded {
    header: Vec<u8>,
    values: Vec<HostArray>,
}

impl Encoded {
    /// Starts one plan for all the tensors now, unless they cannot be written.
    fn of(
        tensors: Vec<(String, Tensor)>,
        options: SaveOptions,
    ) -> impl Future<Output = Result<Encoded>> {
        let started = lay_out(&tensors).and_then(|(entries, in_order)| {
            let header = header::encode(&entries, &options.metadata)?;
            eval(&in_order)?;
            Ok((header, in_order))
        });
        async move {
            let ((header, in_order), mut values) = (started?, Vec::new());
            for tensor in in_order {
                values.push(HostArray::read(&tensor).await?);
            }
            Ok(Encoded { header, values })
        }
    }

    fn parts(&self) -> impl Iterator<Item = &[u8]> {
        std::iter::once(&*self.header).chain(self.values.iter().map(HostArray::bytes))
    }
}

/// An entry for each tensor, and the tensors in the order of their values.
fn lay_out(tensors: &[(String, Tensor)]) -> Result<(Vec<Entry>, Vec<Tensor>)> {
    let (mut entries, mut seen) = (Vec::new(), HashSet::new());
    for (name, tensor) in tensors {
        if name == METADATA_KEY {
            return Err(bad_argument("name", name, "another, since the metadata has that one"));
        }
        if !seen.insert(name) {
            let value = format_args!("{name:?} twice");
            return Err(bad_argument("name", value, "different for each tensor"));
        }
        let (dtype, shape) = (tensor.dtype()?, tensor.shape()?);
        entries.push(Entry { name: name.clone(), dtype, shape, offset: 0 });
    }
    let (mut in_order, mut offset) = (Vec::new(), 0u64);
    for size in [8, 4, 2, 1] {
        let pairs = entries.iter_mut().zip(tensors);
        for (entry, (_, tensor)) in pairs.filter(|(entry, _)| entry.dtype.size() == size) {
            (entry.offset, offset) = (offset, offset.saturating_add(entry.bytes()));
            in_order.push(tensor.clone());
        }
    }
    Ok((entries, in_order))
}
