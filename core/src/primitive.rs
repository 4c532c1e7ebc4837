//! The arithmetic primitives, and the rules that every backend follows.
//!
//! Integers wrap. NaN and infinity behave as in NumPy. A GPU may flush
//! subnormals. `docs/numerics.md` gives each function's error bound.

/// A function of one value. The result has the operand's type unless noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Integers and floats. Flips the sign of a float zero too.
    Neg,
    /// Signed integers and floats.
    Abs,
    /// Logical for booleans, bitwise for integers.
    Not,
    /// Floats, like every variant below. The result is a boolean.
    IsNan,
    /// Rounds down.
    Floor,
    /// Rounds up.
    Ceil,
    /// Rounds towards zero.
    Trunc,
    /// Rounds to nearest, halves to even.
    Round,
    /// Square root.
    Sqrt,
    /// eˣ
    Exp,
    /// eˣ − 1, accurate near 0.
    Expm1,
    /// Natural logarithm.
    Log,
    /// log(1 + x), accurate near 0.
    Log1p,
    /// Exact for powers of two.
    Log2,
    /// Base-10 logarithm.
    Log10,
    /// Accurate for every finite argument.
    Sin,
    /// Accurate for every finite argument.
    Cos,
    /// Inverse tangent.
    Atan,
    /// Hyperbolic tangent.
    Tanh,
    /// The error function.
    Erf,
}

/// A function of two values of one type, which is also the result's unless noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// Integers and floats, like every variant down to `Max`.
    Add,
    /// Difference.
    Sub,
    /// Product.
    Mul,
    /// Integers round towards zero; `x / 0` is 0 and `MIN / -1` is `MIN`.
    Div,
    /// C's `fmod`: exact, with the dividend's sign. For integers `x % 0` is 0.
    Rem,
    /// C's `pow` for floats. An integer to a negative power is 0, unless it is 1 or −1.
    Pow,
    /// NaN if either is.
    Min,
    /// NaN if either is.
    Max,
    /// Booleans and integers.
    And,
    /// Booleans and integers.
    Or,
    /// Booleans and integers.
    Xor,
    /// Integers. A count that is negative or not below the width gives 0.
    Shl,
    /// Integers, keeping the sign. A count out of range shifts every bit out.
    Shr,
    /// `u64` only. The [word](crate::philox::word) for this key and this position.
    Philox,
    /// Integers and floats, giving a boolean that is false if either is NaN.
    Eq,
    /// As `Eq`.
    Lt,
    /// As `Eq`.
    Le,
}

/// A way to fold a non-empty row of 32-bit or 64-bit numbers into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReduceOp {
    /// Pairwise or blocked, so the error grows slowly with the length.
    Sum,
    /// Product.
    Prod,
    /// NaN if any is.
    Min,
    /// NaN if any is.
    Max,
    /// The `i32` position of the first NaN, or else of the first least value.
    ArgMin,
    /// The `i32` position of the first NaN, or else of the first greatest value.
    ArgMax,
}

impl BinaryOp {
    /// Whether the result is a boolean whatever the operands are.
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Lt | Self::Le)
    }
}

impl ReduceOp {
    /// Whether the result is a position in the row.
    pub fn is_position(self) -> bool {
        matches!(self, Self::ArgMin | Self::ArgMax)
    }

    /// The op that folds two values into one, unless the result is a position.
    pub fn combining(self) -> Option<BinaryOp> {
        match self {
            Self::Sum => Some(BinaryOp::Add),
            Self::Prod => Some(BinaryOp::Mul),
            Self::Min => Some(BinaryOp::Min),
            Self::Max => Some(BinaryOp::Max),
            Self::ArgMin | Self::ArgMax => None,
        }
    }
}
