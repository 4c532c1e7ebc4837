//! Bad input gives an error that names the op, the values and the caller's line.

use warpweft::{
    ArangeOptions, Backend, DType, Device, DeviceOptions, ErrorKind, IndexMode, LinspaceOptions,
    Result, Tensor, compile, s,
};

use crate::support::{allowing_fallback, assert_exact, check_all};

fn matrix() -> Tensor {
    Tensor::from([[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]])
}

const HUGE: usize = 1 << 40;

#[test]
fn shapes_that_do_not_fit() {
    let (x, y, none) = (matrix(), Tensor::ones([4]), Tensor::ones([0, 3]));
    refusals! {
        &x + &y => "add", "[2, 3] with [4]";
        x.not_equal(&y) => "not_equal", "[2, 3] with [4]";
        x.logaddexp(&y) => "logaddexp", "[2, 3] with [4]";
        x.clip(0, &y) => "clip", "[2, 3] with [4]";
        x.where_(&y, 0) => "where", "[2, 3] with [4]";
        &none * &x => "multiply", "[0, 3] with [2, 3]";
        x.matmul(&x) => "matmul", "[2, 3] by [2, 3]";
        x.matmul(2.0f32) => "matmul", "at least one axis";
        Tensor::ones([2, 1, 1]).matmul(Tensor::ones([3, 1, 1])) => "matmul", "[2, 1, 1] by [3, 1, 1]";
        x.reshape([4, -1]) => "reshape", "[2, 3] to [4, -1]";
        x.reshape([-1, -1]) => "reshape", "[-1, -1]";
        x.reshape([-2, -3]) => "reshape", "[-2, -3]";
        none.reshape([0, -1]) => "reshape", "[0, -1]";
        x.broadcast_to([3]) => "broadcast_to", "[2, 3] to [3]";
        x.squeeze(0) => "squeeze", "length 1 on axis 0";
        x.permute_dims([0]) => "permute_dims", "[2, 3]";
        x.moveaxis([0, 1], 0) => "moveaxis", "as many axes";
        y.tril(0) => "tril", "[4]";
        Tensor::ones([]).triu(0) => "triu", "two axes";
        Tensor::row_index([4]) => "row_index", "two axes";
        Tensor::concat([&x, &y], 0) => "concat", "[2, 3] with [4]";
        Tensor::concat([&x, &none], 1) => "concat", "[2, 3] with [0, 3]";
        Tensor::concat([&x; 0], 0) => "concat", "at least one tensor";
        Tensor::stack([&x, &y], 0) => "stack", "[4]";
        none.max(0) => "max", "[0, 3]";
        none.argmin(..) => "argmin", "[0, 3]";
        none.take([0], 0) => "take", "[0, 3]";
        x.take_along_axis([0], 0) => "take_along_axis", "2 axes";
        x.take_along_axis([[0, 0]], 0) => "take_along_axis", "[2, 3] with [1, 2]";
        Tensor::from_slice(&[1, 2, 3], [2, 2]) => "from_slice", "3 values";
        Tensor::from_bytes(&[0; 5], [1], DType::F32) => "from_bytes", "5 long";
    }
}

#[test]
fn axes_and_positions_out_of_range() {
    let x = matrix();
    refusals! {
        x.sum(2) => "sum", "axis 2 is out of range for 2 axes";
        x.any(-3) => "any", "axis -3";
        x.prod([0, -2]) => "prod", "axis 0 is given more than once";
        x.std(5) => "std", "axis 5";
        x.softmax(isize::MIN) => "softmax", "axis -9223372036854775808";
        x.logsumexp(isize::MAX) => "logsumexp", "axis 9223372036854775807";
        x.expand_dims(3) => "expand_dims", "axis 3";
        x.expand_dims(..) => "expand_dims", "a list of positions";
        x.swapaxes(0, isize::MIN) => "swapaxes", "out of range";
        x.flatten().matrix_transpose() => "matrix_transpose", "axis -2";
        x.permute_dims([1, 1]) => "permute_dims", "more than once";
        x.flip(2) => "flip", "axis 2";
        Tensor::stack([&x], 3) => "stack", "axis 3";
        Tensor::concat([Tensor::from(1)], 0) => "concat", "0 axes";
        x.take([0], 2) => "take", "axis 2";
        x.slice(s![2]) => "slice", "index 2 is out of range for an axis of length 2";
        x.slice(s![.., i64::MIN]) => "slice", "index -9223372036854775808";
        x.slice(s![0, 0, 0]) => "slice", "3 axes";
        x.slice(s![..;0]) => "slice", "`step` is 0";
        x.slice(s![..., 0, ...]) => "slice", "one ellipsis";
    }
}

#[test]
fn types_and_numbers_that_do_not_fit() {
    let (x, bytes, truths) = (matrix(), Tensor::from([1u8]), Tensor::from([true]));
    let by = |step: f64| ArangeOptions::new().step(step);
    let integers = || LinspaceOptions::new().dtype(DType::I32);
    refusals! {
        &bytes + 256 => "add", "256 does not fit u8";
        -1 * &bytes => "multiply", "-1 does not fit u8";
        bytes.clip(-1, 9) => "clip", "-1 does not fit u8";
        truths.where_(&bytes, 300) => "where", "300 does not fit u8";
        bytes.full_like(u64::MAX) => "full_like", "18446744073709551615";
        Tensor::full([1], 1i64 << 31) => "full", "2147483648 does not fit i32";
        &x & 1 => "bitwise_and", "got f32";
        &x << 1 => "bitwise_left_shift", "got f32";
        !&x => "bitwise_invert", "got f32";
        -&truths => "negative", "got bool";
        truths.sign() => "sign", "got bool";
        x.bitcast(DType::U8) => "bitcast", "u8";
        x.take(&x, 0) => "take", "integer indices";
        Tensor::arange_with(5, by(0.0)) => "arange", "`step` is 0";
        Tensor::arange(f64::NAN) => "arange", "NaN";
        Tensor::arange(1i64 << 32) => "arange", "does not fit i32";
        Tensor::linspace_with(0, 1, 3, integers()) => "linspace", "got i32";
    }
}

#[test]
fn too_many_axes_or_elements() {
    let (deep, long) = (Tensor::ones([1; 32]), Tensor::ones([HUGE]));
    let longest = Tensor::ones([1 << 59]);
    refusals! {
        Tensor::zeros([1; 33]) => "zeros", "33 axes";
        deep.expand_dims(0) => "expand_dims", "33 axes";
        deep.slice(s![None]) => "slice", "33 axes";
        Tensor::stack([&deep], 0) => "stack", "33 axes";
        deep.take([[0]], 0) => "take", "33 axes";
        Tensor::ones([usize::MAX; 2]) => "ones", "2^59";
        Tensor::ones([0, usize::MAX]) => "ones", "2^59";
        Tensor::eye(HUGE) => "eye", "2^59";
        Tensor::arange(1e300) => "arange", "2^59";
        Tensor::linspace(0, 1, usize::MAX) => "linspace", "2^59";
        &long + long.expand_dims(1) => "add", "2^59";
        long.expand_dims(1).matmul(long.expand_dims(0)) => "matmul", "2^59";
        Tensor::concat([&longest; 40], 0) => "concat", "2^59";
        long.reshape([i64::MAX, i64::MAX, 2]) => "reshape", "cannot reshape";
        long.argmax(0) => "argmax", "2^31";
    }
}

on_every_device!(
    fn an_index_out_of_range_is_found_at_the_read() {
        let x = matrix();
        refusals! {
            x.take([0, 3], 1) => "take", "index 3 is out of range for an axis of length 3";
            x.take([-3], 0).sum(..) => "take", "index -3";
            x.take([i32::MIN], 0) => "take", "index -2147483648";
            x.take([1i64 << 32], 0) => "take", "index 4294967296";
            x.take([u32::MAX], 0) => "take", "index 4294967295";
            x.take([u64::MAX], 0) => "take", "out of range";
            x.take_along_axis([[0], [7]], 1).matmul([[1.0f32]]) => "take_along_axis", "index 7";
        }
        assert_exact("unspoiled", &x.take([-1], 1), &[3.0f32, 6.0]);
    }
);

on_every_device!(
    fn extreme_arguments_that_are_valid() {
        let x = Tensor::from([1, 2, 3]);
        let extremes = [i64::MIN, i64::MAX];
        let cases: [(&str, Tensor, &[i32]); 7] = [
            ("bounds", x.slice(s![i64::MIN..i64::MAX]), &[1, 2, 3]),
            ("bounds downwards", x.slice(s![i64::MAX..i64::MIN;-1]), &[3, 2, 1]),
            ("least step", x.slice(s![..;i64::MIN]), &[3]),
            ("greatest step", x.slice(s![..;usize::MAX]), &[1]),
            ("clipped", x.take_with(extremes, 0, IndexMode::Clip), &[1, 3]),
            ("wrapped", x.take_with(extremes, 0, IndexMode::Wrap), &[2, 2]),
            (
                "corner of a huge view",
                x.broadcast_to([1 << 57, 3]).flip(..).slice(s![-1]),
                &[3, 2, 1],
            ),
        ];
        check_all(cases, |(name, tensor, expected)| assert_exact(name, &tensor, expected));
    }
);

on_every_device!(
    fn a_huge_allocation_is_an_error() {
        let huge = || Tensor::from([1.0f32]).broadcast_to([1 << 55]) + 1;
        let error = allowing_fallback(|| huge().to_bytes()).unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::OutOfMemory { bytes, .. } if *bytes >= 1 << 57),
            "{error}"
        );
        assert_exact("afterwards", &(Tensor::from([1]) + 1), &[2]);
    }
);

#[test]
fn reads_devices_and_compiled_calls() {
    fn message<T: std::fmt::Debug>(result: Result<T>) -> String {
        result.unwrap_err().to_string()
    }
    let [short] = compile(|[a, b]| [a + b]).call([matrix()]);
    let no_threads = Device::open_with(Backend::Cpu, DeviceOptions::new().threads(0));
    let cases = [
        (message(matrix().to_vec::<i32>()), "f32 as i32; convert it with `astype`"),
        (message(matrix().item::<f32>()), "[2, 3]"),
        (message("metal".parse::<Backend>()), "unknown backend \"metal\""),
        (message(no_threads), "`threads` is 0"),
        (message(short.shape()), "arguments is 1, but must be 2"),
    ];
    check_all(cases, |(message, words)| assert!(message.contains(words), "{message}"));
}
