"""Records with values of the wrong type. The file is at fault then, and nothing of ours may break."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.ingest.file_preview import preview
from inspector.ingest.file_reading import INTERNAL_ERROR
from inspector.present.json_data import report_data, window_data
from inspector.present.json_text import to_json
from inspector.present.terminal import report_lines, window_lines
from tests.ingest.formats.claude_stream.streams import compacting, delegating
from tests.ingest.formats.pi.test_openclaw import pruned
from tests.ingest.formats.test_har import call, socket_entry, with_secrets
from tests.ingest.reading import recorded
from tests.traces import (
    Transcript,
    codex,
    codex_count,
    codex_says,
    load,
    one_of_each,
    pi_entry,
    pi_session,
    rollout,
    text,
    tool,
    user,
    write,
)

JUNK = [None, True, 0, -1, 1.5, 1e300, 2**63, "", "x", "u0", "[{"]
JUNK += [[], [None], ["x"], [[]], [{}], {}, {"type": "text"}, {"a": {}}]
FIXES = ["move-volatile", "stable-first", "sort-tools", "add-breakpoints"]


def rare_claude_code_rows():
    session = Transcript()
    first = session.say("Go.", isMeta=False, isSidechain=False)
    for attachment in (
        {"type": "prompt_snapshot", "systemPrompt": ["Rules."]},
        {"type": "queued_command", "prompt": [text("Also.")]},
        {"type": "file", "filename": "/a.py", "content": {"file": {"content": "x = 1"}}},
        {"type": "edited_text_file", "filename": "/a.py", "snippet": "1\tx = 2"},
    ):
        session.row("attachment", attachment=attachment)
    session.row("attachment", rendered=[{"content": "It is Monday."}], renderedRole="system")
    session.use("Bash", "output", command="ls")
    cleared = {"compactedToolIds": ["toolu_6"], "tokensSaved": 9}
    last = session.row("system", subtype="microcompact_boundary", microcompactMetadata=cleared)
    session.reply("One.", "Two.")
    session.compact(
        "Short.", preservedMessages={"uuids": [first]}, preservedSegment={"headUuid": first, "tailUuid": last}
    )
    markers = [{"path": ["messages", 0], "value": {"ttl": "1h"}}, {"path": ["system", 0]}]
    request = {"type": "api-request", "id": "r", "shapeHash": "h", "base": None, "keep": 0, "tail": ["b"]}
    session.rows += [
        {"type": "api-request-shape", "shapeHash": "h", "shape": {"system": [text("Rules.")], "tools": [tool("a")]}},
        {"type": "api-request-blob", "hash": "b", "message": user("Short.")},
        request | {"cacheControl": markers, "params": {"max_tokens": 9}},
    ]
    session.reply("Yes.", requestRef="r")
    return session.rows


def rare_stream_rows():
    closing = {"type": "message_delta", "usage": {"output_tokens": 50}}
    rows = [*delegating(), {"type": "stream_event", "event": closing}, *compacting()]
    return [row | {"session_id": "s"} for row in [*rows, {"type": "system", "subtype": "api_retry"}]]


def rare_codex_records():
    return [
        codex("session_meta", id="00000005-0000-7000", forked_from_id="one", git={"commit_hash": "abc"}),
        codex("event_msg", type="task_started", turn_id="00000006-0000-7000", model_context_window=9000),
        *rollout()[1:],
        codex("event_msg", type="thread_rolled_back", num_turns=1),
        codex("compacted", message="Short.", replacement_history=[codex_says("user", "Short.")["payload"]]),
        codex("response_item", type="reasoning", summary=[{"text": "Hm."}], encrypted_content="abc"),
        codex("token_usage_record", model="gpt-5.4", response_id="r", usage={"input_tokens": 4000}),
        codex_count(4100, 20_000),
    ]


def rare_pi_entries():
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "toolCall", "id": "c", "name": "read", "arguments": {}}]
    image = {"type": "image", "mimeType": "image/png", "data": "AAAA"}
    return [
        *pi_session()[:3],
        {"type": "message", "message": {"role": "assistant", "content": parts, "stopReason": "toolUse"}},
        {"type": "message", "message": {"role": "toolResult", "toolCallId": "c", "content": [image]}},
        {"type": "message", "message": {"role": "bashExecution", "command": "ls", "output": "a.py"}},
        {"type": "branch_summary", "summary": "Tried."},
        {"type": "compaction", "id": "g", "summary": "Short.", "firstKeptEntryId": "b", "firstKeptEntryIndex": 2},
        {"type": "context_edit", "id": "x", "targetId": "b", "replacement": {"content": [text("Edited.")]}},
        pi_entry("h", "x", "assistant", "after", 1015),
        *pruned("prunedToolResults", {"mode": "soft"}),
        {"type": "leaf", "id": "l", "parentId": "g", "targetId": "b", "appendParentId": "g"},
        {"type": "reset", "id": "r", "parentId": "l", "firstKeptEntryId": "a"},
        pi_entry("i", "r", "assistant", "anew", 1015),
    ]


FILES = one_of_each() | {
    "claude-code, rare rows": rare_claude_code_rows(),
    "claude-stream-json, rare rows": rare_stream_rows(),
    "codex, rare records": rare_codex_records(),
    "har, rare entries": [with_secrets(call(1, system="Rules.")), socket_entry()],
    "pi, rare entries": rare_pi_entries(),
}


def copy_of(value):
    """Unlike `deepcopy`, it leaves no value in two places."""
    return json.loads(json.dumps(value))


def places_in(value):
    """Every value inside this one, as its holder and its key there."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


@st.composite
def damaged(draw, whole):
    records = copy_of(whole)
    for _ in range(draw(st.integers(1, 3))):
        places = [place for record in records for place in places_in(record)]
        holder, key = places[draw(st.integers(0, len(places) - 1))]
        holder[key] = copy_of(draw(st.sampled_from(JUNK)))
    return records


@pytest.mark.parametrize("name", FILES)
def test_the_files_are_sound_before_they_are_damaged(name):
    trace = recorded(FILES[name])
    assert (len(trace.turns) >= 2, trace.skipped) == (True, [])


@pytest.mark.parametrize("name", FILES)
@given(chooser=st.data())
def test_damaged_records_never_cause_an_internal_error(name, chooser):
    records = chooser.draw(damaged(FILES[name] * 2))
    for laid_out in (records, [records]):
        assert [reason for _, reason in recorded(laid_out).skipped if INTERNAL_ERROR in reason] == []
    assert isinstance(preview(write(records)).prompt, str)


@pytest.mark.parametrize("name", FILES)
@given(chooser=st.data())
def test_what_is_read_of_damaged_records_adds_up_and_can_be_shown(name, chooser):
    try:
        inspection = load(chooser.draw(damaged(FILES[name] * 2)))
    except inspector.InspectorError:
        return
    what_if = inspection.simulate(budget=60, policy="history-first", fixes=FIXES)
    for report in (inspection.report, what_if.report):
        assert to_json([report_data(report), *(window_data(report, turn) for turn in report.turns)])
        assert [*report_lines("x", report), *(line for turn in report.turns for line in window_lines(report, turn))]
        for turn in report.turns:
            assert min(turn.lanes.values()) >= 0
            assert sum(turn.lanes.values()) == turn.tokens == (turn.usage.input if turn.usage else turn.tokens)
