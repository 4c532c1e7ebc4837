//! Keeps the panels of a constant right-hand side with its buffer.

use std::sync::{Arc, Mutex, OnceLock};

use warpweft_core::kernel::Access;
use warpweft_core::lock;

use super::blocks::Panels;

/// One strip of columns of a right-hand side, packed when it is first needed.
pub type PackedStrip = OnceLock<Panels>;

/// Which elements of a buffer were packed, and into strips of what width.
#[derive(Clone, PartialEq)]
pub struct PackingKey {
    pub access: Access,
    pub lengths: Vec<u64>,
    pub strip_widths: Vec<u64>,
    pub takes_quads: bool,
}

/// The packed forms of a constant buffer, which live as long as it does.
#[derive(Default)]
pub struct PackedCopies(Mutex<Vec<(PackingKey, Arc<[PackedStrip]>)>>);

impl PackedCopies {
    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub fn strips(&self, key: &PackingKey, count: usize) -> Arc<[PackedStrip]> {
        let mut copies = lock(&self.0);
        if let Some((_, strips)) = copies.iter().find(|(known, _)| known == key) {
            return strips.clone();
        }
        let strips: Arc<[PackedStrip]> = (0..count).map(|_| OnceLock::new()).collect();
        copies.push((key.clone(), strips.clone()));
        strips
    }
}
