//! Where a quantile falls among sorted values: `q * last`, rounded to `f64` as in NumPy.
//!
//! That rounding decides which value `lower`, `higher` and `nearest` pick: 0.1 of 10 is
//! exactly 1, although 0.1 is a little more than a tenth. Where only the device knows
//! `last`, the product is made of integers, since the device may have no `f64`.

use crate::{DType, Tensor};

/// A fraction of one half.
pub const HALF: u64 = 1 << 63;
const LOW_WORD: u64 = u32::MAX as u64;

/// Positions among sorted values, with the quantiles along the last axis.
pub struct Rank {
    /// The whole part, as `i32`.
    pub whole: Tensor,
    /// The rest, as a `u64` count of 2⁻⁶⁴. It is 0 only if the rank is whole.
    pub fraction: Tensor,
}

fn each<T: crate::Element>(levels: &[f64], of: impl Fn(f64) -> T) -> Tensor {
    Tensor::from_vec(levels.iter().map(|&q| of(q)).collect(), [levels.len()])
}

impl Rank {
    /// For positions from 0 to `last`.
    pub fn up_to(last: usize, levels: &[f64]) -> Rank {
        let rank = |q| q * last as f64;
        Rank {
            whole: each(levels, |q| rank(q) as i32),
            fraction: each(levels, |q| (rank(q).fract() * 2f64.powi(64)).ceil() as u64),
        }
    }

    /// For positions from 0 to each of `last`, whose last axis has length 1.
    pub fn up_to_each(last: &Tensor, levels: &[f64]) -> Rank {
        // 96 bits after the point hold all of any `q` that can reach a rank of 1/4.
        let fixed = |q: f64| (q * 2f64.powi(96)).ceil() as u128;
        let last = last.astype(DType::U64);
        let low = each(levels, |q| fixed(q) as u64 & LOW_WORD) * &last;
        let middle = each(levels, |q| fixed(q) as u64 >> 32) * &last + down(&low, 32);
        let high = each(levels, |q| (fixed(q) >> 64) as u64) * &last + down(&middle, 32);
        let is_inexact = (low & LOW_WORD).not_equal(0).astype(DType::U64);
        let fraction = high.bitwise_left_shift(32) | (middle & LOW_WORD) | is_inexact;

        // The last place of an `f64` is 52 below its first. Ties go to even.
        let quarters = down(&high, 30);
        let below_unit = fill_downwards(&quarters).bitwise_left_shift(9) | 0x3FF;
        let is_odd = (&fraction & (&below_unit + 1)).not_equal(0).astype(DType::U64);
        let rounded = (&fraction + down(&below_unit, 1) + is_odd) & !below_unit;
        let carries = fraction.greater(HALF) & rounded.equal(0);
        Rank {
            whole: down(&high, 32).astype(DType::I32) + carries,
            fraction: quarters.equal(0).where_(fraction, rounded),
        }
    }
}

fn down(bits: &Tensor, places: u32) -> Tensor {
    bits.bitwise_right_shift(places)
}

/// Sets every bit below the highest that is set.
fn fill_downwards(bits: &Tensor) -> Tensor {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits.clone(), |bits, places| down(&bits, places) | bits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Backend, Device, Result, with_device};

    #[test]
    fn integers_round_as_f64_does_at_any_length() -> Result<()> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut levels = Vec::from_iter((0..=100).map(|percent| f64::from(percent) / 100.0));
        levels.extend([1.0 / 3.0, 1.0 / 6.0, 1e-9, 1.0 - f64::EPSILON / 2.0]);
        levels.extend((0..50).map(|_| random.f64()));
        let mut lasts =
            Vec::from_iter((0..=300).chain([(1 << 24) + 1, 1_000_000_000, i32::MAX - 1]));
        lasts.extend((0..200).map(|_| random.i32(0..i32::MAX / 300) * 300));

        let rank = Rank::up_to_each(&Tensor::from_slice(&lasts, [lasts.len(), 1]), &levels);
        let read =
            || Ok::<_, crate::Error>((rank.whole.to_vec::<i32>()?, rank.fraction.to_vec::<u64>()?));
        let (wholes, fractions) = with_device(&Device::open(Backend::Cpu)?, read)?;
        for (at, (whole, fraction)) in wholes.into_iter().zip(fractions).enumerate() {
            let (last, q) = (lasts[at / levels.len()], levels[at % levels.len()]);
            let wanted = q * f64::from(last);
            let error = fraction.abs_diff((wanted.fract() * 2f64.powi(64)) as u64);
            assert_eq!(whole, wanted as i32, "{q} of {last}");
            assert!(error == 0 || (wanted < 0.25 && error <= 1 << 9), "{q} of {last}: {error}");
        }
        Ok(())
    }
}
