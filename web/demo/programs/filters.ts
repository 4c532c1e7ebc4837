import * as ww from "warpweft";

const { image, fft } = ww;
type Filter = (rgb: ww.Tensor, r: number) => ww.Tensor;

export const FILTERS = {
  None: (rgb) => rgb,
  Blur: (rgb, r) => image.gaussianFilter(rgb, r),
  Sharpen: (rgb, r) => rgb.mul(2).sub(image.gaussianFilter(rgb, r)),
  Edges(rgb, r) {
    const soft = image.gaussianFilter(rgb, r / 2);
    return image.sobel(soft, 0).hypot(image.sobel(soft, 1));
  },
  Median: (rgb, r) => image.medianFilter(rgb, r + 1),
  Smooth: (rgb, r) => image.bilateralFilter(rgb, r / 2, 0.3),
  Dilate: (rgb, r) => image.dilate(rgb, 2 * r + 1),
} satisfies Record<string, Filter>;

// The strength of each frequency, with the lowest in the middle.
export function spectrum(rgb: ww.Tensor) {
  const waves = fft.fft2(image.rgbToGray(rgb));
  return fft.fftshift(waves.abs()).add(1e-6).log();
}
