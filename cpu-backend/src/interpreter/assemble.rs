//! Joins a listing's arithmetic into chains, and gives its values registers.
//!
//! A register is reused as soon as its value is dead, and the tile is then
//! sized so that all the registers fit in L1.

use std::collections::HashMap;

use smallvec::SmallVec;
use warpweft_core::kernel::Level;

use super::lower::{Home, Listing, Node, Place, Work};
use super::{Executable, Extent, Form, Layout, Op, Pass, Point, Segment, SlotPlan, prefetch};
use crate::loops::chain::{Action, Link, MAX_LINKS};
use crate::loops::{Detail, SlotId};
use crate::memory::ALIGN;

pub fn assemble(listing: Listing, layout: Layout) -> Executable {
    let Listing { places, segments, states, cost } = listing;
    let whole_tile = layout.form(Level::Element);
    let mut reads = vec![0; places.len()];
    segments.iter().flatten().flat_map(inputs).for_each(|&slot| reads[slot] += 1);
    let mut segments: Vec<Segment> = (segments.iter())
        .map(|nodes| Segment { bindings: Vec::new(), ops: ops(nodes, &places, &reads, whole_tile) })
        .collect();
    let registers = Registers::assign(&segments, &places);
    let forms: Vec<Form> = places.iter().map(|place| place.form).collect();
    let mut constants = Vec::new();
    for (slot, place) in places.into_iter().enumerate() {
        match place.home {
            Home::Register => {}
            Home::Constant(constant) => constants.push((slot, constant)),
            Home::Memory(binding) => segments[place.segment].bindings.push(binding),
        }
    }

    // With several loops, a stream's tile and its next one stay in cache too.
    let stream_bytes =
        segments.iter().filter(|segment| !prefetch::is_one_loop(segment)).map(|segment| {
            prefetch::streams(segment, &layout)
                .iter()
                .map(|stream| 2 * stream.element_size)
                .sum::<usize>()
        });
    let tile_registers = registers.classes.iter().filter(|(form, _)| *form == whole_tile);
    let register_bytes: usize = tile_registers.map(|(_, size)| size).sum();
    let (lines, lanes) = layout.tile((register_bytes + stream_bytes.max().unwrap_or(0)) as u64);
    let mut tile = Point::from_elem(1, layout.lengths.len());
    tile[layout.lanes_axis] = lanes;
    layout.lines_axis.into_iter().for_each(|axis| tile[axis] = lines);

    let (mut slots, register_bytes) = registers.plan(&forms, lines as usize, lanes as usize);
    for segment in &mut segments {
        for binding in &segment.bindings {
            let slot = &mut slots[binding.slot];
            (slot.line_stride, slot.lane_stride) = layout.strides(&binding.access.strides);
        }
        // Tiles follow each other along the last axis that has more than one.
        if let Some(axis) = (0..tile.len()).rfind(|&axis| tile[axis] < layout.lengths[axis]) {
            prefetch::add(segment, &mut slots, &layout, axis, tile[axis]);
        }
    }

    let mut segments = segments.into_iter();
    let mut next = || segments.next().unwrap_or_default();
    let setup = next();
    let passes =
        states.into_iter().map(|states| Pass { before: next(), body: next(), states }).collect();
    Executable { layout, tile, slots, register_bytes, constants, setup, passes, last: next(), cost }
}

fn inputs(node: &Node) -> &[SlotId] {
    match node.work {
        Work::Arithmetic(Action::Square) => &node.operands[2..],
        _ => &node.operands[1..],
    }
}

fn ops(nodes: &[Node], places: &[Place], reads: &[usize], whole_tile: Form) -> Vec<Op> {
    let chain_class = |node: &Node| {
        let Place { form, element_size, .. } = places[node.operands[0]];
        matches!(node.work, Work::Arithmetic(_)).then_some((form, element_size))
    };
    let runs = nodes.chunk_by(|a, b| chain_class(a).is_some() && chain_class(a) == chain_class(b));
    // A node takes up to three links.
    runs.flat_map(|run| run.chunks(MAX_LINKS / 3))
        .map(|run| {
            let first = &run[0];
            let Place { form, element_size, .. } = places[first.operands[0]];
            let lines = if form.lines { Extent::Lines } else { Extent::One };
            let lanes = if form.lanes { Extent::Lanes } else { Extent::One };
            let (lines, lanes) = match first.work {
                Work::Absorb => (Extent::Lines, Extent::Lanes),
                // A column is contiguous, so vector loops take it as one line.
                Work::Vector | Work::Function | Work::Arithmetic(_) if form == Form::COLUMN => {
                    (lanes, lines)
                }
                _ => (lines, lanes),
            };
            let (operands, detail) = match &first.work {
                Work::Arithmetic(_) => {
                    let links = links(run, places, reads);
                    (links.iter().map(|link| link.operand).collect(), Detail::Chain(links))
                }
                Work::Strided(detail) => (first.operands.clone(), detail.clone()),
                Work::Vector | Work::Function | Work::Absorb => {
                    (first.operands.clone(), Detail::None)
                }
            };
            let slack = match first.work {
                Work::Function if form == whole_tile => 16,
                Work::Arithmetic(_) if form == whole_tile => run.len() as u64,
                _ => 0,
            };
            Op { run: first.run, lines, lanes, operands, detail, slack, element_size }
        })
        .collect()
}

/// Keeps each result as the running value, and stores only those that something else reads.
fn links(run: &[Node], places: &[Place], reads: &[usize]) -> Vec<Link> {
    let form = places[run[0].operands[0]].form;
    let link = |action: Action, operand: SlotId| {
        let is_vector = places[operand].form.is_vector_for(form);
        Link { action: if is_vector { action } else { action.on_splat() }, operand }
    };
    let mut links: Vec<Link> = Vec::new();
    let mut running = None;
    for (position, node) in run.iter().enumerate() {
        let Work::Arithmetic(action) = node.work else { continue };
        let (output, operands) = (node.operands[0], inputs(node));
        if !operands.iter().any(|&slot| Some(slot) == running) {
            let vector = operands.iter().find(|&&slot| places[slot].form.is_vector_for(form));
            let loaded = *vector.unwrap_or(&operands[0]);
            links.push(Link { action: Action::Load, operand: loaded });
            running = Some(loaded);
        }
        links.push(match *operands {
            [a, b] if running == Some(a) => link(action, b),
            [a, _] => link(action.swapped(), a),
            _ => Link { action, operand: links[links.len() - 1].operand },
        });
        let is_passed_on = run.get(position + 1).is_some_and(|next| inputs(next).contains(&output));
        if reads[output] > usize::from(is_passed_on)
            || !matches!(places[output].home, Home::Register)
        {
            links.push(Link { action: Action::Store, operand: output });
        }
        running = Some(output);
    }
    links
}

struct Registers {
    /// The form and element size of each register.
    classes: Vec<(Form, usize)>,
    of_slot: Vec<Option<usize>>,
}

impl Registers {
    fn assign(segments: &[Segment], places: &[Place]) -> Registers {
        let class = |slot: SlotId| (places[slot].form, places[slot].element_size);
        let mut registers = Registers { classes: Vec::new(), of_slot: vec![None; places.len()] };
        // A value that another segment reads is read many times, so its count never runs out.
        let mut uses_left = vec![0u64; places.len()];
        for (position, segment) in segments.iter().enumerate() {
            for &slot in segment.ops.iter().flat_map(|op| &op.operands) {
                uses_left[slot] += if places[slot].segment == position { 1 } else { 2 };
            }
        }
        for slot in (0..places.len()).filter(|&slot| matches!(places[slot].home, Home::Constant(_)))
        {
            registers.of_slot[slot] = Some(registers.add(class(slot)));
        }
        let mut free: HashMap<(Form, usize), Vec<usize>> = HashMap::new();
        for op in segments.iter().flat_map(|segment| &segment.ops) {
            let (mut born, mut dead) = (SmallVec::<[SlotId; 8]>::new(), SmallVec::<[_; 8]>::new());
            for &slot in
                op.operands.iter().filter(|&&slot| matches!(places[slot].home, Home::Register))
            {
                let spare = free.entry(class(slot)).or_default();
                let register = registers.of_slot[slot].unwrap_or_else(|| {
                    born.push(slot);
                    spare.pop().unwrap_or_else(|| registers.add(class(slot)))
                });
                registers.of_slot[slot] = Some(register);
                uses_left[slot] -= 1;
                // No op may overwrite its inputs, but a chain may reuse its own temporaries.
                match uses_left[slot] {
                    0 if born.contains(&slot) => spare.push(register),
                    0 => dead.push((class(slot), register)),
                    _ => {}
                }
            }
            dead.into_iter()
                .for_each(|(class, register)| free.entry(class).or_default().push(register));
        }
        registers
    }

    /// Each slot as a register of a tile this large, and the bytes of all registers.
    fn plan(&self, forms: &[Form], lines: usize, lanes: usize) -> (Vec<SlotPlan>, usize) {
        let pitch = |form: Form| if form.lanes { lanes.next_multiple_of(16) } else { 1 };
        let mut offsets = vec![0];
        for &(form, size) in &self.classes {
            let bytes = pitch(form) * size * if form.lines { lines } else { 1 };
            offsets.push(offsets[offsets.len() - 1] + bytes.next_multiple_of(ALIGN));
        }
        let slots = forms.iter().zip(&self.of_slot).map(|(&form, register)| SlotPlan {
            register_offset: register.map_or(0, |register| offsets[register]),
            line_stride: i64::from(form.lines) * pitch(form) as i64,
            lane_stride: form.lanes.into(),
        });
        (slots.collect(), offsets[self.classes.len()])
    }

    fn add(&mut self, class: (Form, usize)) -> usize {
        self.classes.push(class);
        self.classes.len() - 1
    }
}
