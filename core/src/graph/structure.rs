//! What is known of a node's values without computing them: which diagonals of its last two
//! axes can be other than zero, and the index arithmetic from which masks get theirs.
//!
//! It is worked out when the node is made, and outlives evaluation. Every rule holds for all
//! data, NaN and infinity included, so no elementwise value depends on it. A zero may be -0.

use super::{Node, Op};
use crate::kernel::Access;
use crate::layout::lengths;
use crate::{Band, BinaryOp, DType, Strides, UnaryOp, integer_range};

#[derive(Clone)]
pub(super) enum Structure {
    /// Outside `nonzero` it is zero or false. Outside `untrue` it is a boolean and true.
    Banded { nonzero: Band, untrue: Band },
    /// Integers that are an affine function of their own coordinates, and do not wrap.
    Affine(Access),
    /// The absolute values of such.
    Distance(Access),
}

impl Structure {
    fn banded(nonzero: Band, untrue: Band, dims: &[usize]) -> Option<Structure> {
        let (_, &[rows, columns]) = dims.split_last_chunk()?;
        let [nonzero, untrue] = [nonzero, untrue].map(|band| band.within(rows, columns));
        (!nonzero.is_full() || !untrue.is_full()).then_some(Structure::Banded { nonzero, untrue })
    }

    /// That of `op`'s result.
    pub(super) fn of(op: &Op, inputs: &[Node], dims: &[usize], dtype: DType) -> Option<Structure> {
        if *op == Op::Position {
            return Some(Structure::Affine(Access::contiguous(dims)));
        }
        inputs.iter().find_map(Node::structure)?;
        let nonzero = |band| Structure::banded(band, Band::FULL, dims);
        let first = &inputs[0];
        match op {
            Op::View(layout) => first.structure_through(dims, layout),
            Op::Mark(_) => first.structure().cloned(),
            Op::Unary(op) => unary(*op, first),
            Op::Binary(op) => indices(*op, first, &inputs[1]).or_else(|| {
                let [nonzero, untrue] = binary(*op, first, &inputs[1]);
                Structure::banded(nonzero, untrue, dims)
            }),
            Op::Cast => match first.structure()? {
                Structure::Affine(values) => affine(values.clone(), dims, dtype),
                Structure::Distance(values) if dtype.size() >= first.dtype().size() => {
                    dtype.is_integer().then(|| Structure::Distance(values.clone()))
                }
                _ => nonzero(first.band()),
            },
            Op::Select => {
                let either = |band: fn(&Node) -> Band| {
                    let chosen = first.band().intersection(band(&inputs[1]));
                    chosen.union(first.untrue().intersection(band(&inputs[2])))
                };
                Structure::banded(either(Node::support), either(Node::untrue), dims)
            }
            Op::Part(_) => nonzero(first.band()),
            Op::Concat { axis } if axis + 2 >= dims.len() => None,
            Op::Complex | Op::Concat { .. } => {
                nonzero(inputs.iter().map(Node::support).fold(Band::EMPTY, Band::union))
            }

            _ => None,
        }
    }
}

impl Node {
    fn structure(&self) -> Option<&Structure> {
        self.0.structure.get().map(|structure| &**structure)
    }

    /// The diagonals of its last two axes that can be other than zero.
    pub fn band(&self) -> Band {
        match self.structure() {
            Some(Structure::Banded { nonzero, .. }) => *nonzero,
            _ => Band::FULL,
        }
    }

    /// Records that this node is zero outside `band`, unless something is known of it already.
    pub fn known_within(self, band: Band) -> Node {
        let structure = Structure::banded(band, Band::FULL, self.shape());
        self.known_as(structure)
    }

    /// Records what is known of the values that this node holds too.
    pub(super) fn known_like(self, other: &Node) -> Node {
        self.known_as(other.structure().cloned())
    }

    pub(super) fn known_as(self, structure: Option<Structure>) -> Node {
        if let Some(structure) = structure {
            self.0.structure.get_or_init(|| Box::new(structure));
        }
        self
    }

    /// Its band, or none at all for the constant 0. That has no band of its own, so that a
    /// matrix of zeros times an infinity is NaN as it is in NumPy.
    fn support(&self) -> Band {
        if self.constant() == Some(0.0) { Band::EMPTY } else { self.band() }
    }

    fn untrue(&self) -> Band {
        match self.structure() {
            Some(Structure::Banded { untrue, .. }) => *untrue,
            _ => Band::FULL,
        }
    }

    /// Its value, if it is a constant that is not NaN and that no GPU flushes to zero.
    fn constant(&self) -> Option<f64> {
        let value = self.as_scalar()?.to_f64();
        (value == 0.0 || value.abs() >= f32::MIN_POSITIVE.into()).then_some(value)
    }

    fn affine(&self) -> Option<Access> {
        if let Some(Structure::Affine(values)) = self.structure() {
            return Some(values.clone());
        }
        let is_small = |value: &f64| self.dtype().is_integer() && value.abs() < 2f64.powi(53);
        let offset = self.constant().filter(is_small)? as i64;
        Some(Access { offset, strides: Strides::from_elem(0, self.shape().len()) })
    }

    /// That of a view of this node.
    pub(super) fn structure_through(&self, dims: &[usize], layout: &Access) -> Option<Structure> {
        let structure = self.structure().filter(|_| !dims.contains(&0))?;
        let seen = |values: &Access| layout.through(&lengths(dims), self.shape(), values);
        match structure {
            Structure::Affine(values) => seen(values).map(Structure::Affine),
            Structure::Distance(values) => seen(values).map(Structure::Distance),
            Structure::Banded { nonzero, untrue } => {
                let batch = std::iter::repeat_n(0, self.shape().len() - 2);
                let own = seen(&Access { offset: 0, strides: batch.chain([-1, 1]).collect() })?;
                let [nonzero, untrue] = [nonzero, untrue].map(|&band| diagonals(&own, dims, band));
                Structure::banded(nonzero, untrue, dims)
            }
        }
    }
}

/// The least and the greatest that the first `dims.len()` axes give `values`.
fn extremes(values: &Access, dims: &[usize]) -> [i128; 2] {
    let spans = dims.iter().zip(&values.strides).map(|(&n, &step)| (n as i128 - 1) * step as i128);
    spans.fold([values.offset.into(); 2], |[low, high], span| {
        [low + span.min(0), high + span.max(0)]
    })
}

/// The diagonals of a matrix of `dims` on which `values` can be in `range`.
fn diagonals(values: &Access, dims: &[usize], range: Band) -> Band {
    let Some((batch, &[rows, columns])) = dims.split_last_chunk() else { return Band::FULL };
    let (down, along) = (values.strides[batch.len()], values.strides[batch.len() + 1]);
    let step = match (rows, columns) {
        (1, 1) => 1,
        (_, 1) => -down,
        _ => along,
    };
    if step == 0 || (rows > 1 && down != -step) || range.is_full() {
        return Band::FULL;
    }
    let [least, greatest] = extremes(values, batch);
    let (low, high) = (i128::from(range.lowest) - greatest, i128::from(range.highest) - least);
    let size = i128::from(step.abs());
    let limit =
        |diagonal: i128| diagonal.clamp(Band::FULL.lowest.into(), Band::FULL.highest.into());
    let (lowest, highest) = (limit(-(-low).div_euclid(size)), limit(high.div_euclid(size)));
    let band = Band { lowest: lowest as i64, highest: highest as i64 };
    if step > 0 { band } else { band.mirrored() }
}

/// `values` as a node's structure, if they fit `dtype` and are far from overflowing here.
fn affine(values: Access, dims: &[usize], dtype: DType) -> Option<Structure> {
    let (least, greatest) = integer_range(dtype.is_integer().then_some(dtype)?);
    let fits = |value: &i128| (least..=greatest).contains(value) && value.abs() < 1 << 53;
    extremes(&values, dims).iter().all(fits).then_some(Structure::Affine(values))
}

/// `a * x + b * y`.
fn combined(a: i64, x: &Access, b: i64, y: &Access) -> Option<Access> {
    let sum = |(x, y): (&i64, &i64)| a.checked_mul(*x)?.checked_add(b.checked_mul(*y)?);
    let strides = x.strides.iter().zip(&y.strides).map(sum).collect::<Option<_>>()?;
    Some(Access { offset: sum((&x.offset, &y.offset))?, strides })
}

fn unary(op: UnaryOp, x: &Node) -> Option<Structure> {
    use UnaryOp::*;
    let (dims, dtype) = (x.shape(), x.dtype());
    match (op, x.structure()?) {
        (Neg | Abs, Structure::Affine(values)) => {
            let negated = affine(combined(-1, values, 0, values)?, dims, dtype)?;
            Some(if op == Neg { negated } else { Structure::Distance(values.clone()) })
        }
        (Not, _) if dtype == DType::Bool => Structure::banded(x.untrue(), x.band(), dims),
        (Neg | Abs | IsNan | Floor | Ceil | Trunc | Round | Sqrt, _)
        | (Expm1 | Log1p | Sin | Atan | Tanh | Erf, _) => {
            Structure::banded(x.band(), Band::FULL, dims)
        }
        _ => None,
    }
}

/// Arithmetic on indices, and the masks that compare them.
fn indices(op: BinaryOp, x: &Node, y: &Node) -> Option<Structure> {
    let (dims, dtype) = (x.shape(), x.dtype());
    let is_constant = |values: &Access| values.strides.iter().all(|&step| step == 0);
    let limit = |node: &Node| node.affine().filter(is_constant).map(|limit| limit.offset);
    let strict = i64::from(op == BinaryOp::Lt);
    let near = |values, most: i64| diagonals(values, dims, Band { lowest: -most, highest: most });
    match (op, x.structure(), y.structure()) {
        (BinaryOp::Lt | BinaryOp::Le | BinaryOp::Eq, Some(Structure::Distance(values)), _) => {
            return Structure::banded(near(values, limit(y)? - strict), Band::FULL, dims);
        }
        (BinaryOp::Lt | BinaryOp::Le, _, Some(Structure::Distance(values))) => {
            return Structure::banded(Band::FULL, near(values, limit(x)? + strict - 1), dims);
        }
        _ => {}
    }
    let (x, y) = (x.affine()?, y.affine()?);
    let excess = |range| Some(diagonals(&combined(-1, &x, 1, &y)?, dims, range));
    match op {
        BinaryOp::Add => affine(combined(1, &x, 1, &y)?, dims, dtype),
        BinaryOp::Sub => affine(combined(1, &x, -1, &y)?, dims, dtype),
        BinaryOp::Mul if is_constant(&y) => affine(combined(y.offset, &x, 0, &y)?, dims, dtype),
        BinaryOp::Mul if is_constant(&x) => affine(combined(0, &x, x.offset, &y)?, dims, dtype),
        BinaryOp::Eq => {
            Structure::banded(excess(Band { lowest: 0, highest: 0 })?, Band::FULL, dims)
        }
        BinaryOp::Lt | BinaryOp::Le => {
            let holds = excess(Band { lowest: strict, ..Band::FULL })?;
            Structure::banded(holds, excess(Band { highest: strict - 1, ..Band::FULL })?, dims)
        }
        _ => None,
    }
}

/// Where the result can be other than zero, and where it can be other than true.
fn binary(op: BinaryOp, x: &Node, y: &Node) -> [Band; 2] {
    use BinaryOp::*;
    let (either, both) = (x.support().union(y.support()), x.band().intersection(y.band()));
    // Outside `band`, each side is zero or a constant, so the result is known.
    let (band, a, b) = match (x.constant(), y.constant()) {
        (Some(a), _) => (y.band(), a, 0.0),
        (_, Some(b)) => (x.band(), 0.0, b),
        _ => (either, 0.0, 0.0),
    };
    let is_exact = !x.dtype().is_float();
    let is_zero = match op {
        And => return [both, x.untrue().union(y.untrue())],
        Or => return [either, x.untrue().intersection(y.untrue())],
        Mul if is_exact => return [both, Band::FULL],
        Div | Rem | Shl | Shr if is_exact => return [x.band(), Band::FULL],
        Eq if a == b => return [Band::FULL, band],
        Lt if a < b => return [Band::FULL, band],
        Le if a <= b => return [Band::FULL, band],
        Eq | Lt | Le => true,
        Add | Sub | Xor => a == 0.0 && b == 0.0,
        Mul => a * b == 0.0,
        Div | Rem => b != 0.0,
        Pow => b > 0.0,
        Min => a.min(b) == 0.0,
        Max => a.max(b) == 0.0,
        Shl | Shr | Philox => false,
    };
    [if is_zero { band } else { Band::FULL }, Band::FULL]
}
