//! Small codes packed into words, lowest bit first. A group of codes is one number in their radix.

use super::call::{bad_node, required};
use super::{Call, Lowered, Operator, operator};
use crate::{DType, Result, Tensor, s};

pub const OPERATORS: &[Operator] = &[
    operator("Pack", 1, pack)
        .attributes(&["axis", "bits", "group_size", "output_type", "radix"])
        .type_attributes(&["output_type"]),
    operator("Unpack", 2, unpack)
        .attributes(&["axis", "bits", "group_size", "radix"])
        .shape_operands(&[1]),
];

/// Numbers that are written as `count` digits in `radix`, the lowest first.
#[derive(Clone, Copy)]
struct Digits {
    radix: u64,
    count: usize,
}

impl Digits {
    /// The codes of a group.
    fn of_group(call: &Call) -> Result<Digits> {
        match (call.int("bits")?, call.int("radix")?, call.int("group_size")?) {
            (Some(bits @ 1..=8), None, None) => Ok(Digits { radix: 1 << bits, count: 1 }),
            (None, Some(radix @ 2..=256), Some(count @ 1..=63))
                if radix.checked_pow(count as u32).is_some() =>
            {
                Ok(Digits { radix: radix as u64, count: count as usize })
            }
            _ => {
                Err(bad_node("it needs `bits` from 1 to 8, or a `radix` and `group_size` that fit"))
            }
        }
    }

    /// The bits of a word.
    fn of_word(dtype: DType) -> Result<Digits> {
        match dtype {
            DType::U8 | DType::U32 => Ok(Digits { radix: 2, count: 8 * dtype.size() }),
            _ => Err(bad_node(format!("its words are {dtype}, not u8 or u32"))),
        }
    }

    /// The bits that hold any such number.
    fn in_binary(self) -> Digits {
        Digits { radix: 2, count: (self.radix.pow(self.count as u32) - 1).ilog2() as usize + 1 }
    }

    fn place_values(self) -> Tensor {
        (0..self.count as u32).map(|place| self.radix.pow(place)).collect::<Vec<_>>().into()
    }

    /// The numbers that the last axis spells, with zeros added to complete the last.
    fn join(self, digits: &Tensor) -> Result<Tensor> {
        let mut dims = digits.shape()?.to_vec();
        let (mut widths, length) = (vec![(0, 0); dims.len() - 1], dims.pop().unwrap_or(0));
        widths.push((0, length.next_multiple_of(self.count) - length));
        dims.extend([length.div_ceil(self.count), self.count]);
        Ok((digits.pad(widths).reshape(dims).astype(DType::U64) * self.place_values()).sum(-1))
    }

    /// The digits of the numbers along the last axis, in one row.
    fn spell(self, numbers: &Tensor) -> Result<Tensor> {
        let mut dims: Vec<_> = numbers.shape()?.iter().map(|&length| length as u64).collect();
        dims.last_mut().into_iter().for_each(|last| *last = last.saturating_mul(self.count as u64));
        let shifted = numbers.astype(DType::U64).expand_dims(-1).floor_divide(self.place_values());
        Ok((shifted % self.radix).astype(DType::U8).reshape(dims))
    }
}

fn pack(call: &Call) -> Lowered {
    let (group, axis) = (Digits::of_group(call)?, call.axis(-1)?);
    let dtype = call.element_type("output_type")?.unwrap_or(DType::U8);
    let bits = group.in_binary().spell(&group.join(&call.input(0)?.moveaxis(axis, -1))?)?;
    Ok(vec![Digits::of_word(dtype)?.join(&bits)?.astype(dtype).moveaxis(-1, axis)])
}

fn unpack(call: &Call) -> Lowered {
    let (words, group, axis) = (call.input(0)?, Digits::of_group(call)?, call.axis(-1)?);
    let (word, count) =
        (Digits::of_word(words.dtype()?)?, required("count", call.length("count", 1)?)?);
    let used = count.div_ceil(group.count).saturating_mul(group.in_binary().count);
    let (needed, present) = (used.div_ceil(word.count), words.shape()?[axis]);
    if needed != present {
        return Err(bad_node(format!(
            "{count} codes take {needed} words, but there are {present}"
        )));
    }
    let bits = word.spell(&words.moveaxis(axis, -1))?.slice(s![..., ..used]);
    let codes = group.spell(&group.in_binary().join(&bits)?)?;
    Ok(vec![codes.slice(s![..., ..count]).moveaxis(-1, axis)])
}
