//! A kernel's arithmetic, in static single assignment form.

use crate::{BinaryOp, DType, ReduceOp, UnaryOp};

/// A position in [`Program::values`].
pub type ValueId = usize;

/// What a kernel computes at each point of its grid.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    /// Each value follows its operands, and each is used.
    pub values: Vec<Value>,
    /// In the order of the kernel's outputs: one for each, or for a complex one
    /// two, of its real and then its imaginary parts.
    pub stores: Vec<Store>,
}

/// The types that kernels compute in. Narrower elements widen as they load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Register {
    Bool,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// How often a value changes over the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Never: it comes from scalars and constants alone.
    Uniform,
    /// Only along kept axes.
    Row,
    /// Along reduced axes too.
    Element,
}

/// One instruction and its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// How it is computed.
    pub instr: Instr,
    /// Its type.
    pub register: Register,
    /// How often it changes.
    pub level: Level,
}

/// How a value is computed. Fields named `input`, `access`, `axis` and `slot`
/// are positions in the kernel's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Instr {
    /// A number that may differ between runs: the register's bits, in the low
    /// end of a `u64`. A boolean is 0 or 1.
    Scalar {
        slot: usize,
    },
    /// An integer that is part of the structure, in the same encoding.
    Constant {
        bits: u64,
    },
    /// The access's position itself, as `I32` or `I64`.
    Position {
        access: usize,
    },
    /// An element of an input, widened.
    Load {
        input: usize,
        access: usize,
    },
    /// The element at the access's position plus `index` steps along `axis`.
    ///
    /// `index` is `I32` or `I64`, and counts from the end if negative. One out
    /// of range is clamped, and recorded with the `U32` value `site` in the
    /// run's status: see [`crate::backend::STATUS_WORDS`].
    Gather {
        input: usize,
        access: usize,
        axis: usize,
        index: ValueId,
        site: ValueId,
    },
    /// The element of the step's matrix product at this point. `part` is 1 for the imaginary
    /// part of a complex one, and else 0.
    Product {
        part: usize,
    },
    Unary(UnaryOp, ValueId),
    Binary(BinaryOp, ValueId, ValueId),
    Select {
        condition: ValueId,
        on_true: ValueId,
        on_false: ValueId,
    },
    /// Converts to this value's register type, which differs from the operand's,
    /// as Rust's `as` does: integers wrap, floats round to nearest, a float to an
    /// integer saturates and NaN gives 0. To `Bool` it is `x != 0`, true for NaN.
    Cast(ValueId),
    /// Wraps to an 8-bit or 16-bit integer type, or rounds to nearest even `F16`
    /// or `BF16`, and widens again. The register type stays.
    Narrow(DType, ValueId),
    /// Reads the bits that `value` has as `from` as a `to`. The two are numeric
    /// types of one size, which is at least 2 bytes.
    Bitcast {
        from: DType,
        to: DType,
        value: ValueId,
    },
    /// Folds the operand, which may be of any level, over the row. Positions
    /// count through the reduced axes in row-major order.
    Reduce(ReduceOp, ValueId),
}

/// Writes a value, which its output's type holds exactly.
///
/// No position is written twice. A store may cover only part of its buffer, as
/// for a piece of a concatenation, and must leave the rest as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Store {
    /// What to write.
    pub value: ValueId,
    /// A position in the kernel's outputs.
    pub output: usize,
    /// Where in it to write.
    pub access: usize,
    /// `Row` to write once a row, `Element` to write at each element. The
    /// value's own level may be lower.
    pub level: Level,
}

/// One walk along a row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pass {
    /// Uniform and row values to compute first, from earlier passes' results.
    pub before: Vec<ValueId>,
    /// Element values to compute at each element. Those that an earlier pass
    /// computed too are listed again: keeping them is the backend's choice.
    pub body: Vec<ValueId>,
    /// The [`Instr::Reduce`] values that this pass yields.
    pub reductions: Vec<ValueId>,
    /// Positions in [`Program::stores`] of the element stores to make.
    pub stores: Vec<usize>,
}

impl Register {
    /// The type that elements of `dtype`, or their parts, are computed in.
    pub fn of(dtype: DType) -> Register {
        match dtype {
            DType::Bool => Register::Bool,
            DType::I8 | DType::I16 | DType::I32 => Register::I32,
            DType::U8 | DType::U16 | DType::U32 => Register::U32,
            DType::I64 => Register::I64,
            DType::U64 => Register::U64,
            DType::F16 | DType::BF16 | DType::F32 | DType::Complex64 => Register::F32,
            DType::F64 | DType::Complex128 => Register::F64,
        }
    }

    /// The element type with exactly this register's values.
    pub fn dtype(self) -> DType {
        match self {
            Register::Bool => DType::Bool,
            Register::I32 => DType::I32,
            Register::U32 => DType::U32,
            Register::I64 => DType::I64,
            Register::U64 => DType::U64,
            Register::F32 => DType::F32,
            Register::F64 => DType::F64,
        }
    }
}

impl Instr {
    /// The values that this instruction reads.
    pub fn operands(&self) -> impl Iterator<Item = ValueId> + use<> {
        use Instr::*;
        let (ids, count) = match *self {
            Scalar { .. } | Constant { .. } | Position { .. } | Load { .. } | Product { .. } => {
                ([0; 3], 0)
            }
            Unary(_, a) | Cast(a) | Narrow(_, a) | Bitcast { value: a, .. } | Reduce(_, a) => {
                ([a, 0, 0], 1)
            }
            Binary(_, a, b) | Gather { index: a, site: b, .. } => ([a, b, 0], 2),
            Select { condition, on_true, on_false } => ([condition, on_true, on_false], 3),
        };
        ids.into_iter().take(count)
    }

    /// The same instruction on other values.
    pub fn with_operands(mut self, other: impl Fn(ValueId) -> ValueId) -> Instr {
        use Instr::*;
        match &mut self {
            Scalar { .. } | Constant { .. } | Position { .. } | Load { .. } | Product { .. } => {}
            Unary(_, a) | Cast(a) | Narrow(_, a) | Bitcast { value: a, .. } | Reduce(_, a) => {
                *a = other(*a);
            }
            Binary(_, a, b) | Gather { index: a, site: b, .. } => (*a, *b) = (other(*a), other(*b)),
            Select { condition: a, on_true: b, on_false: c } => {
                (*a, *b, *c) = (other(*a), other(*b), other(*c));
            }
        }
        self
    }
}

impl Program {
    /// Whether the program needs the run's status buffer.
    pub fn can_fault(&self) -> bool {
        self.values.iter().any(|value| matches!(value.instr, Instr::Gather { .. }))
    }

    /// The order of work for one row: the passes along it, then the uniform and
    /// row values that remain. The row stores come last.
    ///
    /// An elementwise program has no passes, so all its values remain.
    pub fn schedule(&self) -> (Vec<Pass>, Vec<ValueId>) {
        // A value's stage is the number of passes that must end before it is known.
        let mut stages: Vec<usize> = Vec::with_capacity(self.values.len());
        for value in &self.values {
            let stage = value.instr.operands().map(|id| stages[id]).max().unwrap_or(0);
            stages.push(stage + usize::from(matches!(value.instr, Instr::Reduce(..))));
        }
        let element_stores =
            || self.stores.iter().enumerate().filter(|s| s.1.level == Level::Element);
        let store_passes = element_stores().map(|(_, store)| stages[store.value] + 1);
        let count = store_passes.chain(stages.iter().copied()).max().unwrap_or(0);

        let mut passes = vec![Pass::default(); count];
        let mut remaining = Vec::new();
        for (position, store) in element_stores() {
            passes[stages[store.value]].stores.push(position);
        }
        for (id, value) in self.values.iter().enumerate() {
            match (value.instr, value.level) {
                (Instr::Reduce(..), _) => passes[stages[id] - 1].reductions.push(id),
                (_, Level::Element) => {}
                _ if stages[id] < count => passes[stages[id]].before.push(id),
                _ => remaining.push(id),
            }
        }
        for pass in &mut passes {
            let folded = pass.reductions.iter().flat_map(|&id| self.values[id].instr.operands());
            let stored = pass.stores.iter().map(|&store| self.stores[store].value);
            pass.body = self.element_values_behind(folded.chain(stored));
        }
        (passes, remaining)
    }

    fn element_values_behind(&self, roots: impl Iterator<Item = ValueId>) -> Vec<ValueId> {
        let mut needed = vec![false; self.values.len()];
        roots.for_each(|id| needed[id] = true);
        let mut body = Vec::new();
        for (id, value) in self.values.iter().enumerate().rev() {
            if needed[id] && value.level == Level::Element {
                value.instr.operands().for_each(|operand| needed[operand] = true);
                body.push(id);
            }
        }
        body.reverse();
        body
    }
}
