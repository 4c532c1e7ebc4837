//! The integer product of 8-bit matrices: two 16-bit terms in each 32-bit lane.
//!
//! The instructions that take bytes saturate, on x86-64 without VNNI. This one cannot.

use pulp::Simd;

pub trait PairProducts: Simd {
    /// In each lane, the product of the low halves plus that of the high halves, all signed.
    #[inline(always)]
    fn pair_products(self, mut a: Self::i32s, b: Self::i32s) -> Self::i32s {
        let lanes = bytemuck::cast_slice_mut::<_, i32>(std::slice::from_mut(&mut a));
        for (a, &b) in lanes.iter_mut().zip(bytemuck::cast_slice::<_, i32>(&[b])) {
            let low = i32::from(*a as i16) * i32::from(b as i16);
            *a = low.wrapping_add((*a >> 16) * (b >> 16));
        }
        a
    }
}

impl PairProducts for pulp::Scalar128b {}

#[cfg(target_arch = "aarch64")]
impl PairProducts for pulp::aarch64::Neon {}

#[cfg(target_arch = "x86_64")]
impl PairProducts for pulp::x86::V3 {
    #[inline(always)]
    fn pair_products(self, a: Self::i32s, b: Self::i32s) -> Self::i32s {
        self.multiply_wrapping_add_adjacent_i16x16(bytemuck::cast(a), bytemuck::cast(b))
    }
}

#[cfg(target_arch = "x86_64")]
impl PairProducts for pulp::x86::V4 {
    #[inline(always)]
    fn pair_products(self, a: Self::i32s, b: Self::i32s) -> Self::i32s {
        self.multiply_wrapping_add_adjacent_i16x32(bytemuck::cast(a), bytemuck::cast(b))
    }
}

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
impl PairProducts for pulp::wasm::Simd128 {
    #[inline(always)]
    fn pair_products(self, a: Self::i32s, b: Self::i32s) -> Self::i32s {
        pulp::cast(std::arch::wasm32::i32x4_dot_i16x8(pulp::cast(a), pulp::cast(b)))
    }
}
