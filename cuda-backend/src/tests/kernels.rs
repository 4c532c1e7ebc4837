//! Every op on every type, in seeded layouts, goes through the real NVRTC.
//!
//! Without that library the compiling is skipped, or fails if `WARPWEFT_REQUIRE_NVRTC` is set.

use std::collections::BTreeSet;
use std::io::Write;
use std::panic::Location;

use fastrand::Rng;
use warpweft_core::BinaryOp::{self, *};
use warpweft_core::UnaryOp::{self, *};
use warpweft_core::graph::Node;
use warpweft_core::kernel::{Access, Register};
use warpweft_core::{DType, Number, ReduceOp, Site};

use super::graphs::{apply, data, jobs, shape};
use crate::compiler::Compiler;
use crate::disk_cache::DiskCache;
use crate::kernel::PRELUDE;
use crate::libraries::{Version, nvrtc_version};

const FOLDS: [ReduceOp; 6] = [
    ReduceOp::Sum,
    ReduceOp::Prod,
    ReduceOp::Min,
    ReduceOp::Max,
    ReduceOp::ArgMin,
    ReduceOp::ArgMax,
];

fn unary_ops(dtype: DType) -> Vec<UnaryOp> {
    match dtype {
        DType::Bool => vec![Not],
        _ if dtype.is_signed_integer() => vec![Not, Neg, Abs],
        _ if dtype.is_integer() => vec![Not, Neg],
        _ => vec![
            Neg, Abs, IsNan, Floor, Ceil, Trunc, Round, Sqrt, Exp, Expm1, Log, Log1p, Log2, Log10,
            Sin, Cos, Atan, Tanh, Erf,
        ],
    }
}

fn binary_ops(dtype: DType) -> Vec<BinaryOp> {
    let kinds: [(bool, &[BinaryOp]); 4] = [
        (
            dtype != DType::Bool,
            &[Add, Sub, Mul, Div, Rem, Pow, BinaryOp::Min, BinaryOp::Max, Eq, Lt, Le],
        ),
        (!dtype.is_float(), &[And, Or, Xor]),
        (dtype.is_integer(), &[Shl, Shr]),
        (dtype == DType::U64, &[Philox]),
    ];
    kinds.into_iter().filter(|kind| kind.0).flat_map(|kind| kind.1).copied().collect()
}

/// A matrix that is dense, transposed, reversed or broadcast.
fn operand(rng: &mut Rng, [rows, columns]: [usize; 2], dtype: DType) -> Node {
    let (down, last) = (columns as i64, (rows * columns) as i64 - 1);
    let (offset, strides) = match rng.u8(..7) {
        0 => (0, [1, rows as i64]),
        1 => (last, [-down, -1]),
        2 => (0, [0, 1]),
        _ => (0, [down, 1]),
    };
    let layout = Access { offset, strides: strides[..].into() };
    data(&[rows, columns], dtype).view(shape(&[rows, columns]), layout).unwrap()
}

fn elementwise(rng: &mut Rng, dtype: DType) -> [Vec<Node>; 2] {
    let dims = [5, *rng.choice(&[7, 64]).unwrap()];
    let [a, b, condition] = [dtype, dtype, DType::Bool].map(|dtype| operand(rng, dims, dtype));
    let mut arithmetic =
        Vec::from_iter(unary_ops(dtype).into_iter().map(|op| a.unary(op).unwrap()));
    arithmetic.extend(binary_ops(dtype).into_iter().map(|op| apply(&a, op, &b)));

    let others = || DType::ALL.iter().copied().filter(|&to| to != dtype && !to.is_complex());
    let mut moves = Vec::from_iter(others().map(|to| a.cast(to).unwrap()));
    let alike =
        others().filter(|to| to.size() == dtype.size() && to.is_float() != dtype.is_float());
    moves.extend(alike.map(|to| a.bitcast(to).unwrap()));
    let scalar = Node::scalar(Number::Int(1), shape(&dims), dtype);
    moves.push(condition.select(&a, &scalar).unwrap());
    let indices = data(&dims, *rng.choice(&[DType::I32, DType::I64]).unwrap());
    moves.push(b.gather(1, &indices, Site { op: "take", location: Location::caller() }).unwrap());
    [arithmetic, moves]
}

fn reductions(rng: &mut Rng, dtype: DType) -> Vec<Node> {
    let dims = *rng.choice(&[[300, 77], [300, 256], [2, 1 << 20]]).unwrap();
    let x = operand(rng, dims, dtype);
    FOLDS.map(|op| x.reduce(op, shape(&dims[..1])).unwrap()).into()
}

fn softmax(dims: [usize; 2]) -> Vec<Node> {
    let over_rows = |op, x: &Node| x.reduce(op, shape(&[dims[0], 1])).unwrap();
    let x = data(&dims, DType::F32);
    let weights = apply(&x, Sub, &over_rows(ReduceOp::Max, &x)).unary(Exp).unwrap();
    vec![apply(&weights, Div, &over_rows(ReduceOp::Sum, &weights))]
}

fn batch() -> BTreeSet<String> {
    let rng = &mut Rng::with_seed(1);
    let mut graphs = Vec::new();
    for &dtype in DType::ALL {
        if dtype.is_complex() {
            let z = operand(rng, [5, 8], dtype);
            graphs.push(vec![
                z.reduce(ReduceOp::Sum, shape(&[5])).unwrap(),
                z.permute(&[1, 0]).unwrap(),
            ]);
            continue;
        }
        graphs.extend(elementwise(rng, dtype));
        if Register::of(dtype).dtype() == dtype && dtype != DType::Bool {
            graphs.push(reductions(rng, dtype));
        }
    }
    graphs.extend([[9, 1024], [9, 1001], [1 << 23, 1024]].map(softmax));
    graphs
        .extend([1 << 10, 1 << 33].map(|length| vec![Node::positions(shape(&[length])).unwrap()]));
    graphs.extend(super::products::cases().into_iter().map(|(product, _)| vec![product]));
    graphs.iter().flat_map(|outputs| jobs(outputs).unwrap()).flat_map(|job| job.sources).collect()
}

fn nvrtc() -> Option<Version> {
    let version = nvrtc_version();
    if version.is_none() {
        assert!(std::env::var_os("WARPWEFT_REQUIRE_NVRTC").is_none(), "NVRTC was not found");
        // Unlike `eprintln!`, this shows when a test passes.
        writeln!(std::io::stderr(), "SKIPPED compiling CUDA kernels: NVRTC was not found").ok();
    }
    version
}

#[test]
fn the_batch_reaches_every_operation_and_variant() {
    let all = Vec::from_iter(batch()).concat();
    let words = PRELUDE.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let operations = words.filter(|word| word.starts_with("op_") && word.len() > 3);
    let variants =
        ["Quad<u8>", "Quad<f16>", "Quad<f32>", "typedef u64", "wide_offset", "checked_index"];
    for name in operations.filter(|&name| name != "op_NAME").chain(variants) {
        assert!(all.contains(name), "no kernel uses {name}");
    }
}

#[test]
fn every_op_and_type_compiles() {
    let Some(version) = nvrtc() else { return };
    // The two sides of the prelude's one test of the architecture.
    let compilers = [Version(9, 0), Version(7, 5)].map(|gpu| Compiler::new(version, gpu, None));
    for (at, source) in batch().iter().enumerate() {
        let cubin = compilers[at % 2].cubin(source).unwrap_or_else(|log| panic!("{log}\n{source}"));
        assert!(cubin.starts_with(b"\x7fELF"));
    }
}

#[test]
fn an_error_holds_the_log_and_the_cache_tells_compilers_and_gpus_apart() {
    let Some(version) = nvrtc() else { return };
    let folder = tempfile::tempdir().unwrap();
    let compile = |version, gpu, source| {
        Compiler::new(version, gpu, Some(DiskCache::new(folder.path().into(), 1 << 20)))
            .cubin(source)
    };
    let (hopper, source) = (Version(9, 0), "extern \"C\" __global__ void fused() {}");
    assert!(compile(version, hopper, "f32 x = missing;").unwrap_err().contains("missing"));
    let first = compile(version, hopper, source).unwrap();
    assert_eq!(compile(version, hopper, source).unwrap(), first);
    assert_ne!(compile(version, Version(8, 0), source).unwrap(), first);
    compile(Version(99, 0), hopper, source).unwrap();
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3);
}
