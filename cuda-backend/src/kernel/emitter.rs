//! Writes a kernel's values, loads and stores as CUDA C, and collects its parameters.
//!
//! Value 3 is `v3` and the coordinate on axis 1 is `i1`, as in a step's listing.
//! Only whether a stride is 0, 1 or something else shows in the text.

use std::ops::Range;

use warpweft_core::kernel::{Instr, Kernel, Register, Store, ValueId};
use warpweft_shaders::{Code, Grid, WORKGROUP, op_name, put};

use super::ENTRY;
use super::bundle::Bundle;
use crate::job::{Argument, Command, Job, Slot};

/// Counts up to this use 32-bit indices. The margin lets an index run past the end.
const MAX_NARROW_COUNT: u64 = 1 << 31;
/// CUDA's limits on a launch.
const MAX_BLOCKS: u64 = (1 << 31) - 1;
const MAX_PARAMETERS: usize = 4096 / 8;

struct Parameter {
    declaration: String,
    argument: Argument,
}

/// A kernel that is being written.
pub struct Emitter<'a> {
    pub kernel: &'a Kernel,
    /// The function's body.
    pub code: Code,
    parameters: Vec<Parameter>,
    /// Launches so far, as their blocks and arguments.
    launches: Vec<(u32, Vec<Argument>)>,
}

impl<'a> Emitter<'a> {
    pub fn new(kernel: &'a Kernel, inputs: &[Slot], outputs: &[Slot]) -> Self {
        let (code, parameters, launches) = Default::default();
        let mut emitter = Emitter { kernel, code, parameters, launches };
        for (at, (binding, &slot)) in kernel.inputs.iter().zip(inputs).enumerate() {
            let pointer = format!("const {}* __restrict__", binding.dtype);
            emitter.parameter(&pointer, &format!("in{at}"), Argument::Buffer(slot));
        }
        for (at, (binding, &slot)) in kernel.outputs.iter().zip(outputs).enumerate() {
            let pointer = format!("{}* __restrict__", binding.dtype);
            emitter.parameter(&pointer, &format!("out{at}"), Argument::Buffer(slot));
        }
        emitter
    }

    /// Adds a parameter, or changes the argument of the one with that name. Returns the name.
    pub fn parameter(&mut self, kind: &str, name: &str, argument: Argument) -> String {
        let declaration = format!("{kind} {name}");
        match self.parameters.iter_mut().find(|known| known.declaration == declaration) {
            Some(known) => known.argument = argument,
            None => self.parameters.push(Parameter { declaration, argument }),
        }
        name.to_owned()
    }

    /// A parameter of the type `Index`. Positions wrap, so a negative step works.
    pub fn size(&mut self, name: &str, size: u64) -> String {
        self.parameter("Index", name, Argument::Fixed(size))
    }

    /// Splits `index` into `{prefix}{axis}` for each of `axes`, which have these lengths.
    pub fn split(&mut self, index: &str, prefix: &str, axes: Range<usize>, lengths: &[u64]) {
        let mut rest = index.to_owned();
        for (axis, &length) in axes.clone().zip(lengths).skip(1).rev() {
            let reciprocal = Argument::Fixed(u64::MAX / length);
            let reciprocal = self.parameter("u64", &format!("reciprocal{axis}"), reciprocal);
            let length = self.size(&format!("length{axis}"), length);
            put!(self.code, "const Index above{axis} = quotient({rest}, {length}, {reciprocal});");
            put!(self.code, "const Index {prefix}{axis} = {rest} - above{axis} * {length};");
            rest = format!("above{axis}");
        }
        put!(self.code, "const Index {prefix}{} = {rest};", axes.start);
    }

    /// Computes `values` and makes `stores` at each point of a bundle.
    ///
    /// `enter` opens a block for the `turn` if it is inside the grid, and gives the coordinates
    /// of its first point. `consume` says what else to do with the values of each `point`.
    pub fn bundle(
        &mut self,
        Bundle { width, turns }: Bundle,
        (values, stores): (&[ValueId], &[usize]),
        enter: impl Fn(&mut Self),
        consume: impl Fn(&mut Code),
    ) {
        let (kernel, grid) = (self.kernel, Grid::of(self.kernel));
        let is_quad = |id: ValueId| width == 4 && grid.moving_load(id).is_some();
        let load = |&id: &ValueId| match kernel.program.values[id].instr {
            Instr::Load { input, access } => Some((id, input, access)),
            _ => None,
        };
        let loads = Vec::from_iter(values.iter().filter_map(load));
        let stores = Vec::from_iter(stores.iter().map(|&store| kernel.program.stores[store]));
        let open_turns = |emitter: &mut Self| {
            put!(emitter.code, "#pragma unroll\nfor (u32 turn = 0; turn < {turns}; turn++) {{");
            enter(emitter);
        };

        for &(id, input, _) in &loads {
            let dtype = kernel.inputs[input].dtype;
            let kind = if is_quad(id) { format!("Quad<{dtype}>") } else { dtype.to_string() };
            put!(self.code, "{kind} loaded{id}[{turns}];");
        }
        if !loads.is_empty() {
            open_turns(self);
            for &(id, input, access) in &loads {
                let (dtype, at) = (kernel.inputs[input].dtype, self.position(access, false));
                let cast = if is_quad(id) { &format!("*(const Quad<{dtype}>*)&") } else { "" };
                put!(self.code, "loaded{id}[turn] = {cast}in{input}[{at}];");
            }
            self.code.put("}\n}");
        }

        open_turns(self);
        // Only a store that is alone in its output fits quads.
        let quads = if width == 4 { &stores[..] } else { &[] };
        for &Store { output, .. } in quads {
            put!(self.code, "Quad<{}> quad{output};", kernel.outputs[output].dtype);
        }
        put!(self.code, "#pragma unroll\nfor (u32 point = 0; point < {width}; point++) {{");
        for &id in values {
            let expression = match load(&id) {
                Some(_) if is_quad(id) => format!("widen(loaded{id}[turn].at[point])"),
                Some(_) => format!("widen(loaded{id}[turn])"),
                None => self.expression(id, width == 4),
            };
            self.define(id, &expression);
        }
        for &store in &stores {
            match width {
                4 => put!(self.code, "quad{}.at[point] = {};", store.output, self.element(store)),
                _ => self.store(store),
            }
        }
        consume(&mut self.code);
        self.code.put("}");
        for &Store { output, access, .. } in quads {
            let (dtype, at) = (kernel.outputs[output].dtype, self.position(access, false));
            put!(self.code, "*(Quad<{dtype}>*)&out{output}[{at}] = quad{output};");
        }
        self.code.put("}\n}");
    }

    /// Computes values at the current point.
    pub fn values(&mut self, ids: &[ValueId]) {
        for &id in ids {
            let expression = self.expression(id, false);
            self.define(id, &expression);
        }
    }

    /// Makes one store at the current point.
    pub fn store(&mut self, store: Store) {
        let at = self.position(store.access, false);
        put!(self.code, "out{}[{at}] = {};", store.output, self.element(store));
    }

    fn define(&mut self, id: ValueId, expression: &str) {
        let kind = self.kernel.program.values[id].register.dtype();
        put!(self.code, "const {kind} v{id} = {expression};");
    }

    fn element(&self, store: Store) -> String {
        format!("narrow<{}>(v{})", self.kernel.outputs[store.output].dtype, store.value)
    }

    /// With `in_quad`, the point is `point` past the current coordinates.
    fn expression(&mut self, id: ValueId, in_quad: bool) -> String {
        let register = self.kernel.program.values[id].register;
        let kind = register.dtype();
        match self.kernel.program.values[id].instr {
            Instr::Scalar { slot } => {
                let argument = Argument::Scalar(self.kernel.scalars[slot]);
                self.parameter(kind.name(), &format!("scalar{slot}_{kind}"), argument)
            }
            Instr::Constant { bits } => format!("bitcast<{kind}>({bits:#x}ull)"),
            Instr::Position { access } if register == Register::I64 => {
                self.sum(access, in_quad, ("u64", "wide_"))
            }
            Instr::Position { access } => self.position(access, in_quad),
            Instr::Load { input, access } => {
                format!("widen(in{input}[{}])", self.position(access, in_quad))
            }
            Instr::Gather { input, access, axis, index, site } => {
                let along = self.kernel.gather_axes[axis];
                let length = Argument::Fixed(along.length);
                let length = self.parameter("u64", &format!("gather{axis}_length"), length);
                let stride = self.size(&format!("gather{axis}_stride"), along.stride as u64);
                let status = self.parameter("u32*", "status", Argument::Buffer(Slot::Status));
                let checked = format!("checked_index(v{index}, {length}, v{site}, {status})");
                put!(self.code, "const Index index{id} = {checked};");
                let at = self.position(access, in_quad);
                format!("widen(in{input}[{at} + index{id} * {stride}])")
            }
            Instr::Product { .. } => unreachable!("an epilogue loads its product"),
            Instr::Unary(op, a) => format!("op_{}(v{a})", op_name(op)),
            Instr::Binary(op, a, b) => format!("op_{}(v{a}, v{b})", op_name(op)),
            Instr::Select { condition, on_true, on_false } => {
                format!("v{condition} ? v{on_true} : v{on_false}")
            }
            Instr::Cast(a) => format!("cast<{kind}>(v{a})"),
            Instr::Narrow(dtype, a) => format!("widen(narrow<{dtype}>(v{a}))"),
            Instr::Bitcast { from, to, value } => {
                format!("widen(bitcast<{to}>(narrow<{from}>(v{value})))")
            }
            Instr::Reduce(..) => format!("fold{id}.result()"),
        }
    }

    fn position(&mut self, access: usize, in_quad: bool) -> String {
        self.sum(access, in_quad, ("Index", ""))
    }

    /// An access's position, from parameters of this type whose names have this prefix.
    fn sum(&mut self, number: usize, in_quad: bool, (kind, prefix): (&str, &str)) -> String {
        let access = &self.kernel.accesses[number];
        let mut term = |name: String, value: i64| {
            self.parameter(kind, &format!("{prefix}{name}"), Argument::Fixed(value as u64))
        };
        let mut sum = term(format!("offset{number}"), access.offset);
        for (axis, &stride) in access.strides.iter().enumerate().filter(|axis| *axis.1 != 0) {
            let moves = in_quad && axis + 1 == access.strides.len();
            sum += &if moves { format!(" + (i{axis} + point)") } else { format!(" + i{axis}") };
            if stride != 1 {
                sum += &format!(" * {}", term(format!("stride{number}_{axis}"), stride));
            }
        }
        sum
    }

    /// Adds a launch with the arguments as they are now. The code is complete.
    pub fn launch(&mut self, blocks: u64) -> Result<(), String> {
        let count = self.parameters.len();
        if blocks > MAX_BLOCKS {
            return Err(format!("{blocks} blocks of threads are over the limit of {MAX_BLOCKS}"));
        } else if count > MAX_PARAMETERS {
            return Err(format!("{count} parameters are over the limit of {MAX_PARAMETERS}"));
        }
        let arguments = self.parameters.iter().map(|parameter| parameter.argument).collect();
        self.launches.push((blocks as u32, arguments));
        Ok(())
    }

    /// Adds the source and its launches to `job`. No other count is greater than `threads`.
    pub fn finish(self, job: &mut Job, title: &str, threads: u64) {
        let kernel = self.kernel;
        let lengths = kernel.inputs.iter().chain(&kernel.outputs).map(|binding| binding.len);
        let most = lengths.fold(threads.max(kernel.rows()).max(kernel.row_length()), u64::max);
        let index = if most <= MAX_NARROW_COUNT { "u32" } else { "u64" };
        let declarations = Vec::from_iter(self.parameters.iter().map(|it| &it.declaration[..]));
        let mut code = Code::default();
        put!(
            code,
            "// {title}
            typedef {index} Index;

            extern \"C\" __global__ void __launch_bounds__({WORKGROUP}) {ENTRY}(
                {}
            ) {{
                {}}}",
            declarations.join(",\n"),
            self.code.text()
        );
        let source = job.sources.len();
        job.sources.push(code.text().to_owned());
        let command = |(blocks, arguments)| Command::Kernel { source, blocks, arguments };
        job.commands.extend(self.launches.into_iter().map(command));
    }
}
