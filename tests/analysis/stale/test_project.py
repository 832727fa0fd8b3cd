import os
import subprocess
from pathlib import Path

import pytest

from inspector.analysis.stale.project import Project
from tests.analysis.stale.sessions import CODE, declared, sha, states


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def commit(**files):
    git("init", "-q")
    for name, content in files.items():
        if content is None:
            Path(name).unlink()
        else:
            Path(name).write_text(content)
    git("add", *files)
    git("commit", "-qm", "Change")
    return git("rev-parse", "HEAD")


def test_commits_are_compared_with_head_file_by_file():
    old = commit(kept="1", changed="1", deleted="1")
    commit(changed="2", deleted=None)
    sources = [{"path": name, "commit": old} for name in ("kept", "changed", "deleted", "../outside")]
    assert states([declared(*sources, {"path": "kept", "commit": "0" * 40})]) == [
        "fresh",
        "behind-head",
        "file-deleted",
        "unchecked",
        "unchecked",
    ]


def test_a_commit_is_never_read_as_an_option_and_without_git_is_unchecked(monkeypatch):
    head = commit(kept="1")
    assert states([declared({"path": "kept", "commit": "--output=written"})]) == ["unchecked"]
    assert not Path("written").exists()
    monkeypatch.setenv("PATH", "")
    assert states([declared({"path": "kept", "commit": head})]) == ["unchecked"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and links")
def test_pipes_links_that_leave_the_root_and_huge_files_are_never_read(tmp_path):
    (tmp_path / "outside").write_text(CODE)
    os.mkfifo("pipe")
    os.symlink(tmp_path / "outside", "link")
    Path("huge").write_bytes(bytes(9 << 20))
    names = ("pipe", "link", "huge", "../outside", str(tmp_path / "outside"), "nul\0")
    assert set(states([declared(*({"path": name, "sha256": sha(CODE)} for name in names))], root=".")) == {"unchecked"}


def test_a_file_is_read_again_only_after_a_refresh_that_saw_it_change():
    project = Project(Path(), named=True)
    assert project.read("api.py") == "no-such-file"
    assert not project.refresh()
    Path("api.py").write_text("x")
    assert project.read("api.py") == "no-such-file"
    assert project.refresh()
    assert project.read("api.py") == b"x"


def test_a_new_commit_is_seen_after_a_refresh():
    old = commit(kept="1")
    project = Project(Path(), named=True)
    project.look_up([(old, "kept")])
    assert project.blob("HEAD", "kept") == project.blob(old, "kept")
    commit(kept="2")
    assert project.refresh()
    project.look_up([(old, "kept")])
    assert project.blob("HEAD", "kept") not in (None, project.blob(old, "kept"))
