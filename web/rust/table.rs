//! The macro that makes the table of ops, and the one function that JavaScript calls them through.

use warpweft::Tensor;
use wasm_bindgen::prelude::*;

use crate::arguments::Arguments;
use crate::failure::{self, Result};
use crate::handles;
use crate::ops::OPS;

/// An op's name, and the function that decodes its arguments and calls it.
pub type Row = (&'static str, fn(&mut Arguments) -> Result<Tensor>);

/// Makes `OPS` from rows of the form `name(positional; options) => body;`.
macro_rules! ops {
    ($(
        $(#[doc = $_doc:literal])*
        $name:ident($($argument:ident: $type:ty),* $(; $($option:ident: $option_type:ty),+)?)
        $(=> $body:expr)?;
    )*) => {
        pub static OPS: &[$crate::table::Row] = &[$(
            (stringify!($name), |arguments| {
                $(let $argument: $type = arguments.positional(stringify!($argument))?;)*
                arguments.end(&[$($(stringify!($option)),+)?])?;
                $($(let $option: Option<$option_type> = arguments.option(stringify!($option))?;)+)?
                Ok(ops!(@call $name($($argument),*) $($body)?))
            })
        ),*];
    };
    (@call $name:ident($first:ident $(, $rest:ident)*)) => {
        Tensor::from($first).$name($($rest),*)
    };
    (@call $name:ident($($argument:ident),*) $body:expr) => {
        $body
    };
}

pub(crate) use ops;

/// Calls the op in row `row`, and returns the handle of its result.
#[wasm_bindgen]
pub fn apply(row: usize, values: Vec<JsValue>) -> Result<u32, JsValue> {
    let (name, op) = OPS[row];
    failure::call(name, || handles::insert(op(&mut Arguments::new(&values))?))
}
