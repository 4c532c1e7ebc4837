//! Plans under a tight budget, with no device.

use std::sync::Arc;

use super::*;
use crate::graph::{Node, Snapshot};
use crate::{BinaryOp, DType, Number, ReduceOp, Shape, UnaryOp};

const TIGHT: Budget = Budget {
    bindings: 6,
    parameter_bytes: 2048,
    instructions: 40,
    slab_bytes: 1 << 20,
    strand_bytes: None,
};

fn data() -> Node {
    Node::data(Arc::new(vec![0.0f32; 8]), Shape::new(&[8]).unwrap(), DType::F32)
}

fn add(a: Node, b: Node) -> Node {
    a.binary(BinaryOp::Add, &b).unwrap()
}

fn plan_within_budget(outputs: &[Node]) -> Plan {
    let plan = Plan::new(&Snapshot::of(&outputs.iter().collect::<Vec<_>>()).unwrap().graph, TIGHT);
    assert!(plan.tasks.iter().all(|task| fits(&task.step, TIGHT)), "{plan:#?}");
    plan
}

#[test]
fn many_inputs_split_by_bindings() {
    let sum = (0..21).map(|_| data()).reduce(add).unwrap();
    // Each kernel adds four more arrays to the sum so far.
    assert_eq!(plan_within_budget(&[sum]).tasks.len(), 5);
}

#[test]
fn many_outputs_split_by_bindings() {
    let x = data();
    let ops = [
        UnaryOp::Exp,
        UnaryOp::Log,
        UnaryOp::Sin,
        UnaryOp::Cos,
        UnaryOp::Erf,
        UnaryOp::Tanh,
        UnaryOp::Atan,
    ];
    assert_eq!(plan_within_budget(&ops.map(|op| x.unary(op).unwrap())).tasks.len(), 2);
}

#[test]
fn a_long_chain_splits_into_equal_pieces_that_run_in_place() {
    let one = || Node::scalar(Number::Int(1), Shape::new(&[8]).unwrap(), DType::F32);
    let plan = plan_within_budget(&[(0..400).fold(data(), |x, _| add(x, one()))]);
    assert_eq!(plan.tasks.len(), 10);
    for task in &plan.tasks {
        let [Step::Fused(own), Step::Fused(first)] = [&task.step, &plan.tasks[0].step] else {
            panic!("expected kernels, got {plan:#?}")
        };
        assert_eq!(own.kernel.program, first.kernel.program);
        assert_eq!(task.may_overwrite, task.reads);
    }
}

#[test]
fn an_input_read_elsewhere_is_not_overwritten() {
    let x = data().reshape(Shape::new(&[2, 2, 2]).unwrap()).unwrap();
    let plan = plan_within_budget(&[add(x.clone(), x.permute(&[2, 1, 0]).unwrap())]);
    assert_eq!(plan.tasks[0].may_overwrite, []);
}

#[test]
fn a_kernel_over_budget_is_cut_after_its_sums() {
    let shape = |dims: &[usize]| Shape::new(dims).unwrap();
    let data = || Node::data(Arc::new(vec![0.0f32; 64]), shape(&[64]), DType::F32);
    let spread =
        |x: &Node, dims| x.reshape(shape(dims)).unwrap().broadcast(&shape(&[64, 64])).unwrap();
    let positions = [data(), data()];
    let gaps = positions.each_ref().map(|x| add(spread(x, &[1, 64]), spread(x, &[64, 1])));
    let pull = add(add(gaps[0].clone(), gaps[1].clone()), spread(&data(), &[1, 64]))
        .unary(UnaryOp::Exp)
        .unwrap();
    let speeds = gaps.map(|gap| {
        add(data(), add(gap, pull.clone()).reduce(ReduceOp::Sum, shape(&[64])).unwrap())
    });
    let moved = [0, 1].map(|axis| add(positions[axis].clone(), speeds[axis].clone()));
    let plan = plan_within_budget(&[moved, speeds].concat());
    assert!(plan.buffers.iter().all(|buffer| buffer.binding.len == 64), "{plan:#?}");
}
