//! The tensors that JavaScript holds, each known to it by a number from 1 up.

use std::cell::RefCell;

use warpweft::Tensor;
use wasm_bindgen::prelude::*;

use crate::failure::{Failure, Result};

struct Slots {
    tensors: Vec<Option<Tensor>>,
    vacant: Vec<usize>,
}

thread_local! {
    static SLOTS: RefCell<Slots> =
        const { RefCell::new(Slots { tensors: Vec::new(), vacant: Vec::new() }) };
}

/// A new handle. A tensor that carries an error gets none: JavaScript throws at the call.
pub fn insert(tensor: Tensor) -> Result<u32> {
    if let Some(error) = tensor.error() {
        return Err(Failure::of_this_call(error));
    }
    Ok(SLOTS.with_borrow_mut(|slots| {
        let slot = slots.vacant.pop().unwrap_or_else(|| {
            slots.tensors.push(None);
            slots.tensors.len() - 1
        });
        slots.tensors[slot] = Some(tensor);
        slot as u32 + 1
    }))
}

/// The tensor behind a handle.
pub fn get(handle: u32) -> Result<Tensor> {
    let slot = (handle as usize).wrapping_sub(1);
    let tensor = SLOTS.with_borrow(|slots| slots.tensors.get(slot).cloned().flatten());
    tensor.ok_or_else(|| Failure::Refused("the tensor has been disposed".into()))
}

/// How many handles are in use.
pub fn count() -> usize {
    SLOTS.with_borrow(|slots| slots.tensors.len() - slots.vacant.len())
}

/// Ends a handle. The values live on while a pending result or another handle needs them.
#[wasm_bindgen]
pub fn release(handle: u32) {
    let slot = (handle as usize).wrapping_sub(1);
    let _dropped_after_the_borrow = SLOTS.with_borrow_mut(|slots| {
        let tensor = slots.tensors.get_mut(slot)?.take()?;
        slots.vacant.push(slot);
        Some(tensor)
    });
}
