//! `Display` against the text that NumPy prints, which `tests/fixtures/generate.py` records.

use std::collections::HashMap;

use warpweft::{DType, Result, Tensor, bf16, npz, with_device};

use crate::support::{check_all, fresh_device};

on_every_device!(
    fn prints_as_numpy_does() -> Result<()> {
        let sections = include_str!("../fixtures/printing/expected.txt").split("# ").skip(1);
        let mut expected: HashMap<&str, &str> =
            sections.filter_map(|section| section.trim_end().split_once('\n')).collect();
        let arrays = npz::from_bytes(include_bytes!("../fixtures/printing/arrays.npz"))?;
        check_all(arrays, |(name, array)| {
            assert_eq!(array.to_string(), expected.remove(&*name).unwrap(), "{name}");
            if let Some(rounded) = expected.remove(&*format!("{name} to 3 decimals")) {
                assert_eq!(format!("{array:.3}"), rounded, "{name} to 3 decimals");
            }
        });
        assert_eq!(expected, HashMap::new());
        Ok(())
    }
);

#[test]
fn covers_what_numpy_does_not() {
    let third = Tensor::from(1.0f32 / 3.0);
    assert_eq!(format!("{third:.2} {third:.0} {third:.500}"), "0.33 0.0 0.33333334");
    let brain_floats = Tensor::from([0.1, -2.5, 3.17].map(bf16::from_f32));
    assert_eq!(brain_floats.to_string(), "[ 0.1  -2.5   3.17]");
    assert_eq!(Tensor::zeros([2; 32]).to_string(), format!("Tensor({:?}, f32)", [2; 32]));
}

on_every_device!(
    fn prints_errors_instead_of_panicking() {
        let mismatched = Tensor::zeros([2]) + Tensor::zeros([3]);
        assert_eq!(mismatched.to_string(), mismatched.error().unwrap().to_string());
        let out_of_range = Tensor::from([1, 2]).take([5], 0).to_string();
        assert!(out_of_range.contains("index 5 is out of range"), "{out_of_range}");
    }
);

on_every_device!(
    fn computes_only_the_edges_of_a_huge_broadcast() {
        let device = fresh_device();
        let line = Tensor::from((0..20_000).collect::<Vec<i32>>());
        let gaps = (line.expand_dims(0) - line.expand_dims(1)).abs();
        let text = with_device(&device, || gaps.to_string());
        assert_eq!(text.lines().next(), Some("[[    0     1     2 ... 19997 19998 19999]"));
        assert_eq!(text.lines().last(), Some(" [19999 19998 19997 ...     2     1     0]]"));
        assert!(device.counters().bytes_created < 16 << 20, "{:?}", device.counters());
    }
);

on_every_device!(
    fn keeps_costly_results_for_a_later_read() -> Result<()> {
        // The second is too large to be kept for its size alone.
        for length in [40, 2100] {
            let column =
                Tensor::from(vec![1u8; 2 * length]).reshape([length, 2]).astype(DType::F32);
            let product = column.matmul(column.transpose()) + 1;
            assert!(product.to_string().starts_with("[[3. 3. 3. ... 3. 3. 3.]\n"));
            assert!(product.explain()?.steps().is_empty());
        }
        Ok(())
    }
);
