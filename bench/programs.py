"""The peers' forms of each program in `native/src/bench/programs.rs`.

Warpweft runs only the first form of each. The others are what a user of NumPy
or JAX would turn to for speed.
"""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from workloads import Array, Form, Module, Workload, in_both

ITERATIONS = 5
GENERATIONS = 10
WINDOW = 50


def repeat(xp: Module, times: int, step: Callable[[Array], Array], x: Array) -> Array:
    if xp is not np:
        import jax

        return jax.lax.fori_loop(0, times, lambda _, state: step(state), x)
    for _ in range(times):
        x = step(x)
    return x


def distances_by_broadcast(points: Array, centres: Array) -> Array:
    return ((points[:, None] - centres) ** 2).sum(-1)


def distances_by_product(points: Array, centres: Array) -> Array:
    """Less each point's own square, which no label depends on."""
    return points @ (-2 * centres.T) + (centres * centres).sum(1)


def k_means(distances: Form, xp: Module, points: Array, start: Array) -> Array:
    def step(centres: Array) -> Array:
        labels = distances(points, centres).argmin(1)
        members = (xp.arange(len(centres))[:, None] == labels).astype(points.dtype)
        return members @ points / members.sum(1, keepdims=True)

    return repeat(xp, ITERATIONS, step, start)


def neighbours_by_rolls(xp: Module, board: Array) -> Array:
    shifts = [shift for shift in product((-1, 0, 1), repeat=2) if any(shift)]
    return sum(xp.roll(board, shift, (0, 1)) for shift in shifts)


def neighbours_by_slices(xp: Module, board: Array) -> Array:
    padded = xp.pad(board, 1, "wrap")
    columns = padded[:-2] + padded[1:-1] + padded[2:]
    return columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:] - board


def life(count: Form, xp: Module, start: Array) -> Array:
    def step(board: Array) -> Array:
        neighbours = count(xp, board)
        return ((neighbours == 3) | ((neighbours == 2) & (board == 1))).astype(xp.uint8)

    return repeat(xp, GENERATIONS, step, start)


def cosine(xp: Module, x: Array) -> Array:
    unit = x / xp.linalg.norm(x, axis=1, keepdims=True)
    return unit @ unit.T


def cosine_by_general_product(xp: Module, x: Array) -> Array:
    """The copy keeps NumPy from computing one triangle and mirroring it."""
    unit = x / xp.linalg.norm(x, axis=1, keepdims=True)
    return unit @ unit.T.copy()


def standardise(xp: Module, x: Array) -> Array:
    return (x - x.mean(0)) / x.std(0)


def standardise_by_products(xp: Module, x: Array) -> Array:
    centred = x - xp.ones(len(x), x.dtype) @ x / len(x)
    centred /= xp.sqrt(xp.einsum("ij,ij->j", centred, centred) / len(x))
    return centred


def mean_of_windows(_: Module, x: Array) -> Array:
    return np.lib.stride_tricks.sliding_window_view(x, WINDOW).mean(-1)


def mean_by_convolution(xp: Module, x: Array) -> Array:
    return xp.convolve(x, xp.full(WINDOW, 1 / WINDOW, x.dtype), "valid")


def mean_by_running_sum(_: Module, x: Array) -> Array:
    """In single precision the differences would keep two digits."""
    sums = np.cumulative_sum(x, dtype=np.float64, include_initial=True)
    return (sums[WINDOW:] - sums[:-WINDOW]).astype(x.dtype) / WINDOW


def mean_of_slices(_: Module, x: Array) -> Array:
    count = len(x) - WINDOW + 1
    return sum(x[start : start + count] for start in range(WINDOW)) / WINDOW


DISTANCES = [distances_by_broadcast, distances_by_product]
COUNTS = [neighbours_by_rolls, neighbours_by_slices]
ROLLING_MEAN: dict[str, list[Form]] = {
    "NumPy": [mean_of_windows, mean_by_convolution, mean_by_running_sum],
    "JAX": [mean_by_convolution, mean_of_slices],
}
PROGRAMS = {
    "k-means": Workload(1.0, in_both(*(partial(k_means, it) for it in DISTANCES))),
    "life": Workload(1.0, in_both(*(partial(life, it) for it in COUNTS))),
    "cosine": Workload(1.0, in_both(cosine, cosine_by_general_product)),
    "standardise": Workload(1.0, in_both(standardise, standardise_by_products)),
    "rolling-mean": Workload(1.0, ROLLING_MEAN),
}
