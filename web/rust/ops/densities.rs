//! Log densities, and the likelihoods of regressions.

use super::*;

ops! {
    in stats;
    normal_logpdf(x: Tensor, loc: Operand, scale: Operand);
    bernoulli_logit_glm_lpmf(y: Tensor, x: Tensor, alpha: Operand, beta: Tensor);
    poisson_log_glm_lpmf(y: Tensor, x: Tensor, alpha: Operand, beta: Tensor);
    normal_id_glm_lpdf(y: Tensor, x: Tensor, alpha: Operand, beta: Tensor, sigma: Operand);
}
