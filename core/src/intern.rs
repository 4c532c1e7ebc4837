//! A bounded cache that makes equal descriptors share one allocation.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use rustc_hash::FxBuildHasher;

use crate::lock;

/// Slots in each cache. A newcomer evicts the slot's previous holder.
const SLOTS: usize = 1024;

/// A shared value that hashes in constant time, and compares by identity
/// unless the cache evicted it between the two being made.
#[derive(Debug)]
pub struct Interned<T>(Arc<(u64, T)>);

pub(crate) struct Interner<T>([Mutex<Option<Interned<T>>>; SLOTS]);

impl<T: Hash + Eq> Interner<T> {
    pub const fn new() -> Self {
        Self([const { Mutex::new(None) }; SLOTS])
    }

    pub fn intern(&self, value: T) -> Interned<T> {
        let hash = FxBuildHasher.hash_one(&value);
        let mut slot = lock(&self.0[hash as usize % SLOTS]);
        match &*slot {
            Some(known) if **known == value => known.clone(),
            _ => slot.insert(Interned(Arc::new((hash, value)))).clone(),
        }
    }
}

impl<T> Clone for Interned<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Interned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.1
    }
}

impl<T: Eq> PartialEq for Interned<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl<T: Eq> Eq for Interned<T> {}

impl<T> Hash for Interned<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_share_one_allocation_and_stay_equal_after_eviction() {
        let cache = Interner::new();
        let first = cache.intern(0);
        assert!(Arc::ptr_eq(&first.0, &cache.intern(0).0));
        for value in 1..100_000 {
            cache.intern(value);
        }
        let again = cache.intern(0);
        assert!(!Arc::ptr_eq(&first.0, &again.0));
        assert_eq!(first, again);
    }
}
