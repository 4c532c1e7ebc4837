//! Loops whose slots may have any strides: copies, gathers and positions.

use std::marker::PhantomData;

use warpweft_core::kernel::Register;

use super::transpose::transpose;
use super::{Call, Detail, LoopFn, Slot, prefetch};
use crate::simd::{Isa, Loop, SimdLevel};

macro_rules! for_size {
    ($size:expr, $alias:ident => $body:expr) => {
        for_size!($size, $alias => $body; 1 u8, 2 u16, 4 u32, _ u64)
    };
    ($size:expr, $alias:ident => $body:expr; $($bytes:tt $type:ty),*) => {
        match $size {
            $($bytes => {
                type $alias = $type;
                $body
            })*
        }
    };
}

/// Copies elements of `size` bytes. The two slots may be the same.
pub fn copy(level: SimdLevel, size: usize) -> LoopFn {
    for_size!(size, T => level.compile::<Move<T>>())
}

/// Writes two contiguous inputs, of 4 or 8 bytes an element, by turns along each
/// line. The output's slot is that of the first, so its lanes are 2 apart.
pub fn interleave(level: SimdLevel, size: usize) -> LoopFn {
    for_size!(size, T => level.compile::<Interleave<T>>(); 4 u32, _ u64)
}

/// Takes the source at index 0, the index, and the site to blame for a bad one.
pub fn gather(level: SimdLevel, size: usize, index: Register) -> LoopFn {
    match index {
        Register::I32 => for_size!(size, T => level.compile::<Gather<T, i32>>()),
        _ => for_size!(size, T => level.compile::<Gather<T, i64>>()),
    }
}

/// Writes its input's positions to a register.
pub fn position(level: SimdLevel, register: Register) -> LoopFn {
    match register {
        Register::I32 => level.compile::<Position<i32>>(),
        _ => level.compile::<Position<i64>>(),
    }
}

struct Move<T>(PhantomData<T>);

impl<T: Copy> Loop for Move<T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(_: S, call: &Call<'_>) {
        let (mut to, mut from) = (call.operand(0), call.operand(1));
        let (mut lines, mut lanes) = (call.lines, call.lanes);
        // SAFETY: the caller vouches for the slots, which are the same or apart.
        if unsafe { transpose::<S, T>(to, from, lines, lanes) } {
            return;
        }
        // The inner loop takes the shorter steps, so a transpose uses whole cache lines.
        let reach = |a: i64, b: i64| a.unsigned_abs().max(b.unsigned_abs());
        let lines_are_nearer =
            reach(to.line_stride, from.line_stride) < reach(to.lane_stride, from.lane_stride);
        if lanes == 1 || (lines_are_nearer && lines >= 4) {
            let turn = |slot: Slot| Slot {
                line_stride: slot.lane_stride,
                lane_stride: slot.line_stride,
                ..slot
            };
            (to, from, lines, lanes) = (turn(to), turn(from), lanes, lines);
        }
        for line in 0..lines {
            let (target, source) = (to.line::<T>(line), from.line::<T>(line));
            // SAFETY: the caller vouches for the slots, and every access is a point of the tile.
            unsafe {
                match (to.lane_stride, from.lane_stride) {
                    (1, 1) => target.copy_from(source, lanes),
                    (1, 0) => {
                        let value = *source;
                        to.write(line, lanes).fill(value);
                    }
                    (1, -1) => (0..lanes).for_each(|lane| *target.add(lane) = *source.sub(lane)),
                    // A part of complex values. With the step known, the loop is vectorised.
                    (1, 2) if size_of::<T>() >= 4 => {
                        (0..lanes).for_each(|lane| *target.add(lane) = *source.add(2 * lane));
                    }
                    (_, step) => {
                        // The lines of a transpose are too far apart for the processor to foresee.
                        if step == 1 {
                            prefetch(from.line::<T>(line + 4), lanes.min(64));
                        }
                        (0..lanes).for_each(|lane| *to.at::<T>(line, lane) = *from.at(line, lane));
                    }
                }
            }
        }
    }
}

struct Interleave<T>(PhantomData<T>);

impl<T: Copy> Loop for Interleave<T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(_: S, call: &Call<'_>) {
        let [to, first, second] = [0, 1, 2].map(|position| call.operand(position));
        for line in 0..call.lines {
            let target = to.line::<T>(line);
            let (first, second) = (first.line::<T>(line), second.line::<T>(line));
            for lane in 0..call.lanes {
                // SAFETY: the caller vouches for the slots, and for the element after each output.
                unsafe {
                    let pair = (*first.add(lane), *second.add(lane));
                    (*target.add(2 * lane), *target.add(2 * lane + 1)) = pair;
                }
            }
        }
    }
}

struct Gather<T, I>(PhantomData<(T, I)>);

/// Consecutive indices, which padding and rolling make, are looked for in blocks of this many.
const BLOCK: usize = 32;

/// The elements of an axis of `length` that the first whole blocks of `indices` pick, for as
/// long as they pick neighbours in order.
#[inline(always)]
fn leading_run<I: Copy + Into<i64>>(indices: &[I], length: i64) -> Option<(i64, usize)> {
    let first: i64 = (*indices.first()?).into();
    let start = if first < 0 { first + length } else { first };
    if start < 0 || (*indices.get(BLOCK - 1)?).into().wrapping_sub(first) != BLOCK as i64 - 1 {
        return None;
    }
    let mut count = 0;
    for block in indices.as_chunks::<BLOCK>().0 {
        // Narrow indices are compared in 32 bits, which takes half as many vectors.
        let (mut low, mut high) = (0, 0);
        for (step, &index) in block.iter().enumerate() {
            let gap = index.into().wrapping_sub(first).wrapping_sub((count + step) as i64);
            (low, high) = (low | gap as u32, high | gap);
        }
        let strays = low != 0 || (size_of::<I>() > 4 && high != 0);
        let last: i64 = block[BLOCK - 1].into();
        if strays || last < first || (count + BLOCK) as i64 > length - start {
            break;
        }
        count += BLOCK;
    }
    (count > 0).then_some((start, count))
}

/// Whether every index counts from the start of an axis of `length`, and is within it.
#[inline(always)]
fn are_within<I: Copy + Into<i64>>(indices: &[I], length: i64) -> bool {
    // Only an index that is out of range sets a sign bit. Narrow ones are tested in 32 bits.
    let (last, narrow_last) = (length - 1, (length - 1).min(i32::MAX.into()) as i32);
    let (mut wide, mut narrow) = (0, 0);
    for &index in indices {
        let index: i64 = index.into();
        wide |= index | last.wrapping_sub(index);
        narrow |= index as i32 | narrow_last.wrapping_sub(index as i32);
    }
    if size_of::<I>() > 4 { wide >= 0 } else { narrow >= 0 }
}

impl<T: Copy, I: Copy + Into<i64>> Loop for Gather<T, I> {
    #[inline(always)]
    unsafe fn run<S: Isa>(_: S, call: &Call<'_>) {
        let Detail::Gather(axis) = call.detail else { return };
        let [to, from, indices, site] = [0, 1, 2, 3].map(|position| call.operand(position));
        let length = axis.length as i64;
        let source_of = |line: usize, lane: usize| {
            // SAFETY: the caller vouches for the slots.
            let given: i64 = unsafe { *indices.at::<I>(line, lane) }.into();
            let mut index = if given < 0 { given + length } else { given };
            if index as u64 >= axis.length {
                // SAFETY: as above.
                let site = unsafe { *site.at(line, lane) };
                let length = u32::try_from(axis.length).unwrap_or(u32::MAX);
                let fault = [site, given as u32, (given >> 32) as u32, length];
                call.fault.set(call.fault.get().or(Some(fault)));
                index = index.clamp(0, axis.length as i64 - 1);
            }
            from.at::<T>(line, lane).wrapping_offset((index * axis.stride) as isize)
        };
        let steps = (indices.lane_stride, from.lane_stride, to.lane_stride);
        let may_have_runs = steps == (1, 0, 1) && axis.stride == 1;
        for line in 0..call.lines {
            if steps == (0, 1, 1) {
                // SAFETY: the source is in bounds for every index on the axis.
                unsafe { to.line::<T>(line).copy_from(source_of(line, 0), call.lanes) };
                continue;
            }
            let mut lane = 0;
            while lane < call.lanes {
                // SAFETY: as above, and a run lies within the axis and within the line.
                unsafe {
                    if may_have_runs
                        && let Some((start, count)) =
                            leading_run::<I>(&indices.read(line, call.lanes)[lane..], length)
                    {
                        let source = from.line::<T>(line).offset(start as isize);
                        to.at::<T>(line, lane).copy_from(source, count);
                        lane += count;
                    } else {
                        let block = lane..call.lanes.min(lane + BLOCK);
                        lane = block.end;
                        if steps == (1, 0, 1)
                            && are_within::<I>(&indices.read(line, lane)[block.clone()], length)
                        {
                            let (source, target) = (from.line::<T>(line), to.line::<T>(line));
                            for lane in block {
                                let index: i64 = (*indices.line::<I>(line).add(lane)).into();
                                *target.add(lane) = *source.offset((index * axis.stride) as isize);
                            }
                        } else {
                            block.for_each(|lane| *to.at(line, lane) = *source_of(line, lane));
                        }
                    }
                }
            }
        }
    }
}

struct Position<T>(PhantomData<T>);

macro_rules! positions {
    ($($type:ty),*) => {$(
        impl Loop for Position<$type> {
            #[inline(always)]
            unsafe fn run<S: Isa>(_: S, call: &Call<'_>) {
                let (to, access) = (call.operand(0), call.operand(1));
                for line in 0..call.lines {
                    let mut position = access.position_at(line, 0) as $type;
                    // SAFETY: the caller vouches for the output.
                    for output in unsafe { to.write::<$type>(line, call.lanes) } {
                        *output = position;
                        position = position.wrapping_add(access.lane_stride as $type);
                    }
                }
            }
        }
    )*};
}

positions!(i32, i64);
