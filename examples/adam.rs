//! Trains a small network with Adam to tell the inside of a circle from the outside.

use warpweft::random::Generator;
use warpweft::{Compiled, Tensor, nn, value_and_grad};

fn logits(layers: &[Tensor], points: &Tensor) -> Tensor {
    let hidden = (points.matmul(&layers[0]) + &layers[1]).tanh();
    hidden.matmul(&layers[2]) + &layers[3]
}

fn main() -> warpweft::Result<()> {
    let mut random = Generator::new(1);
    let points = random.normal([1024, 2]).eval()?;
    let is_inside = points.square().sum(-1).less(1.4);
    let layers = [random.normal([2, 16]), Tensor::zeros([16]), random.normal([16]), 0f32.into()];
    let count = layers.len();

    // The state is the layers, the running means of their gradients and of the squares of
    // those, the number of steps, and the latest loss.
    let (inputs, labels) = (points.clone(), is_inside.clone());
    let step = Compiled::new(move |state| {
        let loss_of = |layers: Vec<Tensor>| {
            nn::binary_cross_entropy_with_logits(logits(&layers, &inputs), &labels)
        };
        let (loss, gradients) = value_and_grad(loss_of)(state[..count].to_vec());
        let mut next = state.to_vec();
        let steps = &state[3 * count] + 1;
        let unbiased = |mean: &Tensor, decay: f32| mean / (1 - Tensor::from(decay).pow(&steps));
        for (at, gradient) in gradients.iter().enumerate() {
            let mean = &state[count + at] * 0.9 + gradient * 0.1;
            let square = &state[2 * count + at] * 0.999 + gradient.square() * 0.001;
            next[at] -= unbiased(&mean, 0.9) / (unbiased(&square, 0.999).sqrt() + 1e-8) * 0.03;
            (next[count + at], next[2 * count + at]) = (mean, square);
        }
        (next[3 * count], next[3 * count + 1]) = (steps, loss);
        Ok(next)
    });

    let zeros = layers.each_ref().map(Tensor::zeros_like);
    let mut state = [&layers[..], &zeros, &zeros, &[0f32.into(), 0f32.into()]].concat();
    for round in 1..=300 {
        state = step.try_call(state)?;
        if round % 100 == 0 {
            println!("step {round}: loss {:.4}", state[3 * count + 1].item::<f32>()?);
        }
    }
    let is_right = logits(&state, &points).greater(0).equal(is_inside);
    println!(
        "{:.1}% of the points are on the right side",
        is_right.mean(..).item::<f32>()? * 100.0
    );
    Ok(())
}
