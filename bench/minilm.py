"""Runs all-MiniLM-L6-v2 through `warpweft run` and checks it against ONNX Runtime.

Usage: python bench/minilm.py PATH_TO_WARPWEFT [BACKEND ...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

TOLERANCE = 1e-4
MIN_QUANTISED_COSINE = 0.99
MAX_DISPATCHES = 110
BATCHES_AND_LENGTHS = [(1, 128), (1, 1), (3, 17), (2, 65)]

Tokens = dict[str, NDArray[np.int64]]


def model_path(is_quantised: bool = False) -> str:
    name = "model_quantized" if is_quantised else "model"
    return hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}.onnx")


def random_tokens(batch: int, length: int) -> Tokens:
    """The first sequence is full, and the others are padded."""
    generator = np.random.default_rng(length)
    lengths = np.append(length, generator.integers(1, length + 1, batch - 1))
    return {
        "input_ids": generator.integers(0, 30522, (batch, length)),
        "attention_mask": (np.arange(length) < lengths[:, None]).astype(np.int64),
        "token_type_ids": generator.integers(0, 2, (batch, length)),
    }


def run_warpweft(
    command: str, model: str, tokens: Tokens, *flags: str
) -> tuple[dict[str, Any], NDArray[np.float32]]:
    """The command's JSON report, and the model's output."""
    with tempfile.TemporaryDirectory() as folder:
        inputs, output = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(inputs, allow_pickle=False, **tokens)
        files = ["--inputs", str(inputs), "--output", str(output)]
        report = subprocess.check_output(
            [command, "run", model, *files, "--strict", "--json", *flags]
        )
        with np.load(output) as outputs:
            return json.loads(report), outputs["last_hidden_state"]


def quantised_agrees(command: str, backend: str) -> bool:
    """One rounding that differs spreads to the rest, so only the embeddings can be compared."""
    model, tokens = model_path(is_quantised=True), random_tokens(2, 65)
    (expected,) = onnxruntime.InferenceSession(model).run(None, tokens)
    _, output = run_warpweft(command, model, tokens, "--backend", backend)
    mask = tokens["attention_mask"][..., None]
    ours, theirs = (np.sum(states * mask, axis=1) for states in (output, expected))
    norms = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    cosine = np.min(np.sum(ours * theirs, axis=1) / norms)
    passed = bool(cosine >= MIN_QUANTISED_COSINE)
    print(f"{'ok  ' if passed else 'FAIL'} {backend:<4} quantised, cosine {cosine:.4f}")
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("backends", nargs="*", default=["cpu", "wgpu"])
    arguments = parser.parse_args()

    model = model_path()
    session = onnxruntime.InferenceSession(model)
    failures = 0
    for batch, length in BATCHES_AND_LENGTHS:
        tokens = random_tokens(batch, length)
        (expected,) = session.run(None, tokens)
        for backend in arguments.backends:
            report, output = run_warpweft(
                arguments.command, model, tokens, "--backend", backend
            )
            same_shape = output.shape == expected.shape
            error = np.abs(output - expected).max() if same_shape else np.inf
            dispatches = report["dispatches"]
            few_enough = (batch, length) != (1, 128) or dispatches <= MAX_DISPATCHES
            passed = error <= TOLERANCE and few_enough
            failures += not passed
            print(
                f"{'ok  ' if passed else 'FAIL'} {backend:<4} {batch} x {length:<3}"
                f" largest error {error:.1e}, {dispatches} dispatches"
            )
    for backend in arguments.backends:
        failures += not quantised_agrees(arguments.command, backend)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
