"""Times one workload in Warpweft and in its peers, in short alternating turns.

Each contender has a process of its own, which stays alive between its turns, and
ends a turn only when its threads have gone to sleep.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import peers
from models import MODELS
from peers import ARRAY_WORKLOADS, Description
from results import VARIANTS, Timing

# After two rounds, a form that is this many times slower than the best drops out.
OUTRUN = 1.6
# One takes no turn at all if its rough time is over this, and three times as far behind.
SLOW_MS = 100

Turn = Callable[[int], float]


@contextmanager
def array_turns(
    command: str, name: str, variant: str, folder: str
) -> Iterator[tuple[Description, Turn]]:
    arguments = [command, "bench", name, "--backend", "cpu", *VARIANTS[variant]]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*arguments, "--turns", folder], stdin=pipe, stdout=pipe, text=True
    ) as process:

        def answer() -> str:
            if process.stdout and (line := process.stdout.readline()):
                return line
            raise subprocess.CalledProcessError(process.wait(), arguments)

        def turn(turn_ms: int) -> float:
            print(turn_ms, file=process.stdin, flush=True)
            median_ms = float(answer())
            time.sleep(0.002)  # Its helper threads spin for less than that.
            return median_ms

        yield json.loads(answer()), turn


def model_turns(command: str, name: str, folder: str) -> tuple[Description, Turn]:
    """Each turn loads the model again, since that is what `warpweft run` does."""
    model, inputs = MODELS[name], Path(folder, "inputs.npz")
    np.savez(inputs, allow_pickle=False, **model.inputs())
    arguments = [command, "run", model.path(), "--inputs", str(inputs)]

    def run(repeats: int) -> Description:
        flags = ["--backend", "cpu", "--json", "--repeat", str(repeats)]
        report: Description = json.loads(subprocess.check_output(arguments + flags))
        return report

    first = run(1)
    return (
        {"first_ms": first["first_ms"], "operations": model.operations, "bytes": None},
        lambda turn_ms: run(max(3, round(turn_ms / first["median_ms"])))["median_ms"],
    )


@dataclass
class Contest:
    """One run: its peers' processes last until `stack` closes."""

    command: str
    rounds: int
    turn_ms: int
    peers_keep_memory: bool
    stack: ExitStack

    def __post_init__(self) -> None:
        self.processes: dict[str, ProcessPoolExecutor] = {}

    def process_of(self, peer: str) -> ProcessPoolExecutor:
        key = "NumPy" if peer == "SciPy" else peer
        if key not in self.processes:
            start = peers.keep_freed_memory if self.peers_keep_memory else None
            process = ProcessPoolExecutor(1, get_context("spawn"), start)
            self.processes[key] = self.stack.enter_context(process)
        return self.processes[key]

    def time(self, name: str, variant: str, rivals: list[str] | None = None) -> Timing:
        """`rivals` are the peers to ask. By default they all are."""
        with ExitStack() as stack:
            # The files go before the timing starts, so that no disk is written then.
            with tempfile.TemporaryDirectory() as inputs:
                if name in MODELS:
                    folder = stack.enter_context(tempfile.TemporaryDirectory())
                    description, turn = model_turns(self.command, name, folder)
                    rivals = ["ONNX Runtime"]
                else:
                    turns = array_turns(self.command, name, variant, inputs)
                    description, turn = stack.enter_context(turns)
                    rivals = rivals or list(ARRAY_WORKLOADS[name].forms)
                rough = {
                    (peer, form): ms
                    for peer in rivals
                    for form, ms in enumerate(
                        self.process_of(peer)
                        .submit(peers.prepare, peer, name, description)
                        .result()
                    )
                }
            ours, theirs = self.alternate(turn, rough)
        return Timing(
            name=name,
            variant=variant,
            first_ms=description["first_ms"],
            operations=description["operations"],
            bytes=description["bytes"],
            ours_ms=ours,
            peers_ms=theirs,
        )

    def alternate(
        self, turn: Turn, rough: dict[tuple[str, int], float]
    ) -> tuple[list[float], dict[str, list[float]]]:
        """The median of each of our turns, and of those of each peer's best form."""
        hopeless = max(SLOW_MS, 3 * OUTRUN * min(rough.values()))
        running = [entry for entry, ms in rough.items() if ms < hopeless]
        times = {entry: [] if entry in running else [ms] for entry, ms in rough.items()}
        ours = []
        for _ in range(self.rounds):
            ours.append(turn(self.turn_ms))
            for peer in dict.fromkeys(peer for peer, _ in running):
                forms = [form for owner, form in running if owner == peer]
                job = self.process_of(peer).submit(
                    peers.take_turns, forms, self.turn_ms
                )
                for form, median_ms in zip(forms, job.result(), strict=True):
                    times[peer, form].append(median_ms)
            best = min(median(turns) for turns in times.values())
            limit = OUTRUN * best * (1 if len(ours) > 1 else 3)
            running = [entry for entry in running if min(times[entry]) < limit]
        slowest_first = sorted(times.items(), key=lambda item: -median(item[1]))
        return ours, {peer: turns for (peer, _), turns in slowest_first}
