"""Times Warpweft's wgpu backend beside burn's, on the same adapter.

A ratio is burn's median time divided by ours: above 1, Warpweft is ahead. The first
run builds bench/burn, which takes a long time.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from timing import readable

CRATE = Path(__file__).with_name("burn")
WORKLOADS = ["black-scholes", "softmax", "n-body", "sgemm"]
# Without Mesa's cache of compiled shaders, every first call is a first.
ENVIRONMENT = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"}


@dataclass(frozen=True)
class Turn:
    adapter: str
    median_ms: float
    first_ms: float


def parse(who: str, report: str) -> Turn:
    if not report:
        sys.exit(f"{who} failed")
    parsed = json.loads(report)
    [result] = parsed["results"]
    return Turn(parsed["device"], result["median_ms"], result["first_ms"])


def build_burn() -> Path:
    target = CRATE / "target"
    build = ["cargo", "build", "--release", "--locked", "--target-dir", str(target)]
    subprocess.run(build, cwd=CRATE, check=True)
    return target / "release" / "burn-bench"


def our_turn(command: Path, name: str, ms: int) -> Turn:
    flags = f"--backend wgpu --strict --json --time {ms}".split()
    done = subprocess.run(
        [str(command.resolve()), "bench", name, *flags],
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    return parse("Warpweft", done.stdout if done.returncode == 0 else "")


def burns_turn(burn: subprocess.Popen[str], name: str) -> Turn:
    assert burn.stdin and burn.stdout
    print(name, file=burn.stdin, flush=True)
    return parse("burn", burn.stdout.readline())


def print_table(rounds: dict[str, list[tuple[Turn, Turn]]]) -> None:
    print(
        "| Workload | Warpweft | burn | Ratio | By round | First call | burn's first |"
    )
    print("|---" * 7 + "|")
    for name, turns in rounds.items():
        ours, theirs = (median(it.median_ms for it in side) for side in zip(*turns))
        ratios = ", ".join(f"{b.median_ms / a.median_ms:.2f}" for a, b in turns)
        firsts = " | ".join(readable(turn.first_ms) for turn in turns[0])
        cells = f"{readable(ours)} | {readable(theirs)} | **{theirs / ours:.2f}**"
        print(f"| `{name}` | {cells} | {ratios} | {firsts} |")
    first_rounds = [turns[0] for turns in rounds.values()]
    ours, theirs = (sum(it.first_ms for it in side) for side in zip(*first_rounds))
    cells = f"{readable(ours)} | {readable(theirs)} | **{theirs / ours:.2f}**"
    print(f"| First calls, summed | {cells} | | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="`warpweft`")
    parser.add_argument("--burn", type=Path, help="a `burn-bench` that is built")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--time", type=int, default=500, help="milliseconds a turn")
    parser.add_argument("--rows", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    options = parser.parse_args()
    if options.rounds < 1 or options.time < 0:
        parser.error("--rounds must be at least 1, and --time at least 0")
    for program in filter(None, [options.command, options.burn]):
        if not (program.is_file() and os.access(program, os.X_OK)):
            parser.error(f"{program} is not a program")

    rounds: dict[str, list[tuple[Turn, Turn]]] = {name: [] for name in options.rows}
    with subprocess.Popen(
        [str((options.burn or build_burn()).resolve()), str(options.time)],
        env=ENVIRONMENT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as burn:
        for name in list(rounds) * options.rounds:
            ours = our_turn(options.command, name, options.time)
            theirs = burns_turn(burn, name)
            if ours.adapter != theirs.adapter:
                sys.exit(
                    f"Warpweft took {ours.adapter}, but burn took {theirs.adapter}; "
                    "set WGPU_ADAPTER_NAME or CUBECL_WGPU_DEFAULT_DEVICE"
                )
            rounds[name].append((ours, theirs))
    print(f"On {ours.adapter}:\n")
    print_table(rounds)


if __name__ == "__main__":
    main()
