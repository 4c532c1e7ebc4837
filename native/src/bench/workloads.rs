//! The workloads, each written as a user would and again in plain `f64` loops.
//!
//! `bench/workloads.py` has the same ones for the peers.

use warpweft::{Complex, Result, Tensor, compile, keep, s, stats, value_and_grad};

use crate::random::uniform;

/// A name, and what sets the workload up with its work multiplied by a scale.
pub type Workload = (&'static str, fn(usize) -> Instance);

pub const WORKLOADS: [Workload; 15] = [
    ("black-scholes", black_scholes),
    ("softmax", softmax),
    ("n-body", n_body),
    ("heat", heat),
    ("glm", glm),
    ("sgemm", |scale| real_product(scale, [false, false])),
    ("lower-dense", |scale| real_product(scale, [true, false])),
    ("dense-lower", |scale| real_product(scale, [false, true])),
    ("lower-lower", |scale| real_product(scale, [true, true])),
    ("cgemm", cgemm),
    ("cholesky", cholesky),
    ("fft", fft),
    ("sort", sort),
    ("cumsum", cumsum),
    ("tiny", tiny),
];

/// A workload with its inputs.
pub struct Instance {
    /// Builds the outputs afresh.
    pub call: Box<dyn Fn() -> Result<Vec<Tensor>>>,
    /// The right value of an output at a row-major position. A complex value takes two.
    pub expected: Box<dyn Fn(usize, usize) -> f64>,
    /// The error allowed beside a relative 1e-5, for results that are a difference of larger terms.
    pub atol: f64,
}

pub fn input<const N: usize>(
    seed: u64,
    shape: [usize; N],
    range: std::ops::Range<f32>,
) -> (Tensor, Vec<f64>) {
    let values = uniform(seed, shape.iter().product(), range);
    (Tensor::from_slice(&values, shape), values.into_iter().map(f64::from).collect())
}

/// The side that multiplies by `scale` work that grows as a `power` of it.
pub fn side_for(side: usize, scale: usize, power: u8) -> usize {
    (side as f64 * (scale as f64).powf(f64::from(power).recip())).round() as usize
}

fn black_scholes(scale: usize) -> Instance {
    let options = scale << 22;
    let (s, spots) = input(1, [options], 5.0..30.0);
    let (k, strikes) = input(2, [options], 1.0..100.0);
    let (t, years) = input(3, [options], 0.25..10.0);
    Instance {
        call: Box::new(move || {
            let normal = |d: &Tensor| 0.5 * (1.0 + (0.7978846 * (d + 0.044715 * d * d * d)).tanh());
            let v = 0.3 * t.sqrt();
            let d = ((&s / &k).log() + 0.065 * &t) / &v;
            Ok(vec![&s * normal(&d) - &k * (-0.02 * &t).exp() * normal(&(&d - v))])
        }),
        expected: Box::new(move |_, i| {
            let normal = |d: f64| 0.5 * (1.0 + (0.7978846 * (d + 0.044715 * d * d * d)).tanh());
            let (s, k, t) = (spots[i], strikes[i], years[i]);
            let v = 0.3 * t.sqrt();
            let d = ((s / k).ln() + 0.065 * t) / v;
            s * normal(d) - k * (-0.02 * t).exp() * normal(d - v)
        }),
        atol: 5e-5,
    }
}

fn softmax(scale: usize) -> Instance {
    const COLS: usize = 1024;
    let (x, values) = input(1, [4096 * scale, COLS], -4.0..4.0);
    Instance {
        call: Box::new(move || {
            let weights = (&x - x.max(keep(-1))).exp();
            Ok(vec![&weights / weights.sum(keep(-1))])
        }),
        expected: Box::new(move |_, i| {
            values[i].exp() / values[i / COLS * COLS..][..COLS].iter().map(|x| x.exp()).sum::<f64>()
        }),
        atol: 0.0,
    }
}

fn n_body(scale: usize) -> Instance {
    let bodies = side_for(2048, scale, 2);
    let (coordinates, values): (Vec<_>, Vec<_>) =
        (1..4).map(|seed| input(seed, [bodies], -1.0..1.0)).unzip();
    Instance {
        call: Box::new(move || {
            let gaps: [Tensor; 3] = std::array::from_fn(|axis| {
                coordinates[axis].expand_dims(0) - coordinates[axis].expand_dims(1)
            });
            let r2 = gaps[0].square() + gaps[1].square() + gaps[2].square() + 0.01;
            let w = 1.0 / (&r2 * r2.sqrt());
            Ok(gaps.iter().map(|gap| (gap * &w).sum(1)).collect())
        }),
        expected: Box::new(move |axis, i| {
            let pull = |j: usize| {
                let r2 =
                    values.iter().map(|along| (along[j] - along[i]).powi(2)).sum::<f64>() + 0.01;
                (values[axis][j] - values[axis][i]) / (r2 * r2.sqrt())
            };
            (0..bodies).map(pull).sum()
        }),
        atol: 2e-3 * (bodies as f64 / 2048.0),
    }
}

fn heat(scale: usize) -> Instance {
    let side = side_for(2048, scale, 2);
    let (u, values) = input(1, [side, side], 0.0..1.0);
    Instance {
        call: Box::new(move || {
            let vertical = u.slice(s![..-2, 1..-1]) + u.slice(s![2.., 1..-1]);
            Ok(vec![0.25 * (vertical + u.slice(s![1..-1, ..-2]) + u.slice(s![1..-1, 2..]))])
        }),
        expected: Box::new(move |_, i| {
            let centre = (i / (side - 2) + 1) * side + i % (side - 2) + 1;
            [centre - side, centre + side, centre - 1, centre + 1]
                .map(|at| values[at])
                .iter()
                .sum::<f64>()
                / 4.0
        }),
        atol: 0.0,
    }
}

fn glm(scale: usize) -> Instance {
    const COLS: usize = 64;
    let rows = 100_000 * scale;
    let ((x, design), (beta, weights)) =
        (input(1, [rows, COLS], -1.0..1.0), input(2, [COLS], -0.5..0.5));
    let outcomes = Vec::from_iter(uniform(3, rows, 0.0..1.0).into_iter().map(f32::round));
    let y = Tensor::from_slice(&outcomes, [rows]);
    let mut expected = [vec![0.0], vec![0.0; COLS]];
    for (row, y) in design.chunks(COLS).zip(outcomes.into_iter().map(f64::from)) {
        let logit: f64 = row.iter().zip(&weights).map(|(x, weight)| x * weight).sum();
        expected[0][0] += y * logit - logit.exp().ln_1p();
        let surprise = y - 1.0 / (1.0 + (-logit).exp());
        expected[1].iter_mut().zip(row).for_each(|(slope, x)| *slope += surprise * x);
    }
    let fit = compile(|[y, x, beta]| {
        let likelihood = |beta: Tensor| stats::bernoulli_logit_glm_lpmf(&y, &x, 0, beta);
        <[Tensor; 2]>::from(value_and_grad(likelihood)(beta))
    });
    Instance {
        call: Box::new(move || fit.try_call([&y, &x, &beta])),
        expected: Box::new(move |output, i| expected[output][i]),
        atol: 2e-3 * scale as f64,
    }
}

/// Either side may be a lower triangle, which is stored before the timing.
fn real_product(scale: usize, is_lower: [bool; 2]) -> Instance {
    let side = side_for(1024, scale, 3);
    let [(a, lhs), (b, rhs)] = [0, 1].map(|at| {
        let (x, values) = input(1 + at as u64, [side, side], -1.0..1.0);
        (if is_lower[at] { x.tril(0).eval().unwrap_or_else(Tensor::from) } else { x }, values)
    });
    Instance {
        call: Box::new(move || Ok(vec![a.matmul(&b)])),
        expected: Box::new(move |_, i| {
            let (row, column) = (i / side, i % side);
            let start = if is_lower[1] { column } else { 0 };
            let end = if is_lower[0] { row + 1 } else { side };
            (start..end).map(|k| lhs[row * side + k] * rhs[k * side + column]).sum()
        }),
        atol: 1e-4 * (side as f64 / 1024.0),
    }
}

fn complex_input(seed: u64, shape: [usize; 2]) -> (Tensor, Vec<Complex<f32>>) {
    let parts = uniform(seed, 2 * shape[0] * shape[1], -1.0..1.0);
    let values = Vec::from_iter(parts.chunks(2).map(|part| Complex::new(part[0], part[1])));
    (Tensor::from_slice(&values, shape), values)
}

fn cgemm(scale: usize) -> Instance {
    let side = side_for(512, scale, 3);
    let [(a, lhs), (b, rhs)] = [1, 2].map(|seed| complex_input(seed, [side, side]));
    Instance {
        call: Box::new(move || Ok(vec![a.matmul(&b)])),
        expected: Box::new(move |_, i| {
            let (row, column) = (i / 2 / side, i / 2 % side);
            let wide = |z: Complex<f32>| Complex::<f64>::new(z.re.into(), z.im.into());
            let term = |k: usize| wide(lhs[row * side + k]) * wide(rhs[k * side + column]);
            let sum: Complex<f64> = (0..side).map(term).sum();
            [sum.re, sum.im][i % 2]
        }),
        atol: 1e-4 * (side as f64 / 512.0),
    }
}

/// Below its diagonal the factor is an outer product, so its square takes no cubic loop to make.
fn cholesky(scale: usize) -> Instance {
    let side = side_for(1024, scale, 3);
    let [down, along] = [1, 2].map(|seed| input(seed, [side], -1.0..1.0).1);
    let (_, diagonal) = input(3, [side], (side as f32).sqrt()..(side as f32).sqrt() * 2.0);
    let (mut values, mut earlier) = (vec![0.0; side * side], 0.0);
    for j in 0..side {
        for i in j..side {
            let last = if i == j { diagonal[j] } else { down[i] * along[j] };
            let value = (down[i] * down[j] * earlier + last * diagonal[j]) as f32;
            (values[i * side + j], values[j * side + i]) = (value, value);
        }
        earlier += along[j] * along[j];
    }
    let a = Tensor::from_vec(values, [side, side]);
    Instance {
        call: Box::new(move || Ok(vec![warpweft::linalg::cholesky(&a)])),
        expected: Box::new(move |_, at| match (at / side, at % side) {
            (i, j) if i == j => diagonal[i],
            (i, j) => f64::from(i > j) * down[i] * along[j],
        }),
        atol: 1e-5,
    }
}

fn fft(scale: usize) -> Instance {
    const POINTS: usize = 4096;
    let (x, values) = complex_input(1, [256 * scale, POINTS]);
    Instance {
        call: Box::new(move || Ok(vec![warpweft::fft::fft(&x, -1)])),
        expected: Box::new(move |_, i| {
            let (line, bin) = (i / 2 / POINTS, i / 2 % POINTS);
            let term = |(j, z): (usize, &Complex<f32>)| {
                let turns = (j * bin) as f64 / POINTS as f64;
                Complex::cis(-std::f64::consts::TAU * turns)
                    * Complex::new(z.re.into(), z.im.into())
            };
            let sum: Complex<f64> =
                values[line * POINTS..][..POINTS].iter().enumerate().map(term).sum();
            [sum.re, sum.im][i % 2]
        }),
        atol: 5e-5,
    }
}

fn sort(scale: usize) -> Instance {
    let (x, mut values) = input(1, [scale << 20], -1.0..1.0);
    values.sort_by(f64::total_cmp);
    Instance {
        call: Box::new(move || Ok(vec![x.sort(0)])),
        expected: Box::new(move |_, i| values[i]),
        atol: 0.0,
    }
}

fn cumsum(scale: usize) -> Instance {
    let (x, mut sums) = input(1, [scale << 22], 0.0..1.0);
    (1..sums.len()).for_each(|i| sums[i] += sums[i - 1]);
    Instance {
        call: Box::new(move || Ok(vec![x.cumsum(0)])),
        expected: Box::new(move |_, i| sums[i]),
        atol: 0.0,
    }
}

/// It measures the cost of a call, so it does not scale.
fn tiny(_scale: usize) -> Instance {
    let ((a, lhs), (b, rhs)) = (input(1, [64], -1.0..1.0), input(2, [64], -1.0..1.0));
    Instance {
        call: Box::new(move || {
            let total = (&a * &b + 1.0).tanh().sum(..);
            std::hint::black_box(total.item::<f32>()?);
            Ok(vec![total])
        }),
        expected: Box::new(move |_, _| {
            lhs.iter().zip(&rhs).map(|(a, b)| (a * b + 1.0).tanh()).sum()
        }),
        atol: 0.0,
    }
}
