// `warpweft`: the whole package.

export * from "./lite.js";
export * as onnx from "./onnx.js";
export type { DownloadOptions } from "./download.js";
