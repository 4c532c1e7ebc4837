//! How complex values go through the planner.

use fastrand::Rng;
use warpweft::{Complex, Device, Result, Tensor, compile, eval, keep, s};

use super::{FUNCTIONS, I};
use crate::support::{Target, check_all};

/// Small whole numbers, on which arithmetic is exact.
fn whole_numbers(rng: &mut Rng, [rows, cols]: [usize; 2]) -> Tensor {
    let mut part = || f32::from(rng.i8(-2..=2));
    let values = (0..rows * cols).map(|_| Complex::new(part(), part()));
    Tensor::from_vec(values.collect(), [rows, cols])
}

on_every_device!(
    fn chains_are_one_kernel() {
        let rng = &mut Rng::with_seed(1);
        let (z, w) = (whole_numbers(rng, [20, 30]), whole_numbers(rng, [20, 30]));
        let mut chains = vec![
            ("arithmetic", (&z * w.conj() + I) / &w),
            ("views", (&z * &w).transpose().slice(s![..;-2]).exp()),
            ("a gather", z.take([3, 1], 0).abs()),
            ("a sum", (&z * &w).sum(1)),
            ("centred rows", &z - z.mean(keep(1))),
            ("a variance", z.var(1)),
        ];
        let functions =
            FUNCTIONS.iter().map(|(name, f)| (*name, f(&[z.clone(), w.clone()]).remove(0)));
        chains.extend(functions);
        check_all(chains, |(name, result)| {
            let plan = result.explain().unwrap();
            assert_eq!(plan.steps().len(), 1, "{name}");
        });
    }
);

#[test]
fn an_unused_part_is_not_computed() -> Result<()> {
    let x = Tensor::from([[1.0f32, 2.0], [3.0, 4.0]]);
    let plan = Tensor::complex(&x + 1, x.matmul(&x)).transpose().real().explain()?;
    assert!(!plan.to_string().contains("matmul"), "{plan}");
    Ok(())
}

on_every_device!(
    fn parts_stay_pinned_and_can_be_traced() -> Result<()> {
        let x = Tensor::from([1.0f32, 2.0]);
        let pinned =
            [Tensor::complex(-&x, x.to_device(&Device::cpu())), (&x * I).to_device(&Device::cpu())];
        for z in pinned {
            assert_eq!((z.flip(0).real() + 1).explain()?.steps()[0].backend, "cpu");
        }
        let turn = compile(|[z]: [Tensor; 1]| [(&z * I + 1).flip(0)]);
        let [turned] = turn.call([Tensor::complex(&x, 1)]);
        assert_eq!(turned.to_vec::<Complex<f32>>()?, [Complex::new(0.0, 2.0), Complex::I]);
        Ok(())
    }
);

/// A complex tensor, and its two parts as real tensors that no complex op has touched.
#[derive(Clone)]
struct Twin(Tensor, [Tensor; 2]);

impl Twin {
    fn new(rng: &mut Rng, dims: [usize; 2]) -> Twin {
        let z = whole_numbers(rng, dims);
        let values = z.to_vec::<Complex<f32>>().unwrap();
        let part =
            |of: fn(&Complex<f32>) -> f32| Tensor::from_vec(values.iter().map(of).collect(), dims);
        Twin(z, [part(|z| z.re), part(|z| z.im)])
    }

    fn with(&self, other: &Twin, linear: impl Fn(&Tensor, &Tensor) -> Tensor) -> Twin {
        let parts = [0, 1].map(|part| linear(&self.1[part], &other.1[part]));
        Twin(linear(&self.0, &other.0), parts)
    }

    fn times(&self, other: &Twin, product: fn(&Tensor, &Tensor) -> Tensor) -> Twin {
        let ([a, b], [c, d]) = (&self.1, &other.1);
        // Clipping keeps the numbers small.
        let parts =
            [product(a, c) - product(b, d), product(a, d) + product(b, c)].map(|x| x.clip(-9, 9));
        let z = product(&self.0, &other.0);
        Twin(Tensor::complex(z.real().clip(-9, 9), z.imag().clip(-9, 9)), parts)
    }
}

/// Makes one more square matrix of `side` from two others.
fn random_op(rng: &mut Rng, side: usize, a: &Twin, b: &Twin) -> Twin {
    let (axis, cut) = (rng.isize(0..2), rng.usize(..=side));
    match rng.u8(..11) {
        0 => a.with(b, |a, b| a - b.transpose()),
        1 => a.with(b, |a, _| a.flip(axis)),
        2 => a.with(b, |a, _| a.transpose().flatten().flip(0).reshape([side, side])),
        3 => a.with(b, |a, b| Tensor::concat([a.slice(s![cut..]), b.slice(s![..cut])], 0)),
        4 => {
            let picks = Tensor::from(Vec::from_iter((0..side).map(|_| rng.i32(0..side as i32))));
            a.with(b, |a, _| a.take(&picks, axis))
        }
        5 => a.with(b, |x, y| a.1[0].less(&b.1[1]).where_(x, y)),
        6 => a.times(b, |a, b| a * b),
        7 => a.times(b, |a, b| a.matmul(b)),
        8 => a.times(b, |a, b| a.sum(keep(0)) * b.sum(keep(1))),
        9 => Twin(Tensor::complex(a.0.imag(), b.0.real()), [a.1[1].clone(), b.1[0].clone()]),
        _ => Twin(a.0.eval().unwrap(), a.1.clone()),
    }
}

on_every_device!(
    fn random_graphs_agree_with_their_parts() {
        let count =
            if Target::current().hardware() == crate::reference::Hardware::Gpu { 12 } else { 400 };
        check_all(0..count, |seed| {
            let rng = &mut Rng::with_seed(seed);
            let side = [1, 2, 4, 7, 12, 67][rng.usize(..6)];
            let mut twins = Vec::from_iter((0..rng.u8(1..8)).map(|_| Twin::new(rng, [side, side])));
            for _ in 0..rng.u8(1..10) {
                let [a, b] = [2, twins.len()]
                    .map(|reach| twins.len() - 1 - rng.usize(..reach.min(twins.len())));
                twins.push(random_op(rng, side, &twins[a], &twins[b]));
            }
            let outputs = &twins[twins.len() - rng.usize(1..=twins.len().min(4))..];
            eval(outputs.iter().map(|twin| &twin.0)).unwrap();
            for Twin(z, parts) in outputs {
                let read = |part: &Tensor| {
                    warpweft::with_device(&Target::cpu_device(), || part.to_vec::<f32>())
                };
                let [real, imag] = parts.each_ref().map(|part| read(part).unwrap());
                let expected = real.into_iter().zip(imag).map(|(re, im)| Complex::new(re, im));
                assert!(
                    z.to_vec::<Complex<f32>>().unwrap().into_iter().eq(expected),
                    "seed {seed}"
                );
            }
        });
    }
);
