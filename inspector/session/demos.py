"""The bundled demo traces. All are synthetic, and sample_traces/make.py writes them."""

from pathlib import Path

DEMOS = {
    "coding": "coding-session.jsonl.gz",
    "r1": "r1-low-cache-hit-rate.jsonl",
    "r2": "r2-stale-answers.jsonl",
    "r3": "r3-lost-decisions.jsonl",
    "healthy": "healthy.jsonl",
}
FIRST_DEMO = "coding"
"""The one that opens when none is named."""


def file_name(path: Path) -> str:
    return "stdin" if str(path) == "-" else path.name


def display_name(path: Path) -> str:
    return next((f"demo {name} (synthetic)" for name in DEMOS if path == demo_path(name)), file_name(path))


def demo_path(name: str) -> Path:
    """A wheel holds the samples inside the package, and a checkout beside it."""
    package = Path(__file__).parent.parent
    folder = package / "sample_traces" if (package / "sample_traces").is_dir() else package.parent / "sample_traces"
    return folder / DEMOS[name]
