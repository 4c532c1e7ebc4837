//! Random numbers from explicit keys, with the same bits on every backend.
//!
//! A draw is a function of a [`Key`] and each element's position. So it takes no memory, fuses with
//! the work around it, and gives the same values whenever the key is the same. Split a key for each
//! draw, or let a [`Generator`] do that.
//!
//! ```
//! use warpweft::random::{self, Key};
//!
//! let [x, y] = Key::new(7).split().map(|key| random::uniform(&key, [1 << 16]));
//! let pi = (x.square() + y.square()).less(1).mean(..) * 4;
//! assert!((pi.item::<f32>()? - std::f32::consts::PI).abs() < 0.03);
//! # Ok::<(), warpweft::Error>(())
//! ```
//!
//! The generator is Philox4x32-10, which is not for cryptography.

mod floats;
mod generator;
mod integers;
mod key;
mod sampling;

pub use floats::{NormalOptions, UniformOptions, normal, normal_with, uniform, uniform_with};
pub use generator::Generator;
pub use integers::{IntegersOptions, bernoulli, bits, bits_with, integers, integers_with};
pub use key::Key;
pub use sampling::{ChoiceOptions, choice, choice_with, permutation, shuffle};
