//! A `put` takes over a target that nothing else holds, and never changes one that is held.
//!
//! Each test has a fresh device, whose pool is empty. So a copy of the target would show as a
//! second buffer of its size.

use warpweft::nn::{AttentionOptions, scaled_dot_product_attention_with};
use warpweft::random::{Key, normal};
use warpweft::{Combine, Compiled, DType, Result, Tensor, compile, current_device, s, with_device};

use crate::support::{assert_exact, check_all, fresh_device, has_routines};

const ROWS: usize = 1 << 10;
const WIDTH: usize = 16;

/// Small whole numbers, in a buffer of the current device.
fn stored(dtype: DType) -> Tensor {
    (Tensor::arange(ROWS * WIDTH) % 5).reshape([ROWS, WIDTH]).astype(dtype).eval().unwrap()
}

fn bytes_created() -> u64 {
    current_device().unwrap().counters().bytes_created
}

on_every_device!(
    fn a_target_with_no_other_owner_is_updated_as_a_copy_would_be() {
        use {Combine::*, DType::*};
        if !has_routines() {
            return;
        }
        let cases = [
            (Set, F32, 5),
            (Set, F32, 40),
            (Set, BF16, 5),
            (Set, U8, 40),
            (Set, I64, 5),
            (Add, F32, 100),
            (Multiply, Complex64, 5),
        ];
        let device = fresh_device();
        // Keeps every large buffer out of the pool.
        let mut kept = Vec::new();
        check_all(cases, |(combine, dtype, count)| {
            with_device(&device, || {
                let indices = Tensor::arange(count) % 3 * 7 - 1;
                let updates = Tensor::arange(count * WIDTH).reshape([count, WIDTH]) % 11;
                let put = |x: &Tensor| x.put_with(&indices, &updates, 0, combine);
                let target = stored(dtype);
                let (original, copied) = (target.to_bytes().unwrap(), put(&target).eval().unwrap());
                assert!(
                    target.to_bytes().unwrap() == original,
                    "{combine:?} changed a held {dtype}"
                );

                let (before, updated) = (bytes_created(), put(&target));
                drop(target);
                warpweft::eval([&updated]).unwrap();
                assert!(bytes_created() - before < original.len() as u64, "{dtype} was copied");
                let bytes = updated.to_bytes().unwrap();
                assert!(bytes == copied.to_bytes().unwrap() && bytes != original, "{dtype}");
                kept.extend([copied, updated]);
            });
        });
    }
);

on_every_device!(
    fn a_target_that_is_still_needed_keeps_its_values() -> Result<()> {
        if !has_routines() {
            return Ok(());
        }
        let x = || (Tensor::arange(4) + 1).eval();
        // By a reshape, which shares its memory, and by work that is still to run.
        let holders: [fn(&Tensor) -> Tensor; 2] = [|x| x.reshape([2, 2]), |x| x.maximum(0)];
        for holder in holders {
            let target = x()?;
            let (held, updated) = (holder(&target), target.put([1], 9, 0));
            drop(target);
            assert_exact("updated", &updated, &[1, 9, 3, 4]);
            assert_exact("held", &held, &[1, 2, 3, 4]);
        }
        let by_a_later_step = compile(|[x]| [x.put([1], 9, 0) - x]);
        assert_exact("later", &by_a_later_step.call::<1>([x()?])[0], &[0, 7, 0, 0]);

        let as_updates = compile(|[x]| [x.put([3, 2, 1, 0], &x, 0)]);
        assert_exact("updates", &as_updates.call::<1>([x()?])[0], &[4, 3, 2, 1]);

        let as_two_arguments = compile(|[x, y]| [x.put([3, 2, 1, 0], y, 0)]);
        let twice = vec![x()?; 2];
        assert_exact("twice", &as_two_arguments.call::<1>(twice)[0], &[4, 3, 2, 1]);

        let captured = x()?;
        let as_a_constant = compile(move |[index]| [captured.put(index, 9, 0)]);
        assert_exact("first call", &as_a_constant.call::<1>([[0]])[0], &[9, 2, 3, 4]);
        assert_exact("second call", &as_a_constant.call::<1>([[1]])[0], &[1, 9, 3, 4]);
        Ok(())
    }
);

on_every_device!(
    fn put_along_axis_copies_nothing_either() -> Result<()> {
        if !has_routines() {
            return Ok(());
        }
        with_device(&fresh_device(), || {
            let mut x = stored(DType::F32).reshape([2, ROWS, WIDTH / 2]);
            let before = bytes_created();
            x = x.put_along_axis(Tensor::from([5, 700]).reshape([2, 1, 1]), 9, 1);
            warpweft::eval([&x])?;
            assert!(bytes_created() - before < (4 * ROWS * WIDTH) as u64);
            assert_eq!(x.equal(9).sum(..).item::<i32>()?, WIDTH as i32);
            Ok(())
        })
    }
);

/// One attention layer. It takes a token's features, its position, the positions to attend over
/// and the two caches, and gives the next features and the caches.
fn decoder() -> Compiled {
    let weights = Key::new(7).split::<3>().map(|key| normal(&key, [WIDTH, WIDTH]) / 4);
    compile(move |[x, position, window, keys, values]| {
        let [query, key, value] = weights.each_ref().map(|weight| x.matmul(weight));
        let caches =
            [(keys, key), (values, value)].map(|(cache, new)| cache.put(&position, new, 0));
        let length = window.size().unwrap() as i64;
        let [keys, values] = caches.each_ref().map(|cache| cache.slice(s![..length]));
        let mask = AttentionOptions::new().mask(window.less_equal(position));
        [scaled_dot_product_attention_with(query, keys, values, mask)].into_iter().chain(caches)
    })
}

on_every_device!(
    fn a_growing_context_copies_no_cache_and_compiles_no_pipeline() -> Result<()> {
        if !has_routines() {
            return Ok(());
        }
        let device = fresh_device();
        with_device(&device, || {
            let (step, mut x) = (decoder(), normal(&Key::new(1), [1, WIDTH]));
            let empty = || Tensor::zeros([16 * ROWS, WIDTH]).eval();
            let (mut keys, mut values) = (empty()?, empty()?);
            let (before, mut pipelines) = (bytes_created(), None);
            for position in 0..40usize {
                let window = Tensor::arange((position + 1).next_multiple_of(8));
                [x, keys, values] = step.call([x, [position as i32].into(), window, keys, values]);
                x.to_bytes()?;
                let compiled = device.counters().pipelines_compiled;
                assert_eq!(*pipelines.get_or_insert(compiled), compiled, "at {position}");
            }
            assert!(bytes_created() - before < (4 * 16 * ROWS * WIDTH) as u64);
            assert_eq!(values.any(1).sum(0).item::<i32>()?, 40);
            Ok(())
        })
    }
);
