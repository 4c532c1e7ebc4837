//! Fused kernels, as the planner makes them, that hold every primitive in every type.

use std::panic::Location;
use std::sync::Arc;

use warpweft_core::graph::{Node, Snapshot};
use warpweft_core::kernel::{Access, Convolution, Instr, SpatialAxis, Step};
use warpweft_core::plan::Plan;
use warpweft_core::{Band, BinaryOp, DType, ReduceOp, Result, Shape, Site, UnaryOp};
use warpweft_shaders::Target;

fn shape(dims: &[usize]) -> Shape {
    Shape::new(dims).unwrap()
}

/// It is never read, so it needs no bytes.
fn data(dims: &[usize], dtype: DType) -> Node {
    Node::data(Arc::new(Vec::<u64>::new()), shape(dims), dtype)
}

fn real_types() -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(|dtype| !dtype.is_complex())
}

/// The primitives that a shader can compute in `dtype`.
fn primitives(dtype: DType) -> (Vec<UnaryOp>, Vec<BinaryOp>) {
    use {BinaryOp::*, UnaryOp::*};
    let (is_float, is_integer) = (dtype.is_float(), dtype.is_integer());
    let has_functions = is_float && dtype != DType::F64;
    let unary: [(bool, &[_]); 5] = [
        (is_float || is_integer, &[Neg]),
        (is_float || dtype.is_signed_integer(), &[Abs]),
        (!is_float, &[Not]),
        (is_float, &[IsNan, Floor, Ceil, Trunc, Round, Sqrt]),
        (has_functions, &[Exp, Expm1, Log, Log1p, Log2, Log10, Sin, Cos, Atan, Tanh, Erf]),
    ];
    let binary: [(bool, &[_]); 5] = [
        (is_float || is_integer, &[Add, Sub, Mul, Div, Min, Max, Eq, Lt, Le]),
        (has_functions || is_integer, &[Rem, Pow]),
        (!is_float, &[And, Or, Xor]),
        (is_integer, &[Shl, Shr]),
        (dtype == DType::U64, &[Philox]),
    ];
    fn defined<Op: Copy>(groups: [(bool, &[Op]); 5]) -> Vec<Op> {
        groups.iter().filter(|group| group.0).flat_map(|group| group.1).copied().collect()
    }
    (defined(unary), defined(binary))
}

/// One chain through every primitive, cast and bitcast.
fn elementwise(dtype: DType) -> Result<Node> {
    let (mut x, y) = (data(&[64], dtype), data(&[64], dtype));
    let (unary, binary) = primitives(dtype);
    for op in unary {
        x = x.unary(op)?.cast(dtype)?;
    }
    for op in binary {
        x = x.binary(op, &y)?.cast(dtype)?;
    }
    // Only the chain of `f64` may have one, or the others would not reach Metal or DX12.
    for other in real_types().filter(|&other| other != DType::F64 || dtype == DType::F64) {
        x = x.cast(other)?.cast(dtype)?;
        if other.size() == dtype.size() && other != DType::Bool && dtype != DType::Bool {
            x = x.bitcast(other)?.cast(dtype)?;
        }
        x = x.cast(DType::Bool)?.select(&x, &y)?;
    }
    Ok(x)
}

fn gather(dtype: DType) -> Result<Node> {
    let site = Site { op: "take", location: Location::caller() };
    let indices = data(&[5], if dtype.size() == 8 { DType::I64 } else { DType::I32 });
    data(&[9], dtype).gather(0, &indices, site)
}

fn reductions(dtype: DType, [rows, length]: [usize; 2]) -> Result<Vec<Node>> {
    use ReduceOp::*;
    let x = data(&[rows, length], dtype);
    [Sum, Prod, Min, Max, ArgMin, ArgMax].iter().map(|&op| x.reduce(op, shape(&[rows]))).collect()
}

fn product(dtype: DType, [m, k, n]: [usize; 3]) -> Result<Node> {
    data(&[m, k], dtype).matmul(&data(&[k, n], dtype), shape(&[m, n]))
}

fn convolution(channels: u64, is_transposed: bool) -> Result<Node> {
    let [input, output] = if is_transposed { [16, 33] } else { [33, 16] };
    let axis = SpatialAxis { input, output, taps: 3, stride: 2, dilation: 1, before: 0 };
    let axes = [SpatialAxis::UNIT, axis, axis];
    let geometry =
        Convolution { images: 2, groups: 1, filters: channels, channels, axes, is_transposed };
    let [weights, images, result] =
        [geometry.weight_lengths(), geometry.input_lengths(), geometry.output_lengths()]
            .map(|lengths| lengths.map(|length| length as usize));
    data(&weights, DType::F32).convolve(&data(&images, DType::F32), geometry, shape(&result))
}

/// The outputs of each plan.
fn graphs() -> Result<Vec<Vec<Node>>> {
    let mut graphs = Vec::new();
    for dtype in real_types() {
        graphs.extend([vec![elementwise(dtype)?], vec![gather(dtype)?]]);
        if dtype.size() >= 4 {
            graphs.extend([reductions(dtype, [1000, 33])?, reductions(dtype, [1, 1 << 20])?]);
        }
    }
    // Small, in each size of tile, by a vector, and with a long inner axis.
    let sizes = [[5, 7, 3], [128, 128, 128], [2048, 512, 2048], [512, 512, 1], [16, 1 << 16, 16]];
    for &dtype in DType::ALL.iter().filter(|&&dtype| dtype != DType::Bool) {
        let sizes = if dtype.real() == DType::F32 { &sizes[..] } else { &sizes[1..2] };
        // A type that the graph multiplies by way of others is refused.
        graphs.extend(sizes.iter().filter_map(|&size| Some(vec![product(dtype, size).ok()?])));
    }
    let [unsigned, signed] = [DType::U8, DType::I8].map(|it| data(&[64, 64], it).cast(DType::I32));
    graphs.push(vec![unsigned?.matmul(&signed?, shape(&[64, 64]))?]);
    // With several loads in flight, and in transposed squares.
    for strides in [[1025, 1], [1, 1025]] {
        let layout = Access { offset: 1, strides: strides[..].into() };
        let view = data(&[1025, 1025], DType::F32).view(shape(&[1024, 1024]), layout)?;
        graphs.push(vec![view.unary(UnaryOp::Neg)?]);
    }
    // With its rows held in registers.
    let x = data(&[1024, 1024], DType::F32);
    let peaks = x.reduce(ReduceOp::Max, shape(&[1024, 1]))?.broadcast(x.shape())?;
    graphs.push(vec![x.binary(BinaryOp::Sub, &peaks)?]);
    for (channels, is_transposed) in [(1, false), (1, true), (64, false), (64, true)] {
        graphs.push(vec![convolution(channels, is_transposed)?]);
    }
    Ok(graphs)
}

fn steps_of(outputs: Vec<Node>) -> impl Iterator<Item = Step> {
    let snapshot = Snapshot::of(&Vec::from_iter(&outputs)).unwrap();
    Plan::new(&snapshot.graph, Target::BASELINE.budget()).tasks.into_iter().map(|task| task.step)
}

/// Rounds `f64` straight to `f16`. A kernel may, though the planner goes by way of `f32`.
fn narrowing_of_doubles() -> Step {
    let negated = data(&[64], DType::F64).unary(UnaryOp::Neg).unwrap();
    let Some(Step::Fused(mut step)) = steps_of(vec![negated]).next() else { panic!("no kernel") };
    step.kernel.program.values[1].instr = Instr::Narrow(DType::F16, 0);
    step.into()
}

/// A product of triangles, which skips their zeros.
fn banded_product(dtype: DType) -> Step {
    let dense = steps_of(vec![product(dtype, [128; 3]).unwrap()]).next();
    let Some(Step::Fused(mut step)) = dense else { panic!("no product") };
    let matmul = step.matmul.as_mut().unwrap();
    [matmul.lhs.band, matmul.rhs.band, matmul.wanted] = [Band::LOWER; 3];
    step.into()
}

pub fn steps() -> Vec<Step> {
    let planned = graphs().unwrap().into_iter().flat_map(steps_of);
    let banded = [DType::F32, DType::I32, DType::Complex64].map(banded_product);
    planned.chain(banded).chain([narrowing_of_doubles()]).collect()
}
