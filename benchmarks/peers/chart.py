"""A bar for each ratio, with a tick at its target."""

from html import escape

LABEL_WIDTH, BAR_WIDTH, ROW, TOP = 400, 360, 30, 56


def draw(title, rows):
    """Each row is a label, a ratio and its target, which may be None."""
    scale = BAR_WIDTH / max(max(ratio, target or 0) for _, ratio, target in rows)
    width, height = LABEL_WIDTH + BAR_WIDTH + 70, TOP + ROW * len(rows) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        ' font-family="sans-serif" font-size="14" fill="#1f2430">',
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>',
        f'<text x="16" y="30" font-weight="bold">{escape(title)}</text>',
    ]
    for number, (label, ratio, target) in enumerate(rows):
        y, end = TOP + ROW * number, LABEL_WIDTH + max(ratio, target or 0) * scale
        colour = "#3b6fd4" if ratio >= (target or 0) else "#c9772b"
        parts += [
            f'<text x="{LABEL_WIDTH - 12}" y="{y + 14}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{y}" width="{ratio * scale:.0f}" height="19" rx="3"'
            f' fill="{colour}"/>',
            f'<text x="{end + 8:.0f}" y="{y + 14}">{ratio:.1f}×</text>',
        ]
        if target:
            x = LABEL_WIDTH + target * scale
            parts.append(f'<rect x="{x - 1:.0f}" y="{y - 3}" width="2" height="25"/>')
    return "\n".join([*parts, "</svg>\n"])
