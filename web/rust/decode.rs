//! How JavaScript's values become the [types of a row's parameters](crate::parameters).

use js_sys::{Array, Reflect};
use warpweft::{Axes, Complex, DType, Number, SliceItem, Tensor};
use wasm_bindgen::prelude::*;

use crate::arguments::Argument;
use crate::failure::{Failure, Result};
use crate::parameters::{Condition, Indices, OneOrList, Operand, Scalar, whole};
use crate::{handles, host};

/// A type that a JavaScript value can stand for.
pub trait Decode: Sized {
    /// Whether it has no part in the promotion of the arguments after it.
    const STANDS_APART: bool = false;
    /// Whether it may be left out.
    const IS_OPTIONAL: bool = false;

    fn decode(argument: Argument) -> Result<Self>;
}

/// `undefined` is `None`.
impl<T: Decode> Decode for Option<T> {
    const IS_OPTIONAL: bool = true;

    fn decode(argument: Argument) -> Result<Self> {
        if argument.value.is_undefined() { Ok(None) } else { T::decode(argument).map(Some) }
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(argument: Argument) -> Result<Self> {
        let array: &Array = argument.value.dyn_ref().ok_or_else(|| argument.refuse("an array"))?;
        let decode = |position| {
            let value = Reflect::get_u32(array, position).map_err(Failure::Thrown)?;
            // The name is made only for an error, which decoding again gives.
            Argument::alone("", &value).decode().or_else(|_| {
                Argument::alone(&format!("{}[{position}]", argument.name), &value).decode()
            })
        };
        (0..array.length()).map(decode).collect()
    }
}

impl<T: Decode> Decode for OneOrList<T> {
    fn decode(argument: Argument) -> Result<Self> {
        match Array::is_array(argument.value) {
            true => argument.decode().map(OneOrList),
            false => Ok(OneOrList(vec![argument.decode()?])),
        }
    }
}

impl<T: Decode, const N: usize> Decode for [T; N] {
    fn decode(argument: Argument) -> Result<Self> {
        let refuse = || argument.refuse(&format!("an array of length {N}"));
        let items = Array::is_array(argument.value).then(|| argument.decode::<Vec<T>>());
        items.ok_or_else(refuse)??.try_into().map_err(|_| refuse())
    }
}

impl<T: Decode> Decode for (T, T) {
    fn decode(argument: Argument) -> Result<Self> {
        argument.decode::<[T; 2]>().map(Self::from)
    }
}

/// A plain object's keys and values, in its order.
pub struct Entries<T>(pub Vec<(String, T)>);

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Entries(Vec::new())
    }
}

impl<T: Decode> Decode for Entries<T> {
    fn decode(argument: Argument) -> Result<Self> {
        let keys = host::plain_keys(argument.value).map_err(Failure::Thrown)?;
        let keys = keys.ok_or_else(|| argument.refuse("an object of values by name"))?;
        let entry = |key: String| {
            let value = Reflect::get(argument.value, &(&key).into()).map_err(Failure::Thrown)?;
            let value = Argument::alone(&format!("{}[{key}]", argument.name), &value).decode()?;
            Ok((key, value))
        };
        keys.into_iter().map(entry).collect::<Result<_>>().map(Entries)
    }
}

impl Decode for bool {
    fn decode(argument: Argument) -> Result<Self> {
        argument.value.as_bool().ok_or_else(|| argument.refuse("true or false"))
    }
}

impl Decode for f64 {
    fn decode(argument: Argument) -> Result<Self> {
        argument.value.as_f64().ok_or_else(|| argument.refuse("a number"))
    }
}

impl Decode for f32 {
    fn decode(argument: Argument) -> Result<Self> {
        argument.decode().map(|value: f64| value as f32)
    }
}

impl Decode for String {
    fn decode(argument: Argument) -> Result<Self> {
        argument.value.as_string().ok_or_else(|| argument.refuse("a string"))
    }
}

macro_rules! integers {
    ($($type:ty: $needed:literal),*) => {$(
        impl Decode for $type {
            fn decode(argument: Argument) -> Result<Self> {
                let value = argument.value.as_f64().and_then(whole);
                let value = value.and_then(|value| Self::try_from(value).ok());
                value.ok_or_else(|| argument.refuse($needed))
            }
        }
    )*};
}

integers!(
    i64: "a whole number",
    u32: "a whole number from 0 to 2^32 - 1",
    i32: "a whole number that fits i32",
    isize: "a whole number that fits i32",
    usize: "a whole number from 0 to 2^32 - 1"
);

impl Decode for u64 {
    fn decode(argument: Argument) -> Result<Self> {
        let value = match argument.value.as_f64() {
            Some(value) => whole(value).and_then(|value| value.try_into().ok()),
            None => argument.value.clone().try_into().ok(),
        };
        value.ok_or_else(|| argument.refuse("a whole number from 0 to 2^64 - 1"))
    }
}

impl Decode for DType {
    fn decode(argument: Argument) -> Result<Self> {
        let names: Vec<&str> = DType::ALL.iter().map(|dtype| dtype.name()).collect();
        Ok(DType::ALL[argument.one_of(&names)?])
    }
}

impl Decode for Number {
    fn decode(argument: Argument) -> Result<Self> {
        Ok(argument.decode::<Scalar>()?.for_dtype(argument.beside()))
    }
}

impl Decode for Axes {
    fn decode(argument: Argument) -> Result<Self> {
        match Array::is_array(argument.value) {
            true => argument.decode::<Vec<isize>>().map(Axes::from),
            false => argument.decode::<isize>().map(Axes::from),
        }
    }
}

/// The tensor that an argument is, or `None` if it is something else.
fn as_tensor(argument: Argument) -> Option<Result<Tensor>> {
    let handle = host::handle_in(argument.value)?;
    Some(handles::get(handle).map_err(|_| argument.refuse("a tensor that is still in use")))
}

impl Decode for Tensor {
    fn decode(argument: Argument) -> Result<Self> {
        as_tensor(argument).unwrap_or_else(|| Err(argument.refuse("a tensor")))
    }
}

impl Decode for Scalar {
    fn decode(argument: Argument) -> Result<Self> {
        let value = argument.value;
        if let Some(value) = value.as_f64() {
            Ok(Scalar::Float(value))
        } else if let Some(value) = value.as_bool() {
            Ok(Scalar::Exact(value.into(), DType::Bool))
        } else if !value.is_bigint() {
            let parts = host::complex_parts(value).ok_or_else(|| argument.refuse("a number"))?;
            Ok(Scalar::Exact(Complex::new(parts[0], parts[1]).into(), DType::Complex64))
        } else if let Ok(value) = i64::try_from(value.clone()) {
            Ok(Scalar::Exact(value.into(), DType::I64))
        } else {
            let value = u64::try_from(value.clone());
            Ok(Scalar::Exact(
                value.map_err(|_| argument.refuse("within 64 bits"))?.into(),
                DType::U64,
            ))
        }
    }
}

impl Decode for Operand {
    fn decode(argument: Argument) -> Result<Self> {
        if let Some(tensor) = as_tensor(argument) {
            return tensor.map(Operand::Tensor);
        }
        match argument.decode() {
            Ok(scalar) => Ok(Operand::Scalar(scalar, argument.beside())),
            Err(too_wide) if argument.value.is_bigint() => Err(too_wide),
            Err(_) => Err(argument.refuse("a tensor or a number")),
        }
    }
}

impl Decode for Condition {
    const STANDS_APART: bool = true;

    fn decode(argument: Argument) -> Result<Self> {
        argument.decode().map(Condition)
    }
}

impl Decode for Indices {
    fn decode(argument: Argument) -> Result<Self> {
        Ok(Indices(match as_tensor(argument) {
            Some(tensor) => tensor?,
            None if Array::is_array(argument.value) => argument.decode::<Vec<i32>>()?.into(),
            None => argument.decode::<i32>()?.into(),
        }))
    }
}

/// Python's `start:stop:step`, from its two or three parts.
fn slice_range(parts: &[Option<i64>]) -> Option<SliceItem> {
    match *parts {
        [start, stop] => Some(SliceItem::Range { start, stop, step: 1 }),
        [start, stop, step] => Some(SliceItem::Range { start, stop, step: step.unwrap_or(1) }),
        _ => None,
    }
}

fn parse_slice(text: &str) -> Option<SliceItem> {
    if text == "..." {
        return Some(SliceItem::Ellipsis);
    }
    let part = |part: &str| if part.is_empty() { Some(None) } else { part.parse().ok().map(Some) };
    slice_range(&text.split(':').map(str::trim_ascii).map(part).collect::<Option<Vec<_>>>()?)
}

/// An end or step of a range, where `null` is as good as `undefined`.
struct Bound(Option<i64>);

impl Decode for Bound {
    fn decode(argument: Argument) -> Result<Self> {
        Ok(Bound(if argument.value.is_null() { None } else { argument.decode()? }))
    }
}

impl Decode for SliceItem {
    fn decode(argument: Argument) -> Result<Self> {
        let item = if argument.value.is_null() {
            Some(SliceItem::NewAxis)
        } else if let Some(text) = argument.value.as_string() {
            parse_slice(&text)
        } else if argument.value.dyn_ref().is_some_and(|parts: &Array| parts.length() <= 3) {
            let bounds: Vec<Bound> = argument.decode()?;
            slice_range(&bounds.iter().map(|bound| bound.0).collect::<Vec<_>>())
        } else {
            argument.value.as_f64().and_then(whole).map(SliceItem::Index)
        };
        item.ok_or_else(|| {
            argument.refuse(r#"an index, "start:stop:step", [start, stop, step], null or "...""#)
        })
    }
}
