#!/usr/bin/env python3
"""Draws docs/performance.svg from the tables in docs/performance.md: each kernel's first row."""

from pathlib import Path
from xml.sax.saxutils import escape

DOCS = Path(__file__).resolve().parents[2] / "docs"
LEFT, PEER_WIDTH, ROW_HEIGHT = 290, 130, 20
#: A longer bar is cut off here, so that the others stay readable.
LONGEST = 3.0


def speeds(page: str) -> dict[str, tuple[float, float]]:
    """The untuned and the tuned speed over the peer's, by the label of the row."""
    found: dict[str, tuple[float, float]] = {}
    for line in page.splitlines():
        cells = [cell.strip(" `") for cell in line.strip("|").split("|")]
        if len(cells) == 7 and cells[6].replace(".", "").isdigit():
            untuned = float(cells[5]) / float(cells[3])
            found.setdefault(f"{cells[0]} / {cells[2]}", (untuned, float(cells[6])))
    return found


def draw(rows: dict[str, tuple[float, float]]) -> str:
    width, height = LEFT + LONGEST * PEER_WIDTH + 50, (len(rows) + 2) * ROW_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="16">Tuned in blue, -O0 in grey; the line is the peer</text>',
    ]
    for row, (label, (untuned, tuned)) in enumerate(rows.items()):
        top = (row + 1.5) * ROW_HEIGHT
        end = LEFT + min(max(tuned, 1), LONGEST) * PEER_WIDTH
        parts.append(
            f'<text x="{LEFT - 6}" y="{top + 12}" text-anchor="end">{escape(label)}</text>'
        )
        for speed, offset, thickness, colour in (tuned, 0, 11, "#27b"), (untuned, 11, 5, "#999"):
            length = min(speed, LONGEST) * PEER_WIDTH
            parts.append(
                f'<rect x="{LEFT}" y="{top + offset}" width="{length:.1f}" '
                f'height="{thickness}" fill="{colour}"/>'
            )
        parts.append(f'<text x="{end + 6:.0f}" y="{top + 12}">{tuned:.2f}</text>')
    parts.append(f'<path d="M{LEFT + PEER_WIDTH} 24V{height - 6}" stroke="black"/>')
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    (DOCS / "performance.svg").write_text(draw(speeds(page)), encoding="utf-8")
