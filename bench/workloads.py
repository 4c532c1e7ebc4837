"""The peers' form of each workload in `native/src/bench/workloads.rs`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft
import scipy.linalg
from numpy.typing import NDArray

# NumPy or jax.numpy, and an array of either.
Module = Any
Array = Any


@dataclass(frozen=True)
class Workload:
    compute: Callable[..., Array]
    # The shape and the range of each input, whose ends are numbers or arrays.
    inputs: list[tuple[tuple[int, ...], Any, Any]]
    read_back: bool = False
    # Each pair of values along the last axis makes one, if this is complex.
    dtype: type[np.generic] = np.float32
    # The peer that `compute` calls when it is given NumPy.
    eager_peer: str = "NumPy"

    def random_inputs(self) -> list[NDArray[np.generic]]:
        generator = np.random.default_rng(0)
        return [
            generator.uniform(low, high, shape).astype(np.float32).view(self.dtype)
            for shape, low, high in self.inputs
        ]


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


def glm(xp: Module, x: Array, beta: Array, chances: Array) -> Array:
    y, logit = xp.round(chances), x @ beta
    likelihood = y * logit - xp.maximum(logit, 0) - xp.log1p(xp.exp(-abs(logit)))
    return likelihood.sum(), (y - 1 / (1 + xp.exp(-logit))) @ x


def matmul(xp: Module, a: Array, b: Array) -> Array:
    return a @ b


def cholesky(xp: Module, a: Array) -> Array:
    if xp is np:
        # The transpose is in LAPACK's order already.
        return scipy.linalg.cholesky(a.T, check_finite=False).T
    return xp.linalg.cholesky(a, symmetrize_input=False)


def fft(xp: Module, x: Array) -> Array:
    return scipy.fft.fft(x, workers=os.cpu_count()) if xp is np else xp.fft.fft(x)


def sort(xp: Module, x: Array) -> Array:
    return xp.sort(x)


def cumsum(xp: Module, x: Array) -> Array:
    return xp.cumsum(x)


def tiny(xp: Module, a: Array, b: Array) -> Array:
    return xp.tanh(a * b + 1).sum()


OPTIONS = (1 << 22,)
DOMINANT = 64 * np.eye(1024)
WORKLOADS = {
    "black-scholes": Workload(
        black_scholes, [(OPTIONS, 5, 30), (OPTIONS, 1, 100), (OPTIONS, 0.25, 10)]
    ),
    "softmax": Workload(softmax, [((4096, 1024), -4, 4)]),
    "n-body": Workload(n_body, [((2048,), -1, 1)] * 3),
    "heat": Workload(heat, [((2048, 2048), 0, 1)]),
    "glm": Workload(
        glm, [((100_000, 64), -1, 1), ((64,), -0.5, 0.5), ((100_000,), 0, 1)]
    ),
    "sgemm": Workload(matmul, [((1024, 1024), -1, 1)] * 2),
    "cgemm": Workload(matmul, [((512, 2 * 512), -1, 1)] * 2, dtype=np.complex64),
    "cholesky": Workload(
        cholesky, [((1024, 1024), DOMINANT - 1, DOMINANT + 1)], eager_peer="SciPy"
    ),
    "fft": Workload(
        fft, [((256, 2 * 4096), -1, 1)], dtype=np.complex64, eager_peer="SciPy"
    ),
    "sort": Workload(sort, [((1 << 20,), -1, 1)]),
    "cumsum": Workload(cumsum, [((1 << 22,), 0, 1)]),
    "tiny": Workload(tiny, [((64,), -1, 1)] * 2, read_back=True),
}
