//! A large matrix that is read by its rows and then summed across them is read once.

use warpweft::{
    Backend, DType, Device, DeviceOptions, Result, Tensor, explain, keep, s, stats, value_and_grad,
    with_device,
};

use crate::support::{Target, check_all};

const ROWS: usize = 33_001;
const COLUMNS: usize = 64;

/// Small whole numbers, whose sums are exact in any order.
fn whole(seed: u64, shape: &[usize]) -> Tensor {
    let mut generator = fastrand::Rng::with_seed(seed);
    let values = (0..shape.iter().product()).map(|_| f32::from(generator.i8(-1..=1)));
    Tensor::from_vec(values.collect(), shape)
}

/// It applies `cut` to what lies between the two reads of the matrix.
type Chain = fn(&Tensor, &dyn Fn(Tensor) -> Tensor) -> Vec<Tensor>;

fn by_rows(x: &Tensor) -> Tensor {
    x.matmul(whole(2, &[COLUMNS]))
}

const IN_STRANDS: &[(&str, Chain)] = &[
    ("normal equations", |x, cut| vec![x.transpose().matmul(cut(by_rows(x)))]),
    ("the matrix on the right", |x, cut| vec![cut(by_rows(x)).matmul(x)]),
    ("an epilogue", |x, cut| vec![cut(by_rows(x)).matmul(x) * 2 + whole(3, &[COLUMNS])]),
    ("doubles", |x, cut| {
        let x = x.astype(DType::F64).eval().unwrap();
        vec![cut(by_rows(&x)).matmul(&x)]
    }),
    ("broadcasts", |x, cut| vec![(x * cut(x.sum(keep(1)))).sum(0)]),
    ("several columns", |x, cut| {
        let scores = cut(x.matmul(whole(2, &[COLUMNS, 3])));
        vec![x.transpose().matmul(&scores - scores.max(keep(1)))]
    }),
    ("other results", |x, cut| {
        let scores = cut(by_rows(x));
        vec![scores.max(0) - 1, scores.sum(0), scores.abs(), scores.abs().matmul(x)]
    }),
    ("positions", |x, cut| vec![(cut(by_rows(x)) + Tensor::arange(ROWS) % 3).matmul(x)]),
];

const WHOLE: &[(&str, Chain)] = &[
    ("rows that meet", |x, cut| vec![cut(by_rows(x)).flip(0).matmul(x)]),
    ("neighbouring rows", |x, cut| {
        let scores = cut(by_rows(x));
        vec![(scores.slice(s![1..]) - scores.slice(s![..-1])).matmul(x.slice(s![1..]))]
    }),
    ("a sum that the rows need", |x, cut| {
        let scores = cut(by_rows(x));
        vec![(&scores - scores.max(0)).matmul(x)]
    }),
    ("a position", |x, cut| vec![(x * cut(x.sum(keep(1)))).argmax(0)]),
    ("a routine", |x, cut| vec![cut(by_rows(x)).sort(0).matmul(x)]),
];

#[test]
fn strands_give_what_separate_plans_do() {
    let x = whole(1, &[ROWS, COLUMNS]);
    let transposed = whole(1, &[COLUMNS, ROWS]).transpose();
    let cases = [(IN_STRANDS, true), (WHOLE, false)];
    let cases = cases.iter().flat_map(|&(cases, is_cut)| cases.iter().map(move |it| (it, is_cut)));
    check_all(
        cases.map(|(&(name, chain), is_cut)| (name, chain, is_cut)),
        |(name, chain, is_cut)| {
            Target::Cpu.run(|| {
                for x in [&x, &transposed] {
                    let (joined, apart) = (chain(x, &|it| it), chain(x, &|it| it.eval().unwrap()));
                    let plan = explain(&joined)?;
                    assert_eq!(plan.steps().len() > 16, is_cut, "{name}: {plan}");
                    warpweft::eval(&joined)?;
                    for (joined, apart) in joined.iter().zip(&apart) {
                        assert!(joined.equal(apart).all(..).item::<bool>()?, "{name}");
                    }
                }
                Ok(())
            });
        },
    );
}

#[test]
fn a_regression_has_the_same_bits_on_any_number_of_threads() -> Result<()> {
    let (x, y) = (whole(1, &[ROWS, COLUMNS]), whole(2, &[ROWS]).abs().eval()?);
    let beta = (whole(3, &[COLUMNS]) / 7).eval()?;
    let fit = |threads: usize| {
        let likelihood = |beta: Tensor| stats::bernoulli_logit_glm_lpmf(&y, &x, 0, beta);
        with_device(
            &Device::open_with(Backend::Cpu, DeviceOptions::new().threads(threads))?,
            || {
                let results = <[Tensor; 2]>::from(value_and_grad(likelihood)(beta.clone()));
                assert!(explain(&results)?.steps().len() > 16);
                warpweft::eval(&results)?;
                results.iter().map(Tensor::to_bytes).collect::<Result<Vec<_>>>()
            },
        )
    };
    assert_eq!(fit(1)?, fit(3)?);
    Ok(())
}

#[test]
fn a_matrix_that_is_small_or_is_read_by_rows_twice_stays_whole() {
    Target::Cpu.run(|| {
        let (square, small) = (whole(1, &[1500, 1500]), whole(1, &[ROWS / 2, COLUMNS]));
        let row = square.matmul(whole(2, &[1500]));
        assert_eq!(square.matmul(&row).explain()?.steps().len(), 2);
        assert!(row.matmul(&square).explain()?.steps().len() > 16);
        assert_eq!(by_rows(&small).matmul(&small).explain()?.steps().len(), 2);
        Ok(())
    });
}
