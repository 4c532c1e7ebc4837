//! Divides many vectors by one number without the divider, and with the same bits.
//!
//! An AVX-512 division takes as long as twenty multiply-adds. With the rounded reciprocal
//! `r`, the estimate `q = x·r` is off by `(q·d − x)·r`, and that one correction gives the
//! correctly rounded quotient, so long as nothing overflows or underflows.

use std::arch::x86_64::*;

use bytemuck::cast;
use pulp::Simd;

use super::Real;

/// Defines the division for a type, given the intrinsics for its floats and for its bits.
macro_rules! division {
    (
        $name:ident, $type:ty, $bits:literal;
        $splat:ident, $mul:ident, $mul_sub:ident, $less_product:ident;
        $splat_bits:ident, $add:ident, $any:ident, $none:ident, $and_where:ident
    ) => {
        /// # Safety
        /// The processor must have AVX-512.
        #[inline(always)]
        unsafe fn $name<V: bytemuck::Pod>(values: &mut [V], divisor: $type) -> bool {
            // A negative divisor would get the sign of a zero wrong.
            if !(1e-9..1e9).contains(&divisor) {
                return false;
            }
            // SAFETY: the caller vouches for the processor.
            unsafe {
                // Each value must be 0, or have an exponent in the middle half of the range.
                // That begins with 01 or 10, so adding 1 to those two bits sets the first.
                let mut all = $splat_bits(-1);
                for &value in &*values {
                    let is_nonzero = $any(cast(value), $splat_bits(!(1 << ($bits - 1))));
                    let raised = $add(cast(value), $splat_bits(1 << ($bits - 3)));
                    all = $and_where(all, is_nonzero, all, raised);
                }
                if $none(all, $splat_bits(1 << ($bits - 2))) != 0 {
                    return false;
                }
                let (reciprocal, divisor) = ($splat(1.0 / divisor), $splat(divisor));
                for value in values {
                    let estimate = $mul(cast(*value), reciprocal);
                    let excess = $mul_sub(estimate, divisor, cast(*value));
                    *value = cast($less_product(excess, reciprocal, estimate));
                }
            }
            true
        }
    };
}

division! {
    singles, f32, 32;
    _mm512_set1_ps, _mm512_mul_ps, _mm512_fmsub_ps, _mm512_fnmadd_ps;
    _mm512_set1_epi32, _mm512_add_epi32, _mm512_test_epi32_mask, _mm512_testn_epi32_mask,
    _mm512_mask_and_epi32
}

division! {
    doubles, f64, 64;
    _mm512_set1_pd, _mm512_mul_pd, _mm512_fmsub_pd, _mm512_fnmadd_pd;
    _mm512_set1_epi64, _mm512_add_epi64, _mm512_test_epi64_mask, _mm512_testn_epi64_mask,
    _mm512_mask_and_epi64
}

/// Returns false, having done nothing, where plain division is as quick or the values need it.
#[inline(always)]
pub fn by_reciprocal<T: Real, S: Simd>(_: S, values: &mut [T::Vector<S>], divisor: T) -> bool {
    // SAFETY: only AVX-512 has vectors this long, and holding an `S` proves that it is there.
    unsafe {
        match size_of::<T>() {
            _ if const { S::F32_LANES < 16 } => false,
            4 => singles(values, cast(divisor)),
            _ => doubles(values, cast(divisor)),
        }
    }
}
