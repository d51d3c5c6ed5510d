"""A small bar chart as SVG, which reads on a light or a dark page."""

from html import escape

WIDTH, LEFT, BAR, ROW, GAP = 640, 190, 400, 24, 16
OURS, THEIRS, INK = "#2f7fd1", "#9aa3ad", "#7a838d"


def bar_chart(title: str, groups: dict[str, dict[str, float]], ours: str) -> str:
    """Values run from 0 to 1. Bars whose label starts with `ours` are picked out."""
    parts, y = [_text(0, 16, title, bold=True)], 28
    for heading, bars in groups.items():
        y += GAP
        parts.append(_text(0, y, heading, bold=True))
        for label, value in bars.items():
            y += ROW
            colour, width = OURS if label.startswith(ours) else THEIRS, round(BAR * value)
            parts += [
                _text(0, y, label),
                f'<rect x="{LEFT}" y="{y - 13}" width="{width}" height="17" fill="{colour}"/>',
                _text(LEFT + width + 6, y, f"{value:.3f}"),
            ]
        y += GAP
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" role="img" '
        f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}">'
    )
    return "\n".join([opening, f"<title>{escape(title)}</title>", *parts, "</svg>\n"])


def _text(x: int, y: int, words: str, *, bold: bool = False) -> str:
    weight = ' font-weight="600"' if bold else ""
    return f'<text x="{x}" y="{y}"{weight}>{escape(words)}</text>'
