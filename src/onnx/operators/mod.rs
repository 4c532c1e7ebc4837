//! The supported operators. Each family's file has a table of them, and their lowerings to tensor
//! ops.

mod call;
mod elementwise;
mod movement;
mod reductions;
mod sources;

pub use call::{Attribute, Attributes, Call};

use super::proto::{NodeProto, is_standard};
use crate::{Result, Tensor};

/// A node's outputs, in order. Those past [`Call::outputs`] may be left out.
type Lowered = Result<Vec<Tensor>>;

const FAMILIES: &[&[Operator]] =
    &[elementwise::OPERATORS, movement::OPERATORS, reductions::OPERATORS, sources::OPERATORS];

pub struct Operator {
    pub name: &'static str,
    pub max_inputs: usize,
    pub lower: fn(&Call) -> Lowered,
    /// Those that the lowering accounts for. Any other is refused at load.
    pub attributes: &'static [&'static str],
    /// The attributes that name an element type, which is checked at load.
    pub type_attributes: &'static [&'static str],
    /// The values that the lowering knows of each string attribute. Any other is refused at load.
    pub choices: &'static [(&'static str, &'static [&'static str])],
    /// The inputs whose elements the lowering reads, with [`Call::integers`] or [`Call::reals`].
    pub shape_operands: &'static [usize],
    /// Whether the outputs do not depend on the inputs' elements.
    pub reads_only_shapes: bool,
}

const fn operator(name: &'static str, max_inputs: usize, lower: fn(&Call) -> Lowered) -> Operator {
    Operator {
        name,
        max_inputs,
        lower,
        attributes: &[],
        type_attributes: &[],
        choices: &[],
        shape_operands: &[],
        reads_only_shapes: false,
    }
}

impl Operator {
    const fn attributes(self, attributes: &'static [&'static str]) -> Self {
        Self { attributes, ..self }
    }

    const fn type_attributes(self, type_attributes: &'static [&'static str]) -> Self {
        Self { type_attributes, ..self }
    }

    const fn choices(self, choices: &'static [(&'static str, &'static [&'static str])]) -> Self {
        Self { choices, ..self }
    }

    const fn shape_operands(self, shape_operands: &'static [usize]) -> Self {
        Self { shape_operands, ..self }
    }

    const fn reads_only_shapes(self) -> Self {
        Self { reads_only_shapes: true, ..self }
    }
}

/// The operator of `node`, if it is supported.
pub fn find(node: &NodeProto) -> Option<&'static Operator> {
    let mut operators = FAMILIES.iter().copied().flatten();
    operators.find(|operator| operator.name == node.op_type && is_standard(&node.domain))
}
