//! The derivatives of complex functions. Their formulas treat the axes as special cases, so
//! those derived from them would be wrong just there.

use std::f64::consts::{LOG2_E, LOG10_E};
use std::sync::Arc;

use super::marks::Rule;
use crate::Tensor;
use crate::scope::current_site;

fn derivative(name: &str) -> Option<fn(&Tensor) -> Tensor> {
    let derivative: fn(&Tensor) -> Tensor = match name {
        "exp" | "expm1" => |z| z.exp(),
        "log" => |z| z.reciprocal(),
        "log1p" => |z| (z + 1).reciprocal(),
        "log2" => |z| LOG2_E / z,
        "log10" => |z| LOG10_E / z,
        "sqrt" => |z| 0.5 / z.sqrt(),
        "sin" => |z| z.cos(),
        "cos" => |z| -z.sin(),
        "tan" => |z| z.cos().reciprocal().square(),
        "sinh" => |z| z.cosh(),
        "cosh" => |z| z.sinh(),
        "tanh" => |z| z.cosh().reciprocal().square(),
        "asin" => |z| (1 - z.square()).sqrt().reciprocal(),
        "acos" => |z| -(1 - z.square()).sqrt().reciprocal(),
        "atan" => |z| (z.square() + 1).reciprocal(),
        "asinh" => |z| (z.square() + 1).sqrt().reciprocal(),
        "acosh" => |z| ((z - 1).sqrt() * (z + 1).sqrt()).reciprocal(),
        "atanh" => |z| (1 - z.square()).reciprocal(),
        _ => return None,
    };
    Some(derivative)
}

impl Tensor {
    /// Gives this result of the complex function `name` of `z` that function's derivative.
    pub(crate) fn with_derivative_of(self, name: &str, z: &Tensor) -> Tensor {
        if !self.is_differentiated() {
            return self;
        }
        let part = |value: Tensor, is_real: bool| {
            let Some(derivative) = derivative(name) else { return value.without_gradient() };
            let backward = move |parts: Vec<Tensor>, _: Tensor, g: Tensor| {
                let slope = derivative(&Tensor::complex(&parts[0], &parts[1]));
                match is_real {
                    true => vec![&g * slope.real(), -&g * slope.imag()],
                    false => vec![&g * slope.imag(), &g * slope.real()],
                }
            };
            let rule = || Rule::Custom(current_site(), Arc::new(backward));
            value.stop_gradient().ruled([&z.real(), &z.imag()], rule)
        };
        Tensor::complex(part(self.real(), true), part(self.imag(), false))
    }
}
