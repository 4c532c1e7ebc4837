//! Functions with f(0) = 0 whose formulas hide that from the graph, which would lose a band.

use crate::Tensor;

#[rustfmt::skip]
const KEEP_ZERO: &[&str] = &[
    "abs", "asin", "asinh", "atan", "atanh", "copysign", "erfinv", "expm1", "gelu", "gelu_tanh",
    "hard_swish", "log1p", "mish", "sign", "silu", "sin", "sinh", "sqrt", "tan", "tanh",
];

impl Tensor {
    /// Gives this result of the function `name` of `x` the band of `x`, if it keeps zeros.
    pub(crate) fn with_band_after(self, name: &str, x: &Tensor) -> Tensor {
        match x.node().map(|x| x.band()) {
            Ok(band) if !band.is_full() && KEEP_ZERO.contains(&name) => {
                Tensor::new(self.into_node().map(|result| result.known_within(band)))
            }
            _ => self,
        }
    }
}
