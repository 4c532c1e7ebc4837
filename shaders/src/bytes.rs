//! Products of two 8-bit matrices by WGSL's packed dot products, where the target has them.
//!
//! Any other target, and any shape that these tiles do not suit, takes the general product.

use warpweft_core::DType;
use warpweft_core::kernel::{Kernel, Matmul, Operand, Register};

use crate::arithmetic::type_name;
use crate::code::put;
use crate::emitter::Emitter;
use crate::grid::Grid;
use crate::matmul::{declare_batch_origins, declare_finish};
use crate::{Dispatch, Job, Target, WORKGROUP, support};

const BYTES: &str = include_wgsl!("../wgsl/matmul/bytes.wgsl");

/// The side of a tile, and the routine's step along k.
const TILE: u64 = 64;
const SUMS_EACH: u64 = TILE * TILE / WORKGROUP;
/// The turns of an invocation's loops for each step, at most.
const TURNS_EACH_STEP: u64 = 25;

/// Whether the product is of bytes, and fills tiles that need not be split along k.
pub fn suits(epilogue: &Kernel, product: &Matmul, target: &Target) -> bool {
    let Matmul { m, k, n, .. } = *product;
    let is_bytes = |it: &Operand| matches!(epilogue.inputs[it.input].dtype, DType::I8 | DType::U8);
    let program = &epilogue.program;
    let epilogue_turns = SUMS_EACH * (3 + support::turns(program, 0..program.values.len()));
    target.packed_dots
        && matches!(product.dtype, DType::I32 | DType::U32)
        && [&product.lhs, &product.rhs].into_iter().all(is_bytes)
        && (!product.has_bands() && product.wanted.is_full())
        && (m.min(n) > 4 && m.max(n) > 16)
        && (k <= 4096 || k / 512 < tiles(product))
        && support::check_turns(k.div_ceil(TILE) * TURNS_EACH_STEP + epilogue_turns).is_ok()
}

fn tiles(product: &Matmul) -> u64 {
    product.batch.iter().product::<u64>() * product.m.div_ceil(TILE) * product.n.div_ceil(TILE)
}

/// Generates the shader for a product that [`suits`], and the kernel that consumes it.
pub fn generate(epilogue: &Kernel, product: &Matmul) -> Result<Job, String> {
    let grid = Grid::of(epilogue);
    let mut emitter = Emitter::new(&grid, false);
    let [lhs, rhs] = [&product.lhs, &product.rhs].map(|it| &emitter.inputs[it.input]);
    let are_signed = [lhs, rhs].map(|input| input.dtype == DType::I8);
    let [lhs, rhs] = [lhs, rhs].map(|input| {
        let name = &input.name;
        format!("vec4({name}[at.x], {name}[at.y], {name}[at.z], {name}[at.w])")
    });
    let is_signed = are_signed.contains(&true);
    let dot = if is_signed { "u32(dot4I8Packed(a, b))" } else { "dot4U8Packed(a, b)" };
    let [left, right] = are_signed.map(|own| if own == is_signed { "0u" } else { "0x80808080u" });

    let code = &mut emitter.code;
    put!(code, "alias Number = {};", type_name(Register::of(product.dtype)));
    put!(code, "const LHS_FLIP = {left};\nconst RHS_FLIP = {right};");
    put!(code, "\nfn dot_bytes(a: u32, b: u32) -> u32 {{\nreturn {dot};\n}}");
    code.put("\nfn load_words(side: u32, at: vec4<u32>) -> vec4<u32> {");
    put!(code, "if side == 0u {{\nreturn {lhs};\n}}\nreturn {rhs};\n}}");
    declare_batch_origins(&mut emitter, product);
    declare_finish(&mut emitter, "finish(index: u32, product: Number)", epilogue);

    let (&Matmul { m, k, n, .. }, rank) = (product, product.batch.len());
    for (name, operand, axes) in
        [("lhs", &product.lhs, [rank, rank + 1]), ("rhs", &product.rhs, [rank + 1, rank])]
    {
        let [stride, k_stride] = axes.map(|axis| operand.access.strides[axis]);
        emitter.parameters.signed(&format!("{name}_stride"), stride);
        emitter.parameters.signed(&format!("{name}_k_stride"), k_stride);
        let words = [axes[1], axes[0]].iter().position(|&axis| has_words_along(operand, axis));
        emitter.parameters.size(&format!("{name}_words"), words.map_or(0, |way| way as u64 + 1));
    }
    emitter.parameters.sizes(&[
        ("m", m),
        ("n", n),
        ("k", k),
        ("tile_rows", m.div_ceil(TILE)),
        ("tile_columns", n.div_ceil(TILE)),
        ("groups", tiles(product)),
        ("sums_each", SUMS_EACH),
    ]);
    let dispatches = vec![Dispatch::new(tiles(product), emitter.parameters.words())?];
    let title = "Product of bytes by packed dot products, then its epilogue.";
    Ok(emitter.finish(title, BYTES, None, dispatches))
}

/// Whether each four elements along `axis` are one word of the buffer.
fn has_words_along(operand: &Operand, axis: usize) -> bool {
    let fits =
        |(at, stride): (usize, &i64)| if at == axis { *stride == 1 } else { stride % 4 == 0 };
    operand.access.offset % 4 == 0 && operand.access.strides.iter().enumerate().all(fits)
}
