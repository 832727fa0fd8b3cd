import gzip
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.ingest.discovery import find_sessions, is_own_session
from inspector.ingest.file_preview import FilePreview, preview
from inspector.ingest.file_reading import INTERNAL_ERROR
from inspector.ingest.loader import Loader
from inspector.model.tokens import Tokenizer
from tests.ingest.formats.opencode.sessions import Conversation, connect, database, short, with_everything
from tests.ingest.reading import loaded, read_all, recorded
from tests.traces import run, run_json, texts


def family():
    """Two sessions. The older has a sub-agent."""
    return short("ses_old", "First."), short("ses_child", "Help.", parent="ses_old"), short("ses_new", "Second.")


def threads(inspection):
    return list(dict.fromkeys(turn.thread.name for turn in inspection.turns))


def windows(trace):
    return [(texts(turn), turn.tokens, turn.compacted) for turn in trace.turns]


def test_the_database_gives_what_the_export_does_and_is_left_as_it_was():
    session = with_everything()
    expected = windows(recorded([session.export()]))
    path = database(session, path="data/opencode.db")
    content = path.read_bytes()
    assert windows(loaded(path).trace) == expected
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], content)


def test_a_session_is_chosen_by_its_path_or_as_a_thread_or_else_is_the_newest():
    path = database(*family())
    assert threads(inspector.load(path / "ses_old")) == ["ses_old", "ses_child"]
    assert threads(inspector.load(path, thread="ses_old")) == ["ses_old"]
    assert threads(inspector.load(path, thread="ses_child")) == ["ses_child"]
    assert threads(inspector.load(path)) == ["ses_new"]
    assert "of its 2 sessions this is the newest, ses_new" in run("report", path).stderr
    with pytest.raises(inspector.InspectorError, match=r"no session 'ses_x'.* ses_new, ses_old"):
        inspector.load(path, thread="ses_x")


def test_a_sub_agents_prompt_is_not_the_persons():
    turns = loaded(database(*family()) / "ses_old").trace.turns
    assert [said.text for turn in turns for said in turn.said] == ["First."]


def test_each_session_is_listed_once_and_changes_only_with_itself_or_its_sub_agents():
    old, child, new = family()
    path = database(old, child, new, Conversation("ses_empty"), path=Path.home() / ".local/share/opencode/opencode.db")
    listed = find_sessions()
    assert [(each.agent, each.path) for each in listed] == [
        ("opencode", path / name) for name in ("ses_new", "ses_old")
    ]
    for folder in (path, path.parent):
        assert [each.path for each in find_sessions(folder)] == [each.path for each in listed]
    assert preview(path / "ses_old") == FilePreview(project="/elsewhere/shop", prompt="First.", format="opencode")
    assert is_own_session(path / "ses_old")
    child.reply("More.")
    database(child, path=path)
    assert [each in listed for each in find_sessions()] == [False, True]


def test_the_list_of_sessions_counts_each_call_once_and_opens_one_by_its_id():
    database(*family(), path=Path.home() / ".local/share/opencode/opencode.db")
    listed = run_json("sessions", "--since", "2020-01-01")["sessions"]
    assert [(each["id"], each["agent"], each["turns"]) for each in listed] == [
        ("ses_new", "opencode", 2),
        ("ses_old", "opencode", 4),
    ]
    assert run_json("report", "ses_o")["summary"]["cost_usd"] == pytest.approx(listed[1]["cost_usd"])


def test_following_every_write_equals_loading_at_the_end():
    whole = with_everything()
    session = Conversation()
    session.info = whole.info
    with connect("opencode.db") as client:
        loader = loaded(Path("opencode.db"))
        for message in whole.messages:
            begun = {"info": message["info"] | {"time": {"created": message["info"]["time"]["created"]}}, "parts": []}
            session.messages.append(begun)
            # A compaction's tail and a result's pruning are written later.
            early = [{key: part[key] for key in part if key != "tail_start_id"} for part in message["parts"]]
            for version in (begun, begun | {"parts": early}, message | {"parts": early}):
                session.messages[-1] = version
                session.store(client)
                assert not read_all(loader).was_replaced()
            if message["info"].get("summary"):
                session.messages[:] = whole.messages[: len(session.messages)]
        short("ses_other").store(client)
        assert windows(read_all(loader).trace) == windows(recorded([whole.export()]))


def test_an_undo_has_the_same_session_read_anew():
    old, _, new = family()
    with connect("opencode.db") as client:
        old.store(client)
        loader = loaded(Path("opencode.db"))
        new.store(client)
        client.execute("DELETE FROM message WHERE id = ?", [old.messages[-1]["info"]["id"]])
        client.commit()
        assert read_all(loader).was_replaced()
        again = read_all(Loader(loader.path, Tokenizer("estimate"), loader._main.file))
    assert [turn.thread.name for turn in again.trace.turns] == ["ses_old"]


def test_a_compressed_copy_and_a_backup_with_its_log_are_read():
    Path("copy.gz").write_bytes(gzip.compress(database(*family()).read_bytes()))
    assert threads(inspector.load("copy.gz", thread="ses_old")) == ["ses_old"]
    with connect("opencode.db") as client:
        short("ses_only_in_log").store(client)
        for ending in ("", "-wal"):
            shutil.copy(f"opencode.db{ending}", f"backup #1?.db{ending}")
    assert threads(inspector.load("backup #1?.db")) == ["ses_only_in_log"]


def test_a_database_that_is_cut_short_says_so_and_stays_in_the_list():
    path = database(*family())
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(inspector.InspectorError, match="cannot read the database"):
        inspector.load(path)
    assert [each.path for each in find_sessions(path.parent)] == [path]


COLUMNS = [("session", name) for name in ("id", "parent_id", "directory", "time_created")]
COLUMNS += [("message", name) for name in ("id", "session_id", "time_created", "time_updated", "data")]
COLUMNS += [("part", name) for name in ("id", "message_id", "time_updated", "data")]


@given(st.sampled_from(COLUMNS), st.integers(1, 4), st.sampled_from([None, "", "x", "[]", "{", -1, 1e300, b"\xff"]))
def test_a_damaged_cell_never_causes_an_internal_error(column, row, junk):
    Path("opencode.db").unlink(missing_ok=True)
    with connect(database(*family())) as client:
        client.execute("UPDATE {} SET {} = ? WHERE rowid = ?".format(*column), [junk, row])
        client.commit()
    listed = find_sessions(Path())
    assert listed
    for session in listed:
        assert isinstance(preview(session.path).prompt, str)
        try:
            skipped = loaded(session.path).trace.skipped
        except inspector.InspectorError:
            continue
        assert [reason for _, reason in skipped if INTERNAL_ERROR in reason] == []
