const parts = (a) => [a.data, a.indices, a.indptr, a.toCoo().row];

export default {
  coo: async ({ sparse }, data, row, col, { shape }) => parts((await sparse.coo(data, row, col, shape)).toCsr()),
  csr: async ({ sparse }, data, indices, indptr, { shape }) => parts(await sparse.csr(data, indices, indptr, shape)),
  from_dense: async ({ sparse }, dense) => parts(await sparse.fromDense(dense)),
  transposed: async ({ sparse }, dense) => {
    const a = sparse.transpose((await sparse.fromDense(dense)).toCoo());
    return [sparse.toDense(a), a.col];
  },
  matmul: async ({ sparse }, dense, x) => sparse.matmul(await sparse.fromDense(dense), x),
  cg: async ({ sparse }, dense, b) => sparse.cg(await sparse.fromDense(dense), b),
  cg_from: async ({ sparse }, dense, b, x0) => sparse.cg(await sparse.fromDense(dense), b, { x0, rtol: 1e-6, maxiter: 50 }),
};
