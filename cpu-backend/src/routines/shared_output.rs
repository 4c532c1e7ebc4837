//! An output whose elements are dealt out to tasks in a way that slices cannot express.
#![allow(unsafe_code, reason = "lets tasks write interleaved elements of one buffer")]

use std::cell::Cell;
use std::marker::PhantomData;

use bytemuck::Pod;

use crate::memory::Address;

pub struct SharedOutput<'a> {
    start: Address,
    bytes: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> SharedOutput<'a> {
    /// # Safety
    /// No element may be used by two threads while this lives.
    pub unsafe fn new(output: &'a mut [u8]) -> Self {
        SharedOutput {
            start: Address(output.as_mut_ptr()),
            bytes: output.len(),
            borrow: PhantomData,
        }
    }

    /// All the elements, of which a task may use only its own.
    pub fn cells<T: Pod>(&self) -> &[Cell<T>] {
        let start = self.start.get().cast::<Cell<T>>();
        assert!(start.is_aligned());
        // SAFETY: the bytes are borrowed and any are a `T`. The caller of `new` rules out races.
        unsafe { std::slice::from_raw_parts(start, self.bytes / size_of::<T>()) }
    }
}
