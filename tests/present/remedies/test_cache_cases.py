import json

import pytest

from tests.traces import Transcript, assistant, claude, data, finding, load, run, user, write


def with_pauses(*pauses, tokens=100_000, hour=False):
    """A Claude Code session whose cache is lost after each of these pauses, in seconds."""
    session = Transcript()
    session.tokens = tokens
    waited = 0
    for pause in (0, *pauses):
        waited += pause
        start = len(session.rows)
        session.cached = 0
        session.say("Go on.")
        session.reply("Done.")
        for row in session.rows[start:]:
            row["timestamp"] += waited
        usage = session.rows[-1]["message"]["usage"]
        if hour:
            usage["cache_creation"] = {"ephemeral_1h_input_tokens": usage["cache_creation_input_tokens"]}
    return session.rows


def test_short_pauses_get_the_setting_for_an_hour_and_its_gain():
    found = finding(load(with_pauses(600, 900, 1200)), "expired")
    assert json.loads(found.paste) == {"promptCacheTtl": "1h", "subagentPromptCacheTtl": "1h"}
    assert "settings.json" in found.fix
    assert "save about $" in found.fix
    assert "--fix" not in found.fix


@pytest.mark.parametrize("records", [with_pauses(9 * 3600), with_pauses(4000, 5000, hour=True)])
def test_a_longer_lifetime_is_not_advised_where_it_cannot_help(records):
    found = finding(load(records), "expired")
    assert found.paste == "/compact"
    assert "hour" not in found.fix


def test_a_first_pause_of_nine_hours_does_not_stand_for_the_short_ones():
    found = finding(load(with_pauses(9 * 3600, 600, 600, 600, 600)), "expired")
    assert "idle for 10 min to 9 h" in found.message
    assert found.fix.startswith("4 of the pauses were under an hour.")


def test_a_small_window_is_not_worth_compacting():
    found = finding(load(with_pauses(9 * 3600, tokens=20_000)), "expired")
    assert found.fix.startswith("Nothing to do")
    assert found.paste is None


@pytest.mark.parametrize(("opening", "is_builder"), [("You are a clerk.", True), ("You are Claude Code.", False)])
def test_the_same_fault_in_a_log_is_worded_for_whoever_made_the_log(opening, is_builder):
    said = [user("Hello."), assistant("Hi."), user("Go on.")]
    rules = "Keep the ledger straight. " * 600
    records = [claude(said[: 1 + 2 * n], f"{opening} It is 10:0{n}:00. {rules}", at=n) for n in range(2)]
    found = finding(load(records), "volatile-text")
    assert ("Move it" in found.fix) == is_builder
    assert ("--fix" in found.fix) == is_builder


def test_the_paste_is_in_the_text_the_json_and_the_page(tmp_path):
    records = with_pauses(9 * 3600)
    assert data(records)["findings"][0]["paste"] == "/compact"
    page = tmp_path / "page.html"
    assert "\n         /compact\n" in run("report", write(records)).output
    run("report", write(records), "--html", page)
    assert '<pre class="paste">/compact</pre>' in page.read_text()
