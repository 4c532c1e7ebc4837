//! A Gaussian process of 1,000 points in `f32`, beside JAX's values in `f64`.

use warpweft::{Result, Tensor, linalg, s, stats, value_and_grad};

fn fixture(name: &str) -> Result<Tensor> {
    Tensor::load(format!(
        "{}/tests/fixtures/gaussian_process/{name}.npy",
        env!("CARGO_MANIFEST_DIR")
    ))
}

/// The norm of the error, over that of the right value.
fn error(got: &Tensor, name: &str) -> Result<f64> {
    let (got, expected) = (got.to_vec::<f32>()?, fixture(name)?.to_vec::<f64>()?);
    assert_eq!(got.len(), expected.len());
    let errors = got.iter().zip(&expected).map(|(&got, expected)| f64::from(got) - expected);
    Ok(errors.fold(0.0, f64::hypot) / expected.iter().copied().fold(0.0, f64::hypot))
}

on_every_device!(
    fn the_likelihood_and_its_gradient_match_jax() -> Result<()> {
        let (x, y) = (fixture("x")?, fixture("y")?);
        let likelihood = |parameters: Tensor| {
            let [length, amplitude, noise] = [0, 1, 2].map(|at| parameters.slice(s![at]));
            let squares = (x.expand_dims(1) - &x).square().sum(-1);
            let signal = amplitude.square() * (squares / (length.square() * -2)).exp();
            let factor = linalg::cholesky(&(signal + Tensor::eye(1000) * noise));
            stats::multi_normal_cholesky_lpdf(&y, 0, &factor)
        };
        let (value, gradient) = value_and_grad(likelihood)(fixture("parameters")?);
        warpweft::eval([&value, &gradient])?;
        let errors = [error(&value, "likelihood")?, error(&gradient, "gradient")?];
        println!("relative errors: {errors:?}");
        assert!(errors.iter().all(|&error| error < 1e-3), "{errors:?}");
        Ok(())
    }
);
