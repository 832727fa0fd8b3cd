"""What a file's start tells of it, for a list that is drawn before the file has been read."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct

# More than a row of any terminal shows, and little enough to keep for thousands of files.
_PROMPT_LENGTH = 400


class FilePreview(Struct, frozen=True, kw_only=True):
    project: str = ""
    prompt: str = ""
    format: str | None = ""
    """None if the file is in no known format, and empty if its start does not tell."""
    is_sub_agent: bool = False


def preview(path: Path) -> FilePreview:
    """The readers are imported here, so that a list of known sessions does without them."""
    from inspector.ingest.formats.refused import refused_by_start
    from inspector.ingest.formats.registry import FormatChoice
    from inspector.ingest.sources.opening import peek

    start = peek(path)
    choice = FormatChoice()
    for record in start.records:
        if reader := choice.after(record):
            seen = reader.preview(start.records)
            project = seen.project or reader.project_of(path)
            prompt = seen.prompt[:_PROMPT_LENGTH]
            return FilePreview(project=project, prompt=prompt, format=reader.name, is_sub_agent=seen.is_sub_agent)
    may_be_a_trace = start.is_cut and not choice.refused and not refused_by_start(start.content)
    return FilePreview(format="" if may_be_a_trace else None)
