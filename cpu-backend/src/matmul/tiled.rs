//! Cuts a product into tiles for a library, and runs the epilogue on each while it is in cache.
//!
//! The tiles depend on the shapes alone, so results never depend on threads.
#![allow(unsafe_code, reason = "threads write disjoint tiles of the same buffers")]

use std::ops::Range;

use warpweft_core::kernel::{Access, Binding, Kernel, Matmul, Operand, Register};
use warpweft_core::{DType, Result};

use super::kernels;
use super::library::{self, Matrix, PackedStrip, PackingKey};
use crate::Machine;
use crate::interpreter::{Arguments, Executable, Outputs, Point, Window, dense_strides};
use crate::memory::{Address, CpuBuffer, Lease};
use crate::simd::SimdLevel;

/// Up to this width, rten-gemm treats a tile's columns as one block.
const TILE_COLUMNS: u64 = 128;
/// A narrower strip of packed weights gives each thread its own to stream.
const PACKED_TILE_COLUMNS: u64 = 64;
const MAX_TILE_ROWS: u64 = 528;
const MIN_TILE_ROWS: u64 = 66;
/// Rows are cut further until there are this many tiles.
const ENOUGH_TILES: u64 = 6;
/// Small matrices are grouped until a tile has this many multiplications.
const MIN_TILE_WORK: u64 = 1 << 18;

/// An epilogue whose axes each belong to the batch, the rows or the columns.
pub struct Aligned {
    kernel: Kernel,
    /// The axes of those three.
    groups: [Range<usize>; 3],
}

/// Splits the epilogue's axes where the product's begin, if their lengths allow it.
pub fn align(matmul: &Matmul, epilogue: &Kernel) -> Option<Aligned> {
    let mut kernel = epilogue.clone();
    let mut counts = [0; 2];
    let mut axis = kernel.kept.len();
    for (count, mut left) in counts.iter_mut().zip([matmul.n, matmul.m]) {
        while left > 1 {
            axis = axis.checked_sub(1)?;
            let length = kernel.kept[axis];
            if length > left && length.is_multiple_of(left) {
                kernel.kept.splice(axis..=axis, [length / left, left]);
                for Access { strides, .. } in &mut kernel.accesses {
                    strides.insert(axis, strides[axis].wrapping_mul(left as i64));
                }
                axis += 1;
            }
            left = left.is_multiple_of(kernel.kept[axis]).then(|| left / kernel.kept[axis])?;
            *count += 1;
        }
    }
    let columns = axis + counts[1];
    Some(Aligned { groups: [0..axis, axis..columns, columns..kernel.kept.len()], kernel })
}

pub struct Tiled {
    batch: Vec<u64>,
    k: usize,
    dtype: DType,
    operands: [TiledOperand; 2],
    grid: Window,
    groups: [Range<usize>; 3],
    tile: Point,
    epilogue: Executable,
    /// The epilogue is the step's own, and not a store to a dense buffer.
    is_fused: bool,
    packing: Option<PackingKey>,
}

struct TiledOperand {
    input: usize,
    access: Access,
    /// Makes a copy that the library can read, of this many bytes.
    copy: Option<(Executable, u64)>,
}

impl Tiled {
    pub fn new(
        matmul: &Matmul,
        inputs: &[Binding],
        fused: Option<Aligned>,
        level: SimdLevel,
        outputs: Outputs,
    ) -> Result<Tiled> {
        let Matmul { batch, m, k, n, lhs, rhs, .. } = matmul;
        let register = Register::of(matmul.dtype);
        let is_fused = fused.is_some();
        let Aligned { mut kernel, groups } = fused.unwrap_or_else(|| Aligned {
            kernel: kernels::plain_store(vec![batch.iter().product(), *m, *n], register),
            groups: [0..1, 1..2, 2..3],
        });
        let lengths = |matrix: [u64; 2]| [batch, &matrix[..]].concat();
        let is_packed = register == Register::F32
            && rhs.constant
            && !rhs.access.strides[batch.len()..].contains(&0);
        let tile = tile_lengths(matmul, &kernel.kept, &groups, is_packed);
        let packing = is_packed.then(|| PackingKey {
            access: rhs.access.clone(),
            lengths: lengths([*k, *n]),
            strip_widths: groups[2]
                .clone()
                .flat_map(|axis| [kernel.kept[axis], tile[axis]])
                .collect(),
        });
        let grid = Window::whole(&kernel.kept);
        kernel.kept = tile.to_vec();
        Ok(Tiled {
            batch: batch.clone(),
            k: *k as usize,
            dtype: register.dtype(),
            operands: [
                TiledOperand::new(lhs, inputs[lhs.input], &lengths([*m, *k]), level)?,
                TiledOperand::new(rhs, inputs[rhs.input], &lengths([*k, *n]), level)?,
            ],
            grid,
            groups,
            tile,
            epilogue: Executable::new(&kernel, level, outputs)?,
            is_fused,
            packing,
        })
    }

    pub fn uses_rayon(&self) -> bool {
        self.dtype == DType::F32
    }

    /// # Safety
    /// Unless the epilogue is fused, `product` must have room for the whole product.
    pub unsafe fn run(
        &self,
        machine: &Machine,
        arguments: &Arguments<'_>,
        inputs: &[&CpuBuffer],
        product: Address,
    ) -> Result<()> {
        let strips_each = self.grid.tiles(&self.tile, self.groups[2].clone()) as usize;
        let strips = self.packing.as_ref().map(|key| {
            let matrices = self.distinct_rhs(self.batch.iter().product::<u64>() - 1) + 1;
            inputs[self.operands[1].input].packed.strips(key, matrices * strips_each)
        });
        let is_all_packed =
            strips.as_ref().is_some_and(|all| all.iter().all(|s| s.get().is_some()));
        let lhs_copy = self.operands[0].copy(machine, arguments)?;
        let rhs_copy =
            if is_all_packed { None } else { self.operands[1].copy(machine, arguments)? };
        let starts = [(0, &lhs_copy), (1, &rhs_copy)].map(|(side, copy)| match copy {
            Some(copy) => Address(copy.start()),
            None => arguments.buffer(self.operands[side].input),
        });
        let buffers = [product.get()];
        // SAFETY: the caller vouches for `product`, the one buffer of a plain store.
        let storing = unsafe { Arguments::new(&buffers, &[], arguments.faults()) };
        let arguments = if self.is_fused { arguments } else { &storing };
        let tiles = self.grid.tiles(&self.tile, 0..self.tile.len());
        // Stock the pool for every thread now, or a later call that overlaps more tiles would allocate.
        if !self.is_direct(self.tile[self.groups[2].clone()].iter().product()) {
            let at_once = tiles.min(machine.threads.count() as u64);
            (0..at_once).map(|_| self.lease_tile(machine)).collect::<Result<Vec<_>>>()?;
        }
        machine.threads.run(tiles as usize, &|index| {
            let strip = |matrix| {
                Some(
                    &strips.as_ref()?
                        [self.distinct_rhs(matrix) * strips_each + index % strips_each],
                )
            };
            // SAFETY: the operands are in bounds, and each task has its own tile.
            unsafe { self.run_tile(machine, arguments, starts, strip, index) }
        })
    }

    /// Tiles as wide as the product are dense in it, so they need no copying.
    fn is_direct(&self, columns: u64) -> bool {
        !self.is_fused && columns == self.grid.end[2]
    }

    fn lease_tile(&self, machine: &Machine) -> Result<Lease> {
        machine.pool.lease(self.tile.iter().product::<u64>() * self.dtype.size() as u64)
    }

    unsafe fn run_tile<'a>(
        &self,
        machine: &Machine,
        arguments: &Arguments<'_>,
        starts: [Address; 2],
        strip: impl Fn(u64) -> Option<&'a PackedStrip>,
        index: usize,
    ) -> Result<()> {
        let window = self.grid.tile(&self.tile, index as u64);
        let [matrices, rows, columns] = self.groups.clone().map(|axes| self.span(&window, axes));
        let [m, n] = [&rows, &columns].map(|span| (span.end - span.start) as usize);
        let size = self.dtype.size();
        let is_direct = self.is_direct(n as u64);
        let scratch = if is_direct { None } else { Some(self.lease_tile(machine)?) };
        let tile = scratch.as_ref().map(Lease::start).unwrap_or_else(|| {
            let row = (matrices.start * self.grid.end[1] + rows.start) as usize;
            arguments.buffer(0).get().wrapping_add(row * n * size)
        });
        for (position, matrix) in matrices.enumerate() {
            let lhs = self.matrix(0, starts[0], matrix, [rows.start, 0], [m, self.k]);
            let rhs = self.matrix(1, starts[1], matrix, [0, columns.start], [self.k, n]);
            // SAFETY: the operands are in bounds, and the tile has room for each matrix.
            unsafe {
                let product = tile.add(position * m * n * size);
                match self.dtype {
                    DType::F32 => library::multiply_f32(lhs, rhs, strip(matrix), product)?,
                    _ => library::multiply_f64(lhs, rhs, product),
                }
            }
        }
        if is_direct {
            return Ok(());
        }
        // SAFETY: the epilogue was made for a whole tile, and `tile` is dense over the window.
        unsafe { self.epilogue.run_window(arguments, &window, Address(tile), index) }
    }

    /// The matrices, rows or columns that a tile covers along one group of axes.
    fn span(&self, window: &Window, axes: Range<usize>) -> Range<u64> {
        let start =
            axes.clone().fold(0, |start, axis| start * self.grid.end[axis] + window.start[axis]);
        start..start + window.points(axes)
    }

    /// A matrix's coordinates in the batch, with their axes, last axis first.
    fn coordinates(&self, mut matrix: u64) -> impl Iterator<Item = (usize, u64)> {
        self.batch.iter().enumerate().rev().map(move |(axis, length)| {
            let coordinate = matrix % length;
            matrix /= length;
            (axis, coordinate)
        })
    }

    /// Numbers the right-hand sides, counting one that is broadcast once.
    fn distinct_rhs(&self, matrix: u64) -> usize {
        let varying = self
            .coordinates(matrix)
            .filter(|&(axis, _)| self.operands[1].access.strides[axis] != 0);
        let number =
            |(sum, unit), (axis, at): (usize, u64)| (sum + at * unit, unit * self.batch[axis]);
        varying.fold((0, 1), number).0 as usize
    }

    fn matrix(
        &self,
        side: usize,
        start: Address,
        matrix: u64,
        corner: [u64; 2],
        shape: [usize; 2],
    ) -> Matrix {
        let (Access { offset, strides }, rank) = (&self.operands[side].access, self.batch.len());
        let point = self.coordinates(matrix).chain([(rank, corner[0]), (rank + 1, corner[1])]);
        let position = offset + point.map(|(axis, at)| strides[axis] * at as i64).sum::<i64>();
        let start = start.get().wrapping_add(position as usize * self.dtype.size());
        Matrix { start, shape, strides: [strides[rank] as isize, strides[rank + 1] as isize] }
    }
}

impl TiledOperand {
    fn new(operand: &Operand, input: Binding, lengths: &[u64], level: SimdLevel) -> Result<Self> {
        let is_reversed =
            operand.access.strides[lengths.len() - 2..].iter().any(|&stride| stride < 0);
        if input.dtype == DType::F64 || (input.dtype == DType::F32 && !is_reversed) {
            return Ok(TiledOperand {
                input: operand.input,
                access: operand.access.clone(),
                copy: None,
            });
        }
        let (kernel, access) = kernels::dense_copy(input, &operand.access, lengths);
        let copy = Executable::new(&kernel, level, Outputs::Separate)?;
        Ok(TiledOperand {
            input: operand.input,
            access,
            copy: Some((copy, kernel.outputs[0].bytes())),
        })
    }

    fn copy(&self, machine: &Machine, arguments: &Arguments<'_>) -> Result<Option<Lease>> {
        let Some((kernel, bytes)) = &self.copy else { return Ok(None) };
        let copy = machine.pool.lease(*bytes)?;
        let buffers = [arguments.buffer(self.input).get(), copy.start()];
        // SAFETY: the arguments cover the operand, and the copy has the size of the kernel's output.
        unsafe {
            kernel.run(
                machine,
                &Arguments::new(&buffers, &[], arguments.faults()),
                Address::NONE,
            )?
        };
        Ok(Some(copy))
    }
}

/// A tile's length along each axis. Within a group it covers consecutive positions.
fn tile_lengths(
    matmul: &Matmul,
    kept: &[u64],
    groups: &[Range<usize>; 3],
    is_packed: bool,
) -> Point {
    let Matmul { m, k, n, .. } = *matmul;
    let matrices: u64 = matmul.batch.iter().product();
    let columns = n.min(if is_packed { PACKED_TILE_COLUMNS } else { TILE_COLUMNS });
    let wanted_pieces = ENOUGH_TILES.div_ceil(matrices.saturating_mul(n.div_ceil(columns)));
    let pieces = m.div_ceil(MAX_TILE_ROWS).max(wanted_pieces.min(m.div_ceil(MIN_TILE_ROWS)));
    let rows = m.div_ceil(pieces).next_multiple_of(6);
    let is_whole = pieces == 1 && columns == n;
    let grouped =
        if is_whole { (MIN_TILE_WORK / (m * n).saturating_mul(k.max(4))).max(1) } else { 1 };

    let mut tile = Point::from_elem(1, kept.len());
    for (axes, most) in groups.iter().zip([grouped, rows, columns]) {
        let inner_points = dense_strides(&kept[axes.clone()]);
        for (axis, inner) in axes.clone().zip(inner_points) {
            tile[axis] = (most / inner as u64).clamp(1, kept[axis]);
        }
    }
    tile
}
