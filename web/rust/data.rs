//! Values in and out of tensors, as bytes that JavaScript views through typed arrays.

use js_sys::{Promise, Uint8Array};
use warpweft::{ColorOptions, Complex, DType, Device, Element, Tensor, with_device};
use wasm_bindgen::prelude::*;

use crate::arguments::{Argument, Arguments};
use crate::failure::{Failure, Result, call};
use crate::{handles, host};

fn copied<T: Element + bytemuck::Pod>(bytes: &Uint8Array, shape: &[usize]) -> Result<Tensor> {
    Ok(Tensor::from_vec(host::copy_in::<T>(bytes)?, shape))
}

/// A tensor from a typed array's bytes. `stored` is their type, and `shape` is their own.
#[wasm_bindgen(js_name = fromBytes)]
pub fn from_bytes(
    bytes: &Uint8Array,
    stored: JsValue,
    shape: Vec<usize>,
    options: JsValue,
) -> Result<u32, JsValue> {
    call("tensor", || {
        let options = [options];
        let mut arguments = Arguments::new(&options);
        arguments.end(&["shape", "dtype"])?;
        let shape = arguments.option("shape")?.unwrap_or(shape);
        let stored: DType = Argument::alone("dtype", &stored).decode()?;
        let dtype = arguments.option("dtype")?.unwrap_or(stored);
        let tensor = match stored {
            DType::Bool => Tensor::from_bytes(&host::copy_in(bytes)?, shape, stored),
            DType::I8 => copied::<i8>(bytes, &shape)?,
            DType::U8 => copied::<u8>(bytes, &shape)?,
            DType::I16 => copied::<i16>(bytes, &shape)?,
            DType::U16 => copied::<u16>(bytes, &shape)?,
            DType::I32 => copied::<i32>(bytes, &shape)?,
            DType::U32 => copied::<u32>(bytes, &shape)?,
            DType::I64 => copied::<i64>(bytes, &shape)?,
            DType::U64 => copied::<u64>(bytes, &shape)?,
            DType::F16 => copied::<warpweft::f16>(bytes, &shape)?,
            DType::F32 => copied::<f32>(bytes, &shape)?,
            DType::F64 => copied::<f64>(bytes, &shape)?,
            DType::Complex64 => copied::<Complex<f32>>(bytes, &shape)?,
            DType::Complex128 => copied::<Complex<f64>>(bytes, &shape)?,
            _ => return Err(Failure::Refused(format!("no typed array holds {stored}"))),
        };
        if dtype == stored {
            return handles::insert(tensor);
        }
        // Converted where the data is, since a GPU may lack the type that it came in.
        let converted = with_device(&Device::cpu(), || tensor.astype(dtype).eval());
        handles::insert(converted.map_err(|error| Failure::of_this_call(&error))?)
    })
}

/// The length of each axis.
#[wasm_bindgen(js_name = shapeOf)]
pub fn shape_of(handle: u32) -> Result<Vec<usize>, JsValue> {
    call("shape", || Ok(handles::get(handle)?.shape()?.to_vec()))
}

/// The element type's name.
#[wasm_bindgen(js_name = dtypeOf)]
pub fn dtype_of(handle: u32) -> Result<String, JsValue> {
    call("dtype", || Ok(handles::get(handle)?.dtype()?.name().into()))
}

/// Starts a read for `op`. Halves come as `f32`, for which there is always a typed array.
#[wasm_bindgen]
pub fn read(op: &str, handle: u32) -> Result<Promise, JsValue> {
    call(op, || {
        let tensor = handles::get(handle)?;
        let tensor = match tensor.dtype()? {
            DType::F16 | DType::BF16 => tensor.eval()?.astype(DType::F32),
            _ => tensor,
        };
        Ok(host::promise_bytes(op, tensor.read_bytes()))
    })
}

/// Starts a read of a picture as four bytes a pixel.
#[wasm_bindgen(js_name = readPixels)]
pub fn read_pixels(handle: u32) -> Result<Promise, JsValue> {
    call("toImageData", || {
        let picture = handles::get(handle)?;
        let colours = match picture.shape()?[..] {
            [height, width] | [height, width, 1] if picture.size()? > 0 => {
                picture.reshape([height, width, 1]).broadcast_to([height, width, 3])
            }
            _ => picture,
        };
        let pixels = colours.to_rgba(ColorOptions::new());
        pixels.error().map_or(Ok(()), |error| Err(Failure::of_this_call(error)))?;
        Ok(host::promise_bytes("toImageData", pixels.read_bytes()))
    })
}

/// Starts a read of the values as NumPy prints them.
#[wasm_bindgen]
pub fn format(handle: u32, options: JsValue) -> Result<Promise, JsValue> {
    call("format", || {
        let options = [options];
        let mut arguments = Arguments::new(&options);
        arguments.end(&["precision"])?;
        let precision = arguments.option::<usize>("precision")?.map(|digits| digits.min(1100));
        let tensor = handles::get(handle)?;
        let (shape, dtype, bytes) = (tensor.shape()?, tensor.dtype()?, tensor.read_bytes());
        Ok(host::promise("format", async move {
            // Printing cannot wait for a GPU, so it is given a copy on the host.
            let copy = Tensor::from_bytes(&bytes.await?, &shape[..], dtype);
            copy.error().map_or(Ok(()), |error| Err(Failure::of_this_call(error)))?;
            let text = with_device(&Device::cpu(), || match precision {
                Some(precision) => format!("{copy:.precision$}"),
                None => copy.to_string(),
            });
            Ok(text.into())
        }))
    })
}
