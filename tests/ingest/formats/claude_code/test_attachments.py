import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.claude_code.attachments import attachment_blocks
from inspector.model.file_events import ChangeNotice, PastedFile
from tests.traces import Transcript, load, text, texts


def blocks_of(attachment, **row):
    return attachment_blocks(BlockFactory(), {"attachment": attachment, **row})


def test_attachments_count_only_where_they_were_sent():
    session = Transcript()
    session.say("Go.")
    session.row("attachment", attachment={"type": "skill_listing", "content": "- a skill"})
    session.row("attachment", attachment={"type": "hook_system_message", "content": "only shown"})
    session.row(
        "attachment", attachment={"type": "date"}, rendered=[{"content": "It is Monday."}], renderedRole="system"
    )
    assert texts(load(session.done()).turns[0]) == ["Go.", "- a skill", "It is Monday."]


@pytest.mark.parametrize(
    ("attachment", "lane"),
    [
        ({"type": "nested_memory", "path": "/p/a.md", "content": {"content": "Be brief."}}, "memory"),
        ({"type": "file", "filename": "/p/a.md", "content": {"file": {"content": "Be brief."}}}, "retrieval"),
    ],
)
def test_a_pasted_file_is_an_event(attachment, lane):
    (pasted,) = blocks_of(attachment)
    assert (pasted.lane, pasted.file_events) == (lane, (PastedFile(path="/p/a.md", text="Be brief."),))


@pytest.mark.parametrize("row", [{}, {"rendered": [{"content": "Any wording will do."}]}])
def test_an_edited_file_is_a_change_notice_with_its_snippet(row):
    (notice,) = blocks_of({"type": "edited_text_file", "filename": "/p/a.py", "snippet": "1\tx = 2"}, **row)
    assert notice.file_events == (ChangeNotice(path="/p/a.py", snippet="1\tx = 2"),)


@pytest.mark.parametrize(("event", "sent"), [("SessionStart", ["Said."]), ("Stop", [])])
def test_only_some_hooks_reach_the_model(event, sent):
    blocks = blocks_of({"type": "hook_success", "hookEvent": event, "content": "Said."})
    assert [each.text for each in blocks] == sent


@pytest.mark.parametrize("prompt", ["Also this.", [text("Also this.")]])
def test_a_queued_command_was_typed(prompt):
    (typed,) = blocks_of({"type": "queued_command", "prompt": prompt})
    assert (typed.kind, typed.text) == ("prompt", "Also this.")
