//! Matrix products, and the kernels that follow them.
//!
//! Large float products go to a GEMM library in tiles. The rest (vectors, tiny
//! matrices, integers) are sums of products, which the interpreter already does
//! well: with any strides, accurately, and split between threads along `k`.
#![allow(unsafe_code, reason = "runs kernels on temporary buffers")]

mod convolution;
mod kernels;
mod library;
#[cfg(any(target_arch = "wasm32", test))]
mod patches;
#[cfg(not(target_arch = "wasm32"))]
mod rten;
mod tiled;

pub use library::PackedCopies;

use smallvec::SmallVec;
use warpweft_core::Result;
use warpweft_core::kernel::{Instr, Kernel, Matmul, Register};

use crate::Machine;
use crate::interpreter::{Arguments, Executable, Outputs, dense_strides};
use crate::memory::{Address, CpuBuffer};
use crate::simd::SimdLevel;
use convolution::Convolver;
use tiled::Tiled;

/// A product with fewer elements would leave most of a library's registers empty.
const MIN_LIBRARY_ELEMENTS: u64 = 32;
/// Below this many multiplications for each matrix, a library's setup costs more than it saves.
const MIN_LIBRARY_MATRIX: u64 = 1 << 10;
/// Below this many multiplications in all, so does moving to the pool for rten-gemm.
const MIN_POOL_PRODUCT: u64 = 1 << 18;

pub struct Product {
    method: Method,
    /// A kernel that runs once the whole product is in a buffer, and that buffer's bytes.
    afterwards: Option<(Executable, u64)>,
    output: usize,
}

enum Method {
    Library(Box<Tiled>),
    Convolution(Box<Convolver>),
    Sum(Box<Executable>),
}

impl Product {
    pub fn new(
        matmul: &Matmul,
        epilogue: &Kernel,
        level: SimdLevel,
        outputs: Outputs,
    ) -> Result<Self> {
        let matmul = &with_batch_as_rows(matmul);
        let register = Register::of(matmul.dtype);
        let each = matmul.m.saturating_mul(matmul.n).saturating_mul(matmul.k);
        let all = epilogue.rows().saturating_mul(matmul.k);
        let suits_library = matmul.m.min(matmul.n) > 1
            && matmul.m * matmul.n >= MIN_LIBRARY_ELEMENTS
            && each >= MIN_LIBRARY_MATRIX
            && (register == Register::F64
                || (register == Register::F32 && all >= MIN_POOL_PRODUCT));
        let mut is_done = is_plain_store(epilogue, register);
        let method = if let Some(geometry) = &matmul.convolution {
            let convolver = Convolver::new(matmul, geometry, epilogue, level, outputs)?;
            is_done = convolver.is_fused;
            Method::Convolution(Box::new(convolver))
        } else if suits_library {
            let fused = tiled::align(matmul, epilogue).filter(|_| !is_done);
            is_done |= fused.is_some();
            Method::Library(Box::new(Tiled::new(matmul, &epilogue.inputs, fused, level, outputs)?))
        } else {
            let sums = matmul.as_sums(&epilogue.inputs);
            Method::Sum(Box::new(Executable::new(&sums, level, Outputs::Separate)?))
        };
        let bytes = epilogue.rows().saturating_mul(register.dtype().size() as u64);
        let afterwards =
            if is_done { None } else { Some((Executable::new(epilogue, level, outputs)?, bytes)) };
        Ok(Product { method, afterwards, output: epilogue.inputs.len() })
    }

    /// Whether it must run [within the pool](crate::threads::Threads::within_pool).
    pub fn uses_rayon(&self) -> bool {
        matches!(&self.method, Method::Library(tiled) if tiled.uses_rayon())
    }

    /// `inputs` are the buffers that the arguments begin with.
    pub fn run(
        &self,
        machine: &Machine,
        arguments: &Arguments<'_>,
        inputs: &[&CpuBuffer],
    ) -> Result<()> {
        let temporary =
            self.afterwards.as_ref().map(|(_, bytes)| machine.pool.lease(*bytes)).transpose()?;
        let product = temporary
            .as_ref()
            .map_or(arguments.buffer(self.output), |lease| Address(lease.start()));
        // SAFETY: `product` is a temporary of the product's size, or the output of a plain
        // store, or else unused. The arguments cover the operands.
        unsafe {
            match &self.method {
                Method::Library(tiled) => tiled.run(machine, arguments, inputs, product)?,
                Method::Convolution(convolver) => convolver.run(machine, arguments, product)?,
                Method::Sum(sum) => {
                    let inputs = (0..self.output).map(|input| arguments.buffer(input).get());
                    let buffers: SmallVec<[_; 16]> = inputs.chain([product.get()]).collect();
                    sum.run(
                        machine,
                        &Arguments::new(&buffers, &[], arguments.faults()),
                        Address::NONE,
                    )?;
                }
            }
            self.afterwards
                .iter()
                .try_for_each(|(kernel, _)| kernel.run(machine, arguments, product))
        }
    }
}

/// Stacks the matrices of a batch that share one right-hand side.
fn with_batch_as_rows(matmul: &Matmul) -> Matmul {
    let mut matmul = matmul.clone();
    while let Some(&count) = matmul.batch.last().filter(|_| matmul.convolution.is_none()) {
        let axis = matmul.batch.len() - 1;
        let (lhs, rhs) = (&mut matmul.lhs.access.strides, &mut matmul.rhs.access.strides);
        let follows_rows = matmul.m == 1 || lhs[axis] == lhs[axis + 1] * matmul.m as i64;
        if count > 1 && !(rhs[axis] == 0 && follows_rows) {
            break;
        }
        lhs.remove(axis + usize::from(matmul.m == 1));
        rhs.remove(axis);
        matmul.m *= count;
        matmul.batch.pop();
    }
    matmul
}

/// Whether the epilogue only writes the product, in order, from the start of its output.
fn is_plain_store(epilogue: &Kernel, register: Register) -> bool {
    let ([value], [store]) = (&epilogue.program.values[..], &epilogue.program.stores[..]) else {
        return false;
    };
    let (access, dense) = (&epilogue.accesses[store.access], dense_strides(&epilogue.kept));
    value.instr == Instr::Product { part: 0 }
        && epilogue.outputs[0].dtype == register.dtype()
        && access.offset == 0
        && (0..dense.len())
            .all(|axis| epilogue.kept[axis] == 1 || access.strides[axis] == dense[axis])
}
