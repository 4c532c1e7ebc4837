//! What only the CUDA backend does. These need an NVIDIA GPU, and are skipped without one.

use warpweft::DType::{self, *};
use warpweft::{Backend, Device, DeviceOptions, Result, Tensor, keep, s, with_device};

use crate::support::{Target, check_all, fresh_device, fresh_device_with};

fn on_cpu<T>(work: impl FnOnce() -> Result<T>) -> T {
    with_device(&Target::cpu_device(), work).unwrap()
}

/// Stored integers from -3 to 3, whose products and sums any order adds exactly.
fn whole_numbers(seed: u64, dims: &[usize], dtype: DType) -> Tensor {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut part = || {
        let values = (0..dims.iter().product()).map(|_| f32::from(rng.i8(-3..=3)));
        Tensor::from_vec(values.collect(), dims)
    };
    let (real, imaginary) = (part(), part() * warpweft::Complex::new(0.0, 1.0));
    on_cpu(|| if dtype.is_complex() { real + imaginary } else { real }.astype(dtype).eval())
}

/// Fails unless `build` gives the same values here as on the CPU.
#[track_caller]
fn assert_as_on_cpu(name: &str, build: impl Fn() -> Tensor) {
    let got = build().eval().unwrap_or_else(|error| panic!("{name}: {error}"));
    let wrong = on_cpu(|| got.not_equal(build()).sum(..).item::<i32>());
    assert_eq!(wrong, 0, "{name}: elements that differ");
}

#[test]
fn products_of_every_type_and_layout_are_exact() {
    type Layout = fn(&Tensor) -> Tensor;
    let layouts: [(&str, Layout); 8] = [
        ("dense", |x| x.clone()),
        ("transposed", |x| x.matrix_transpose()),
        ("adjoint", |x| x.matrix_transpose().conj()),
        ("conjugated", |x| x.conj()),
        ("reversed", |x| x.flip([0, 3])),
        ("first of each", |x| x.slice(s![.., ..1])),
        ("first", |x| x.slice(s![..1])),
        ("batch inside", |x| {
            x.permute_dims([2, 3, 0, 1]).eval().unwrap().permute_dims([2, 3, 0, 1])
        }),
    ];
    Target::Cuda.run(|| {
        check_all([F16, BF16, F32, F64, Complex64, Complex128], |dtype| {
            for (batch, side) in [([2, 3], 37), ([19, 18], 4)] {
                let [a, b] = [1, 2]
                    .map(|seed| whole_numbers(seed, &[batch[0], batch[1], side, side], dtype));
                for ((left, lhs), (right, rhs)) in
                    layouts.iter().flat_map(|it| layouts.map(|to| (*it, to)))
                {
                    let name = format!("{dtype} of {side}, {left} by {right}");
                    assert_as_on_cpu(&name, || lhs(&a).matmul(rhs(&b)));
                }
                assert_as_on_cpu("offset", || {
                    a.slice(s![1, 1, 1.., 1..]).matmul(b.slice(s![1, 2, 1.., ..3]))
                });
                assert_as_on_cpu("epilogue", || a.matmul(&b) * 2 - &a);
                assert_as_on_cpu("joined", || Tensor::concat([a.matmul(&b), b.matmul(&a)], 0));
            }
        });
    });
}

#[test]
fn half_types_are_summed_in_f32() {
    Target::Cuda.run(|| {
        // Long enough for cuBLAS to split the sum, whose parts a half type would round.
        check_all([F16, BF16], |dtype| {
            let (a, b) =
                (whole_numbers(1, &[16, 1 << 18], dtype), whole_numbers(2, &[1 << 18, 16], dtype));
            assert_as_on_cpu(dtype.name(), || a.matmul(&b));
        });
    });
}

#[test]
fn tf32_is_used_only_when_asked_for() {
    Target::Cuda.run(|| {
        let fine = 1.0 + 2f32.powi(-14);
        let corner = |device: &Device| {
            let (a, b) =
                (Tensor::from_vec(vec![fine; 1 << 18], [512, 512]), Tensor::ones([512, 512]));
            with_device(device, || a.matmul(b).to_vec::<f32>().unwrap()[0])
        };
        assert_eq!(corner(&fresh_device()), 512.0 * fine);
        let allowed = fresh_device_with(DeviceOptions::new().tf32(true));
        // GPUs before compute capability 8 have no TF32.
        let has_tf32 =
            !["5.", "6.", "7."].iter().any(|old| allowed.details()[0].1.starts_with(old));
        assert_eq!(corner(&allowed), if has_tf32 { 512.0 } else { 512.0 * fine });
    });
}

#[test]
fn data_stays_on_the_card_between_products() {
    Target::Cuda.run(|| {
        let (device, weights) = (fresh_device(), whole_numbers(1, &[64, 64], F32));
        let layer = |x: Tensor| {
            let h = x.matmul(&weights).tanh();
            (&h - h.mean(keep(-1))).eval().unwrap()
        };
        let last = with_device(&device, || (0..10).fold(weights.clone(), |x, _| layer(x)));
        assert_eq!(device.counters().readbacks, 0);
        assert!(last.to_vec::<f32>()?.iter().all(|value| value.abs() <= 2.0));
        assert_eq!(device.counters().readbacks, 1);
        Ok(())
    });
}

#[test]
fn the_default_order_gives_cuda_the_plans_that_it_runs_whole() {
    Target::Cuda.run(|| {
        let device = Device::open_with(Backend::Auto, DeviceOptions::new())?;
        assert_eq!(device.backend(), Backend::Cuda);
        let x = Tensor::from([3, 1, 2]).to_device(&device);
        let on_cuda =
            |y: &Tensor| y.explain().unwrap().steps().iter().any(|step| step.backend == "cuda");
        let (doubled, sorted) = (&x * 2, (&x * 2).sort(0));
        assert!(on_cuda(&doubled) && !on_cuda(&sorted));
        assert_eq!([doubled.to_vec::<i32>()?, sorted.to_vec()?], [[6, 2, 4], [2, 4, 6]]);
        #[cfg(feature = "wgpu")]
        if device.wgpu().is_ok() {
            assert!(device.backend() == Backend::Wgpu && !on_cuda(&(&x + 1)));
        }
        Ok(())
    });
}

#[test]
fn indices_pass_32_bits() {
    Target::Cuda.run(|| {
        if !crate::support::is_large_run() {
            return Ok(());
        }
        let length = 251 * 17_200_001i64;
        let bytes = with_device(&fresh_device(), || {
            let bytes = (Tensor::arange(length) % 251).astype(U8).eval()?;
            assert_eq!(bytes.astype(I64).sum(..).item::<i64>()?, length * 125);
            let columns = bytes.reshape([-1, 251]).max(0).to_vec::<u8>()?;
            assert_eq!(columns, Vec::from_iter(0..251));
            bytes.take([length - 2, -1], 0).to_vec::<u8>()
        })?;
        assert_eq!(bytes, [249, 250]);
        Ok(())
    });
}
