"""What runs in a peer's process, which holds one workload at a time."""

import ctypes
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from models import MODELS
from onnx_checks import onnx_runtime
from programs import PROGRAMS
from timing import median_ms, wait_until_idle
from workloads import WORKLOADS, Array, Form, Module

Call = Callable[[], Any]
# The first line that `warpweft bench --turns` prints.
Description = dict[str, Any]

ARRAY_WORKLOADS = WORKLOADS | PROGRAMS
VIEWS: dict[str, Callable[[Array], Array]] = {
    "whole": lambda x: x,
    "transpose": lambda x: x.T,
    "column": lambda x: x[:, 0],
}
# Of the largest value. It finds a different computation, and lets sums drift in f32.
TOLERANCE = 2e-3
# A first call that takes this long was not slowed much by being the first.
LONG_CALL_MS = 700

calls: list[Call] = []


def keep_freed_memory() -> None:
    """Has glibc reuse large blocks, so that a call's results cost no page faults."""
    trim_threshold, mmap_max, arena_max = -1, -4, -8
    for parameter, value in [(trim_threshold, -1), (mmap_max, 0), (arena_max, 1)]:
        ctypes.CDLL("libc.so.6").mallopt(parameter, value)


def through_views(form: Form, views: list[str], xp: Module) -> Form:
    if set(views) == {"whole"}:
        return partial(form, xp)
    return lambda *stored: form(
        xp, *(VIEWS[view](x) for view, x in zip(views, stored, strict=True))
    )


def array_calls(peer: str, name: str, description: Description) -> list[Call]:
    workload = ARRAY_WORKLOADS[name]
    stored = [np.load(it["path"]) for it in description["inputs"]]
    views = [it["view"] for it in description["inputs"]]
    if peer != "JAX":
        forms = workload.forms[peer]
        return [partial(through_views(form, views, np), *stored) for form in forms]

    import jax  # Here, so that its threads exist only in its own process.

    jax.config.update("jax_enable_x64", stored[0].real.dtype == np.float64)
    arrays = jax.block_until_ready(jax.device_put(stored))
    finish = float if workload.read_back else jax.block_until_ready

    def compiled(form: Form) -> Call:
        function = jax.jit(through_views(form, views, jax.numpy))
        function.lower(*arrays).compile()
        return lambda: finish(function(*arrays))

    return [compiled(form) for form in workload.forms[peer]]


def check(label: str, result: Any, expected: list[list[list[float]]]) -> None:
    """Compares a peer with the reference that Warpweft was checked against.

    A miss is only a warning, since NumPy's `cumsum` in f32 stalls at 2²⁴.
    """
    outputs = result if isinstance(result, tuple) else (result,)
    for output, samples in zip(outputs, expected, strict=True):
        values = np.ascontiguousarray(output).ravel()
        positions, right = np.transpose(samples)
        error = values.view(values.real.dtype)[positions.astype(int)] - right
        if not abs(error).max() <= TOLERANCE * abs(right).max():
            print(f"warning: {label} is off by {abs(error).max():.3g}", file=sys.stderr)


def prepare(peer: str, name: str, description: Description) -> list[float]:
    """Sets up each form and checks it. It returns a rough time for each."""
    calls.clear()
    if name in MODELS:
        session = onnx_runtime(MODELS[name].path())
        calls.append(partial(session.run, None, MODELS[name].inputs()))
    else:
        calls.extend(array_calls(peer, name, description))
    times = []
    for form, call in enumerate(calls):
        start = time.perf_counter()
        result = call()
        times.append((time.perf_counter() - start) * 1e3)
        if times[-1] < LONG_CALL_MS:
            times[-1] = min(times[-1], median_ms(call, 0, least=1))
        if name not in MODELS:
            check(f"{peer}'s form {form} of {name}", result, description["expected"])
    wait_until_idle()
    return times


def take_turns(forms: list[int], turn_ms: int) -> list[float]:
    times = [median_ms(calls[form], turn_ms / 1e3, least=1) for form in forms]
    wait_until_idle()
    return times
