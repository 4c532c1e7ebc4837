"""Times Warpweft's CPU backend beside NumPy, SciPy, JAX and ONNX Runtime.

It prints a table, and writes it with a chart and the raw times. A ratio is the
fastest peer's median time divided by ours: above 1, Warpweft is ahead.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

from chart import chart
from contest import Contest
from models import MODELS
from programs import PROGRAMS
from results import VARIANTS, Results, Timing, replace, report
from timing import readable
from workloads import WORKLOADS

ROOT = Path(__file__).resolve().parent.parent
TARGETS = {name: it.target for name, it in WORKLOADS.items()}
TARGETS |= {name: it.target for name, it in MODELS.items()}
TARGETS |= {name: it.target for name, it in PROGRAMS.items()}
# A peer this many times slower than the fastest in the plain case sits out the variants.
FAR_BEHIND = 12


def describe_machine() -> str:
    details = Path("/proc/cpuinfo")
    found = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    processor = found[1] if found else platform.processor()
    peers = ["NumPy", "SciPy", "JAX", "ONNXRuntime"]
    versions = ", ".join(f"{peer} {version(peer)}" for peer in peers)
    return f"{processor}, {os.cpu_count()} cores; {versions}."


def one_run(options: argparse.Namespace, results: Results) -> None:
    def keep(timing: Timing) -> Timing:
        results.timings.append(timing)
        results.save(options.raw)
        times = [f"{peer} {readable(timing.ms(peer))}" for peer in timing.peers_ms]
        ours = f"{timing.ratio():.2f}, Warpweft {readable(timing.ms())}"
        print(
            f"{timing.name}, {timing.variant}: {ours}",
            *times,
            sep=", ",
            file=sys.stderr,
        )
        return timing

    output = subprocess.check_output([options.command, "bench", "--peaks", "--json"])
    results.peaks.append(json.loads(output))
    with ExitStack() as stack:
        contest = Contest(
            options.command, options.rounds, options.turn, options.keep_memory, stack
        )
        for name in options.names:
            plain = keep(contest.time(name, "plain"))
            limit = FAR_BEHIND * plain.ms(plain.fastest_peer())
            rivals = [peer for peer in plain.peers_ms if plain.ms(peer) < limit]
            for variant in [] if name in MODELS else options.variants:
                keep(contest.time(name, variant, rivals))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    variants = [variant for variant in VARIANTS if variant != "plain"]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=", ".join(TARGETS))
    add("--variants", nargs="*", choices=variants, help="by default, all five")
    add("--runs", type=positive, help="with new processes (3, or 1 with --variants)")
    add("--rounds", type=positive, help="turns in a run (7, or 3 with --variants)")
    add("--turn", type=positive, default=120, metavar="MS", help="a turn's length")
    add("--command", help="a built `warpweft`; by default one is built")
    add(
        "--keep-memory",
        action=argparse.BooleanOptionalAction,
        default=platform.libc_ver()[0] == "glibc",
        help="spare the peers glibc's page faults, as our pool spares us (the default)",
    )
    add("--burn", action="store_true", help="also time wgpu beside burn")
    add(
        "--output",
        type=Path,
        metavar="STEM",
        help="of the .md, .svg and .json files (target/bench/cpu, or variants)",
    )
    add("--redraw", action="store_true", help="time nothing, and read the .json file")
    options = parser.parse_args()
    if unknown := set(options.names) - set(TARGETS):
        parser.error(f"unknown workloads {sorted(unknown)}; there are {list(TARGETS)}")
    is_plain = options.variants is None
    options.variants = [] if is_plain else options.variants or variants
    options.names = options.names or list(TARGETS if is_plain else WORKLOADS)
    options.runs = options.runs or (3 if is_plain else 1)
    options.rounds = options.rounds or (7 if is_plain else 3)
    stem = options.output or ROOT / "target/bench" / ("cpu" if is_plain else "variants")
    options.table, options.chart, options.raw = (
        Path(f"{stem}.{suffix}") for suffix in ("md", "svg", "json")
    )
    if options.redraw and not options.raw.is_file():
        parser.error(f"there is no {options.raw} to draw")
    return options


def measure(options: argparse.Namespace) -> Results:
    # These would hold OpenBLAS to an older processor's kernels.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    options.raw.parent.mkdir(parents=True, exist_ok=True)
    note = "" if options.keep_memory else " The peers give freed memory back."
    results = Results(describe_machine() + note, TARGETS)
    for _ in range(options.runs):
        one_run(options, results)
    return results


def main() -> None:
    options = parse_options()
    if options.command is None and (options.burn or not options.redraw):
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
        options.command = str(ROOT / "target/release/warpweft")
    results = Results.load(options.raw) if options.redraw else measure(options)
    tables = report(results)
    replace(options.table, tables)
    replace(options.chart, chart(results))
    print(tables, flush=True)
    if options.burn:
        script = Path(__file__).with_name("burn.py")
        subprocess.run([sys.executable, script, options.command], check=True)


if __name__ == "__main__":
    main()
