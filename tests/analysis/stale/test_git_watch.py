import pytest

from tests.analysis.stale.sessions import RENAMED, notify, numbered, reading, settings, verdicts

CONFLICT = "Rebasing (1/2)\rAuto-merging api.py\nCONFLICT (content): Merge conflict in api.py"
POPPED = "Changes not staged for commit:\n\tmodified:   api.py\nDropped refs/stash@{0}"


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("git pull", "Fast-forward\n api.py | 4 ++--\n 1 file changed"),
        ("git pull | tail -2", " project/api.py | 4 ++--"),
        ("git merge main", " .../project/api.py | 4 ++--"),
        ("git merge main", " api.py => web.py | 4 ++--"),
        ("git pull", "Fast-forward\n api.py => web.py | 0"),
        ("cd src && git -C .. rebase main", CONFLICT),
        ("git checkout main -- api.py", ""),
        ("git restore api.py", ""),
        ("git stash pop", POPPED),
    ],
)
def test_git_names_a_file_that_it_changed(command, printed):
    session = reading()
    session.use("Bash", printed, is_error=printed == CONFLICT, command=command)
    assert verdicts(session) == [("file-changed", 3, True)]


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("git pull", "Fast-forward\n lib/api.py | 4 ++--\n my_api.py | 1 +"),
        ("git pull && git diff --stat main", "Already up to date.\n api.py | 4 ++--"),
        ("git pull", "error: Your local changes would be overwritten by merge:\n\tapi.py"),
        ("git checkout main", "M\tapi.py\nSwitched to branch 'main'"),
        ("git checkout api.py", "Updated 0 paths from the index"),
        ("git reset api.py", "Unstaged changes after reset:\nM\tapi.py"),
        ("git restore --staged api.py", ""),
        ("git stash && make; git stash pop", POPPED),
        ("echo 'git checkout main -- api.py'", ""),
    ],
)
def test_git_names_a_file_that_stays_as_it_was(command, printed):
    session = reading()
    session.use("Bash", printed, command=command)
    assert verdicts(session) == [None]


@pytest.mark.parametrize(
    ("command", "verdict"),
    [("git checkout -- api.py", ("own-edit", 3, False)), ("git checkout v2 -- api.py", ("file-changed", 4, True))],
)
def test_a_checkout_after_an_own_edit(command, verdict):
    session = reading()
    session.use("Write", "Done.", file_path="api.py", content=RENAMED)
    session.use("Bash", "", command=command)
    assert verdicts(session) == [verdict]


def test_an_aborted_merge_brings_the_first_read_back():
    session = reading()
    session.use("Bash", CONFLICT, is_error=True, command="git merge main")
    session.use("Read", numbered("<<<<<<< HEAD", 40), file_path="api.py", offset=40, limit=1)
    session.use("Bash", "", command="git merge --abort")
    assert verdicts(session) == [None, ("file-changed", 5, True)]


def test_a_notice_shows_that_a_pull_left_the_lines_alone():
    session = reading(settings(10, 20), 10, offset=10, limit=11)
    session.use("Bash", " api.py | 2 +-", command="git pull")
    notify(session, (settings(line45="other = 1"), 1))
    assert verdicts(session) == [None]
