//! One tile of a product, for floats, complex numbers and bytes alike.
//!
//! For each block of `k`, the tile's columns of the right operand are packed into panels that
//! stay in L2. Each few rows of the left operand then stay in L1 while they meet every panel.
//! A patch takes only the part of `k` that the bands leave it.
#![allow(unsafe_code, reason = "works on raw matrices")]

mod constant;
mod fetch;
mod pack;
mod patch;

pub use constant::Panels;
pub use fetch::Matrix;
pub use patch::ROWS;

use std::ops::Range;

use warpweft_core::DType;
use warpweft_core::kernel::{Binding, Matmul};

use crate::simd::SimdLevel;
use fetch::Fetcher;
use pack::{Element, Packing, PanelWidth};
use patch::Patch;

/// The most words of `k` that are summed in registers before they are added to the rest.
const MAX_DEPTH: usize = 384;
/// The rows that are fetched at a time: whole patches, and whole pairs.
const FETCHED_ROWS: usize = 24;

/// Whether there is an instruction that multiplies bytes.
const HAS_QUADS: bool = cfg!(target_arch = "x86_64");

/// The loops for one type of element.
#[derive(Clone, Copy)]
struct Loops {
    pack: unsafe fn(SimdLevel, &Packing),
    multiply: unsafe fn(SimdLevel, &Patch) -> bool,
    multiply_only: unsafe fn(&Patch, usize, &Terms<'_>),
}

type Terms<'a> = dyn Fn(usize, usize) -> Range<usize> + 'a;

impl Loops {
    fn of<E: Element>() -> Loops {
        Loops {
            pack: pack::pack::<E>,
            multiply: patch::multiply::<E::Word>,
            multiply_only: patch::multiply_only::<E::Word>,
        }
    }
}

#[derive(Clone)]
pub struct Multiplier {
    product: Matmul,
    level: SimdLevel,
    loops: Loops,
    fetchers: [Fetcher; 2],
    /// The elements in a block of `k`.
    depth: usize,
    /// The bytes in a row of a panel, and the columns of the product that it gives.
    width: usize,
    panel_columns: usize,
    /// Whether any part of the product can be skipped.
    pub is_sparse: bool,
    /// The multiplier for constant panels that turn out to suit quads of bytes.
    quads: Option<Box<Multiplier>>,
}

/// Rows and columns of one matrix of the product.
pub struct Tile<'a> {
    /// The whole operands.
    pub operands: [Matrix; 2],
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// The result of [`Multiplier::pack_all`] for these columns, if there is one.
    pub packed: Option<&'a Panels>,
    /// The tile's first sum, and the bytes from row to row.
    pub sums: *mut u8,
    pub pitch: usize,
}

fn pieces(whole: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    whole.clone().step_by(length).map(move |start| start..whole.end.min(start + length))
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl Multiplier {
    /// Whether there are loops for the product's types.
    pub fn takes(product: &Matmul, inputs: &[Binding]) -> bool {
        let sides = [&product.lhs, &product.rhs];
        !product.dtype.is_integer() || sides.iter().all(|it| inputs[it.input].dtype.size() == 1)
    }

    pub fn new(product: &Matmul, inputs: &[Binding], level: SimdLevel) -> Multiplier {
        let dtype = product.dtype;
        let stored = |input: usize| if dtype.is_complex() { dtype } else { inputs[input].dtype };
        let fetchers = [&product.lhs, &product.rhs].map(|it| Fetcher::new(stored(it.input), level));
        let loops = match dtype {
            DType::F32 => Loops::of::<f32>(),
            DType::F64 => Loops::of::<f64>(),
            DType::Complex64 => Loops::of::<[f32; 2]>(),
            DType::Complex128 => Loops::of::<[f64; 2]>(),
            _ => Loops::of::<i16>(),
        };
        let (k, most) = (product.k as usize, MAX_DEPTH * dtype.real().size() / fetchers[0].size);
        let width = level.run(PanelWidth);
        let mut multiplier = Multiplier {
            product: product.clone(),
            level,
            loops,
            fetchers,
            depth: k.div_ceil(k.div_ceil(most)).next_multiple_of(16),
            width,
            panel_columns: width / dtype.size(),
            is_sparse: product.has_bands() || !product.wanted.is_full(),
            quads: None,
        };
        if HAS_QUADS
            && [product.lhs.input, product.rhs.input].map(stored) == [DType::U8, DType::I8]
            && product.lhs.access.strides.last() == Some(&1)
            && k.is_multiple_of(4)
            && !multiplier.is_sparse
        {
            multiplier.quads = Some(Box::new(Multiplier {
                loops: Loops { multiply: patch::multiply::<u32>, ..loops },
                fetchers: fetchers.map(Fetcher::unwidened),
                ..multiplier.clone()
            }));
        }
        multiplier
    }

    /// Whether constant panels are kept as quads where their values allow it.
    pub fn takes_quads(&self) -> bool {
        HAS_QUADS && self.quads.is_some()
    }

    /// The words that hold so many elements along `k`.
    fn words(&self, elements: usize) -> usize {
        let bytes = elements * self.fetchers[0].size;
        if self.product.dtype.real() == DType::F64 { bytes / 8 } else { bytes.div_ceil(4) }
    }

    fn panel_bytes(&self) -> usize {
        self.words(self.depth) * self.width
    }

    /// The bytes of the panels of one block of `k`.
    fn block_bytes(&self, columns: usize) -> usize {
        columns.div_ceil(self.panel_columns) * self.panel_bytes()
    }

    fn staging_bytes(&self, columns: usize) -> usize {
        FETCHED_ROWS * self.fetchers[0].pitch(self.depth.max(columns))
    }

    /// The scratch memory for tiles of up to so many columns, which is a multiple of 64 bytes.
    pub fn scratch_bytes(&self, columns: usize) -> usize {
        self.staging_bytes(columns) + self.block_bytes(columns)
    }

    /// The part of `k` that these results need. It parts no pair of integers.
    pub fn inner_range(&self, rows: &Range<usize>, columns: &Range<usize>) -> Range<usize> {
        let wide = |range: &Range<usize>| range.start as u64..range.end as u64;
        let Range { start, end } = self.product.inner_range(wide(rows), wide(columns));
        let unit = if self.product.dtype.is_integer() { 2 } else { 1 };
        (start - start % unit) as usize..end.next_multiple_of(unit).min(self.product.k) as usize
    }

    /// Packs `rows`, which are within one block, to their places in that block's `panels`.
    unsafe fn pack(
        &self,
        rhs: Matrix,
        rows: Range<usize>,
        columns: &Range<usize>,
        panels: *mut u8,
        staging: *mut u8,
    ) {
        for rows in pieces(rows, FETCHED_ROWS) {
            // SAFETY: the caller vouches for all three.
            unsafe {
                let packing = Packing {
                    source: self.fetchers[1].rows(rhs, rows.clone(), columns.clone(), staging),
                    shape: [rows.len(), columns.len()],
                    panels: panels.add(self.words(rows.start % self.depth) * self.width),
                    panel_bytes: self.panel_bytes(),
                    conjugate: [self.product.lhs.conjugate, self.product.rhs.conjugate],
                };
                (self.loops.pack)(self.level, &packing);
            }
        }
    }

    /// Writes a tile.
    ///
    /// # Safety
    /// The operands must be readable and the sums writable. `scratch` must be aligned, and
    /// have the [`Multiplier::scratch_bytes`].
    pub unsafe fn multiply(&self, tile: &Tile<'_>, scratch: *mut u8) {
        let Tile { operands: [lhs, rhs], ref rows, ref columns, .. } = *tile;
        if let Some(quads) =
            self.quads.as_ref().filter(|_| tile.packed.is_some_and(|it| it.are_quads))
        {
            // SAFETY: the caller vouches for the tile, and quads need no scratch memory.
            return unsafe { quads.multiply(tile, scratch) };
        }
        if self.is_sparse {
            let bytes = columns.len() * self.product.dtype.size();
            for row in 0..rows.len() {
                // SAFETY: the caller vouches for the sums.
                unsafe { tile.sums.add(row * tile.pitch).write_bytes(0, bytes) };
            }
        }
        let needed = self.inner_range(rows, columns);
        for number in needed.start / self.depth..needed.end.div_ceil(self.depth) {
            let block = overlap(&needed, &(number * self.depth..(number + 1) * self.depth));
            // SAFETY: the caller vouches for the tile. Scratch holds staged rows, then panels.
            unsafe {
                let room = scratch.add(self.staging_bytes(columns.len()));
                let panels = match tile.packed {
                    Some(all) => self.kept_block(all, number, columns.len(), room),
                    None => {
                        self.pack(rhs, block.clone(), columns, room, scratch);
                        room
                    }
                };
                for rows in pieces(rows.clone(), FETCHED_ROWS) {
                    let depths = overlap(&block, &self.inner_range(&rows, columns));
                    if !depths.is_empty() {
                        let left =
                            self.fetchers[0].rows(lhs, rows.clone(), depths.clone(), scratch);
                        self.multiply_rows(tile, left, rows, depths, panels);
                    }
                }
            }
        }
    }

    /// Adds the terms at `depths`, which are within one block, of the `rows` that start at `left`.
    unsafe fn multiply_rows(
        &self,
        tile: &Tile<'_>,
        left: Matrix,
        all_rows: Range<usize>,
        all_depths: Range<usize>,
        panels: *const u8,
    ) {
        let (size, extent) = (self.product.dtype.size(), self.product.dtype.extent());
        let refuses_nan = self.product.has_bands() && !self.product.dtype.is_integer();
        let (block_start, panel_bytes) =
            (all_depths.start / self.depth * self.depth, self.panel_bytes());
        for rows in pieces(all_rows.clone(), ROWS) {
            for (panel, columns) in pieces(tile.columns.clone(), self.panel_columns).enumerate() {
                let depths = match self.is_sparse {
                    true => overlap(&all_depths, &self.inner_range(&rows, &columns)),
                    false => all_depths.clone(),
                };
                if depths.is_empty() {
                    continue;
                }
                let in_panel = self.words(depths.start - block_start) * self.width;
                let in_sums = (rows.start - tile.rows.start) * tile.pitch
                    + (columns.start - tile.columns.start) * size;
                let first = left.at(rows.start - all_rows.start, depths.start - all_depths.start);
                let patch = Patch {
                    lhs: first.start,
                    ahead: first.at(ROWS + panel % ROWS, 0).start,
                    lhs_pitch: left.strides[0],
                    panel: panels.wrapping_add(panel * panel_bytes + in_panel),
                    depth: self.words(depths.len()),
                    sums: tile.sums.wrapping_add(in_sums),
                    sums_pitch: tile.pitch,
                    rows: rows.len(),
                    columns: columns.len() * extent,
                    is_first: !self.is_sparse && block_start == 0,
                    refuses_nan,
                };
                // SAFETY: the patch is within the fetched rows, the panels and the tile.
                unsafe {
                    if !(self.loops.multiply)(self.level, &patch) {
                        self.multiply_exactly(patch, [rows.clone(), columns], depths);
                    }
                }
            }
        }
    }

    /// Redoes a patch that gave NaN, which may be from an infinity times a zero outside a band.
    #[cold]
    unsafe fn multiply_exactly(
        &self,
        patch: Patch,
        [rows, columns]: [Range<usize>; 2],
        depths: Range<usize>,
    ) {
        let extent = self.product.dtype.extent();
        let terms = |row: usize, word: usize| {
            let (row, column) = (rows.start + row, columns.start + word / extent);
            let own = overlap(&depths, &self.inner_range(&(row..row + 1), &(column..column + 1)));
            self.words(own.start - depths.start)..self.words(own.end.saturating_sub(depths.start))
        };
        // A range's start and end only grow with the row and the column, so corners bound the rest.
        let corners = [terms(0, 0), terms(patch.rows - 1, patch.columns - 1)];
        // SAFETY: the caller vouches for the patch, and the terms are within its depths.
        unsafe {
            if corners.iter().all(|terms| *terms == (0..patch.depth)) {
                (self.loops.multiply)(self.level, &Patch { refuses_nan: false, ..patch });
            } else {
                (self.loops.multiply_only)(&patch, self.width, &terms);
            }
        }
    }
}
