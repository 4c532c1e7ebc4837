//! The table of supported operators. Each is lowered to tensor ops in the file for its family.

mod call;
mod elementwise;
mod movement;
mod reductions;
mod sources;

pub use call::{Attribute, Attributes, Call};

use super::proto::{NodeProto, is_standard};
use crate::{Result, Tensor};

/// A node's outputs, in order.
type Lowered = Result<Vec<Tensor>>;

const OPERATORS: &[Operator] = &[
    operator("Add", 2, elementwise::add),
    operator("Cast", 1, elementwise::cast)
        .attributes(&["to", "saturate", "round_mode"])
        .type_attribute("to"),
    operator("Clip", 3, elementwise::clip).attributes(&["min", "max"]),
    operator("Concat", usize::MAX, movement::concat).attributes(&["axis"]),
    operator("Constant", 0, sources::constant).attributes(sources::CONSTANT_FORMS),
    operator("Div", 2, elementwise::div),
    operator("Erf", 1, elementwise::erf),
    operator("Gather", 2, movement::gather).attributes(&["axis"]),
    operator("Identity", 1, movement::identity),
    operator("MatMul", 2, reductions::matmul),
    operator("Mul", 2, elementwise::mul),
    operator("Pow", 2, elementwise::pow),
    operator("ReduceMean", 2, reductions::reduce_mean)
        .attributes(&["axes", "keepdims", "noop_with_empty_axes"])
        .shape_operands(&[1]),
    operator("Reshape", 2, movement::reshape).attributes(&["allowzero"]).shape_operands(&[1]),
    operator("Shape", 1, sources::shape).attributes(&["start", "end"]).reads_only_shapes(),
    operator("Slice", 5, movement::slice)
        .attributes(&["starts", "ends", "axes"])
        .shape_operands(&[1, 2, 3, 4]),
    operator("Softmax", 1, reductions::softmax).attributes(&["axis"]),
    operator("Sqrt", 1, elementwise::sqrt),
    operator("Sub", 2, elementwise::sub),
    operator("Transpose", 1, movement::transpose).attributes(&["perm"]),
    operator("Unsqueeze", 2, movement::unsqueeze).attributes(&["axes"]).shape_operands(&[1]),
];

pub struct Operator {
    pub name: &'static str,
    pub max_inputs: usize,
    pub lower: fn(&Call) -> Lowered,
    /// Those that the lowering accounts for. Any other is refused at load.
    pub attributes: &'static [&'static str],
    /// The attribute that names an element type, which is checked at load.
    pub type_attribute: Option<&'static str>,
    /// The inputs whose elements the lowering reads, with [`Call::integers`].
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
        type_attribute: None,
        shape_operands: &[],
        reads_only_shapes: false,
    }
}

impl Operator {
    const fn attributes(self, attributes: &'static [&'static str]) -> Self {
        Self { attributes, ..self }
    }

    const fn type_attribute(self, name: &'static str) -> Self {
        Self { type_attribute: Some(name), ..self }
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
    OPERATORS.iter().find(|operator| operator.name == node.op_type && is_standard(&node.domain))
}
