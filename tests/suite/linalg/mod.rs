//! Linear algebra: residuals scaled as LAPACK's tests scale them, NumPy's results, and errors.

mod edges;
mod factorisations;
mod numpy;
mod ratios;
mod samples;
mod solves;
