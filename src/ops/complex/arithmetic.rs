//! Complex arithmetic, and the products of many values and of matrices.

use warpweft_core::BinaryOp;
use warpweft_core::graph::Node;

use super::parts;
use crate::ops::axis_length;
use crate::{DType, IndexMode, Result, Tensor};

/// How many values each kernel of a long product multiplies together.
const FACTORS: usize = 8;

/// The greatest finite value of the type of `x`, which is `f32` or `f64`.
pub(super) fn greatest(x: &Tensor) -> f64 {
    if x.dtype().is_ok_and(|dtype| dtype == DType::F64) { f64::MAX } else { f32::MAX.into() }
}

/// Applies a real `formula` to each part.
pub(crate) fn each_part(z: &Tensor, formula: impl Fn(&Tensor) -> Tensor) -> Tensor {
    Tensor::complex(formula(&z.real()), formula(&z.imag()))
}

/// `primitive` of two complex nodes of one shape and type. A real factor or divisor,
/// whose entry in `are_complex` is false, scales each part.
pub(crate) fn binary(
    primitive: BinaryOp,
    lhs: Node,
    rhs: Node,
    are_complex: [bool; 2],
) -> Result<Node> {
    let (z, w) = (Tensor::new(Ok(lhs)), Tensor::new(Ok(rhs)));
    match primitive {
        BinaryOp::Add => Tensor::complex(z.real() + w.real(), z.imag() + w.imag()),
        BinaryOp::Sub => Tensor::complex(z.real() - w.real(), z.imag() - w.imag()),
        BinaryOp::Mul => bilinear(&z, &w, are_complex, |a, b| a * b),
        BinaryOp::Div if are_complex[1] => divide(&z, &w),
        BinaryOp::Div => each_part(&z, |part| part / w.real()),
        BinaryOp::Eq => z.real().equal(w.real()) & z.imag().equal(w.imag()),
        // The graph refuses the rest.
        _ => return z.node()?.binary(primitive, w.node()?),
    }
    .into_node()
}

/// Extends a `product` of real tensors to complex ones, of which at least one truly is.
pub(crate) fn bilinear(
    z: &Tensor,
    w: &Tensor,
    are_complex: [bool; 2],
    product: impl Fn(&Tensor, &Tensor) -> Tensor,
) -> Tensor {
    let ((a, b), (c, d)) = (parts(z), parts(w));
    match are_complex {
        [false, _] => Tensor::complex(product(&a, &c), product(&a, &d)),
        [_, false] => Tensor::complex(product(&a, &c), product(&b, &c)),
        _ => Tensor::complex(product(&a, &c) - product(&b, &d), product(&a, &d) + product(&b, &c)),
    }
}

/// Smith's method, which squares nothing.
fn divide(z: &Tensor, w: &Tensor) -> Tensor {
    let ((a, b), (c, d)) = (parts(z), parts(w));
    // The sums below may double a part.
    let largest = a.abs().maximum(b.abs()).maximum(c.abs().maximum(d.abs()));
    let scale = largest.greater(greatest(&a) / 4.0).where_(a.full_like(0.25), 1);
    let [a, b, c, d] = [a, b, c, d].map(|part| part * &scale);

    let is_steep = c.abs().less(d.abs());
    let (long, short) = (is_steep.where_(&d, &c), is_steep.where_(&c, &d));
    let is_zero = w.equal(0);
    let slope = is_zero.where_(0, &short / &long);
    let divisor = is_zero.where_(0, long + short * &slope);
    let (a_slope, b_slope) = (&a * &slope, &b * &slope);
    let real = is_steep.where_(&a_slope + &b, &a + &b_slope);
    let imag = is_steep.where_(b_slope - a, b - a_slope);
    Tensor::complex(real / &divisor, imag / &divisor)
}

/// z / |z|, and 0 for 0.
pub(crate) fn sign(z: &Tensor) -> Tensor {
    let (x, y) = parts(z);
    // Scaled first, so that a magnitude that overflows or is infinite has a direction too.
    let is_flat = x.abs().greater(y.abs());
    let (x, y) = (is_flat.where_(x.sign(), &x / y.abs()), is_flat.where_(&y / x.abs(), y.sign()));
    let length = (x.square() + y.square()).sqrt();
    z.equal(0).where_(0, Tensor::complex(x / &length, y / &length))
}

/// The product of each row of a matrix, as a tree. Rows are not empty.
pub(crate) fn row_products(rows: &Tensor) -> Result<Tensor> {
    let mut rows = rows.clone();
    loop {
        let length = rows.shape()?[1];
        if length == 1 {
            return Ok(rows);
        }
        let (factors, kept) = (length.min(FACTORS), length.div_ceil(FACTORS));
        // A gather's source is stored, so each level of the tree is one small kernel.
        let positions = Tensor::col_index([axis_length(factors as u128 * kept as u128)?])
            .reshape([factors, kept]);
        let factor = |at: usize| {
            let positions = positions.slice(crate::s![at]);
            (positions.less(length), rows.take_with(positions, 1, IndexMode::Clip))
        };
        rows = (1..factors).map(factor).fold(factor(0).1, |product, (exists, factor)| {
            exists.where_(&product * factor, &product)
        });
    }
}
