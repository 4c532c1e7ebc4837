//! Joins a listing's arithmetic into chains, and gives its values registers.
//!
//! A register is reused as soon as its value is dead, and the tile is then
//! sized so that all the registers fit in L1.

use std::collections::HashMap;

use smallvec::SmallVec;
use warpweft_core::kernel::Level;

use super::lower::{Home, Listing, Node, Place, Work};
use super::{Executable, Extent, Form, Layout, Op, Pass, Point, Segment, SlotPlan};
use crate::loops::chain::{Action, Link};
use crate::loops::{Detail, SlotId};
use crate::memory::ALIGN;

pub fn assemble(listing: Listing, layout: Layout) -> Executable {
    let Listing { places, segments, states, cost } = listing;
    let mut reads = vec![0; places.len()];
    segments.iter().flatten().flat_map(inputs).for_each(|&slot| reads[slot] += 1);
    let mut segments: Vec<Segment> = (segments.iter())
        .map(|nodes| Segment { bindings: Vec::new(), ops: ops(nodes, &places, &reads) })
        .collect();

    let registers = Registers::assign(&segments, &places);
    let whole_tile = layout.form(Level::Element);
    let sizes = registers.classes.iter().filter(|(form, _)| *form == whole_tile);
    let (lines, lanes) = layout.tile(sizes.map(|&(_, size)| size as u64).sum());
    let mut tile = Point::from_elem(1, layout.lengths.len());
    tile[layout.lanes_axis] = lanes;
    layout.lines_axis.into_iter().for_each(|axis| tile[axis] = lines);

    let pitch = |form: Form| if form.lanes { (lanes as usize).next_multiple_of(16) } else { 1 };
    let mut offsets = vec![0];
    for &(form, size) in &registers.classes {
        let bytes = pitch(form) * size * if form.lines { lines as usize } else { 1 };
        offsets.push(offsets[offsets.len() - 1] + bytes.next_multiple_of(ALIGN));
    }

    let (mut slots, mut constants) = (Vec::new(), Vec::new());
    for (slot, Place { form, segment, home, .. }) in places.into_iter().enumerate() {
        let mut strides = (i64::from(form.lines) * pitch(form) as i64, i64::from(form.lanes));
        match home {
            Home::Register => {}
            Home::Constant(constant) => constants.push((slot, constant)),
            Home::Memory(binding) => {
                strides = layout.strides(&binding.access.strides);
                segments[segment].bindings.push(binding);
            }
        }
        let register_offset = registers.of_slot[slot].map_or(0, |register| offsets[register]);
        slots.push(SlotPlan { register_offset, line_stride: strides.0, lane_stride: strides.1 });
    }

    let mut segments = segments.into_iter();
    let mut next = || segments.next().unwrap_or_default();
    let setup = next();
    let passes =
        states.into_iter().map(|states| Pass { before: next(), body: next(), states }).collect();
    let register_bytes = offsets[offsets.len() - 1];
    Executable { layout, tile, slots, register_bytes, constants, setup, passes, last: next(), cost }
}

fn inputs(node: &Node) -> &[SlotId] {
    match node.work {
        Work::Arithmetic(Action::Square) => &node.operands[2..],
        _ => &node.operands[1..],
    }
}

fn ops(nodes: &[Node], places: &[Place], reads: &[usize]) -> Vec<Op> {
    let chain_class = |node: &Node| {
        let Place { form, element_size, .. } = places[node.operands[0]];
        matches!(node.work, Work::Arithmetic(_)).then_some((form, element_size))
    };
    let runs = nodes.chunk_by(|a, b| chain_class(a).is_some() && chain_class(a) == chain_class(b));
    runs.map(|run| {
        let (first, form) = (&run[0], places[run[0].operands[0]].form);
        let lines = if form.lines { Extent::Lines } else { Extent::One };
        let lanes = if form.lanes { Extent::Lanes } else { Extent::One };
        let (lines, lanes) = match first.work {
            Work::Absorb => (Extent::Lines, Extent::Lanes),
            // A column is contiguous, so vector loops take it as one line.
            Work::Vector | Work::Arithmetic(_) if form == Form::COLUMN => (lanes, lines),
            _ => (lines, lanes),
        };
        let (operands, detail) = match &first.work {
            Work::Arithmetic(_) => {
                let links = links(run, places, reads);
                (links.iter().map(|link| link.operand).collect(), Detail::Chain(links.into()))
            }
            Work::Strided(detail) => (first.operands.clone(), detail.clone()),
            Work::Vector | Work::Absorb => (first.operands.clone(), Detail::None),
        };
        Op { run: first.run, lines, lanes, operands, detail }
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
            links.push(link(Action::Load, operands[0]));
            running = Some(operands[0]);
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

    fn add(&mut self, class: (Form, usize)) -> usize {
        self.classes.push(class);
        self.classes.len() - 1
    }
}
