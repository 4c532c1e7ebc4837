//! The positions of a mask's true elements: count each word, scan the counts, and list.

use warpweft_core::DType;
use warpweft_core::routine::{Lines, Nonzero, Scan, ScanOp};

use super::scan::add_scan;
use crate::{Job, Slot, WORKGROUP};

pub fn generate(nonzero: &Nonzero) -> Result<Job, String> {
    let (mut job, mask) = (Job::default(), Slot::Input(0));
    let shader = job.shader(include_wgsl!("../../wgsl/nonzero.wgsl").to_owned(), 2, 1);
    let words = nonzero.length.div_ceil(4);
    let (counts, starts) = (job.scratch(4 * words), job.scratch(4 * words));
    let groups = words.div_ceil(WORKGROUP);
    job.dispatch(shader, groups, &[mask, mask, counts], &[nonzero.length, 1])?;
    let sums = Scan::new(ScanOp::Sum, DType::U32, Lines { outer: 1, length: words, inner: 1 });
    add_scan(&mut job, &Scan { exclusive: true, ..sums }, &[counts], starts)?;
    job.dispatch(shader, groups, &[mask, starts, Slot::Output(0)], &[nonzero.length, 0])?;
    Ok(job)
}
