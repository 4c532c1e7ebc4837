//! Steps as text, for `explain()`.

use std::fmt;

use super::{Access, Fused, Instr, Level, Matmul, Step};

impl Step {
    /// One line that says what kind of work this is, and its size.
    pub fn title(&self) -> String {
        match self {
            Step::Fused(fused) => fused.title(),
            Step::Routine(call) => call.routine.to_string(),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Fused(fused) => fused.fmt(f),
            Step::Routine(_) => Ok(()),
        }
    }
}

impl Fused {
    /// One line that says what kind of work this is, and its size.
    pub fn title(&self) -> String {
        let kernel = &self.kernel;
        match &self.matmul {
            Some(Matmul { convolution: Some(geometry), .. }) => {
                let kind = if geometry.is_transposed { "conv_transpose" } else { "conv" };
                let (input, weights) = (geometry.input_lengths(), geometry.weight_lengths());
                format!("{kind} {input:?} by {weights:?}")
            }
            Some(product) => {
                let batch: String = product.batch.iter().map(|n| format!("{n}, ")).collect();
                let (m, k, n) = (product.m, product.k, product.n);
                format!("matmul [{batch}{m}, {k}] x [{batch}{k}, {n}]")
            }
            None if kernel.reduced.is_empty() => format!("elementwise {:?}", kernel.kept),
            None => format!("reduce {:?} over {:?}", kernel.kept, kernel.reduced),
        }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {} by {:?}", self.offset, self.strides)
    }
}

/// Lists the program, a value to a line.
impl fmt::Display for Fused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = &self.kernel;
        let at = |access: usize| &kernel.accesses[access];
        let name = |op: &dyn fmt::Debug| format!("{op:?}").to_ascii_lowercase();
        if let Some(Matmul { lhs, rhs, wanted, .. }) = &self.matmul {
            let bands = [("left has", lhs.band), ("right has", rhs.band), ("computes", *wanted)];
            for (role, band) in bands.into_iter().filter(|(_, band)| !band.is_full()) {
                writeln!(f, "{role} diagonals {band}")?;
            }
        }
        for (id, value) in kernel.program.values.iter().enumerate() {
            write!(f, "v{id}: {} = ", value.register.dtype())?;
            match value.instr {
                Instr::Scalar { slot } => write!(f, "scalar {slot}"),
                Instr::Constant { bits } => write!(f, "{bits:#x}"),
                Instr::Position { access } => write!(f, "position {}", at(access)),
                Instr::Load { input, access } => write!(f, "in{input} {}", at(access)),
                Instr::Gather { input, access, index, .. } => {
                    write!(f, "in{input}[v{index}] {}", at(access))
                }
                Instr::Product { part: 0 } => write!(f, "product"),
                Instr::Product { .. } => write!(f, "imag(product)"),
                Instr::Unary(op, a) => write!(f, "{}(v{a})", name(&op)),
                Instr::Binary(op, a, b) => write!(f, "{}(v{a}, v{b})", name(&op)),
                Instr::Select { condition, on_true, on_false } => {
                    write!(f, "select(v{condition}, v{on_true}, v{on_false})")
                }
                Instr::Cast(a) => write!(f, "cast(v{a})"),
                Instr::Narrow(dtype, a) => write!(f, "narrow<{dtype}>(v{a})"),
                Instr::Bitcast { to, value, .. } => write!(f, "bitcast<{to}>(v{value})"),
                Instr::Reduce(op, a) => write!(f, "row_{}(v{a})", name(&op)),
            }?;
            writeln!(f, "{}", if value.level == Level::Element { ", each element" } else { "" })?;
        }
        for store in &kernel.program.stores {
            writeln!(f, "out{} {} = v{}", store.output, at(store.access), store.value)?;
        }
        Ok(())
    }
}
