"""Checks `warpweft verify` on ONNX's own test cases, on the CPU and on wgpu.

Usage: python tests/onnx_cases.py WARPWEFT FOLDER

No case may be wrong, nearly all must pass, and wgpu may leave only f64 work to the CPU.
"""

import json
import subprocess
import sys
from pathlib import Path

LEAST_PASSES = 1150


def verify(command: str, *arguments: str | Path) -> tuple[int, dict[str, str]]:
    """The number of cases that pass, and why each other is unsupported."""
    run = subprocess.run(
        [command, "verify", "--json", *arguments],
        capture_output=True,
        text=True,
        check=False,
    )
    if not run.stdout or json.loads(run.stdout)["wrong"]:
        sys.exit(run.stderr or f"verify ended with status {run.returncode}")
    notes = [line.partition(": ") for line in run.stderr.splitlines()]
    reasons = {label.removeprefix("unsupported "): reason for label, _, reason in notes}
    report = json.loads(run.stdout)
    return report["passed"], {case: reasons[case] for case in report["unsupported"]}


def check(command: str, folder: Path, backend: str) -> None:
    passed, refused = verify(command, folder, "--backend", backend, "--strict")
    declined = [case for case, reason in refused.items() if " declined " in reason]
    for case in declined:
        if "f64" not in refused[case].rpartition("strict mode: ")[2]:
            sys.exit(f"{case} falls back for more than f64: {refused[case]}")
    if declined:
        cases = [folder / case for case in declined]
        passed += verify(command, *cases, "--backend", backend)[0]
    print(f"{backend}: {passed} cases passed, {len(declined)} with f64 work on the CPU")
    if passed < LEAST_PASSES:
        sys.exit(f"fewer than {LEAST_PASSES} passed; unsupported: {', '.join(refused)}")


if __name__ == "__main__":
    for name in ["cpu", "wgpu"]:
        check(sys.argv[1], Path(sys.argv[2]), name)
