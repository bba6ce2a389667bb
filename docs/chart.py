"""Draws the OurMIPS table of the performance page as an SVG bar chart, so each figure has one source."""

import re

ROW_HEIGHT_PIXELS = 22
LABEL_WIDTH_PIXELS = 90
PIXELS_PER_SPEEDUP = 92
MAX_SPEEDUP = 6
# The groups are the benchmark's name, Tickwork's time and QEMU's time.
_TABLE_ROW = re.compile(
    r"^\| ([a-z]+) \| [\d ]+ \| ([\d.]+) \| ([\d.]+) \| [\d.]+ \| [\d.]+ \|$", re.MULTILINE
)


def parse_speedups(page_text):
    """Return the name and the speedup over QEMU of each benchmark in the OurMIPS section of `page_text`."""
    section = page_text.partition("## OurMIPS")[2].partition("\n## ")[0]
    return [
        (name, float(qemu_time) / float(tickwork_time))
        for name, tickwork_time, qemu_time in _TABLE_ROW.findall(section)
    ]


def draw_chart(page_text):
    """Return an SVG document with one horizontal bar for each benchmark in `page_text`."""
    speedups = parse_speedups(page_text)
    width = LABEL_WIDTH_PIXELS + PIXELS_PER_SPEEDUP * MAX_SPEEDUP + 50
    height = ROW_HEIGHT_PIXELS * len(speedups) + 56
    elements = [f'<rect width="{width}" height="{height}" fill="white"/>']
    for tick in range(MAX_SPEEDUP + 1):
        x = LABEL_WIDTH_PIXELS + PIXELS_PER_SPEEDUP * tick
        color = "#1f2937" if tick == 1 else "#e5e7eb"
        elements.append(f'<path d="M{x} 8V{height - 44}" stroke="{color}"/>')
        elements.append(f'<text x="{x}" y="{height - 28}" text-anchor="middle">{tick}</text>')
    for row_index, (name, speedup) in enumerate(speedups):
        elements.extend(draw_bar(name, speedup, y=12 + ROW_HEIGHT_PIXELS * row_index))
    center_x = LABEL_WIDTH_PIXELS + PIXELS_PER_SPEEDUP * MAX_SPEEDUP // 2
    elements.append(f'<text x="{center_x}" y="{height - 8}" text-anchor="middle">Speedup over QEMU</text>')
    style = 'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2937"'
    start_tag = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {style}>'
    return "\n".join([start_tag, *elements, "</svg>\n"])


def draw_bar(name, speedup, y):
    """Return the SVG elements for the label `name`, the bar and the value `speedup`, with the top at `y`."""
    x = LABEL_WIDTH_PIXELS
    length = round(PIXELS_PER_SPEEDUP * min(speedup, MAX_SPEEDUP))
    color = "#2563eb" if speedup >= 1 else "#dc2626"
    return [
        f'<text x="{x - 8}" y="{y + 12}" text-anchor="end">{name}</text>',
        f'<rect x="{x}" y="{y}" width="{length}" height="{ROW_HEIGHT_PIXELS - 6}" fill="{color}"/>',
        f'<text x="{x + length - 5}" y="{y + 12}" text-anchor="end" fill="white">{speedup:.1f}</text>',
    ]
