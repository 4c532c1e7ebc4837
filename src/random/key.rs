//! Keys, and the random words that everything else is made from.
//!
//! A key's Philox stream is cut into 16 *lanes* of 2⁶⁰ words. Element `i` of a draw takes word `i` of
//! as many of the first lanes as it needs, and derived keys come from the last two.

use warpweft_core::BinaryOp;
use warpweft_core::graph::Node;

use crate::ops::bad_shape;
use crate::scope::{try_op, try_ops};
use crate::{DType, ErrorKind, Operand, Result, Shape, Tensor};

const LANE: u64 = 1 << 60;
const DERIVING_LANE: u64 = 14;

/// What a draw's values depend on. Two draws from one key are not independent.
///
/// It converts to and from a `u64` tensor with no axes. That makes it an argument of a
/// [`compile`](crate::compile)d function, which a new key does not trace again.
///
/// ```
/// use warpweft::random::{self, Key};
/// use warpweft::{Tensor, compile};
///
/// let jitter = compile(|[x, key]| [x + random::normal(&key.into(), [3])]);
/// let [moved] = jitter.call([Tensor::zeros([3]), Key::new(1).into()]);
/// assert_eq!(moved.to_vec::<f32>()?, random::normal(&Key::new(1), [3]).to_vec::<f32>()?);
/// # Ok::<(), warpweft::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Key(Tensor);

impl Key {
    /// The key for a seed.
    #[doc(alias = "PRNGKey", alias = "seed")]
    pub fn new(seed: u64) -> Key {
        Key(seed.into())
    }

    /// Independent keys: those that [`Key::fold_in`] gives for `0..N`.
    ///
    /// ```
    /// # use warpweft::random::{self, Key};
    /// let [a, b] = Key::new(0).split().map(|key| random::bits(&key, [4]));
    /// assert_ne!(a.to_vec::<u32>()?, b.to_vec::<u32>()?);
    /// # Ok::<(), warpweft::Error>(())
    /// ```
    #[track_caller]
    pub fn split<const N: usize>(&self) -> [Key; N] {
        let derive = || Ok(std::array::from_fn(|at| Tensor::new(self.derived(at.into()))));
        try_ops("split", derive).map(Key)
    }

    /// An independent key for each `data`, such as the number of a step. That is an integer, or an
    /// integer tensor with no axes, and is taken modulo 2⁶⁰.
    ///
    /// ```
    /// # use warpweft::random::{self, Key};
    /// let [_, second] = Key::new(0).split();
    /// let folded = random::bits(&Key::new(0).fold_in(1), [4]);
    /// assert_eq!(folded.to_vec::<u32>()?, random::bits(&second, [4]).to_vec::<u32>()?);
    /// # Ok::<(), warpweft::Error>(())
    /// ```
    #[track_caller]
    pub fn fold_in(&self, data: impl Into<Operand>) -> Key {
        let data = data.into();
        Key(try_op("fold_in", || self.derived(data)))
    }

    /// From plain numbers this folds to a plain number, and runs nothing on a device.
    fn derived(&self, data: Operand) -> Result<Node> {
        let (shape, dtype) = (data.broadcast_shape(&Shape::scalar())?, data.promote(DType::Bool)?);
        if !dtype.is_integer() {
            return Err(ErrorKind::DType { dtype, needed: "an integer to fold in" }.into());
        } else if !shape.is_empty() {
            return Err(bad_shape(&shape, "one integer to fold in, with no axes"));
        }
        let data = data.to_node(&shape, DType::U64).or_else(|_| data.to_node(&shape, DType::I64));
        let position = Tensor::new(data?.cast(DType::U64)) & (LANE - 1);
        let low = self.words_at(DERIVING_LANE, &position)?;
        (low + self.words_at(DERIVING_LANE + 1, &position)? * (1u64 << 32)).into_node()
    }

    fn checked(&self) -> Result<&Node> {
        let node = self.0.node()?;
        if node.dtype() != DType::U64 {
            return Err(
                ErrorKind::DType { dtype: node.dtype(), needed: "a key, which is u64" }.into()
            );
        } else if !node.shape().is_empty() {
            return Err(bad_shape(node.shape(), "one key, which has no axes"));
        }
        Ok(node)
    }

    /// The words at these `u64` positions in a lane, as `u64`.
    fn words_at(&self, lane: u64, positions: &Tensor) -> Result<Tensor> {
        let positions = if lane == 0 { positions.clone() } else { positions + lane * LANE };
        let positions = positions.node()?;
        let key = self.checked()?.broadcast(positions.shape())?;
        Ok(Tensor::new(Ok(key.binary(BinaryOp::Philox, positions)?)))
    }

    /// 32 random bits for each element, as `u64`. Each lane gives others.
    pub(super) fn words(&self, lane: u64, shape: &Shape) -> Result<Tensor> {
        self.words_at(lane, &Tensor::new(Node::positions(shape.clone())?.cast(DType::U64)))
    }

    /// 64 random bits for each element, from `lane` and the next.
    pub(super) fn double_words(&self, lane: u64, shape: &Shape) -> Result<Tensor> {
        Ok(self.words(lane, shape)? | self.words(lane + 1, shape)?.bitwise_left_shift(32))
    }
}

impl From<Key> for Tensor {
    fn from(key: Key) -> Tensor {
        key.0
    }
}

impl From<&Key> for Tensor {
    fn from(key: &Key) -> Tensor {
        key.0.clone()
    }
}

/// A tensor that is not a `u64` with no axes is an error in the draw that uses it.
impl From<Tensor> for Key {
    fn from(tensor: Tensor) -> Key {
        Key(tensor)
    }
}
