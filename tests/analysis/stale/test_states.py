from pathlib import Path

from tests.analysis.stale.sessions import CODE, numbered, reading
from tests.traces import load


def test_a_partial_read_is_set_beside_the_same_lines_on_disk():
    Path("api.py").write_text(CODE.replace("len", "size"))
    records = reading("def count_users():\n    return len(table)", 4, offset=4, limit=2).done()
    (state,) = load(records, root=".").report.sources
    assert state.versions(from_disk=False) is None
    assert state.versions(from_disk=True) == (
        "def count_users():\n    return len(table)",
        "def count_users():\n    return size(table)",
    )


def test_a_whole_read_is_cut_to_the_lines_of_a_later_partial_one():
    session = reading()
    session.use("Read", numbered("def size():", 4), file_path="api.py", offset=4, limit=1)
    state = load(session.done()).report.sources[0]
    assert state.versions(from_disk=False) == ("def count_users():", "def size():")


def test_a_copy_is_stale_from_the_change_until_it_leaves():
    session = reading()
    session.use("Bash", " api.py | 2 +-", command="git pull")
    session.reply("Seen.")
    session.compact("We read a file.")
    report = load(session.done()).report
    assert [report.sources[0].stale_at(turn) for turn in report.turns] == [False, False, True, False]
