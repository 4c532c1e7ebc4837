//! The workloads, each written as a user would and again in plain `f64` loops.
//!
//! `bench/workloads.py` has the same ones for the peers.

use std::hint::black_box;

use warpweft::{Complex, Tensor, keep, s, stats, value_and_grad};

use super::instance::{Call, Instance, Workload};
use super::variant::Variant;

pub const WORKLOADS: [Workload; 16] = [
    ("black-scholes", black_scholes),
    ("softmax", softmax),
    ("n-body", n_body),
    ("heat", heat),
    ("glm", glm),
    ("sgemm", |variant| real_product(variant, [false, false])),
    ("lower-dense", |variant| real_product(variant, [true, false])),
    ("dense-lower", |variant| real_product(variant, [false, true])),
    ("lower-lower", |variant| real_product(variant, [true, true])),
    ("cgemm", cgemm),
    ("cholesky", cholesky),
    ("fft", fft),
    ("sort", sort),
    ("cumsum", cumsum),
    ("tiny", |variant| tiny(variant, true)),
    ("tiny-lazy", |variant| tiny(variant, false)),
];

fn black_scholes(variant: Variant) -> Instance {
    // It is elementwise, so its inputs can be matrices where they are to be transposed.
    let shape = if variant.transposed {
        vec![variant.scaled(1 << 11, 2); 2]
    } else {
        vec![variant.scaled(1 << 22, 1)]
    };
    let (s, spots) = variant.input(1, &shape, 5.0..30.0);
    let (k, strikes) = variant.input(2, &shape, 1.0..100.0);
    let (t, years) = variant.input(3, &shape, 0.25..10.0);
    Instance {
        operations: 26 * spots.len(),
        call: Call::lazy([s, k, t], |[s, k, t]| {
            let normal = |d: &Tensor| 0.5 * (1.0 + (0.7978846 * (d + 0.044715 * d * d * d)).tanh());
            let v = 0.3 * t.sqrt();
            let d = ((&s / &k).log() + 0.065 * &t) / &v;
            vec![s * normal(&d) - k * (-0.02 * t).exp() * normal(&(&d - v))]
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

fn softmax(variant: Variant) -> Instance {
    let (rows, cols) = (variant.scaled(4096, 1), variant.fixed(1024));
    let (x, values) = variant.input(1, &[rows, cols], -4.0..4.0);
    Instance {
        call: Call::lazy([x], |[x]| {
            let weights = (&x - x.max(keep(-1))).exp();
            vec![&weights / weights.sum(keep(-1))]
        }),
        expected: Box::new(move |_, i| {
            values[i].exp() / values[i / cols * cols..][..cols].iter().map(|x| x.exp()).sum::<f64>()
        }),
        atol: 0.0,
        operations: 5 * rows * cols,
    }
}

fn n_body(variant: Variant) -> Instance {
    let bodies = variant.scaled(2048, 2);
    let [(x, xs), (y, ys), (z, zs)] =
        [1, 2, 3].map(|seed| variant.input(seed, &[bodies], -1.0..1.0));
    let values = [xs, ys, zs];
    Instance {
        call: Call::lazy([x, y, z], |coordinates| {
            let gaps = coordinates.map(|along| along.expand_dims(0) - along.expand_dims(1));
            let r2 = gaps[0].square() + gaps[1].square() + gaps[2].square() + 0.01;
            let w = 1.0 / (&r2 * r2.sqrt());
            gaps.iter().map(|gap| (gap * &w).sum(1)).collect()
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
        operations: 12 * bodies * bodies,
    }
}

fn heat(variant: Variant) -> Instance {
    let side = variant.scaled(2048, 2);
    let (u, values) = variant.input(1, &[side, side], 0.0..1.0);
    Instance {
        call: Call::lazy([u], |[u]| {
            let vertical = u.slice(s![..-2, 1..-1]) + u.slice(s![2.., 1..-1]);
            vec![0.25 * (vertical + u.slice(s![1..-1, ..-2]) + u.slice(s![1..-1, 2..]))]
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
        operations: 4 * (side - 2).pow(2),
    }
}

fn glm(variant: Variant) -> Instance {
    let (rows, cols) = (variant.scaled(100_000, 1), variant.fixed(64));
    let (x, design) = variant.input(1, &[rows, cols], -1.0..1.0);
    let (beta, weights) = variant.input(2, &[cols], -0.5..0.5);
    let outcomes = Vec::from_iter(variant.uniform(3, rows, 0.0..1.0).into_iter().map(f64::round));
    let y = variant.floats(&outcomes, &[rows]);
    let mut expected = [vec![0.0], vec![0.0; cols]];
    for (row, y) in design.chunks(cols).zip(outcomes) {
        let logit: f64 = row.iter().zip(&weights).map(|(x, weight)| x * weight).sum();
        expected[0][0] += y * logit - logit.exp().ln_1p();
        let surprise = y - 1.0 / (1.0 + (-logit).exp());
        expected[1].iter_mut().zip(row).for_each(|(slope, x)| *slope += surprise * x);
    }
    Instance {
        call: Call::compiled([y, x, beta], |[y, x, beta]| {
            let likelihood = |beta: Tensor| stats::bernoulli_logit_glm_lpmf(&y, &x, 0, beta);
            <[Tensor; 2]>::from(value_and_grad(likelihood)(beta)).into()
        }),
        expected: Box::new(move |output, i| expected[output][i]),
        atol: 2e-3 * variant.scale,
        operations: 2 * rows * cols,
    }
}

/// Either side may be a lower triangle, which is stored before the timing.
fn real_product(variant: Variant, is_lower: [bool; 2]) -> Instance {
    let side = variant.scaled(1024, 3);
    let [(a, lhs), (b, rhs)] = [0, 1].map(|at| {
        let (x, values) = variant.input(1 + at as u64, &[side, side], -1.0..1.0);
        (if is_lower[at] { x.lower_triangle() } else { x }, values)
    });
    Instance {
        call: Call::lazy([a, b], |[a, b]| vec![a.matmul(b)]),
        expected: Box::new(move |_, i| {
            let (row, column) = (i / side, i % side);
            let start = if is_lower[1] { column } else { 0 };
            let end = if is_lower[0] { row + 1 } else { side };
            (start..end).map(|k| lhs[row * side + k] * rhs[k * side + column]).sum()
        }),
        atol: 1e-4 * (side as f64 / 1024.0),
        operations: match is_lower {
            [false, false] => side.pow(3),
            [true, true] => side.pow(3) / 6,
            _ => side.pow(3) / 2,
        },
    }
}

fn cgemm(variant: Variant) -> Instance {
    let side = variant.scaled(512, 3);
    let [(a, lhs), (b, rhs)] = [1, 2].map(|seed| variant.complex_input(seed, &[side, side]));
    Instance {
        call: Call::lazy([a, b], |[a, b]| vec![a.matmul(b)]),
        expected: Box::new(move |_, i| {
            let (row, column) = (i / 2 / side, i / 2 % side);
            let sum: Complex<f64> =
                (0..side).map(|k| lhs[row * side + k] * rhs[k * side + column]).sum();
            [sum.re, sum.im][i % 2]
        }),
        atol: 1e-4 * (side as f64 / 512.0),
        operations: 4 * side.pow(3),
    }
}

/// Below its diagonal the factor is an outer product, so its square takes no cubic loop to make.
fn cholesky(variant: Variant) -> Instance {
    let side = variant.scaled(1024, 3);
    let [down, along] = [1, 2].map(|seed| variant.uniform(seed, side, -1.0..1.0));
    let diagonal = variant.uniform(3, side, (side as f64).sqrt()..(side as f64).sqrt() * 2.0);
    let (mut values, mut earlier) = (vec![0.0; side * side], 0.0);
    for j in 0..side {
        for i in j..side {
            let last = if i == j { diagonal[j] } else { down[i] * along[j] };
            let value = down[i] * down[j] * earlier + last * diagonal[j];
            (values[i * side + j], values[j * side + i]) = (value, value);
        }
        earlier += along[j] * along[j];
    }
    let a = variant.floats(&values, &[side, side]);
    Instance {
        call: Call::lazy([a], |[a]| vec![warpweft::linalg::cholesky(&a)]),
        expected: Box::new(move |_, at| match (at / side, at % side) {
            (i, j) if i == j => diagonal[i],
            (i, j) => f64::from(i > j) * down[i] * along[j],
        }),
        atol: 1e-5,
        operations: side.pow(3) / 6,
    }
}

/// `n log₂ n`.
fn halving_work(n: usize) -> usize {
    (n as f64 * (n as f64).log2()) as usize
}

fn fft(variant: Variant) -> Instance {
    let (lines, points) = (variant.scaled(256, 1), variant.fixed(4096));
    let (x, values) = variant.complex_input(1, &[lines, points]);
    let root = |j: usize| Complex::cis(-std::f64::consts::TAU * j as f64 / points as f64);
    let roots = Vec::from_iter((0..points).map(root));
    Instance {
        call: Call::lazy([x], |[x]| vec![warpweft::fft::fft(&x, -1)]),
        expected: Box::new(move |_, i| {
            let (line, bin) = (i / 2 / points, i / 2 % points);
            let sum: Complex<f64> =
                (0..points).map(|j| values[line * points + j] * roots[j * bin % points]).sum();
            [sum.re, sum.im][i % 2]
        }),
        // A length that is not a power of two may take three longer transforms.
        atol: if points.is_power_of_two() { 5e-5 } else { 1e-4 },
        // A butterfly of two points takes six multiply-adds.
        operations: 3 * lines * halving_work(points),
    }
}

fn sort(variant: Variant) -> Instance {
    let length = variant.scaled(1 << 20, 1);
    let (x, mut values) = variant.input(1, &[length], -1.0..1.0);
    values.sort_unstable_by(f64::total_cmp);
    Instance {
        call: Call::lazy([x], |[x]| vec![x.sort(0)]),
        expected: Box::new(move |_, i| values[i]),
        atol: 0.0,
        operations: halving_work(length),
    }
}

fn cumsum(variant: Variant) -> Instance {
    let length = variant.scaled(1 << 22, 1);
    let (x, mut sums) = variant.input(1, &[length], 0.0..1.0);
    (1..length).for_each(|i| sums[i] += sums[i - 1]);
    Instance {
        call: Call::lazy([x], |[x]| vec![x.cumsum(0)]),
        expected: Box::new(move |_, i| sums[i]),
        atol: 0.0,
        operations: length,
    }
}

/// Its time is all overhead, so it is timed with `compile` and without.
fn tiny(variant: Variant, is_compiled: bool) -> Instance {
    let length = variant.scaled(64, 1);
    let [(a, lhs), (b, rhs)] = [1, 2].map(|seed| variant.input(seed, &[length], -1.0..1.0));
    let total = |[a, b]: [Tensor; 2]| vec![(a * b + 1.0).tanh().sum(..)];
    let Call { inputs, build } =
        if is_compiled { Call::compiled([a, b], total) } else { Call::lazy([a, b], total) };
    let read_back = move || {
        let outputs = build()?;
        let total = &outputs[0];
        black_box(if variant.double { total.item()? } else { f64::from(total.item::<f32>()?) });
        Ok(outputs)
    };
    Instance {
        call: Call { inputs, build: Box::new(read_back) },
        expected: Box::new(move |_, _| {
            lhs.iter().zip(&rhs).map(|(a, b)| (a * b + 1.0).tanh()).sum()
        }),
        atol: 0.0,
        operations: 3 * length,
    }
}
