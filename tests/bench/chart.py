"""Bar charts of the time that each contender adds, as SVG."""

from html import escape

LEFT, WIDTH, LINE = 230, 400, 26


def chart(panels):
    """`panels` maps a title to milliseconds by name. Each has a scale of its own."""
    parts, y = [], 0
    for title, bars in panels.items():
        y += LINE + 8
        parts.append(f'<text x="12" y="{y}" font-weight="bold">{escape(title)}</text>')
        for name, value in bars.items():
            y += LINE
            width = max(round(WIDTH * value / max(bars.values())), 1)
            colour = "#2f6f62" if name.startswith("Cocreate") else "#a8adb3"
            parts += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LEFT}" y="{y - 14}" width="{width}" height="18" fill="{colour}"/>',
                f'<text x="{LEFT + width + 6}" y="{y}">{value:,.0f} ms</text>',
            ]
    size = f'width="{LEFT + WIDTH + 90}" height="{y + 20}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
