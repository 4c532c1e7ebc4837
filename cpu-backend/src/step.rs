//! The two kinds of prepared step.

use std::any::Any;

use warpweft_core::Result;
use warpweft_core::backend::{Batch, Launch, PreparedStep};
use warpweft_core::kernel::Step;

use crate::fused::FusedStep;
use crate::routines::RoutineStep;
use crate::simd::SimdLevel;
use crate::{Machine, failure};

#[allow(clippy::large_enum_variant, reason = "nearly every step is the large one")]
pub enum CpuStep {
    Fused(FusedStep),
    Routine(RoutineStep),
}

impl PreparedStep for CpuStep {
    fn can_overwrite(&self) -> bool {
        true
    }
}

impl CpuStep {
    pub fn new(step: &Step, level: SimdLevel) -> Result<CpuStep> {
        match step {
            Step::Fused(fused) => FusedStep::new(fused, level).map(CpuStep::Fused),
            Step::Routine(call) => RoutineStep::new(call, level).map(CpuStep::Routine),
        }
    }

    pub fn of<'a>(launch: &Launch<'a>) -> Result<&'a CpuStep> {
        let any: &dyn Any = launch.step;
        any.downcast_ref().ok_or_else(|| failure("a step was prepared by another backend"))
    }

    pub fn uses_rayon(&self) -> bool {
        matches!(self, CpuStep::Routine(routine) if routine.uses_rayon())
    }

    pub fn run(&self, machine: &Machine, launch: &Launch<'_>, batch: &Batch<'_>) -> Result<()> {
        match self {
            CpuStep::Fused(fused) => fused.run(machine, launch, batch),
            CpuStep::Routine(routine) => routine.run(machine, launch),
        }
    }
}
