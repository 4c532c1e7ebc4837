//! ONNX models, which `warpweft/lite` leaves out.

use js_sys::{Promise, Uint8Array};
use warpweft::onnx::{Dim, Model, Port};
use wasm_bindgen::prelude::*;

use crate::failure::{Result, call};
use crate::files::{named_in, named_out};
use crate::outside::Outside;
use crate::{host, plans};

/// A loaded model.
#[wasm_bindgen]
pub struct OnnxModel(Model);

fn port(port: &Port) -> JsValue {
    let dim = |dim: &Dim| match dim {
        Dim::Fixed(length) => (*length).into(),
        Dim::Named(name) => name.into(),
        _ => JsValue::NULL,
    };
    let shape = port.shape.as_ref().map(|dims| host::array(dims.iter().map(dim)));
    host::object([
        ("name", port.name.as_str().into()),
        ("dtype", port.dtype.name().into()),
        ("shape", shape.into()),
    ])
}

#[wasm_bindgen]
impl OnnxModel {
    /// Reads the bytes of an `.onnx` file.
    #[wasm_bindgen(constructor)]
    pub fn new(bytes: Uint8Array) -> Result<OnnxModel, JsValue> {
        call("onnx.load", || Ok(OnnxModel(Model::from_reader(Outside::new(bytes))?)))
    }

    /// The inputs that a run needs.
    pub fn inputs(&self) -> JsValue {
        host::array(self.0.inputs().iter().map(port))
    }

    /// The outputs that a run gives.
    pub fn outputs(&self) -> JsValue {
        host::array(self.0.outputs().iter().map(port))
    }

    /// Enqueues a run on an object of tensors, and returns an array of `[name, handle]`.
    pub fn run(&self, inputs: JsValue) -> Result<Promise, JsValue> {
        let outputs = call("run", || Ok(self.0.run_async(named_in("inputs", &inputs)?)))?;
        Ok(host::promise("run", async move { named_out(outputs.await?) }))
    }

    /// The plan that such a run follows.
    pub fn explain(&self, inputs: JsValue) -> Result<JsValue, JsValue> {
        call("explain", || Ok(plans::explanation(&self.0.explain(named_in("inputs", &inputs)?)?)))
    }
}
