//! Builds graphs over data that is never read, and plans them as jobs.

use std::sync::Arc;

use warpweft_core::graph::{Node, Snapshot};
use warpweft_core::plan::Plan;
use warpweft_core::{BinaryOp, DType, Shape};

use crate::job::{BUDGET, Job};

pub fn shape(dims: &[usize]) -> Shape {
    Shape::new(dims).unwrap()
}

pub fn data(dims: &[usize], dtype: DType) -> Node {
    Node::data(Arc::new(Vec::<u64>::new()), shape(dims), dtype)
}

pub fn apply(a: &Node, op: BinaryOp, b: &Node) -> Node {
    a.binary(op, &b.broadcast(a.shape()).unwrap()).unwrap()
}

pub fn jobs(outputs: &[Node]) -> Result<Vec<Job>, String> {
    let snapshot = Snapshot::of(&Vec::from_iter(outputs)).unwrap();
    Plan::new(&snapshot.graph, BUDGET).tasks.iter().map(|task| Job::of(&task.step)).collect()
}
