"""Writes the README's screenshot: `python docs/screenshot.py`. Needs rsvg-convert and the DejaVu Sans Mono font."""

import asyncio
import subprocess
from pathlib import Path

from inspector.session.demos import demo_path
from inspector.tui.app import InspectorApp


async def capture():
    app = InspectorApp(demo_path("r1"))
    async with app.run_test(size=(124, 38)) as pilot:
        await pilot.pause(2)
        await pilot.press(*["left"] * 7)
        await pilot.pause(0.5)
        return app.export_screenshot()


if __name__ == "__main__":
    svg = asyncio.run(capture()).replace("<svg ", '<svg xml:space="preserve" ', 1)
    # The font size makes this font's cells as wide as those that the SVG was laid out for.
    svg = svg.replace("Fira Code", "DejaVu Sans Mono").replace("font-size: 20px", "font-size: 20.264px")
    subprocess.run(["rsvg-convert", "-o", Path(__file__).with_name("screenshot.png")], input=svg.encode(), check=True)
