"""Draws times as groups of dots on a logarithmic axis, in SVG."""

import math
from collections.abc import Mapping
from html import escape

from results import rounded

WIDTH, LEFT, RIGHT, LINE = 760, 190, 690, 16


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def dot_plot(title: str, groups: Mapping[str, Mapping[str, float]], highlight: str) -> str:
    powers = [math.log10(value) for group in groups.values() for value in group.values()]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    height = LINE * (len(powers) + 2 * len(groups) + 4)

    def place(power: float) -> float:
        return LEFT + (RIGHT - LEFT) * (power - low) / (high - low)

    parts = [f'<rect width="{WIDTH}" height="{height}" fill="white"/>', text(10, 20, title, 'font-size="14"')]
    for power in range(low, high + 1):
        parts.append(f'<path d="M{place(power):.0f} {2 * LINE}V{height - 2 * LINE}" stroke="#ddd"/>')
        parts.append(text(place(power), height - LINE, rounded(10**power), 'text-anchor="middle"'))
    y = LINE
    for heading, group in groups.items():
        y += 2 * LINE
        parts.append(text(10, y, heading, 'font-weight="bold"'))
        for name, value in group.items():
            y += LINE
            x, colour = place(math.log10(value)), "#c2410c" if name == highlight else "#475569"
            dot = f'<circle cx="{x:.0f}" cy="{y - 4}" r="5" fill="{colour}"/>'
            parts += [text(20, y, name), dot, text(x + 9, y, rounded(value))]
    size = f'viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *parts, "</svg>", ""])
