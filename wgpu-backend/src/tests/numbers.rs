//! Elements of any type as their bits, and Rust's own arithmetic on them.

use half::{bf16, f16};
use warpweft_core::{DType, integer_range};

/// A seeded stream of random bits (SplitMix64).
pub fn random(seed: u64) -> impl Iterator<Item = u64> {
    (1u64..).map(move |step| {
        let mut z = seed.wrapping_add(step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    })
}

/// Seeded numbers from `low` to `high`.
pub fn uniform(seed: u64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    random(seed).map(move |bits| low + (high - low) * (bits as f64 / u64::MAX as f64))
}

/// Seeded whole numbers from 0 to 3, whose sums and products are exact in any order.
pub fn small(dtype: DType, seed: u64, count: u64) -> Vec<u64> {
    random(seed).take(count as usize).map(|bits| from_integer(dtype, (bits % 4).into())).collect()
}

/// The value of an integer or a boolean.
pub fn integer(dtype: DType, bits: u64) -> i128 {
    let spare = 128 - 8 * dtype.size();
    if dtype.is_signed_integer() { i128::from(bits) << spare >> spare } else { bits.into() }
}

/// The value of any element, rounded if it is a large integer.
pub fn float(dtype: DType, bits: u64) -> f64 {
    match dtype {
        DType::F16 => f16::from_bits(bits as u16).to_f64(),
        DType::BF16 => bf16::from_bits(bits as u16).to_f64(),
        DType::F32 => f32::from_bits(bits as u32).into(),
        DType::F64 => f64::from_bits(bits),
        _ => integer(dtype, bits) as f64,
    }
}

/// Converts as `as` does.
pub fn from_integer(dtype: DType, value: i128) -> u64 {
    match dtype {
        DType::Bool => (value != 0).into(),
        DType::F32 => (value as f32).to_bits().into(),
        _ if dtype.is_float() => from_float(dtype, value as f64),
        _ => value as u64 & (u64::MAX >> (64 - 8 * dtype.size())),
    }
}

/// Converts as `as` does. The 16-bit floats go through `f32`.
pub fn from_float(dtype: DType, value: f64) -> u64 {
    match dtype {
        DType::Bool => (value != 0.0).into(),
        DType::F16 => f16::from_f32(value as f32).to_bits().into(),
        DType::BF16 => bf16::from_f32(value as f32).to_bits().into(),
        DType::F32 => (value as f32).to_bits().into(),
        DType::F64 => value.to_bits(),
        _ => {
            let (least, greatest) = integer_range(dtype);
            from_integer(dtype, (value as i128).clamp(least, greatest))
        }
    }
}

/// Whether two elements have the same bits, or are both NaN.
pub fn same(dtype: DType, a: u64, b: u64) -> bool {
    a == b || float(dtype, a).is_nan() && float(dtype, b).is_nan()
}

/// Values at which arithmetic tends to go wrong, and some random ones. None is subnormal.
pub fn awkward(dtype: DType) -> Vec<u64> {
    let mut values: Vec<u64> = if dtype.is_float() {
        let near_limits = [23, 24, 31, 32, 52, 63, 64].into_iter().flat_map(|power| {
            let limit = 2f64.powi(power);
            [limit, limit + 1.0, limit - 0.5, limit * (1.0 - 2f64.powi(-24))]
        });
        [0.0, 0.49999997, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 7.0, 1e-9, 3e38, f64::INFINITY, f64::NAN]
            .into_iter()
            .chain(near_limits)
            .chain(uniform(1, 0.0, 100.0).take(8))
            .flat_map(|size| [size, -size].map(|value| from_float(dtype, value)))
            .collect()
    } else {
        let near_limits = [5, 6, 31, 32, 63].into_iter().flat_map(|power| {
            let limit = 1i128 << power;
            [limit - 1, limit, limit + 1]
        });
        // These lie on and just past a tie between two `f32`s.
        let ties = [(1 << 24) + 1, (1 << 24) + 3, (1 << 60) + (1 << 36), (1 << 60) + (1 << 36) + 1];
        (0..4)
            .chain(near_limits)
            .chain(ties)
            .chain(random(2).take(16).map(|bits| i128::from(bits >> (bits % 64))))
            .flat_map(|size| [size, -size].map(|value| from_integer(dtype, value)))
            .collect()
    };
    values.sort_unstable();
    values.dedup();
    values
}

/// Every pair of `values`, as two lists.
pub fn pairs(values: &[u64]) -> (Vec<u64>, Vec<u64>) {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip()
}
