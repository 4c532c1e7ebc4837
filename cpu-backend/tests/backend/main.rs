//! Builds kernels by hand and runs them through the `Backend` trait.
//!
//! As unit tests, they would have every SIMD loop compiled a second time.

mod buffers;
mod bytes;
mod functions;
mod kernels;
mod layouts;
mod products;
mod routines;

use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Waker};

use bytemuck::Pod;
use warpweft_core::backend::{Backend, Batch, Buffer, HostData, Launch, PreparedStep};
use warpweft_core::kernel::*;
use warpweft_core::{BinaryOp, DType, ReduceOp, UnaryOp};
use warpweft_cpu::CpuBackend;
use warpweft_cpu::for_tests::{at_every_level, dense_strides};

/// For each SIMD level of this machine, backends with 1, 2 and 3 threads.
static BACKENDS: LazyLock<Vec<[CpuBackend; 3]>> = LazyLock::new(|| at_every_level([1, 2, 3]));

/// Seeded values in [-1, 1).
fn noise(count: u64, seed: u64) -> Vec<f32> {
    let mut state = seed;
    let mut next = || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f32 / 8_388_608.0 - 1.0
    };
    (0..count).map(|_| next()).collect()
}

fn read<T: Pod>(backend: &CpuBackend, buffer: &Buffer, len: u64) -> Vec<T> {
    let bytes = len * size_of::<T>() as u64;
    match backend.read(buffer, bytes).as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(data) => bytemuck::pod_collect_to_vec(&data.unwrap().bytes()[..bytes as usize]),
        Poll::Pending => panic!("a read had to wait"),
    }
}

#[track_caller]
fn assert_close(name: &str, got: &[f32], expected: &[f64], tolerance: f64) {
    assert_eq!(got.len(), expected.len(), "{name}");
    for (position, (&got, &expected)) in got.iter().zip(expected).enumerate() {
        let error = (f64::from(got) - expected).abs();
        assert!(error <= tolerance, "{name}: element {position} is {got}, not {expected}");
    }
}

/// A step under construction, with the data of its inputs.
struct Sketch {
    step: Fused,
    data: Vec<HostData>,
}

impl Sketch {
    fn new(kept: &[u64], reduced: &[u64]) -> Sketch {
        let kernel = Kernel {
            program: Program::default(),
            kept: kept.into(),
            reduced: reduced.into(),
            accesses: Vec::new(),
            gather_axes: Vec::new(),
            scalars: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        Sketch { step: Fused { matmul: None, kernel }, data: Vec::new() }
    }

    fn input<T: Pod + Send + Sync>(&mut self, dtype: DType, values: &[T]) -> usize {
        self.data.push(Arc::new(values.to_vec()));
        self.step.kernel.inputs.push(Binding { dtype, len: values.len() as u64 });
        self.data.len() - 1
    }

    fn access(&mut self, offset: i64, strides: &[i64]) -> (usize, Level) {
        let kernel = &mut self.step.kernel;
        kernel.accesses.push(Access { offset, strides: strides.into() });
        let is_row = strides[kernel.kept.len()..].iter().all(|&stride| stride == 0);
        (kernel.accesses.len() - 1, if is_row { Level::Row } else { Level::Element })
    }

    fn push(&mut self, instr: Instr, register: Register, least: Level) -> ValueId {
        let values = &mut self.step.kernel.program.values;
        let level = match instr {
            Instr::Reduce(..) => Level::Row,
            _ => instr.operands().map(|id| values[id].level).fold(least, Level::max),
        };
        values.push(Value { instr, register, level });
        values.len() - 1
    }

    fn register(&self, id: ValueId) -> Register {
        self.step.kernel.program.values[id].register
    }

    fn load(&mut self, input: usize, offset: i64, strides: &[i64]) -> ValueId {
        let (access, level) = self.access(offset, strides);
        let register = Register::of(self.step.kernel.inputs[input].dtype);
        self.push(Instr::Load { input, access }, register, level)
    }

    fn load_f32(&mut self, values: &[f32], strides: &[i64]) -> ValueId {
        let input = self.input(DType::F32, values);
        self.load(input, 0, strides)
    }

    fn number(&mut self, value: f32) -> ValueId {
        self.push(Instr::Constant { bits: value.to_bits().into() }, Register::F32, Level::Uniform)
    }

    fn unary(&mut self, op: UnaryOp, a: ValueId) -> ValueId {
        self.push(Instr::Unary(op, a), self.register(a), Level::Uniform)
    }

    fn binary(&mut self, op: BinaryOp, a: ValueId, b: ValueId) -> ValueId {
        self.push(Instr::Binary(op, a, b), self.register(a), Level::Uniform)
    }

    fn reduce(&mut self, op: ReduceOp, a: ValueId) -> ValueId {
        let register = if op.is_position() { Register::I32 } else { self.register(a) };
        self.push(Instr::Reduce(op, a), register, Level::Row)
    }

    fn store_as(&mut self, dtype: DType, value: ValueId, strides: &[i64]) {
        let (access, level) = self.access(0, strides);
        let kernel = &mut self.step.kernel;
        let len = kernel.rows() * if level == Level::Row { 1 } else { kernel.row_length() };
        kernel.outputs.push(Binding { dtype, len });
        let output = kernel.program.stores.len();
        kernel.program.stores.push(Store { value, output, access, level });
    }

    /// Stores once a row, in order.
    fn store(&mut self, value: ValueId) {
        let mut strides = dense_strides(&self.step.kernel.kept);
        strides.extend(self.step.kernel.reduced.iter().map(|_| 0));
        self.store_as(self.register(value).dtype(), value, &strides);
    }

    fn upload<'a>(&self, backend: &'a CpuBackend) -> Loaded<'a> {
        let outputs = self.step.kernel.outputs.iter();
        Loaded {
            backend,
            step: backend.prepare(&self.step.clone().into()).unwrap(),
            inputs: self.data.iter().map(|data| backend.write(data, true).unwrap()).collect(),
            outputs: outputs.map(|output| backend.allocate(output.bytes()).unwrap()).collect(),
            status: backend.write(&(Arc::new(vec![0u32; 4]) as HostData), true).unwrap(),
        }
    }

    /// The first output at each SIMD level. Its bits must not depend on the threads.
    fn run<T: Pod>(&self) -> Vec<Vec<T>> {
        let once = |backend| {
            let loaded = self.upload(backend);
            loaded.launch();
            read::<u8>(backend, &loaded.outputs[0], self.step.kernel.outputs[0].bytes())
        };
        let repeated = |backends: &'static [CpuBackend; 3]| {
            let [one, two, three] = backends.each_ref().map(once);
            assert!(one == two && one == three, "{} depends on threads", self.step.title());
            bytemuck::pod_collect_to_vec(&one)
        };
        BACKENDS.iter().map(repeated).collect()
    }

    #[track_caller]
    fn assert_gives(&self, expected: &[f64], tolerance: f64) {
        for got in self.run() {
            assert_close(&self.step.title(), &got, expected, tolerance);
        }
    }
}

struct Loaded<'a> {
    backend: &'a CpuBackend,
    step: Box<dyn PreparedStep>,
    inputs: Vec<Buffer>,
    outputs: Vec<Buffer>,
    status: Buffer,
}

impl Loaded<'_> {
    fn launch(&self) {
        let [inputs, outputs] = [&self.inputs, &self.outputs].map(Vec::from_iter);
        let launches = [Launch { step: &*self.step, inputs: &inputs, outputs: &outputs }];
        let batch = Batch { launches: &launches, scalars: &[], status: Some(&self.status) };
        self.backend.dispatch(&batch).unwrap();
    }
}

/// The values of `f` over a grid of two axes, in row-major order.
fn table<T>(rows: u64, columns: u64, f: impl Fn(usize, usize) -> T) -> Vec<T> {
    let (rows, columns) = (rows as usize, columns as usize);
    (0..rows * columns).map(|at| f(at / columns, at % columns)).collect()
}
