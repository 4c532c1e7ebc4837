//! Unique values, membership and operations on sets.

use std::collections::BTreeMap;

use warpweft::{DType, Result, Tensor};

use crate::support::{assert_exact, check_cases};

on_every_device!(
    fn results_are_numpys() {
        check_cases(
            "sets",
            &[
                ("unique_values", |x| vec![x[0].unique_values().wait().unwrap()]),
                ("unique_counts", |x| {
                    let unique = x[0].unique_counts().wait().unwrap();
                    vec![unique.values, unique.counts]
                }),
                ("unique_inverse", |x| {
                    let unique = x[0].unique_inverse().wait().unwrap();
                    vec![unique.values, unique.inverse_indices]
                }),
                ("unique_all", |x| {
                    let unique = x[0].unique_all().wait().unwrap();
                    vec![unique.values, unique.indices, unique.inverse_indices, unique.counts]
                }),
                ("isin", |x| vec![x[0].isin(&x[1])]),
                ("union1d", |x| vec![x[0].union1d(&x[1]).wait().unwrap()]),
                ("intersect1d", |x| vec![x[0].intersect1d(&x[1]).wait().unwrap()]),
                ("setdiff1d", |x| vec![x[0].setdiff1d(&x[1]).wait().unwrap()]),
            ],
        );
    }
);

on_every_device!(
    fn many_values_are_counted_and_rebuilt() -> Result<()> {
        let mut random = fastrand::Rng::with_seed(1);
        let values = Vec::from_iter((0..20_011).map(|_| random.i64(-3000..3000) << 25));
        let mut seen = BTreeMap::new();
        for (at, &value) in (0..).zip(&values) {
            seen.entry(value).or_insert((at, 0)).1 += 1;
        }
        let (firsts, counts): (Vec<i32>, Vec<i32>) = seen.values().copied().unzip();

        let unique = Tensor::from_slice(&values, [values.len()]).unique_all().wait()?;
        assert_exact("values", &unique.values, &Vec::from_iter(seen.into_keys()));
        assert_exact("indices", &unique.indices, &firsts);
        assert_exact("counts", &unique.counts, &counts);
        assert_exact("inverse", &unique.values.take(unique.inverse_indices, 0), &values);
        Ok(())
    }
);

on_every_device!(
    fn subnormals_differ_and_the_first_zero_is_kept() -> Result<()> {
        let tiny = f32::from_bits(1);
        let x = Tensor::from([tiny, -0.0, -tiny, 0.0, tiny]);
        assert_exact("unique", &x.unique_values().wait()?, &[-tiny, -0.0, tiny]);
        assert_exact("isin", &x.isin([0.0f32]), &[false, true, false, true, false]);
        Ok(())
    }
);

#[test]
fn bad_arguments_are_refused() {
    let (x, z) = (Tensor::ones([3]), Tensor::ones([3]).astype(DType::Complex64));
    let or_error = |result: Result<Tensor>| result.unwrap_or_else(Tensor::from);
    refusals! {
        x.isin(&z) => "isin", "a real type";
        or_error(z.unique_values().wait()) => "unique_values", "a real type";
        or_error(z.unique_all().wait().map(|it| it.counts)) => "unique_all", "a real type";
        or_error(x.union1d(&z).wait()) => "union1d", "a real type";
        or_error(x.setdiff1d(&z).wait()) => "setdiff1d", "a real type";
    }
}
