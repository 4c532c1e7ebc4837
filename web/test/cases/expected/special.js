export default {
  erfc: (ww, x) => ww.special.erfc(x),
  erfinv: (ww, x) => ww.special.erfinv(x),
  lgamma: (ww, x) => ww.special.lgamma(x),
  digamma: (ww, x) => ww.special.digamma(x),
};
