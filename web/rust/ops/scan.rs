//! Running folds, linear recurrences, and the ops that pick by a mask.

use warpweft::{Deferred, RecurrenceOptions, ScanOptions};

use super::*;

ops! {
    /// The running sum along `axis`, or along the flattened tensor. Booleans and narrow integers widen to 32 bits.
    cumsum(x: Tensor; axis: isize, exclusive: bool, reverse: bool, include_initial: bool, keys: Tensor, dtype: DType) => flat_unless(axis, x).cumsum_with(axis.unwrap_or(0), with!(ScanOptions::new(); exclusive, reverse, include_initial, keys, dtype));
    /// The running product along `axis`, or along the flattened tensor. Booleans and narrow integers widen to 32 bits.
    cumprod(x: Tensor; axis: isize, exclusive: bool, reverse: bool, include_initial: bool, keys: Tensor, dtype: DType) => flat_unless(axis, x).cumprod_with(axis.unwrap_or(0), with!(ScanOptions::new(); exclusive, reverse, include_initial, keys, dtype));
    /// The least value so far along `axis`, or along the flattened tensor. It is NaN from the first NaN on.
    cummin(x: Tensor; axis: isize, exclusive: bool, reverse: bool, include_initial: bool, keys: Tensor, dtype: DType) => flat_unless(axis, x).cummin_with(axis.unwrap_or(0), with!(ScanOptions::new(); exclusive, reverse, include_initial, keys, dtype));
    /// The greatest value so far along `axis`, or along the flattened tensor. It is NaN from the first NaN on.
    cummax(x: Tensor; axis: isize, exclusive: bool, reverse: bool, include_initial: bool, keys: Tensor, dtype: DType) => flat_unless(axis, x).cummax_with(axis.unwrap_or(0), with!(ScanOptions::new(); exclusive, reverse, include_initial, keys, dtype));
    /// The array API's name for `cumsum`.
    cumulative_sum(x: Tensor; axis: isize, include_initial: bool, dtype: DType) => flat_unless(axis, x).cumsum_with(axis.unwrap_or(0), with!(ScanOptions::new(); include_initial, dtype));
    /// The array API's name for `cumprod`.
    cumulative_prod(x: Tensor; axis: isize, include_initial: bool, dtype: DType) => flat_unless(axis, x).cumprod_with(axis.unwrap_or(0), with!(ScanOptions::new(); include_initial, dtype));
    /// Solves `y[i] = factors[i] * y[i - 1] + x[i]` along `axis`, which is the last by default.
    linear_recurrence(x: Tensor, factors: Operand; axis: isize, initial: Operand, reverse: bool) => x.linear_recurrence_with(factors, axis.unwrap_or(-1), with!(RecurrenceOptions::new(); initial, reverse));

    count_nonzero(x: Tensor; axis: Axes, keepdims: bool) => x.count_nonzero(over(axis, keepdims));
    nonzero(x: Tensor) -> Deferred<Vec<Tensor>>;
    flatnonzero(x: Tensor) -> Deferred<Tensor>;
    argwhere(x: Tensor) -> Deferred<Tensor>;
    compress(x: Tensor, condition: Tensor; axis: isize) -> Deferred<Tensor> => flat_unless(axis, x).compress(condition, axis.unwrap_or(0));
    masked_select(x: Tensor, mask: Tensor) -> Deferred<Tensor> => x.masked_select(mask);
}
