//! `compile`, over a JavaScript function.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Function, Uint32Array};
use warpweft::{Compiled, Device, ErrorKind, Tensor};
use wasm_bindgen::prelude::*;

use crate::arguments::Argument;
use crate::failure::{Failure, Result, call};
use crate::parameters::{Operand, Scalar};
use crate::{handles, plans};

/// What a call lends to the trace that it may start.
#[derive(Default)]
struct Loan {
    /// Lent and not kept, so that wasm roots nothing that the garbage collector should free.
    tracer: Option<Function>,
    /// Why the trace failed, which the engine's own error type cannot carry.
    failure: Option<Failure>,
}

/// The traces of one function.
#[wasm_bindgen]
pub struct Traces {
    compiled: Compiled,
    loan: Rc<RefCell<Loan>>,
}

/// Gives `tracer` handles of the placeholders, and takes the array of tensors that it returns.
/// JavaScript frees both after the call.
pub fn trace(tracer: &Function, placeholders: &[Tensor]) -> Result<Vec<Tensor>> {
    let handles = Uint32Array::from(&insert_all(placeholders.to_vec())?[..]);
    let results = tracer.call1(&JsValue::UNDEFINED, &handles).map_err(Failure::Thrown)?;
    Argument::alone("result", &results).decode()
}

pub fn insert_all(tensors: Vec<Tensor>) -> Result<Vec<u32>> {
    tensors.into_iter().map(handles::insert).collect()
}

/// A number is passed as data, so that a new value needs no new trace.
fn to_data(operand: Operand) -> Tensor {
    match operand {
        Operand::Tensor(tensor) => tensor,
        Operand::Scalar(Scalar::Float(value), _) => Tensor::from_vec(vec![value as f32], []),
        exact => warpweft::with_device(&Device::cpu(), || Tensor::from(exact).eval())
            .unwrap_or_else(Tensor::from),
    }
}

#[wasm_bindgen]
impl Traces {
    /// None yet.
    #[wasm_bindgen(constructor)]
    pub fn empty() -> Traces {
        let loan = Rc::new(RefCell::new(Loan::default()));
        let shared = loan.clone();
        let compiled = Compiled::new(move |placeholders| {
            let tracer = shared.borrow().tracer.clone().expect("a trace starts only in a call");
            trace(&tracer, placeholders).map_err(|failure| {
                shared.borrow_mut().failure = Some(failure);
                ErrorKind::Traced.into()
            })
        });
        Traces { compiled, loan }
    }

    fn with_tracer<T>(
        &self,
        tracer: Function,
        arguments: &JsValue,
        action: impl FnOnce(Vec<Tensor>) -> warpweft::Result<T>,
    ) -> Result<T> {
        let operands: Vec<Operand> = Argument::alone("arguments", arguments).decode()?;
        let outer = self.loan.replace(Loan { tracer: Some(tracer), failure: None });
        let result = action(operands.into_iter().map(to_data).collect());
        self.loan.replace(outer).failure.map_or_else(|| Ok(result?), Err)
    }

    /// Enqueues a call, and returns the handles of its results.
    pub fn call(&self, tracer: Function, arguments: JsValue) -> Result<Vec<u32>, JsValue> {
        call("compile", || {
            insert_all(self.with_tracer(tracer, &arguments, |it| self.compiled.try_call(it))?)
        })
    }

    /// The plan that such a call runs.
    pub fn explain(&self, tracer: Function, arguments: JsValue) -> Result<JsValue, JsValue> {
        call("explain", || {
            let plan = self.with_tracer(tracer, &arguments, |it| self.compiled.explain(it))?;
            Ok(plans::explanation(&plan))
        })
    }
}
