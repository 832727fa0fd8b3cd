"""What is read again, and what is not."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from inspector.index import stamps, workers
from inspector.index.jobs import Settings
from inspector.index.sessions import Index
from inspector.index.store import Store, index_path
from inspector.ingest.discovery import find_sessions
from tests.index.homes import at_home, claude_rows, cost_of, rows_by_id, summary, with_real_ids
from tests.traces import REPOSITORY, Transcript, run, run_json, write


def start(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "inspector", *arguments]
    settings = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    return subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_only_changed_files_are_read_again(read_files):
    at_home("a")
    at_home("b")
    first = run_json("sessions")
    assert read_files() == ["a", "b"]
    assert (run_json("sessions"), read_files()) == (first, [])
    at_home("b", claude_rows(5))
    assert (summary()["turns"], read_files()) == (7, ["b"])


def test_a_rewrite_that_keeps_the_size_and_the_time_is_seen():
    path = at_home("a")
    before = path.stat()
    summary()
    path.write_text(path.read_text().replace("Fix the", "Cut the"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rows_by_id()["a"]["title"] == "Cut the ledger."


def test_a_sub_agents_file_that_appears_or_grows_is_counted():
    path = at_home("a")
    assert summary()["turns"] == 2
    for calls in (1, 3):
        rows = [row | {"isSidechain": True} for row in claude_rows(calls)]
        write(rows, path.with_suffix("") / "subagents/agent-x.jsonl")
        assert summary()["turns"] == 2 + calls
    assert summary()["cost_usd"] == pytest.approx(cost_of(path))


def test_an_all_clear_does_not_outlive_the_file_that_it_rests_on(read_files):
    source = Path("ledger.py").absolute()
    source.write_text("def total(invoices): return sum(invoices)\n")
    session = Transcript(Path.cwd())
    session.say("Read the ledger.")
    session.use("Read", f"1\t{source.read_text()}", file_path=str(source))
    at_home("a", with_real_ids(session.done()))
    assert rows_by_id()["a"]["worst"] is None
    source.write_text("def balance(invoices): return sum(invoices)\n")
    assert rows_by_id()["a"]["worst"] == "stale-source"
    read_files()
    source.write_text("def balance(bills): return sum(bills)\n")
    assert (rows_by_id()["a"]["worst"], read_files()) == ("stale-source", [])


LEDGER = "import decimal\ndef total(invoices): return sum(invoices)\n"


@pytest.mark.parametrize("meanwhile", [LEDGER.replace("total", "balance"), LEDGER + "RATE = 2\n", "", None])
def test_an_alarm_does_not_outlive_the_change_that_raised_it(meanwhile):
    source = Path("ledger.py").absolute()
    session = Transcript(Path.cwd())
    session.say("Read the ledger.")
    session.use("Read", LEDGER, file_path=str(source))
    path = at_home("a", with_real_ids(session.done()))
    if meanwhile is not None:
        source.write_text(meanwhile)
    assert rows_by_id("--root", ".")["a"]["worst"] == "stale-source"
    source.write_text(LEDGER)
    assert run_json("report", path, "--root", ".")["runbooks"]["R2"]["status"] == "ok"
    assert rows_by_id("--root", ".")["a"]["worst"] is None


def test_a_file_is_restored_when_it_is_as_the_agent_left_it():
    source = Path("ledger.py").absolute()
    session = Transcript(Path.cwd())
    session.say("Rename it.")
    session.use("Read", LEDGER, file_path=str(source))
    session.use("Edit", "Done.", file_path=str(source), old_string="total", new_string="owed")
    at_home("a", with_real_ids(session.done()))
    source.write_text(LEDGER.replace("total", "balance"))
    assert rows_by_id()["a"]["worst"] == "stale-source"
    source.write_text(LEDGER.replace("total", "owed"))
    assert rows_by_id()["a"]["worst"] is None


def test_a_change_of_config_changes_the_figures():
    path = at_home("a")
    usual = summary()["cost_usd"]
    for price in (100, 200):
        Path("inspector.toml").write_text(f'[models."claude-*"]\noutput = {price}\n')
        assert usual < summary()["cost_usd"] == pytest.approx(cost_of(path))
    assert "Config: inspector.toml" in run("sessions").stdout
    Path("inspector.toml").unlink()
    assert summary()["cost_usd"] == usual


@pytest.mark.parametrize("package", ["inspector", "genai_prices"])
def test_new_code_or_new_prices_rebuild_it(package, monkeypatch, read_files):
    for name in ("inspector", "genai_prices"):
        write([], f"{name}/data.py")
    monkeypatch.setattr(stamps, "_folder_of", os.path.abspath)
    at_home("a")
    summary()
    summary()
    assert read_files() == ["a"]
    Path(package, "data.py").write_text("newer = True")
    summary()
    assert read_files() == ["a"]


def test_a_file_that_is_gone_is_forgotten_with_its_text():
    at_home("a")
    gone = at_home("b", claude_rows(prompt="The password is swordfish."))
    summary()
    assert b"swordfish" in index_path().read_bytes()
    gone.unlink()
    assert list(rows_by_id()) == ["a"]
    assert b"swordfish" not in index_path().read_bytes()


def test_listing_one_folder_keeps_the_entries_of_another(read_files):
    at_home("a")
    write(claude_rows(), "logs/b.jsonl")
    for _ in range(2):
        assert (list(rows_by_id()), list(rows_by_id("logs"))) == (["a"], ["b"])
    assert read_files() == ["a", "b"]


def test_it_is_safe_to_delete():
    at_home("a")
    first = run_json("sessions")
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    assert run_json("sessions") == first


def test_what_was_read_before_a_stop_is_kept(read_files):
    for name in "abc":
        at_home(name)
    records = Index(Settings()).records(find_sessions())
    done = next(records).file.id
    records.close()
    read_files()
    assert (summary()["sessions"], read_files()) == (3, sorted(set("abc") - {done}))


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_run_that_is_ended_leaves_an_index_that_works(ending, code):
    for number in range(30):
        at_home(f"s{number}", claude_rows(20))
    with start("sessions") as running:
        next(line for line in running.stderr if line.rstrip().endswith("inspector.index.workers"))
        running.send_signal(ending)
        _, errors = running.communicate()
    assert (running.returncode, "Traceback" in errors) == (code, False)
    assert summary()["turns"] == 600


def test_two_copies_at_once_agree_and_leave_it_whole(read_files):
    for number in range(12):
        at_home(f"s{number}")
    copies = [start("sessions", "--json") for _ in range(2)]
    first, second = (copy.communicate()[0] for copy in copies)
    assert first == second
    assert (summary()["turns"], read_files()) == (24, [])


def test_a_second_run_loads_no_reader_and_no_analysis():
    at_home("a")
    summary()
    shown, imports = start("sessions").communicate()
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "1 session" in shown
    assert "inspector.index.store" in loaded
    assert loaded.isdisjoint({"inspector.model.blocks", "inspector.analysis.report", "inspector.index.workers"})


def test_a_worker_that_dies_costs_one_file_and_only_for_that_run(monkeypatch):
    at_home("a")
    at_home("b")
    start_process = workers._start_process
    started = []

    def first_dies(**options):
        started.append(start_process(**options))
        started[0].kill()
        return started[-1]

    monkeypatch.setattr(workers, "_start_process", first_dies)
    found = run_json("sessions")
    assert (len(found["sessions"]), len(found["unreadable"])) == (1, 1)
    assert summary()["sessions"] == 2
    assert all(process.poll() is not None for process in started)


def test_what_is_kept_of_a_session_does_not_grow_with_its_text():
    session = Transcript()
    session.say("Look around.")
    for number in range(20):
        session.use("Bash", os.urandom(25_000).hex(), command=f"dump {number}")
    path = at_home("a", with_real_ids(session.done()))
    summary()
    assert Store().paths() == [str(path)]
    assert index_path().stat().st_size < path.stat().st_size / 30


def test_a_fault_in_the_config_is_told_once_and_not_as_each_files():
    at_home("a")
    Path("inspector.toml").write_text('[models."claude-*"]\ncache = "house"\n')
    result = run("sessions")
    assert (result.exit_code, result.stdout, "cache must be one of" in result.stderr) == (2, "", True)
