//! An op with no complex meaning gives an error in its own name, whatever the tensor's size.

use warpweft::{ColorOptions, DType, Tensor};

use super::I;
use crate::support::check_all;

/// Rows of an op's name and the method's arguments, as calls on `$z`.
macro_rules! calls {
    ($z:ident: $($name:ident($($argument:expr),*)),* $(,)?) => {
        [$((stringify!($name), $z.$name($($argument),*))),*]
    };
}

fn assert_refused((name, result): (&str, Tensor)) {
    let message = result.error().unwrap_or_else(|| panic!("{name} gave {result:?}")).to_string();
    let start = format!("{name}: got complex");
    assert!(message.starts_with(&start), "{name}: {message}");
}

#[test]
fn real_ops_refuse_complex_tensors() {
    let stored = Tensor::from([[I, I], [I, I]]);
    let tensors =
        [stored.astype(DType::Complex64), stored, Tensor::full([1, 1], I), Tensor::full([0, 1], I)];
    for z in tensors {
        let rows = calls! { z:
            less(0), less_equal(0), greater(0), greater_equal(0), maximum(0), minimum(0), clip(0, 1),
            min(1), max(1), argmin(1), argmax(1), softmax(1), logsumexp(1),
            sort(1), argsort(1), cummin(1), cummax(1),
            floor(), ceil(), trunc(), signbit(), copysign(1), nextafter(1),
            floor_divide(2), remainder(2), fmod(2), hypot(1), atan2(1), logaddexp(1), sigmoid(), erf(),
            bitwise_and(1), bitwise_or(1), bitwise_xor(1), bitwise_invert(),
            bitwise_left_shift(1), bitwise_right_shift(1),
            astype(DType::F32), astype(DType::F16), astype(DType::U8), bitcast(DType::F64),
        };
        check_all(rows, assert_refused);
    }
}

#[test]
fn real_arguments_may_not_be_complex() {
    let (x, z) = (Tensor::ones_with([2, 2], DType::F64), Tensor::full([2, 2], I));
    let rows = calls! { x:
        less(I), maximum(&z), hypot(I), copysign(I), full_like(I), take(&z, 0), bitcast(DType::Complex64),
    };
    check_all(rows, assert_refused);
    let colours = Tensor::full([2, 2, 3], I).to_rgba(ColorOptions::new());
    let others = [
        ("complex", Tensor::complex(&z, 1)),
        ("arange", Tensor::arange(I)),
        ("to_rgba", z.to_rgba(ColorOptions::new())),
        ("to_rgba", colours),
    ];
    check_all(others, assert_refused);
    assert!(z.astype(DType::F32).to_string().contains("`real`"));
}
