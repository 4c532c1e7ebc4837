//! Scans one tile: side by side if it has many lines, and else a line at a time.
//!
//! A float sum is kept as the sum of the finished blocks and that of the current one.
//! Each block starts from the rounding error of the last, so errors do not build up.

use std::array::from_fn;
use std::cell::Cell;

use bytemuck::cast_slice;

use super::operators::Operator;
use crate::routines::shared_output::SharedOutput;

/// Additions in a block.
const BLOCK: usize = 32;
/// The fewest neighbouring lines that are worth walking side by side.
const MIN_WIDTH: usize = 8;
/// The fewest neighbouring elements of a line that are worth vectors.
const MIN_RUN: usize = 16;

/// The buffers and settings of one pass over the lines.
pub struct Pass<'a> {
    pub values: &'a [u8],
    /// Factors, restarts or nothing.
    pub second: &'a [u8],
    /// The fold of all that comes before each chunk, or nothing if lines are whole.
    pub carries: &'a [u8],
    pub output: SharedOutput<'a>,
    /// Whether the output gets only the fold of each chunk.
    pub totals_only: bool,
    pub exclusive: bool,
    pub segmented: bool,
}

/// `depth` blocks of `rows` × `width` elements, whose columns are pieces of lines.
pub struct Tile {
    /// The position of the first element that is scanned.
    pub first: usize,
    pub depth: usize,
    pub depth_step: usize,
    pub rows: usize,
    pub row_step: isize,
    pub width: usize,
    /// The first column's position among the totals and carries. With those, `depth` is 1.
    pub total: usize,
}

/// A [`Pass`] with its types, at one tile.
struct Walker<'a, O: Operator> {
    pass: &'a Pass<'a>,
    tile: &'a Tile,
    values: &'a [O::Value],
    factors: &'a [O::Value],
    carries: &'a [O::Value],
    output: &'a [Cell<O::Value>],
}

pub fn walk<O: Operator>(pass: &Pass<'_>, tile: &Tile) {
    let typed = |bytes| if <[u8]>::is_empty(bytes) { &[][..] } else { cast_slice(bytes) };
    let values = typed(pass.values);
    let factors = if O::HAS_FACTORS { typed(pass.second) } else { values };
    let (carries, output) = (typed(pass.carries), pass.output.cells());
    let walker = Walker::<O> { pass, tile, values, factors, carries, output };
    let starts = (0..tile.depth).map(|at| tile.first + at * tile.depth_step);
    if tile.width >= MIN_WIDTH {
        let mut folds = vec![O::IDENTITY; 2 * tile.width];
        let (settled, recent) = folds.split_at_mut(tile.width);
        starts.for_each(|first| walker.side_by_side(first, settled, recent));
    } else if O::REGROUPS && !pass.segmented && tile.row_step == 1 && tile.rows >= MIN_RUN {
        starts.for_each(|first| walker.contiguous(first));
    } else {
        for first in starts {
            (0..tile.width).for_each(|column| walker.one_by_one(first, column));
        }
    }
}

/// The fold of a line so far. Only a blocked operator uses `settled`.
struct Running<O: Operator> {
    settled: O::Value,
    recent: O::Value,
}

impl<O: Operator> Running<O> {
    #[inline(always)]
    fn from(value: O::Value) -> Self {
        match O::IS_BLOCKED {
            true => Running { settled: value, recent: O::IDENTITY },
            false => Running { settled: O::IDENTITY, recent: value },
        }
    }

    #[inline(always)]
    fn value(&self) -> O::Value {
        if O::IS_BLOCKED { O::combine(self.settled, self.recent) } else { self.recent }
    }

    #[inline(always)]
    fn end_block(&mut self) {
        if O::IS_BLOCKED {
            [self.settled, self.recent] = O::settle(self.settled, self.recent);
        }
    }
}

impl<'a, O: Operator> Walker<'a, O> {
    #[inline(always)]
    fn carry(&self, column: usize) -> Running<O> {
        Running::from(self.carries.get(self.tile.total + column).copied().unwrap_or(O::IDENTITY))
    }

    #[inline(always)]
    fn position(&self, first: usize, row: usize) -> usize {
        first.wrapping_add_signed(row as isize * self.tile.row_step)
    }

    /// The pass, for a loop to read its settings from at each turn. In wasm it is hidden from the
    /// optimiser, which would copy the loop for each combination of them.
    #[inline(always)]
    fn settings(&self) -> &'a Pass<'a> {
        if cfg!(target_arch = "wasm32") { std::hint::black_box(self.pass) } else { self.pass }
    }

    /// Any line, with any settings.
    #[inline(always)]
    fn one_by_one(&self, first: usize, column: usize) {
        let pass = self.settings();
        let mut running = self.carry(column);
        for row in 0..self.tile.rows {
            let &Pass { totals_only, exclusive, segmented, second: restarts, .. } = pass;
            let at = self.position(first + column, row);
            let (mut before, value) = (running.value(), self.values[at]);
            // An infinity must not be multiplied by the identity.
            if (!O::REGROUPS && row == 0) || (segmented && restarts[at] != 0) {
                (before, running) = (O::IDENTITY, Running::from(value));
            } else {
                running.recent = O::combine(O::scale(running.recent, self.factors[at]), value);
            }
            if !totals_only {
                self.output[at].set(if exclusive { before } else { running.value() });
            }
            if row % BLOCK == BLOCK - 1 {
                running.end_block();
            }
        }
        if pass.totals_only {
            self.output[self.tile.total + column].set(running.value());
        }
    }

    /// A line whose elements are neighbours.
    fn contiguous(&self, first: usize) {
        let values = &self.values[first..][..self.tile.rows];
        if self.pass.totals_only {
            return self.output[self.tile.total].set(total::<O>(values));
        }
        let (running, output) = (self.carry(0), &self.output[first..][..values.len()]);
        let shift = usize::from(self.pass.exclusive);
        output[0].set(running.value());
        prefixes(running, &values[..values.len() - shift], &output[shift..]);
    }

    /// Neighbouring lines, each in a lane of the vectors.
    fn side_by_side(&self, first: usize, settled: &mut [O::Value], recent: &mut [O::Value]) {
        let pass = self.settings();
        let width = self.tile.width;
        for (column, (settled, recent)) in settled.iter_mut().zip(&mut *recent).enumerate() {
            Running { settled: *settled, recent: *recent } = self.carry(column);
        }
        for row in 0..self.tile.rows {
            let &Pass { totals_only, exclusive, segmented, second: restarts, .. } = pass;
            let at = self.position(first, row);
            if segmented {
                for column in (0..width).filter(|column| restarts[at + column] != 0) {
                    (settled[column], recent[column]) = (O::IDENTITY, O::IDENTITY);
                }
            }
            if exclusive && !totals_only {
                emit::<O>(settled, recent, &self.output[at..]);
            }
            let (values, factors) = (&self.values[at..][..width], &self.factors[at..]);
            if !O::REGROUPS && row == 0 {
                recent.copy_from_slice(values);
            } else {
                for ((recent, &value), &factor) in recent.iter_mut().zip(values).zip(factors) {
                    *recent = O::combine(O::scale(*recent, factor), value);
                }
            }
            if !exclusive && !totals_only {
                emit::<O>(settled, recent, &self.output[at..]);
            }
            if O::IS_BLOCKED && row % BLOCK == BLOCK - 1 {
                for (settled, recent) in settled.iter_mut().zip(&mut *recent) {
                    [*settled, *recent] = O::settle(*settled, *recent);
                }
            }
        }
        if pass.totals_only {
            emit::<O>(settled, recent, &self.output[self.tile.total..]);
        }
    }
}

#[inline(never)]
fn emit<O: Operator>(settled: &[O::Value], recent: &[O::Value], output: &[Cell<O::Value>]) {
    for ((output, &settled), &recent) in output.iter().zip(settled).zip(recent) {
        output.set(Running::<O> { settled, recent }.value());
    }
}

/// Scans four elements within a register, by shifts of one and of two lanes. Only one
/// operation for each four then waits for the elements before.
#[inline(never)]
fn prefixes<O: Operator>(mut running: Running<O>, values: &[O::Value], output: &[Cell<O::Value>]) {
    let each = |a: [O::Value; 4], b: [O::Value; 4]| from_fn(|lane| O::combine(a[lane], b[lane]));
    let ((quads, rest), (outputs, last)) = (values.as_chunks::<4>(), output.as_chunks::<4>());
    for (quads, outputs) in quads.chunks(BLOCK).zip(outputs.chunks(BLOCK)) {
        let mut recent = [running.recent; 4];
        for (&quad, output) in quads.iter().zip(outputs) {
            let pairs = each([O::IDENTITY, quad[0], quad[1], quad[2]], quad);
            let own = each([O::IDENTITY, O::IDENTITY, pairs[0], pairs[1]], pairs);
            let in_block = each(recent, own);
            let results =
                if O::IS_BLOCKED { each([running.settled; 4], in_block) } else { in_block };
            output.iter().zip(results).for_each(|(output, result)| output.set(result));
            recent = [in_block[3]; 4];
        }
        running.recent = recent[0];
        running.end_block();
    }
    for (&value, output) in rest.iter().zip(last) {
        running.recent = O::combine(running.recent, value);
        output.set(running.value());
    }
}

#[inline(never)]
fn total<O: Operator>(values: &[O::Value]) -> O::Value {
    const LANES: usize = 16;
    let mut running = Running::<O>::from(O::IDENTITY);
    let (rows, rest) = values.as_chunks::<LANES>();
    for block in rows.chunks(BLOCK) {
        let each = |lanes: [O::Value; LANES], row: &[O::Value; LANES]| {
            from_fn(|lane| O::combine(lanes[lane], row[lane]))
        };
        let lanes = block.iter().fold([O::IDENTITY; LANES], each);
        running.recent = lanes.into_iter().fold(running.recent, O::combine);
        running.end_block();
    }
    running.recent = rest.iter().copied().fold(running.recent, O::combine);
    running.value()
}
