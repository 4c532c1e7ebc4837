//! Samples the posterior of a logistic regression by Hamiltonian Monte Carlo, in 32 chains at once.

use warpweft::random::Generator;
use warpweft::{Tensor, compile, grad, stats};

const CHAINS: usize = 32;
const LEAPS: usize = 8;

fn main() -> warpweft::Result<()> {
    let mut random = Generator::new(1);
    let truth = Tensor::from([1.5f32, -2.0, 0.5, 0.0]);
    let x = random.normal([2000, 4]).eval()?;
    let y = random.uniform([2000]).less(x.matmul(&truth).sigmoid()).eval()?;

    // One for each chain: the likelihood, and a normal prior on each weight.
    let log_posterior = move |weights: &Tensor| {
        stats::bernoulli_logit_glm_lpmf(&y, &x, 0, weights)
            + stats::normal_logpdf(weights, 0, 5).sum(-1)
    };
    let transition = compile(move |[start, kick, step, chance]| {
        // The chains are independent, so the gradient of their sum is that of each.
        let force = grad(|weights: Tensor| log_posterior(&weights).sum(..));
        let energy =
            |at: &Tensor, momentum: &Tensor| momentum.square().sum(-1) / 2 - log_posterior(at);
        let (mut end, mut momentum) = (start.clone(), kick.clone());
        let mut push = force(end.clone()) * &step / 2;
        for _ in 0..LEAPS {
            momentum += &push;
            end += &momentum * &step;
            push = force(end.clone()) * &step / 2;
            momentum += &push;
        }
        let is_accepted = chance.log().less(energy(&start, &kick) - energy(&end, &momentum));
        [is_accepted.expand_dims(1).where_(end, start), is_accepted]
    });

    let mut weights = Tensor::zeros([CHAINS, 4]);
    let (mut draws, mut verdicts) = (Vec::new(), Vec::new());
    for round in 0..150 {
        // A step that varies keeps a path from returning to where it began.
        let step = random.uniform([CHAINS, 1]) * 0.03 + 0.01;
        let inputs = [weights, random.normal([CHAINS, 4]), step, random.uniform([CHAINS])];
        let [next, is_accepted] = transition.call(inputs);
        if round >= 50 {
            draws.push(next.clone());
            verdicts.push(is_accepted);
        }
        weights = next;
    }
    let (draws, accepted) = (Tensor::concat(draws, 0), Tensor::concat(verdicts, 0).mean(..));
    println!("accepted        {:.0}%", accepted.item::<f32>()? * 100.0);
    println!("true weights    {truth}");
    println!("posterior mean  {}", draws.mean(0).eval()?);
    println!("and deviation   {}", draws.std(0).eval()?);
    Ok(())
}
