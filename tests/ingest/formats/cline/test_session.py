import json
from pathlib import Path

import pytest

import inspector
from inspector.ingest.discovery import find_sessions
from inspector.ingest.file_preview import FilePreview, preview
from inspector.ingest.formats.cline.outdated_reads import OUTDATED
from tests.ingest.formats.cline.sessions import Task, entry, save, short, with_everything
from tests.ingest.paired import conversation
from tests.ingest.reading import loaded, read_all, recorded, skipped
from tests.traces import codes, load


def sent(turn):
    return [block.text for block in conversation(turn)]


def compacted():
    task = Task()
    task.say("Never store prices as floats.")
    compaction = task.compaction("We talked.", task.reply("Yes."))
    task.say("Go on.")
    task.reply("Going.")
    return task, compaction


def test_the_compaction_file_stands_in_for_the_first_messages():
    task, compaction = compacted()
    save(compaction, "s1/s1.compaction.json")
    inspection = inspector.load(task.save())
    assert list(map(sent, inspection.turns)) == [["Never store prices as floats."], ["We talked.", "Yes.", "Go on."]]
    assert "decision-lost" in codes(inspection)


def test_a_compaction_from_before_a_rewind_is_ignored_and_a_broken_one_is_told_of():
    task, compaction = compacted()
    path = save(compaction | {"source_last_message_key": "id:gone", "updated_at": 1e12}, "s1/s1.compaction.json")
    assert not inspector.load(task.save()).turns[-1].compacted
    path.write_text("{")
    assert inspector.load(task.save()).to_dict()["skipped"][0]["reason"].startswith("s1.compaction.json: ")


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "a-smaller-model"])
def test_a_compaction_that_the_files_no_longer_hold_is_no_all_clear(model):
    task = Task()
    task.tokens = 50_000
    task.say("Never store prices as floats.")
    task.reply("Yes.")
    task.tokens = 12_000
    task.say("Go on.")
    task.reply("Going.", model=model)
    assert load([task.document()]).to_dict()["runbooks"]["R3"]["status"] == "unknown"


def test_a_long_result_is_cut_in_the_middle_as_the_client_does():
    task = short()
    task.use("run_commands", [entry("make", "a" * 10_000 + "z" * 10_000)], commands=["make"])
    task.reply("Made.")
    result = json.loads(sent(recorded([task.document()]).turns[-1])[-1])[0]["result"]
    assert result == "a" * 3983 + "\n\n...[truncated 12034 chars]...\n\n" + "z" * 3983


@pytest.mark.parametrize(
    ("version", "length", "grown", "is_cut"),
    [
        ("3.0.57", 9000, 2500, True),
        ("3.0.76", 9000, 2500, False),
        ("4.0.1", 40_000, 2500, True),
        ("", 40_000, 9000, False),
    ],
)
def test_whether_a_read_was_cut_shows_in_the_usage_or_else_in_the_version(version, length, grown, is_cut):
    task = short()
    task.header["origin"] = {"version": version}
    task.read("/shop/long.py", "x" * length)
    task.tokens += grown
    task.reply("Seen.")
    assert ("[truncated" in sent(recorded([task.document()]).turns[-1])[-1]) == is_cut


def test_reads_of_a_file_that_was_read_again_are_blanked_once_that_frees_enough():
    task = Task()
    task.say("Look.")
    for version in "abc":
        task.read("/shop/a.py", version * 40_000)
        task.tokens += 12_000
    task.reply("Seen.")
    assert ["".join(sent(turn)).count(OUTDATED) for turn in recorded([task.document()]).turns] == [0, 0, 0, 2]
    save(task.compaction("We read it.", *task.messages[3:]), "s1/s1.compaction.json")
    task.say("Go on.")
    task.reply("Going.")
    assert "".join(sent(loaded(task.save()).trace.turns[-1])).count(OUTDATED) == 1


def test_a_file_that_was_read_beside_a_blanked_one_is_still_checked():
    Path("b.py").write_text("z = 4\n")
    task = Task()
    task.say("Look.")
    task.use("read_files", [entry("a.py", "a" * 40_000), entry("b.py", "1 | z = 3")])
    task.tokens += 12_000
    for _ in range(2):
        task.read("a.py", "a" * 40_000)
    task.reply("Seen.")
    inspection = load([task.document()], root=Path())
    assert OUTDATED in sent(inspection.turns[-1])[2]
    assert ("b.py", "file-changed") in [(each["source"], each["reason"]) for each in inspection.to_dict()["stale"]]


def test_only_what_the_person_typed_is_said():
    turns = recorded([with_everything().document()]).turns
    assert [said.text for turn in turns for said in turn.said] == ["Fix the cart.", "And this."]


def test_an_attached_file_goes_stale_like_one_that_was_read():
    task = Task()
    task.say("Look.", {"type": "file", "path": "/shop/b.py", "content": "z = 3\n"})
    task.read("/shop/b.py", "1 | z = 4")
    task.reply("Seen.")
    (stale,) = load([task.document()]).to_dict()["stale"]
    assert (stale["source"], stale["reason"]) == ("/shop/b.py", "file-changed")


@pytest.mark.parametrize(("provider", "usd"), [("cline", 0.5), ("anthropic", 0.00195)])
def test_a_gateways_own_charge_is_the_price(provider, usd):
    task = Task()
    task.say("Hello.")
    task.reply("Yes.", provider=provider, cost=0.5)
    assert load([task.document()]).summary.cost_usd == pytest.approx(usd)


def test_a_runs_totals_on_its_last_call_are_paid_once_and_are_no_window():
    task = Task()
    task.say("Look.")
    del task.read("/shop/a.py", "1 | x = 1")["metrics"]
    task.reply("Seen.", inputTokens=1_000_000, cacheReadTokens=0, outputTokens=0, model="claude-haiku-4-5")
    summary = load([task.document()]).summary
    assert (summary.cost_usd, summary.peak_tokens < 50_000) == (pytest.approx(1.0), True)


def test_a_rewrite_adds_its_new_calls_and_leaves_the_others_as_they_are():
    task = short()
    path = task.save()
    loader = loaded(path)
    before = list(loader.trace.turns)
    helper = short(name="s1__agent_a", agent="subagent")
    helper.save(name="agent_a")
    read_all(loader)
    helper.reply("More.")
    helper.save(name="agent_a")
    save(task.compaction("We talked."), "s1/s1.compaction.json")
    task.say("Go on.")
    task.reply("Going.")
    whole = task.save().read_bytes()
    for length in (0, 1, len(whole) // 2, len(whole)):
        path.write_bytes(whole[:length])
        assert not read_all(loader).was_replaced()
    assert (loader.trace.turns[:2], loader.trace.skipped) == (before, [])
    by_thread = [(turn.thread.name, sent(turn)) for turn in loader.trace.turns]
    assert sorted(by_thread) == sorted((turn.thread.name, sent(turn)) for turn in loaded(path).trace.turns)
    assert len(by_thread) == 6


@pytest.mark.parametrize("change", [{"messages": []}, {"sessionId": "other"}])
def test_a_rewrite_that_takes_calls_away_is_read_anew(change):
    task = short()
    loader = loaded(task.save())
    save(task.document() | change, loader.path)
    assert (read_all(loader).was_replaced(), loader.trace.skipped) == (True, [])


def test_a_second_session_in_one_file_is_told_of():
    trace = recorded([short().document(), short(name="s2").document()])
    assert skipped(trace) == [(2, "a second session; put it in a file of its own")]


def test_a_session_is_listed_once_and_previewed_however_long_it_is():
    folder = Path.home() / ".cline/data/sessions/s1"
    task = short()
    task.read("/shop/big.py", "x" * 400_000)
    path = task.save(folder)
    short(agent="subagent").save(folder, "agent_a")
    save({"cwd": "/elsewhere/shop"}, folder / "s1.json")
    for searched in (None, folder.parent):
        assert [each.path for each in find_sessions(searched)] == [path]
    assert preview(path) == FilePreview(project="/elsewhere/shop", prompt="Fix the cart.", format="cline")
