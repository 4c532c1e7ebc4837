// `sparse`: matrices that hold only their entries, products with them, and conjugate gradients.

import * as rows from "./generated/sparse.js";
import { refusal } from "./host.js";
import { keep } from "./scope.js";
import type { Tensor } from "./tensor.js";
import type { Indices } from "./types.js";

/** The values, their columns, where each row starts, and their rows. */
type Parts = readonly [Tensor, Tensor, Tensor, Tensor];
type Sides = readonly [number, number];

export interface CgOptions {
  /** The first guess, in place of zeros. */
  x0?: Tensor;
  /** The norm of the residual to stop at, as a share of that of `b`: 1e-5 by default. */
  rtol?: number;
  /** A norm of the residual that is small enough whatever `b` is. */
  atol?: number;
  /** The most iterations: ten for each row by default. */
  maxiter?: number;
}

/**
 * A sparse matrix, whose entries are in row-major order with no place twice. No `scope` frees it
 * or its tensors: call `dispose`, or declare it with `using`.
 */
export abstract class Matrix implements Disposable {
  /** @internal */
  readonly parts: Parts;
  readonly shape: Sides;

  /** @internal */
  constructor(parts: Parts, shape: Sides) {
    for (const part of parts) keep(part);
    this.parts = parts;
    this.shape = Object.freeze([shape[0], shape[1]] as const);
  }

  /** Each entry's value. */
  get data(): Tensor {
    return this.parts[0];
  }

  /** The number of entries. */
  get nnz(): number {
    return this.data.size;
  }

  /** The same entries under new handles, so that either matrix can be disposed of alone. */
  #shared(): Parts {
    const [data, indices, indptr, row] = this.parts;
    return [data.flatten(), indices.flatten(), indptr.flatten(), row.flatten()];
  }

  /** The same matrix by compressed rows. Nothing is copied. */
  toCsr(): Csr {
    return new Csr(this.#shared(), this.shape);
  }

  /** The same matrix by coordinates. Nothing is copied. */
  toCoo(): Coo {
    return new Coo(this.#shared(), this.shape);
  }

  /** The matrix with its zeros. */
  toDense(): Tensor {
    return toDense(this);
  }

  /** The transpose. It sorts the entries, so keep it if it is needed again. */
  transpose(): this {
    return transpose(this);
  }

  /** The product with a dense vector or matrix. */
  matmul(dense: Tensor): Tensor {
    return matmul(this, dense);
  }

  dispose(): void {
    for (const part of this.parts) part.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** A matrix in compressed sparse row form. {@link csr} and {@link fromDense} make one. */
export class Csr extends Matrix {
  /** Each entry's column. */
  get indices(): Tensor {
    return this.parts[1];
  }

  /** Where each row's entries start, and last their number. */
  get indptr(): Tensor {
    return this.parts[2];
  }
}

/** A matrix as values with their rows and columns. {@link coo} makes one. */
export class Coo extends Matrix {
  /** Each entry's row. */
  get row(): Tensor {
    return this.parts[3];
  }

  /** Each entry's column. */
  get col(): Tensor {
    return this.parts[1];
  }
}

function unpacked(op: string, a: unknown): [Parts, Sides] {
  if (!(a instanceof Matrix)) throw refusal(`sparse.${op}`, "a", a, "a sparse matrix");
  return [a.parts, a.shape];
}

/** A matrix from compressed rows. The indices are checked, and duplicates summed. */
export function csr(data: Tensor, indices: Indices, indptr: Indices, shape: Sides): Promise<Csr> {
  const [parts, sides] = [rows.csr(data, indices, indptr, shape), [shape[0], shape[1]] as const];
  return parts.then((ready) => new Csr(ready, sides));
}

/** A matrix from coordinates in any order. The indices are checked, and duplicates summed. */
export function coo(data: Tensor, row: Indices, col: Indices, shape: Sides): Promise<Coo> {
  const [parts, sides] = [rows.coo(data, row, col, shape), [shape[0], shape[1]] as const];
  return parts.then((ready) => new Coo(ready, sides));
}

/** The elements of a matrix that are not zero. */
export function fromDense(dense: Tensor): Promise<Csr> {
  const [parts, sides] = [rows.fromDense(dense), dense.shape as Sides];
  return parts.then((ready) => new Csr(ready, sides));
}

/** The matrix with its zeros. */
export function toDense(a: Matrix): Tensor {
  return rows.toDense(...unpacked("toDense", a));
}

/** The transpose, in the form that `a` has. */
export function transpose<Form extends Matrix>(a: Form): Form {
  const parts = rows.transpose(...unpacked("transpose", a));
  const sides = [a.shape[1], a.shape[0]] as const;
  const result: Matrix = a instanceof Coo ? new Coo(parts, sides) : new Csr(parts, sides);
  return result as Form;
}

/** The product with a dense vector or matrix. It reads nothing back. */
export function matmul(a: Matrix, dense: Tensor): Tensor {
  return rows.matmul(...unpacked("matmul", a), dense);
}

/**
 * Solves `a x = b` by conjugate gradients, for a symmetric or Hermitian matrix that is positive
 * definite. It rejects if the iteration does not converge.
 */
export function cg(a: Matrix, b: Tensor, options: CgOptions = {}): Promise<Tensor> {
  return rows.cg(...unpacked("cg", a), b, options);
}
