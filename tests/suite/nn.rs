//! Neural-network layers against NumPy and SciPy, their fusion, and their errors.

use warpweft::nn::*;
use warpweft::{DType, ErrorKind, Tensor};

use crate::support::{Case, Target, assert_exact, check_all, check_cases};

fn ceil() -> PoolOptions {
    PoolOptions::new().stride(2).padding(1).ceil_mode(true)
}

fn dilated() -> PoolOptions {
    ceil().stride(3).dilation(2)
}

fn grouped() -> ConvOptions {
    ConvOptions::new().dilation([1, 2]).groups(2)
}

fn same() -> ConvOptions {
    ConvOptions::new().stride(2).padding(Padding::Same)
}

fn attend(x: &[Tensor], options: AttentionOptions) -> Tensor {
    scaled_dot_product_attention_with(&x[0], &x[1], &x[2], options)
}

fn weighted(x: &[Tensor]) -> NormOptions {
    NormOptions::new().weight(&x[1]).epsilon(0.5)
}

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("relu", |x| vec![relu(&x[0])]),
    ("leaky_relu", |x| vec![leaky_relu(&x[0], 0.2)]),
    ("elu", |x| vec![elu(&x[0], 0.5)]),
    ("selu", |x| vec![selu(&x[0])]),
    ("gelu", |x| vec![gelu(&x[0])]),
    ("gelu_tanh", |x| vec![gelu_tanh(&x[0])]),
    ("silu", |x| vec![silu(&x[0])]),
    ("softplus", |x| vec![softplus(&x[0])]),
    ("log_sigmoid", |x| vec![log_sigmoid(&x[0])]),
    ("mish", |x| vec![mish(&x[0])]),
    ("hard_sigmoid", |x| vec![hard_sigmoid(&x[0])]),
    ("hard_swish", |x| vec![hard_swish(&x[0])]),
    ("glu", |x| vec![glu(&x[0], 1)]),
    ("log_softmax", |x| vec![log_softmax(&x[0], -1)]),
    ("layer_norm", |x| vec![layer_norm(&x[0], -1)]),
    ("layer_norm_options", |x| vec![layer_norm_with(&x[0], [1, 2], weighted(x).bias(&x[2]))]),
    ("rms_norm", |x| vec![rms_norm(&x[0], -1)]),
    ("rms_norm_options", |x| vec![rms_norm_with(&x[0], [1, 2], weighted(x))]),
    ("conv", |x| vec![conv(&x[0], &x[1])]),
    ("conv_options", |x| vec![conv_with(&x[0], &x[1], grouped().stride([2, 1]).padding([(1, 2), (0, 1)]).bias(&x[2]))]),
    ("conv_same", |x| vec![conv_with(&x[0], &x[1], same())]),
    ("conv_transpose", |x| vec![conv_transpose_with(&x[0], &x[1], ConvOptions::new().stride(2))]),
    ("conv_transpose_options", |x| vec![conv_transpose_with(&x[0], &x[1], grouped().stride([2, 3]).padding([1, 2]).output_padding(1))]),
    ("conv_transpose_same", |x| vec![conv_transpose_with(&x[0], &x[1], same())]),
    ("max_pool", |x| vec![max_pool(&x[0], 2)]),
    ("max_pool_ceil", |x| vec![max_pool_with(&x[0], 3, ceil())]),
    ("max_pool_dilated", |x| vec![max_pool_with(&x[0], 2, dilated())]),
    ("avg_pool", |x| vec![avg_pool(&x[0], 2)]),
    ("avg_pool_ceil", |x| vec![avg_pool_with(&x[0], 3, ceil())]),
    ("avg_pool_inside", |x| vec![avg_pool_with(&x[0], 2, dilated().count_include_pad(false))]),
    ("attention", |x| vec![scaled_dot_product_attention(&x[0], &x[1], &x[2])]),
    ("attention_causal", |x| vec![attend(x, AttentionOptions::new().is_causal(true).scale(0.5))]),
    ("attention_masked", |x| vec![attend(x, AttentionOptions::new().mask(&x[3]))]),
    ("one_hot", |x| vec![one_hot(&x[0], 3)]),
    ("cross_entropy", |x| vec![cross_entropy(&x[0], &x[1])]),
    ("cross_entropy_each", |x| vec![cross_entropy_with(&x[0], &x[1], CrossEntropyOptions::from(Reduction::None).axis(1))]),
    ("cross_entropy_probabilities", |x| vec![cross_entropy_with(&x[0], &x[1], Reduction::Sum)]),
    ("binary_cross_entropy", |x| vec![binary_cross_entropy_with_logits(&x[0], &x[1])]),
    ("binary_cross_entropy_each", |x| vec![binary_cross_entropy_with_logits_with(&x[0], &x[1], Reduction::None)]),
];

on_every_device!(
    fn agrees_with_numpy() {
        check_cases("nn", CASES);
    }
);

on_every_device!(
    fn a_label_out_of_range_is_an_error() {
        check_all([3, -1, -3, -100, i32::MIN], |label| {
            let error = cross_entropy(data(&[2, 3]), [0, label]).item::<f32>().unwrap_err();
            assert_eq!(error.op(), Some("cross_entropy"));
            assert_eq!(*error.kind(), ErrorKind::Index { index: label.into(), length: 3 });
        });
    }
);

on_every_device!(
    fn steps_that_are_never_taken_may_be_huge() {
        let x = Tensor::from([[[2.0f32, 3.0]]]);
        let far = ConvOptions::new().stride(usize::MAX).dilation(usize::MAX);
        assert_exact("conv", &conv_with(&x, [[[5.0f32]]], far), &[10.0f32]);
        assert_exact(
            "max_pool",
            &max_pool_with(&x, 2, PoolOptions::new().stride(usize::MAX)),
            &[3.0f32],
        );
    }
);

fn data(dims: &[usize]) -> Tensor {
    Tensor::from_vec(vec![1.0f32; dims.iter().product()], dims)
}

#[test]
fn layers_take_few_steps() {
    Target::Cpu.run(|| {
        let (x, row, image) = (data(&[2, 4, 32, 64]), data(&[64]), data(&[2, 4, 9, 9]));
        let affine = || NormOptions::new().weight(&row).bias(&row);
        let causal = AttentionOptions::new().is_causal(true);
        let shared = data(&[2, 2, 32, 64]);
        let rows = [
            ("layer_norm", layer_norm_with(&x, -1, affine()), 1),
            ("rms_norm", rms_norm_with(&x, -1, affine()), 1),
            ("log_softmax", log_softmax(&x, -1), 1),
            ("conv and gelu", gelu(conv_with(&x, data(&[4, 4, 3, 3]), same())), 1),
            (
                "conv_transpose and silu",
                silu(conv_transpose_with(&x, data(&[4, 4, 3, 3]), same())),
                1,
            ),
            ("attention", attend(&[x.clone(), shared.clone(), shared], causal), 3),
            ("max_pool", max_pool(&image, 3), 1),
            ("avg_pool over everything", avg_pool(&image, 9), 1),
        ];
        check_all(rows, |(name, result, steps)| {
            let plan = result.explain().unwrap();
            assert_eq!(plan.steps().len(), steps, "{name}:\n{plan}");
        });
    });
}

#[test]
#[rustfmt::skip]
fn bad_arguments_are_named() {
    let (x, w, plain, pool) = (data(&[1, 4, 5]), data(&[6, 4, 3]), ConvOptions::new, PoolOptions::new);
    let (rows, complex) = (data(&[2, 3]), data(&[1, 1, 4]).astype(DType::Complex64));
    let qkv = |key: &[usize], value: &[usize]| scaled_dot_product_attention(data(&[4, 2, 3]), data(key), data(value));
    let masked = |mask| attend(&[rows.clone(), rows.clone(), rows.clone()], AttentionOptions::new().mask(mask));
    let table = [
        ("conv", conv_with(&rows, &w, plain()), "1 to 3 spatial axes"),
        ("conv", conv_with(&x, &rows, plain()), "weights with 3 axes"),
        ("conv", conv_with(&x, data(&[6, 4, 0]), plain()), "at least one tap"),
        ("conv", conv_with(&x, &w, plain().groups(2)), "weights of length 2 on axis 1"),
        ("conv", conv_with(&x, &w, plain().groups(0)), "`groups` is 0"),
        ("conv", conv_with(&x, data(&[6, 1, 3]), plain().groups(4)), "the number of filters"),
        ("conv", conv_with(&x, &w, plain().stride(0)), "`stride` is 0"),
        ("conv", conv_with(&x, &w, plain().dilation([1, 1])), "`dilation` is [1, 1]"),
        ("conv", conv_with(&x, &w, plain().dilation(3)), "a window of 7 to fit axis 2"),
        ("conv", conv_with(&x, &w, plain().padding(usize::MAX)), "at most 2^59"),
        ("conv", conv_with(&x, &w, plain().bias(data(&[4]))), "a bias of shape [6]"),
        ("conv", conv_with(&x, &w, plain().output_padding(1)), "`output_padding`"),
        ("conv_transpose", conv_transpose(&x, &w), "weights of length 4 on axis 0"),
        ("conv_transpose", conv_transpose_with(&x, data(&[4, 1, 3]), plain().padding(4)), "`padding` is (4, 4)"),
        ("conv_transpose", conv_transpose_with(&x, data(&[4, 1, 3]), plain().stride(usize::MAX)), "at most 2^59"),
        ("max_pool", max_pool(&x, 0), "`window` is 0"),
        ("max_pool", max_pool(&complex, 2), "a real type"),
        ("avg_pool", avg_pool(&x, 6), "a window of 6"),
        ("avg_pool", avg_pool_with(&x, 2, pool().padding([1, 1])), "`padding`"),
        ("relu", relu(&complex), "a real type"),
        ("glu", glu(&rows, -1), "an even length on axis 1"),
        ("log_softmax", log_softmax(&rows, 2), "axis 2"),
        ("layer_norm", layer_norm_with(&rows, -1, NormOptions::new().weight(data(&[2]))), "cannot broadcast [2] to [2, 3]"),
        ("rms_norm", rms_norm_with(&rows, -1, NormOptions::new().epsilon(-1.0)), "`epsilon` is -1"),
        ("scaled_dot_product_attention", qkv(&[5, 2], &[5, 2]), "the queries' 3 features"),
        ("scaled_dot_product_attention", qkv(&[5, 3], &[4, 3]), "each of the 5 keys"),
        ("scaled_dot_product_attention", qkv(&[3, 5, 3], &[3, 5, 3]), "heads that divide"),
        ("scaled_dot_product_attention", masked(Tensor::from([1, 0])), "a mask of booleans or floats"),
        ("scaled_dot_product_attention", masked(data(&[3])), "cannot broadcast [3] to [2, 2]"),
        ("one_hot", one_hot(&rows, 3), "integer labels"),
        ("cross_entropy", cross_entropy(&rows, [0, 1, 2]), "labels of the shape [2]"),
        ("cross_entropy", cross_entropy(&rows, data(&[3])), "probabilities of the logits' shape"),
        ("cross_entropy", cross_entropy(data(&[2, 0]), [0, 0]), "at least one class"),
        ("binary_cross_entropy_with_logits", binary_cross_entropy_with_logits(&rows, data(&[2, 1])), "targets of the logits' shape"),
    ];
    check_all(table, |(op, result, part)| {
        let error = result.error().unwrap_or_else(|| panic!("{op} accepted it: {part}"));
        assert_eq!((error.op(), error.location().map(|it| it.file())), (Some(op), Some(file!())), "{error}");
        assert!(error.to_string().contains(part), "{error}");
    });
}
