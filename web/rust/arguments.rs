//! The arguments of one call: some by position, then NumPy's keywords in an object.

use js_sys::Reflect;
use warpweft::DType;
use wasm_bindgen::prelude::*;

use crate::decode::Decode;
use crate::failure::{Failure, Result, camel_case};
use crate::{handles, host};

/// Hands out a call's arguments in order, each as the type that the op declares.
pub struct Arguments<'a> {
    values: &'a [JsValue],
    taken: usize,
    /// Where the arguments that are promoted together begin.
    first_operand: usize,
    options: Option<&'a JsValue>,
}

/// One value on its way to a Rust type.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub name: &'a str,
    pub value: &'a JsValue,
    operands: &'a [JsValue],
}

impl<'a> Arguments<'a> {
    pub fn new(values: &'a [JsValue]) -> Self {
        Arguments { values, taken: 0, first_operand: 0, options: None }
    }

    fn decode<T: Decode>(&self, name: &str, value: &JsValue) -> Result<T> {
        let operands = self.values.get(self.first_operand..).unwrap_or_default();
        T::decode(Argument { name, value, operands })
    }

    /// The next argument by position.
    pub fn positional<T: Decode>(&mut self, name: &str) -> Result<T> {
        let given = self.values.get(self.taken);
        // The options may come in the place of an optional argument, as in `arange(5, { dtype })`.
        let given = given.filter(|value| !(T::IS_OPTIONAL && host::is_plain(value)));
        let decoded = self.decode(name, given.unwrap_or(&JsValue::UNDEFINED));
        self.taken += usize::from(given.is_some());
        if T::STANDS_APART {
            self.first_operand = self.taken;
        }
        decoded
    }

    /// Takes the object of options, if the op has `keys`, and refuses whatever else is left.
    pub fn end(&mut self, keys: &[&str]) -> Result<()> {
        let (given, most) = (self.values.len(), self.taken + usize::from(!keys.is_empty()));
        if given > most {
            return Err(Failure::Refused(format!("got {given} arguments, but takes {most}")));
        }
        self.options = self.values.get(self.taken).filter(|options| !options.is_undefined());
        let Some(options) = self.options else { return Ok(()) };
        let keys: Vec<String> = keys.iter().copied().map(camel_case).collect();
        let needed = || format!("an object like {{ {} }}", keys.join(", "));
        let found = host::plain_keys(options).map_err(Failure::Thrown)?;
        let found = found.ok_or_else(|| Failure::argument("options", options, &needed()))?;
        match found.iter().find(|key| !keys.contains(key)) {
            None => Ok(()),
            Some(key) => Err(Failure::Refused(format!(
                "unknown option `{key}`; the options are {}",
                keys.join(", ")
            ))),
        }
    }

    /// An option, after [`Arguments::end`].
    #[inline(never)]
    pub fn option<T: Decode>(&self, key: &str) -> Result<Option<T>> {
        let Some(options) = self.options else { return Ok(None) };
        self.decode(key, &Reflect::get(options, &camel_case(key).into()).map_err(Failure::Thrown)?)
    }
}

impl<'a> Argument<'a> {
    /// A value that is not among a call's operands.
    pub fn alone(name: &'a str, value: &'a JsValue) -> Self {
        Argument { name, value, operands: &[] }
    }

    pub fn decode<T: Decode>(self) -> Result<T> {
        T::decode(self)
    }

    /// The failure for a value that is not what it must be.
    pub fn refuse(self, needed: &str) -> Failure {
        Failure::argument(self.name, self.value, needed)
    }

    /// Which of `names` it is.
    pub fn one_of(self, names: &[&str]) -> Result<usize> {
        let given = self.value.as_string().unwrap_or_default();
        let position = names.iter().position(|&name| name == given);
        position.ok_or_else(|| self.refuse(&format!("one of {}", names.join(", "))))
    }

    /// The common type of the tensors that this argument is promoted with, if they hold numbers.
    pub fn beside(self) -> Option<DType> {
        let dtype_of = |value| handles::get(host::handle_in(value)?).ok()?.dtype().ok();
        let dtypes = self.operands.iter().filter_map(dtype_of);
        dtypes.reduce(DType::promote).filter(|&dtype| dtype != DType::Bool)
    }
}
