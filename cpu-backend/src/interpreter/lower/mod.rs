//! Lists the loops that compute a kernel on one tile, with a slot for every value.

mod memory;
mod narrow;

use std::collections::HashMap;

use smallvec::{SmallVec, smallvec};
use warpweft_core::kernel::{Access, Instr, Kernel, Level, Register, ValueId};
use warpweft_core::{BinaryOp, Error, ReduceOp, Result, Strides, UnaryOp};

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
    /// The slot in memory that it is a copy of.
    original: Option<SlotId>,
    narrow: Option<narrow::Narrow>,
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
    /// A division or a power, which may take a lane at a time.
    Slow,
    /// May join its neighbours in a chain.
    Arithmetic(Action),
    Strided(Detail),
    /// Copies from memory, or to memory, that runs down the lines.
    LoadCrosswise,
    StoreCrosswise,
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
    /// The last integer divisor with the segment that used it, and its factor.
    last_factor: Option<((SlotId, usize), SlotId)>,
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
        last_factor: None,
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
    lowering.listing.drop_unread(layout.form(Level::Element));
    Ok(lowering.listing)
}

impl Listing {
    /// Drops the loops whose results nothing reads, and adds up the cost of the rest.
    fn drop_unread(&mut self, whole_tile: Form) {
        let mut is_needed =
            Vec::from_iter(self.places.iter().map(|it| matches!(it.home, Home::Memory(_))));
        for nodes in self.segments.iter_mut().rev() {
            nodes.reverse();
            nodes.retain(|node| {
                let output = node.operands[0];
                if is_needed[output] {
                    node.operands.iter().for_each(|&slot| is_needed[slot] = true);
                    self.cost += match node.work {
                        _ if self.places[output].form != whole_tile => 0,
                        Work::Vector | Work::Arithmetic(_) | Work::Absorb => 1,
                        Work::Slow => 4 * SLOW,
                        _ => SLOW,
                    };
                }
                is_needed[output]
            });
            nodes.reverse();
        }
    }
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
            let form = self.union(&inputs);
            // A chain reads a splat wherever it is.
            let in_place = |&slot: &SlotId| {
                let is_splat = form.lanes && !self.form(slot).lanes;
                self.listing.places[slot].original.filter(|_| is_splat).unwrap_or(slot)
            };
            let inputs: SmallVec<[_; 3]> = inputs.iter().map(in_place).collect();
            return Ok(self.emit(Work::Arithmetic(action), run, form, size, &inputs));
        }
        let is_word = |id: ValueId| matches!(register_of(id), Register::I32 | Register::U32);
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
            Instr::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), ..)
                if register == Register::I32 =>
            {
                let factor = self.factor_of(inputs[1]);
                let is_remainder = op == BinaryOp::Rem;
                let operands = &[inputs[0], factor, inputs[1]][..2 + usize::from(is_remainder)];
                self.map(elementwise::divide_by_factor(level, is_remainder), size, operands)
            }
            Instr::Binary(op, a, _) if register_of(a) == Register::Bool => {
                let action = narrow::byte_action(op).ok_or_else(|| undefined(instr))?;
                self.on_bytes(action, [inputs[0], inputs[1]])
            }
            Instr::Binary(op, a, _) => {
                let run = defined(elementwise::binary(level, op, register_of(a)))?;
                let is_slow = matches!(op, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Pow);
                self.listing.cost += if op == BinaryOp::Philox { SLOW } else { 0 };
                let result = self.map_as(
                    if is_slow { Work::Slow } else { Work::Vector },
                    run,
                    size,
                    &inputs,
                );
                match is_word(a) {
                    true => {
                        self.binary_on_bytes(op, register_of(a), [inputs[0], inputs[1]], result)
                    }
                    false => result,
                }
            }
            Instr::Select { .. } => {
                let result =
                    self.map(defined(elementwise::select(level, register))?, size, &inputs);
                if is_word(id) {
                    self.select_on_bytes(inputs[0], [inputs[1], inputs[2]], result);
                }
                result
            }
            Instr::Cast(a) => {
                let result =
                    self.convert(convert::cast(level, register_of(a), register), size, inputs[0]);
                if is_word(id) && register_of(a) == Register::Bool {
                    self.note_bytes(result, inputs[0], true);
                }
                result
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

    /// A quotient and the remainder that follows it share one.
    fn factor_of(&mut self, divisor: SlotId) -> SlotId {
        let key = (divisor, self.segment);
        let factor = match self.last_factor {
            Some((known, factor)) if known == key => factor,
            _ => self.map_as(Work::Slow, elementwise::factor_of_divisor(self.level), 8, &[divisor]),
        };
        self.last_factor = Some((key, factor));
        factor
    }

    fn convert(&mut self, run: Option<LoopFn>, size: usize, input: SlotId) -> SlotId {
        run.map_or(input, |run| self.map(run, size, &[input]))
    }

    fn map(&mut self, run: LoopFn, size: usize, inputs: &[SlotId]) -> SlotId {
        self.map_as(Work::Vector, run, size, inputs)
    }

    fn map_as(&mut self, work: Work, run: LoopFn, size: usize, inputs: &[SlotId]) -> SlotId {
        let (form, current) = (self.union(inputs), self.segment);
        if inputs.iter().all(|&slot| self.is_uniform(slot)) {
            self.segment = SETUP;
        }
        let inputs: SmallVec<[_; 3]> = inputs.iter().map(|&slot| self.vector(slot, form)).collect();
        let output = self.emit(work, run, form, size, &inputs);
        self.segment = current;
        output
    }

    /// The value, repeated if need be so that a loop with this `output` can read vectors of it.
    fn vector(&mut self, slot: SlotId, output: Form) -> SlotId {
        if self.form(slot).is_vector_for(output) {
            return slot;
        }
        let form = match output.lanes {
            // Spread over every line, it lets the loop take them all as one.
            true if self.is_uniform(slot) && self.layout.has_short_lines() => output,
            true => self.form(slot).union(Form::LINE),
            false => self.form(slot).union(Form::COLUMN),
        };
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
        self.listing.segments[self.segment].push(node);
    }

    fn constant(&mut self, constant: Constant, size: usize) -> SlotId {
        let slot = self.place(Form::POINT, size, Home::Constant(constant));
        self.listing.places[slot].segment = SETUP;
        slot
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
        self.listing.places.push(Place {
            form,
            element_size,
            segment: self.segment,
            home,
            original: None,
            narrow: None,
        });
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

/// What a chain does for this instruction, if its operands are floats.
fn arithmetic(instr: Instr) -> Option<Action> {
    Some(match instr {
        Instr::Binary(BinaryOp::Mul, a, b) if a == b => Action::Square,
        Instr::Binary(BinaryOp::Add, ..) => Action::Add,
        Instr::Binary(BinaryOp::Sub, ..) => Action::Sub,
        Instr::Binary(BinaryOp::Mul, ..) => Action::Mul,
        Instr::Binary(BinaryOp::Div, ..) => Action::Div,
        Instr::Binary(BinaryOp::Min, ..) => Action::Min,
        Instr::Binary(BinaryOp::Max, ..) => Action::Max,
        Instr::Unary(UnaryOp::Neg, _) => Action::Neg,
        Instr::Unary(UnaryOp::Abs, _) => Action::Abs,
        Instr::Unary(UnaryOp::Sqrt, _) => Action::Sqrt,
        _ => return None,
    })
}
