"""What holds for every row of every table."""

import json
import re
import tomllib

import pytest

from inspector.model.agents import AGENTS, CLAUDE_CODE, CLINE, CODEX, GEMINI_CLI, OPENCODE, PI
from inspector.present.catalogue.findings import ENTRIES
from inspector.present.remedies import cache, decisions, evidence, savings, stale, structure
from inspector.present.remedies.advice import as_text

FOR_FINDINGS = cache.REMEDIES | stale.REMEDIES | structure.REMEDIES | decisions.REMEDIES
SENTENCES = FOR_FINDINGS | savings.REMEDIES
ROWS = SENTENCES | evidence.REMEDIES | {"sources-unchecked": evidence.UNCHECKED_SOURCES}
BUILDERS_WORK = re.compile(
    r"\bpin\b|breakpoint|cache_control|serialise|evict|send (it|history)|routing|Recorder|stream_options|--fix", re.I
)


def remedies(reader):
    """Each row for this reader, with 1 for each value that its entry gives."""
    for key, advice in ROWS.items():
        names = set(re.findall(r"\$(\w+)", repr(advice))) - {"agent", "instructions", "settings", "clear"}
        yield key, advice.remedy_for(reader, **dict.fromkeys(names, "1"))


def test_every_code_has_a_row_and_every_row_a_code():
    assert {key.partition("/")[0] for key in FOR_FINDINGS} == set(ENTRIES)


@pytest.mark.parametrize("reader", [None, *AGENTS])
def test_every_reader_gets_a_whole_sentence(reader):
    for key, remedy in remedies(reader):
        assert remedy.fix.endswith(".") == (key in SENTENCES), key
        assert not (remedy.paste and remedy.fix.startswith("Nothing to do")), key


@pytest.mark.parametrize("reader", AGENTS)
def test_no_user_of_an_agent_is_told_to_edit_requests(reader):
    assert [key for key, remedy in remedies(reader) if BUILDERS_WORK.search(remedy.fix)] == []


@pytest.mark.parametrize(
    ("reader", "foreign"),
    [
        (CLAUDE_CODE, "odex|AGENTS.md|toml|/new"),
        (CODEX, "(?i)claude|/clear"),
        (PI, "(?i)claude|codex|/clear"),
        (GEMINI_CLI, "(?i)claude|codex|AGENTS.md"),
        (OPENCODE, "(?i)claude|codex|gemini|/clear"),
        (CLINE, "(?i)claude|codex|gemini|opencode|/new"),
    ],
)
def test_nobody_is_sent_to_another_agents_files(reader, foreign):
    assert [key for key, remedy in remedies(reader) if re.search(foreign, f"{remedy.fix} {remedy.paste}")] == []


@pytest.mark.parametrize(
    ("reader", "file", "parse"),
    [
        (CLAUDE_CODE, "settings.json", json.loads),
        (CODEX, "config.toml", tomllib.loads),
        (GEMINI_CLI, "settings.json", json.loads),
        (OPENCODE, "opencode.json", json.loads),
    ],
)
def test_each_pasted_setting_parses(reader, file, parse):
    pasted = [remedy.paste for _, remedy in remedies(reader) if file in remedy.fix]
    assert pasted
    assert all(isinstance(parse(paste), dict) for paste in pasted)


def test_what_a_builder_adds_to_a_request_parses():
    pasted = [remedy.paste for _, remedy in remedies(None) if remedy.paste and remedy.paste.startswith("{")]
    assert {key for paste in pasted for key in json.loads(paste)} == {"cache_control"}


def test_a_name_stays_inside_its_quotes_and_on_one_line():
    assert as_text('a".py\n/clear\x1b[201~\u202e') == r'"a\".py\n/clear\u001b[201~\u202e"'
