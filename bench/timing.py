"""How the comparisons time a call, and print the time."""

import time
from collections.abc import Callable
from statistics import median


def median_ms(call: Callable[[], object], seconds: float, least: int = 3) -> float:
    """The first fifth of the calls warm the caches, and do not count."""
    samples: list[float] = []
    end = time.perf_counter() + seconds
    while len(samples) < least or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return median(samples[(len(samples) + 3) // 5 :]) * 1e3


def wait_until_idle() -> None:
    """Returns once this process's thread pools have stopped spinning."""
    pause = 0.01
    for _ in range(300):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 10:
            return
    raise RuntimeError("a peer's threads keep spinning, which would slow the others")


def readable(ms: float) -> str:
    if ms >= 999.5:
        return f"{ms / 1e3:.3g} s"
    return f"{ms * 1e3:.3g} µs" if ms < 0.1 else f"{ms:.3g} ms"
