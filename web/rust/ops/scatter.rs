//! Writing by index, reductions by key and histograms.

use warpweft::{
    BincountOptions, Bins, Combine, HistogramOptions, IndexMode, PutOptions, SliceItem,
};

use super::*;

types! {
    enum Combine { "set" => Set, "add" => Add, "multiply" => Multiply, "min" => Min, "max" => Max };
    union Bins "a number of bins or a tensor of edges" = usize | Tensor;
}

ops! {
    put(x: Tensor, indices: Indices, values: Operand; axis: isize, combine: Combine, mode: IndexMode) => put(x, indices, values, axis, with!(PutOptions::new(); combine, mode));
    put_along_axis(x: Tensor, indices: Tensor, values: Operand; axis: isize, combine: Combine, mode: IndexMode) => x.put_along_axis_with(indices, values, axis.unwrap_or(-1), with!(PutOptions::new(); combine, mode));
    /// A copy with `values` in a slice, as NumPy's `x[0, 1:-1] = 5` would make: `x.sliceAssign([0, "1:-1"], 5)`.
    slice_assign(x: Tensor, items: Vec<SliceItem>, values: Operand);
    bincount(x: Tensor, length: usize; weights: Tensor) => x.bincount_with(length, with!(BincountOptions::new(); weights));
    segment_sum(x: Tensor, ids: Indices, segments: usize);
    segment_prod(x: Tensor, ids: Indices, segments: usize);
    segment_min(x: Tensor, ids: Indices, segments: usize);
    segment_max(x: Tensor, ids: Indices, segments: usize);
    histogram(x: Tensor; bins: Bins, range: Pair<f64>, weights: Tensor, density: bool) -> (Tensor, Tensor) => x.histogram_with(bins.unwrap_or(10.into()), with!(ranged(range); weights, density));
}

/// With no axis, NumPy's `put` indexes the flattened array and keeps the shape.
fn put(
    x: Tensor,
    indices: Indices,
    values: Operand,
    axis: Option<isize>,
    options: PutOptions,
) -> Tensor {
    let shape = x.shape();
    let result = flat_unless(axis, x).put_with(indices, values, axis.unwrap_or(0), options);
    shape.map_or_else(Tensor::from, |shape| result.reshape(shape))
}

fn ranged(range: Option<(f64, f64)>) -> HistogramOptions {
    range.into_iter().fold(HistogramOptions::new(), |options, (low, high)| options.range(low, high))
}
