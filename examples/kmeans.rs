//! Finds three clusters of points by k-means.

use warpweft::random::{ChoiceOptions, Generator};
use warpweft::{Tensor, compile};

fn main() -> warpweft::Result<()> {
    let (count, clusters) = (100_000, 3);
    let mut random = Generator::new(1);
    let truth = Tensor::from([[0.0f32, 0.0], [8.0, 2.0], [3.0, 9.0]]);
    let points = (random.choice(&truth, [count]) + random.normal([count, 2])).eval()?;

    let step = compile(move |[points, centres]| {
        let nearest = (points.expand_dims(1) - centres).square().sum(-1).argmin(1);
        let sizes = nearest.bincount(clusters).maximum(1).expand_dims(1);
        [points.segment_sum(nearest, clusters) / sizes]
    });
    let mut centres = random.choice_with(&points, [clusters], ChoiceOptions::new().replace(false));
    for _ in 0..20 {
        [centres] = step.call([&points, &centres]);
    }
    println!("The points lie around\n{truth}\nand k-means finds\n{}", centres.eval()?);
    Ok(())
}
