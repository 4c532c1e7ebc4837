//! The grid of a kernel that is being fused, and every access made on it.
//!
//! Fusing may split an axis, reorder the axes, or make some of them a row. The
//! accesses are rewritten to match, so their ids stay valid.

use smallvec::SmallVec;

use crate::kernel::{Access, MAX_MULTI_PASS_ROW};
use crate::layout::{Lengths, lengths};

/// A pass may recompute what earlier ones did, so a longer chain of reductions is cut.
const MAX_REDUCING_PASSES: u8 = 4;

/// A position in [`Grid::accesses`].
pub(super) type AccessId = usize;

pub(super) struct Grid {
    /// None is 1.
    pub lengths: Lengths,
    pub is_reduced: SmallVec<[bool; 6]>,
    pub accesses: Vec<Access>,
}

impl Grid {
    /// The access that visits the array which the grid was made for.
    pub const WHOLE: AccessId = 0;

    pub fn over(dims: &[usize]) -> Grid {
        let dims: crate::Dims = dims.iter().copied().filter(|&dim| dim > 1).collect();
        let is_reduced = SmallVec::from_elem(false, dims.len());
        Grid { lengths: lengths(&dims), is_reduced, accesses: vec![Access::contiguous(&dims)] }
    }

    pub fn intern(&mut self, access: Access) -> AccessId {
        self.accesses.iter().position(|known| *known == access).unwrap_or_else(|| {
            self.accesses.push(access);
            self.accesses.len() - 1
        })
    }

    fn product(&self, of_axis: impl Fn(usize) -> bool) -> u64 {
        let chosen = self.lengths.iter().enumerate().filter(|(axis, _)| of_axis(*axis));
        chosen.fold(1, |product, (_, &length)| product.saturating_mul(length))
    }

    pub fn has_rows(&self) -> bool {
        self.is_reduced.contains(&true)
    }

    pub fn moves_along_row(&self, access: AccessId) -> bool {
        self.accesses[access]
            .strides
            .iter()
            .zip(&self.is_reduced)
            .any(|(&stride, &reduced)| reduced && stride != 0)
    }

    /// How many times the kernel computes a value with this access.
    pub fn evaluations(&self, access: AccessId) -> u64 {
        let each_element = self.moves_along_row(access);
        self.product(|axis| each_element || !self.is_reduced[axis])
    }

    /// Whether the kernel computes each of `size` elements exactly once by this access.
    pub fn covers(&self, access: AccessId, size: u64) -> bool {
        self.evaluations(access) == size && self.accesses[access].covers(&self.lengths, size)
    }

    /// The access into the source of a view, splitting axes if that makes it affine.
    pub fn through(
        &mut self,
        access: AccessId,
        dims: &[usize],
        layout: &Access,
    ) -> Option<AccessId> {
        loop {
            let into_view = &self.accesses[access];
            if let Some(source) = into_view.through(&self.lengths, dims, layout) {
                return Some(self.intern(source));
            }
            let (axis, inner) = into_view.straddling_axis(&self.lengths, dims, layout)?;
            self.lengths[axis] /= inner;
            self.lengths.insert(axis + 1, inner);
            self.is_reduced.insert(axis + 1, self.is_reduced[axis]);
            for access in &mut self.accesses {
                access.strides.insert(axis + 1, access.strides[axis]);
                access.strides[axis] *= inner as i64;
            }
        }
    }

    /// Makes the axes along which `access` repeats the kernel's rows, if they
    /// have `length` elements. This is how softmax becomes one kernel.
    pub fn claim_repeats_as_rows(&mut self, access: AccessId, length: u64) {
        let strides = &self.accesses[access].strides;
        if !self.has_rows()
            && length <= MAX_MULTI_PASS_ROW
            && self.product(|axis| strides[axis] == 0) == length
        {
            self.is_reduced = strides.iter().map(|&stride| stride == 0).collect();
        }
    }

    /// The access into the operand of a reduction of `size` rows of `length`,
    /// if the kernel can walk those rows, each at most once. `later_passes` is how
    /// many of the kernel's reductions wait, one behind another, for the result.
    pub fn walk_rows(
        &mut self,
        access: AccessId,
        size: u64,
        length: u64,
        later_passes: u8,
    ) -> Option<AccessId> {
        let most_passes = if length > MAX_MULTI_PASS_ROW { 1 } else { MAX_REDUCING_PASSES };
        if self.evaluations(access) > size || later_passes >= most_passes {
            return None;
        }
        if !self.has_rows() {
            self.lengths.push(length);
            self.is_reduced.push(true);
            self.accesses.iter_mut().for_each(|access| access.strides.push(0));
        }
        if self.moves_along_row(access) || self.product(|axis| self.is_reduced[axis]) != length {
            return None;
        }
        let mut operand = self.row_start(access, length);
        let mut step = 1;
        for axis in (0..self.lengths.len()).rev().filter(|&axis| self.is_reduced[axis]) {
            operand.strides[axis] = step;
            step *= self.lengths[axis] as i64;
        }
        Some(self.intern(operand))
    }

    /// The access to the first element of each row, given the access to its result.
    pub fn row_start(&self, access: AccessId, length: u64) -> Access {
        let Access { offset, strides } = &self.accesses[access];
        Access {
            offset: offset * length as i64,
            strides: strides.iter().map(|s| s * length as i64).collect(),
        }
    }

    /// Reorders the axes so that `access` visits `size` elements in order, if any order does.
    pub fn follow(&mut self, access: AccessId, size: u64) -> bool {
        let strides = &self.accesses[access].strides;
        if self.has_rows() || !self.covers(access, size) || strides.iter().any(|&stride| stride < 0)
        {
            return false;
        }
        let mut order: SmallVec<[usize; 6]> = (0..strides.len()).collect();
        crate::sort_axes(&mut order, |&axis| -strides[axis]);
        self.lengths = order.iter().map(|&axis| self.lengths[axis]).collect();
        for access in &mut self.accesses {
            access.strides = order.iter().map(|&axis| access.strides[axis]).collect();
        }
        true
    }
}
