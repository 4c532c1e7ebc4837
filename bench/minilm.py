"""Runs all-MiniLM-L6-v2 through `warpweft run` and checks it against ONNX Runtime.

Usage: python bench/minilm.py PATH_TO_WARPWEFT [BACKEND ...] [--time]
"""

import sys

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx_checks import (
    largest_error,
    parse_arguments,
    print_times,
    run_warpweft,
    verdict,
)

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
    return verdict(passed, backend, f"quantised, cosine {cosine:.4f}")


def main() -> None:
    arguments = parse_arguments(__doc__)
    model = model_path()
    session = onnxruntime.InferenceSession(model)
    failures = 0
    for batch, length in BATCHES_AND_LENGTHS:
        tokens = random_tokens(batch, length)
        (expected,) = session.run(None, tokens)
        for backend in arguments.backends:
            # A second run's dispatches leave out those that trace the model.
            report, output = run_warpweft(
                arguments.command, model, tokens, "--backend", backend, "--repeat=1"
            )
            error, dispatches = largest_error(output, expected), report["dispatches"]
            few_enough = (batch, length) != (1, 128) or dispatches <= MAX_DISPATCHES
            details = f"largest error {error:.1e}, {dispatches} dispatches"
            failures += not verdict(
                error <= TOLERANCE and few_enough,
                backend,
                f"{batch} x {length:<3} {details}",
            )
    for backend in arguments.backends:
        failures += not quantised_agrees(arguments.command, backend)
    if arguments.time:
        print_times(arguments.command, model, random_tokens(1, 128))
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
