//! Products of 8-bit matrices, and weights that stay 8-bit in a compiled function.

use warpweft::{DType, Result, Tensor, compile, nn, s, with_device};

use crate::support::{Target, assert_exact, check_all, fresh_device};

/// Integers that are spread over `low..=high`.
fn spread(count: usize, low: i32, high: i32) -> Vec<i32> {
    let hash =
        |at: usize| ((at as u64 + 1).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as i32;
    (0..count).map(|at| low + hash(at) % (high - low + 1)).collect()
}

fn bytes(values: &[i32], shape: [usize; 2], dtype: DType) -> Tensor {
    Tensor::from_bytes(&Vec::from_iter(values.iter().map(|&value| value as u8)), shape, dtype)
}

fn product(a: &[i32], b: &[i32], k: usize) -> Vec<i32> {
    let n = b.len() / k;
    let dot = |row: &[i32], j: usize| (0..k).map(|p| row[p] * b[p * n + j]).sum();
    a.chunks(k).flat_map(|row| (0..n).map(move |j| dot(row, j))).collect()
}

/// The same matrix, stored in columns or one byte into longer rows.
fn relaid(x: &Tensor, layout: usize) -> Result<Tensor> {
    let stored = |x: Tensor| with_device(&Target::cpu_device(), || x.eval());
    Ok(match layout {
        0 => x.clone(),
        1 => stored(x.transpose())?.transpose(),
        _ => stored(Tensor::concat([x.slice(s![.., ..1]), x.clone()], 1))?.slice(s![.., 1..]),
    })
}

on_every_device!(
    fn products_are_exact_for_any_signs_and_layouts() {
        use DType::{I8, U8};
        let full = |dtype, count| {
            spread(count, 0, 255).into_iter().map(move |x| x - 128 * i32::from(dtype == I8))
        };
        check_all([[U8, I8], [I8, U8], [I8, I8], [U8, U8]], |[left, right]| {
            for [m, k, n] in [[20, 132, 68], [67, 71, 19]] {
                let [a, b] = [full(left, m * k), full(right, k * n)].map(Vec::from_iter);
                let expected = Vec::from_iter(product(&a, &b, k));
                for layout in 0..3 {
                    let a = relaid(&bytes(&a, [m, k], left), layout).unwrap();
                    let b = relaid(&bytes(&b, [k, n], right), layout).unwrap();
                    assert_exact(&format!("{k} terms in layout {layout}"), &a.gemm(b), &expected);
                }
            }
        });
    }
);

on_every_device!(
    fn constant_weights_never_saturate() {
        // Two weights that sum to 128 are the most that 16 bits hold, times 255.
        let ranges = [(-64, 64), (64, 64), (-64, -64), (64, 65), (-65, -64), (-128, 127), (0, 255)];
        check_all(ranges, |(low, high)| {
            for [m, k, n] in [[7, 804, 70], [7, 30, 20]] {
                let (mut a, b) = (spread(m * k, 0, 255), spread(k * n, low, high));
                a[..k].fill(255);
                let weights = bytes(&b, [k, n], if high > 127 { DType::U8 } else { DType::I8 });
                let layer = compile(move |[x]| [x.slice(s![.., 1..]).gemm(&weights)]);
                let x = bytes(&a, [m, k], DType::U8);
                let [y] = layer.call([Tensor::concat([x.slice(s![.., ..1]), x], 1)]);
                assert_exact(&format!("{k} terms"), &y, &product(&a, &b, k));
            }
        });
    }
);

const SIDE: usize = 128;
const LAYERS: usize = 32;

/// A matrix that moves each column one place on, stored with a zero point and a scale for each.
fn quantised_shift() -> Tensor {
    let steps = |at: usize| if (at / SIDE + 1) % SIDE == at % SIDE { 2 << (at % 2) } else { 0 };
    let values = Vec::from_iter((0..SIDE * SIDE).map(|at| 100 + steps(at)));
    let scales = Vec::from_iter((0..SIDE).map(|column| 0.5f32 / (1 + column % 2) as f32));
    let centred = bytes(&values, [SIDE, SIDE], DType::U8).astype(DType::I32) - 100;
    centred.astype(DType::F32) * Tensor::from(scales)
}

on_every_device!(
    fn dequantised_weights_are_held_as_bytes() {
        type Layer = fn(&Tensor, &Tensor) -> Tensor;
        let layers: [(&str, usize, Layer); _] = [
            ("product", 8, |x, w| x.matmul(w)),
            ("vector", 1, |x, w| x.matmul(w)),
            ("weights first", 8, |x, w| w.transpose().matmul(x.transpose()).transpose()),
            ("convolution", 8, |x, w| {
                nn::conv(x.transpose().expand_dims(0), w.transpose().expand_dims(2))
                    .squeeze(0)
                    .transpose()
            }),
        ];
        check_all(layers, |(name, rows, layer)| {
            let weights = Vec::from_iter((0..LAYERS).map(|_| quantised_shift()));
            let network = compile(move |[x]| [weights.iter().fold(x, |x, w| layer(&x, w))]);
            let x = Vec::from_iter((0..rows * SIDE).map(|at| at as f32));
            let mut expected = x.clone();
            expected.chunks_mut(SIDE).for_each(|row| row.rotate_right(LAYERS));
            let device = fresh_device();
            with_device(&device, || {
                let [y] = network.call([Tensor::from_vec(x, [rows, SIDE])]);
                assert_exact(name, &y, &expected);
            });
            let (counters, as_floats) = (device.counters(), (4 * LAYERS * SIDE * SIDE) as u64);
            assert!(counters.bytes_held < as_floats / 2, "{counters:?}");
        });
    }
);

on_every_device!(
    fn a_gather_dequantises_only_what_it_takes() -> Result<()> {
        let (table, device) = (quantised_shift(), fresh_device());
        let lookup = compile(move |[ids]| [table.transpose().take(ids, 0).argmax(1)]);
        with_device(&device, || {
            let ids = Tensor::from([5, 0, -1]);
            assert_eq!(lookup.explain([&ids])?.steps().len(), 1);
            let [found] = lookup.call([ids]);
            assert_exact("rows", &found, &[4, 127, 126]);
            assert!(device.counters().bytes_held < (2 * SIDE * SIDE) as u64);
            let [found] = lookup.call([Tensor::from([5, 128, 0])]);
            assert!(found.to_vec::<i32>().is_err());
            Ok(())
        })
    }
);

#[test]
fn the_cpu_packs_integer_weights_as_bytes() {
    Target::Cpu.run(|| {
        check_all([64, 127], |most| {
            let (side, device) = (1024, fresh_device());
            let weights = bytes(&spread(side * side, -most, most), [side, side], DType::I8);
            let layer = compile(move |[x]| [x.gemm(&weights)]);
            let x = bytes(&vec![1; 2 * side], [2, side], DType::U8);
            with_device(&device, || layer.try_call([x])).unwrap();
            let bytes_each = device.counters().bytes_held as f64 / (side * side) as f64;
            assert!((1.0..1.9).contains(&bytes_each), "{bytes_each}");
        });
    });
}
