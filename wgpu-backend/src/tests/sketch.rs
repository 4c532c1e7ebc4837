//! Builds a step with its data, and runs it.

use std::sync::{Arc, LazyLock};

use naga::valid::{Capabilities, ValidationFlags, Validator};
use pollster::block_on;
use warpweft_core::backend::{Backend, Batch, Buffer, HostData, Launch, PreparedStep};
use warpweft_core::kernel::{
    Access, Binding, Fused, Instr, Kernel, Level, Program, Register, Store, Value, ValueId,
};
use warpweft_core::{BinaryOp, DType, ReduceOp, Result, UnaryOp};
use warpweft_shaders::{Job, Target, generate};

use super::numbers::{float, same};
use crate::{Options, WgpuBackend};

/// The byte that outputs hold before a step runs.
pub const UNTOUCHED: u8 = 0x55;

/// Opens a device, or reports that the test is skipped.
pub fn open(baseline: bool) -> Option<WgpuBackend> {
    let required = std::env::var("WARPWEFT_REQUIRE").is_ok_and(|names| names.contains("wgpu"));
    match block_on(WgpuBackend::open(Options { allow_software: true, baseline })) {
        Ok(backend) => Some(backend),
        Err(error) if required => panic!("WARPWEFT_REQUIRE names wgpu, but {error}"),
        Err(error) => {
            // Unlike `eprintln!`, this shows when a test passes.
            use std::io::Write;
            writeln!(std::io::stderr(), "skipped running shaders: {error}").ok();
            None
        }
    }
}

static BACKENDS: LazyLock<Vec<WgpuBackend>> =
    LazyLock::new(|| [true, false].into_iter().filter_map(open).collect());

/// The adapter as a browser offers it.
static WITHOUT_SUBGROUPS: LazyLock<Option<WgpuBackend>> = LazyLock::new(|| {
    let mut backend = open(false)?;
    backend.target.subgroup_size = None;
    Some(backend)
});

/// Generates a step's shader and validates it, with no capabilities unless it has f64.
pub fn validated(step: &Fused) -> Job {
    let step = &step.clone().into();
    let (shader, capabilities) = match generate(step, &Target::BASELINE) {
        Ok(shader) => (shader, Capabilities::empty()),
        Err(_) => (
            generate(step, &Target { float64: true, ..Target::BASELINE }).unwrap(),
            Capabilities::FLOAT64 | Capabilities::SHADER_INT64,
        ),
    };
    let source = &shader.source();
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    Validator::new(ValidationFlags::all(), capabilities)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    shader
}

/// Fails, showing the first few differences, unless the elements are the same.
#[track_caller]
pub fn assert_same(name: &str, dtype: DType, got: &[u64], expected: &[u64]) {
    assert_eq!(got.len(), expected.len(), "{name}");
    let wrong = (0..got.len()).filter(|&at| !same(dtype, got[at], expected[at]));
    let show = |bits: u64| format!("{:?} ({bits:#x})", float(dtype, bits));
    let lines: Vec<_> = wrong
        .take(6)
        .map(|at| format!("{at}: {} != {}", show(got[at]), show(expected[at])))
        .collect();
    assert!(lines.is_empty(), "{name}, as {dtype}:\n{}", lines.join("\n"));
}

/// A step under construction. Elements are given and returned as their bits.
pub struct Sketch {
    pub step: Fused,
    pub scalars: Vec<u64>,
    data: Vec<HostData>,
}

impl Sketch {
    pub fn new(kept: &[u64], reduced: &[u64]) -> Sketch {
        let kernel = Kernel {
            program: Program::default(),
            kept: kept.to_vec(),
            reduced: reduced.to_vec(),
            accesses: Vec::new(),
            gather_axes: Vec::new(),
            scalars: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        Sketch { step: Fused { matmul: None, kernel }, scalars: Vec::new(), data: Vec::new() }
    }

    pub fn input(&mut self, dtype: DType, elements: &[u64]) -> usize {
        let bytes =
            elements.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(dtype.size()));
        self.data.push(Arc::new(bytes.collect::<Vec<u8>>()));
        self.step.kernel.inputs.push(Binding { dtype, len: elements.len() as u64 });
        self.data.len() - 1
    }

    /// Adds an access, and returns it with the level of what is read through it.
    pub fn access(&mut self, offset: i64, strides: &[i64]) -> (usize, Level) {
        let kernel = &mut self.step.kernel;
        kernel.accesses.push(Access { offset, strides: strides.into() });
        let moves_in_row = strides[kernel.kept.len()..].iter().any(|&stride| stride != 0);
        (kernel.accesses.len() - 1, if moves_in_row { Level::Element } else { Level::Row })
    }

    /// Adds a value, whose level is at least `level`.
    pub fn push(&mut self, instr: Instr, register: Register, level: Level) -> ValueId {
        let values = &mut self.step.kernel.program.values;
        let level = match instr {
            Instr::Reduce(..) => Level::Row,
            _ => instr.operands().map(|id| values[id].level).fold(level, Level::max),
        };
        values.push(Value { instr, register, level });
        values.len() - 1
    }

    pub fn register(&self, id: ValueId) -> Register {
        self.step.kernel.program.values[id].register
    }

    /// Loads from a new input.
    pub fn load(
        &mut self,
        dtype: DType,
        elements: &[u64],
        offset: i64,
        strides: &[i64],
    ) -> ValueId {
        let input = self.input(dtype, elements);
        let (access, level) = self.access(offset, strides);
        self.push(Instr::Load { input, access }, Register::of(dtype), level)
    }

    pub fn scalar(&mut self, register: Register, bits: u64) -> ValueId {
        let slot = self.scalars.len();
        self.scalars.push(bits);
        self.step.kernel.scalars.push(slot);
        self.push(Instr::Scalar { slot }, register, Level::Uniform)
    }

    pub fn unary(&mut self, op: UnaryOp, a: ValueId) -> ValueId {
        let register = if op == UnaryOp::IsNan { Register::Bool } else { self.register(a) };
        self.push(Instr::Unary(op, a), register, Level::Uniform)
    }

    pub fn binary(&mut self, op: BinaryOp, a: ValueId, b: ValueId) -> ValueId {
        let register = if op.is_comparison() { Register::Bool } else { self.register(a) };
        self.push(Instr::Binary(op, a, b), register, Level::Uniform)
    }

    pub fn reduce(&mut self, op: ReduceOp, a: ValueId) -> ValueId {
        let register = if op.is_position() { Register::I32 } else { self.register(a) };
        self.push(Instr::Reduce(op, a), register, Level::Row)
    }

    /// Stores to a new output of `len` elements.
    pub fn store_at(&mut self, value: ValueId, output: Binding, offset: i64, strides: &[i64]) {
        let (access, level) = self.access(offset, strides);
        self.step.kernel.outputs.push(output);
        let output = self.step.kernel.program.stores.len();
        self.step.kernel.program.stores.push(Store { value, output, access, level });
    }

    /// Stores to a new row-major output, at each element if the value changes at each.
    pub fn store_as(&mut self, value: ValueId, dtype: DType) {
        let kernel = &self.step.kernel;
        let mut lengths = kernel.kept.clone();
        if kernel.program.values[value].level == Level::Element {
            lengths.extend(&kernel.reduced);
        }
        let mut strides = row_major(&lengths);
        strides.resize(kernel.kept.len() + kernel.reduced.len(), 0);
        self.store_at(value, Binding { dtype, len: lengths.iter().product() }, 0, &strides);
    }

    pub fn store(&mut self, value: ValueId) {
        self.store_as(value, self.register(value).dtype());
    }

    /// Validates the step, and returns its outputs from each device that has its types.
    /// The status comes after the outputs, if the step can fault.
    pub fn run(&self) -> Vec<Vec<Vec<u64>>> {
        validated(&self.step);
        let able =
            BACKENDS.iter().filter(|backend| match backend.accept(&self.step.clone().into()) {
                Err(reason) if reason.contains("no f64") => false,
                verdict => verdict.map(|()| true).unwrap(),
            });
        able.map(|backend| {
            self.run_on(backend, &*backend.prepare(&self.step.clone().into()).unwrap()).unwrap()
        })
        .collect()
    }

    /// The outputs from the forms that suit the adapter, but for those with subgroups.
    pub fn run_without_subgroups(&self) -> Option<Vec<Vec<u64>>> {
        let backend = WITHOUT_SUBGROUPS.as_ref()?;
        Some(self.run_on(backend, &*backend.prepare(&self.step.clone().into()).unwrap()).unwrap())
    }

    /// Fails unless the outputs are these on every device.
    #[track_caller]
    pub fn expect(&self, name: &str, expected: &[Vec<u64>]) {
        for outputs in self.run() {
            assert_eq!(outputs.len(), expected.len(), "{name}");
            for (at, binding) in self.results().enumerate() {
                assert_same(
                    &format!("{name}, output {at}"),
                    binding.dtype,
                    &outputs[at],
                    &expected[at],
                );
            }
        }
    }

    fn results(&self) -> impl Iterator<Item = Binding> {
        let status = Binding { dtype: DType::U32, len: 4 };
        let kernel = &self.step.kernel;
        kernel.outputs.iter().copied().chain(kernel.program.can_fault().then_some(status))
    }

    pub fn run_on(&self, backend: &WgpuBackend, step: &dyn PreparedStep) -> Result<Vec<Vec<u64>>> {
        let count = self.step.kernel.outputs.len();
        let blank = |(at, binding): (usize, Binding)| {
            let byte = if at < count { UNTOUCHED } else { 0 };
            backend.write(&(Arc::new(vec![byte; binding.bytes() as usize]) as HostData), true)
        };
        let inputs: Vec<Buffer> =
            self.data.iter().map(|data| backend.write(data, false)).collect::<Result<_>>()?;
        let results: Vec<Buffer> = self.results().enumerate().map(blank).collect::<Result<_>>()?;
        let (inputs, outputs) = (Vec::from_iter(&inputs), Vec::from_iter(&results[..count]));
        let launches = [Launch { step, inputs: &inputs, outputs: &outputs }];
        let status = results.get(count);
        backend.dispatch(&Batch { launches: &launches, scalars: &self.scalars, status })?;

        let read = |(buffer, binding): (&Buffer, Binding)| {
            let data = block_on(backend.read(buffer, binding.bytes()))?;
            let elements = data.bytes()[..binding.bytes() as usize].chunks(binding.dtype.size());
            let bits =
                |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            Ok(elements.map(bits).collect())
        };
        results.iter().zip(self.results()).map(read).collect()
    }
}

/// The strides of a dense array, with 0 for an axis of length 1 as the planner has it.
pub fn row_major(lengths: &[u64]) -> Vec<i64> {
    let stride = |axis: usize| lengths[axis + 1..].iter().product::<u64>() as i64;
    (0..lengths.len()).map(|axis| if lengths[axis] == 1 { 0 } else { stride(axis) }).collect()
}
