"""The figures as SVG. Every axis is logarithmic."""

import math
import re
from dataclasses import dataclass
from typing import Optional
from xml.etree import ElementTree

from results import Group
from wording import figure, printable

# These stay apart for the colour-blind.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
INK, GRID = "#222", "#ddd"
LETTER = 6.6  # a generous width, at the size of the text


class Canvas:
    def __init__(self, width: float, height: float, title: str) -> None:
        width = max(width, 24 + LETTER * len(title))
        self.root = ElementTree.Element(
            "svg",
            {
                "xmlns": "http://www.w3.org/2000/svg",
                "viewBox": f"0 0 {width:.0f} {height:.0f}",
                "width": f"{width:.0f}",
                "font-family": "sans-serif",
                "font-size": "12",
            },
        )
        self.add("title").text = printable(title)
        self.add("rect", width="100%", height="100%", fill="white")
        self.text(12, 16, title)

    def add(self, tag: str, **attributes: object) -> ElementTree.Element:
        return ElementTree.SubElement(
            self.root,
            tag,
            {
                name.replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else str(value)
                for name, value in attributes.items()
            },
        )

    def text(self, x: float, y: float, text: str, anchor: str = "start", fill: str = INK) -> None:
        self.add("text", x=x, y=y + 4, text_anchor=anchor, fill=fill).text = printable(text)

    def line(self, points: list[tuple[float, float]], colour: str, width: int = 1) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.add("polyline", points=path, fill="none", stroke=colour, stroke_width=width)

    def svg(self) -> str:
        ElementTree.indent(self.root)
        return ElementTree.tostring(self.root, encoding="unicode") + "\n"


@dataclass(frozen=True)
class Axis:
    """From one power of ten at `start` to another at `end`."""

    low: int
    high: int
    start: float
    end: float

    @staticmethod
    def around(values: list[float], start: float, end: float) -> "Axis":
        low = math.floor(math.log10(min(values)))
        return Axis(low, max(low + 1, math.ceil(math.log10(max(values)))), start, end)

    def place(self, value: float) -> float:
        part = (math.log10(value) - self.low) / (self.high - self.low)
        return self.start + part * (self.end - self.start)

    def ticks(self) -> list[tuple[float, str]]:
        values = [10.0**power for power in range(self.low, self.high + 1)]
        return [(self.place(value), figure(value)) for value in values]


def ratio_plot(group: Group, card: str) -> Optional[str]:
    """A bar for each time, from its baseline's: to the left if it is shorter."""
    bars = [
        (row.case, row.baseline_name, row.ratio)
        for row in group.rows
        if row.unit == "ms" and row.ratio and row.ratio > 0
    ]
    if not bars:
        return None
    left = 24 + LETTER * max(len(text) for case, rival, _ in bars for text in (case, f"vs {rival}"))
    top, bottom = 36, 36 + 34 * len(bars)
    axis = Axis.around([0.5, 2, *(ratio for _, _, ratio in bars)], left, left + 380)
    title = f"{group.name}: time over the baseline's, lower is better ({card})"
    canvas = Canvas(axis.end + 70, bottom + 28, title)
    for x, label in axis.ticks():
        canvas.line([(x, top), (x, bottom)], INK if label == "1" else GRID)
        canvas.text(x, bottom + 12, label, "middle")
    for index, (case, rival, ratio) in enumerate(bars):
        y = top + 17 + 34 * index
        start, end = sorted([axis.place(1), axis.place(ratio)])
        canvas.text(left - 10, y - 7, case, "end")
        canvas.text(left - 10, y + 7, f"vs {rival}", "end", "#666")
        canvas.add("rect", x=start, y=y - 8, width=end - start, height=16, fill=COLOURS[ratio > 1])
        canvas.text(end + 6, y, figure(ratio))
    return canvas.svg()


def size_plot(group: Group, card: str) -> Optional[str]:
    """A line for each column of a matrix whose rows are sizes."""
    lines: dict[str, list[tuple[float, float]]] = {}
    for name, cells in group.matrix.items():
        size = re.fullmatch(r"([1-9][0-9]{0,18}) nodes", name)
        for column, ms in cells.items():
            if size and ms > 0:
                lines.setdefault(column, []).append((float(size[1]), ms))
    if not lines:
        return None
    across = Axis.around([size for line in lines.values() for size, _ in line], 70, 570)
    up = Axis.around([ms for line in lines.values() for _, ms in line], 340, 40)
    canvas = Canvas(
        across.end + 50 + LETTER * max(map(len, lines)),
        up.start + 48,
        f"{group.name}: ms a step ({card})",
    )
    for x, label in across.ticks():
        canvas.line([(x, up.start), (x, up.end)], GRID)
        canvas.text(x, up.start + 14, label, "middle")
    for y, label in up.ticks():
        canvas.line([(across.start, y), (across.end, y)], GRID)
        canvas.text(across.start - 8, y, label, "end")
    canvas.text((across.start + across.end) / 2, up.start + 34, "nodes", "middle")
    for index, (column, line) in enumerate(lines.items()):
        colour, y = COLOURS[index % len(COLOURS)], up.end + 8 + 20 * index
        points = [(across.place(size), up.place(ms)) for size, ms in sorted(line)]
        canvas.line(points, colour, 2)
        for cx, cy in points:
            canvas.add("circle", cx=cx, cy=cy, r=3, fill=colour)
        canvas.line([(across.end + 12, y), (across.end + 30, y)], colour, 3)
        canvas.text(across.end + 36, y, column)
    return canvas.svg()
