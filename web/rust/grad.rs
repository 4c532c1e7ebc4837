//! Gradients of JavaScript functions.

use std::cell::RefCell;

use js_sys::Function;
use warpweft::{Error, ErrorKind, Tensor};
use wasm_bindgen::prelude::*;

use crate::arguments::Argument;
use crate::compile::{insert_all, trace};
use crate::failure::{Failure, Result, call};

thread_local! {
    /// Why a callback failed, which the engine's own error type cannot carry.
    static FAILURE: RefCell<Option<Failure>> = const { RefCell::new(None) };
}

/// Calls back into JavaScript, for at least one tensor.
fn call_back(function: &Function, tensors: &[Tensor]) -> Vec<Tensor> {
    let failed = || vec![Error::from(ErrorKind::Traced).into()];
    match trace(function, tensors) {
        Ok(results) if results.is_empty() => failed(),
        Ok(results) => results,
        Err(failure) => {
            FAILURE.with_borrow_mut(|first| _ = first.get_or_insert(failure));
            failed()
        }
    }
}

/// Runs the body of `op` on a list of tensors. A callback's failure comes before the engine's.
fn on_tensors<T>(
    op: &str,
    name: &str,
    tensors: &JsValue,
    body: impl FnOnce(Vec<Tensor>) -> Result<T>,
) -> Result<T, JsValue> {
    call(op, || {
        let tensors = Argument::alone(name, tensors).decode()?;
        // This may be a rule's own call, after another rule has failed.
        let outer = FAILURE.take();
        let result = body(tensors);
        FAILURE.replace(outer).map_or(result, Err)
    })
}

/// Handles for all of `tensors`, or for none.
fn handles_of(tensors: Vec<Tensor>) -> Result<Vec<u32>> {
    match tensors.iter().find_map(Tensor::error) {
        Some(error) if matches!(error.op(), Some("value_and_grad")) => {
            Err(Failure::of_this_call(error))
        }
        Some(error) => Err(error.clone().into()),
        None => insert_all(tensors),
    }
}

/// The handles of the value, and then of each gradient.
#[wasm_bindgen(js_name = valueAndGrad)]
pub fn value_and_grad(op: &str, body: &Function, x: &JsValue) -> Result<Vec<u32>, JsValue> {
    on_tensors(op, "x", x, |x| {
        let function = |x: Vec<Tensor>| call_back(body, &x).remove(0);
        let (value, gradients) = warpweft::value_and_grad(function)(x);
        handles_of([vec![value], gradients].concat())
    })
}

/// The handles of the same values, as constants.
#[wasm_bindgen(js_name = stopGradient)]
pub fn stop_gradient(x: &JsValue) -> Result<Vec<u32>, JsValue> {
    on_tensors("stop_gradient", "x", x, |x| {
        handles_of(x.iter().map(warpweft::stop_gradient).collect())
    })
}

/// Calls `forward`. `backward` is given the result and its cotangent, and then the arguments.
#[wasm_bindgen(js_name = customVjp)]
pub fn custom_vjp(
    forward: &Function,
    backward: Function,
    x: &JsValue,
) -> Result<Vec<u32>, JsValue> {
    on_tensors("custom_vjp", "x", x, |x| {
        let function = warpweft::custom_vjp(
            |x: Vec<Tensor>| call_back(forward, &x).remove(0),
            move |x, result, g| call_back(&backward, &[vec![result, g], x].concat()),
        );
        handles_of(vec![function(x)])
    })
}

/// A call of `vjp`.
#[wasm_bindgen]
pub struct Pullback {
    results: Vec<Tensor>,
    pullback: warpweft::Pullback<Vec<Tensor>, Vec<Tensor>>,
}

#[wasm_bindgen]
impl Pullback {
    /// Calls `body` on `x`.
    pub fn record(body: &Function, x: &JsValue) -> Result<Pullback, JsValue> {
        on_tensors("vjp", "x", x, |x| {
            let (results, pullback) = warpweft::vjp(|x: Vec<Tensor>| call_back(body, &x), x)?;
            Ok(Pullback { results, pullback })
        })
    }

    /// New handles of the results.
    pub fn results(&self) -> Result<Vec<u32>, JsValue> {
        call("vjp", || handles_of(self.results.clone()))
    }

    /// The handles of the arguments' cotangents.
    pub fn call(&self, cotangents: &JsValue) -> Result<Vec<u32>, JsValue> {
        on_tensors("vjp", "cotangents", cotangents, |cotangents| {
            handles_of(self.pullback.call(cotangents))
        })
    }
}
