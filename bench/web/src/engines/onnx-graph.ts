// Writes a workload as an ONNX model, for ONNX Runtime. The numbers are onnx.proto's field numbers.

import type { Compute, Input, Ops } from "../engine.js";

type Bytes = number[];

const FLOAT = 1;
const INT64 = 7;

const varint = (value: number): Bytes => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
const integer = (field: number, value: number): Bytes => [...varint(field * 8), ...varint(value)];
const nested = (field: number, ...parts: Bytes[]): Bytes => [...varint(field * 8 + 2), ...varint(parts.flat().length), ...parts.flat()];
const text = (field: number, value: string): Bytes => nested(field, [...new TextEncoder().encode(value)]);

function port(field: number, name: string, shape?: number[]): Bytes {
  const dims = shape ? nested(2, ...shape.map((length) => nested(1, integer(1, length)))) : [];
  return nested(field, text(1, name), nested(2, nested(1, integer(1, FLOAT), dims)));
}

/** The model, whose inputs are called `in0`, `in1` and so on. */
export function toOnnx(compute: Compute, inputs: Input[]): Uint8Array {
  const graph: Bytes[] = [];

  /** A value's name, a float, or a list of integers. */
  function named(value: string | number | number[]): string {
    if (typeof value === "string") return value;
    const name = `constant${graph.length}`;
    const isList = Array.isArray(value);
    const data = isList ? BigInt64Array.from(value, (item) => BigInt(item)) : Float32Array.of(value);
    const raw = nested(9, [...new Uint8Array(data.buffer)]);
    graph.push(nested(5, isList ? integer(1, value.length) : [], integer(2, isList ? INT64 : FLOAT), text(8, name), raw));
    return name;
  }

  const op = (operator: string) => (...operands: (string | number | number[])[]): string => {
    const sources = operands.map((operand) => text(1, named(operand)));
    const name = `value${graph.length}`;
    graph.push(nested(1, ...sources, text(2, name), text(4, operator)));
    return name;
  };

  const ops: Ops<string> = {
    add: op("Add"), sub: op("Sub"), mul: op("Mul"), div: op("Div"), sqrt: op("Sqrt"), log: op("Log"), exp: op("Exp"),
    tanh: op("Tanh"), matmul: op("MatMul"), reshape: op("Reshape"), softmax: op("Softmax"),
    sumRows: (x) => op("ReduceSum")(x, [-1]),
  };
  const outputs = compute(ops, ...inputs.map((_, at) => `in${at}`));
  graph.push(...inputs.map(({ shape }, at) => port(11, `in${at}`, shape)), ...outputs.map((name) => port(12, name)));
  const [irVersion, opset] = [integer(1, 8), nested(8, integer(2, 17))];
  return Uint8Array.from([irVersion, opset, nested(7, text(2, "workload"), ...graph)].flat());
}
