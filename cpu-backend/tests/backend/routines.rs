//! The routines whose method depends on the SIMD level, at each level.

use warpweft_core::routine::{Call, Order, Routine, Sort, Sorted};

use super::*;

/// The output at each SIMD level. Its bits must not depend on the threads.
fn outputs<T: Pod + Send + Sync, U: Pod>(
    routine: Routine,
    dtypes: [DType; 2],
    input: &[T],
) -> Vec<Vec<U>> {
    let [binding, output] = dtypes.map(|dtype| Binding { dtype, len: input.len() as u64 });
    let bytes = output.bytes();
    let step = Step::Routine(Call { routine, inputs: vec![binding], output });
    let data: HostData = Arc::new(input.to_vec());
    let once = |backend: &CpuBackend| {
        let (input, output) =
            (backend.write(&data, true).unwrap(), backend.allocate(bytes).unwrap());
        let step = backend.prepare(&step).unwrap();
        let launches = [Launch { step: &*step, inputs: &[&input], outputs: &[&output] }];
        backend.dispatch(&Batch { launches: &launches, scalars: &[], status: None }).unwrap();
        read::<u8>(backend, &output, bytes)
    };
    let repeated = |backends: &[CpuBackend; 3]| {
        let [one, two, three] = backends.each_ref().map(once);
        assert!(one == two && one == three, "it depends on threads");
        bytemuck::pod_collect_to_vec(&one)
    };
    BACKENDS.iter().map(repeated).collect()
}

fn check_sort<T: Pod + Ord + Send + Sync>(name: &str, dtype: DType, keys: &[T]) {
    let (length, order) = (keys.len() as u64, Order::of(dtype, false));
    let sort = |gives| Routine::Sort(Sort { rows: 1, length, order, gives });
    let mut positions = Vec::from_iter(0..length as u32);
    positions.sort_by_key(|&at| keys[at as usize]);
    let sorted = Vec::from_iter(positions.iter().map(|&at| keys[at as usize]));
    for got in outputs::<T, T>(sort(Sorted::Keys), [dtype; 2], keys) {
        assert!(got == sorted, "{length} {name} keys of {dtype}");
    }
    for got in
        outputs::<T, u32>(sort(Sorted::Positions { count: length }), [dtype, DType::I32], keys)
    {
        assert!(got == positions, "the positions of {length} {name} keys of {dtype}");
    }
}

#[test]
fn a_row_is_sorted_however_its_keys_are_spread() {
    type Key = fn(u64, f64) -> u64;
    let spreads: [(&str, Key); 7] = [
        ("even", |_, x| (x * 9e18) as i64 as u64),
        ("floating", |_, x| (x * x * x).to_bits()),
        ("five", |_, x| (x * 3.0) as i64 as u64),
        ("mostly least", |_, x| if x < 0.9 { 0 } else { x.to_bits() }),
        ("mostly greatest", |_, x| if x < 0.9 { u64::MAX } else { x.to_bits() }),
        ("clustered", |at, x| ((at % 3) << 62) + (x.abs() * 1e10) as u64),
        ("descending", |at, _| !at << 32),
    ];
    for length in [1, 31, 64, 65, 128, 129, 256, 257, 5000, 70_001] {
        for (name, key) in spreads {
            let keys = Vec::from_iter((0..).zip(noise(length, 1)).map(|(at, x)| key(at, x.into())));
            check_sort(name, DType::U64, &keys);
            check_sort(
                name,
                DType::U32,
                &Vec::from_iter(keys.iter().map(|key| (key >> 32) as u32)),
            );
        }
    }
}

#[cfg(feature = "linalg")]
#[test]
fn a_cholesky_factor_is_recovered_from_its_square() {
    use warpweft_core::routine::{Linalg, Problem};

    // Ragged and whole panels, enough of them to share, and enough for bands of two.
    for (batch, order) in [(5, 24), (2, 49), (1, 96), (1, 589)] {
        let [down, along] =
            [1, 2].map(|seed| Vec::from_iter(noise(order, seed).into_iter().map(f64::from)));
        let factor =
            |i: usize, j: usize| if i == j { 32.0 } else { f64::from(i > j) * down[i] * along[j] };
        let earlier = table(1, order, |_, j| along[..j].iter().map(|x| x * x).sum::<f64>());
        let square = |i: usize, j: usize| match i >= j {
            true => down[i] * down[j] * earlier[j] + factor(i, j) * 32.0,
            false => f64::NAN,
        };
        let (mut matrices, expected) =
            (table(order, order, square).repeat(batch), table(order, order, factor).repeat(batch));
        let linalg =
            Linalg { batch: batch as u64, rows: order, columns: order, problem: Problem::Cholesky };
        let routine = || Routine::Linalg(linalg.clone());
        let narrow = Vec::from_iter(matrices.iter().map(|&x| x as f32));
        for got in outputs(routine(), [DType::F32; 2], &narrow) {
            assert_close("f32", &got, &expected, 1e-5);
        }
        for got in outputs::<_, f64>(routine(), [DType::F64; 2], &matrices) {
            assert!(
                got.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-13),
                "f64, order {order}"
            );
        }
        *matrices.last_mut().unwrap() = 0.0;
        for got in outputs::<_, f64>(routine(), [DType::F64; 2], &matrices) {
            assert!(got.last().unwrap().is_nan(), "a bad pivot, order {order}");
        }
    }
}
