//! In WebAssembly, the inner loop for floats can come from another module.
//!
//! Only relaxed SIMD has a fused multiply-add, and a browser without it refuses any module that
//! holds one. So the npm package loads that loop apart, and installs it here if it can.

use std::any::TypeId;
use std::sync::OnceLock;

use bytemuck::Pod;

use super::patch::Patch;
use super::word::{READS_COLUMNS, Word};

/// Less depth than this does not repay a call through JavaScript.
const MIN_DEPTH: usize = 16;

/// Multiplies four `rows` of `depth` floats, each of `size` bytes, by `depth` rows of 32 bytes at
/// `panel`. It writes four such rows to `sums`. `depth` is not 0.
pub type RelaxedLoop =
    fn(size: usize, rows: &[*const u8; 4], panel: *const u8, depth: usize, sums: *mut u8);

static INSTALLED: OnceLock<RelaxedLoop> = OnceLock::new();

/// Makes every later product use `inner`. Only the first call has an effect.
pub fn install_relaxed_loop(inner: RelaxedLoop) {
    INSTALLED.get_or_init(|| inner);
}

/// The sums of a patch that starts at `rows`, if the installed loop suits it.
#[inline(always)]
pub fn products<W: Word, Sums: Pod>(rows: &[*const u8], patch: &Patch) -> Option<Sums> {
    const { assert!(!READS_COLUMNS, "the loop takes contiguous rows") };
    let is_float = [TypeId::of::<f32>(), TypeId::of::<f64>()].contains(&TypeId::of::<W>());
    if !is_float || size_of::<Sums>() != 4 * 32 || patch.depth < MIN_DEPTH {
        return None;
    }
    let (inner, mut sums) = (INSTALLED.get()?, Sums::zeroed());
    let place = (&raw mut sums).cast();
    inner(size_of::<W>(), rows.try_into().ok()?, patch.panel, patch.depth, place);
    Some(sums)
}
