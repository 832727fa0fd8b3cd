"""Settings for the whole process. Only the command makes them: as a library, the package leaves its host alone."""

import contextlib
import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from inspector.errors import InspectorError
from inspector.present.safe_text import crash_report, visible

BAD_INPUT = 2
"""The exit code."""

# A record may nest 1,024 deep, which Python's own JSON code walks by recursion.
_RECURSION_LIMIT = 2500

# glibc gives each large buffer back to the system, and takes new pages for the next long line. Once a block has been
# freed, it keeps smaller ones for reuse. The pages of this one are never touched.
_KEPT_FREE = 16 << 20

_kept: list[object] | None = None


def prepare() -> None:
    import platformdirs

    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    # tiktoken would keep its vocabulary in the temporary folder, and download it again after each restart.
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(platformdirs.user_cache_path("context-inspector") / "tiktoken"))
    # At Textual's 60, the answer to a key waits up to 33 ms if a frame has just gone out. An idle app draws none.
    os.environ.setdefault("TEXTUAL_FPS", "240")


def resume_collector() -> None:
    """For a command that runs for long, or makes garbage. The others are quicker with no collector."""
    gc.enable()


def keep_until_exit(value: object) -> None:
    """Spares the console script freeing a large trace object by object, which is slow."""
    if _kept is not None:
        _kept.append(value)


def describe_error(error: Exception) -> str:
    if isinstance(error, InspectorError):
        return f"inspector: {visible(str(error))}"
    if isinstance(error, OSError) and error.strerror:
        # The system's fault and not a bug, such as a full disk under the output.
        return f"inspector: {error.strerror}"
    return crash_report(error)


def run_and_exit(command: Callable[[], None]) -> NoReturn:
    """For the console script, which leaves at once when its command has ended."""
    global _kept
    _kept = []
    # An analysis makes millions of objects and no garbage, and the collector would walk them again and again.
    gc.disable()
    bytes(_KEPT_FREE)
    code = 0
    try:
        command()
    except SystemExit as ended:
        code = ended.code if isinstance(ended.code, int) else 0
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(code)
