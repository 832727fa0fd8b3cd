"""Writes the README's screenshot: `python docs/screenshot.py`. Needs rsvg-convert and the DejaVu Sans Mono font."""

import asyncio
import re
import subprocess
from pathlib import Path

from inspector.session.demos import demo_path
from inspector.tui.app import InspectorApp


async def capture():
    app = InspectorApp(demo_path("coding"))
    async with app.run_test(size=(132, 42)) as pilot:
        # Long enough for the savings to be replayed. N goes back to the turn on which a file went stale.
        await pilot.pause(15)
        await pilot.press("N")
        await pilot.pause(0.5)
        return app.export_screenshot()


if __name__ == "__main__":
    svg = asyncio.run(capture()).replace("<svg ", '<svg xml:space="preserve" ', 1)
    # The font size makes this font's cells as wide as those that the SVG was laid out for.
    svg = svg.replace("Fira Code", "DejaVu Sans Mono").replace("font-size: 20px", "font-size: 20.264px")
    # Its blocks stop short of their cell's foot, which would rule the chart with hairlines.
    svg = re.sub(r"(?=>[▁-█]+</text>)", ' dy="1"', svg)
    subprocess.run(["rsvg-convert", "-o", Path(__file__).with_name("screenshot.png")], input=svg.encode(), check=True)
