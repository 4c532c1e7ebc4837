//! The one function that JavaScript calls every op through.

use std::task::{Context, Poll, Waker};

use wasm_bindgen::prelude::*;

use crate::arguments::Arguments;
use crate::failure::{Failure, Result, call, camel_case};
use crate::ops::FAMILIES;
use crate::outcome::Outcome;
use crate::{handles, host};

/// Calls the op in a row of a family's table.
#[wasm_bindgen]
pub fn apply(family: usize, row: usize, values: Vec<JsValue>) -> Result<JsValue, JsValue> {
    let (name, op) = FAMILIES[family][row];
    call(name, || to_javascript(name, op(&mut Arguments::new(&values))?))
}

fn to_javascript(op: &'static str, outcome: Outcome) -> Result<JsValue> {
    let each = |items: Vec<Outcome>| -> Result<Vec<JsValue>> {
        items.into_iter().map(|item| to_javascript(op, item)).collect()
    };
    Ok(match outcome {
        Outcome::Tensor(tensor) => host::adopt(handles::insert(tensor)?),
        Outcome::Number(number) => number.into(),
        Outcome::Bool(truth) => truth.into(),
        Outcome::Text(text) => text.into(),
        Outcome::List(items) => host::array(each(items)?),
        Outcome::Named(names, fields) => {
            let names: Vec<String> = names.iter().copied().map(camel_case).collect();
            host::object(names.iter().map(String::as_str).zip(each(fields)?))
        }
        Outcome::Failed(error) => return Err(Failure::of_this_call(&error)),
        Outcome::Later(mut later) => {
            // A bad argument, or a call under `compile`, throws at the call as in any other op.
            match later.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(Outcome::Failed(error)) => return Err(error.into()),
                Poll::Ready(ready) => later = Box::pin(async { ready }),
                Poll::Pending => {}
            }
            // The tensors are made after every scope has ended, so they are the caller's.
            let settled = async move {
                match later.await {
                    Outcome::Failed(error) => Err(error.into()),
                    outcome => to_javascript(op, outcome),
                }
            };
            host::promise(op, settled).into()
        }
    })
}
