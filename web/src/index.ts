// `warpweft`: the whole package.

export * from "./lite.js";
export * as linalg from "./generated/linalg-full.js";
export * as stats from "./generated/stats-full.js";
export * as onnx from "./onnx.js";
export * as safetensors from "./safetensors.js";
export type { DownloadOptions } from "./download.js";
