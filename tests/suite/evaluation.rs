//! When work runs and what is kept: reads, `compile`, pinning, placement and faults.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use warpweft::{
    Compiled, DType, Device, DeviceOptions, ErrorKind, Result, Tensor, compile, current_device,
    eval, with_device,
};

use crate::support::{Target, allowing_fallback, fresh_device};

on_every_device!(
    fn a_function_is_traced_once_for_each_signature() -> Result<()> {
        let traces = Arc::new(AtomicUsize::new(0));
        let (counter, offset) = (traces.clone(), Tensor::from([10, 20]) * 2);
        let function = compile(move |[x]| {
            counter.fetch_add(1, Ordering::Relaxed);
            [&x + &offset, x.clone(), offset.clone(), x.sum(..)]
        });
        for first in 0..3 {
            let [sum, same, constant, total] = function.call([Tensor::from([first, 5])]);
            assert_eq!(sum.to_vec::<i32>()?, [first + 20, 45]);
            assert_eq!(
                (same.to_vec::<i32>()?, constant.to_vec::<i32>()?),
                (vec![first, 5], vec![20, 40])
            );
            assert_eq!(total.item::<i32>()?, first + 5);
        }
        assert_eq!(traces.load(Ordering::Relaxed), 1);
        assert_eq!(function.try_call([Tensor::from([0.5f32])])?[0].to_vec::<f32>()?, [20.5, 40.5]);
        assert_eq!(function.try_call([Tensor::zeros([0, 2])])?[0].shape()?, [0, 2]);
        assert_eq!(traces.load(Ordering::Relaxed), 3);
        Ok(())
    }
);

on_every_device!(
    fn work_on_captured_tensors_is_done_once() -> Result<()> {
        let weights = Tensor::from([[1.0f32, 2.0], [3.0, 4.0]]);
        let function = compile(move |[x]| [x.matmul((&weights * 2).transpose())]);
        let x = Tensor::from([[1.0f32, 1.0], [0.0, 1.0]]);
        assert_eq!(function.explain([&x])?.steps().len(), 1);
        for _ in 0..2 {
            assert_eq!(function.try_call([&x])?[0].to_vec::<f32>()?, [6.0, 14.0, 4.0, 8.0]);
        }
        Ok(())
    }
);

on_every_device!(
    fn compiled_functions_nest() -> Result<()> {
        let double = compile(|[x]| [x * 2]);
        let outer = compile(move |[x]| double.call::<1>([x + 1]));
        assert_eq!(outer.try_call([Tensor::from([1, 2])])?[0].to_vec::<i32>()?, [4, 6]);
        assert_eq!(outer.explain([Tensor::from([1, 2])])?.steps().len(), 1);
        Ok(())
    }
);

#[test]
fn misusing_compile_is_an_error() {
    with_device(&Device::cpu(), || {
        let x = Tensor::from([1, 2]);
        let reads =
            Compiled::new(|arguments| Ok(vec![Tensor::from(arguments[0].to_vec::<i32>()?)]));
        assert_eq!(*reads.try_call([&x]).unwrap_err().kind(), ErrorKind::Traced);

        let add = compile(|[a, b]| [a + b]);
        let message = |[result]: [Tensor; 1]| result.error().unwrap().to_string();
        assert_eq!(message(add.call([&x])), "compile: the number of arguments is 1, but must be 2");
        assert!(
            message(add.call([&x, &Tensor::arange(3)]))
                .starts_with("add: cannot broadcast [2] with [3]")
        );
        assert!(add.call::<2>([&x, &x]).iter().all(|result| result.error().is_some()));
    });
}

#[test]
fn only_an_input_with_no_other_owner_is_overwritten() -> Result<()> {
    let device = Device::open_with(warpweft::Backend::Cpu, DeviceOptions::new())?;
    with_device(&device, || {
        let increment = compile(|[x]| [x + 1]);
        let mut x = Tensor::arange(100_000).eval()?;
        let before = device.counters().buffers_created;
        x = (x + 1).eval()?;
        [x] = increment.call([x]);
        assert_eq!(device.counters().buffers_created, before);

        let (held, view, lazy) = (x.clone(), x.reshape([2, -1]), &x * 2);
        let [y] = increment.call([x]);
        let z = (held + 5).eval()?;
        let w = (view + 7).eval()?;
        let first = |tensor: &Tensor| Ok::<_, warpweft::Error>(tensor.to_vec::<i32>()?[0]);
        assert_eq!([first(&y)?, first(&z)?, first(&w)?, first(&lazy)?], [3, 7, 9, 4]);
        Ok(())
    })
}

on_every_device!(
    fn showing_part_of_a_state_builds_no_chain() -> Result<()> {
        let (mut shown, mut hidden) = (Tensor::from([0, 1]), Tensor::from([1, 1]));
        let mut plan_lengths = Vec::new();
        for frame in 1..40 {
            (shown, hidden) = (&shown + &hidden, hidden ^ 0);
            assert_eq!(shown.sum(0).item::<i32>()?, 2 * frame + 1);
            plan_lengths.push(shown.explain()?.to_string().lines().count());
        }
        assert_eq!(plan_lengths[10], plan_lengths[38]);
        Ok(())
    }
);

on_every_device!(
    fn a_fault_reaches_all_that_follows_and_nothing_else() -> Result<()> {
        let table = Tensor::from([10, 20, 30]) * 2;
        assert_eq!(table.sum(0).item::<i32>()?, 120);
        let (good, bad, line) = (table.take([1], 0), table.take([5], 0), line!());
        // On a GPU none of these is read back, so their statuses merge on the device.
        let _ = (good.eval(), bad.eval());
        let later = [&good + &bad, &bad + &good, good.take([0], 0) + &bad]
            .map(|tensor| (tensor.eval().unwrap_or(tensor)) * 2);
        for spoiled in later.iter().chain([&bad]) {
            let error = spoiled.to_vec::<i32>().unwrap_err();
            assert_eq!(error.to_string(), "take: index 5 is out of range for an axis of length 3");
            assert_eq!(error.location().map(|location| location.line()), Some(line));
        }
        assert_eq!((good.take([0], 0) + &good).to_vec::<i32>()?, [80]);
        assert_eq!(table.to_vec::<i32>()?, [20, 40, 60]);
        Ok(())
    }
);

on_every_device!(
    fn pinned_work_stays_on_its_device() -> Result<()> {
        let (own, other) = (fresh_device(), fresh_device());
        let dispatches = || [&own, &other].map(|device| device.counters().dispatches);
        let doubled = Tensor::from([1, 2]).to_device(&own) * 2;
        let moved = doubled.to_device(&other) + 1;
        assert_eq!(moved.to_vec::<i32>()?, [3, 5]);
        assert_eq!(dispatches(), [1, 1]);
        assert_eq!((doubled + moved).to_vec::<i32>()?, [5, 9]);
        assert_eq!(dispatches(), [2, 1]);
        Ok(())
    }
);

on_every_device!(
    fn a_declined_step_moves_to_the_cpu_and_says_why() -> Result<()> {
        let build = || {
            let left = Tensor::from([[1.0f32, 2.0]]).matmul([[3.0f32], [4.0]]);
            let wide = (left.astype(DType::F64) + 1e-10).matmul([[1.0f64, 2.0]]);
            (wide - Tensor::from([11.0f64, 22.0])).astype(DType::F32).matmul([1e10f32, 1e10])
        };
        if Target::current() == Target::WgpuBaseline {
            let plan = build().explain()?;
            let backends: Vec<_> = plan.steps().iter().map(|step| step.backend).collect();
            assert_eq!(backends, ["cpu", "cpu", "wgpu"], "{plan}");
            assert!(plan.fallbacks().all(|step| step.declined[0].1.contains("f64")), "{plan}");
            assert!(build().eval().unwrap_err().to_string().contains("strict mode"));
        }
        assert!((allowing_fallback(|| build().item::<f32>())? - 3.0).abs() < 1e-3);
        Ok(())
    }
);

on_every_device!(
    fn a_read_starts_on_the_device_that_is_current_at_the_call() -> Result<()> {
        let device = fresh_device();
        let pending = with_device(&device, || (Tensor::from([1, 2]) + 1).read::<i32>());
        assert_eq!(device.counters().dispatches, 1);
        assert_ne!(current_device()?, device);
        assert_eq!(std::thread::spawn(|| pollster::block_on(pending)).join().unwrap()?, [2, 3]);
        Ok(())
    }
);

on_every_device!(
    fn rayon_workers_can_share_a_lazy_tensor() -> Result<()> {
        let device = current_device()?;
        let shared = Tensor::arange(1 << 20) % 7;
        let sums = (0..16).into_par_iter().map(|k| {
            with_device(&device, || {
                eval([&shared])?;
                (&shared + k).max(0).item::<i32>()
            })
        });
        assert_eq!(sums.collect::<Result<Vec<_>>>()?, (6..22).collect::<Vec<_>>());
        Ok(())
    }
);

on_every_device!(
    fn keeping_a_faulty_value_spoils_no_other() -> Result<()> {
        let x = Tensor::from([1, 2, 3]);
        let (good, bad) = (&x * 2, x.take([0, 1, 9], 0) * 2);
        assert!(good.sum(0).item::<i32>().is_ok() && bad.sum(0).item::<i32>().is_err());
        assert!((&good + bad).to_vec::<i32>().is_err());
        assert_eq!(good.to_vec::<i32>()?, [2, 4, 6]);
        Ok(())
    }
);

on_every_device!(
    fn small_constant_powers_equal_the_general_function() -> Result<()> {
        let bases =
            [f32::NEG_INFINITY, -2.5, -0.0, 0.0, 1e-9, 0.3, 7.0, 3e9, f32::INFINITY, f32::NAN];
        for power in [1.0, 2.0, 3.0, 4.0, -1.0, -2.0, 0.5, -0.5, 1.5, -1.5] {
            for (base, got) in
                bases.into_iter().zip(Tensor::from(bases).pow(power).to_vec::<f32>()?)
            {
                let expected = f64::from(base).powf(power) as f32;
                let is_same =
                    got.to_bits() == expected.to_bits() || (got.is_nan() && expected.is_nan());
                assert!(
                    is_same || (got / expected - 1.0).abs() < 5e-7,
                    "{base} ^ {power} is {got}"
                );
            }
        }
        Ok(())
    }
);
