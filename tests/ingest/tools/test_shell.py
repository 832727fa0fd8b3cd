import pytest

from inspector.ingest.tools.shell import shell_intent


@pytest.mark.parametrize(
    ("command", "partial", "first_line", "numbered"),
    [
        ("cat a.py", False, 1, False),
        ("cat -n 'a.py'", False, 1, True),
        ("sed -n '10,$p' a.py", True, 10, False),
        ("nl -ba a.py | sed -n '5,9p'", True, 5, True),
        ("head a.py", True, 1, False),
        ("tail -n 20 a.py", True, None, False),
    ],
)
def test_a_command_that_only_prints_a_file(command, partial, first_line, numbered):
    (read,) = shell_intent(command).accesses
    assert (read.path, read.partial, read.first_line, read.numbered) == ("a.py", partial, first_line, numbered)


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("echo x > a.py 2>&1", ["a.py"]),
        ("cat > a.py <<'END'\nit's > b.py\nEND", ["a.py"]),
        ("perl -pi -e s/a/b/ a.py; cp b.py c.py", ["a.py", "c.py"]),
        ("make | tee log && git mv a.py b.py", ["log", "a.py", "b.py"]),
        ("cp a.py b.py 2>/dev/null", ["b.py"]),
        ("cp a.py b.py 2>&1 | tail", ["b.py"]),
        ("tee a.py < b.py", ["a.py"]),
        ("LC_ALL=C sed -i s/a/b/ a.py", ["a.py"]),
        ("if true; then sudo rm a.py; fi", ["a.py"]),
        ("(cd src && rm a.py)", []),
        ("rm a.py; cd src; rm b.py", ["a.py"]),
        ("apply_patch <<END\n*** Begin Patch\n*** Delete File: a.py\nEND", ["a.py"]),
    ],
)
def test_the_files_that_a_command_changes(command, paths):
    assert [write.path for write in shell_intent(command).accesses] == paths


@pytest.mark.parametrize(
    "command",
    [
        "cat a.py b.py",
        "cat a.py | grep x",
        "cat $FILE",
        "sed s/a/b/ a.py",
        "git rm --cached a.py",
        'grep ">" a.py',
        "make > /dev/null",
        "rm 'a.py",
        pytest.param(f"sed -n {'9' * 5000}p a.py", id="a line number of 5,000 digits"),
    ],
)
def test_what_is_not_plain_shows_no_access(command):
    assert shell_intent(command).accesses == []


def test_an_addition_replaces_nothing_and_a_plain_substitution_names_its_text():
    (appended,) = shell_intent("echo x >> a.py").accesses
    assert [hunk.old for hunk in appended.hunks] == [""]
    assert shell_intent("sed -i '' s/old_name/new/g a.py").accesses[0].replaced == "old_name"
    assert shell_intent("sed -i 's/o.*/new/' a.py").accesses[0].replaced is None
