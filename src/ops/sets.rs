//! Unique values, membership, and operations on sets. All sort first, and compare neighbours.

use warpweft_core::backend::Shareable;

use super::masks::with_positions;
use super::sorting::to_keys;
use crate::scope::try_op;
use crate::{DType, Deferred, IndexMode, Result, Tensor, s};

/// The result of [`Tensor::unique_counts`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UniqueCounts {
    /// The different values, sorted.
    pub values: Tensor,
    /// How often each occurs, as `i32`.
    pub counts: Tensor,
}

/// The result of [`Tensor::unique_inverse`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UniqueInverse {
    /// The different values, sorted.
    pub values: Tensor,
    /// For each element of the input, the `i32` position of its value in `values`.
    pub inverse_indices: Tensor,
}

/// The result of [`Tensor::unique_all`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UniqueAll {
    /// The different values, sorted.
    pub values: Tensor,
    /// The `i32` row-major position at which each first occurs.
    pub indices: Tensor,
    /// For each element of the input, the `i32` position of its value in `values`.
    pub inverse_indices: Tensor,
    /// How often each occurs, as `i32`.
    pub counts: Tensor,
}

/// `a == b` for tensors of one type. It goes by the bits, as a GPU may take a subnormal for 0.
fn same(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let dtype = a.dtype()?;
    if !dtype.is_float() {
        return Ok(a.equal(b));
    }
    let unsigned = if dtype.size() == 8 { DType::U64 } else { DType::U32 };
    let bits_of = |values| to_keys(values).map(|keys| Tensor::new(keys.bitcast(unsigned)));
    let (a_bits, b_bits) = (bits_of(a)?, bits_of(b)?);
    let are_zeros = (&a_bits | &b_bits).bitwise_left_shift(1).equal(0);
    Ok((a_bits.equal(b_bits) & !a.isnan()) | are_zeros)
}

/// Picks from a vector by positions that are in range, or one beyond either end.
fn pick(vector: &Tensor, positions: &Tensor) -> Tensor {
    vector.take_with(positions, 0, IndexMode::Clip)
}

/// Whether each of `values` is in the sorted vector, which has their type.
fn is_among(values: &Tensor, sorted: &Tensor) -> Result<Tensor> {
    let places = sorted.searchsorted(values);
    if sorted.size()? == 0 {
        return Ok(places.astype(DType::Bool));
    }
    same(values, &pick(sorted, &places))
}

/// Whether each value of a sorted vector is the first of its run.
fn starts_run(sorted: &Tensor, nans_are_one: bool) -> Result<Tensor> {
    let length = sorted.shape()?[0];
    let positions = Tensor::arange(length);
    let previous = pick(sorted, &(&positions - 1));
    let repeats = same(sorted, &previous)?;
    let repeats = if nans_are_one { repeats | previous.isnan() } else { repeats };
    Ok(!repeats | positions.equal(0))
}

/// A tensor's values in order, divided into runs of equal ones.
struct Runs {
    sorted: Tensor,
    is_start: Tensor,
    starts: Tensor,
}

impl Runs {
    /// Runs the body of an op, which returns the sorted values and what to make of their runs.
    #[track_caller]
    fn find<T: 'static, Finish>(
        name: &'static str,
        body: impl FnOnce() -> Result<(Tensor, Finish)>,
    ) -> Deferred<T>
    where
        Finish: FnOnce(Runs) -> Result<T> + Shareable + 'static,
    {
        with_positions(name, || {
            let (sorted, finish) = body()?;
            let is_start = starts_run(&sorted.eval()?, false)?;
            Ok((is_start.clone(), move |starts| finish(Runs { sorted, is_start, starts })))
        })
    }

    fn values(&self) -> Tensor {
        pick(&self.sorted, &self.starts)
    }

    fn counts(&self) -> Result<Tensor> {
        let end = Tensor::full([1], self.sorted.shape()?[0]);
        Ok(Tensor::concat([&self.starts, &end], 0).slice(s![1..]) - &self.starts)
    }
}

/// The different values of `x`, which `keeps` says to keep. NaNs count as one.
#[track_caller]
fn set_of(
    name: &'static str,
    x: impl FnOnce() -> Tensor,
    keeps: impl FnOnce(&Tensor) -> Tensor,
) -> Deferred<Tensor> {
    with_positions(name, || {
        let sorted = x().flatten().sort(0).eval()?;
        let mask = starts_run(&sorted, true)? & keeps(&sorted);
        Ok((mask, move |positions| Ok(pick(&sorted, &positions))))
    })
}

impl Tensor {
    /// The different values, sorted, as a vector. Each NaN is different, and −0 equals 0.
    ///
    /// ```
    /// # use warpweft::*;
    /// let values = Tensor::from([[4, 1], [4, 2]]).unique_values().wait()?;
    /// assert_eq!(values.to_vec::<i32>()?, [1, 2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "unique")]
    pub fn unique_values(&self) -> Deferred<Tensor> {
        Runs::find("unique_values", || Ok((self.flatten().sort(0), |runs: Runs| Ok(runs.values()))))
    }

    /// The different values, sorted, and how often each occurs.
    ///
    /// ```
    /// # use warpweft::*;
    /// let unique = Tensor::from([4, 1, 4]).unique_counts().wait()?;
    /// assert_eq!(unique.counts.to_vec::<i32>()?, [1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn unique_counts(&self) -> Deferred<UniqueCounts> {
        let finish =
            |runs: Runs| Ok(UniqueCounts { values: runs.values(), counts: runs.counts()? });
        Runs::find("unique_counts", || Ok((self.flatten().sort(0), finish)))
    }

    /// The different values, sorted, and the positions among them that rebuild this tensor.
    ///
    /// ```
    /// # use warpweft::*;
    /// let unique = Tensor::from([4, 1, 4]).unique_inverse().wait()?;
    /// assert_eq!(unique.inverse_indices.to_vec::<i32>()?, [1, 0, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn unique_inverse(&self) -> Deferred<UniqueInverse> {
        self.unique_parts("unique_inverse", |UniqueAll { values, inverse_indices, .. }| {
            UniqueInverse { values, inverse_indices }
        })
    }

    /// The different values, sorted, with where each first occurs, the positions among them that
    /// rebuild this tensor, and how often each occurs.
    ///
    /// ```
    /// # use warpweft::*;
    /// let unique = Tensor::from([4, 1, 4]).unique_all().wait()?;
    /// assert_eq!(unique.values.to_vec::<i32>()?, [1, 4]);
    /// assert_eq!(unique.indices.to_vec::<i32>()?, [1, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn unique_all(&self) -> Deferred<UniqueAll> {
        self.unique_parts("unique_all", |all| all)
    }

    /// The parts that `choose` leaves out are never computed.
    #[track_caller]
    fn unique_parts<T: 'static>(
        &self,
        name: &'static str,
        choose: fn(UniqueAll) -> T,
    ) -> Deferred<T> {
        Runs::find(name, || {
            let (flat, shape) = (self.flatten(), self.shape()?);
            let order = flat.argsort(0);
            let sorted = pick(&flat, &order);
            crate::eval([&order, &sorted])?;
            let finish = move |runs: Runs| {
                let numbers = runs.is_start.cumsum(0) - 1;
                let inverse = order.zeros_like().put_with(&order, numbers, 0, IndexMode::Clip);
                Ok(choose(UniqueAll {
                    values: runs.values(),
                    indices: pick(&order, &runs.starts),
                    inverse_indices: inverse.reshape(shape),
                    counts: runs.counts()?,
                }))
            };
            Ok((sorted, finish))
        })
    }

    /// Whether each element equals any of `candidates`, which may have any shape.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([5, 2, 7]).isin([7, 5]).to_vec::<bool>()?, [true, false, true]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn isin(&self, candidates: impl Into<Tensor>) -> Tensor {
        let candidates = candidates.into();
        try_op("isin", || {
            let dtype = self.dtype()?.promote(candidates.dtype()?);
            let sorted = candidates.astype(dtype).flatten().sort(0);
            is_among(&self.astype(dtype), &sorted)?.into_node()
        })
    }

    /// The different values that are in either tensor, sorted. NaNs count as one.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([3, 1, 3]).union1d([2, 1]).wait()?.to_vec::<i32>()?, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn union1d(&self, other: impl Into<Tensor>) -> Deferred<Tensor> {
        let both = || Tensor::concat([self.flatten(), other.into().flatten()], 0);
        set_of("union1d", both, |_| Tensor::full([], true))
    }

    /// The different values that are in both tensors, sorted. NaN never is.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([3, 1, 3]).intersect1d([3, 2]).wait()?.to_vec::<i32>()?, [3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn intersect1d(&self, other: impl Into<Tensor>) -> Deferred<Tensor> {
        let other = other.into();
        let promoted = || {
            let dtype = other.dtype().and_then(|dtype| Ok(dtype.promote(self.dtype()?)));
            dtype.map_or_else(Tensor::from, |dtype| self.astype(dtype))
        };
        set_of("intersect1d", promoted, |values| values.isin(&other))
    }

    /// The different values of this tensor that are not in `other`, sorted. NaNs count as one.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([3, 1, 3, 0]).setdiff1d([1]).wait()?.to_vec::<i32>()?, [0, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn setdiff1d(&self, other: impl Into<Tensor>) -> Deferred<Tensor> {
        set_of("setdiff1d", || self.clone(), |values| !values.isin(other))
    }
}
