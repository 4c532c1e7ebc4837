//! Sweeps each float function over its whole range, at each SIMD level.
//!
//! With `--nocapture` the tests print the worst errors, in units in the last place.

use super::*;

const SPECIAL: &[f64] = &[0.0, 1.0, 0.5, 2.0, 3.0, 1e-45, 88.7, 103.9, f64::INFINITY, f64::NAN];

fn special_values() -> impl Iterator<Item = f64> + Clone {
    SPECIAL.iter().flat_map(|&x| [x, -x])
}

/// Special values, dense ranges near 0, and a stride through all the bit patterns.
fn sweep(from_bits: impl Fn(u64) -> f64) -> Vec<f64> {
    let patterns = (0..200_000u64).map(|i| from_bits(i.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    let dense = [1.5, 12.0, 110.0, 750.0]
        .into_iter()
        .flat_map(|reach: f64| (-30_000..30_000).map(move |i| reach * f64::from(i) / 29_989.0));
    let near_zeros_of_sine = (1..20_000).map(|i| f64::from(i * 37) * std::f64::consts::FRAC_PI_2);
    special_values().chain(patterns).chain(dense).chain(near_zeros_of_sine).collect()
}

fn apply<T: Pod + Send + Sync>(dtype: DType, op: UnaryOp, inputs: &[T]) -> Vec<Vec<T>> {
    let mut sketch = Sketch::new(&[inputs.len() as u64], &[]);
    let input = sketch.input(dtype, inputs);
    let x = sketch.load(input, 0, &[1]);
    let y = sketch.unary(op, x);
    sketch.store(y);
    sketch.run()
}

/// The error of `got` in steps of `ulp`. Zeros, infinities and NaNs must be those of `rounded`.
fn error(got: f64, exact: f64, rounded: f64, ulp: f64) -> f64 {
    match () {
        _ if rounded.is_nan() && got.is_nan() => 0.0,
        _ if got.is_nan() || got.is_sign_negative() != rounded.is_sign_negative() => f64::INFINITY,
        _ if got == rounded && !got.is_finite() => 0.0,
        _ if exact == 0.0 && got != 0.0 => f64::INFINITY,
        _ => Some((got - exact).abs() / ulp).filter(|e| !e.is_nan()).unwrap_or(f64::INFINITY),
    }
}

fn single_error(got: f32, exact: f64) -> f64 {
    let rounded = exact as f32;
    error(got.into(), exact, rounded.into(), (rounded.abs().next_up() - rounded.abs()).into())
}

#[track_caller]
fn assert_within(name: &str, bound: f64, errors: impl Iterator<Item = (f64, f64)>) {
    let (worst, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    println!("{name}: {worst:.2}");
    assert!(worst <= bound, "{name} is off by {worst} ULP at {at:e}");
}

type Reference = fn(f64) -> f64;

/// Each function, its reference, and its bound.
const FUNCTIONS: &[(UnaryOp, Reference, f64)] = &[
    (UnaryOp::Exp, f64::exp, 2.0),
    (UnaryOp::Expm1, f64::exp_m1, 3.0),
    (UnaryOp::Log, f64::ln, 2.0),
    (UnaryOp::Log1p, f64::ln_1p, 2.0),
    (UnaryOp::Log2, f64::log2, 3.0),
    (UnaryOp::Log10, f64::log10, 3.0),
    (UnaryOp::Tanh, f64::tanh, 4.0),
    (UnaryOp::Sin, f64::sin, 2.0),
    (UnaryOp::Cos, f64::cos, 2.0),
    (UnaryOp::Atan, f64::atan, 2.0),
    (UnaryOp::Erf, libm::erf, 3.0),
    (UnaryOp::Sqrt, f64::sqrt, 0.5),
    (UnaryOp::Round, f64::round_ties_even, 0.0),
];

#[test]
fn single_precision_functions() {
    let inputs = sweep(|bits| f32::from_bits((bits >> 32) as u32).into());
    let inputs: Vec<f32> = inputs.iter().map(|&x| x as f32).collect();
    for &(op, reference, bound) in FUNCTIONS {
        let results = apply(DType::F32, op, &inputs);
        let pairs = results.iter().flat_map(|got| got.iter().zip(&inputs));
        let errors = pairs.map(|(&got, &x)| (single_error(got, reference(x.into())), x.into()));
        assert_within(&format!("f32 {op:?}"), bound, errors);
    }
}

#[test]
fn double_precision_functions() {
    let inputs = sweep(f64::from_bits);
    for &(op, reference, bound) in FUNCTIONS {
        let results = apply(DType::F64, op, &inputs);
        let errors = results.iter().flat_map(|got| got.iter().zip(&inputs)).map(|(&got, &x)| {
            let expected = reference(x);
            (error(got, expected, expected, expected.abs().next_up() - expected.abs()), x)
        });
        assert_within(&format!("f64 {op:?}"), bound, errors);
    }
}

/// The operation on each pair of values, at each SIMD level.
fn apply_to_pairs<T: Pod + Send + Sync>(dtype: DType, op: BinaryOp, values: &[T]) -> Vec<Vec<T>> {
    let mut sketch = Sketch::new(&[values.len() as u64; 2], &[]);
    let input = sketch.input(dtype, values);
    let (a, b) = (sketch.load(input, 0, &[1, 0]), sketch.load(input, 0, &[0, 1]));
    let result = sketch.binary(op, a, b);
    sketch.store(result);
    sketch.run()
}

fn pairs<T: Copy, R>(values: &[T], f: impl Fn(T, T) -> R) -> Vec<R> {
    table(values.len() as u64, values.len() as u64, |i, j| f(values[i], values[j]))
}

#[test]
fn powers() {
    let values =
        special_values().map(|x| x as f32).chain(noise(300, 3).into_iter().map(|x| x * 30.0));
    let values: Vec<f32> = values.collect();
    let exact = pairs(&values, |base, exponent| f64::from(base).powf(exponent.into()));
    let results = apply_to_pairs(DType::F32, BinaryOp::Pow, &values);
    let pairs = results.iter().flat_map(|got| got.iter().zip(&exact));
    assert_within("f32 Pow", 0.501, pairs.map(|(&got, &exact)| (single_error(got, exact), exact)));
}

#[test]
fn double_precision_powers() {
    let spread = noise(300, 3).into_iter().map(f64::from).flat_map(|x| [x * 9.1, (x * 90.0).exp()]);
    let values = Vec::from_iter(special_values().chain(spread));
    let expected = pairs(&values, f64::powf);
    let results = apply_to_pairs(DType::F64, BinaryOp::Pow, &values);
    let errors = results.iter().flat_map(|got| got.iter().zip(&expected));
    let errors = errors.map(|(&got, &y)| (error(got, y, y, y.abs().next_up() - y.abs()), y));
    assert_within("f64 Pow", 1.0, errors);

    let whole = Vec::from_iter((0..100).map(f64::from));
    let exact = pairs(&whole, |base, exponent| (base as u64).checked_pow(exponent as u32));
    for got in apply_to_pairs(DType::F64, BinaryOp::Pow, &whole) {
        let held = got
            .iter()
            .zip(&exact)
            .filter_map(|(got, exact)| Some((got, exact.filter(|it| it >> 53 == 0)?)));
        held.for_each(|(&got, exact)| assert_eq!(got, exact as f64));
    }
}

#[test]
fn remainders_and_integer_quotients_are_exact() {
    let spread = noise(100, 9).into_iter().map(f64::from);
    let spread = spread
        .flat_map(|x| [(x * 40.0).exp(), -(x * 50.0).round() * 0.1, (x * 9.0).round().next_down()]);
    let doubles = Vec::from_iter(special_values().chain(spread));
    let singles = Vec::from_iter(doubles.iter().map(|&x| x as f32));
    let is_same = |got: f64, y: f64| got.to_bits() == y.to_bits() || (got.is_nan() && y.is_nan());
    for got in apply_to_pairs(DType::F64, BinaryOp::Rem, &doubles) {
        assert!(got.iter().zip(pairs(&doubles, |a, b| a % b)).all(|(&got, y)| is_same(got, y)));
    }
    for got in apply_to_pairs(DType::F32, BinaryOp::Rem, &singles) {
        let expected = pairs(&singles, |a, b| f64::from(a % b));
        assert!(got.iter().zip(expected).all(|(&got, y)| is_same(got.into(), y)));
    }

    let integers = Vec::from_iter(doubles.iter().map(|&x| x as i32).chain([
        i32::MAX - 1,
        i32::MAX / 3,
        1 << 30,
        49,
        49 * 43_826_196,
        49 * 43_826_196 - 1,
    ]));
    let quotients = pairs(&integers, |a, b| if b == 0 { 0 } else { a.wrapping_div(b) });
    let remainders = pairs(&integers, |a, b| a.checked_rem(b).unwrap_or(0));
    for (op, expected) in [(BinaryOp::Div, quotients), (BinaryOp::Rem, remainders)] {
        assert!(apply_to_pairs(DType::I32, op, &integers).iter().all(|got| *got == expected));
    }
}

/// Most lines have moderate values only, which AVX-512 multiplies by a reciprocal.
#[test]
fn division_by_one_number_is_correctly_rounded() {
    fn check<T: Pod + Send + Sync + std::ops::Div<Output = T> + Into<f64>>(
        dtype: DType,
        of: fn(f64) -> T,
    ) {
        let spread = |seed, reach: f64| {
            noise(1920, seed)
                .into_iter()
                .map(move |x| (f64::from(x) * reach).exp().copysign(f64::from(x * 1e4).sin()))
        };
        let mut dividends = Vec::from_iter(
            [1.0, 44.0, 90.0, 350.0, 740.0].into_iter().flat_map(|reach| spread(1, reach)),
        );
        (dividends[5], dividends[6]) = (0.0, -0.0);
        for special in special_values() {
            dividends.extend(spread(2, 1.0).take(191).chain([special]));
        }
        let near_powers = (1..20)
            .flat_map(|k| [f32::EPSILON.into(), f64::EPSILON].map(|ulp| 2.0 - f64::from(k) * ulp));
        let divisors = special_values().chain(near_powers).chain(spread(3, 25.0).take(80));
        let (dividends, divisors) =
            (Vec::from_iter(dividends.into_iter().map(of)), Vec::from_iter(divisors.map(of)));
        let (rows, columns) = (divisors.len() as u64, dividends.len() as u64);
        let mut sketch = Sketch::new(&[rows, columns], &[]);
        let inputs = [&dividends, &divisors].map(|values| sketch.input(dtype, values));
        let (x, y) = (sketch.load(inputs[0], 0, &[0, 1]), sketch.load(inputs[1], 0, &[1, 0]));
        let quotient = sketch.binary(BinaryOp::Div, x, y);
        sketch.store(quotient);
        let bits = |x: T| Some(x.into()).filter(|x: &f64| !x.is_nan()).map(f64::to_bits);
        let expected = table(rows, columns, |i, j| bits(dividends[j] / divisors[i]));
        for got in sketch.run::<T>() {
            assert!(got.into_iter().map(bits).eq(expected.iter().copied()), "{dtype}");
        }
    }
    check(DType::F32, |x| x as f32);
    check(DType::F64, |x| x);
}

/// AVX-512 refines an estimate, whose error repeats from each power of four to the next.
#[test]
fn square_roots_are_correctly_rounded() {
    let all_bits = (1f32.to_bits()..4f32.to_bits()).chain((0..=u32::MAX).step_by(4099));
    let values =
        Vec::from_iter(all_bits.map(f32::from_bits).chain(special_values().map(|x| x as f32)));
    let mut sketch = Sketch::new(&[values.len() as u64], &[]);
    let input = sketch.input(DType::F32, &values);
    let x = sketch.load(input, 0, &[1]);
    let root = sketch.unary(UnaryOp::Sqrt, x);
    sketch.store(root);
    let bits = |x: f32| (!x.is_nan()).then_some(x.to_bits());
    for got in sketch.run::<f32>() {
        assert!(got.into_iter().map(bits).eq(values.iter().map(|x| bits(x.sqrt()))));
    }
}

#[test]
fn log2_is_exact_for_powers_of_two() {
    let exponents: Vec<f32> = (-149..128).map(|e| e as f32).collect();
    let powers: Vec<f32> = exponents.iter().map(|&e| f64::from(e).exp2() as f32).collect();
    assert!(apply(DType::F32, UnaryOp::Log2, &powers).iter().all(|got| *got == exponents));
}

#[test]
fn the_end_of_a_line_gives_the_same_bits_as_the_rest() {
    for &(op, ..) in FUNCTIONS {
        for x in noise(8, 5) {
            for got in apply(DType::F32, op, &[3.0 * x.abs(); 127]) {
                assert!(got.iter().all(|y| y.to_bits() == got[0].to_bits()), "{op:?}");
            }
        }
    }
}

#[test]
fn a_special_value_does_not_change_the_bits_of_its_neighbours() {
    let mut values: Vec<f32> = noise(500, 7).iter().map(|x| 86.0 * x.abs() + 1e-3).collect();
    let ordinary = [UnaryOp::Exp, UnaryOp::Log].map(|op| (op, apply(DType::F32, op, &values)));
    values.push(f32::NAN);
    for (op, without) in ordinary {
        for (with, without) in apply(DType::F32, op, &values).iter().zip(without) {
            assert!(with[..500] == without && with[500].is_nan(), "{op:?}");
        }
    }
}
