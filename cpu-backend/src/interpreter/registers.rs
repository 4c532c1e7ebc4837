//! Gives a program's values registers, each of which is reused as soon as its value is dead.

use std::collections::HashMap;

use smallvec::SmallVec;

use super::layout::Tile;
use super::lower::{Home, Place};
use super::{Form, Segment, SlotPlan};
use crate::loops::SlotId;
use crate::memory::ALIGN;

/// What a register can hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Class {
    pub form: Form,
    pub element_size: usize,
    /// Its values are born and die within a band, so it has only the lines of one.
    pub is_banded: bool,
}

pub struct Registers {
    pub classes: Vec<Class>,
    of_slot: Vec<Option<usize>>,
}

impl Registers {
    pub fn assign(segments: &[Segment], places: &[Place]) -> Registers {
        let mut is_banded = vec![true; places.len()];
        for segment in segments {
            let (before, after) =
                (&segment.ops[..segment.banded.start], &segment.ops[segment.banded.end..]);
            before
                .iter()
                .chain(after)
                .flat_map(|op| &op.operands)
                .for_each(|&slot| is_banded[slot] = false);
        }
        let class = |slot: SlotId| {
            let Place { form, element_size, .. } = places[slot];
            Class { form, element_size, is_banded: is_banded[slot] }
        };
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
        let mut free: HashMap<Class, Vec<usize>> = HashMap::new();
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

    /// Whether the slot is a register that has the lines of one band.
    pub fn is_banded(&self, slot: SlotId) -> bool {
        self.of_slot[slot].is_some_and(|register| self.classes[register].is_banded)
    }

    /// Each slot as a register of this tile, and the bytes of all registers.
    pub fn plan(&self, places: &[Place], tile: &Tile) -> (Vec<SlotPlan>, usize) {
        let pitch = |form: Form| if form.lanes { tile.pitch as usize } else { 1 };
        let mut offsets = vec![0];
        for &Class { form, element_size, is_banded } in &self.classes {
            let lines = if is_banded { tile.band } else { tile.lines };
            let bytes = pitch(form) * element_size * if form.lines { lines as usize } else { 1 };
            offsets.push(offsets[offsets.len() - 1] + bytes.next_multiple_of(ALIGN));
        }
        let slots =
            places.iter().zip(&self.of_slot).map(|(&Place { form, .. }, register)| SlotPlan {
                register_offset: register.map_or(0, |register| offsets[register]),
                line_stride: i64::from(form.lines) * pitch(form) as i64,
                lane_stride: form.lanes.into(),
            });
        (slots.collect(), offsets[self.classes.len()])
    }

    fn add(&mut self, class: Class) -> usize {
        self.classes.push(class);
        self.classes.len() - 1
    }
}
