//! Convolutions with their epilogues: as a tiled matrix product, or directly if filters are few.

use warpweft_core::BinaryOp;
use warpweft_core::kernel::{Convolution, Kernel, Matmul, Register, SpatialAxis};

use crate::arithmetic::{binary, type_name};
use crate::code::put;
use crate::emitter::{Emitter, Scratch};
use crate::grid::Grid;
use crate::{Dispatch, Job, Target, WORKGROUP, matmul, support};

const GEOMETRY: &str = include_wgsl!("../wgsl/convolution/geometry.wgsl");
const OPERANDS: &str = include_wgsl!("../wgsl/convolution/operands.wgsl");
const DIRECT: &str = include_wgsl!("../wgsl/convolution/direct.wgsl");

/// With no more filters or columns than this, a tile would be mostly padding.
const FEW: u64 = 16;
/// About as many invocations as keep a large GPU busy.
const BUSY_INVOCATIONS: u64 = 1 << 16;
/// Finding a phase's first tap multiplies two numbers below the stride.
const MAX_TRANSPOSED_STRIDE: u64 = 1 << 16;

/// Generates the shader for a convolution and the kernel that consumes it.
pub fn generate(
    epilogue: &Kernel,
    operands: &Matmul,
    geometry: &Convolution,
    target: &Target,
) -> Result<Job, String> {
    let mut product = Matmul {
        batch: vec![geometry.groups],
        k: geometry.channels,
        n: geometry.images,
        ..operands.clone()
    };
    for (axis, phases) in geometry.axes.iter().zip(geometry.phases()) {
        if phases > MAX_TRANSPOSED_STRIDE {
            return Err(format!(
                "a stride of {phases} is over the limit of {MAX_TRANSPOSED_STRIDE}"
            ));
        }
        let windows = if geometry.is_transposed { axis.input } else { axis.output };
        let reach = (windows - 1) * axis.stride + (axis.taps - 1) * axis.dilation;
        let padded = reach.max(axis.input.max(axis.output) + axis.before) + phases;
        support::check_count("positions on a padded axis", padded)?;
        product.batch[0] = product.batch[0].saturating_mul(phases);
        product.k *= axis.taps.div_ceil(period(geometry, axis));
        product.n *= axis.output.div_ceil(phases);
    }
    support::check_count("results", product.batch[0].saturating_mul(product.m * product.n))?;

    let register = Register::of(product.dtype);
    if product.m.min(product.n) <= FEW || matches!(register, Register::I64 | Register::U64) {
        direct(epilogue, &product, geometry, register, target)
    } else {
        matmul::tiled(epilogue, &product, target)
    }
}

/// The step between the taps that one phase uses.
fn period(geometry: &Convolution, axis: &SpatialAxis) -> u64 {
    if geometry.is_transposed { axis.period().0 } else { 1 }
}

/// Declares what the tiled product needs, and returns the WGSL that goes before its own.
pub fn declare_operands(
    emitter: &mut Emitter<'_>,
    epilogue: &Kernel,
    product: &Matmul,
    geometry: &Convolution,
) -> String {
    declare_geometry(emitter, epilogue, product, geometry);
    let [filter, channel] = [1, 2].map(|axis| product.lhs.access.strides[axis].unsigned_abs());
    let sizes =
        [("lhs_along_k", (channel <= filter).into()), ("rhs_along_k", 0), ("rhs_stride", 1)];
    emitter.parameters.sizes(&sizes);
    [GEOMETRY, OPERANDS].concat()
}

fn declare_geometry(
    emitter: &mut Emitter<'_>,
    epilogue: &Kernel,
    product: &Matmul,
    geometry: &Convolution,
) {
    put!(emitter.code, "const TRANSPOSED = {};", geometry.is_transposed);
    matmul::declare_load(emitter, "lhs", &product.lhs);
    matmul::declare_load(emitter, "rhs", &product.rhs);
    matmul::declare_finish(emitter, "finish_result(index: u32, product: Number)", epilogue);
    let (weights, input) = (&product.lhs.access, &product.rhs.access);
    for (name, value) in [
        ("weight_offset", weights.offset),
        ("weight_group_stride", weights.strides[0]),
        ("lhs_stride", weights.strides[1]),
        ("weight_channel_stride", weights.strides[2]),
        ("input_offset", input.offset),
        ("input_image_stride", input.strides[0]),
        ("input_group_stride", input.strides[1]),
        ("input_channel_stride", input.strides[2]),
    ] {
        emitter.parameters.signed(name, value);
    }
    emitter.parameters.sizes(&[("group_count", geometry.groups), ("channels", geometry.channels)]);

    // What an absent axis or an ordinary convolution fixes is a literal, for compilers to fold.
    let absent = geometry.axes[..2].iter().take_while(|&&axis| axis == SpatialAxis::UNIT).count();
    let vectors = [0, 1, 2].map(|position| {
        let strides = [weights, input].map(|access| access.strides[3 + position]);
        sizes_along(geometry, position, if position < absent { [0; 2] } else { strides })
    });
    for (number, (name, _)) in vectors[0].iter().enumerate() {
        let is_fixed = !geometry.is_transposed && ["phases", "period"].contains(name);
        let components = [2, 1, 0].map(|position| match vectors[position][number].1 {
            value if is_fixed || position < absent => format!("{}u", value as u32),
            value => emitter.parameters.signed(&format!("{name}{position}"), value),
        });
        let components = components.join(", ");
        put!(emitter.code, "fn {name}() -> vec3<u32> {{\nreturn vec3({components});\n}}\n");
    }
}

/// One component of each vector that `geometry.wgsl` needs.
fn sizes_along(
    geometry: &Convolution,
    position: usize,
    [weight_stride, input_stride]: [i64; 2],
) -> [(&'static str, i64); 13] {
    let (axis, phases) = (&geometry.axes[position], geometry.phases()[position]);
    let (period, strides_in_period) = (period(geometry, axis), axis.period().1);
    let inverse = (0..period).find(|taps| taps * strides_in_period % period == 1).unwrap_or(0);
    let (output_step, tap_step) = match geometry.is_transposed {
        true => (1, -(strides_in_period as i64)),
        false => (axis.stride as i64, axis.dilation as i64),
    };
    [
        ("inputs", axis.input as i64),
        ("outputs", axis.output as i64),
        ("taps", axis.taps as i64),
        ("dilation", axis.dilation as i64),
        ("before", axis.before as i64),
        ("phases", phases as i64),
        ("phase_outputs", axis.output.div_ceil(phases) as i64),
        ("period", period as i64),
        ("period_inverse", inverse as i64),
        ("output_step", output_step),
        ("tap_step", tap_step),
        ("weight_strides", weight_stride),
        ("input_strides", input_stride),
    ]
}

fn direct(
    epilogue: &Kernel,
    product: &Matmul,
    geometry: &Convolution,
    register: Register,
    target: &Target,
) -> Result<Job, String> {
    let Matmul { m, n, k, .. } = *product;
    let filters = if m == 1 { 1 } else { 4 };
    let (lanes, filter_blocks, batches) = (n.div_ceil(4), m.div_ceil(filters), product.batch[0]);
    let each_part = lanes * filter_blocks * batches;

    let part_bytes = epilogue.rows() * register.dtype().size() as u64;
    let to_fill_the_gpu = (BUSY_INVOCATIONS / each_part).min(k / 512).min(256);
    let (to_bound_the_error, to_bound_the_loop) = (k.div_ceil(4096).min(1024), k.div_ceil(12_000));
    let room = target.binding_bytes / part_bytes;
    let parts = to_fill_the_gpu.max(to_bound_the_error).min(room).max(to_bound_the_loop);
    let part_length = k.div_ceil(parts);
    let epilogue_turns = 2 + support::turns(&epilogue.program, 0..epilogue.program.values.len());
    // At worst a tap takes one turn of the outer loop and two of the inner.
    support::check_turns(3 * part_length + 4 * filters * epilogue_turns)?;
    support::check_turns(4 * filters * (parts + epilogue_turns))?;
    support::check_count("partial results", each_part.saturating_mul(parts))?;

    let grid = Grid::of(epilogue);
    let mut emitter = Emitter::new(&grid, false);
    let number = type_name(register);
    put!(emitter.code, "alias Number = {number};\nconst FILTERS = {filters}u;");
    declare_geometry(&mut emitter, epilogue, product, geometry);
    for (name, op) in [("plus", BinaryOp::Add), ("times", BinaryOp::Mul)] {
        let result = binary(op, register, "a", "b");
        put!(emitter.code, "fn {name}(a: Number, b: Number) -> Number {{\nreturn {result};\n}}\n");
    }
    emitter.parameters.sizes(&[
        ("m", m),
        ("n", n),
        ("lanes", lanes),
        ("filter_blocks", filter_blocks),
        ("batches", batches),
        ("results", epilogue.rows()),
    ]);
    let mut dispatch = |parts: u64, part_length: u64, parts_to_add: u64| {
        emitter.parameters.sizes(&[
            ("invocations", each_part * parts),
            ("parts", parts),
            ("part_length", part_length),
            ("parts_to_add", parts_to_add),
        ]);
        Dispatch::new((each_part * parts).div_ceil(WORKGROUP), emitter.parameters.words())
    };
    let mut dispatches = vec![dispatch(parts, part_length, 0)?];
    let mut scratch = Scratch { item: number, bytes: 0 };
    if parts > 1 {
        scratch.bytes = part_bytes * parts;
        dispatches.push(dispatch(1, 0, parts)?);
    }
    let title = "Direct convolution, then its epilogue.";
    Ok(emitter.finish(title, &[GEOMETRY, DIRECT].concat(), Some(scratch), dispatches))
}
