"""`python -m inspector`. It ends in the ordinary way, so that a profiler or a coverage tool around it can report."""

from inspector.cli.entry import run

run()
