//! Seeded random graphs, compared with the reference on every device.
//!
//! `WARPWEFT_SEED` is the first seed, and `WARPWEFT_CASES` the number of graphs in
//! each family. A failure prints its seed and the smallest graph that still fails.

mod builder;
mod call;
mod convolution;
mod fourier;
mod generate;
mod program;
mod running;
mod scatter;
mod shrink;
mod sorting;

use std::ops::Range;

use warpweft::{Backend, Device, DeviceOptions, with_device};

use crate::reference::{Binary, Hardware, Op, Tally, Unary, Value};
use crate::support::{REAL_TYPES, Target};
use builder::Scale;
use generate::{Family, generate};
use program::{Input, Program};
use shrink::shrink;

const SHORT_AXES: Scale =
    Scale { lengths: &[1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 12], ranks: 0..=4, max_elements: 240 };
const FEW_ELEMENTS: Scale = Scale { lengths: &[1, 2, 3, 5], ranks: 0..=3, max_elements: 18 };
/// Lengths around those of SIMD vectors, tiles, workgroups and the CPU's blocks.
const TILED_AXES: Scale = Scale {
    lengths: &[1, 2, 3, 4, 8, 15, 16, 17, 31, 32, 33, 64, 65, 100, 129, 256, 257, 515, 1025, 4099],
    ranks: 1..=3,
    max_elements: 5000,
};

static SMALL: Family = Family { scale: SHORT_AXES, moves: 10, speciality: None };
static MEDIUM: Family = Family { scale: TILED_AXES, moves: 5, speciality: None };
static PRODUCTS: Family =
    Family { scale: TILED_AXES, moves: 3, speciality: Some(generate::matmul) };
static WIDE: Family = Family { scale: FEW_ELEMENTS, moves: 4, speciality: Some(generate::wide) };
static LONG: Family = Family { scale: FEW_ELEMENTS, moves: 4, speciality: Some(generate::long) };
static MANY_AXES: Family = Family {
    scale: Scale { lengths: &[1, 1, 2, 2, 2, 3], ranks: 5..=12, max_elements: 1000 },
    moves: 6,
    speciality: None,
};
/// Rows longer than a shader's loop may be, and work enough for several threads.
static LARGE: Family = Family {
    scale: Scale { lengths: &[1, 2, 3, 300, 65_537, 70_001], ranks: 1..=2, max_elements: 150_000 },
    moves: 3,
    speciality: None,
};

/// Failures after which a run stops.
const MAX_FAILURES: usize = 3;

fn seeds(default_count: u64) -> Range<u64> {
    let setting = |name: &str| {
        let text = std::env::var(name).ok()?;
        Some(text.parse::<u64>().unwrap_or_else(|_| panic!("{name} is {text:?}, not a number")))
    };
    let first = setting("WARPWEFT_SEED").unwrap_or(0);
    first..first + setting("WARPWEFT_CASES").unwrap_or(default_count)
}

/// The same structure on other data and numbers, which a cached plan must not confuse.
fn with_other_values(mut program: Program) -> Program {
    for line in &mut program.lines {
        if let Op::Data(array) = &mut line.op {
            array.values.reverse();
        }
        if let Some(Input::Number(Value::Int(number))) = line.inputs.last_mut() {
            *number = (*number + 1) % 3;
        }
    }
    program
}

fn compare_with_reference(family: &'static Family, on_cpu: u64, on_gpu: u64) {
    let hardware = Target::current().hardware();
    let seeds = seeds(if hardware == Hardware::Cpu { on_cpu } else { on_gpu });
    let (mut tally, mut failures) = (Tally::default(), Vec::new());
    for seed in seeds.clone() {
        let (program, expected) = generate(family, seed, hardware);
        program.outputs.iter().for_each(|&output| tally.add(&expected[output]));
        let other = (seed % 4 == 3).then(|| with_other_values(program.clone()));
        let other = other.and_then(|other| Some((other.expected(hardware)?, other)));
        for (expected, program) in [(expected, program)].into_iter().chain(other) {
            if let Err(failure) = program.check(&expected) {
                assert!(!failure.contains("cuda declined"), "{failure}");
                let (program, failure) = shrink(program, failure, hardware, Program::check);
                failures
                    .push(format!("WARPWEFT_SEED={seed} WARPWEFT_CASES=1\n{program}\n{failure}"));
                break;
            }
        }
        if failures.len() == MAX_FAILURES {
            break;
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    println!("seeds {seeds:?}: {tally:?}");
    if seeds.count() > 1 {
        tally.assert_sharp(95);
        assert!(tally.nan * 10 <= tally.all, "too many NaNs to show much: {tally:?}");
    }
}

macro_rules! families {
    ($($name:ident: $family:ident, $on_cpu:literal, $on_gpu:literal;)*) => {$(
        on_every_device!(
            fn $name() {
                compare_with_reference(&$family, $on_cpu, $on_gpu);
            }
        );
    )*};
}

// The number of graphs on the CPU and on a GPU, where each compiles a few shaders.
families! {
    small: SMALL, 8000, 120;
    medium: MEDIUM, 500, 30;
    products: PRODUCTS, 200, 15;
    many_axes: MANY_AXES, 1000, 15;
    wide: WIDE, 500, 6;
    long: LONG, 60, 2;
    large: LARGE, 25, 4;
}

#[test]
fn the_cpu_gives_the_same_bits_on_any_number_of_threads() {
    let open = |threads| Device::open_with(Backend::Cpu, DeviceOptions::new().threads(threads));
    let devices = [1, 2, 3].map(|threads| open(threads).unwrap());
    for seed in seeds(6) {
        let (program, _) = generate(&LARGE, seed + 1000, Hardware::Cpu);
        let [one, two, three] = devices.each_ref().map(|device| {
            let reads = with_device(device, || program.run()).unwrap();
            reads.iter().map(|(_, array)| array.to_tensor().to_bytes().unwrap()).collect::<Vec<_>>()
        });
        assert!(one == two && one == three, "seed {seed}:\n{program}");
    }
}

#[test]
fn the_default_graphs_use_every_op_and_type() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..1000 {
        let (program, arrays) = generate(&SMALL, seed, Hardware::Cpu);
        seen.extend(arrays.iter().map(|array| array.dtype.to_string()));
        seen.extend(program.lines.iter().map(|line| match &line.op {
            Op::Unary(op) => format!("{op:?}"),
            Op::Binary(op) => format!("{op:?}"),
            Op::Fold(op, _) => format!("{op:?}"),
            other => format!("{:?}", std::mem::discriminant(other)),
        }));
    }
    let other_ops = 34;
    let functions = Unary::ALL.len() + Binary::ALL.len() + crate::reference::Fold::ALL.len();
    assert_eq!(seen.len(), REAL_TYPES.len() + functions + other_ops, "{seen:?}");
}

/// Stands in for a library that adds where it should multiply.
#[test]
fn a_wrong_op_is_caught_and_shrunk() {
    let check = |program: &Program, expected: &[_]| {
        let mut wrong = program.clone();
        for line in &mut wrong.lines {
            if let Op::Binary(op @ Binary::multiply) = &mut line.op {
                *op = Binary::add;
            }
        }
        wrong.check(expected)
    };
    Target::Cpu.run(|| {
        let caught = (0..100).filter_map(|seed| {
            let (program, expected) = generate(&SMALL, seed, Hardware::Cpu);
            let failure = check(&program, &expected).err()?;
            Some(shrink(program, failure, Hardware::Cpu, check).0)
        });
        let caught: Vec<Program> = caught.collect();
        assert!(caught.len() >= 3, "only {} graphs showed it", caught.len());
        for program in caught {
            assert!(
                program.lines.len() <= 4 && program.to_string().contains("multiply"),
                "{program}"
            );
        }
    });
}
