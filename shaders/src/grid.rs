//! A kernel together with the facts about its grid that choose a variant.

use std::ops::Range;

use warpweft_core::kernel::{Access, Instr, Kernel, Level, ValueId};

/// A kernel, and how a row's number gives its kept coordinates.
pub struct Grid<'a> {
    /// The kernel.
    pub kernel: &'a Kernel,
    /// Runs of kept axes, each of which divides up all the rows in its own way.
    /// There are two when a matrix product and its epilogue share a reduction.
    pub views: Vec<Range<usize>>,
}

impl<'a> Grid<'a> {
    /// The grid of an ordinary kernel.
    pub fn of(kernel: &'a Kernel) -> Self {
        Grid { kernel, views: std::iter::once(0..kernel.kept.len()).collect() }
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.kernel.kept[self.views[0].clone()].iter().product()
    }

    /// The number of axes, kept and reduced.
    pub fn rank(&self) -> usize {
        self.kernel.kept.len() + self.kernel.reduced.len()
    }

    /// The length of any axis.
    pub fn length(&self, axis: usize) -> u64 {
        let kept = &self.kernel.kept;
        if axis < kept.len() { kept[axis] } else { self.kernel.reduced[axis - kept.len()] }
    }

    /// The stride along the grid's last axis.
    pub fn last_stride(&self, access: usize) -> i64 {
        self.kernel.accesses[access].strides[self.rank() - 1]
    }

    /// The input and access of a load that moves along the last axis.
    pub fn moving_load(&self, id: ValueId) -> Option<(usize, usize)> {
        match self.kernel.program.values[id].instr {
            Instr::Load { input, access } if self.last_stride(access) != 0 => Some((input, access)),
            _ => None,
        }
    }

    /// The level of the stores that are made at every point of the grid.
    pub fn point_level(&self) -> Level {
        if self.kernel.reduced.is_empty() { Level::Row } else { Level::Element }
    }

    /// Whether an invocation can take four neighbours on the last axis, and move them as one.
    ///
    /// It is all or nothing, so that lengths and offsets give two variants and no more.
    pub fn fits_quads(&self) -> bool {
        let program = &self.kernel.program;
        let loads = (0..program.values.len()).filter_map(|id| Some(self.moving_load(id)?.1));
        let stores = program.stores.iter().filter(|store| store.level == self.point_level());
        let mut accesses = loads.chain(stores.map(|store| store.access));
        accesses.all(|access| is_aligned(&self.kernel.accesses[access]))
            && (self.length(self.rank() - 1).is_multiple_of(4) || self.can_overrun())
    }

    /// Whether the points past the end of the last quad would touch only padding.
    fn can_overrun(&self) -> bool {
        let kernel = self.kernel;
        self.rank() == 1
            && !kernel.program.can_fault()
            && kernel.outputs.iter().all(|output| output.len == kernel.kept[0])
    }
}

fn is_aligned(access: &Access) -> bool {
    access.offset % 4 == 0
        && matches!(&access.strides[..], [outer @ .., 1] if outer.iter().all(|s| s % 4 == 0))
}
