//! The dispatches of `pass.wgsl` for forward transforms of one length.

use warpweft_core::routine::Lines;

use super::factors::{LARGE_TILE, LEAST_COLUMNS, TILE, packed_radices};
use super::{COMPLEX_BYTES, ROOTS, float, unit_angle};
use crate::{Job, Slot, WORKGROUP};

const PASS: &str = include_wgsl!("../../../wgsl/fft/pass.wgsl");
const BUTTERFLIES: &str = include_wgsl!("../../../wgsl/fft/butterflies.wgsl");
const TABLE: &str = include_wgsl!("../../../wgsl/fft/table.wgsl");

const REAL_SOURCE: &str =
    "alias Source = f32;\nfn widen(x: f32) -> vec2<f32> { return vec2(x, 0.0); }";
const COMPLEX_SOURCE: &str =
    "alias Source = vec2<f32>;\nfn widen(z: vec2<f32>) -> vec2<f32> { return z; }";
const REAL_SINK: &str = "alias Sink = f32;\nfn narrow(z: vec2<f32>) -> f32 { return z.x; }";
const COMPLEX_SINK: &str =
    "alias Sink = vec2<f32>;\nfn narrow(z: vec2<f32>) -> vec2<f32> { return z; }";

/// The fewest invocations that go down a contiguous column together: 128 bytes of it.
const LEAST_ROW_LANES: u64 = 16;

/// What a pass reads. The fields are those of the shader's parameters.
#[derive(Clone, Copy)]
pub struct Source {
    pub slot: Slot,
    pub start: u64,
    pub length: u64,
    pub points: u64,
    pub is_real: bool,
    pub is_half: bool,
    pub sign: f64,
    pub weights: Option<Slot>,
}

/// What a pass writes.
#[derive(Clone, Copy)]
pub struct Sink {
    pub slot: Slot,
    pub start: u64,
    pub length: u64,
    pub is_real: bool,
    pub scale: [f64; 2],
    pub weights: Option<Slot>,
}

impl Source {
    /// Complex lines, read as they are.
    pub fn plain(slot: Slot, length: u64) -> Source {
        let (is_real, is_half) = (false, false);
        Source {
            slot,
            start: 0,
            length,
            points: length,
            is_real,
            is_half,
            sign: 1.0,
            weights: None,
        }
    }
}

impl Sink {
    /// Complex lines, written as they are.
    pub fn plain(slot: Slot, length: u64) -> Sink {
        Sink { slot, start: 0, length, is_real: false, scale: [1.0; 2], weights: None }
    }
}

pub struct Passes {
    pub job: Job,
    spans: Vec<u64>,
    tables: Vec<(u64, Slot)>,
    /// Two buffers that take turns to hold partial results, each made when first needed.
    spares: [Option<Slot>; 2],
    spare_bytes: u64,
}

impl Passes {
    pub fn new(spans: Vec<u64>, spare_bytes: u64) -> Passes {
        Passes { job: Job::default(), spans, tables: Vec::new(), spares: [None; 2], spare_bytes }
    }

    fn spare(&mut self, turn: usize) -> Slot {
        *self.spares[turn % 2].get_or_insert_with(|| self.job.scratch(self.spare_bytes))
    }

    /// The spare buffer in which a transform that starts from neither may end.
    pub fn spare_after_transform(&mut self) -> Slot {
        self.spare(self.spans.len() - 1)
    }

    fn table(&mut self, span: u64) -> Result<Slot, String> {
        if let Some(&(_, table)) = self.tables.iter().find(|(known, _)| *known == span) {
            return Ok(table);
        }
        let table = self.job.scratch(2 * span * COMPLEX_BYTES);
        let shader = self.job.shader([TABLE, ROOTS].join("\n"), 0, 1);
        let parameters = [span, packed_radices(span), unit_angle(span)];
        self.job.dispatch(shader, span.div_ceil(WORKGROUP), &[table], &parameters)?;
        self.tables.push((span, table));
        Ok(table)
    }

    /// Adds every pass of a transform of `lines`, whose length is the product of the spans.
    pub fn transform(
        &mut self,
        lines: Lines,
        mut source: Source,
        sink: Sink,
    ) -> Result<(), String> {
        let first_turn = usize::from(self.spares[0] == Some(source.slot));
        let (mut done, last) = (1, self.spans.len() - 1);
        for turn in 0..last {
            let (spare, span) = (self.spare(first_turn + turn), self.spans[turn]);
            self.pass(lines, span, done, source, Sink::plain(spare, lines.length))?;
            source = Source::plain(spare, lines.length);
            done *= span;
        }
        self.pass(lines, self.spans[last], done, source, sink)
    }

    fn pass(
        &mut self,
        Lines { outer, length, inner }: Lines,
        span: u64,
        done: u64,
        source: Source,
        sink: Sink,
    ) -> Result<(), String> {
        let table = self.table(span)?;
        let (rest, order) = (length / span, length / done);
        let columns = outer * rest * inner;
        let tile = if span > TILE { LARGE_TILE } else { TILE };
        let tile_columns = (1 << (tile / span).ilog2()).min(columns.next_power_of_two());
        let walk = |row_stride: u64| walk_code(span, tile_columns, row_stride);
        let shape = [span, packed_radices(span), rest, done, inner, columns];
        let stages = [tile_columns.ilog2().into(), order, unit_angle(order)];
        let reading = [
            source.start,
            source.length,
            source.points,
            source.is_half.into(),
            source.weights.is_some().into(),
            float(source.sign),
            walk(rest * inner),
        ];
        let writing = [
            sink.start,
            sink.length,
            sink.weights.is_some().into(),
            float(sink.scale[0]),
            float(sink.scale[1]),
            walk(done * inner),
        ];
        let widen = if source.is_real { REAL_SOURCE } else { COMPLEX_SOURCE };
        let narrow = if sink.is_real { REAL_SINK } else { COMPLEX_SINK };
        let size = format!("const TILE = {tile}u;");
        let shader =
            self.job.shader([PASS, BUTTERFLIES, ROOTS, widen, narrow, &size].join("\n"), 4, 1);
        // The table stands in for weights that are not read.
        let weights = [source.weights, sink.weights].map(|weights| weights.unwrap_or(table));
        let buffers = [source.slot, table, weights[0], weights[1], sink.slot];
        let parameters = [&shape[..], &stages, &reading, &writing].concat();
        self.job.dispatch(shader, columns.div_ceil(tile_columns), &buffers, &parameters)
    }
}

/// The `code` for `plan_walk`, where a column's rows are `row_stride` apart in memory.
fn walk_code(span: u64, tile_columns: u64, row_stride: u64) -> u64 {
    let is_down = row_stride.min(tile_columns) < LEAST_COLUMNS;
    let row_lanes = (WORKGROUP / tile_columns).max(LEAST_ROW_LANES.min(span.next_power_of_two()));
    let lanes = if is_down { row_lanes } else { tile_columns.min(WORKGROUP) };
    u64::from(lanes.ilog2()) << 1 | u64::from(is_down)
}
