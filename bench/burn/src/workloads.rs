//! The workloads of `native/src/bench/workloads.rs`, on burn's tensors and with the same inputs.

use std::ops::Range;

use burn_tensor::{Device, Tensor, TensorData, activation};

/// A name, and what sets the workload up.
pub type Workload = (&'static str, fn(&Device) -> Instance);

pub const WORKLOADS: [Workload; 4] =
    [("black-scholes", black_scholes), ("softmax", softmax), ("n-body", n_body), ("sgemm", sgemm)];

/// A workload with its inputs.
pub struct Instance {
    /// Builds the outputs afresh.
    pub call: Box<dyn Fn() -> Vec<Tensor<2>>>,
    /// The right value of an output at a row-major position.
    pub expected: Box<dyn Fn(usize, usize) -> f64>,
    /// The error allowed beside a relative one.
    pub atol: f64,
}

fn input(seed: u64, shape: [usize; 2], range: Range<f32>, on: &Device) -> (Tensor<2>, Vec<f64>) {
    let mut generator = fastrand::Rng::with_seed(seed);
    let draw = |_| range.start + generator.f32() * (range.end - range.start);
    let values = Vec::from_iter((0..shape[0] * shape[1]).map(draw));
    let wide = values.iter().map(|&value| value.into()).collect();
    (Tensor::from_data(TensorData::new(values, shape), on), wide)
}

fn black_scholes(device: &Device) -> Instance {
    const SHAPE: [usize; 2] = [1, 1 << 22];
    let (s, spots) = input(1, SHAPE, 5.0..30.0, device);
    let (k, strikes) = input(2, SHAPE, 1.0..100.0, device);
    let (t, years) = input(3, SHAPE, 0.25..10.0, device);
    Instance {
        call: Box::new(move || {
            let normal = |d: Tensor<2>| {
                let cubic = d.clone() * 0.044715 * d.clone() * d.clone();
                (((d + cubic) * 0.7978846).tanh() + 1.0) * 0.5
            };
            let v = t.clone().sqrt() * 0.3;
            let d = ((s.clone() / k.clone()).log() + t.clone() * 0.065) / v.clone();
            let strike = k.clone() * (t.clone() * -0.02).exp();
            vec![s.clone() * normal(d.clone()) - strike * normal(d - v)]
        }),
        expected: Box::new(move |_, i| {
            let normal = |d: f64| 0.5 * (1.0 + (0.7978846 * (d + 0.044715 * d.powi(3))).tanh());
            let v = 0.3 * years[i].sqrt();
            let d = ((spots[i] / strikes[i]).ln() + 0.065 * years[i]) / v;
            spots[i] * normal(d) - strikes[i] * (-0.02 * years[i]).exp() * normal(d - v)
        }),
        atol: 1e-3,
    }
}

fn softmax(device: &Device) -> Instance {
    const COLS: usize = 1024;
    let (x, values) = input(1, [4096, COLS], -4.0..4.0, device);
    Instance {
        call: Box::new(move || vec![activation::softmax(x.clone(), 1)]),
        expected: Box::new(move |_, i| {
            let row = values[i - i % COLS..].iter().take(COLS);
            values[i].exp() / row.map(|x| x.exp()).sum::<f64>()
        }),
        atol: 0.0,
    }
}

fn n_body(device: &Device) -> Instance {
    const BODIES: usize = 2048;
    let (rows, values): (Vec<_>, Vec<_>) =
        (1..4).map(|seed| input(seed, [1, BODIES], -1.0..1.0, device)).unzip();
    // Reshaping inside the call could end a fusion.
    let columns = Vec::from_iter(rows.iter().map(|row| row.clone().reshape([BODIES, 1])));
    Instance {
        call: Box::new(move || {
            let gaps = [0, 1, 2].map(|axis| rows[axis].clone() - columns[axis].clone());
            let [x, y, z] = gaps.clone().map(|gap| gap.clone() * gap);
            let r2 = x + y + z + 0.01;
            let w = (r2.clone() * r2.sqrt()).recip();
            let [x, y, z] = gaps;
            vec![(x * w.clone()).sum_dim(1), (y * w.clone()).sum_dim(1), (z * w).sum_dim(1)]
        }),
        expected: Box::new(move |axis, i| {
            let pull = |j: usize| {
                let squares = values.iter().map(|along| (along[j] - along[i]).powi(2));
                (values[axis][j] - values[axis][i]) * (squares.sum::<f64>() + 0.01).powf(-1.5)
            };
            (0..BODIES).map(pull).sum()
        }),
        atol: 1e-2,
    }
}

fn sgemm(device: &Device) -> Instance {
    const SIDE: usize = 1024;
    let [(a, lhs), (b, rhs)] = [1, 2].map(|seed| input(seed, [SIDE, SIDE], -1.0..1.0, device));
    Instance {
        call: Box::new(move || vec![a.clone().matmul(b.clone())]),
        expected: Box::new(move |_, i| {
            (0..SIDE).map(|k| lhs[i - i % SIDE + k] * rhs[k * SIDE + i % SIDE]).sum()
        }),
        atol: 1e-3,
    }
}
