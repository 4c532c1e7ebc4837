//! Estimates π from random points in a square. No point is ever stored.

use warpweft::random::{self, Key};

fn main() -> warpweft::Result<()> {
    let samples = 1 << 26;
    let [x, y] = Key::new(0).split().map(|key| random::uniform(&key, [samples]));
    let inside: i32 = (x.square() + y.square()).less(1).sum(..).item()?;
    println!("π is about {:.4}", 4.0 * f64::from(inside) / samples as f64);
    Ok(())
}
