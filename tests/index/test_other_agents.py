"""Sessions that are not one plain file of lines."""

import copy
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from inspector.index.store import Store
from tests.index.homes import cost_of, rows_by_id, summary
from tests.ingest.formats.cline import sessions as cline
from tests.ingest.formats.gemini_cli import sessions as gemini
from tests.ingest.formats.opencode import sessions as opencode
from tests.traces import rollout, run_json, write

try:
    from compression import zstd
except ImportError:
    from backports import zstd


def store(*conversations):
    return opencode.database(*conversations, path=Path.home() / ".local/share/opencode/opencode.db")


def test_each_session_of_a_database_is_read_and_forgotten_by_itself(read_files):
    growing = opencode.short("ses_a")
    path = store(growing, opencode.short("ses_b"), opencode.short("ses_child", parent="ses_b"))
    assert summary()["cost_usd"] == pytest.approx(cost_of("ses_a") + cost_of("ses_b"))
    assert read_files() == ["ses_a", "ses_b"]
    growing.say("More.")
    growing.reply("Done.")
    store(growing)
    assert (summary()["turns"], read_files()) == (7, ["ses_a"])
    with opencode.connect(path) as database:
        database.executescript("DELETE FROM session WHERE id = 'ses_a'")
    assert list(rows_by_id()) == ["ses_b"]
    assert Store().paths() == [str(path / "ses_b")]
    assert run_json("profile", "--all")["total_usd"] == pytest.approx(cost_of("ses_b"))


def test_a_fork_that_copies_calls_under_new_ids_pays_only_for_its_own():
    original = opencode.short("ses_a")
    fork = copy.deepcopy(original)
    fork.info["id"] = "ses_fork"
    for message in fork.messages:
        message["info"] |= {"id": message["info"]["id"] + "_fork", "sessionID": "ses_fork"}
    fork.say("Another way.")
    fork.reply("Done.")
    store(original, fork)
    assert {name: row["turns"] for name, row in rows_by_id().items()} == {"ses_a": 2, "ses_fork": 1}


def test_cline_gemini_and_a_packed_rollout_add_up_to_their_reports():
    home = Path.home()
    packed = home / ".codex/sessions/rollout-x.jsonl.zst"
    packed.parent.mkdir(parents=True)
    packed.write_bytes(zstd.compress(write(rollout()).read_bytes()))
    write(gemini.short().rows, home / ".gemini/tmp/shop/chats/session-2026-08-29T10-40-12345678.jsonl")
    cline.save(cline.short().document(), home / ".cline/data/sessions/s1/s1.messages.json")
    rows = rows_by_id()
    assert {name: row["agent"] for name, row in rows.items()} == {
        "rollout-x": "Codex",
        "12345678-aaaa": "Gemini CLI",
        "s1": "Cline",
    }
    assert summary()["cost_usd"] == pytest.approx(sum(map(cost_of, rows)))


# So small a cache makes it write to the file before it commits.
UNFINISHED_WRITE = """
import sqlite3, sys
owner = sqlite3.connect(sys.argv[1], isolation_level=None)
owner.executescript("PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1; BEGIN EXCLUSIVE")
owner.execute("UPDATE part SET data = zeroblob(100000)")
print("begun", flush=True)
input()
"""


def test_an_unfinished_write_to_a_database_without_a_log_is_not_read():
    def reasons():
        return [each["reason"] for each in run_json("sessions")["unreadable"]]

    path = store(opencode.short("ses_a"))
    command = [sys.executable, "-c", UNFINISHED_WRITE, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        assert reasons() == ["cannot read it: database is locked"]
        owner.kill()
    assert "was cut off" in reasons()[0]
    restarted = sqlite3.connect(path)
    restarted.execute("SELECT * FROM part").fetchall()
    restarted.close()
    assert (reasons(), summary()["cost_usd"]) == ([], pytest.approx(cost_of("ses_a")))
