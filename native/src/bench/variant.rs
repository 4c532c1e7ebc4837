//! How a workload may differ from its plain case, and the sizes and inputs that follow.

use std::ops::Range;

use clap::Args;
use warpweft::{Complex, DType, Element, Tensor, s};

const SCALES: std::ops::RangeInclusive<f64> = 0.01..=64.0;

#[derive(Args, Clone, Copy)]
pub struct Variant {
    /// Multiplies each workload's work, by 0.01 to 64. At 64 it needs 12 GB of memory
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = scale)]
    pub scale: f64,
    /// Makes every length odd, and a little shorter
    #[arg(long)]
    odd: bool,
    /// Reads each matrix through a transpose, and each vector as a column of a matrix
    #[arg(long)]
    pub transposed: bool,
    /// Computes in double precision
    #[arg(long = "f64")]
    pub double: bool,
}

fn scale(text: &str) -> Result<f64, String> {
    let scale = text.parse().ok().filter(|scale| SCALES.contains(scale));
    scale.ok_or_else(|| format!("expected a number from {} to {}", SCALES.start(), SCALES.end()))
}

impl Variant {
    /// The length of an axis that does not scale.
    pub fn fixed(self, plain: usize) -> usize {
        if self.odd { plain.saturating_sub(3) | 1 } else { plain }
    }

    /// The length of an axis, when the work grows as a `power` of it.
    pub fn scaled(self, plain: usize, power: u8) -> usize {
        self.fixed((plain as f64 * self.scale.powf(f64::from(power).recip())).round() as usize)
    }

    /// Random values that use every bit of the element type, and no more.
    pub fn uniform(self, seed: u64, count: usize, range: Range<f64>) -> Vec<f64> {
        let (mut generator, width) = (fastrand::Rng::with_seed(seed), range.end - range.start);
        let mut values = vec![0.0; count];
        values.fill_with(|| {
            let value = range.start + generator.f64() * width;
            if self.double { value } else { f64::from(value as f32) }
        });
        values
    }

    /// A random input, and its values in row-major order.
    pub fn input(self, seed: u64, shape: &[usize], range: Range<f64>) -> (Input, Vec<f64>) {
        let values = self.uniform(seed, shape.iter().product(), range);
        (self.floats(&values, shape), values)
    }

    pub fn complex_input(self, seed: u64, shape: &[usize]) -> (Input, Vec<Complex<f64>>) {
        let parts = self.uniform(seed, 2 * shape.iter().product::<usize>(), -1.0..1.0);
        let values = Vec::from_iter(parts.chunks(2).map(|part| Complex::new(part[0], part[1])));
        let input = if self.double {
            self.store(values.clone(), shape)
        } else {
            let narrow = |z: &Complex<f64>| Complex::new(z.re as f32, z.im as f32);
            self.store(values.iter().map(narrow).collect(), shape)
        };
        (input, values)
    }

    pub fn floats(self, values: &[f64], shape: &[usize]) -> Input {
        if self.double {
            self.store(values.to_vec(), shape)
        } else {
            self.store(values.iter().map(|&value| value as f32).collect(), shape)
        }
    }

    /// An input that reads as these row-major `values`.
    pub fn store<T: Element>(self, values: Vec<T>, shape: &[usize]) -> Input {
        let plain = Tensor::from_vec(values, shape);
        let (stored, view) = match shape {
            _ if !self.transposed => return Input { stored: plain, view: View::Whole },
            [_] => (Tensor::stack([&plain, &plain], 1), View::Column),
            _ => (plain.transpose(), View::Transpose),
        };
        // Through the host, so that no view of `plain` can stand in for the copy.
        let values = stored.to_vec::<T>().and_then(|values| Ok((values, stored.shape()?)));
        let stored =
            values.map_or_else(Tensor::from, |(all, shape)| Tensor::from_vec(all, &*shape));
        Input { stored, view }
    }
}

/// How a call reads a stored array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Whole,
    Transpose,
    /// The first column of two.
    Column,
}

impl View {
    pub fn of(self, stored: &Tensor) -> Tensor {
        match self {
            View::Whole => stored.clone(),
            View::Transpose => stored.transpose(),
            View::Column => stored.slice(s![.., 0]),
        }
    }
}

/// Each call takes its view afresh, since one that is used again would be stored.
#[derive(Clone)]
pub struct Input {
    pub stored: Tensor,
    pub view: View,
}

impl Input {
    pub fn astype(self, dtype: DType) -> Input {
        self.changed(|stored| stored.astype(dtype))
    }

    pub fn lower_triangle(self) -> Input {
        let is_transposed = self.view == View::Transpose;
        self.changed(|stored| if is_transposed { stored.triu(0) } else { stored.tril(0) })
    }

    fn changed(self, change: impl FnOnce(&Tensor) -> Tensor) -> Input {
        Input { stored: change(&self.stored).eval().unwrap_or_else(Tensor::from), ..self }
    }
}
