"""The peers' forms of each workload in `native/src/bench/workloads.rs`, and its target."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import scipy.fft
import scipy.linalg

# NumPy or jax.numpy, and an array of either.
Module = Any
Array = Any
# It takes the module, and then the inputs.
Form = Callable[..., Array]


@dataclass(frozen=True)
class Workload:
    target: float
    # Ways to write it, by peer. The fastest counts.
    forms: dict[str, list[Form]]
    read_back: bool = False


def in_both(*forms: Form) -> dict[str, list[Form]]:
    return {"NumPy": list(forms), "JAX": list(forms)}


def black_scholes(xp: Module, s: Array, k: Array, t: Array) -> Array:
    def normal(d: Array) -> Array:
        return 0.5 * (1 + xp.tanh(0.7978846 * (d + 0.044715 * d * d * d)))

    v = 0.3 * xp.sqrt(t)
    d = (xp.log(s / k) + 0.065 * t) / v
    return s * normal(d) - k * xp.exp(-0.02 * t) * normal(d - v)


def softmax(xp: Module, x: Array) -> Array:
    weights = xp.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def n_body(xp: Module, *coordinates: Array) -> Array:
    dx, dy, dz = (along[None, :] - along[:, None] for along in coordinates)
    r2 = dx * dx + dy * dy + dz * dz + 0.01
    w = 1 / (r2 * xp.sqrt(r2))
    return tuple((gap * w).sum(1) for gap in (dx, dy, dz))


def heat(xp: Module, u: Array) -> Array:
    return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def glm(xp: Module, y: Array, x: Array, beta: Array) -> Array:
    logit = x @ beta
    likelihood = y * logit - xp.maximum(logit, 0) - xp.log1p(xp.exp(-abs(logit)))
    return likelihood.sum(), (y - 1 / (1 + xp.exp(-logit))) @ x


def matmul(xp: Module, a: Array, b: Array) -> Array:
    return a @ b


def tiny(xp: Module, a: Array, b: Array) -> Array:
    return xp.tanh(a * b + 1).sum()


CHOLESKY: dict[str, list[Form]] = {
    # The matrix is symmetric, so either it or its transpose is in LAPACK's order.
    "SciPy": [
        lambda _, a: scipy.linalg.cholesky(a.T, check_finite=False).T,
        lambda _, a: scipy.linalg.cholesky(a.T, lower=True, check_finite=False),
        lambda _, a: scipy.linalg.cholesky(a, lower=True, check_finite=False),
    ],
    "JAX": [lambda xp, a: xp.linalg.cholesky(a, symmetrize_input=False)],
}
FFT: dict[str, list[Form]] = {
    "SciPy": [lambda _, x: scipy.fft.fft(x, workers=os.cpu_count())],
    "JAX": [lambda xp, x: xp.fft.fft(x)],
}
WORKLOADS = {
    "black-scholes": Workload(1.3, in_both(black_scholes)),
    "softmax": Workload(1.0, in_both(softmax)),
    "n-body": Workload(5, in_both(n_body)),
    "heat": Workload(1.0, in_both(heat)),
    "glm": Workload(1.3, in_both(glm)),
    "sgemm": Workload(0.95, in_both(matmul)),
    "cgemm": Workload(0.95, in_both(matmul)),
    "cholesky": Workload(1.3, CHOLESKY),
    "fft": Workload(1.0, FFT),
    "sort": Workload(1.3, in_both(lambda xp, x: xp.sort(x))),
    "cumsum": Workload(4, in_both(lambda xp, x: xp.cumsum(x))),
    "tiny": Workload(1.5, in_both(tiny), read_back=True),
    "tiny-lazy": Workload(1.0, in_both(tiny), read_back=True),
}
