//! Random bits, integers in a range, and booleans.

use warpweft_core::graph::Node;
use warpweft_core::{Number as Value, integer_range};

use super::Key;
use crate::ops::bad_argument;
use crate::ops::scatter::values_for;
use crate::scope::try_op;
use crate::{CreateOptions, DType, ErrorKind, Interval, Operand, Result, Shape, Tensor};

/// The number of different words.
const WORDS: u64 = 1 << 32;

/// Settings for [`integers_with`]. A [`DType`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct IntegersOptions {
    endpoint: bool,
    dtype: Option<DType>,
}

impl IntegersOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the interval's end is drawn too. By default it is not.
    pub fn endpoint(self, endpoint: bool) -> Self {
        Self { endpoint, ..self }
    }

    /// The integer type. By default `i32`.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }
}

impl From<DType> for IntegersOptions {
    fn from(dtype: DType) -> Self {
        Self::new().dtype(dtype)
    }
}

fn integer_type(dtype: DType) -> Result<DType> {
    match dtype.is_integer() {
        true => Ok(dtype),
        false => Err(ErrorKind::DType { dtype, needed: "an integer type" }.into()),
    }
}

fn high_word(value: &Tensor) -> Tensor {
    value.bitwise_right_shift(32)
}

/// The whole part of `factor`, which is at most 2³², times a random fraction of two words.
fn below_narrow(key: &Key, shape: &Shape, factor: u64) -> Result<Tensor> {
    let carry = high_word(&(key.words(1, shape)? * factor));
    Ok(high_word(&(key.words(0, shape)? * factor + carry)))
}

/// The whole part of the `u64` `factor` times a random fraction of four words.
pub(super) fn below(key: &Key, shape: &Shape, factor: &Tensor) -> Result<Tensor> {
    let (low, high) = (factor & (WORDS - 1), high_word(factor));
    // Long multiplication from the last word, which keeps only the carry.
    (0..4).rev().try_fold(Tensor::from(0u64), |carry, lane| {
        let word = key.words(lane, shape)?;
        Ok(&word * &high + high_word(&carry) + high_word(&(word * &low + (carry & (WORDS - 1)))))
    })
}

/// `u32` values with every bit random. They are the key's Philox stream, from its start.
///
/// ```
/// # use warpweft::random::{self, Key};
/// assert_eq!(random::bits(&Key::new(0), [2]).to_vec::<u32>()?, [0x6627_E8D5, 0xE169_C58D]);
/// # Ok::<(), warpweft::Error>(())
/// ```
#[track_caller]
pub fn bits(key: &Key, shape: impl AsRef<[usize]>) -> Tensor {
    bits_with(key, shape, CreateOptions::new())
}

/// [`bits`] of any integer type.
///
/// ```
/// # use warpweft::{DType, random::{self, Key}};
/// assert_eq!(random::bits_with(&Key::new(0), [2], DType::U8).to_vec::<u8>()?, [0xD5, 0x8D]);
/// # Ok::<(), warpweft::Error>(())
/// ```
#[track_caller]
pub fn bits_with(
    key: &Key,
    shape: impl AsRef<[usize]>,
    options: impl Into<CreateOptions>,
) -> Tensor {
    let dtype = options.into().dtype.unwrap_or(DType::U32);
    try_op("bits", || {
        let (shape, is_wide) = (Shape::new(shape.as_ref())?, integer_type(dtype)?.size() == 8);
        let words = if is_wide { key.double_words(0, &shape) } else { key.words(0, &shape) };
        words?.node()?.cast(dtype)
    })
}

/// `i32` values spread evenly over `interval`, which is `low..high`, or `high` for `0..high`.
///
/// Each value's probability is right to within 1 part in 2³².
///
/// ```
/// # use warpweft::random::{self, Key};
/// let dice = random::integers(&Key::new(0), 1..7, [1000]);
/// assert_eq!((dice.min(..).item::<i32>()?, dice.max(..).item::<i32>()?), (1, 6));
/// # Ok::<(), warpweft::Error>(())
/// ```
#[track_caller]
#[doc(alias = "randint")]
pub fn integers(key: &Key, interval: impl Into<Interval>, shape: impl AsRef<[usize]>) -> Tensor {
    integers_with(key, interval, shape, IntegersOptions::new())
}

/// [`integers`] of another type, or with the interval's end included.
///
/// ```
/// # use warpweft::{DType, random::{self, IntegersOptions, Key}};
/// let options = IntegersOptions::new().endpoint(true).dtype(DType::U8);
/// let x = random::integers_with(&Key::new(0), 250..255, [1000], options);
/// assert_eq!(x.max(..).item::<u8>()?, 255);
/// # Ok::<(), warpweft::Error>(())
/// ```
#[track_caller]
pub fn integers_with(
    key: &Key,
    interval: impl Into<Interval>,
    shape: impl AsRef<[usize]>,
    options: impl Into<IntegersOptions>,
) -> Tensor {
    let (Interval { start, stop }, options) = (interval.into(), options.into());
    try_op("integers", || {
        let shape = Shape::new(shape.as_ref())?;
        let dtype = integer_type(options.dtype.unwrap_or(DType::I32))?;
        let (Value::Int(low), Value::Int(high)) = (start.0, stop.0) else {
            return Err(bad_argument("interval", start.0.to_f64()..stop.0.to_f64(), "of integers"));
        };
        let (last, (least, greatest)) =
            (high - i128::from(!options.endpoint), integer_range(dtype));
        if last < low {
            return Err(bad_argument("interval", low..high, "one that holds an integer"));
        } else if low < least || last > greatest {
            return Err(bad_argument("interval", low..high, "within the range of `dtype`"));
        }
        let offsets = match u64::try_from(last - low + 1) {
            Ok(count @ ..=WORDS) => below_narrow(key, &shape, count),
            Ok(count) => below(key, &shape, &count.into()),
            Err(_) => key.double_words(0, &shape),
        };
        // The sum wraps to the right value.
        offsets?
            .node()?
            .cast(dtype)?
            .binary(warpweft_core::BinaryOp::Add, &Node::scalar(Value::Int(low), shape, dtype))
    })
}

/// Booleans that are true with the probability `p`, rounded down to a multiple of 2⁻³².
///
/// `p` is a number from 0 to 1, or a tensor that broadcasts to `shape`. In a tensor, values outside
/// that range count as its ends, and NaN as 0.
///
/// ```
/// # use warpweft::random::{self, Key};
/// let kept = random::bernoulli(&Key::new(0), 0.9, [10_000]);
/// assert!((kept.mean(..).item::<f32>()? - 0.9).abs() < 0.01);
/// # Ok::<(), warpweft::Error>(())
/// ```
#[track_caller]
pub fn bernoulli(key: &Key, p: impl Into<Operand>, shape: impl AsRef<[usize]>) -> Tensor {
    let p = p.into();
    try_op("bernoulli", || {
        let shape = Shape::new(shape.as_ref())?;
        let dtype = warpweft_core::refuse_complex(p.promote(DType::F32)?)?;
        let p = match values_for(&p, &shape, DType::F64)? {
            number if number.as_scalar().is_some() => number,
            _ => values_for(&p, &shape, dtype)?,
        };
        if let Some(p) = p.as_scalar().map(Value::to_f64).filter(|p| !(0.0..=1.0).contains(p)) {
            return Err(bad_argument("p", p, "from 0 to 1"));
        }
        let threshold = (Tensor::new(Ok(p)) * WORDS as f64).astype(DType::U64);
        key.words(0, &shape)?.less(threshold).into_node()
    })
}
