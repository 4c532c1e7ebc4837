//! A matrix's LU factors, and the solutions, inverse and determinant that come from them.
//!
//! Nothing here checks for a singular matrix. Each result has the gradient rule of a function
//! of the matrix itself, which uses the same factors again.

use warpweft_core::routine::Problem;

use super::matrices::{Dimensions, adjoint, diagonals, factorise, identity};
use super::pullback::{Pullback, with_pullback};
use super::scaling::{largest_parts, power_of_two};
use super::triangular::{UNIT_LOWER, UPPER};
use crate::ops::bad_shape;
use crate::{DType, FloatInfo, Result, Tensor, finfo, keep};

/// The routine gives the order of the rows as floats, which count exactly this far.
const MOST_ROWS: usize = 1 << 24;

/// `a[order] = l u`, with both triangles in `lu`.
pub(super) struct Elimination {
    a: Tensor,
    pub lu: Tensor,
    pub order: Tensor,
    /// That of the permutation.
    sign: Tensor,
}

/// The solution of `l u x = b[order]`.
pub(super) fn substitute(lu: &Tensor, order: &Tensor, b: &Tensor) -> Tensor {
    UPPER.substitute(lu, &UNIT_LOWER.substitute(lu, &b.take_along_axis(order.expand_dims(-1), -2)))
}

/// The transposed permutation matrices: row `i` has its one in column `order[i]`.
pub(super) fn selection(order: &Tensor, dtype: DType) -> Result<Tensor> {
    let shape = order.shape()?;
    Ok(order.expand_dims(-1).equal(Tensor::arange(shape[shape.len() - 1])).astype(dtype))
}

impl Elimination {
    pub fn new(a: &Tensor) -> Result<Elimination> {
        let dimensions @ Dimensions { rows, columns, .. } = &Dimensions::of(a)?;
        if *rows > MOST_ROWS {
            return Err(bad_shape(&a.shape()?, "matrices of at most 2^24 rows"));
        }
        let [lu, mut order, mut sign] =
            factorise(Problem::Lu, a, [&[*rows, *columns], &[*rows], &[]])?;
        if a.size()? == 0 {
            (order, sign) = (Tensor::col_index(dimensions.with(&[*rows])), sign.ones_like());
        }
        let (order, sign) = (order.real().astype(DType::I32), sign.real());
        Ok(Elimination { a: a.clone(), lu, order, sign })
    }

    /// Gives `value` a rule, whose operands end with those that [`Elimination::within`] takes.
    fn ruled(&self, value: Tensor, others: &[&Tensor], pullback: Pullback) -> Tensor {
        let operands = [others, &[&self.a]].concat();
        with_pullback(value, &operands, &[&self.lu, &self.order, &self.sign], pullback)
    }

    fn within(operands: &[Tensor]) -> Elimination {
        let [a, lu, order, sign] = [4, 3, 2, 1].map(|back| operands[operands.len() - back].clone());
        Elimination { a, lu, order, sign }
    }

    pub fn solve(&self, b: &Tensor) -> Tensor {
        self.ruled(substitute(&self.lu, &self.order, b), &[b], |operands, x, g| {
            let by_b = Elimination::within(operands).solve_adjoint(g);
            vec![by_b.clone(), -by_b.matmul(adjoint(x))]
        })
    }

    fn solve_adjoint(&self, b: &Tensor) -> Tensor {
        let y = UNIT_LOWER.substitute_adjoint(&self.lu, &UPPER.substitute_adjoint(&self.lu, b));
        let x = y.take_along_axis(self.order.argsort(-1).expand_dims(-1), -2);
        self.ruled(x, &[b], |operands, x, g| {
            let by_b = Elimination::within(operands).solve(g);
            vec![by_b.clone(), -x.matmul(adjoint(&by_b))]
        })
    }

    pub fn inverse(&self) -> Tensor {
        let rows = self.lu.dtype().and_then(|dtype| selection(&self.order, dtype));
        let forward = UNIT_LOWER.substitute(&self.lu, &rows.unwrap_or_else(Tensor::from));
        self.ruled(UPPER.substitute(&self.lu, &forward), &[], |_, inverse, g| {
            vec![-adjoint(inverse).matmul(g).matmul(adjoint(inverse))]
        })
    }

    /// `weights` times the gradient of the logarithm of the determinant.
    fn weighted_inverse(&self, weights: &Tensor) -> Vec<Tensor> {
        vec![weights.expand_dims([-2, -1]) * adjoint(&self.inverse())]
    }

    pub fn log_abs_det(&self) -> Tensor {
        self.ruled(diagonals(&self.lu).abs().log().sum(-1), &[], |operands, _, g| {
            Elimination::within(operands).weighted_inverse(g)
        })
    }

    pub fn det_sign(&self) -> Tensor {
        let sign = diagonals(&self.lu).sign().prod(-1) * &self.sign;
        if !sign.is_complex() {
            // Adding 0 turns the -0 of a singular matrix into 0.
            return sign.stop_gradient() + 0;
        }
        self.ruled(sign, &[], |operands, sign, g| {
            let turn = Tensor::complex(0, (sign.conj() * g).imag());
            Elimination::within(operands).weighted_inverse(&turn)
        })
    }

    pub fn det(&self) -> Tensor {
        let pivots = diagonals(&self.lu);
        // The plain product is the more exact, and serves where no part of it can overflow.
        let is_moderate =
            self.lu.dtype().and_then(finfo).map(|info| {
                pivots.abs().log().abs().sum(-1).less(-0.99 * info.smallest_normal.ln())
            });
        let by_logarithm = self.det_sign() * self.log_abs_det().exp();
        let det = is_moderate.unwrap_or_else(Tensor::from);
        self.ruled(det.where_(pivots.prod(-1) * &self.sign, by_logarithm), &[], |operands, _, g| {
            vec![g.expand_dims([-2, -1]) * Elimination::within(operands).cofactors()]
        })
    }

    /// The gradient of the determinant: the conjugate transpose of the adjugate.
    fn cofactors(self) -> Tensor {
        let is_zero = diagonals(&self.lu).equal(0);
        let of_singular = self.singular_cofactors(&is_zero).unwrap_or_else(Tensor::from);
        let nearby = self.nonsingular();
        let smooth = nearby.weighted_inverse(&nearby.det().conj()).remove(0);
        let exact = is_zero.any(-1).expand_dims([-2, -1]).where_(of_singular, &smooth);
        with_pullback(exact, &[&smooth], &[], |_, _, g| vec![g.clone()])
    }

    /// [`Elimination::cofactors`] for a matrix that has a zero pivot, as an outer product.
    ///
    /// An entry of the adjugate of `u` is a sum over paths along its entries, each times the
    /// pivots that it misses. So only paths through every zero pivot count. They are those of
    /// the inverse, once these pivots are 1 and no entry steps over one of them.
    fn singular_cofactors(&self, is_zero: &Tensor) -> Result<Tensor> {
        let (order, through) = (Dimensions::of(&self.lu)?.rows, is_zero.cumsum(-1));
        let before = &through - is_zero;
        let steps_over = before.expand_dims(-2).greater(through.expand_dims(-1));
        let lu = (identity(order, order) & self.lu.equal(0)).where_(1, &self.lu);
        let (a, order, sign) = (self.a.clone(), self.order.clone(), self.sign.clone());
        let paths = Elimination { a, lu: steps_over.where_(0, lu), order, sign };
        let last = is_zero & through.equal(is_zero.sum(keep(-1)));
        let last = last.expand_dims(-1).astype(self.lu.dtype()?);
        let null = before.equal(0).expand_dims(-1).where_(UPPER.substitute(&paths.lu, &last), 0);
        Ok(paths.solve_adjoint(&last) * adjoint(&(null * paths.det().expand_dims([-2, -1]))))
    }

    /// Replaces each zero pivot by a rounding error, so that the product of the determinant and
    /// the inverse has a derivative.
    fn nonsingular(self) -> Elimination {
        let nudged = || -> Result<Tensor> {
            let (order, largest) =
                (Dimensions::of(&self.lu)?.rows, largest_parts(&self.lu.triu(0)));
            let FloatInfo { eps, smallest_normal, .. } = finfo(largest.dtype()?)?;
            let error = (power_of_two(&largest)? * eps).maximum(smallest_normal);
            let error = largest.equal(0).where_(smallest_normal.sqrt(), error);
            Ok((identity(order, order) & self.lu.equal(0)).where_(error, &self.lu))
        };
        Elimination { lu: nudged().unwrap_or_else(Tensor::from), ..self }
    }
}
