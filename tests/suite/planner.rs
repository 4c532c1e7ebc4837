//! What fuses with what. These look only at plans, and compute nothing.

use warpweft::{DType, Device, Explanation, Tensor, explain, keep, s, with_device};

use crate::support::check_all;

fn data<const N: usize>(shape: [usize; N]) -> Tensor {
    Tensor::from_vec(vec![1.0f32; shape.iter().product()], shape)
}

fn plan(outputs: &[Tensor]) -> Explanation {
    with_device(&Device::cpu(), || explain(outputs)).unwrap()
}

fn layer_norm(x: &Tensor) -> Tensor {
    let centred = x - x.mean(keep(-1));
    &centred / (centred.pow(2).mean(keep(-1)) + 1e-5).sqrt()
}

fn stencil(u: &Tensor) -> Tensor {
    (u.slice(s![..-2]) + u.slice(s![1..-1]) + u.slice(s![2..])) / 3
}

#[test]
fn expressions_become_these_steps() {
    let (x, y, row, long) = (data([20, 30]), data([20, 30]), data([30]), data([2, 70_000]));
    let (points, weights) = (data([500, 3]), data([30, 40]));
    let gaps = points.expand_dims(0) - points.expand_dims(1);
    let (shared, product) = (x.exp(), x.matmul(&weights));
    let heads = data([4, 20, 20]).matmul(data([4, 20, 8]));
    let pairs = (row.expand_dims(0) - data([3000, 1])).exp();
    let wide_pairs = (data([1, 900]) - data([800, 1])).exp();

    let cases: &[(&str, Vec<Tensor>, &[&str])] = &[
        ("axes merge", vec![(&x * &y + 1).tanh()], &["elementwise [600]"]),
        ("a broadcast", vec![&x + &row], &["elementwise [20, 30]"]),
        ("a flattened transpose", vec![x.transpose().flatten() * 2], &["elementwise [30, 20]"]),
        ("a gather", vec![x.take([3, 1], 0).exp()], &["elementwise [2, 30]"]),
        (
            "into a reduction and out of it",
            vec![(&x * &y).sum(1).sqrt()],
            &["reduce [20] over [30]"],
        ),
        ("a reduction of all axes", vec![x.exp().sum(..)], &["reduce [1] over [600]"]),
        ("softmax", vec![x.softmax(1)], &["reduce [20] over [30]"]),
        ("softmax down columns", vec![x.softmax(0)], &["reduce [30] over [20]"]),
        ("layer norm", vec![layer_norm(&(&x + &y)) * &row], &["reduce [20] over [30]"]),
        ("logsumexp", vec![x.logsumexp(1)], &["reduce [20] over [30]"]),
        ("variance", vec![x.var(1)], &["reduce [20] over [30]"]),
        (
            "rows too long for one kernel",
            vec![long.softmax(1)],
            &["reduce [2] over [70000]", "reduce [2] over [70000]", "elementwise [2, 70000]"],
        ),
        ("sibling reductions", vec![shared.min(1), shared.sum(1)], &["reduce [20] over [30]"]),
        ("a value and its sum", vec![shared.clone(), shared.sum(1)], &["reduce [20] over [30]"]),
        ("two outputs", vec![&shared + 1, &shared * 2], &["elementwise [600]"]),
        (
            "a short sum inside a long one",
            vec![gaps.square().sum(-1).sqrt().max(1)],
            &["reduce [500] over [500]"],
        ),
        ("cheap work under a broadcast", vec![&x + &row * 2], &["elementwise [20, 30]"]),
        (
            "costly work under a broadcast",
            vec![&x + row.exp()],
            &["elementwise [30]", "elementwise [20, 30]"],
        ),
        (
            "a stencil of a stencil",
            vec![stencil(&stencil(&row))],
            &["elementwise [28]", "elementwise [26]"],
        ),
        (
            "an epilogue",
            vec![(&product + data([40])).erf() * &product],
            &["matmul [20, 30] x [30, 40]"],
        ),
        (
            "operands in place",
            vec![x.transpose().matmul(y.slice(s![..;-1, 1..]))],
            &["matmul [30, 20] x [20, 29]"],
        ),
        (
            "a batch that shares its weights",
            vec![data([5, 20, 30]).matmul(&weights)],
            &["matmul [100, 30] x [30, 40]"],
        ),
        (
            "a product stored transposed",
            vec![heads.swapaxes(0, 1).reshape([20, 32])],
            &["matmul [4, 20, 20] x [4, 20, 8]"],
        ),
        (
            "pieces computed in place",
            vec![Tensor::concat([x.exp(), y.sin()], 1)],
            &["elementwise [20, 30]"; 2],
        ),
    ];
    check_all(cases, |(name, outputs, expected)| {
        let plan = plan(outputs);
        let titles: Vec<&str> = plan.steps().iter().map(|step| &*step.title).collect();
        assert_eq!(titles, *expected, "{name}:\n{plan}");
    });

    // Two kernels need these pairs. They are stored only if there are few beside their inputs.
    let stores_pairs = |pairs: &Tensor| {
        let size = format!(": {} x f32", pairs.size().unwrap());
        plan(&[pairs.sum(0), pairs.sum(1)]).to_string().contains(&size)
    };
    assert!(stores_pairs(&pairs) && !stores_pairs(&wide_pairs));
}

#[test]
fn repeated_subexpressions_are_computed_once() {
    let x = data([9]);
    let program =
        plan(&[(&x * 2).exp() + (&x * 2).exp() + (&x * 3).exp()]).steps()[0].program.clone();
    assert_eq!(program.matches("exp(").count(), 2, "{program}");
}

#[test]
fn constants_fold() {
    let constant = (Tensor::full([3], 2) * 8 + 0.25).sqrt().astype(DType::F64).astype(DType::F32);
    let program = plan(&[data([3]) + constant]).steps()[0].program.clone();
    assert_eq!(program.lines().count(), 4, "a load, a scalar, a sum and a store:\n{program}");
}

#[test]
fn live_handles_do_not_change_fusion() {
    let x = data([9]);
    let held = x.exp();
    assert_eq!(plan(&[&held + 1]).to_string(), plan(&[x.exp() + 1]).to_string());
}

#[test]
fn a_chain_of_normalisations_is_cut_into_short_kernels() {
    let chain = (0..40).fold(data([4, 100]), |v, _| v.tanh() / v.tanh().sum(keep(-1)));
    let plan = plan(&[chain]);
    assert!(plan.steps().iter().all(|step| step.program.matches("row_sum").count() <= 4), "{plan}");
    assert!(plan.steps().len() <= 14, "{plan}");
}
