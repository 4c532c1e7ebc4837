//! Features and limits that a caller needs for its own use of the device, by WebGPU's names.

use warpweft_core::{ErrorKind, Result};
use wgpu::{Features, Limits};

use crate::AdapterChoice;

/// What a device must have.
#[derive(Clone, Debug, Default)]
pub struct Requirements {
    /// The adapter, if not the best one.
    pub adapter: Option<AdapterChoice>,
    /// Such as `"shader-f16"`.
    pub features: Vec<String>,
    /// Such as `("maxBufferSize", 1 << 30)`.
    pub limits: Vec<(String, u64)>,
}

impl Requirements {
    /// The features to ask for, if all is met by an adapter that offers these.
    pub(crate) fn check(&self, features: Features, limits: &Limits) -> Result<Features> {
        for (name, wanted) in &self.limits {
            // An alignment is better when it is smaller.
            let meets = |has| if name.starts_with("min") { has <= *wanted } else { has >= *wanted };
            let (value, needed) = match limit_named(limits, name) {
                Some(has) if meets(has) => continue,
                Some(has) => (
                    format!("{name}: {wanted} where the adapter has {has}"),
                    "within the adapter's",
                ),
                None => (format!("{name:?}"), "named as in WebGPU, such as \"maxBufferSize\""),
            };
            return Err(ErrorKind::Argument { name: "limits", value, needed }.into());
        }
        self.features.iter().try_fold(Features::empty(), |all, name| {
            let needed = match name.parse() {
                Ok(feature) if features.contains(feature) => return Ok(all | feature),
                Ok(_) => "one that the adapter has",
                Err(()) => "named as in WebGPU, such as \"shader-f16\"",
            };
            Err(ErrorKind::Argument { name: "features", value: format!("{name:?}"), needed }.into())
        })
    }
}

/// wgpu names its limits only when it reports that they are exceeded, so this exceeds them all.
fn limit_named(limits: &Limits, name: &str) -> Option<u64> {
    let mut found = None;
    Limits::unlimited().check_limits_with_fail_fn(limits, false, |field, _, value| {
        if field.replace('_', "").eq_ignore_ascii_case(name) {
            found = Some(value);
        }
    });
    found
}
