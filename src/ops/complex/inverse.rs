//! The inverse circular and hyperbolic functions of a complex value.
//!
//! Each is worked out in the first quadrant, so a zero's sign picks the side of a cut.

use std::f64::consts::{FRAC_PI_2, LN_2};

use super::exponential::{log_magnitude, real_root};
use super::parts;
use crate::Tensor;
use crate::ops::exponential::HUGE;

/// What `asin` and `acos` share: Re √(1 − z²), and the magnitude of their imaginary part.
/// Both come from √(1 − z) and √(1 + z) without cancellation, which is Kahan's method.
fn arc(x: &Tensor, y: &Tensor) -> (Tensor, Tensor) {
    let (run, rise) = (x.abs(), y.abs());
    let root = |run: Tensor| {
        let larger = real_root(&run, &rise);
        (larger.equal(0).where_(0, &rise / (&larger * 2)), larger)
    };
    let ((above_imag, above_real), (smaller, larger)) = (root(&run + 1), root((1 - &run).abs()));
    let is_outside = run.greater(1);
    let below_real = is_outside.where_(&smaller, &larger);
    let below_imag = is_outside.where_(larger, smaller);
    let adjacent = &below_real * &above_real + &below_imag * &above_imag;
    let height = (below_real * above_imag + below_imag * above_real).asinh();

    let is_huge = run.greater(HUGE) | rise.greater(HUGE);
    // On the imaginary axis the angle is known even if `y` is not.
    let adjacent = run.equal(0).where_(1, is_huge.where_(&rise, adjacent));
    (adjacent, is_huge.where_(log_magnitude(x, y) + LN_2, height))
}

pub(crate) fn asin(z: &Tensor) -> Tensor {
    let (x, y) = parts(z);
    let (adjacent, height) = arc(&x, &y);
    Tensor::complex(x.atan2(adjacent), height.copysign(y))
}

pub(crate) fn acos(z: &Tensor) -> Tensor {
    let (x, y) = parts(z);
    let (adjacent, height) = arc(&x, &y);
    Tensor::complex(adjacent.atan2(x), -height.copysign(y))
}

pub(crate) fn acosh(z: &Tensor) -> Tensor {
    let (x, y) = parts(z);
    let (adjacent, height) = arc(&x, &y);
    Tensor::complex(height, adjacent.copysign(y).atan2(x))
}

pub(crate) fn atanh(z: &Tensor) -> Tensor {
    let (x, y) = parts(z);
    let (run, rise) = (x.abs(), y.abs());
    let (below, above) = (1 - &run, &run + 1);
    let to_pole = below.hypot(&rise);
    // Beside the pole the quotient would overflow.
    let beside_pole = (above.log() - to_pole.log()) * 0.5;
    let elsewhere = (&run / &to_pole / &to_pole * 4).log1p() * 0.25;
    let real = to_pole.less(1.0 / HUGE).where_(beside_pole, elsewhere);
    let real = (run.equal(0) | x.isinf() | y.isinf()).where_(0, real);
    let angle = rise.atan2((below * above - rise.square()) * 0.5) * 0.5;
    Tensor::complex(real.copysign(x), y.isinf().where_(FRAC_PI_2, angle).copysign(y))
}
