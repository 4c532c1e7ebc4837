//! Lists the loops that compute a kernel on one tile, with a slot for every value.
//!
//! A contiguous operand is read where it is, and a contiguous result is
//! written where it belongs. Everything else is copied through a register.

use std::collections::HashMap;

use smallvec::{SmallVec, smallvec};
use warpweft_core::kernel::{Access, Instr, Kernel, Level, Register, Store, ValueId};
use warpweft_core::{BinaryOp, DType, Error, ReduceOp, Result, Strides, UnaryOp};

use super::{Binding, Constant, Form, Layout, Outputs, Source, State, dense_strides};
use crate::loops::chain::{Action, chain};
use crate::loops::fold::{self, Direction};
use crate::loops::{Detail, LoopFn, SlotId, convert, elementwise, function, strided};
use crate::simd::SimdLevel;

/// A kernel's loops, before registers are assigned.
#[derive(Default)]
pub struct Listing {
    pub places: Vec<Place>,
    /// The setup, then two for each pass, then the last.
    pub segments: Vec<Vec<Node>>,
    /// The reductions of each pass.
    pub states: Vec<Vec<State>>,
    pub cost: u64,
}

/// What a slot holds.
pub struct Place {
    pub form: Form,
    pub element_size: usize,
    pub segment: usize,
    pub home: Home,
}

pub enum Home {
    Register,
    Constant(Constant),
    Memory(Binding),
}

pub struct Node {
    pub work: Work,
    pub run: LoopFn,
    /// The output, then the inputs.
    pub operands: SmallVec<[SlotId; 4]>,
}

pub enum Work {
    /// Needs contiguous operands.
    Vector,
    /// The same, and slow enough to prefetch other slots meanwhile.
    Function,
    /// May join its neighbours in a chain.
    Arithmetic(Action),
    Strided(Detail),
    /// Reads the whole tile, whatever the form of its output.
    Absorb,
}

const SETUP: usize = 0;
/// Costs for each point, next to 1 for simple vector work.
const SLOW: u64 = 8;
const MEMORY: u64 = 3;

struct Lowering<'a> {
    kernel: &'a Kernel,
    layout: &'a Layout,
    product_extent: i64,
    level: SimdLevel,
    outputs: Outputs,
    listing: Listing,
    segment: usize,
    slots: Vec<Option<SlotId>>,
    /// Products whose only use is a sum, which can multiply as it adds.
    is_only_summed: Vec<bool>,
    spreads: HashMap<(SlotId, Form, usize), SlotId>,
}

pub fn lower(
    kernel: &Kernel,
    layout: &Layout,
    product_extent: i64,
    level: SimdLevel,
    outputs: Outputs,
) -> Result<Listing> {
    let program = &kernel.program;
    let mut lowering = Lowering {
        kernel,
        layout,
        product_extent,
        level,
        outputs,
        listing: Listing { segments: vec![Vec::new()], ..Listing::default() },
        segment: SETUP,
        slots: vec![None; program.values.len()],
        is_only_summed: only_summed(kernel),
        spreads: HashMap::new(),
    };
    let ids = 0..program.values.len();
    lowering.values(ids.filter(|&id| program.values[id].level == Level::Uniform))?;
    lowering.begin_segment();
    let (passes, remaining) = program.schedule();
    for pass in &passes {
        lowering.pass(pass)?;
    }
    lowering.values(remaining)?;
    lowering
        .stores(program.stores.iter().filter(|store| store.level != Level::Element).collect())?;
    Ok(lowering.listing)
}

fn only_summed(kernel: &Kernel) -> Vec<bool> {
    let values = &kernel.program.values;
    let mut summed: Vec<bool> = values.iter().map(|value| value.level == Level::Element).collect();
    for value in values.iter().filter(|v| !matches!(v.instr, Instr::Reduce(ReduceOp::Sum, _))) {
        value.instr.operands().for_each(|id| summed[id] = false);
    }
    kernel.program.stores.iter().for_each(|store| summed[store.value] = false);
    summed
}

fn undefined(instr: Instr) -> Error {
    crate::failure(&format!("a kernel has {instr:?} with operands that it is not defined for"))
}

impl Lowering<'_> {
    fn begin_segment(&mut self) {
        self.segment = self.listing.segments.len();
        self.listing.segments.push(Vec::new());
    }

    fn pass(&mut self, pass: &warpweft_core::kernel::Pass) -> Result<()> {
        let (program, row) = (&self.kernel.program, self.layout.form(Level::Row));
        self.values(pass.before.iter().copied())?;
        let mut folds = Vec::new();
        for &id in &pass.reductions {
            let instr = program.values[id].instr;
            let Instr::Reduce(op, input) = instr else { continue };
            let register = program.values[input].register;
            let loops = fold::loops(self.level, op, register, self.layout.direction());
            let loops = loops.ok_or_else(|| undefined(instr))?;
            let state = self.emit(Work::Vector, loops.start, row, loops.state_size, &[]);
            folds.push((id, op, input, loops, state));
        }
        if !self.layout.has_whole_rows {
            self.begin_segment();
            pass.body.iter().for_each(|&id| self.slots[id] = None);
        }
        self.values(pass.body.iter().copied())?;
        for &(_, op, input, loops, state) in &folds {
            let mut operands = smallvec![state];
            operands.extend(self.fold_inputs(op, input)?);
            self.listing.cost += if op.is_position() { MEMORY } else { 1 };
            self.push(Node { work: Work::Absorb, run: loops.absorb, operands });
        }
        self.stores(pass.stores.iter().map(|&store| &program.stores[store]).collect())?;
        if !self.layout.has_whole_rows {
            self.begin_segment();
            let states = folds.iter().map(|&(.., loops, slot)| State {
                slot,
                size: loops.state_size,
                merge: loops.merge,
            });
            self.listing.states.push(states.collect());
        }
        for (id, .., loops, state) in folds {
            let size = program.values[id].register.dtype().size();
            self.slots[id] = Some(self.emit(Work::Vector, loops.finish, row, size, &[state]));
        }
        Ok(())
    }

    fn fold_inputs(&mut self, op: ReduceOp, input: ValueId) -> Result<SmallVec<[SlotId; 2]>> {
        if let Some(factors) = self.summed_factors(input) {
            return Ok(factors.into());
        }
        let elements = self.vector(self.slot(input)?, self.layout.form(Level::Element));
        if !op.is_position() {
            return Ok(smallvec![elements]);
        }
        let mut strides = Strides::from_elem(0, self.layout.kept_axes);
        strides.extend(dense_strides(&self.kernel.reduced));
        Ok(smallvec![elements, self.bind(Source::Nothing, Access { offset: 0, strides }, 0)])
    }

    /// The factors of a product that is left to the sum that uses it.
    fn summed_factors(&self, id: ValueId) -> Option<[SlotId; 2]> {
        let Instr::Binary(BinaryOp::Mul, a, b) = self.kernel.program.values[id].instr else {
            return None;
        };
        let (a, b) = (self.slots[a]?, self.slots[b]?);
        let takes_splat = self.layout.direction() == Direction::Across;
        match (self.form(a).lanes, self.form(b).lanes) {
            _ if !self.is_only_summed[id] => None,
            (true, true) => Some([a, b]),
            (true, false) if takes_splat => Some([a, b]),
            (false, true) if takes_splat => Some([b, a]),
            _ => None,
        }
    }

    fn values(&mut self, ids: impl IntoIterator<Item = ValueId>) -> Result<()> {
        for id in ids {
            if self.slots[id].is_none() && self.summed_factors(id).is_none() {
                self.slots[id] = Some(self.value(id)?);
            }
        }
        Ok(())
    }

    fn value(&mut self, id: ValueId) -> Result<SlotId> {
        let (kernel, level) = (self.kernel, self.level);
        let (instr, register) =
            (kernel.program.values[id].instr, kernel.program.values[id].register);
        let register_of = |id: ValueId| kernel.program.values[id].register;
        let access_at = |access: usize| kernel.accesses[access].clone();
        let inputs =
            instr.operands().map(|id| self.slot(id)).collect::<Result<SmallVec<[_; 3]>>>()?;
        let size = register.dtype().size();
        let defined = |run: Option<LoopFn>| run.ok_or_else(|| undefined(instr));
        if let (Some(action), Some(run)) = (arithmetic(instr), chain(level, register)) {
            return Ok(self.emit(
                Work::Arithmetic(action),
                run,
                self.union(&inputs),
                size,
                &inputs,
            ));
        }
        Ok(match instr {
            Instr::Scalar { slot } => self.constant(Constant::Scalar(kernel.scalars[slot]), size),
            Instr::Constant { bits } => self.constant(Constant::Bits(bits), size),
            Instr::Position { access } => {
                let access = self.bind(Source::Nothing, access_at(access), 0);
                let run = strided::position(level, register);
                self.emit(Work::Strided(Detail::None), run, self.form(access), size, &[access])
            }
            Instr::Load { input, access } => {
                self.load(Source::Buffer(input), access_at(access), kernel.inputs[input].dtype)
            }
            Instr::Product { part } => {
                let extent = self.product_extent;
                let strides = dense_strides(&kernel.kept).iter().map(|it| it * extent).collect();
                let access = Access { offset: part as i64, strides };
                self.load(Source::Product { extent }, access, register.dtype())
            }
            Instr::Gather { input, access, axis, index, .. } => {
                let dtype = kernel.inputs[input].dtype;
                let source = self.bind(Source::Buffer(input), access_at(access), dtype.size());
                let inputs = [source, inputs[0], inputs[1]];
                let work = Work::Strided(Detail::Gather(kernel.gather_axes[axis]));
                let run = strided::gather(level, dtype.size(), register_of(index));
                let gathered = self.emit(work, run, self.union(&inputs), dtype.size(), &inputs);
                self.widen(gathered, dtype)
            }
            Instr::Unary(op, a) => match function::unary(level, op, register) {
                Some(run) => self.emit(Work::Function, run, self.form(inputs[0]), size, &inputs),
                None => {
                    self.map(defined(elementwise::unary(level, op, register_of(a)))?, size, &inputs)
                }
            },
            Instr::Binary(op, a, _) => {
                let is_slow = matches!(op, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Pow);
                self.listing.cost += if is_slow { SLOW * SLOW } else { 0 };
                self.listing.cost += if op == BinaryOp::Philox { SLOW } else { 0 };
                self.map(defined(elementwise::binary(level, op, register_of(a)))?, size, &inputs)
            }
            Instr::Select { .. } => {
                self.map(defined(elementwise::select(level, register))?, size, &inputs)
            }
            Instr::Cast(a) => {
                self.convert(convert::cast(level, register_of(a), register), size, inputs[0])
            }
            Instr::Narrow(dtype, _) => {
                let narrow = self.narrow(inputs[0], dtype);
                self.widen(narrow, dtype)
            }
            Instr::Bitcast { from, to, .. } => {
                let bits = self.narrow(inputs[0], from);
                self.widen(bits, to)
            }
            Instr::Reduce(..) => return Err(undefined(instr)),
        })
    }

    fn load(&mut self, source: Source, access: Access, dtype: DType) -> SlotId {
        let strides = self.layout.strides(&access.strides);
        let mut slot = self.bind(source, access, dtype.size());
        if !is_contiguous(self.form(slot), strides) {
            slot = self.copy(slot, self.form(slot));
        }
        self.widen(slot, dtype)
    }

    fn stores(&mut self, stores: Vec<&Store>) -> Result<()> {
        stores.chunk_by(|a, b| a.output == b.output).try_for_each(|together| match *together {
            [first, second] if self.are_interleaved(first, second) => {
                self.store_pair(first, second)
            }
            _ => together.iter().try_for_each(|store| self.store(store)),
        })
    }

    /// Whether two stores take turns to fill each line of a tile.
    fn are_interleaved(&self, first: &Store, second: &Store) -> bool {
        let [a, b] = [first, second].map(|store| &self.kernel.accesses[store.access]);
        (a.offset + 1, &a.strides, first.level) == (b.offset, &b.strides, second.level)
            && self.layout.strides(&a.strides).1 == 2
            && self.kernel.outputs[first.output].dtype.size() >= 4
    }

    fn store_pair(&mut self, first: &Store, second: &Store) -> Result<()> {
        let size = self.kernel.outputs[first.output].dtype.size();
        let source = Source::Buffer(self.kernel.inputs.len() + first.output);
        let target = self.bind(source, self.kernel.accesses[first.access].clone(), size);
        let mut operands = smallvec![target];
        for store in [first, second] {
            operands.push(self.vector(self.slot(store.value)?, self.form(target)));
        }
        let run = strided::interleave(self.level, size);
        self.push(Node { work: Work::Strided(Detail::None), run, operands });
        Ok(())
    }

    fn store(&mut self, store: &Store) -> Result<()> {
        let dtype = self.kernel.outputs[store.output].dtype;
        let value = self.narrow(self.slot(store.value)?, dtype);
        let (form, access) =
            (self.layout.form(store.level), self.kernel.accesses[store.access].clone());
        let source = Source::Buffer(self.kernel.inputs.len() + store.output);
        let place = &mut self.listing.places[value];
        if self.outputs == Outputs::Separate
            && matches!(place.home, Home::Register)
            && (place.form, place.segment) == (form, self.segment)
            && is_contiguous(form, self.layout.strides(&access.strides))
        {
            place.home =
                Home::Memory(Binding { slot: value, source, element_size: dtype.size(), access });
            self.listing.cost += MEMORY;
        } else {
            let target = self.bind(source, access, dtype.size());
            let run = strided::copy(self.level, dtype.size());
            self.push(Node {
                work: Work::Strided(Detail::None),
                run,
                operands: smallvec![target, value],
            });
        }
        Ok(())
    }

    fn narrow(&mut self, input: SlotId, dtype: DType) -> SlotId {
        self.convert(convert::narrow(self.level, dtype), dtype.size(), input)
    }

    fn widen(&mut self, input: SlotId, dtype: DType) -> SlotId {
        self.convert(convert::widen(self.level, dtype), Register::of(dtype).dtype().size(), input)
    }

    fn convert(&mut self, run: Option<LoopFn>, size: usize, input: SlotId) -> SlotId {
        run.map_or(input, |run| self.map(run, size, &[input]))
    }

    fn map(&mut self, run: LoopFn, size: usize, inputs: &[SlotId]) -> SlotId {
        let form = self.union(inputs);
        let inputs: SmallVec<[_; 3]> = inputs.iter().map(|&slot| self.vector(slot, form)).collect();
        self.emit(Work::Vector, run, form, size, &inputs)
    }

    /// The value, repeated if need be so that a loop with this `output` can read vectors of it.
    fn vector(&mut self, slot: SlotId, output: Form) -> SlotId {
        if self.form(slot).is_vector_for(output) {
            return slot;
        }
        let form = self.form(slot).union(if output.lanes { Form::LINE } else { Form::COLUMN });
        let current = self.segment;
        if self.listing.places[slot].segment == SETUP {
            self.segment = SETUP;
        }
        let key = (slot, form, self.segment);
        let spread = self.spreads.get(&key).copied().unwrap_or_else(|| self.copy(slot, form));
        self.spreads.insert(key, spread);
        self.segment = current;
        spread
    }

    fn copy(&mut self, input: SlotId, form: Form) -> SlotId {
        let size = self.listing.places[input].element_size;
        self.emit(
            Work::Strided(Detail::None),
            strided::copy(self.level, size),
            form,
            size,
            &[input],
        )
    }

    fn emit(
        &mut self,
        work: Work,
        run: LoopFn,
        form: Form,
        size: usize,
        inputs: &[SlotId],
    ) -> SlotId {
        let output = self.place(form, size, Home::Register);
        let operands = [output].iter().chain(inputs).copied().collect();
        self.push(Node { work, run, operands });
        output
    }

    fn push(&mut self, node: Node) {
        if self.form(node.operands[0]) == self.layout.form(Level::Element) {
            self.listing.cost +=
                if matches!(node.work, Work::Strided(_) | Work::Function) { SLOW } else { 1 };
        }
        self.listing.segments[self.segment].push(node);
    }

    fn constant(&mut self, constant: Constant, size: usize) -> SlotId {
        self.place(Form::POINT, size, Home::Constant(constant))
    }

    fn bind(&mut self, source: Source, access: Access, element_size: usize) -> SlotId {
        let (line_stride, lane_stride) = self.layout.strides(&access.strides);
        let form = Form { lines: line_stride != 0, lanes: lane_stride != 0 };
        if form == self.layout.form(Level::Element) {
            self.listing.cost += MEMORY;
        }
        let binding = Binding { slot: self.listing.places.len(), source, element_size, access };
        self.place(form, element_size, Home::Memory(binding))
    }

    fn place(&mut self, form: Form, element_size: usize, home: Home) -> SlotId {
        self.listing.places.push(Place { form, element_size, segment: self.segment, home });
        self.listing.places.len() - 1
    }

    fn slot(&self, id: ValueId) -> Result<SlotId> {
        self.slots[id]
            .ok_or_else(|| crate::failure("a kernel uses a value before its level allows"))
    }

    fn form(&self, slot: SlotId) -> Form {
        self.listing.places[slot].form
    }

    fn union(&self, slots: &[SlotId]) -> Form {
        slots.iter().fold(Form::POINT, |form, &slot| form.union(self.form(slot)))
    }
}

fn is_contiguous(form: Form, (line_stride, lane_stride): (i64, i64)) -> bool {
    if form.lanes { lane_stride == 1 } else { !form.lines || line_stride == 1 }
}

/// What a chain does for this instruction, if its operands are floats.
fn arithmetic(instr: Instr) -> Option<Action> {
    Some(match instr {
        Instr::Binary(BinaryOp::Mul, a, b) if a == b => Action::Square,
        Instr::Binary(BinaryOp::Add, ..) => Action::Add,
        Instr::Binary(BinaryOp::Sub, ..) => Action::Sub,
        Instr::Binary(BinaryOp::Mul, ..) => Action::Mul,
        Instr::Binary(BinaryOp::Div, ..) => Action::Div,
        Instr::Unary(UnaryOp::Neg, _) => Action::Neg,
        Instr::Unary(UnaryOp::Abs, _) => Action::Abs,
        Instr::Unary(UnaryOp::Sqrt, _) => Action::Sqrt,
        _ => return None,
    })
}
