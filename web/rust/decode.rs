//! The types that arguments decode to. `scripts/ops.js` gives each its TypeScript type.

use js_sys::{Array, Reflect};
use warpweft::{Axes, DType, IndexMode, Number, SliceItem, Tensor};
use wasm_bindgen::prelude::*;

use crate::arguments::Argument;
use crate::failure::{Failure, Result};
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

impl Decode for String {
    fn decode(argument: Argument) -> Result<Self> {
        argument.value.as_string().ok_or_else(|| argument.refuse("a string"))
    }
}

/// The integer that `value` is, if any. -0 counts as 0.
fn whole(value: f64) -> Option<i64> {
    (value.fract() == 0.0 && value.abs() < 2f64.powi(63)).then_some(value as i64)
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
    i32: "a whole number that fits i32",
    isize: "a whole number that fits i32",
    usize: "a whole number from 0 to 2^32 - 1"
);

impl Decode for DType {
    fn decode(argument: Argument) -> Result<Self> {
        let name = argument.value.as_string().unwrap_or_default();
        DType::ALL.iter().copied().find(|dtype| dtype.name() == name).ok_or_else(|| {
            let names: Vec<&str> = DType::ALL.iter().map(|dtype| dtype.name()).collect();
            argument.refuse(&format!("one of {}", names.join(", ")))
        })
    }
}

impl Decode for IndexMode {
    fn decode(argument: Argument) -> Result<Self> {
        match argument.value.as_string().as_deref() {
            Some("raise") => Ok(IndexMode::Raise),
            Some("clip") => Ok(IndexMode::Clip),
            Some("wrap") => Ok(IndexMode::Wrap),
            _ => Err(argument.refuse("one of raise, clip, wrap")),
        }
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

/// A plain number. JavaScript does not say whether 2 is an integer, so its use decides.
#[derive(Clone, Copy)]
pub enum Scalar {
    Float(f64),
    /// A boolean, or a `bigint`, with the type that it has alone.
    Exact(Number, DType),
}

impl Scalar {
    /// A whole number is an integer where `dtype` is an integer type, and otherwise a float.
    pub fn for_dtype(self, dtype: Option<DType>) -> Number {
        match self {
            Scalar::Float(value) => match whole(value) {
                Some(value) if dtype.is_some_and(DType::is_integer) => value.into(),
                _ => value.into(),
            },
            Scalar::Exact(number, _) => number,
        }
    }

    /// Its type with no tensor beside it.
    pub fn dtype(self) -> DType {
        match self {
            Scalar::Float(_) => DType::F32,
            Scalar::Exact(_, dtype) => dtype,
        }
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
            Err(argument.refuse("a number"))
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

/// A tensor or a plain number, with the type of the tensors beside that number.
pub enum Operand {
    Tensor(Tensor),
    Scalar(Scalar, Option<DType>),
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

impl From<Operand> for warpweft::Operand {
    fn from(operand: Operand) -> Self {
        match operand {
            Operand::Tensor(tensor) => tensor.into(),
            Operand::Scalar(scalar, None) => Tensor::from(Operand::Scalar(scalar, None)).into(),
            Operand::Scalar(scalar, beside) => scalar.for_dtype(beside).into(),
        }
    }
}

/// A number becomes a tensor of the type that it would take as a second operand.
impl From<Operand> for Tensor {
    fn from(operand: Operand) -> Tensor {
        match operand {
            Operand::Tensor(tensor) => tensor,
            Operand::Scalar(scalar, None) => {
                Tensor::full_with([], scalar.for_dtype(None), scalar.dtype())
            }
            Operand::Scalar(scalar, Some(dtype)) => {
                let number = scalar.for_dtype(Some(dtype));
                let promoted = Tensor::zeros_with([], dtype).add(number).dtype();
                promoted.map_or_else(Tensor::from, |dtype| Tensor::full_with([], number, dtype))
            }
        }
    }
}

/// The first argument of `where`.
pub struct Condition(Tensor);

impl Decode for Condition {
    const STANDS_APART: bool = true;

    fn decode(argument: Argument) -> Result<Self> {
        argument.decode().map(Condition)
    }
}

impl From<Condition> for Tensor {
    fn from(condition: Condition) -> Tensor {
        condition.0
    }
}

/// A tensor of indices, one index, or an array of them.
pub struct Indices(Tensor);

impl Decode for Indices {
    fn decode(argument: Argument) -> Result<Self> {
        Ok(Indices(match as_tensor(argument) {
            Some(tensor) => tensor?,
            None if Array::is_array(argument.value) => argument.decode::<Vec<i32>>()?.into(),
            None => argument.decode::<i32>()?.into(),
        }))
    }
}

impl From<Indices> for Tensor {
    fn from(indices: Indices) -> Tensor {
        indices.0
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
