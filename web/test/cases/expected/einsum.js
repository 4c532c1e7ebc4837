export default {
  einsum: async (ww, text, ...operands) => ww.einsum(String.fromCharCode(...(await text.data())), ...operands),
  kron: (ww, x, y) => ww.kron(x, y),
};
