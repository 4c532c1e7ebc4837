//! Each operator's results, against ONNX Runtime's and against the specification's.

use std::collections::HashMap;

use warpweft::{DType, Device, Result, Tensor, npz, onnx};

use super::{fixture, load, run};
use crate::support::{REAL_TYPES, allowing_fallback, assert_close, assert_exact, check_all};

/// The same values as `f64`, which holds all of the fixtures' exactly.
fn widened(tensor: &Tensor) -> Tensor {
    tensor.to_device(&Device::cpu()).astype(DType::F64)
}

/// Runs a fixture on the inputs in its archive, and compares it with the outputs there.
fn agree(opset: &str) -> Result<()> {
    let model = load(opset)?;
    let arrays: HashMap<_, _> = npz::load(fixture(&format!("{opset}.npz")))?.into_iter().collect();
    let outputs = model.run(model.inputs().iter().map(|port| (&port.name, &arrays[&port.name])))?;
    assert_eq!(outputs.len() + model.inputs().len(), arrays.len());
    check_all(outputs, |(name, got)| {
        let (label, expected) = (format!("{name} in {opset}"), &arrays[&name]);
        assert_eq!(format!("{got:?}"), format!("{expected:?}"), "{label}");
        let is_float = got.dtype().unwrap().is_float();
        let assert = if is_float { assert_close::<f64> } else { assert_exact::<f64> };
        assert(&label, &widened(&got), &widened(expected).to_vec().unwrap());
    });
    Ok(())
}

on_every_device!(
    fn agree_with_onnx_runtime_in_each_opset() -> Result<()> {
        ["opset7", "opset11", "opset13", "opset21", "opset29", "flow", "scan8"]
            .into_iter()
            .try_for_each(agree)
    }
);

on_every_device!(
    fn layers_agree_with_onnx_runtime() -> Result<()> {
        ["layers7", "layers10", "layers14", "layers18", "layers22"].into_iter().try_for_each(agree)
    }
);

on_every_device!(
    fn softmax_flattens_only_before_opset_13() -> Result<()> {
        let zeros = [Tensor::zeros([1, 2, 5])];
        assert_close("opset 11", &run(&load("softmax11")?, &zeros)?, &[0.1f32; 10]);
        assert_close("opset 13", &run(&load("softmax13")?, &zeros)?, &[0.5f32; 10]);
        assert_close("both declared", &run(&load("two_opsets")?, &zeros)?, &[0.5f32; 10]);
        Ok(())
    }
);

on_every_device!(
    fn unnamed_outputs_select_no_training_but_count_as_parts() -> Result<()> {
        let y = run(&load("unnamed_outputs")?, &[Tensor::from([[3.0f32], [8.0]])])?;
        assert_close("the first of two rows", &y, &[3.0f32]);
        Ok(())
    }
);

on_every_device!(
    fn clip_may_skip_its_lower_bound() -> Result<()> {
        let inputs = [Tensor::from([-50.0f32, 1.0, 9.0]), Tensor::from(4.0f32)];
        assert_exact("clip", &run(&load("clip")?, &inputs)?, &[-50.0f32, 1.0, 4.0]);
        Ok(())
    }
);

on_every_device!(
    fn slice_follows_bounds_that_change_between_runs() -> Result<()> {
        let (model, x) = (load("slice")?, Tensor::from([10.0f32, 11.0, 12.0, 13.0, 14.0, 15.0]));
        let cases: [([i64; 3], &[f32]); _] = [
            // start, end and step
            ([-2, i64::MIN, -2], &[14.0, 12.0, 10.0]),
            ([1, 4, -1], &[]),
            ([1, 4, 1], &[11.0, 12.0, 13.0]),
            ([i64::MIN, i64::MAX, i64::MAX], &[10.0]),
            ([i64::MAX, i64::MIN, i64::MIN], &[15.0]),
            ([-2, i64::MIN, -2], &[14.0, 12.0, 10.0]),
        ];
        check_all(cases, |(bounds, expected)| {
            // The addition leaves each bound on the device.
            let [start, end, step] = bounds.map(|bound| Tensor::from([bound]) + 0);
            let y = run(&model, &[x.clone(), start, end, step]).unwrap();
            assert_eq!(y.shape().unwrap(), [expected.len()]);
            assert_exact(&format!("{bounds:?}"), &y, expected);
        });
        Ok(())
    }
);

on_every_device!(
    fn stft_takes_a_real_signal_with_no_axis_of_parts() -> Result<()> {
        let y = run(&load("bare_signal")?, &[Tensor::from([[1.0f32, 2.0, 7.0, 4.0]])])?;
        // The bins of a frame of two are its sum and its difference.
        assert_close("bins", &y, &[3.0f32, 0.0, -1.0, 0.0, 11.0, 0.0, 3.0, 0.0]);
        Ok(())
    }
);

on_every_device!(
    fn an_integer_to_a_float_power_is_exact() -> Result<()> {
        let model = load("integer_power")?;
        let inputs = [Tensor::from([3, 9, 5]), Tensor::from([19.0f32, 0.5, 1.5])];
        let powers = allowing_fallback(|| run(&model, &inputs)?.to_vec::<i32>())?;
        assert_eq!(powers, [1_162_261_467, 3, 11]);
        Ok(())
    }
);

on_every_device!(
    fn every_tensor_encoding_is_read() -> Result<()> {
        let outputs = load("encodings")?.run([("x", Tensor::zeros([3]))])?;
        assert_exact("f16 in int32_data", &outputs[0].1, &[1.5f32, -3.0, 0.25]);
        assert_eq!(outputs.len(), 1 + 2 * REAL_TYPES.len() + 2);
        check_all(&outputs[1..], |(name, got)| {
            let source = Tensor::from([0i64, 1, -3]).to_device(&Device::cpu());
            let expected = source.astype(got.dtype().unwrap());
            assert_eq!(got.to_bytes().unwrap(), expected.to_bytes().unwrap(), "{name}");
        });
        Ok(())
    }
);

on_every_device!(
    fn draws_have_their_distribution_and_differ_by_node_and_run() -> Result<()> {
        let model = load("noise")?;
        let draw = || -> Result<Vec<Vec<f64>>> {
            let outputs = model.run([("x", Tensor::ones([4096]))])?;
            outputs.iter().map(|(_, draws)| widened(draws).to_vec()).collect()
        };
        let (first, second) = (draw()?, draw()?);
        assert_ne!(first[0], first[1]);
        // The mean and the variance of each output.
        let third = 1.0 / 3.0;
        let moments =
            [(3.0, 4.0), (3.0, 4.0), (3.0, third), (0.25, 0.1875), (1.0, third), (1.5, 0.75)];
        check_all(first.iter().zip(&second).zip(moments), |((draws, again), (mean, variance))| {
            assert_ne!(draws, again);
            let average = draws.iter().sum::<f64>() / 4096.0;
            let spread = draws.iter().map(|draw| (draw - mean).powi(2)).sum::<f64>() / 4096.0;
            assert!(
                (average - mean).abs() < 4.0 * f64::sqrt(variance / 4096.0),
                "{average} for {mean}"
            );
            assert!((spread / variance - 1.0).abs() < 0.12, "{spread} for {variance}");
        });
        Ok(())
    }
);

#[test]
fn a_serialised_tensor_is_read_with_its_name() -> Result<()> {
    let bytes = std::fs::read(fixture("pair.pb")).unwrap();
    let (name, pair) = onnx::read_tensor(&bytes)?;
    assert_eq!(format!("{name} {pair:?} {pair}"), "pair Tensor([1, 2], i16) [[ 1 -2]]");
    assert!((0..bytes.len()).all(|end| onnx::read_tensor(&bytes[..end]).is_err()));
    Ok(())
}
