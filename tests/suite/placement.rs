//! Which plans the default order gives to CUDA. Two stand-ins over the CPU backend take the
//! place of the GPUs, so this needs none.

use std::sync::Arc;

use warpweft_core::backend::{
    Backend, Batch, Buffer, Counters, Description, HostData, Pending, PreparedStep,
};
use warpweft_core::graph::{Node, Snapshot};
use warpweft_core::kernel::Step;
use warpweft_core::runtime::{Device, Outline, Trace, block_on};
use warpweft_core::{BinaryOp, DType, ReduceOp, Result, Shape};
use warpweft_cpu::CpuBackend;

const LARGE: usize = 1 << 16;

/// The CPU, described as a GPU. The one called "cuda" declines reductions.
struct StandIn(Description, CpuBackend);

impl Backend for StandIn {
    fn describe(&self) -> &Description {
        &self.0
    }
    fn counters(&self) -> Counters {
        self.1.counters()
    }
    fn accept(&self, step: &Step) -> Result<(), String> {
        let declines = self.0.name == "cuda" && step.title().starts_with("reduce");
        if declines { Err("it reduces".into()) } else { Ok(()) }
    }
    fn allocate(&self, bytes: u64) -> Result<Buffer> {
        self.1.allocate(bytes)
    }
    fn write(&self, data: &HostData, writable: bool) -> Result<Buffer> {
        self.1.write(data, writable)
    }
    fn prepare(&self, step: &Step) -> Result<Box<dyn PreparedStep>> {
        self.1.prepare(step)
    }
    fn dispatch(&self, batch: &Batch<'_>) -> Result<()> {
        self.1.dispatch(batch)
    }
    fn read(&self, buffer: &Buffer, bytes: u64) -> Pending<HostData> {
        self.1.read(buffer, bytes)
    }
    fn finish(&self) -> Pending<()> {
        self.1.finish()
    }
}

/// It is strict, since passing CUDA over is no fallback.
fn cuda_before(other: &'static str) -> Device {
    let [cuda, other] = ["cuda", other].map(|name| {
        let (cpu, is_host) = (CpuBackend::new(), name == "cpu");
        Arc::new(StandIn(Description { name, is_host, ..cpu.describe().clone() }, cpu))
    });
    Device::new(other, &[], false).preferring(cuda).strict()
}

fn default_order() -> Device {
    cuda_before("wgpu")
}

fn ones(length: usize) -> Result<Node> {
    Ok(Node::data(Arc::new(vec![1i32; length]), Shape::new(&[length])?, DType::I32))
}

fn doubled(x: &Node) -> Result<Node> {
    x.binary(BinaryOp::Add, x)
}

fn total(x: &Node) -> Result<Node> {
    x.reduce(ReduceOp::Sum, Shape::scalar())
}

/// The backends that `work` dispatched to.
fn used(device: &Device, work: impl FnOnce()) -> Vec<&'static str> {
    let backends = [device.preferred().expect("there is one").0, &device.backends()[0]];
    let before = backends.map(|backend| backend.counters().dispatches);
    work();
    let used =
        backends.iter().zip(before).filter(|(it, before)| it.counters().dispatches > *before);
    used.map(|(backend, _)| backend.describe().name).collect()
}

/// Evaluates `nodes`, checks that one backend did it all as explained, and gives the explanation.
#[track_caller]
fn assert_runs_on(device: &Device, nodes: &[&Node], backend: &str) -> String {
    let plan = device.explain(&Snapshot::of(nodes).unwrap()).unwrap();
    assert!(plan.steps().iter().all(|step| step.backend == backend), "{plan}");
    assert_eq!(used(device, || device.evaluate(nodes).unwrap()), [backend]);
    plan.to_string()
}

#[test]
fn cuda_takes_all_of_a_plan_or_none() -> Result<()> {
    let device = default_order();
    assert_runs_on(&device, &[&doubled(&ones(LARGE)?)?], "cuda");
    let plan = assert_runs_on(&device, &[&doubled(&ones(9)?)?, &total(&ones(LARGE)?)?], "wgpu");
    assert!(plan.starts_with("not on cuda") && plan.contains("it reduces"), "{plan}");
    Ok(())
}

#[test]
fn only_a_large_input_holds_a_plan_on_the_other_gpu() -> Result<()> {
    let device = default_order();
    let (large, small) = (ones(LARGE)?, ones(100)?);
    assert_runs_on(&device, &[&total(&large)?, &total(&small)?], "wgpu");
    assert_runs_on(&device, &[&doubled(&small)?], "cuda");
    assert!(assert_runs_on(&device, &[&doubled(&large)?], "wgpu").contains("a large input"));

    let trace = Trace::new(&[Outline::of(&large)], &device, |x| Ok(vec![doubled(&x[0])?]))?;
    for (argument, backend) in [(ones(LARGE)?, "cuda"), (large, "wgpu"), (ones(LARGE)?, "cuda")] {
        let call = || drop(trace.call(&device, false, vec![argument.storage().unwrap()]).unwrap());
        assert_eq!(used(&device, call), [backend]);
    }
    Ok(())
}

#[test]
fn cuda_stands_aside_once_its_results_keep_leaving_it() -> Result<()> {
    for other in ["wgpu", "cpu"] {
        let device = cuda_before(other);
        for backend in ["cuda", "cuda", "cuda", "cuda", other, other] {
            let twos = doubled(&ones(LARGE)?)?;
            assert_runs_on(&device, &[&twos], backend);
            let sum = total(&twos)?;
            assert_runs_on(&device, &[&sum], other);
            assert_eq!(
                block_on(sum.storage().unwrap().read())?.bytes()[..4],
                (2 * LARGE as i32).to_le_bytes()
            );
        }
    }
    let shared_with_a_renderer = default_order();
    shared_with_a_renderer.withdraw_preferred();
    assert_runs_on(&shared_with_a_renderer, &[&doubled(&ones(LARGE)?)?], "wgpu");
    Ok(())
}
