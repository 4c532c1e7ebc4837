export default {
  sort: (ww, x) => ww.sort(x),
  argsort: (ww, x) => ww.argsort(x),
  sort_down_columns: (ww, x) => ww.sort(x, { axis: 0, descending: true }),
  argsort_down_columns: (ww, x) => ww.argsort(x, { axis: 0, descending: true }),
  top_two_of_columns: (ww, x) => ww.topk(x, 2, { axis: 0 }),
  least_three: (ww, x) => ww.topk(x, 3, { largest: false }),
  sort_by_key: (ww, keys, values) => ww.sortByKey(keys, values),
  sort_rows_by_key_down: (ww, keys, rows) => ww.sortByKey(keys, rows, { axis: 0, descending: true }),
  searchsorted: (ww, sorted, values) => ww.searchsorted(sorted, values),
  searchsorted_right_with_sorter: (ww, x, values, sorter) => ww.searchsorted(x, values, { side: "right", sorter }),
};
