"""How the comparisons time a call, and print the time."""

import time
from collections.abc import Callable
from statistics import median


def median_ms(call: Callable[[], object], seconds: float) -> float:
    samples: list[float] = []
    end = time.perf_counter() + seconds
    while len(samples) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return median(samples) * 1e3


def readable(ms: float) -> str:
    return f"{ms * 1e3:.3g} µs" if ms < 0.1 else f"{ms:.3g} ms"
