//! Dispatches, pipelines and memory. Unlike times, these hold on any adapter.

use warpweft::{Counters, Result, Tensor, current_device, eval, keep, s, with_device};

use crate::support::{Target, check_all, fresh_device};

fn data<const N: usize>(shape: [usize; N]) -> Tensor {
    let values = (0..shape.iter().product()).map(|i: usize| 1.0 + (i % 17) as f32 / 16.0);
    Tensor::from_vec(values.collect(), shape)
}

/// The current device's counters once `outputs` are computed and the first is read.
fn counters_after(outputs: &[Tensor]) -> Result<Counters> {
    eval(outputs)?;
    outputs[0].to_bytes()?;
    Ok(current_device()?.counters())
}

fn black_scholes(x: &[Tensor]) -> Vec<Tensor> {
    let (s, k, t) = (&x[0], &x[1], &x[2]);
    let normal = |d: &Tensor| 0.5 * (1.0 + (0.7978846 * (d + 0.044715 * d * d * d)).tanh());
    let v = 0.3 * t.sqrt();
    let d = ((s / k).log() + 0.065 * t) / &v;
    vec![s * normal(&d) - k * (-0.02 * t).exp() * normal(&(&d - v))]
}

fn softmax(x: &[Tensor]) -> Vec<Tensor> {
    let weights = (&x[0] - x[0].max(keep(-1))).exp();
    vec![&weights / weights.sum(keep(-1))]
}

fn n_body(x: &[Tensor]) -> Vec<Tensor> {
    let gaps: Vec<Tensor> =
        x.iter().map(|along| along.expand_dims(0) - along.expand_dims(1)).collect();
    let r2 = gaps[0].square() + gaps[1].square() + gaps[2].square() + 0.01;
    let w = 1.0 / (&r2 * r2.sqrt());
    gaps.iter().map(|gap| (gap * &w).sum(1)).collect()
}

fn heat(x: &[Tensor]) -> Vec<Tensor> {
    let shifts = [s![..-2, 1..-1], s![2.., 1..-1], s![1..-1, ..-2], s![1..-1, 2..]];
    let [up, down, left, right] = shifts.map(|shift| x[0].slice(shift));
    vec![(up + down + left + right) / 4]
}

fn dense_gelu(x: &[Tensor]) -> Vec<Tensor> {
    let h = x[0].matmul(&x[1]) + &x[2];
    vec![0.5 * &h * (1.0 + (h / std::f64::consts::SQRT_2).erf())]
}

on_every_device!(
    fn fused_workloads_take_one_dispatch_and_repeat_for_free() {
        type Workload = fn(&[Tensor]) -> Vec<Tensor>;
        let cases: &[(&str, Workload, Vec<Tensor>)] = &[
            ("black-scholes", black_scholes, (0..3).map(|_| data([1 << 18])).collect()),
            ("softmax", softmax, vec![data([512, 1024])]),
            ("n-body", n_body, (0..3).map(|_| data([2048])).collect()),
            ("heat", heat, vec![data([512, 512])]),
            (
                "matmul, bias and GELU",
                dense_gelu,
                vec![data([128, 384]), data([384, 1536]), data([1536])],
            ),
        ];
        check_all(cases, |(name, workload, inputs)| {
            with_device(&fresh_device(), || {
                let first = counters_after(&workload(inputs)).unwrap();
                let second = counters_after(&workload(inputs)).unwrap();
                // cuBLAS takes no epilogue, so that is a kernel after it.
                let each =
                    1 + u64::from(Target::current() == Target::Cuda && name.starts_with("matmul"));
                assert_eq!((first.dispatches, second.dispatches), (each, 2 * each), "{name}");
                assert_eq!(second.pipelines_compiled, first.pipelines_compiled, "{name}");
                assert_eq!(second.buffers_created, first.buffers_created, "{name}");
            });
        });
    }
);

on_every_device!(
    fn all_pairs_are_never_stored() -> Result<()> {
        let inputs: Vec<Tensor> = (0..3).map(|_| data([2048])).collect();
        let counters = with_device(&fresh_device(), || counters_after(&n_body(&inputs)))?;
        assert!(counters.bytes_created < 1 << 20, "{counters:?}");
        Ok(())
    }
);

on_every_device!(
    fn every_length_shares_at_most_four_pipelines() {
        type Expression = fn(&Tensor) -> Tensor;
        let cases: &[(&str, Expression)] = &[
            ("elementwise", |x| x * x + 1),
            ("sum", |x| (x * 2).sum(0)),
            ("softmax", |x| x.softmax(0)),
        ];
        check_all(cases, |(name, expression)| {
            let device = fresh_device();
            with_device(&device, || {
                (1..=4096).try_for_each(|length| eval([expression(&data([length]))]))
            })
            .unwrap();
            assert!(device.counters().pipelines_compiled <= 4, "{name}: {:?}", device.counters());
        });
    }
);

on_every_device!(
    fn a_new_scalar_compiles_nothing() -> Result<()> {
        with_device(&fresh_device(), || {
            let (weights, gradient) = (data([100]), data([100]));
            let step = |rate: f64| counters_after(&[&weights * 0.5 - &gradient * rate]);
            let first = step(0.1)?;
            for rate in [0.01, 0.5, 0.0, 1.0] {
                assert_eq!(step(rate)?.pipelines_compiled, first.pipelines_compiled, "{rate}");
            }
            Ok(())
        })
    }
);

on_every_device!(
    fn a_chain_of_products_reuses_its_buffers() -> Result<()> {
        let (weights, bytes) = (data([128, 128]) / 200, 128 * 128 * 4);
        let chain = (0..30).fold(data([128, 128]), |x, _| x.matmul(&weights).tanh());
        let counters = with_device(&fresh_device(), || counters_after(&[chain]))?;
        assert!(counters.pipelines_compiled <= 2, "{counters:?}");
        assert!(counters.bytes_created < 12 * bytes, "{counters:?}");
        Ok(())
    }
);

on_every_device!(
    fn a_loop_that_never_reads_is_evaluated_on_the_way() -> Result<()> {
        let device = fresh_device();
        with_device(&device, || {
            // Far fewer nodes than the bound on those, but 400 MB if all were held.
            let mut total = Tensor::zeros([1 << 20]);
            for _ in 0..100 {
                total += Tensor::from(vec![1.0f32; 1 << 20]);
            }
            assert!(device.counters().dispatches > 0);
            assert_eq!(total.min(0).item::<f32>()?, 100.0);
            Ok(())
        })
    }
);

on_every_device!(
    fn a_growing_array_does_not_keep_every_size() -> Result<()> {
        let grown =
            (0..300).fold(data([1 << 18]), |so_far, _| Tensor::concat([so_far, data([1])], 0));
        let counters = with_device(&fresh_device(), || counters_after(&[grown]))?;
        assert!(counters.bytes_created < 64 << 20, "{counters:?}");
        Ok(())
    }
);

on_every_device!(
    fn a_large_state_made_from_no_data_builds_no_chain() -> Result<()> {
        with_device(&fresh_device(), || {
            let mut state = Tensor::arange(1025 * 1025);
            let mut plan_lengths = Vec::new();
            for _ in 0..12 {
                state += 1;
                state.max(0).item::<i32>()?;
                plan_lengths.push(state.explain()?.to_string().lines().count());
            }
            assert_eq!(plan_lengths[7], plan_lengths[11]);
            Ok(())
        })
    }
);
