import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from inspector import load as load_path
from inspector.samples import demo_path
from tests.traces import (
    START,
    Transcript,
    block,
    codes,
    codex,
    codex_count,
    codex_says,
    data,
    finding,
    load,
    rollout,
    text,
)

CODE = "def fetch_user(key):\n    return table[key]\n\ndef count_users():\n    return len(table)\n"
RENAMED = CODE.replace("fetch_user", "get_user")


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def commit(**files):
    git("init", "-q")
    for name, content in files.items():
        Path(name).unlink() if content is None else Path(name).write_text(content)
    git("add", *files)
    git("commit", "-qm", "Change")
    return git("rev-parse", "HEAD")


def declared(*sources, **fields):
    return {
        "blocks": [
            block(f"s{n}", "retrieval", text=f"{CODE}# {source}", source=source) for n, source in enumerate(sources)
        ],
        **fields,
    }


def states(records, **options):
    return [state.reason or state.state for state in load(records, **options).report.sources]


def numbered(content, first=1, gutter="→"):
    return "\n".join(f"{n:>6}{gutter}{line}" for n, line in enumerate(content.splitlines(), first))


def reading(content=CODE, first=1, **span):
    session = Transcript()
    session.say("Look at it.")
    session.use(
        "Read",
        numbered(content, first) + "\n\n<system-reminder>Careful.</system-reminder>",
        file_path="/elsewhere/project/api.py",
        **span,
    )
    return session


def sha(content):
    return hashlib.sha256(content.encode()).hexdigest()


@pytest.mark.parametrize("source", [{"fetched_at": START, "ttl": 100}, {"expires_at": START + 100}, {"ttl": 100}])
def test_expiry_is_judged_at_each_turns_own_time(source):
    records = [declared({"uri": "kb/1", **source}, timestamp=START + seconds) for seconds in (0, 99, 101, 200)]
    assert data(records[:2])["stale"] == []
    (stale,) = data(records)["stale"]
    assert (stale["block"], stale["source"], stale["reason"], stale["since_turn"]) == ("s0", "kb/1", "expired", 3)


def test_a_source_that_is_fetched_again_is_fresh_and_one_with_no_times_unchecked():
    def turn(seconds):
        return {
            "timestamp": START + seconds,
            "blocks": [block("doc", "retrieval", source={"fetched_at": START + seconds, "ttl": 60})],
        }

    assert states([turn(0), turn(500)]) == ["fresh", "fresh"]
    assert states([declared({"uri": "kb/1", "ttl": 60})]) == ["unchecked"]


def test_a_version_is_superseded_from_the_turn_where_the_newer_one_appears():
    nine, ten = ({"uri": "kb/1", "version": version} for version in ("9", "10"))
    assert [
        (each["block"], each["reason"], each["since_turn"])
        for each in data([declared(nine), declared(nine, ten)])["stale"]
    ] == [("s0", "superseded", 2)]
    assert states([declared(ten), declared(ten, nine)]) == ["fresh", "superseded"]
    assert states([declared(nine), declared(ten)]) == ["fresh", "fresh"]


def test_hashes_are_compared_with_todays_disk():
    Path("same.py").write_text(CODE)
    Path("other.py").write_text(RENAMED)
    records = [declared(*({"path": name, "sha256": sha(CODE)} for name in ("same.py", "other.py", "gone.py")))]
    assert states(records) == ["fresh", "file-changed", "file-deleted"]
    assert {each["since_turn"] for each in data(records)["stale"]} == {None}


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


def test_a_trace_from_another_machine_does_not_light_up():
    assert states([declared({"path": "gone.py", "sha256": sha(CODE)})]) == states(reading().done()) == ["unchecked"]
    assert states(reading().done(), root=".") == ["file-deleted"]
    Path("api.py").write_text("another project's file of the same name\n")
    assert states(reading().done()) == ["unchecked"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and links")
def test_pipes_links_that_leave_the_root_and_huge_files_are_never_read(tmp_path):
    (tmp_path / "outside").write_text(CODE)
    os.mkfifo("pipe")
    os.symlink(tmp_path / "outside", "link")
    Path("huge").write_bytes(bytes(9 << 20))
    names = ("pipe", "link", "huge", "../outside", str(tmp_path / "outside"), "nul\0")
    assert set(states([declared(*({"path": name, "sha256": sha(CODE)} for name in names))], root=".")) == {"unchecked"}


def test_the_config_gives_conditions_to_a_trace_that_declares_none():
    Path("inspector.toml").write_text('[[sources]]\nlane = "memory"\nttl = 60\n[[sources]]\nuri = "kb/*"\nttl = 10\n')
    blocks = [
        block("m", "memory"),
        block("a", "retrieval", source={"uri": "kb/a"}),
        block("b", "retrieval", source={"uri": "web/b"}),
    ]
    stale = data([{"timestamp": START + seconds, "blocks": blocks} for seconds in (0, 30, 90)])["stale"]
    assert [(each["block"], each["since_turn"]) for each in stale] == [("m", 3), ("a", 2)]


@pytest.mark.parametrize(
    ("on_disk", "state"),
    [
        (CODE, "fresh"),
        (CODE.replace("\n", "\r\n"), "fresh"),
        (RENAMED, "file-changed"),
        (CODE + "more = 1\n", "file-changed"),
    ],
)
def test_a_read_against_the_disk(on_disk, state):
    Path("api.py").write_bytes(on_disk.encode())
    assert states(reading().done(), root=".") == [state]


def test_a_partial_read_is_compared_on_its_own_lines():
    records = reading("def count_users():\n    return len(table)", 4, offset=4, limit=2).done()
    Path("api.py").write_text("import more\n" + RENAMED)
    assert states(records, root=".") == ["fresh"]
    Path("api.py").write_text(CODE.replace("len", "size"))
    assert states(records, root=".") == ["file-changed"]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Bash", {"command": "echo more >> api.py"}),
        ("Bash", {"command": "sed -i '' 's/fetch_user(key)/get_user(key)/' api.py"}),
        ("Edit", {"path": "api.py", "old_string": "fetch_user", "new_string": "x"}),
    ],
)
def test_an_edit_elsewhere_in_the_file_leaves_a_partial_read_alone(name, given):
    session = reading("def count_users():", 4, offset=4, limit=1)
    session.use(name, "Done.", **given)
    assert data(session.done())["stale"] == []


@pytest.mark.parametrize("script", ["s/count_users/size/g", "s/c.*s/size/", "s/x/y/;s/count/size/", "4d"])
def test_a_substitution_that_may_fall_on_a_partial_read_flags_it(script):
    session = reading("def count_users():", 4, offset=4, limit=1)
    session.use("Bash", "Done.", command=f"sed -i '{script}' api.py")
    assert [stale["reason"] for stale in data(session.done())["stale"]] == ["own-edit"]


@pytest.mark.parametrize(("later", "stale"), [("def count_users():", []), ("def size():", ["file-changed"])])
def test_a_read_that_is_numbered_from_zero_starts_at_the_first_line(later, stale):
    session = reading(CODE, 0, offset=0, limit=5)
    session.use("Read", numbered(later, 4), file_path="api.py", offset=4, limit=1)
    assert [each["reason"] for each in data(session.done())["stale"]] == stale


def test_a_later_read_with_other_content_and_a_re_read_beside_it():
    session = reading()
    session.use("Bash", RENAMED, command="cat api.py")
    (stale,) = data(session.done())["stale"]
    assert (stale["block"], stale["reason"], stale["since_turn"]) == ("Read api.py", "file-changed", 3)
    assert "a fresh re-read is beside it" in stale["note"]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Edit", {"file_path": "/elsewhere/project/api.py", "old_string": "fetch_user", "new_string": "get_user"}),
        ("write_file", {"path": "api.py", "content": RENAMED}),
        ("edit", {"path": "./api.py", "oldText": "fetch_user", "newText": "get_user"}),
        (
            "apply_patch",
            {
                "input": "*** Begin Patch\n*** Update File: api.py\n@@\n-def fetch_user(key):\n+def "
                "get_user(key):\n*** End Patch"
            },
        ),
        ("Bash", {"command": "sed -i 's/fetch_user/get_user/' api.py && pytest 2>&1"}),
        ("shell", {"command": ["bash", "-lc", "cat > api.py <<'END'\nit's > new\nEND"]}),
    ],
)
def test_the_agents_own_edit_is_shown_but_never_fails(name, given):
    Path("api.py").write_text(RENAMED)
    session = reading()
    session.use(name, "Done.", **given)
    inspection = load(session.done(), root=".")
    assert [(state.reason, state.since.number) for state in inspection.report.sources] == [("own-edit", 3)]
    assert finding(inspection, "own-edit").severity == "info"
    assert inspection.check(no_stale=True)[0].status == "pass"


def test_an_outside_change_after_the_agents_own_edit_still_counts():
    Path("api.py").write_text(RENAMED + "theirs = 1\n")
    session = reading()
    session.use("Edit", "Done.", file_path="api.py", old_string="fetch_user", new_string="get_user")
    assert states(session.done(), root=".") == ["file-changed"]


@pytest.mark.parametrize(
    ("name", "output", "given"),
    [
        (
            "Edit",
            "<tool_use_error>String not found</tool_use_error>",
            {"file_path": "api.py", "old_string": "x", "new_string": "y"},
        ),
        ("Bash", "2", {"command": "grep -c 'a > b' api.py > /dev/null"}),
        ("Bash", "def get_user", {"command": "sed 's/fetch/get/' api.py"}),
        ("Bash", "    return table[key]", {"command": "sed -n '2,2p' api.py"}),
        ("Bash", "def fetch…9 tokens truncated…table)", {"command": "cat api.py"}),
        ("Read", "File unchanged since last read.", {"file_path": "api.py"}),
        ("Write", "Done.", {"file_path": "other/api.py", "content": ""}),
    ],
)
def test_what_changes_nothing_flags_nothing(name, output, given):
    session = reading()
    session.use(name, output, **given)
    assert data(session.done())["stale"] == []


def test_a_formatter_run_is_the_agents_own_doing():
    session = reading()
    session.use("Bash", "1 file reformatted", command="ruff format .")
    session.use("Bash", RENAMED, command="cat api.py")
    assert states(session.done())[0] == "own-edit"


def test_codex_reads_inside_scripts():
    def script(call_id, output):
        call = codex(
            "response_item",
            type="custom_tool_call",
            name="exec",
            call_id=call_id,
            input='text((await tools.exec_command({"cmd": "cat api.py"})).output)',
        )
        printed = [text("Script completed\nWall time 0.1 seconds\nOutput:\n"), text(output)]
        return [
            call,
            codex_count(6000 + len(call_id), len(call_id)),
            codex("response_item", type="custom_tool_call_output", call_id=call_id, output=printed),
        ]

    Path("api.py").write_text(RENAMED)
    records = [
        *rollout(),
        *script("a", CODE),
        *script("bb", RENAMED),
        codex_says("assistant", "Hm."),
        codex_count(7000, 99),
    ]
    assert states(records, root=".") == ["file-changed", "fresh"]


def test_an_instruction_file_that_was_loaded_once():
    session = Transcript()
    session.say(
        [
            text(
                "<system-reminder>\nContents of /elsewhere/project/CLAUDE.md (project):\n\nUse "
                "euros.\n</system-reminder>"
            ),
            text("Go."),
        ]
    )
    records = session.done()
    for content, state in (("<!-- a note -->\nUse euros.\n", "fresh"), ("Use pounds.\n", "file-changed")):
        Path("CLAUDE.md").write_text(content)
        assert states(records, root=".") == [state]


def test_a_pointer_to_a_read_that_was_evicted():
    session = reading()
    session.reply("Seen.")
    session.compact("We read a file.")
    session.use("Read", "File unchanged since last read.", file_path="api.py")
    assert "dangling-read" in codes(load(session.done()))


def test_an_answer_that_uses_a_name_from_the_stale_copy():
    Path("api.py").write_text(RENAMED)
    source = {"path": "api.py", "sha256": sha(CODE)}
    assert "`fetch_user`" in finding(load([declared(source, answer="Call fetch_user(7).")]), "stale-name-used").message
    for answer in ("Call count_users().", "fetch_user was renamed."):
        assert "stale-name-used" not in codes(load([declared(source, answer=answer)]))
    assert "stale-name-used" in codes(load_path(demo_path("r2")))


def test_citations_and_evidence_attribution():
    def turn(names, answer):
        return {
            "blocks": [
                block(name, "retrieval", text=f"Refunds under {name} take five working days to arrive.")
                for name in names
            ],
            "answer": answer,
        }

    inspection = load(
        [
            turn(["doc-1"], "See [doc-1]."),
            turn(["doc-2"], "See [doc-1] and rows[i]."),
            turn(["doc-2"], "See [doc-9]."),
            turn(["doc-2"], "They take five working days to arrive."),
        ]
    )
    messages = sorted(each.message for each in inspection.findings if each.code == "absent-source-cited")
    assert messages == [
        "An answer cites doc-1, which had been evicted.",
        "An answer cites doc-9, which was never in the window.",
    ]
    assert inspection.summary.evidence_attribution == 0.5


def test_a_what_if_that_cuts_reads_makes_none_of_them_stale():
    session = reading(CODE * 50)
    for _ in range(4):
        session.reply("More thought. " * 20)
    assert load(session.done()).simulate(budget=20_250, policy="history-first").report.stale == []


@pytest.mark.parametrize(
    ("on_disk", "name", "output", "given"),
    [
        (CODE, "Bash", f"{CODE}\nShell cwd was reset to /elsewhere", {"command": "cat api.py"}),
        ("", "Bash", "(Bash completed with no output)", {"command": "cat api.py"}),
        ("20\n", "Bash", "20", {"command": "cat api.py"}),
        ("1\ta\n2\tb\n", "read", "1\ta\n2\tb", {"path": "api.py"}),
        ("x" * 3000, "Read", numbered("x" * 2000), {"file_path": "api.py"}),
        (CODE, "read_file", json.dumps({"content": CODE}), {"path": "api.py"}),
        (CODE, "read_file", f"File: api.py\n```python\n{CODE}```", {"path": "api.py"}),
        (CODE, "read", f"<file>\n{numbered(CODE, gutter='| ')}\n</file>", {"filePath": "api.py"}),
        (CODE, "read_file", "def count_users():", {"path": "api.py", "line_start": 4, "line_end": 4}),
    ],
)
def test_a_tools_wrapping_is_not_a_change(on_disk, name, output, given):
    Path("api.py").write_text(on_disk)
    session = Transcript()
    session.say("Go.")
    session.use(name, output, **given)
    assert data(session.done(), root=".")["stale"] == []


def test_a_shell_read_is_resolved_where_the_shell_stood():
    Path("sub").mkdir()
    Path("sub/api.py").write_text(RENAMED)
    Path("api.py").write_text(CODE)
    session = reading()
    session.use("Bash", "", command="cd sub")
    session.common["cwd"] += "/sub"
    session.use("Bash", RENAMED, command="cat api.py")
    assert states(session.done(), root=".") == ["fresh", "fresh"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("sed -i s/a/b/ *.py", "own-edit"),
        ("find . | xargs sed -i s/a/b/", "own-edit"),
        ("rm -rf ../project", "own-edit"),
        ("git log --format=%h", "file-changed"),
        ('grep ">" api.py', "file-changed"),
        ("python api.py", "file-changed"),
    ],
)
def test_whose_doing_a_change_is(command, reason):
    Path("api.py").write_text(RENAMED)
    session = reading()
    session.use("Bash", "ok", command=command)
    assert states(session.done(), root=".") == [reason]
