//! Matrix products with their epilogues: tiled, or as a reduction of dot products.

use warpweft_core::kernel::{Instr, Kernel, Matmul, Operand, Register, Value, ValueId};
use warpweft_core::{Band, UnaryOp};

use crate::arithmetic::{type_name, unary};
use crate::code::put;
use crate::emitter::{Emitter, Scratch};
use crate::grid::Grid;
use crate::{Dispatch, Job, Target, WORKGROUP, convolution, reduction, support};

const TILES: &str = include_wgsl!("../wgsl/matmul/tiles.wgsl");
const PANELS: &str = include_wgsl!("../wgsl/matmul/panels.wgsl");
const UNSHARED: &str = include_wgsl!("../wgsl/matmul/unshared.wgsl");
const SWAPPED: &str = include_wgsl!("../wgsl/matmul/swapped.wgsl");
const OPERANDS: &str = include_wgsl!("../wgsl/matmul/operands.wgsl");
const DENSE: &str = include_wgsl!("../wgsl/matmul/dense.wgsl");
const BANDS: &str = include_wgsl!("../wgsl/matmul/bands.wgsl");

/// The side of the small tile, and the routine's step along k.
const TILE: u64 = 64;
const DEPTH: u64 = 16;

/// About as many workgroups as keep a large GPU busy.
const BUSY_GROUPS: u64 = 128;

/// The large tiles that repay a software adapter for the time that it takes to compile them.
const SOFTWARE_LARGE_TILES: u64 = 8;

/// The longest side of a banded product. The shader adds an index to a diagonal in an `i32`.
const MAX_BANDED_SIDE: u64 = 1 << 29;

/// Generates the shader for a product and the kernel that consumes it.
pub fn generate(epilogue: &Kernel, product: &Matmul, target: &Target) -> Result<Job, String> {
    let register = Register::of(product.dtype);
    let (short, long) = (product.m.min(product.n), product.m.max(product.n));
    // Tiles would be mostly padding, or would need vectors of word pairs.
    if short <= 4 || long <= 16 || matches!(register, Register::I64 | Register::U64) {
        let kernel = as_reduction(epilogue, product);
        let own = epilogue.kept.len();
        let grid = Grid { kernel: &kernel, views: vec![0..own, own..kernel.kept.len()] };
        reduction::generate_variant(&grid, short == 1 && grid.fits_quads(), target)
    } else {
        tiled(epilogue, product, target)
    }
}

/// The product as a sum over k, whose kept axes are the epilogue's and then its own.
fn as_reduction(epilogue: &Kernel, product: &Matmul) -> Kernel {
    let sums = product.as_sums(&epilogue.inputs);
    let mut kernel = Kernel { reduced: sums.reduced, ..epilogue.clone() };
    kernel.kept.extend(sums.kept);
    for access in &mut kernel.accesses {
        access.strides.resize(kernel.kept.len() + 1, 0);
    }
    let first_access = kernel.accesses.len();
    kernel.accesses.extend(sums.accesses.into_iter().map(|mut access| {
        access.strides.insert_many(0, epilogue.kept.iter().map(|_| 0));
        access
    }));
    let mut values = sums.program.values;
    for Value { instr, .. } in &mut values {
        if let Instr::Load { access, .. } | Instr::Position { access } = instr {
            *access += first_access;
        }
    }
    let mut places: Vec<ValueId> = Vec::new();
    for value in &epilogue.program.values {
        let place = if let Instr::Product { part } = value.instr {
            sums.program.stores[part].value
        } else {
            values.push(Value { instr: value.instr.with_operands(|id| places[id]), ..*value });
            values.len() - 1
        };
        places.push(place);
    }
    kernel.program.values = values;
    kernel.program.stores.iter_mut().for_each(|store| store.value = places[store.value]);
    kernel
}

/// The product in tiles. A convolution's `product` has its sizes as `geometry.wgsl` sees them.
pub fn tiled(epilogue: &Kernel, product: &Matmul, target: &Target) -> Result<Job, String> {
    let (register, extent) = (Register::of(product.dtype), product.dtype.extent() as u64);
    let (m, n, k) = (product.m, product.n, product.k * extent);
    support::check_count("terms in one dot product", k)?;
    let results = product.batch.iter().product::<u64>() * m * n;
    let tiles = |side: u64| results / (m * n) * m.div_ceil(side) * n.div_ceil(side / extent);
    // Finding a convolution's operands takes too much arithmetic to repeat in each invocation.
    let is_unshared = target.software && product.convolution.is_none();
    // The large tile needs half the loads for each result. It must fill the GPU,
    // add little padding, and fit 16 KiB of workgroup memory.
    let large = register != Register::F64
        && tiles(2 * TILE) >= if is_unshared { SOFTWARE_LARGE_TILES } else { BUSY_GROUPS / 2 }
        && 4 * tiles(2 * TILE) <= tiles(TILE) * 5 / 4;
    let halves = if large { 2 } else { 1 };
    let side = halves * TILE;
    let sums_each = side * side / WORKGROUP;

    let may_mend = product.has_bands() && !product.dtype.is_integer();
    let longest = if may_mend { 16_384 } else { 32_768 };
    let part_bytes = results * product.dtype.size() as u64;
    let part_length = part_length(k, tiles(side), target.binding_bytes / part_bytes, longest);
    let parts = k.div_ceil(part_length);
    let sum_turns = part_length / DEPTH * (DEPTH + 1) + if may_mend { part_length } else { 0 };
    let epilogue_turns = 2 + support::turns(&epilogue.program, 0..epilogue.program.values.len());
    support::check_turns(sum_turns + sums_each * epilogue_turns)?;
    support::check_turns(parts)?;

    let grid = Grid::of(epilogue);
    let mut emitter = Emitter::new(&grid, false);
    let number = type_name(register);
    put!(
        emitter.code,
        "alias Number = {number};\nconst EXTENT = {extent}u;\nconst HALVES = {halves}u;"
    );
    let operands = match &product.convolution {
        Some(geometry) => convolution::declare_operands(&mut emitter, epilogue, product, geometry),
        None => {
            let batch = product.batch.len();
            declare_operand(&mut emitter, "lhs", &product.lhs, batch, batch + 1);
            declare_operand(&mut emitter, "rhs", &product.rhs, batch + 1, batch);
            declare_batch_origins(&mut emitter, product);
            let signature = "finish(index: u32, product: Number, imaginary_product: Number)";
            declare_finish(&mut emitter, signature, epilogue);
            emitter.parameters.size("negated_in_block", negated_in_block(product));
            OPERANDS.to_owned()
        }
    };
    let is_dense = !product.has_bands() && product.wanted.is_full();
    let structure = if is_dense { DENSE } else { declare_bands(&mut emitter, product, may_mend)? };

    let groups = tiles(side).saturating_mul(parts);
    emitter.parameters.sizes(&[
        ("m", m),
        ("n", n),
        ("k", k),
        ("tile_rows", m.div_ceil(side)),
        ("tile_columns", n.div_ceil(side / extent)),
        ("groups", groups),
        ("results", results),
        ("sums_each", sums_each),
        ("parts", parts),
        ("part_length", part_length),
        ("parts_to_add", 0),
    ]);
    let mut dispatches = vec![Dispatch::new(groups, emitter.parameters.words())?];
    let mut scratch = Scratch { item: number, bytes: 0 };
    if parts > 1 {
        scratch.bytes = part_bytes * parts;
        let groups = results.div_ceil(WORKGROUP);
        emitter.parameters.sizes(&[
            ("k", 0),
            ("groups", groups),
            ("sums_each", 1),
            ("parts", 1),
            ("parts_to_add", parts),
        ]);
        dispatches.push(Dispatch::new(groups, emitter.parameters.words())?);
    }
    let (kind, sums) = match is_unshared {
        true if large && target.subgroup_size >= Some(8) => ("swapped tiles", SWAPPED),
        true => ("unshared tiles", UNSHARED),
        false => ("tiles", PANELS),
    };
    let title = format!("Matrix product in {kind} of {side} by {side}, then its epilogue.");
    Ok(emitter.finish(&title, &(operands + structure + sums + TILES), Some(scratch), dispatches))
}

/// How much of k one workgroup takes, when the scratch buffer has `room` for so many parts.
fn part_length(k: u64, tiles: u64, room: u64, longest: u64) -> u64 {
    // A second dispatch pays only when a few workgroups would each run for long.
    let is_deep = k > 1024 && k / 128 >= tiles;
    let to_fill_the_gpu = if is_deep { (BUSY_GROUPS / tiles).min(k / 256) } else { 1 };
    let to_bound_the_error = k.div_ceil(8192);
    let to_bound_the_loop = k.div_ceil(longest);
    let parts = to_fill_the_gpu.max(to_bound_the_error).min(room).max(to_bound_the_loop);
    k.div_ceil(parts).next_multiple_of(DEPTH)
}

/// A bit for each entry of `[c, d; d, c]` whose sign changes, for `c + di` in the right operand.
fn negated_in_block(product: &Matmul) -> u64 {
    let (left, right) = (product.lhs.conjugate, product.rhs.conjugate);
    let entries = [false, right, left == right, left];
    entries.iter().rfold(0, |bits, &is_negated| bits << 1 | u64::from(is_negated))
}

/// Declares what `bands.wgsl` needs, and returns it.
fn declare_bands(
    emitter: &mut Emitter<'_>,
    product: &Matmul,
    may_mend: bool,
) -> Result<&'static str, String> {
    let Matmul { m, n, k, ref lhs, ref rhs, wanted, .. } = *product;
    if m.max(n).max(k) > MAX_BANDED_SIDE {
        return Err(format!("a banded matrix is over the limit of {MAX_BANDED_SIDE} on a side"));
    }
    for (name, Band { lowest, highest }, rows, columns) in
        [("lhs", lhs.band, m, k), ("rhs", rhs.band, k, n), ("wanted", wanted, m, n)]
    {
        for (edge, diagonal) in [("lowest", lowest), ("highest", highest)] {
            let diagonal = diagonal.clamp(-(rows as i64), columns as i64);
            emitter.parameters.signed(&format!("{name}_{edge}"), diagonal);
        }
    }
    let is_nan = || unary(UnaryOp::IsNan, Register::of(product.dtype), "sum");
    let is_spoilt = if may_mend { is_nan() } else { "false".to_owned() };
    put!(emitter.code, "fn is_spoilt(sum: Number) -> bool {{\nreturn {is_spoilt};\n}}\n");
    Ok(BANDS)
}

fn declare_operand(
    emitter: &mut Emitter<'_>,
    name: &str,
    operand: &Operand,
    outer_axis: usize,
    k_axis: usize,
) {
    let [outer, along_k] = [outer_axis, k_axis].map(|axis| operand.access.strides[axis]);
    let k_is_closer = along_k.unsigned_abs() <= outer.unsigned_abs();
    emitter.parameters.signed(&format!("{name}_stride"), outer);
    emitter.parameters.signed(&format!("{name}_k_stride"), along_k);
    emitter.parameters.size(&format!("{name}_along_k"), k_is_closer.into());
    declare_load(emitter, name, operand);
}

/// Declares `load_NAME`, which reads a position of an operand.
pub fn declare_load(emitter: &mut Emitter<'_>, name: &str, operand: &Operand) {
    let element = emitter.inputs[operand.input].load("at");
    put!(emitter.code, "\nfn load_{name}(at: u32) -> Number {{\nreturn Number({element});\n}}");
}

pub fn declare_batch_origins(emitter: &mut Emitter<'_>, product: &Matmul) {
    let Emitter { code, parameters, .. } = emitter;
    let (lhs, rhs) = (&product.lhs.access, &product.rhs.access);
    let lhs_offset = parameters.signed("lhs_offset", lhs.offset);
    let rhs_offset = parameters.signed("rhs_offset", rhs.offset);
    code.put("\nfn batch_origins(batch: u32) -> vec2<u32> {");
    put!(code, "var origins = vec2({lhs_offset}, {rhs_offset});");
    let mut rest = "batch".to_owned();
    for (axis, &length) in product.batch.iter().enumerate().rev() {
        let length = parameters.size(&format!("batch{axis}"), length);
        let left = parameters.signed(&format!("lhs_batch{axis}_stride"), lhs.strides[axis]);
        let right = parameters.signed(&format!("rhs_batch{axis}_stride"), rhs.strides[axis]);
        put!(code, "origins += {rest} % {length} * vec2({left}, {right});");
        rest = format!("{rest} / {length}");
    }
    code.put("return origins;\n}");
}

/// Declares a function that runs the epilogue on the `product` with a row-major `index`.
pub fn declare_finish(emitter: &mut Emitter<'_>, signature: &str, epilogue: &Kernel) {
    put!(emitter.code, "\nfn {signature} {{");
    emitter.coordinates("index", 0..epilogue.kept.len());
    let (values, stores) = (0..epilogue.program.values.len(), 0..epilogue.program.stores.len());
    emitter.points(&Vec::from_iter(values), &Vec::from_iter(stores), |_, _| {});
    emitter.code.put("}\n");
}
