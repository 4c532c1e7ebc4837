//! Turns keys into their ranks and back, as [`Order`] defines them.
//!
//! What is sorted is an *item*: a rank, or a rank above a 32-bit position. Equal
//! items cannot be told apart, so any way of sorting them is stable.

use std::hint::select_unpredictable;
use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr, Sub};

use bytemuck::Pod;
use warpweft_core::routine::Order;

/// The bits of an item that hold its position.
pub const POSITION_BITS: u32 = 32;

/// An unsigned integer that holds a key, a rank or an item.
pub trait Bits:
    Pod
    + Ord
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const ZERO: Self;
    const SIGN: Self;

    fn from_low(bits: u64) -> Self;
    fn low(self) -> u64;
    /// From the lowest bit that is set to the highest. Some bit is.
    fn set_span(self) -> std::ops::Range<u32>;
}

macro_rules! bits {
    ($($integer:ty),*) => {$(
        impl Bits for $integer {
            const ZERO: Self = 0;
            const SIGN: Self = 1 << (Self::BITS - 1);

            #[inline(always)]
            fn from_low(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn low(self) -> u64 {
                self as u64
            }

            fn set_span(self) -> std::ops::Range<u32> {
                self.trailing_zeros()..Self::BITS - self.leading_zeros()
            }
        }
    )*};
}

bits!(u32, u64, u128);

#[inline(always)]
pub fn item_of<Key: Bits, Item: Bits>(rank: Key, position: usize) -> Item {
    (Item::from_low(rank.low()) << POSITION_BITS) | Item::from_low(position as u64)
}

/// An [`Order`] for keys of one width.
#[derive(Clone, Copy)]
pub struct Ranking<Key> {
    is_float: bool,
    infinity: Key,
    flip: Key,
}

impl<Key: Bits> Ranking<Key> {
    pub fn new(Order { infinity, flip }: Order) -> Self {
        Ranking {
            is_float: infinity.is_some(),
            infinity: Key::from_low(infinity.unwrap_or(0)),
            flip: Key::from_low(flip),
        }
    }

    #[inline(always)]
    fn is_nan(self, key: Key) -> bool {
        key & !Key::SIGN > self.infinity
    }

    #[inline(always)]
    pub fn rank(self, key: Key) -> Key {
        let magnitude = key & !Key::SIGN;
        let (above, below) = (Key::SIGN + magnitude, Key::SIGN - magnitude);
        let number = select_unpredictable(key == magnitude, above, below);
        let float = if self.is_nan(key) { !Key::ZERO } else { number };
        (if self.is_float { float } else { key }) ^ self.flip
    }

    /// A key of this rank.
    #[inline(always)]
    pub fn key(self, rank: Key) -> Key {
        let rank = rank ^ self.flip;
        let float =
            if rank < Key::SIGN { (Key::SIGN - rank) | Key::SIGN } else { rank ^ Key::SIGN };
        if self.is_float { float } else { rank }
    }

    /// Whether the key may not come back from its rank: it is −0 or NaN.
    #[inline(always)]
    pub fn loses(self, key: Key) -> bool {
        self.is_float & ((key == Key::SIGN) | self.is_nan(key))
    }

    /// Copies the zeros and NaNs of `keys`, in their order, over those of `sorted`.
    pub fn restore(self, keys: &[Key], sorted: &mut [Key]) {
        let start_of = |key| sorted.partition_point(|&other| self.rank(other) < self.rank(key));
        let (mut next_zero, mut next_nan) = (start_of(Key::ZERO), start_of(!Key::ZERO));
        for &key in keys.iter().filter(|&&key| key == Key::ZERO || self.loses(key)) {
            let next = if self.is_nan(key) { &mut next_nan } else { &mut next_zero };
            sorted[*next] = key;
            *next += 1;
        }
    }
}
