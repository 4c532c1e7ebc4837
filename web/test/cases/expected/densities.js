export default {
  normal_logpdf: ({ stats }, x, loc, scale) => stats.normalLogpdf(x, loc, scale),
  bernoulli_glm: ({ stats }, y, x, alpha, beta) => stats.bernoulliLogitGlmLpmf(y, x, alpha, beta),
  poisson_glm: ({ stats }, y, x, alpha, beta) => stats.poissonLogGlmLpmf(y, x, alpha, beta),
  normal_glm: ({ stats }, y, x, alpha, beta, sigma) => stats.normalIdGlmLpdf(y, x, alpha, beta, sigma),
};
