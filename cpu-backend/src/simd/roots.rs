//! Takes square roots of `f32` without the divider, and with the same bits.
//!
//! An AVX-512 root takes as long as forty multiply-adds. From a 14-bit estimate of `1/√x`, one
//! Newton step and a correction by the exact residual round correctly, so long as nothing underflows.

use std::arch::x86_64::*;

use bytemuck::cast;
use pulp::Simd;

use super::Real;

/// The bits of the values that it takes.
const MODERATE: std::ops::Range<u32> = 1e-20f32.to_bits()..1e30f32.to_bits();

/// Returns false, having done nothing, where the divider is as quick or the values need it.
#[inline(always)]
pub fn by_estimate<T: Real, S: Simd>(_: S, values: &mut [T::Vector<S>]) -> bool {
    if const { S::F32_LANES < 16 || size_of::<T>() != 4 } {
        return false;
    }
    // SAFETY: only AVX-512 has vectors this long, and holding an `S` proves that it is there.
    unsafe {
        let (least, mut farthest) = (_mm512_set1_epi32(cast(MODERATE.start)), _mm512_set1_epi32(0));
        for &value in &*values {
            farthest = _mm512_max_epu32(farthest, _mm512_sub_epi32(cast(value), least));
        }
        let span = _mm512_set1_epi32(cast(MODERATE.end - MODERATE.start));
        if _mm512_cmpge_epu32_mask(farthest, span) != 0 {
            return false;
        }
        let half = _mm512_set1_ps(0.5);
        for value in values {
            let (x, inverse) = (cast(*value), _mm512_rsqrt14_ps(cast(*value)));
            let (root, slope) = (_mm512_mul_ps(x, inverse), _mm512_mul_ps(half, inverse));
            let error = _mm512_fnmadd_ps(root, slope, half);
            let root = _mm512_fmadd_ps(root, error, root);
            let slope = _mm512_fmadd_ps(slope, error, slope);
            *value = cast(_mm512_fmadd_ps(_mm512_fnmadd_ps(root, root, x), slope, root));
        }
    }
    true
}
