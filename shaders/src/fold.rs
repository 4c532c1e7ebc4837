//! One kind of reduction as WGSL: its running state, and how two states combine.

use warpweft_core::kernel::Register;
use warpweft_core::{BinaryOp, ReduceOp, integer_range};

use crate::arithmetic::{binary, constant, from_bits, op_name, to_bits, type_name};
use crate::code::{Code, put};

/// A reduction over one register type.
#[derive(Clone, Copy, PartialEq)]
pub struct Fold {
    /// How it folds.
    pub op: ReduceOp,
    /// The type of the values that it folds.
    pub register: Register,
}

impl Fold {
    fn name(self) -> String {
        format!("{}_{}", op_name(self.op), self.register.dtype())
    }

    fn state_type(self) -> String {
        match self.op.is_position() {
            true => format!("State_{}", self.name()),
            false => type_name(self.register).to_owned(),
        }
    }

    fn is_wide(self) -> bool {
        self.register.dtype().size() == 8
    }

    /// Whether rounding errors build up, so that it must add in blocks.
    pub fn is_blocked(self) -> bool {
        self.op == ReduceOp::Sum && self.register.dtype().is_float()
    }

    /// The number of `u32`s in a state.
    pub fn words(self) -> u64 {
        1 + u64::from(self.is_wide()) + u64::from(self.op.is_position())
    }

    /// The state of no elements.
    pub fn empty(self) -> String {
        let float = match self.op {
            ReduceOp::Sum => return format!("{}()", self.state_type()),
            ReduceOp::Prod => 1.0,
            ReduceOp::Min | ReduceOp::ArgMin => f64::INFINITY,
            ReduceOp::Max | ReduceOp::ArgMax => f64::NEG_INFINITY,
        };
        let bits = match self.register {
            Register::F32 => u64::from((float as f32).to_bits()),
            Register::F64 => float.to_bits(),
            integer => {
                let (least, greatest) = integer_range(integer.dtype());
                (float as i128).clamp(least, greatest) as u64
            }
        };
        // Any real element comes before this position, and so wins a tie.
        self.single(&constant(self.register, bits), "0xffffffffu")
    }

    /// The state of one element.
    pub fn single(self, value: &str, position: &str) -> String {
        match self.op.is_position() {
            true => format!("{}({value}, {position})", self.state_type()),
            false => value.to_owned(),
        }
    }

    /// The state of the elements of both `a` and `b`.
    pub fn combine(self, a: &str, b: &str) -> String {
        match self.op.combining() {
            Some(op) => binary(op, self.register, a, b),
            None => format!("{}({a}, {b})", self.name()),
        }
    }

    /// The state of a whole row, from that of this invocation's share of it.
    pub fn across_lanes(self, state: &str) -> String {
        format!("row_{}({state}, local, lane)", self.name())
    }

    /// Writes a state to the `u32`s that `slot` names.
    pub fn save(self, code: &mut Code, state: &str, slot: impl Fn(u64) -> String) {
        let value = if self.op.is_position() { format!("{state}.value") } else { state.to_owned() };
        let bits = to_bits(self.register.dtype(), &value);
        match self.is_wide() {
            true => put!(code, "{} = {bits}.x;\n{} = {bits}.y;", slot(0), slot(1)),
            false => put!(code, "{} = {bits};", slot(0)),
        }
        if self.op.is_position() {
            put!(code, "{} = {state}.position;", slot(self.words() - 1));
        }
    }

    /// The state that [`Self::save`] wrote.
    pub fn restore(self, slot: impl Fn(u64) -> String) -> String {
        let bits = if self.is_wide() { format!("vec2({}, {})", slot(0), slot(1)) } else { slot(0) };
        self.single(&from_bits(self.register.dtype(), &bits), &slot(self.words() - 1))
    }

    /// Declares what the expressions above use, except for [`Self::across_lanes`].
    pub fn declare(self, code: &mut Code) {
        if self.op.is_position() {
            self.declare_choice(code);
        }
    }

    /// Declares what [`Self::across_lanes`] uses, except for `exchange` and `row_subgroup`.
    pub fn declare_tree(self, code: &mut Code, subgroups: bool) {
        let (name, state) = (self.name(), self.state_type());
        let slot = |at: &'static str| move |word: u64| format!("exchange[{word}][{at}]");
        put!(
            code,
            "\n// Folds a row's lanes as a tree, and gives them all the result.
            fn row_{name}(share: {state}, local: u32, lane: u32) -> {state} {{
                var state = share;"
        );
        if subgroups {
            self.fold_by_shuffles(code);
        }
        self.save(code, "state", slot("local"));
        put!(
            code,
            "for (var gap = params.lanes / 2u; gap != 0u; gap /= 2u) {{
                workgroupBarrier();
                if lane < gap {{
                    let other = local + (gap << params.lane_shift);
                    state = {};",
            self.combine("state", &self.restore(slot("other")))
        );
        self.save(code, "state", slot("local"));
        put!(
            code,
            "}}
            }}
            workgroupBarrier();
            let leader = local - (lane << params.lane_shift);
            state = {};
            workgroupBarrier();
            return state;
            }}",
            self.restore(slot("leader"))
        );
    }

    /// The same tree, and so the same bits, with no barrier.
    fn fold_by_shuffles(self, code: &mut Code) {
        let own = |word: u64| format!("words[{word}]");
        put!(code, "if row_subgroup != 0u {{\nvar words: array<u32, {}>;", self.words());
        self.save(code, "state", own);
        let other = |word| format!("subgroupShuffleXor(words[{word}], gap << params.lane_shift)");
        put!(
            code,
            "for (var gap = params.lanes / 2u; gap != 0u; gap /= 2u) {{
                state = {};",
            self.combine("state", &self.restore(other))
        );
        self.save(code, "state", own);
        put!(
            code,
            "}}
            let leader = (local - (lane << params.lane_shift)) & (row_subgroup - 1u);
            return {};
            }}",
            self.restore(|word| format!("subgroupShuffle(words[{word}], leader)"))
        );
    }

    fn declare_choice(self, code: &mut Code) {
        let (name, state, dtype) = (self.name(), self.state_type(), self.register.dtype());
        let beats = |a: &str, b: &str| {
            let (low, high) = if self.op == ReduceOp::ArgMin { (a, b) } else { (b, a) };
            let by_value = binary(BinaryOp::Lt, self.register, low, high);
            match dtype.is_float() {
                true => format!("{by_value} | (isnan_{dtype}({a}) & !isnan_{dtype}({b}))"),
                false => by_value,
            }
        };
        put!(
            code,
            "\nstruct {state} {{
                value: {},
                position: u32,
            }}

            fn {name}(a: {state}, b: {state}) -> {state} {{
                let a_wins = {};
                let b_wins = {};
                let take_b = b_wins | (!a_wins & (b.position < a.position));
                return {state}(select(a.value, b.value, take_b), select(a.position, b.position, take_b));
            }}",
            type_name(self.register),
            beats("a.value", "b.value"),
            beats("b.value", "a.value"),
        );
    }
}
