//! The integer product of 8-bit matrices: two 16-bit terms in each 32-bit lane, or four bytes.
//!
//! The instruction that takes bytes saturates, on x86-64 without VNNI. That for pairs cannot.

use pulp::Simd;

/// A pair of ones.
const ONES: i32 = 0x0001_0001;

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

    /// In each lane, the sum of the products of four unsigned bytes with four signed ones.
    /// The sum of the first two, and of the last two, must fit in 16 bits.
    #[inline(always)]
    fn quad_products(self, unsigned: Self::i32s, signed: Self::i32s) -> Self::i32s {
        let mut halves = unsigned;
        let lanes = bytemuck::cast_slice_mut::<_, i16>(std::slice::from_mut(&mut halves));
        for (a, &b) in lanes.iter_mut().zip(bytemuck::cast_slice::<_, i16>(&[signed])) {
            let high = (*a as u16 >> 8) as i16 * (b >> 8);
            *a = ((*a & 0xff) * i16::from(b as i8)).wrapping_add(high);
        }
        self.pair_products(halves, self.splat_i32s(ONES))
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

    #[inline(always)]
    fn quad_products(self, unsigned: Self::i32s, signed: Self::i32s) -> Self::i32s {
        let halves = self.avx2._mm256_maddubs_epi16(pulp::cast(unsigned), pulp::cast(signed));
        self.pair_products(pulp::cast(halves), self.splat_i32s(ONES))
    }
}

#[cfg(target_arch = "x86_64")]
impl PairProducts for pulp::x86::V4 {
    #[inline(always)]
    fn pair_products(self, a: Self::i32s, b: Self::i32s) -> Self::i32s {
        self.multiply_wrapping_add_adjacent_i16x32(bytemuck::cast(a), bytemuck::cast(b))
    }

    #[inline(always)]
    fn quad_products(self, unsigned: Self::i32s, signed: Self::i32s) -> Self::i32s {
        let halves = self.avx512bw._mm512_maddubs_epi16(pulp::cast(unsigned), pulp::cast(signed));
        self.pair_products(pulp::cast(halves), self.splat_i32s(ONES))
    }
}

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
impl PairProducts for pulp::wasm::Simd128 {
    #[inline(always)]
    fn pair_products(self, a: Self::i32s, b: Self::i32s) -> Self::i32s {
        pulp::cast(std::arch::wasm32::i32x4_dot_i16x8(pulp::cast(a), pulp::cast(b)))
    }
}
