"""Times Warpweft's CPU backend beside NumPy, SciPy, JAX and ONNX Runtime.

Usage: python bench/compare.py [NAME ...] [--rounds N]

Each round times every contender once, in a process of its own, so that no idle
thread pool spins beside another. A ratio is the fastest peer's median time
divided by ours: above 1, Warpweft is ahead.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import minilm
import numpy as np
import onnxruntime
from timing import median_ms, readable
from workloads import WORKLOADS

ROOT = Path(__file__).resolve().parent.parent
SECONDS_PER_TURN = 1.0
MODEL_RUNS = 40
# Whether each is quantised.
MODELS = {"minilm": False, "minilm-int8": True}


def peer_call(peer: str, name: str) -> Callable[[], object]:
    """One call of a workload, which ends when its result is there."""
    if peer == "ONNX Runtime":
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = os.cpu_count()
        session = onnxruntime.InferenceSession(minilm.model_path(MODELS[name]), options)
        return partial(session.run, None, minilm.random_tokens(1, 128))
    workload = WORKLOADS[name]
    inputs = workload.random_inputs()
    if peer == workload.eager_peer:
        return partial(workload.compute, np, *inputs)

    import jax  # Here, so that its threads exist only in its own turn.

    compiled = jax.jit(partial(workload.compute, jax.numpy))
    arrays = jax.device_put(inputs)
    finish = float if workload.read_back else jax.block_until_ready
    return lambda: finish(compiled(*arrays))


def time_peer(peer: str, name: str) -> float:
    call = peer_call(peer, name)
    median_ms(call, SECONDS_PER_TURN / 4)
    return median_ms(call, SECONDS_PER_TURN)


def time_warpweft(command: str, name: str) -> tuple[float, float]:
    """The median and the first call's time."""
    if name in MODELS:
        flags = ["--backend", "cpu", "--repeat", str(MODEL_RUNS)]
        tokens = minilm.random_tokens(1, 128)
        report, _ = minilm.run_warpweft(
            command, minilm.model_path(MODELS[name]), tokens, *flags
        )
    else:
        arguments = [command, "bench", name, "--backend", "cpu", "--json"]
        (report,) = json.loads(subprocess.check_output(arguments))["results"]
    return report["median_ms"], report["first_ms"]


def compare(command: str, name: str, rounds: int) -> str:
    """A row of the table."""
    peers = ["ONNX Runtime"] if name in MODELS else [WORKLOADS[name].eager_peer, "JAX"]
    theirs: dict[str, list[float]] = {peer: [] for peer in peers}
    turns = []
    for _ in range(rounds):
        turns.append(time_warpweft(command, name))
        for peer in peers:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                theirs[peer].append(process.submit(time_peer, peer, name).result())
    ours, firsts = zip(*turns, strict=True)
    fastest = min(peers, key=lambda peer: median(theirs[peer]))
    ratios = [peer / own for peer, own in zip(theirs[fastest], ours, strict=True)]
    cells = [
        f"`{name}`",
        readable(median(ours)),
        readable(median(firsts)),
        f"{fastest}, {readable(median(theirs[fastest]))}",
        f"**{median(theirs[fastest]) / median(ours):.2f}**",
        f"{min(ratios):.2f} to {max(ratios):.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    known = [*WORKLOADS, *MODELS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--command", help="a built `warpweft`; by default one is built")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"unknown workloads {sorted(unknown)}; there are {known}")

    # These would hold OpenBLAS to an older processor's kernels.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    if arguments.command is None:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    command = arguments.command or str(ROOT / "target/release/warpweft")

    print("| Workload | Warpweft | First call | Fastest peer | Ratio | By round |")
    print("|---|---|---|---|---|---|")
    for name in arguments.names or known:
        print(compare(command, name, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
