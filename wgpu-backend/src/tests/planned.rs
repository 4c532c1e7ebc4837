//! Whole expressions, built as graphs and fused by the planner.

use std::sync::Arc;

use warpweft_core::BinaryOp::*;
use warpweft_core::UnaryOp::*;
use warpweft_core::graph::{Node, Snapshot};
use warpweft_core::kernel::{Access, Fused, Step};
use warpweft_core::plan::Plan;
use warpweft_core::{BinaryOp, DType, Number, ReduceOp, Shape};
use warpweft_shaders::{Target, generate};

use super::numbers::uniform;
use super::sketch::validated;

fn shape(dims: &[usize]) -> Shape {
    Shape::new(dims).unwrap()
}

fn data(dims: &[usize]) -> Node {
    let values: Vec<f32> =
        uniform(1, 0.5, 2.0).take(dims.iter().product()).map(|x| x as f32).collect();
    Node::data(Arc::new(values), shape(dims), DType::F32)
}

fn number(value: f64) -> Node {
    Node::scalar(Number::Float(value), Shape::scalar(), DType::F32)
}

fn apply(a: &Node, op: BinaryOp, b: &Node) -> Node {
    let both = a.shape().broadcast(b.shape()).unwrap();
    a.broadcast(&both).unwrap().binary(op, &b.broadcast(&both).unwrap()).unwrap()
}

fn over_rows(op: ReduceOp, x: &Node) -> Node {
    x.reduce(op, shape(&[x.shape()[0], 1])).unwrap()
}

/// The standard normal distribution function, by its approximation with tanh.
fn normal(d: &Node) -> Node {
    let cubic = apply(&apply(&apply(&number(0.044715), Mul, d), Mul, d), Mul, d);
    let inner = apply(&number(0.7978846), Mul, &apply(d, Add, &cubic));
    apply(&number(0.5), Mul, &apply(&number(1.0), Add, &inner.unary(Tanh).unwrap()))
}

fn black_scholes(count: usize) -> Vec<Node> {
    let [s, k, t] = [(); 3].map(|()| data(&[count]));
    let v = apply(&number(0.3), Mul, &t.unary(Sqrt).unwrap());
    let drift =
        apply(&apply(&s, Div, &k).unary(Log).unwrap(), Add, &apply(&number(0.065), Mul, &t));
    let d = apply(&drift, Div, &v);
    let strike = apply(&k, Mul, &apply(&number(-0.02), Mul, &t).unary(Exp).unwrap());
    vec![apply(
        &apply(&s, Mul, &normal(&d)),
        Sub,
        &apply(&strike, Mul, &normal(&apply(&d, Sub, &v))),
    )]
}

fn softmax(rows: usize, length: usize) -> Vec<Node> {
    let x = data(&[rows, length]);
    let weights = apply(&x, Sub, &over_rows(ReduceOp::Max, &x)).unary(Exp).unwrap();
    vec![apply(&weights, Div, &over_rows(ReduceOp::Sum, &weights))]
}

fn n_body(count: usize) -> Vec<Node> {
    let gaps = [(); 3].map(|()| {
        let x = data(&[count]);
        apply(&x, Sub, &x.reshape(shape(&[count, 1])).unwrap())
    });
    let r2 = gaps.iter().fold(number(0.01), |sum, gap| apply(&sum, Add, &apply(gap, Mul, gap)));
    let weight = apply(&number(1.0), Div, &apply(&r2, Mul, &r2.unary(Sqrt).unwrap()));
    gaps.iter().map(|gap| over_rows(ReduceOp::Sum, &apply(gap, Mul, &weight))).collect()
}

fn heat(side: usize) -> Vec<Node> {
    let (grid, row) = (data(&[side, side]), side as i64);
    let shifted = |offset| {
        let layout = Access { offset, strides: [row, 1][..].into() };
        grid.view(shape(&[side - 2, side - 2]), layout).unwrap()
    };
    let sum = [row, row + 2, 2 * row + 1]
        .iter()
        .fold(shifted(1), |sum, &at| apply(&sum, Add, &shifted(at)));
    vec![apply(&sum, Mul, &number(0.25))]
}

fn dense_layer(m: usize, k: usize, n: usize) -> Vec<Node> {
    let product = data(&[m, k]).matmul(&data(&[k, n]), shape(&[m, n])).unwrap();
    let biased = apply(&product, Add, &data(&[n]));
    vec![apply(&biased, Mul, &normal(&biased))]
}

/// The shader of an expression that must be one dispatch under WebGPU's defaults.
fn only_shader(outputs: &[Node]) -> String {
    let shader = validated(&only_step(outputs));
    assert_eq!(shader.dispatches.len(), 1);
    shader.source()
}

fn only_step(outputs: &[Node]) -> Fused {
    let snapshot = Snapshot::of(&Vec::from_iter(outputs)).unwrap();
    let plan = Plan::new(&snapshot.graph, Target::BASELINE.budget());
    let [task] = &plan.tasks[..] else { panic!("expected one step, got {plan:#?}") };
    let Step::Fused(step) = &task.step else { panic!("expected a kernel, got {task:#?}") };
    Fused::clone(step)
}

#[test]
fn fused_workloads_are_one_dispatch_and_need_no_barrier_in_software() {
    let workloads = [
        black_scholes(1 << 22),
        softmax(4096, 1024),
        n_body(2048),
        heat(2048),
        dense_layer(1024, 1024, 1024),
    ];
    for outputs in workloads {
        only_shader(&outputs);
        let software = Target { software: true, ..Target::BASELINE };
        let job = generate(&only_step(&outputs).into(), &software).unwrap();
        assert_eq!(job.dispatches.len(), 1);
        assert!(!job.source().contains("workgroupBarrier"), "{}", job.source());
    }
}

#[test]
fn snapshots() {
    let x = data(&[1000]);
    let square_add_tanh = apply(&apply(&x, Mul, &x), Add, &x).unary(Tanh).unwrap();
    insta::assert_snapshot!("square_add_tanh", only_shader(&[square_add_tanh]));
    insta::assert_snapshot!("softmax", only_shader(&softmax(8, 1024)));
    // The routine that follows is the files of `wgsl/matmul` as they stand.
    let layer = only_shader(&dense_layer(128, 384, 384));
    insta::assert_snapshot!("dense_layer", layer.split("// How tiles.wgsl reads").next().unwrap());
}
