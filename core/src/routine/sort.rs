//! The descriptions of the sort and search routines, and the order that they share.

use std::fmt;

use crate::DType;

/// How keys of 4 or 8 bytes are ordered: by their *ranks*, which are unsigned integers.
///
/// A key is only bits, whatever its buffer's type. An integer's rank starts as those bits.
/// A float's starts as the sign bit plus or minus its magnitude, so that the zeros are
/// equal, or as all ones if it is NaN. Either is then xored with `flip`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Order {
    /// For floats, the bits of infinity.
    pub infinity: Option<u64>,
    /// The sign bit for signed integers, and all bits to descend.
    pub flip: u64,
}

impl Order {
    /// NumPy's order of a real type, or its reverse. A type narrower than 4 bytes has its
    /// bits at the top of the key, and zeros below.
    pub fn of(dtype: DType, descending: bool) -> Order {
        let infinity = match dtype {
            DType::F16 => Some(0x7C00_0000),
            DType::BF16 | DType::F32 => Some(f32::INFINITY.to_bits().into()),
            DType::F64 => Some(f64::INFINITY.to_bits()),
            _ => None,
        };
        let all = if dtype.size() == 8 { u64::MAX } else { u32::MAX.into() };
        let sign = if dtype.is_signed_integer() { all - all / 2 } else { 0 };
        Order { infinity, flip: if descending { sign ^ all } else { sign } }
    }
}

/// A stable sort of each row of its one input, which holds keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sort {
    /// How many rows there are.
    pub rows: u64,
    /// Keys in each row, fewer than 2³¹.
    pub length: u64,
    /// Which keys come first.
    pub order: Order,
    /// What each row of the output holds.
    pub gives: Sorted,
}

/// The result of a [`Sort`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sorted {
    /// All the keys, with their bits unchanged.
    Keys,
    /// Where in its row each of the first `count` keys was, as `i32`.
    Positions {
        /// From 1 to the row's length.
        count: u64,
    },
}

impl Sort {
    /// The length of each row of the output.
    pub fn count(&self) -> u64 {
        match self.gives {
            Sorted::Keys => self.length,
            Sorted::Positions { count } => count,
        }
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sort [{}] along [{}]", self.rows, self.length)?;
        match self.gives {
            Sorted::Keys => Ok(()),
            Sorted::Positions { count } => write!(f, " for {count} positions"),
        }
    }
}

/// For each key of its second input, how many keys of the first come before it, as `i32`.
///
/// The first is in `order`. If it is not, the results are still the same on every backend.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Search {
    /// Keys in the first input, fewer than 2³¹.
    pub length: u64,
    /// Keys in the second.
    pub queries: u64,
    /// Which keys come first.
    pub order: Order,
    /// Whether equal keys count as coming before.
    pub after_equals: bool,
}

impl fmt::Display for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "search [{}] in [{}]", self.queries, self.length)
    }
}
