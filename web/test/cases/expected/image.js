const TURN = [
  [0.8125, 0.40625, -2.09375],
  [-0.34375, 1.125, 1.28125],
];

const corner = (ww) => ({ footprint: ww.tensor([[1, 0, 0], [1, 1, 0]]) });

export default {
  gaussian_filter: (ww, x) => ww.image.gaussianFilter(x, 0.8),
  gaussian_wide: (ww, x) => ww.image.gaussianFilter(x, [5, 0], { truncate: 3, mode: "mirror" }),
  gaussian_constant: (ww, x) => ww.image.gaussianFilter(x, 1, { mode: "constant", cval: 0.5 }),
  sobel: (ww, x) => ww.image.sobel(x, 1),
  sobel_down: (ww, x) => ww.image.sobel(x, 0, { mode: "wrap" }),
  median_filter: (ww, x) => ww.image.medianFilter(x, 3),
  median_five: (ww, x) => ww.image.medianFilter(x, 5, { mode: "nearest" }),
  median_even: (ww, x) => ww.image.medianFilter(x, [2, 4], { mode: "constant", cval: 0.25 }),
  median_large: (ww, x) => ww.image.medianFilter(x, [3, 6]),
  erode: (ww, x) => ww.image.erode(x, [2, 5]),
  dilate: (ww, x) => ww.image.dilate(x, [4, 3]),
  erode_footprint: (ww, x) => ww.image.erode(x, [2, 3], corner(ww)),
  dilate_footprint: (ww, x) => ww.image.dilate(x, [2, 3], corner(ww)),
  bilateral_filter: (ww, x) => ww.image.bilateralFilter(x, 0.6, 0.3),
  bilateral_bytes: (ww, x) => ww.image.bilateralFilter(x, 2, 90, { radius: 1, mode: "nearest" }),
  resize: (ww, x) => ww.image.resize(x, [3, 11]),
  resize_cubic: (ww, x) => ww.image.resize(x, [11, 3], { interpolation: "bicubic" }),
  resize_aliased: (ww, x) => ww.image.resize(x, [3, 4], { antialias: false }),
  resize_nearest: (ww, x) => ww.image.resize(x, [3, 10], { interpolation: "nearest" }),
  affine_transform: (ww, x) => ww.image.affineTransform(x, TURN),
  affine_nearest: (ww, x) =>
    ww.image.affineTransform(x, TURN, { mode: "wrap", interpolation: "nearest", outputShape: [20, 3] }),
  affine_reflect: (ww, x) => ww.image.affineTransform(x, TURN, { mode: "reflect" }),
  equalize_hist: (ww, x) => ww.image.equalizeHist(x),
  rgb_to_gray: (ww, x) => ww.image.rgbToGray(x),
  gray_to_rgb: (ww, x) => ww.image.grayToRgb(x),
  rgb_to_hsv: (ww, x) => ww.image.rgbToHsv(x),
  hsv_to_rgb: (ww, x) => ww.image.hsvToRgb(x),
  rgb_to_ycbcr: (ww, x) => ww.image.rgbToYcbcr(x),
  ycbcr_to_rgb: (ww, x) => ww.image.ycbcrToRgb(x),
};
