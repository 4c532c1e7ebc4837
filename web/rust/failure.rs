//! Turns failures into JavaScript `Error`s that name the op as JavaScript spells it.

use warpweft::{Error, ErrorKind};
use wasm_bindgen::prelude::*;

use crate::host::describe;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why a call failed.
pub enum Failure {
    /// The call's own fault, in words.
    Refused(String),
    /// The engine's error. It may name an earlier op, whose fault only the data revealed.
    Engine(Error),
    /// What the user's own code threw, which is passed on as it is.
    Thrown(JsValue),
}

impl Failure {
    /// An argument that is not what it must be.
    pub fn argument(name: &str, value: &JsValue, needed: &str) -> Failure {
        // What follows a bracket is the user's own key.
        let (name, key) = name.split_at(name.find('[').unwrap_or(name.len()));
        let (name, value) = (camel_case(name) + key, describe(value));
        Failure::Refused(format!("`{name}` is {value}, but must be {needed}"))
    }

    pub fn out_of_memory(bytes: u64) -> Failure {
        Error::from(ErrorKind::OutOfMemory { backend: "cpu", bytes }).into()
    }

    /// The engine's error, blamed on the current call whichever op it names.
    pub fn of_this_call(error: &Error) -> Failure {
        Failure::Refused(error.kind().to_string())
    }

    /// The value to throw from a call of `op`.
    pub fn into_error(self, op: &str) -> JsValue {
        let (op, cause) = match self {
            Failure::Refused(cause) => (op, cause),
            Failure::Engine(error) => {
                // Rust's name for this call lacks its namespace, or is that of a type's function.
                let bare = op.rsplit('.').next();
                let other = error.op().filter(|&name| Some(name) != bare && !name.contains("::"));
                (other.unwrap_or(op), error.kind().to_string())
            }
            Failure::Thrown(value) => return value,
        };
        JsError::new(&format!("{}: {cause}", camel_case(op))).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Engine(error)
    }
}

/// Runs the body of an exported function, and puts its failure down to `op`.
pub fn call<T>(op: &str, body: impl FnOnce() -> Result<T>) -> Result<T, JsValue> {
    body().map_err(|failure| failure.into_error(op))
}

/// A Rust name as JavaScript spells it.
pub fn camel_case(name: &str) -> String {
    let (mut text, mut starts_word) = (String::new(), false);
    for letter in name.chars() {
        if letter != '_' {
            text.push(if starts_word { letter.to_ascii_uppercase() } else { letter });
        }
        starts_word = letter == '_';
    }
    text
}
