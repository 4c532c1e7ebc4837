//! Convolutions, a tile of the result at a time, with the epilogue run on each while it is in cache.
//!
//! The part of the input that a tile needs is *staged*: copied once, padded, and laid out so
//! that neighbouring outputs take each tap from neighbouring places. A row of the patch matrix
//! is then only an offset into that copy, and the weights are read where they are.
#![allow(unsafe_code, reason = "threads write disjoint tiles of the same buffers")]

mod staging;
mod sums;
mod tiles;

use bytemuck::Pod;
use warpweft_core::Result;
use warpweft_core::kernel::{Binding, Convolution, Kernel, Matmul, Operand, Register};

use super::plain_store;
use crate::Machine;
use crate::interpreter::{Arguments, Executable, Outputs, Point, Window, dense_strides};
use crate::memory::{Address, Lease};
use crate::simd::SimdLevel;
use staging::{Staging, Walk};
use sums::{Block, Summer};

/// What a tile's sums may take, and its staged input. Together they stay in L2.
const CACHED_BYTES: usize = 128 << 10;
/// Nearly all scratch is leased in this one size, so that the pool can be stocked with it.
const SCRATCH_BYTES: usize = 2 * CACHED_BYTES;

pub struct Convolver {
    geometry: Convolution,
    weights: Operand,
    input: Operand,
    input_binding: Binding,
    summer: Summer,
    /// The result's six axes, and a tile's length along each.
    tiling: (Window, Point),
    /// The same tiles along the epilogue's axes.
    epilogue_tiling: (Window, Point),
    epilogue: Executable,
    /// The epilogue is the step's own, and not a store to a dense buffer.
    pub is_fused: bool,
}

impl Convolver {
    pub fn new(
        matmul: &Matmul,
        geometry: &Convolution,
        epilogue: &Kernel,
        level: SimdLevel,
        outputs: Outputs,
    ) -> Result<Convolver> {
        let input_binding = epilogue.inputs[matmul.rhs.input];
        let (register, lengths) = (Register::of(input_binding.dtype), geometry.output_lengths());
        let tile = tiles::lengths(geometry, (CACHED_BYTES / input_binding.dtype.size()) as u64);
        let fused = tiles::cut(epilogue, &lengths, &tile);
        let is_fused = fused.is_some();
        let (mut kernel, epilogue_tile) =
            fused.unwrap_or_else(|| (plain_store(lengths.to_vec(), register), tile.clone()));
        let epilogue_grid = Window::whole(&kernel.kept);
        kernel.kept = epilogue_tile.to_vec();
        Ok(Convolver {
            geometry: geometry.clone(),
            weights: matmul.lhs.clone(),
            input: matmul.rhs.clone(),
            input_binding,
            summer: Summer::new(input_binding.dtype, level)?,
            tiling: (Window::whole(&lengths), tile),
            epilogue_tiling: (epilogue_grid, epilogue_tile),
            epilogue: Executable::new(&kernel, level, outputs)?,
            is_fused,
        })
    }

    /// # Safety
    /// Unless the epilogue is fused, `product` must have room for the whole result.
    pub unsafe fn run(
        &self,
        machine: &Machine,
        arguments: &Arguments<'_>,
        product: Address,
    ) -> Result<()> {
        let buffers = [product.get()];
        // SAFETY: the caller vouches for `product`, the one buffer of a plain store.
        let storing = unsafe { Arguments::new(&buffers, &[], arguments.faults()) };
        let epilogue_arguments = if self.is_fused { arguments } else { &storing };
        let ((grid, tile), (epilogue_grid, epilogue_tile)) = (&self.tiling, &self.epilogue_tiling);
        let tiles = grid.tiles(tile, 0..tile.len()) as usize;
        // Stock the pool for every thread now, or a later call that overlaps more tiles would allocate.
        let at_once = 3 * tiles.min(machine.threads.count());
        (0..at_once).map(|_| scratch(machine, 0, 0)).collect::<Result<Vec<_>>>()?;

        let size = self.input_binding.dtype.size();
        machine.threads.run(tiles, &|index| {
            let window = grid.tile(tile, index as u64);
            let mut results = scratch(machine, window.points(0..tile.len()) as usize, size)?;
            match size {
                4 => self.convolve::<u32>(machine, arguments, &window, &mut results),
                _ => self.convolve::<u64>(machine, arguments, &window, &mut results),
            }?;
            let window = epilogue_grid.tile(epilogue_tile, index as u64);
            let results = Address(results.start());
            // SAFETY: the epilogue was made for a whole tile, and `results` is dense over it.
            unsafe { self.epilogue.run_window(epilogue_arguments, &window, results, index) }
        })
    }

    /// Fills `results`, densely over `window`. A `Word` has the size of an element.
    fn convolve<Word: Pod>(
        &self,
        machine: &Machine,
        arguments: &Arguments<'_>,
        window: &Window,
        results: &mut Lease,
    ) -> Result<()> {
        let lengths: [u64; 6] = std::array::from_fn(|axis| window.length(axis));
        let strides = dense_strides(&lengths);
        let results = results.values::<Word>(window.points(0..6) as usize);
        let (weight_strides, input_strides) =
            (&self.weights.access.strides, &self.input.access.strides);
        // SAFETY: the buffer holds its binding, and nothing writes an operand of a product.
        let input: &[Word] = unsafe {
            let start = arguments.buffer(self.input.input).get();
            std::slice::from_raw_parts(start.cast(), self.input_binding.len as usize)
        };
        let (filters, size) = (lengths[2] as usize, size_of::<Word>());

        for walks in Walk::phases(&self.geometry, window) {
            let layout = staging::Layout { weight_strides, input_strides, tile_strides: &strides };
            let (channels, lanes) = (self.geometry.channels, self.summer.lanes);
            let plan = Staging::new(walks, &layout, channels, filters, lanes, CACHED_BYTES / size)?;
            let mut staged = scratch(machine, plan.staged_length(), size)?;
            let staged = staged.values::<Word>(plan.staged_length());
            plan.clear(staged);
            let sums_each = plan.starts.len() * lanes;
            let is_dense = plan.is_dense(sums_each, strides[2] as usize);
            let mut sums = scratch(machine, if is_dense { 0 } else { filters * sums_each }, size)?;

            let groups = (window.start[1]..window.end[1]).map(|group| group as i64);
            for (position, group) in groups.enumerate() {
                let results = &mut results[position * strides[1] as usize..];
                let count = filters * sums_each;
                let target = if is_dense { &mut results[..count] } else { sums.values(count) };
                let first_input = self.input.access.offset + group * input_strides[1];
                let first_weight = self.weights.access.offset
                    + group * weight_strides[0]
                    + window.start[2] as i64 * weight_strides[1];
                for (first, count) in plan.channel_blocks() {
                    plan.stage(input, first_input + first * input_strides[2], count, staged);
                    let weights = arguments.buffer(self.weights.input).get().cast::<Word>();
                    let weights = weights
                        .wrapping_offset((first_weight + first * weight_strides[2]) as isize);
                    let block = Block {
                        weights: weights.cast(),
                        filters,
                        filter_stride: weight_strides[1] as isize,
                        staged: staged.as_ptr().cast(),
                        taps: plan.taps(count),
                        starts: &plan.starts,
                        sums: target.as_mut_ptr().cast(),
                        is_first: first == 0,
                    };
                    // SAFETY: the taps are those of these channels, in the weights and in
                    // `staged`, and `target` has a vector for each filter and start.
                    unsafe { self.summer.add(&block) };
                }
                if !is_dense {
                    let rows = sums.values::<Word>(count).chunks_exact(sums_each);
                    for (filter, row) in rows.enumerate() {
                        plan.place(row, &mut results[filter * strides[2] as usize..]);
                    }
                }
            }
        }
        Ok(())
    }
}

fn scratch(machine: &Machine, count: usize, size: usize) -> Result<Lease> {
    machine.pool.lease((count as u64).saturating_mul(size as u64).max(SCRATCH_BYTES as u64))
}
