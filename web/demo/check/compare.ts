// Decides whether the GPU's result agrees with the CPU's.

export type Values = ArrayLike<number | bigint>;

/**
 * How far two floats may differ. Each backend is within a few units in the last place of the truth, and
 * a GPU may flush subnormals, which `absolute` covers. Types that are not here must match exactly.
 */
export const TOLERANCES: Partial<Record<string, { relative: number; absolute: number }>> = {
  f32: { relative: 1e-5, absolute: 2 ** -126 },
  f16: { relative: 2 ** -10, absolute: 2 ** -14 },
  bf16: { relative: 2 ** -7, absolute: 2 ** -126 },
};

/** Says how the results differ, or gives `undefined` if they agree. */
export function difference(dtype: string, gpu: Values, cpu: Values): string | undefined {
  if (gpu.length !== cpu.length)
    return `${String(gpu.length)} elements on the GPU, ${String(cpu.length)} on the CPU`;
  const tolerance = TOLERANCES[dtype];
  const agrees = (at: number) => {
    if (gpu[at] === cpu[at] || Object.is(gpu[at], cpu[at])) return true;
    const [got, expected] = [Number(gpu[at]), Number(cpu[at])];
    if (!tolerance || !Number.isFinite(expected)) return false;
    return Math.abs(got - expected) <= tolerance.absolute + tolerance.relative * Math.abs(expected);
  };
  const wrong = Array.from(cpu, (_, at) => at).filter((at) => !agrees(at));
  const [first] = wrong;
  if (first === undefined) return undefined;
  const example = `element ${String(first)} is ${String(gpu[first])} on the GPU, ${String(cpu[first])} on the CPU`;
  return `${String(wrong.length)} of ${String(cpu.length)} differ; ${example}`;
}
