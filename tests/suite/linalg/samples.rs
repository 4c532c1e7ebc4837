//! Test matrices of known spectra, made in double precision on the CPU without any factorisation.

use std::f64::consts::PI;

use warpweft::{DType, Result, Tensor, finfo, with_device};

use crate::support::{Target, allowing_fallback, check_all, is_large_run, is_second_gpu_skipped};

/// What sets a matrix apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Independent entries, or a mild spectrum where it must be positive.
    Random,
    /// Half its singular values are 0.
    Deficient,
    /// Its singular values fall geometrically, through three quarters of the type's digits.
    Graded,
    /// Its singular values are in two clusters, each a few rounding errors wide.
    Clustered,
    /// Its squares overflow.
    Huge,
    /// Its squares underflow.
    Tiny,
    /// All its entries are equal, so elimination leaves rounding errors of rounding errors.
    Ones,
    Zero,
}

use Kind::*;

pub const ALL: &[Kind] = &[Random, Deficient, Graded, Clustered, Huge, Tiny, Ones, Zero];
pub const NONSINGULAR: &[Kind] = &[Random, Graded, Clustered, Huge, Tiny];

/// A batch with one matrix of each kind.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub kinds: &'static [Kind],
    pub rows: usize,
    pub columns: usize,
    pub dtype: DType,
}

pub fn on_cpu<T>(work: impl FnOnce() -> T) -> T {
    with_device(&Target::cpu_device(), work)
}

pub fn adjoint(a: &Tensor) -> Tensor {
    a.matrix_transpose().conj()
}

/// Each type costs its own shaders, so the baseline target takes only `f32` unless the run is large.
fn dtypes() -> &'static [DType] {
    use DType::*;
    match (Target::current(), is_large_run()) {
        (Target::WgpuBaseline, false) => &[F32],
        (Target::WgpuBaseline, true) => &[F32, Complex64],
        _ => &[F32, F64, Complex64, Complex128],
    }
}

/// Sizes on and beside the edges of the backends' tiles.
pub fn squares() -> Vec<[usize; 2]> {
    let mut orders = vec![0, 3, 17, 32, 33, 65];
    if Target::current() == Target::Cpu || is_large_run() {
        orders.extend([1, 2, 9, 16, 130]);
    }
    if is_large_run() {
        orders.extend([8, 15, 31, 49, 63, 64, 257, 513, 1024]);
    }
    orders.into_iter().map(|order| [order; 2]).collect()
}

/// [`squares`], and then tall and wide shapes.
pub fn rectangles() -> Vec<[usize; 2]> {
    let mut tall = vec![[3, 0], [5, 3], [40, 17]];
    if Target::current() == Target::Cpu || is_large_run() {
        tall.extend([[4, 1], [300, 33]]);
    }
    if is_large_run() {
        tall.extend([[600, 257], [2100, 40]]);
    }
    let both = tall.into_iter().flat_map(|[long, short]| [[long, short], [short, long]]);
    squares().into_iter().chain(both).collect()
}

/// Checks a sample of each shape and type. The larger take only the first kinds.
pub fn for_each(
    shapes: Vec<[usize; 2]>,
    kinds: &'static [Kind],
    check: impl Fn(Sample) -> Result<()>,
) {
    if is_second_gpu_skipped() {
        return;
    }
    let samples = dtypes().iter().flat_map(|&dtype| {
        shapes.iter().map(move |&[rows, columns]| {
            let most = if rows * columns * rows.min(columns) > 300_000 { 3 } else { kinds.len() };
            Sample { kinds: &kinds[..most.min(kinds.len())], rows, columns, dtype }
        })
    });
    check_all(samples, |sample| {
        let is_double = sample.dtype.real() == DType::F64;
        let outcome = if is_double { allowing_fallback(|| check(sample)) } else { check(sample) };
        outcome.unwrap_or_else(|error| panic!("{sample}: {error:?}"));
    });
}

impl std::fmt::Display for Sample {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} x [{}, {}] of {}", self.kinds.len(), self.rows, self.columns, self.dtype)
    }
}

impl Sample {
    pub fn least(&self) -> usize {
        self.rows.min(self.columns)
    }

    /// What a software GPU can take the spectrum of in a minute or two: past an order of 500 only
    /// `f32` on one target, and past 1,000 only one matrix.
    pub fn affordable(self) -> Option<Sample> {
        match (Target::current(), self.dtype, self.least()) {
            (Target::Cpu, ..) | (.., ..500) | (Target::WgpuBaseline, DType::F32, ..1000) => {
                Some(self)
            }
            (Target::WgpuBaseline, DType::F32, _) => {
                Some(Sample { kinds: &self.kinds[..1], ..self })
            }
            _ => None,
        }
    }

    pub fn eps(&self) -> f64 {
        finfo(self.dtype).unwrap().eps
    }

    /// A batch of entries between −1 and 1, in double precision.
    pub fn noise(&self, rows: usize, columns: usize, seed: u64) -> Tensor {
        let (shape, mut random) =
            ([self.kinds.len(), rows, columns], fastrand::Rng::with_seed(seed));
        let mut part = || {
            let values = (0..shape.iter().product()).map(|_: usize| random.f64() * 2.0 - 1.0);
            Tensor::from_vec(values.collect(), shape)
        };
        if self.dtype.is_complex() { Tensor::complex(part(), part()) } else { part() }
    }

    /// `wide` in this type, as data.
    pub fn rounded(&self, wide: Tensor) -> Tensor {
        on_cpu(|| wide.astype(self.dtype).eval()).unwrap()
    }

    /// Orthonormal columns: those of the sine transform, reflected in a random plane.
    fn basis(&self, rows: usize, seed: u64) -> Tensor {
        let (shape, span) = ([rows, self.least()], rows as f64 + 1.0);
        let turns =
            (Tensor::row_index(shape) + 1) * (Tensor::col_index(shape) + 1) % (2 * rows + 2);
        let sines = (turns.astype(DType::F64) * (PI / span)).sin() * (2.0 / span).sqrt();
        let normal = self.noise(rows, 1, seed);
        let square = adjoint(&normal).matmul(&normal).real();
        &sines - &normal * adjoint(&normal).matmul(&sines) * 2 / square
    }

    /// A value for each matrix, with the matrix's axes.
    fn by_kind(&self, value: impl Fn(Kind) -> f64) -> Tensor {
        Tensor::from(Vec::from_iter(self.kinds.iter().map(|&kind| value(kind)))).reshape([-1, 1, 1])
    }

    fn spectra(&self, is_indefinite: bool) -> Tensor {
        let value = |kind, at: usize| {
            let along = at as f64 / self.least().max(2) as f64;
            let sign = if is_indefinite && at % 3 == 1 { -1.0 } else { 1.0 };
            sign * match kind {
                Deficient if along >= 0.5 => 0.0,
                Graded => self.eps().powf(0.75 * along),
                Clustered => (if along < 0.5 { 1.0 } else { 0.25 }) + (at % 4) as f64 * self.eps(),
                _ => 1.0 - 0.9 * along,
            }
        };
        let values =
            self.kinds.iter().flat_map(|&kind| (0..self.least()).map(move |at| (kind, at)));
        let values = values.map(|(kind, at)| value(kind, at)).collect();
        Tensor::from_vec(values, [self.kinds.len(), 1, self.least()])
    }

    fn finished(&self, a: Tensor) -> Tensor {
        let far = finfo(self.dtype).unwrap().max.powf(0.65);
        let scale = self.by_kind(|kind| match kind {
            Huge => far,
            Tiny => 1.0 / far,
            Ones | Zero => 0.0,
            _ => 1.0,
        });
        self.rounded(a * scale + self.by_kind(|kind| f64::from(kind == Ones)))
    }

    pub fn general(&self) -> Tensor {
        let (u, v) = (self.basis(self.rows, 1), self.basis(self.columns, 2).flip(-1));
        let is_random = self.by_kind(|kind| f64::from(kind == Random)).equal(1);
        let shaped = (u * self.spectra(false)).matmul(adjoint(&v));
        self.finished(is_random.where_(self.noise(self.rows, self.columns, 3), shaped))
    }

    /// Exactly Hermitian. If it is not indefinite, no eigenvalue is negative.
    pub fn hermitian(&self, is_indefinite: bool) -> Tensor {
        let u = self.basis(self.rows, 4);
        let half = (&u * self.spectra(is_indefinite)).matmul(adjoint(&u)) / 2;
        let half = on_cpu(|| half.eval()).unwrap();
        self.finished(&half + adjoint(&half))
    }

    /// `a` with NaN where `is_unread`, which is given the column minus the row.
    pub fn spoiled(&self, a: &Tensor, is_unread: impl Fn(Tensor) -> Tensor) -> Tensor {
        let shape = [self.rows, self.columns];
        self.rounded(
            is_unread(Tensor::col_index(shape) - Tensor::row_index(shape)).where_(f64::NAN, a),
        )
    }
}
