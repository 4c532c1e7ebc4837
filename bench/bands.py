"""Times products of triangular matrices beside the dense product, at 2048².

Usage: python bench/bands.py COMMAND [--backend NAME] [--rounds N]

COMMAND is a built `warpweft`. A ratio is a product's median time divided by the
dense one's in the same round, so lower is better.
"""

import argparse
import json
import subprocess
from statistics import median

from timing import readable

TARGETS = {"lower-dense": 0.65, "dense-lower": 0.65, "lower-lower": 0.35}


def one_round(command: str, backend: str) -> dict[str, float]:
    options = ["--backend", backend, "--strict", "--json", "--scale", "8"]
    output = subprocess.check_output([command, "bench", "sgemm", *TARGETS, *options])
    return {it["name"]: it["median_ms"] for it in json.loads(output)["results"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    rounds = [
        one_round(arguments.command, arguments.backend) for _ in range(arguments.rounds)
    ]
    print(f"Dense: {readable(median(times['sgemm'] for times in rounds))}\n")
    print("| Workload | Ratio | By round | Target |\n|---|---|---|---|")
    for name, target in TARGETS.items():
        ratios = [times[name] / times["sgemm"] for times in rounds]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| `{name}` | {median(ratios):.2f} | {spread} | {target} |")


if __name__ == "__main__":
    main()
