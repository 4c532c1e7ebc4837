"""What the checks of real ONNX models share: `warpweft run`, and ONNX Runtime beside it."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from timing import median_ms, readable

Array = NDArray[Any]
Inputs = Mapping[str, Array]


def parse_arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("command")
    parser.add_argument("backends", nargs="*", default=["cpu", "wgpu"])
    parser.add_argument("--time", action="store_true", help="also time both on the CPU")
    return parser.parse_args()


def onnx_runtime(model: str) -> Any:
    """A session with as many threads as Warpweft takes."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get("RAYON_NUM_THREADS", "0")) or (
        os.cpu_count()
    )
    return onnxruntime.InferenceSession(model, options)


def run_warpweft(
    command: str, model: str, inputs: Inputs, *flags: str
) -> tuple[dict[str, Any], Array]:
    """The command's JSON report, and the model's first output. Nothing may fall back."""
    with tempfile.TemporaryDirectory() as folder:
        given, output = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(given, allow_pickle=False, **inputs)
        files = ["--inputs", str(given), "--output", str(output)]
        report = subprocess.check_output(
            [command, "run", model, *files, "--strict", "--json", *flags]
        )
        with np.load(output) as outputs:
            return json.loads(report), outputs[outputs.files[0]]


def largest_error(output: Array, expected: Array) -> float:
    """It is infinite if the shapes differ, and NaN if either holds one."""
    if output.shape != expected.shape:
        return np.inf
    return float(np.abs(output - expected).max())


def verdict(passed: bool, backend: str, details: str) -> bool:
    print(f"{'ok  ' if passed else 'FAIL'} {backend:<4} {details}", flush=True)
    return passed


def print_times(command: str, model: str, inputs: Inputs) -> None:
    """One round on the CPU. Ours goes first, as ONNX Runtime's idle threads spin."""
    flags = ["--backend", "cpu", "--repeat", "15"]
    report, _ = run_warpweft(command, model, inputs, *flags)
    theirs = median_ms(partial(onnx_runtime(model).run, None, inputs), 1.0)
    load, first, ours = (report[f"{key}_ms"] for key in ("load", "first", "median"))
    print(
        f"load {readable(load)}, first run {readable(first)}, then {readable(ours)};"
        f" ONNX Runtime {readable(theirs)}; ratio {theirs / ours:.2f}"
    )
