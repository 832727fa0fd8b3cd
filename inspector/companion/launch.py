"""How another process starts this very installation, from any folder."""

import sys
from pathlib import Path

IMPORT_PATH = str(Path(__file__).parents[2])
"""For PYTHONPATH, as a source tree need not be installed."""


def python_running(module: str) -> list[str]:
    # Without -P, a file in the user's project could stand in for one of our modules.
    return [sys.executable, "-P", "-m", module]
