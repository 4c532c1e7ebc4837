// What the declarations must allow and refuse, as a user's compiler sees them.

import * as ww from "warpweft";
import * as lite from "warpweft/lite";

const x: ww.Tensor = ww.tensor([[1, 2]], { dtype: "u8" });
const step = ww.compile((a, b) => [a.add(b), ww.subtract(1, b)]);
const [first, second]: [ww.Tensor, ww.Tensor] = step(x, 2);
const one: ww.Tensor = ww.compile((a) => a.exp())(first);
const kept: { y: ww.Tensor } = ww.scope(() => ({ y: ww.var(second, { axis: [0], keepdims: true }) }));
using sliced = one.slice(0, "1:-1", null, "...", [0, null, 2]);
export const results = [kept, sliced.shape[0], ww.arange(3, { dtype: "f32" }), lite.zeros([1]), await ww.onnx.load("m.onnx")];
const [top, where]: [ww.Tensor, ww.Tensor] = x.topk(1);
const { inverseIndices } = await top.uniqueInverse();
const length: number = ww.fft.nextFastLen(7);
export const more = [where, inverseIndices, ww.fft.fft(x, { n: length, norm: "ortho" }).mul({ re: 0, im: 1 })];
const slope: ww.Tensor = ww.grad(ww.grad((w) => w.pow(3)))(one);
const loss = ww.valueAndGrad(([w, b]: [ww.Tensor, ww.Tensor], rate: number) => w.add(b).mul(rate));
const [value, [byW, byB]] = loss([first, second], 2);
const [squares, pullback] = ww.vjp((w) => w.square(), one);
const rounded = ww.customVjp((w) => w.round(), (w, result, cotangent) => cotangent);
using matrix = await ww.sparse.fromDense(one);
export const slopes: ww.Tensor[] = [slope, value, byW, byB, pullback(squares), rounded(one), matrix.transpose().indptr];
export const factors: ww.Tensor[] = [ww.linalg.qr(one, { mode: "complete" }).q, ww.stats.multiNormalCholeskyLpdf(one, 0, one)];

// @ts-expect-error: there is no such norm
ww.fft.fft(x, { norm: "none" });
// @ts-expect-error: the shape depends on data, so it must be awaited
x.uniqueValues().sum();
// @ts-expect-error: the axis goes in the options
x.sum(1);
// @ts-expect-error: there is no such option
x.sum({ axes: 1 });
// @ts-expect-error: there is no such type
x.astype("float32");
// @ts-expect-error: a slice needs a colon
x.slice("1");
// @ts-expect-error: the function takes two arguments
step(x);
// @ts-expect-error: the function takes a rate too
loss([first, second]);
// @ts-expect-error: lite has no linear algebra
void lite.linalg;
// @ts-expect-error: nor the density that needs it
void lite.stats.multiNormalCholeskyLpdf;
// @ts-expect-error: lite has no ONNX
void lite.onnx;
// @ts-expect-error: nor safetensors
void lite.safetensors;
