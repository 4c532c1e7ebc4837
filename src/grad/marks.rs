//! Rules that take the place of the ones derived from a value's ops.
//!
//! Outside a function that is being differentiated, marking a value does nothing.

use std::sync::Arc;

use warpweft_core::Site;
use warpweft_core::graph::{Mark, Node};

use super::tape::BITS;
use super::tensors::{Tensors, from_list, into_list};
use crate::ops::complex::arithmetic::each_part;
use crate::scope::{current_site, op, site_of};
use crate::{Result, Shareable, Tensor};

/// The derivative of `y = f(x)`, from `x` and `y`.
pub(crate) type Slope = fn(&Tensor, &Tensor) -> Tensor;
/// The derivatives of `y = f(a, b)` by `a` and by `b`, from `a`, `b` and `y`.
pub(crate) type Slopes = [fn(&Tensor, &Tensor, &Tensor) -> Tensor; 2];

pub(super) trait Backward:
    Fn(Vec<Tensor>, Tensor, Tensor) -> Vec<Tensor> + Shareable
{
}
impl<F: Fn(Vec<Tensor>, Tensor, Tensor) -> Vec<Tensor> + Shareable> Backward for F {}

/// What a mark holds. The marked node's inputs are the value, and then the rule's operands.
pub(super) enum Rule {
    /// The value is a constant.
    Stop,
    /// This call has no gradient, for this reason.
    Missing(Site, &'static str),
    Slope(Slope),
    Slopes(Slopes),
    /// The user's rule, made by this call.
    Custom(Site, Arc<dyn Backward>),
}

impl Rule {
    pub fn of(mark: &Mark) -> &Rule {
        mark.get().expect("every mark holds a rule")
    }
}

/// The same values, which [`grad`](crate::grad) takes to be constants.
///
/// ```
/// # use warpweft::*;
/// let slope = grad(|x: Tensor| &x * stop_gradient(&x))(Tensor::from(3.0f32));
/// assert_eq!(slope.item::<f32>()?, 3.0);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "detach")]
#[track_caller]
pub fn stop_gradient(x: impl Into<Tensor>) -> Tensor {
    x.into().stop_gradient()
}

impl Tensor {
    /// [`stop_gradient`], for the middle of a formula.
    #[track_caller]
    pub(crate) fn stop_gradient(&self) -> Tensor {
        op("stop_gradient", || match self.is_differentiated() && self.is_complex() {
            true => each_part(self, Tensor::stop_gradient),
            false => self.clone().ruled([], || Rule::Stop),
        })
    }

    /// Whether it depends on an argument of a function that is being differentiated.
    pub(crate) fn is_differentiated(&self) -> bool {
        self.node().is_ok_and(Node::is_differentiated)
    }

    pub(super) fn ruled<const N: usize>(
        self,
        operands: [&Tensor; N],
        rule: impl FnOnce() -> Rule,
    ) -> Tensor {
        match self.is_differentiated() {
            true => Tensor::new(marked(&self, &operands, rule())),
            false => self,
        }
    }

    /// Gives this elementwise function of `x`, of its shape and type, its own derivative.
    pub(crate) fn with_slope(self, x: &Tensor, slope: Slope) -> Tensor {
        self.ruled([x], || Rule::Slope(slope))
    }

    /// [`Tensor::with_slope`] for two operands.
    pub(crate) fn with_slopes(self, operands: [&Tensor; 2], slopes: Slopes) -> Tensor {
        self.ruled(operands, || Rule::Slopes(slopes))
    }

    /// Makes a gradient through this value an error, in the name of the current op.
    pub(crate) fn without_gradient(self) -> Tensor {
        self.without_gradient_since(BITS)
    }

    /// [`Tensor::without_gradient`], for another `reason` than that it works on bits.
    pub(crate) fn without_gradient_since(self, reason: &'static str) -> Tensor {
        self.ruled([], || Rule::Missing(current_site(), reason))
    }

    /// The same for a differentiated value that comes from `operands` by way of integers.
    #[cfg(feature = "wgpu")]
    pub(crate) fn without_gradient_by(&self, operands: &[Tensor], reason: &'static str) -> Tensor {
        Tensor::new(marked(self, &Vec::from_iter(operands), Rule::Missing(current_site(), reason)))
    }
}

fn marked(value: &Tensor, operands: &[&Tensor], rule: Rule) -> Result<Node> {
    let operands = operands.iter().map(|operand| operand.node()).collect::<Result<Vec<_>>>()?;
    value.node()?.marked(|| Mark::new(rule), &operands)
}

/// Gives a function of real tensors a gradient rule of your own.
///
/// `backward` takes the arguments, the result and the result's cotangent, and returns a
/// cotangent in the shape of each argument. It is differentiated in turn for a second
/// derivative. Pass everything that depends on an argument of [`grad`](crate::grad) as an
/// argument: to capture it in either closure is an error.
///
/// ```
/// # use warpweft::*;
/// // Rounds, but lets the gradient straight through.
/// let round = custom_vjp(|x: Tensor| x.round(), |_x, _y, cotangent| cotangent);
/// let (value, slope) = value_and_grad(|x| round(x).square())(Tensor::from(2.75f32));
/// assert_eq!((value.item::<f32>()?, slope.item::<f32>()?), (9.0, 6.0));
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "custom_gradient")]
#[track_caller]
pub fn custom_vjp<Arguments: Tensors>(
    forward: impl Fn(Arguments) -> Tensor,
    backward: impl Fn(Arguments, Tensor, Tensor) -> Arguments + Shareable + 'static,
) -> impl Fn(Arguments) -> Tensor {
    let site = site_of("custom_vjp");
    let backward: Arc<dyn Backward> = Arc::new(move |arguments, result, cotangent| {
        into_list(backward(from_list(arguments), result, cotangent))
    });
    move |arguments| {
        let arguments = into_list(arguments);
        // With the arguments stopped, a gradient that still reaches the value was captured.
        let value = forward(from_list(arguments.iter().map(Tensor::stop_gradient).collect()));
        let rule = Rule::Custom(site, backward.clone());
        let result = marked(&value, &Vec::from_iter(&arguments), rule);
        Tensor::new(result.map_err(|error| site.blame(error)))
    }
}
