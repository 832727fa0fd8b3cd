from pathlib import Path

from tests.analysis.stale.sessions import CODE, RENAMED, declared, numbered, reading, sha, states


def test_a_trace_from_another_machine_does_not_light_up():
    assert states([declared({"path": "gone.py", "sha256": sha(CODE)})]) == states(reading().done()) == ["unchecked"]
    assert states(reading().done(), root=".") == ["file-deleted"]
    Path("api.py").write_text("another project's file of the same name\n")
    assert states(reading().done()) == ["unchecked"]


def test_another_file_that_matches_confirms_the_root():
    session = reading()
    session.use("Read", numbered(RENAMED), file_path="other.py")
    Path("other.py").write_text(RENAMED)
    assert states(session.done()) == ["file-deleted", "fresh"]


def test_another_version_of_the_file_needs_no_confirmation():
    Path("api.py").write_text(RENAMED)
    assert states(reading().done()) == ["file-changed"]
