import json
from pathlib import Path

import pytest

from inspector.ingest.file_preview import FilePreview, preview
from tests.ingest.reading import recorded
from tests.traces import (
    Transcript,
    one_of_each,
    write,
)

FORMATS = one_of_each()


@pytest.mark.parametrize(
    ("name", "project", "prompt"),
    [
        ("claude-code", "/elsewhere/project", "Read a.py. Never delete the invoices."),
        ("codex", "/elsewhere/ledger", "We will use PostgreSQL for the ledger."),
        ("pi", "/elsewhere/ledger", "first question"),
    ],
)
def test_a_preview_has_the_project_and_the_first_prompt(name, project, prompt):
    assert preview(write(FORMATS[name])) == FilePreview(project=project, prompt=prompt, format=name)


@pytest.mark.parametrize("name", FORMATS)
def test_a_preview_names_the_format_that_loading_finds(name):
    Path("laid-out.json").write_text(json.dumps(FORMATS[name], indent=2))
    found = recorded(FORMATS[name]).facts.format
    assert (preview(write(FORMATS[name])).format, preview(Path("laid-out.json")).format) == (found, found)


def test_a_preview_passes_over_what_the_client_said_and_is_short():
    session = Transcript()
    session.say("From the client.", isMeta=True)
    session.say("<command-name>/clear</command-name>")
    session.say("x" * 1000)
    assert preview(write(session.rows)).prompt == "x" * 400


def test_a_file_is_no_trace_only_if_all_of_it_was_seen():
    paths = [write([{"name": "a package"}]), Path("nowhere"), write([{"name": "x" * 300_000}])]
    assert [preview(path).format for path in paths] == [None, None, ""]
