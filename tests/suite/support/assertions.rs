//! Assertions on tensors, and tables whose every failing row is reported.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use warpweft::{Element, Tensor, bf16, f16};

/// The relative error that [`assert_close`] allows.
const TOLERANCE: f64 = 1e-5;

/// An element that assertions can compare.
pub trait Comparable: Element {
    /// The value, if this is a float.
    fn float(self) -> Option<f64> {
        None
    }
}

macro_rules! comparable {
    ($($exact:ty),*; $($float:ty),*) => {
        $(impl Comparable for $exact {})*
        $(impl Comparable for $float {
            fn float(self) -> Option<f64> {
                Some(self.into())
            }
        })*
    };
}

comparable!(bool, i8, u8, i16, u16, i32, u32, i64, u64; f16, bf16, f32, f64);

#[track_caller]
fn assert_each<T: Comparable>(
    name: &str,
    tensor: &Tensor,
    expected: &[T],
    floats_agree: fn(f64, f64) -> bool,
) {
    let got = match tensor.to_vec::<T>() {
        Ok(values) => values,
        Err(error) => panic!("{name}: {error:?}"),
    };
    assert_eq!(got.len(), expected.len(), "{name}: the number of elements");
    let agree = |got: T, wanted: T| match got.float().zip(wanted.float()) {
        Some((got, wanted)) => (got.is_nan() && wanted.is_nan()) || floats_agree(got, wanted),
        None => got == wanted,
    };
    if let Some(at) = (0..got.len()).find(|&at| !agree(got[at], expected[at])) {
        let near = at.saturating_sub(4)..got.len().min(at + 5);
        panic!(
            "{name}: element {at} is {:?}, not {:?}\n  got[{near:?}] = {:?}\n  expected = {:?}",
            got[at],
            expected[at],
            &got[near.clone()],
            &expected[near.clone()],
        );
    }
}

/// Reads `tensor` on the current device. Finite floats must be within a relative
/// error of 1e-5 of `expected`, and all else, the type included, the same.
#[track_caller]
pub fn assert_close<T: Comparable>(name: &str, tensor: &Tensor, expected: &[T]) {
    assert_each(name, tensor, expected, |got, wanted| {
        got == wanted || (wanted.is_finite() && (got - wanted).abs() <= TOLERANCE * wanted.abs())
    });
}

/// [`assert_close`] with no tolerance, even for the sign of a zero. Any NaN matches any other.
#[track_caller]
pub fn assert_exact<T: Comparable>(name: &str, tensor: &Tensor, expected: &[T]) {
    assert_each(name, tensor, expected, |got, wanted| got.to_bits() == wanted.to_bits());
}

/// The text that a panic was raised with.
pub fn panic_message(payload: Box<dyn Any + Send>) -> String {
    let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
    literal.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_default()
}

/// Checks every row of a table, and then fails with all the rows that did.
#[track_caller]
pub fn check_all<Row>(rows: impl IntoIterator<Item = Row>, mut check: impl FnMut(Row)) {
    let (mut count, mut failures) = (0, Vec::new());
    for row in rows {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| check(row))) {
            failures.push(format!("row {count}: {}", panic_message(payload)));
        }
        count += 1;
    }
    assert!(count > 0, "the table is empty");
    assert!(failures.is_empty(), "{} of {count} failed:\n{}", failures.len(), failures.join("\n"));
}

mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use warpweft::Tensor;

    use crate::support::{Target, assert_close, assert_exact, check_all, panic_message};

    #[test]
    fn wrong_values_fail_and_each_row_is_named() {
        let rows = [
            ("near", 1.000_001f32, 1.0f32),
            ("both NaN", f32::NAN, f32::NAN),
            ("far", 1.001, 1.0),
            ("one NaN", f32::NAN, 1.0),
            ("not infinite", 1.0, f32::INFINITY),
        ];
        Target::Cpu.run(|| {
            let table = || {
                check_all(rows, |(name, got, wanted)| {
                    assert_close(name, &Tensor::from([got]), &[wanted]);
                });
            };
            let message = panic_message(catch_unwind(AssertUnwindSafe(table)).unwrap_err());
            for part in ["3 of 5 failed", "row 2: far", "row 3: one NaN", "row 4: not infinite"] {
                assert!(message.contains(part), "{message}");
            }
            assert!(
                catch_unwind(|| assert_exact("", &Tensor::from([-0.0f32]), &[0.0f32])).is_err()
            );
        });
    }
}
