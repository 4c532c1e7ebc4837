//! Reverse-mode gradients, as transforms of functions.
//!
//! A function is traced on variables and replayed on its arguments, which gives a [`Tape`].
//! The [`rules`] then turn a result's cotangent into its inputs', as ordinary lazy ops.

mod analytic;
mod marks;
mod rules;
mod tape;
mod tensors;

use std::marker::PhantomData;

use warpweft_core::Site;

pub use marks::{custom_vjp, stop_gradient};
pub(crate) use rules::elementwise::POWER_SLOPES;
use tape::Tape;
pub(crate) use tape::is_differentiating;
pub use tensors::Tensors;
use tensors::{from_list, into_list};

use crate::ops::bad_shape;
use crate::scope::site_of;
use crate::{ErrorKind, Result, Tensor};

/// Makes the gradient of a function whose result is one float.
///
/// The function takes a tensor, an array of them or a `Vec`, all of floats, and its gradient
/// has the same form. It is called on tensors that have no data, so reading one is an error.
/// Tensors that it captures are constants. An error is carried by each gradient.
///
/// ```
/// # use warpweft::*;
/// let cube = |x: Tensor| x.pow(3);
/// assert_eq!(grad(cube)(Tensor::from(2.0f32)).item::<f32>()?, 12.0);
/// assert_eq!(grad(grad(cube))(Tensor::from(5.0f32)).item::<f32>()?, 30.0);
///
/// let dot = |[a, b]: [Tensor; 2]| (a * b).sum(..);
/// let [by_a, by_b] = grad(dot)([[1.0f32, 2.0].into(), [3.0f32, 4.0].into()]);
/// assert_eq!((by_a.to_vec::<f32>()?, by_b.to_vec::<f32>()?), (vec![3.0, 4.0], vec![1.0, 2.0]));
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn grad<Arguments: Tensors>(
    function: impl Fn(Arguments) -> Tensor,
) -> impl Fn(Arguments) -> Arguments {
    let site = site_of("grad");
    move |arguments| differentiate(site, &function, arguments).1
}

/// [`grad`] that also gives the function's value. [`eval`](crate::eval) them together, and
/// they share their work.
///
/// ```
/// # use warpweft::*;
/// let (value, slope) = value_and_grad(|x: Tensor| x.square().sum(..))([3.0f32, 4.0].into());
/// assert_eq!((value.item::<f32>()?, slope.to_vec::<f32>()?), (25.0, vec![6.0, 8.0]));
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn value_and_grad<Arguments: Tensors>(
    function: impl Fn(Arguments) -> Tensor,
) -> impl Fn(Arguments) -> (Tensor, Arguments) {
    let site = site_of("value_and_grad");
    move |arguments| differentiate(site, &function, arguments)
}

fn differentiate<Arguments: Tensors>(
    site: Site,
    function: impl Fn(Arguments) -> Tensor,
    arguments: Arguments,
) -> (Tensor, Arguments) {
    let arguments = into_list(arguments);
    let count = arguments.len();
    let both = Tape::record(site, arguments, &mut |variables| vec![function(from_list(variables))])
        .and_then(|tape| from_one_float(&tape));
    let (value, gradients) = both.unwrap_or_else(|error| {
        let failed = Tensor::from(site.blame(error));
        (failed.clone(), vec![failed; count])
    });
    (value, from_list(gradients))
}

fn from_one_float(tape: &Tape) -> Result<(Tensor, Vec<Tensor>)> {
    let value = tape.results().remove(0);
    let (shape, dtype) = (value.shape()?, value.dtype()?);
    if shape.size() != 1 {
        return Err(bad_shape(&shape, "a result with one element; sum it, or use `vjp`"));
    } else if !dtype.is_float() {
        return Err(ErrorKind::DType { dtype, needed: "a result of a real float type" }.into());
    }
    let gradients = tape.pull_back(vec![value.ones_like()])?;
    Ok((value, gradients))
}

/// Calls a function with results of any shape, and gives them with their [`Pullback`].
/// The function is as for [`grad`], but may return several tensors.
///
/// ```
/// # use warpweft::*;
/// let (sums, pullback) = vjp(|x: Tensor| x.cumsum(0), Tensor::from([1.0f32, 2.0, 3.0]))?;
/// assert_eq!(sums.to_vec::<f32>()?, [1.0, 3.0, 6.0]);
/// assert_eq!(pullback.call([1.0f32, 10.0, 100.0].into()).to_vec::<f32>()?, [111.0, 110.0, 100.0]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn vjp<Arguments: Tensors, Results: Tensors>(
    function: impl FnOnce(Arguments) -> Results,
    arguments: Arguments,
) -> Result<(Results, Pullback<Arguments, Results>)> {
    let (site, mut function) = (site_of("vjp"), Some(function));
    let tape = Tape::record(site, into_list(arguments), &mut |variables| {
        into_list(function.take().expect("a tape calls its function once")(from_list(variables)))
    });
    let tape = tape.map_err(|error| site.blame(error))?;
    Ok((from_list(tape.results()), Pullback { tape, types: PhantomData }))
}

/// Multiplies vectors by the Jacobian of a call of [`vjp`]. It keeps that call's values alive.
pub struct Pullback<Arguments, Results> {
    tape: Tape,
    types: PhantomData<fn(Results) -> Arguments>,
}

impl<Arguments: Tensors, Results: Tensors> Pullback<Arguments, Results> {
    /// The gradient of the sum of each result times its cotangent, which has its shape.
    /// An error is carried by each gradient.
    #[track_caller]
    pub fn call(&self, cotangents: Results) -> Arguments {
        let site = site_of("vjp");
        let failed = |error| vec![Tensor::from(site.blame(error)); self.tape.arity()];
        from_list(self.tape.pull_back(into_list(cotangents)).unwrap_or_else(failed))
    }
}

impl<Arguments, Results> std::fmt::Debug for Pullback<Arguments, Results> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pullback").finish_non_exhaustive()
    }
}
