//! How factorisations are dispatched. The integration suite checks their results.

use warpweft_core::DType;
use warpweft_core::kernel::{Binding, Step};
use warpweft_core::routine::{Call, Linalg, Problem, Routine};
use warpweft_shaders::{Job, Target, generate};

fn job(problem: Problem, shape: [u64; 3]) -> Result<Job, String> {
    job_on(&Target::BASELINE, problem, shape)
}

fn job_on(
    target: &Target,
    problem: Problem,
    [batch, rows, columns]: [u64; 3],
) -> Result<Job, String> {
    let linalg = Linalg { batch, rows, columns, problem };
    let binding = |each: u64| Binding { dtype: DType::F32, len: batch * each };
    let output = binding(linalg.results());
    let mut inputs = vec![binding(rows * columns)];
    inputs.extend(matches!(problem, Problem::TriangularSolve { .. }).then_some(output));
    let call = Call { routine: Routine::Linalg(linalg), inputs, output };
    generate(&Step::Routine(call), target)
}

/// Each problem on a square matrix, with the most dispatches that 1024 rows may take.
fn problems(size: u64) -> [(Problem, usize); 9] {
    let solve = |right_sides| Problem::TriangularSolve {
        right_sides,
        is_lower: false,
        is_unit: false,
        is_transposed: false,
    };
    [
        (Problem::Cholesky, 95),
        (solve(1), 33),
        (solve(size), 64),
        (Problem::Lu, 129),
        (Problem::Qr { q_columns: size }, 281),
        (Problem::Eigh { has_vectors: false }, 1026),
        (Problem::Eigh { has_vectors: true }, 1178),
        (Problem::Svd { has_vectors: false }, 2050),
        (Problem::Svd { has_vectors: true }, 2309),
    ]
}

#[test]
fn a_batch_of_small_matrices_is_one_dispatch() {
    for size in [1, 3, 32] {
        for (problem, _) in problems(size) {
            let dispatches = job(problem, [10_000, size, size]).unwrap().dispatches;
            assert_eq!(dispatches.len(), 1, "{problem:?} of size {size}");
        }
    }
}

#[test]
fn large_matrices_share_their_shaders_and_take_few_dispatches() {
    for ((problem, most), (smaller, _)) in problems(1024).into_iter().zip(problems(33)) {
        let large = job(problem, [1, 1024, 1024]).unwrap();
        assert!(large.dispatches.len() <= most, "{problem:?} took {}", large.dispatches.len());
        assert!(large.shaders == job(smaller, [3, 33, 33]).unwrap().shaders, "{problem:?}");
    }
}

#[test]
fn lu_names_its_limit_on_rows() {
    job(Problem::Lu, [1, 1 << 20, 16]).unwrap();
    assert_eq!(
        job(Problem::Lu, [1, (1 << 20) + 1, 2]).unwrap_err(),
        "1048577 rows are over the limit of 1048576 for an LU factorisation"
    );
}

#[test]
fn eigh_and_svd_name_their_limit_on_rows() {
    for problem in [Problem::Eigh { has_vectors: false }, Problem::Svd { has_vectors: false }] {
        let roomy = Target { binding_bytes: 1 << 31, ..Target::BASELINE };
        job_on(&roomy, problem, [1, 8192, 8192]).unwrap();
        assert_eq!(
            job_on(&roomy, problem, [1, 8193, 8193]).unwrap_err(),
            "8193 rows are over the limit of 8192 for eigh and svd"
        );
    }
}
