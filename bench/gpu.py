"""Times Warpweft's wgpu backend beside eager PyTorch on an NVIDIA GPU.

Usage: python bench/gpu.py PATH/TO/warpweft [NAME ...]

Each call is timed from building the expression until the GPU has finished. A
ratio is PyTorch's median time divided by ours: above 1, Warpweft is ahead.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
import workloads
from timing import median_ms, readable
from workloads import Array


@dataclass(frozen=True)
class Row:
    # What `warpweft bench --scale` takes, and the inputs' shapes at that scale.
    scale: int
    shapes: list[tuple[int, ...]]
    compute: Callable[..., Array]
    # The bytes that must be read and written, where they bound the time.
    traffic: int | None = None
    dtype: str = "float32"


GIB = 1 << 30
ROWS = {
    "black-scholes": Row(
        64, [(1 << 28,)] * 3, partial(workloads.black_scholes, torch), 4 * GIB
    ),
    "softmax": Row(64, [(1 << 18, 1024)], lambda x: x.softmax(-1), 2 * GIB),
    "n-body": Row(64, [(16384,)] * 3, partial(workloads.n_body, torch)),
    "heat": Row(64, [(16384, 16384)], partial(workloads.heat, torch), 2 * GIB),
    "sgemm": Row(64, [(4096, 4096)] * 2, torch.matmul),
    "fft": Row(64, [(16384, 4096)], torch.fft.fft, GIB, "complex64"),
    "sort": Row(16, [(1 << 24,)], torch.sort),
    "cumsum": Row(64, [(1 << 28,)], lambda x: x.cumsum(0), 2 * GIB),
}


def time_torch(row: Row) -> float:
    dtype = getattr(torch, row.dtype)
    inputs = [torch.rand(shape, dtype=dtype, device="cuda") for shape in row.shapes]

    def call() -> None:
        row.compute(*inputs)
        torch.cuda.synchronize()

    median_ms(call, 0.1)
    return median_ms(call, 0.5)


def time_warpweft(command: str, name: str, scale: int) -> float:
    flags = ["--backend", "wgpu", "--strict", "--json", "--scale", str(scale)]
    report = json.loads(subprocess.check_output([command, "bench", name, *flags]))
    return float(report["results"][0]["median_ms"])


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(ROWS):
        sys.exit(f"{__doc__}\nThe names are {', '.join(ROWS)}.")
    torch.backends.cuda.matmul.allow_tf32 = False
    copy_rate = 2 * GIB / time_torch(Row(1, [(1 << 28,)], torch.clone))
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"A copy moves {copy_rate / 1e9:.2f} TB/s, reads and writes together.\n")
    print("| Workload | Scale | Warpweft | PyTorch | Ratio | Of copy bandwidth |")
    print("|---|---|---|---|---|---|")
    for name in sys.argv[2:] or ROWS:
        row = ROWS[name]
        ours, theirs = time_warpweft(sys.argv[1], name, row.scale), time_torch(row)
        share = f"{row.traffic / ours / copy_rate:.0%}" if row.traffic else ""
        times = f"{readable(ours)} | {readable(theirs)} | **{theirs / ours:.2f}**"
        print(f"| `{name}` | {row.scale} | {times} | {share} |", flush=True)


if __name__ == "__main__":
    main()
