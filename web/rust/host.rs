//! What Rust asks of JavaScript, and the plain values that it hands back.

use js_sys::{Array, Object, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::failure::{Failure, Result};

#[wasm_bindgen(raw_module = "#host")]
extern "C" {
    /// A tensor's handle, which is 0 once it is disposed.
    #[wasm_bindgen(js_name = handleIn)]
    pub fn handle_in(value: &JsValue) -> Option<u32>;

    /// Makes the tensor that owns a new handle.
    pub fn adopt(handle: u32) -> JsValue;

    #[wasm_bindgen(js_name = isPlain)]
    pub fn is_plain(value: &JsValue) -> bool;

    /// The real and the imaginary part of `{ re, im }`.
    #[wasm_bindgen(js_name = complexParts)]
    pub fn complex_parts(value: &JsValue) -> Option<Vec<f64>>;

    /// A short text that shows a value in an error.
    pub fn describe(value: &JsValue) -> String;

    /// The keys of a plain object, or `None` for anything else.
    #[wasm_bindgen(catch, js_name = plainKeys)]
    pub fn plain_keys(value: &JsValue) -> Result<Option<Vec<String>>, JsValue>;

    #[wasm_bindgen(catch, js_name = copyBytes)]
    fn copy_bytes(bytes: &[u8]) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_name = reportPanic)]
    fn report_panic(message: &str);
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| report_panic(&panic.to_string())));
}

/// A plain object with these properties.
pub fn object<'a>(properties: impl IntoIterator<Item = (&'a str, JsValue)>) -> JsValue {
    let entry = |(key, value): (&str, JsValue)| Array::of2(&key.into(), &value);
    let entries: Array = properties.into_iter().map(entry).collect();
    Object::from_entries(&entries).unwrap_throw().into()
}

/// An array of these values.
pub fn array(values: impl IntoIterator<Item = JsValue>) -> JsValue {
    values.into_iter().collect::<Array>().into()
}

/// Copies JavaScript's bytes into wasm's memory, which may be too small for them.
pub fn copy_in<T: bytemuck::Pod>(bytes: &Uint8Array) -> Result<Vec<T>> {
    let count = bytes.length() as usize / size_of::<T>();
    let mut values = bytemuck::allocation::try_zeroed_vec(count)
        .map_err(|()| Failure::out_of_memory(bytes.length().into()))?;
    bytes.copy_to(bytemuck::cast_slice_mut(&mut values));
    Ok(values)
}

/// A promise of what `work` gives. Its failure is put down to `op`.
pub fn promise(op: &str, work: impl Future<Output = Result<JsValue>> + 'static) -> Promise {
    let op = op.to_owned();
    wasm_bindgen_futures::future_to_promise(async move {
        work.await.map_err(|failure| failure.into_error(&op))
    })
}

/// A promise of a `Uint8Array` that has a buffer of its own.
pub fn promise_bytes(
    op: &str,
    read: impl Future<Output = warpweft::Result<Vec<u8>>> + 'static,
) -> Promise {
    promise(op, async move {
        let bytes = read.await?;
        copy_bytes(&bytes).map_err(|_| Failure::out_of_memory(bytes.len() as u64))
    })
}
