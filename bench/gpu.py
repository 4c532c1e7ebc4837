"""Tests and times Warpweft on an NVIDIA GPU, through wgpu and CUDA, beside PyTorch.

It builds nothing, so the machine needs no Rust, and it ends within 10 minutes.
docs/cuda.md says how to build what it runs.

Each call is timed from building the expression until the GPU has finished. A
ratio is eager PyTorch's median time divided by ours: above 1, Warpweft is ahead.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
import workloads
from timing import median_ms, readable
from workloads import Array

BACKENDS = ["wgpu", "cuda"]
# Seconds from the start, by which the tests and then the timings must have ended.
TESTS_END, TIMINGS_END = 330, 550
START = time.monotonic()


@dataclass(frozen=True)
class Row:
    # The inputs' shapes at the scale that `warpweft bench --scale` is given.
    shapes: list[tuple[int, ...]]
    compute: Callable[..., Array]
    # The bytes that must be read and written, where they bound the time.
    traffic: int | None = None
    dtype: str = "float32"
    scale: int = 64
    # It is a routine, which CUDA declines.
    wgpu_only: bool = False


GIB = 1 << 30
LINE, ROWS_OF_1024, SQUARE = (1 << 28,), (1 << 18, 1024), (16384, 16384)
ROWS = {
    "black-scholes": Row([LINE] * 3, partial(workloads.black_scholes, torch), 4 * GIB),
    "n-body": Row([(16384,)] * 3, partial(workloads.n_body, torch)),
    "axpy": Row([LINE] * 2, lambda x, y: torch.add(y, x, alpha=2.5), 3 * GIB),
    "heat": Row([SQUARE], partial(workloads.heat, torch), 2 * GIB),
    "softmax": Row([ROWS_OF_1024], lambda x: x.softmax(-1), 2 * GIB),
    "sum": Row([LINE], torch.sum, GIB),
    "row-sum": Row([ROWS_OF_1024], lambda x: x.sum(1), GIB),
    "column-sum": Row([SQUARE], lambda x: x.sum(0), GIB),
    "sgemm": Row([(4096, 4096)] * 2, torch.matmul),
    "gemm-f16": Row([(8192, 8192)] * 2, torch.matmul, dtype="float16"),
    "gemm-bf16": Row([(8192, 8192)] * 2, torch.matmul, dtype="bfloat16"),
    "cgemm": Row([(2048, 2048)] * 2, torch.matmul, dtype="complex64"),
    "fft": Row([(16384, 4096)], torch.fft.fft, GIB, "complex64", wgpu_only=True),
    "sort": Row([(1 << 24,)], torch.sort, scale=16, wgpu_only=True),
    "cumsum": Row([LINE], lambda x: x.cumsum(0), 2 * GIB, wgpu_only=True),
}


def run_until(end: int, command: list[str], **env: str) -> tuple[bool, str, str]:
    """Whether a command succeeded in time, and its output and errors."""
    left = max(end - (time.monotonic() - START), 0)
    try:
        done = subprocess.run(
            command,
            env=os.environ | env,
            capture_output=True,
            timeout=left,
            check=False,
        )
        passed, out, errors = done.returncode == 0, done.stdout, done.stderr
    except subprocess.TimeoutExpired as late:
        passed, out = False, late.stdout or b""
        errors = (late.stderr or b"") + b"\nout of time"
    return passed, out.decode(errors="replace"), errors.decode(errors="replace")


def test(suite: Path, logs: Path, backend: str) -> bool:
    command = [str(suite.resolve()), backend]
    passed, out, errors = run_until(
        TESTS_END, command, WARPWEFT_BACKEND=backend, WARPWEFT_REQUIRE=backend
    )
    (logs / f"{backend}.log").write_text(out + errors)
    lines = out.splitlines()
    result = next((it for it in lines if it.startswith("test result")), "did not end")
    failures = [it for it in lines if it.endswith("... FAILED")]
    summary = f"{backend}: {result}; {errors.count('FELL BACK')} fell back to the CPU"
    print(summary, *failures, sep="\n  ", flush=True)
    return passed


def time_torch(row: Row) -> float:
    dtype = getattr(torch, row.dtype)
    inputs = [
        torch.empty(shape, dtype=dtype, device="cuda").uniform_(-1, 1)
        for shape in row.shapes
    ]

    def call() -> None:
        row.compute(*inputs)
        torch.cuda.synchronize()

    median_ms(call, 0.05)
    return median_ms(call, 0.5)


def time_warpweft(command: Path, name: str, backend: str) -> float | None:
    flags = f"--backend {backend} --strict --json --time 500 --scale {ROWS[name].scale}"
    arguments = [str(command.resolve()), "bench", name, *flags.split()]
    passed, out, errors = run_until(TIMINGS_END, arguments)
    if not passed:
        print(f"{name} on {backend}: {errors.strip()}", file=sys.stderr)
        return None
    return float(json.loads(out)["results"][0]["median_ms"])


def compare(command: Path, names: list[str], backends: list[str]) -> bool:
    torch.backends.cuda.matmul.allow_tf32 = False
    copy_rate = 2 * GIB / time_torch(Row([LINE], torch.clone))
    print(f"A copy moves {copy_rate / 1e9:.2f} TB/s, reads and writes together.\n")
    columns = "".join(f" {backend} | Ratio | Of copy |" for backend in backends)
    print(
        f"| Workload | PyTorch |{columns}\n|---|---|" + "---|---|---|" * len(backends)
    )
    is_complete = True
    for name in names:
        if time.monotonic() - START > TIMINGS_END:
            print(f"Out of time at `{name}`.")
            return False
        row = ROWS[name]
        theirs = time_torch(row)
        torch.cuda.empty_cache()
        cells = [f"`{name}`", readable(theirs)]
        for backend in backends:
            if backend == "cuda" and row.wgpu_only:
                cells += ["declined", "", ""]
            elif ours := time_warpweft(command, name, backend):
                share = f"{row.traffic / ours / copy_rate:.0%}" if row.traffic else ""
                cells += [readable(ours), f"**{theirs / ours:.2f}**", share]
            else:
                cells += ["not measured", "", ""]
                is_complete = False
        print(f"| {' | '.join(cells)} |", flush=True)
    return is_complete


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="`warpweft`, with the cuda feature")
    parser.add_argument("--suite", type=Path, help="the prebuilt tests, to run first")
    parser.add_argument(
        "--logs", type=Path, default=Path(), help="a folder for their output"
    )
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=list(ROWS))
    options = parser.parse_args()
    for program in filter(None, [options.command, options.suite]):
        if not (program.is_file() and os.access(program, os.X_OK)):
            parser.error(f"{program} is not a program")
    if not options.logs.is_dir():
        parser.error(f"{options.logs} is not a folder")
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no NVIDIA GPU")

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}", flush=True)
    outcomes: list[bool] = []
    if options.suite:
        with ThreadPoolExecutor() as pool:
            outcomes += pool.map(
                partial(test, options.suite, options.logs), options.backends
            )
    if options.rows:
        outcomes.append(compare(options.command, options.rows, options.backends))
    print(f"\nTook {time.monotonic() - START:.0f} s.")
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
