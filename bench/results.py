"""The raw times of a comparison, and the Markdown tables that are made from them."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median, mode
from typing import Any

from timing import readable

# The flags of `warpweft bench` for each.
VARIANTS = {
    "plain": [],
    "tenth": ["--scale", "0.1"],
    "tenfold": ["--scale", "10"],
    "odd": ["--odd"],
    "transposed": ["--transposed"],
    "f64": ["--f64"],
}
CLIFF = 2.0


@dataclass(frozen=True)
class Timing:
    """One workload in one run. The lists hold the median of each turn."""

    name: str
    variant: str
    first_ms: float
    operations: int | None
    # Its inputs and outputs together.
    bytes: int | None
    ours_ms: list[float]
    peers_ms: dict[str, list[float]]

    def ms(self, peer: str | None = None) -> float:
        return median(self.peers_ms[peer] if peer else self.ours_ms)

    def fastest_peer(self) -> str:
        return min(self.peers_ms, key=self.ms)

    def ratio(self) -> float:
        return self.ms(self.fastest_peer()) / self.ms()


@dataclass(frozen=True)
class Row:
    """One workload in every run."""

    runs: list[Timing]

    def ms(self, peer: str | None = None) -> float:
        return median(run.ms(peer) for run in self.runs)

    def ratios(self) -> list[float]:
        return [run.ratio() for run in self.runs]

    def ratio(self) -> float:
        return median(self.ratios())

    def fastest_peer(self) -> str:
        return mode(run.fastest_peer() for run in self.runs)

    def peers(self) -> set[str]:
        return set.intersection(*(set(run.peers_ms) for run in self.runs))

    def slowdown(self, plain: "Row", peer: str | None = None) -> float:
        """The time for a unit of work, over that of the plain case."""
        work = (self.runs[0].operations or 1) / (plain.runs[0].operations or 1)
        return self.ms(peer) / plain.ms(peer) / work


@dataclass
class Results:
    machine: str
    targets: dict[str, float]
    # What `warpweft bench --peaks` gave before each run.
    peaks: list[dict[str, Any]] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)

    def save(self, path: Path) -> None:
        replace(path, json.dumps(asdict(self)) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        fields = json.loads(path.read_text(encoding="utf-8"))
        timings = [Timing(**timing) for timing in fields.pop("timings")]
        return Results(**fields, timings=timings)

    def rows(self, variant: str = "plain") -> dict[str, Row]:
        rows: dict[str, Row] = {}
        for timing in self.timings:
            if timing.variant == variant:
                rows.setdefault(timing.name, Row([])).runs.append(timing)
        return rows

    def multiply_add_rate(self) -> float:
        return float(max(peaks["multiply_adds_per_s"] for peaks in self.peaks))

    def copy_rates(self) -> dict[int, float]:
        """The best bandwidth, by the bytes that a copy reads and writes."""
        copies = [copy for peaks in self.peaks for copy in peaks["copies"]]
        copies.sort(key=lambda copy: (copy["bytes"], copy["bytes_per_s"]))
        return {copy["bytes"]: copy["bytes_per_s"] for copy in copies}

    def share_of_bound(self, row: Row) -> str:
        operations, traffic = row.runs[0].operations, row.runs[0].bytes
        seconds = {}
        if operations:
            seconds["multiply-add"] = operations / self.multiply_add_rate()
        if traffic:
            rates = self.copy_rates()
            nearest = min(rates, key=lambda size: abs(math.log(size / traffic)))
            seconds["copy"] = traffic / rates[nearest]
        if not seconds:
            return ""
        bound = max(seconds, key=lambda name: seconds[name])
        return f"{seconds[bound] * 1e3 / row.ms():.0%} of {bound}"


def replace(path: Path, text: str) -> None:
    temporary = path.with_name(f".{path.name}.tmp")
    temporary.write_text(text, encoding="utf-8")
    temporary.replace(path)


def markdown(heading: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [heading, *rows]]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def main_table(results: Results) -> str:
    def cells(name: str, row: Row) -> list[str]:
        ratios, target, peer = row.ratios(), results.targets[name], row.fastest_peer()
        return [
            f"`{name}`",
            readable(row.ms()),
            f"{peer}, {readable(row.ms(peer))}",
            f"**{row.ratio():.2f}**",
            f"{min(ratios):.2f} to {max(ratios):.2f}",
            f"{target:g}",
            f"{sum(ratio >= target for ratio in ratios)} of {len(ratios)}",
            readable(median(run.first_ms for run in row.runs)),
            results.share_of_bound(row),
        ]

    heading = ["Workload", "Warpweft", "Fastest peer", "Ratio", "By run", "Target"]
    heading += ["Met in", "First call", "Share of its bound"]
    return markdown(heading, (cells(*item) for item in results.rows().items()))


def variants_table(results: Results) -> str:
    variants = {it: rows for it in VARIANTS if (rows := results.rows(it))}
    del variants["plain"]

    def cell(row: Row | None, plain: Row) -> str:
        if row is None:
            return "not measured"
        ours = row.slowdown(plain)
        theirs = max(row.slowdown(plain, peer) for peer in row.peers())
        text = f"{ours:.1f} / {theirs:.1f} ({row.ratio():.2f})"
        return f"**{text} cliff**" if ours > max(CLIFF, theirs) else text

    lines = (
        [f"`{name}`", *(cell(rows.get(name), plain) for rows in variants.values())]
        for name, plain in results.rows().items()
        if any(name in rows for rows in variants.values())
    )
    return markdown(["Workload", *variants], lines)


def report(results: Results) -> str:
    copies = ", ".join(
        f"{rate / 1e9:.0f} GB/s within {size >> 20} MiB"
        for size, rate in results.copy_rates().items()
    )
    parts = [
        results.machine,
        (
            f"Peaks: {results.multiply_add_rate() / 1e9:.0f} G multiply-adds a second"
            f" in f32. A copy reads and writes {copies}."
        ),
        main_table(results),
    ]
    if any(timing.variant != "plain" for timing in results.timings):
        parts += [
            (
                "Time for a unit of work, over that of the plain case: Warpweft's / that of"
                " the peer that slows most (and the ratio to the fastest peer). A cliff is"
                f" over {CLIFF:g} where no peer slows as much."
            ),
            variants_table(results),
        ]
    return "\n\n".join(parts) + "\n"
