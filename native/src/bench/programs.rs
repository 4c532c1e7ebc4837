//! Ordinary NumPy programs, carried over line by line with no thought for the planner, and again
//! in plain `f64` loops.
//!
//! `bench/programs.py` has the same ones for the peers.

use warpweft::{DType, Tensor, keep, linalg};

use super::instance::{Call, Instance, Workload};
use super::variant::Variant;

pub const PROGRAMS: [Workload; 5] = [
    ("k-means", k_means),
    ("life", life),
    ("cosine", cosine),
    ("standardise", standardise),
    ("rolling-mean", rolling_mean),
];

/// The clusters lie well apart, so that no rounding decides a label.
fn k_means(variant: Variant) -> Instance {
    const ITERATIONS: usize = 5;
    let (count, width, clusters) =
        (variant.scaled(100_000, 1), variant.fixed(16), variant.fixed(16));
    let sites = variant.uniform(1, clusters * width, -4.0..4.0);
    let mut points = variant.uniform(2, count * width, -1.0..1.0);
    for (point, draw) in points.chunks_mut(width).zip(variant.uniform(3, count, 0.0..1e6)) {
        let site = &sites[draw as usize % clusters * width..];
        point.iter_mut().zip(site).for_each(|(x, offset)| *x += offset);
    }
    let inputs =
        [variant.floats(&points, &[count, width]), variant.floats(&sites, &[clusters, width])];

    let mut centres = sites;
    for _ in 0..ITERATIONS {
        let (mut sums, mut members) = (vec![0.0; centres.len()], vec![0.0; clusters]);
        for point in points.chunks(width) {
            let distance = |centre: &[f64]| -> f64 {
                centre.iter().zip(point).map(|(c, x)| (x - c) * (x - c)).sum()
            };
            let distances = centres.chunks(width).map(distance).enumerate();
            let label = distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at);
            members[label] += 1.0;
            sums[label * width..].iter_mut().zip(point).for_each(|(sum, x)| *sum += x);
        }
        centres = sums.iter().enumerate().map(|(at, sum)| sum / members[at / width]).collect();
    }
    let dtype = if variant.double { DType::F64 } else { DType::F32 };
    Instance {
        call: Call::lazy(inputs, move |[points, mut centres]| {
            for _ in 0..ITERATIONS {
                let labels = (points.expand_dims(1) - centres).square().sum(-1).argmin(1);
                let members = Tensor::arange(clusters).expand_dims(1).equal(labels).astype(dtype);
                centres = members.matmul(&points) / members.sum(keep(1));
            }
            vec![centres]
        }),
        expected: Box::new(move |_, i| centres[i]),
        atol: 1e-5,
        operations: ITERATIONS * count * width * (clusters + 1),
    }
}

/// Conway's Game of Life on a torus of bytes.
fn life(variant: Variant) -> Instance {
    const GENERATIONS: usize = 10;
    const AROUND: [[isize; 2]; 8] =
        [[-1, -1], [-1, 0], [-1, 1], [0, -1], [0, 1], [1, -1], [1, 0], [1, 1]];
    let side = variant.scaled(1024, 2);
    let chances = variant.uniform(1, side * side, 0.0..1.0);
    let mut cells = Vec::from_iter(chances.into_iter().map(|chance| u8::from(chance < 0.4)));
    let board = variant.store(cells.clone(), &[side, side]);

    let beside = |at: usize| [(at + side - 1) % side, at, (at + 1) % side];
    for _ in 0..GENERATIONS {
        let next = |at: usize| {
            let (rows, columns) = (beside(at / side), beside(at % side));
            let in_row = |row| columns.iter().map(|column| cells[row * side + column]).sum::<u8>();
            let neighbours = rows.into_iter().map(in_row).sum::<u8>() - cells[at];
            u8::from(neighbours == 3 || (neighbours == 2 && cells[at] == 1))
        };
        cells = (0..side * side).map(next).collect();
    }
    Instance {
        call: Call::compiled([board], |[mut board]| {
            for _ in 0..GENERATIONS {
                let [first, others @ ..] = AROUND.map(|shift| board.roll(shift, [0, 1]));
                let neighbours = others.into_iter().fold(first, |sum, shifted| sum + shifted);
                let lives = neighbours.equal(3) | (neighbours.equal(2) & board.equal(1));
                board = lives.astype(DType::U8);
            }
            vec![board]
        }),
        expected: Box::new(move |_, i| cells[i].into()),
        atol: 0.0,
        operations: GENERATIONS * 12 * side * side,
    }
}

/// The cosine of the angle between each pair of rows.
fn cosine(variant: Variant) -> Instance {
    let (rows, cols) = (variant.scaled(2048, 2), variant.fixed(128));
    let (x, values) = variant.input(1, &[rows, cols], -1.0..1.0);
    Instance {
        call: Call::lazy([x], |[x]| {
            let unit = &x / linalg::norm(&x, keep(1));
            vec![unit.matmul(unit.transpose())]
        }),
        expected: Box::new(move |_, at| {
            let dot = |i: usize, j: usize| -> f64 {
                (0..cols).map(|k| values[i * cols + k] * values[j * cols + k]).sum()
            };
            let (i, j) = (at / rows, at % rows);
            dot(i, j) / (dot(i, i) * dot(j, j)).sqrt()
        }),
        atol: 1e-6,
        operations: rows * rows * cols,
    }
}

/// Gives each column a mean of 0 and a variance of 1.
fn standardise(variant: Variant) -> Instance {
    let (rows, cols) = (variant.scaled(100_000, 1), variant.fixed(64));
    let (x, values) = variant.input(1, &[rows, cols], 0.0..10.0);
    let column_means = |term: &dyn Fn(usize, f64) -> f64| {
        let mut sums = vec![0.0; cols];
        values.iter().enumerate().for_each(|(at, &x)| sums[at % cols] += term(at % cols, x));
        Vec::from_iter(sums.into_iter().map(|sum| sum / rows as f64))
    };
    let means = column_means(&|_, x| x);
    let variances = column_means(&|column, x| (x - means[column]).powi(2));
    Instance {
        call: Call::lazy([x], |[x]| vec![(&x - x.mean(0)) / x.std(0)]),
        expected: Box::new(move |_, i| (values[i] - means[i % cols]) / variances[i % cols].sqrt()),
        atol: 1e-6,
        operations: 5 * rows * cols,
    }
}

fn rolling_mean(variant: Variant) -> Instance {
    const WINDOW: usize = 50;
    let length = variant.scaled(1 << 20, 1);
    let (x, values) = variant.input(1, &[length], 0.0..1.0);
    Instance {
        call: Call::lazy([x], |[x]| vec![x.sliding_window_view(WINDOW, 0).mean(-1)]),
        expected: Box::new(move |_, i| values[i..][..WINDOW].iter().sum::<f64>() / WINDOW as f64),
        atol: 0.0,
        operations: WINDOW * length,
    }
}
