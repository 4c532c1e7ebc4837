//! A map that forgets what has not been used lately.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Keeps two generations of entries. When the newer one fills, the older one is
/// dropped, so the weight held stays near twice the capacity at most.
pub struct BoundedCache<K, V> {
    newer: FxHashMap<K, (V, usize)>,
    older: FxHashMap<K, (V, usize)>,
    newer_weight: usize,
    capacity: usize,
}

impl<K: Hash + Eq, V: Clone> BoundedCache<K, V> {
    /// An empty cache whose generations each hold a weight of `capacity`.
    pub fn new(capacity: usize) -> Self {
        Self { newer: FxHashMap::default(), older: FxHashMap::default(), newer_weight: 0, capacity }
    }

    /// The value for `key`, which now counts as lately used.
    pub fn get(&mut self, key: &K) -> Option<V> {
        if let Some((value, _)) = self.newer.get(key) {
            return Some(value.clone());
        }
        let (key, (value, weight)) = self.older.remove_entry(key)?;
        self.insert(key, value.clone(), weight);
        Some(value)
    }

    /// Adds an entry that counts for `weight` against the capacity.
    pub fn insert(&mut self, key: K, value: V, weight: usize) {
        if self.newer_weight >= self.capacity {
            self.older = std::mem::take(&mut self.newer);
            self.newer_weight = 0;
        }
        self.newer_weight += weight;
        self.newer.insert(key, (value, weight));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_used_and_drops_the_rest() {
        let mut cache = BoundedCache::new(10);
        for key in 0..1000 {
            cache.insert(key, key * 2, 1);
            assert_eq!(cache.get(&0), Some(0));
        }
        assert_eq!((cache.get(&1), cache.get(&999)), (None, Some(1998)));
        assert!(cache.newer.len() + cache.older.len() <= 20);
    }
}
