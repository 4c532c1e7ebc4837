//! Reads and writes `.npy`: a header, then the values as one block of bytes.

use std::io::{self, Read, Write};
#[cfg(not(target_arch = "wasm32"))]
use std::path::Path;

use super::header::{self, Header};
use super::host::HostArray;
use super::{Source, buffer_for};
use crate::{Result, Shape, Tensor};

pub(crate) const FORMAT: &str = "a .npy file";

/// Reads the one array in the `length` bytes of `reader`, straight into the tensor's memory.
pub(crate) fn read(reader: &mut dyn Read, length: u64, source: &Source) -> Result<Tensor> {
    let Header { mut shape, dtype, is_big_endian, is_fortran, length: header_length } =
        Header::read(reader, source)?;
    let needed = shape.size() * dtype.size() as u64;
    let present = length.saturating_sub(header_length);
    if present != needed {
        let problem = if present < needed { "truncated" } else { "too long" };
        return Err(source.invalid(format!(
            "it is {problem}: {shape} of {dtype} takes {needed} bytes, but there are {present}"
        )));
    }
    if is_fortran {
        shape = Shape::new(&shape.iter().rev().copied().collect::<Vec<_>>())?;
    }
    let array = HostArray::filled(shape, dtype, |bytes| {
        reader.read_exact(bytes).map_err(|error| source.failed(error))?;
        match dtype.real().size() {
            2 if is_big_endian => reverse_each::<2>(bytes),
            4 if is_big_endian => reverse_each::<4>(bytes),
            8 if is_big_endian => reverse_each::<8>(bytes),
            _ => {}
        }
        Ok(())
    })?;
    Ok(if is_fortran { array.into_tensor().transpose() } else { array.into_tensor() })
}

fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
}

/// The contents of a `.npy` file, with the values still in the tensor's memory.
pub(crate) struct Encoded {
    header: Vec<u8>,
    values: HostArray,
}

impl Encoded {
    /// Starts to compute `tensor` now, unless it has no `.npy` form.
    pub fn of(tensor: &Tensor) -> impl Future<Output = Result<Encoded>> + use<> {
        let header = tensor.node().and_then(|node| header::encode(node.shape(), node.dtype()));
        let started = header.map(|header| (header, HostArray::read(tensor)));
        async move {
            let (header, values) = started?;
            Ok(Encoded { header, values: values.await? })
        }
    }

    pub fn length(&self) -> usize {
        self.header.len() + self.values.bytes().len()
    }

    pub fn write(&self, writer: &mut impl Write) -> io::Result<()> {
        writer.write_all(&self.header)?;
        writer.write_all(self.values.bytes())
    }
}

impl Tensor {
    /// Reads the contents of a `.npy` file.
    ///
    /// ```
    /// # use warpweft::Tensor;
    /// # pollster::block_on(async {
    /// let bytes = Tensor::from([[1u8, 2], [3, 4]]).to_npy().await?;
    /// assert_eq!(Tensor::from_npy(&bytes)?.to_string(), "[[1 2]\n [3 4]]");
    /// # Ok::<(), warpweft::Error>(())
    /// # }).unwrap();
    /// ```
    pub fn from_npy(mut bytes: &[u8]) -> Result<Tensor> {
        let length = bytes.len() as u64;
        read(&mut bytes, length, &Source::in_memory(FORMAT))
    }

    /// The contents of a `.npy` file. NumPy has no `bf16`, so that is an error.
    ///
    /// The work starts at the call, and awaiting only waits for it.
    pub fn to_npy(&self) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let encoded = Encoded::of(self);
        async move {
            let encoded = encoded.await?;
            let mut bytes = buffer_for(encoded.length())?;
            encoded.write(&mut bytes).map_err(|error| Source::in_memory(FORMAT).failed(error))?;
            Ok(bytes)
        }
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl Tensor {
    /// Reads a `.npy` file, like `numpy.load`.
    pub fn load(path: impl AsRef<Path>) -> Result<Tensor> {
        let source = Source::at(path.as_ref(), FORMAT);
        let (mut file, length) = super::disk::open(path.as_ref(), &source)?;
        read(&mut file, length, &source)
    }

    /// Writes a `.npy` file at exactly `path`. A failure leaves what was there untouched.
    ///
    /// ```
    /// # use warpweft::Tensor;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("squares.npy");
    /// Tensor::arange(4).square().save(&path)?;
    /// assert_eq!(Tensor::load(&path)?.to_vec::<i32>()?, [0, 1, 4, 9]);
    /// # Ok::<(), warpweft::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let encoded = warpweft_core::runtime::block_on(Encoded::of(self))?;
        let source = Source::at(path.as_ref(), FORMAT);
        super::disk::replace(path.as_ref(), &source, |file| encoded.write(file))
    }
}
