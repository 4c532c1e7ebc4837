//! Sorting, searching, unique values and sets.

use warpweft::{
    Deferred, SearchsortedOptions, Side, SortOptions, TopkOptions, UniqueAll, UniqueCounts,
    UniqueInverse,
};

use super::*;

types! {
    enum Side { "left" => Left, "right" => Right };
    struct UniqueCounts { values, counts };
    struct UniqueInverse { values, inverse_indices };
    struct UniqueAll { values, indices, inverse_indices, counts };
}

ops! {
    sort(x: Tensor; axis: isize, descending: bool) => x.sort_with(axis.unwrap_or(-1), with!(SortOptions::new(); descending));
    argsort(x: Tensor; axis: isize, descending: bool) => x.argsort_with(axis.unwrap_or(-1), with!(SortOptions::new(); descending));
    sort_by_key(keys: Tensor, values: Tensor; axis: isize, descending: bool) -> (Tensor, Tensor) => keys.sort_by_key_with(values, axis.unwrap_or(-1), with!(SortOptions::new(); descending));
    topk(x: Tensor, k: usize; axis: isize, largest: bool) -> (Tensor, Tensor) => x.topk_with(k, axis.unwrap_or(-1), with!(TopkOptions::new(); largest));
    searchsorted(sorted: Tensor, values: Operand; side: Side, sorter: Tensor) => sorted.searchsorted_with(values, with!(SearchsortedOptions::new(); side, sorter));
    unique_values(x: Tensor) -> Deferred<Tensor>;
    unique_counts(x: Tensor) -> Deferred<UniqueCounts>;
    unique_inverse(x: Tensor) -> Deferred<UniqueInverse>;
    unique_all(x: Tensor) -> Deferred<UniqueAll>;
    isin(x: Tensor, candidates: Tensor);
    union1d(x: Tensor, other: Tensor) -> Deferred<Tensor>;
    intersect1d(x: Tensor, other: Tensor) -> Deferred<Tensor>;
    setdiff1d(x: Tensor, other: Tensor) -> Deferred<Tensor>;
}
