"""Draws each workload's ratio as a bar on a logarithmic axis, in SVG.

It has no background, and its colours are mid-tones, to suit light and dark pages.
"""

import math
from html import escape

from results import Results, Row

WIDTH, ROW, TOP, BOTTOM = 680, 22, 34, 40
# The ends of the axis. The names are on its left, and the figures on its right.
LEFT, RIGHT = 110, 510
INK, AHEAD, BEHIND = "#7a828c", "#2f8fdd", "#e0712f"


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    place = f'x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}"'
    return f"<text {place}>{escape(content)}</text>"


def stroke(path: str, width: float = 1, opacity: float = 1) -> str:
    style = f'stroke="{INK}" stroke-width="{width}" stroke-opacity="{opacity}"'
    return f'<path d="{path}" fill="none" {style}/>'


def bar(start: float, end: float, y: float, colour: str) -> str:
    place = f'x="{min(start, end):.1f}" y="{y - 6}" width="{abs(end - start):.1f}"'
    return f'<rect {place} height="12" fill="{colour}"/>'


def target_mark(x: float, y: float) -> str:
    return f'<path d="M{x:.1f} {y - 5}l-4 -6h8z" fill="{INK}"/>'


def spread_mark(start: float, end: float, y: float) -> str:
    return stroke(f"M{start:.1f} {y - 3}v6m0 -3H{end:.1f}m0 -3v6", 1.2)


def legend(y: float) -> list[str]:
    return [
        bar(LEFT, LEFT + 16, y, AHEAD),
        text(LEFT + 22, y, "ahead"),
        bar(LEFT + 80, LEFT + 96, y, BEHIND),
        text(LEFT + 102, y, "behind"),
        target_mark(LEFT + 170, y + 8),
        text(LEFT + 180, y, "target"),
        spread_mark(LEFT + 238, LEFT + 256, y),
        text(LEFT + 262, y, "least and greatest of the runs"),
    ]


def chart(results: Results) -> str:
    rows = sorted(results.rows().items(), key=lambda item: -item[1].ratio())
    shown = [ratio for _, row in rows for ratio in row.ratios()]
    shown += [0.5, 2, *(results.targets[name] for name, _ in rows)]
    low, high = math.floor(math.log2(min(shown))), math.ceil(math.log2(max(shown)))
    foot = TOP + ROW * len(rows)

    def x(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - low) / (high - low)

    def draw(name: str, row: Row, y: float) -> list[str]:
        ratio, ratios = row.ratio(), row.ratios()
        return [
            text(LEFT - 12, y, name, "end"),
            bar(x(1), x(ratio), y, AHEAD if ratio >= 1 else BEHIND),
            spread_mark(x(min(ratios)), x(max(ratios)), y) if len(ratios) > 1 else "",
            target_mark(x(results.targets[name]), y),
            text(RIGHT + 56, y, f"{ratio:.2f}×", "end"),
            text(RIGHT + 66, y, row.fastest_peer()),
        ]

    title = "Warpweft's speed on the CPU, over that of the fastest peer"
    parts = [f"<title>{title}</title>", text(LEFT, 12, title)]
    for ratio in (2.0**power for power in range(low, high + 1)):
        opacity = 1 if ratio == 1 else 0.25
        parts.append(stroke(f"M{x(ratio):.1f} {TOP - 4}V{foot}", 1, opacity))
        parts.append(text(x(ratio), foot + 10, f"{ratio:g}×", "middle"))
    for at, (name, row) in enumerate(rows):
        parts.append("".join(draw(name, row, TOP + ROW * (at + 0.5))))
    parts += legend(foot + BOTTOM - 6)
    height = foot + BOTTOM + 6
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    font = f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {font}>'
    return "\n".join([opening, *parts, "</svg>\n"])
