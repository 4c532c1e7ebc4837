//! What comes before and after cuBLAS in a product's job.

use warpweft_core::DType::{self, *};
use warpweft_core::graph::Node;
use warpweft_core::kernel::Access;
use warpweft_core::{BinaryOp, UnaryOp};

use super::graphs::{apply, data, jobs, shape};
use crate::job::Command;

fn times(a: &Node, b: &Node) -> Node {
    let mut dims = a.shape().to_vec();
    dims.iter_mut().zip(b.shape().iter()).for_each(|(dim, &other)| *dim = other.max(*dim));
    a.matmul(b, shape(&dims)).unwrap()
}

fn square(dtype: DType) -> Node {
    data(&[8, 8], dtype)
}

/// Products of each kind, with their commands.
pub fn cases() -> Vec<(Node, &'static [&'static str])> {
    let turned = |dtype| square(dtype).permute(&[1, 0]).unwrap();
    let stepped = |dtype| {
        let layout = Access { offset: 1, strides: [16, 2][..].into() };
        data(&[8, 16], dtype).view(shape(&[8, 8]), layout).unwrap()
    };
    let conjugate = |z: Node| {
        let imaginary = z.part(1).unwrap().unary(UnaryOp::Neg);
        Node::from_parts(|part| if part == 0 { z.part(0) } else { imaginary.clone() }).unwrap()
    };
    let widened = |dtype| square(dtype).cast(F32).unwrap();
    let crossed = |side| times(&data(&[side, 1, 8, 8], F32), &data(&[1, side, 8, 8], F32));
    let biased =
        |dtype| apply(&times(&square(dtype), &square(dtype)), BinaryOp::Add, &data(&[8], dtype));
    vec![
        (times(&square(F32), &turned(F32)), &["f32 to f32: Plain x Transposed, 1 x 1"]),
        (times(&turned(F16), &square(F16)), &["f16 to f16: Transposed x Plain"]),
        (times(&widened(BF16), &widened(BF16)), &["bf16 to f32"]),
        (times(&widened(F16), &square(F32)), &["kernel", "f32 to f32"]),
        (times(&stepped(F64), &square(F64)), &["kernel", "f64 to f64"]),
        (times(&conjugate(turned(Complex64)), &square(Complex64)), &["Adjoint x Plain"]),
        (times(&square(Complex128), &conjugate(square(Complex128))), &["kernel", "complex128 to"]),
        (
            times(&square(Complex64), &square(Complex64)).part(1).unwrap(),
            &["complex64 to", "kernel"],
        ),
        (biased(BF16), &["bf16 to bf16", "kernel"]),
        (crossed(3), &["3 x 3 matrices"]),
        (crossed(20), &["kernel", "kernel", "1 x 400 matrices"]),
        (times(&square(I8), &square(I8)), &["kernel", "kernel"]),
    ]
}

#[test]
fn only_what_cublas_cannot_do_takes_a_kernel() {
    for (row, (product, expected)) in cases().into_iter().enumerate() {
        let describe = |command: &Command| match command {
            Command::Kernel { .. } => "kernel".to_owned(),
            Command::Product(product) => product.to_string(),
        };
        let jobs = jobs(&[product]).unwrap();
        let commands = Vec::from_iter(jobs.iter().flat_map(|job| &job.commands).map(describe));
        let agree = commands.iter().zip(expected).all(|(got, wanted)| got.contains(wanted));
        assert!(agree && commands.len() == expected.len(), "row {row}: {commands:?}");
    }
}

#[test]
fn a_large_product_of_integers_is_declined() {
    let large = data(&[512, 512], I32);
    assert!(jobs(&[times(&large, &large)]).unwrap_err().contains("no product of i32"));
}
