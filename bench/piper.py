"""Speaks with a Piper voice through `warpweft run`, and checks the waveform against ONNX Runtime's.

Usage: python bench/piper.py PATH_TO_WARPWEFT [BACKEND ...] [--time]
"""

import json
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from onnx_checks import (
    Inputs,
    largest_error,
    onnx_runtime,
    parse_arguments,
    print_times,
    run_warpweft,
    verdict,
)

TOLERANCE = 1e-2
# Two silences would agree too.
MIN_PEAK = 0.1
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
# "Hello, world", and "The quick brown fox jumps over the lazy dog".
GREETING = "həlˈoʊ, wˈɜːld."
SENTENCE = "ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə lˈeɪzi dˈɑːɡ."


def voice_file(suffix: str = "") -> str:
    return hf_hub_download("rhasspy/piper-voices", VOICE + suffix)


def utterance(phonemes: str) -> Inputs:
    """With both noise scales at 0, so that the waveform depends on no random numbers."""
    settings = json.loads(Path(voice_file(".json")).read_text(encoding="utf-8"))
    # The voice expects marks at the start and the end, and a blank between phonemes.
    ids = [settings["phoneme_id_map"][it][0] for it in "_".join(f"^{phonemes}$")]
    return {
        "input": np.array([ids], np.int64),
        "input_lengths": np.array([len(ids)], np.int64),
        "scales": np.array([0, 1, 0], np.float32),
    }


def main() -> None:
    arguments = parse_arguments(__doc__)
    model, failures = voice_file(), 0
    for backend in arguments.backends:
        # The adapter may be a software one.
        inputs = utterance(SENTENCE if backend == "cpu" else GREETING)
        (expected,) = onnx_runtime(model).run(None, inputs)
        _, output = run_warpweft(arguments.command, model, inputs, "--backend", backend)
        error, peak = largest_error(output, expected), np.abs(expected).max()
        failures += not verdict(
            error <= TOLERANCE and peak >= MIN_PEAK,
            backend,
            f"{expected.size} samples up to {peak:.2f}, largest error {error:.1e}",
        )
    if arguments.time:
        print_times(arguments.command, model, utterance(SENTENCE))
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
