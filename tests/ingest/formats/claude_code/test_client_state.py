import pytest

from tests.ingest.reading import recorded
from tests.traces import Transcript

THINK = {"thinkingMetadata": {"maxThinkingTokens": 9000}}
THOUGHT = {"type": "thinking", "thinking": "Hm."}
SLASH_COMMAND = "<command-message>review</command-message>"


def settings(session, name="thinking level"):
    return [turn.settings.get(name) for turn in recorded(session.rows).turns]


def signals(session):
    return [turn.signals for turn in recorded(session.rows).turns]


def asked(session, prompt="Go.", reply="Yes.", **fields):
    session.say(prompt, **fields)
    session.reply(reply)


@pytest.mark.parametrize(("version", "after_command"), [("2.1.37", "off"), ("2.0.76", "off"), ("2.1.38", "on")])
def test_only_old_clients_lose_thinking_at_a_slash_command(version, after_command):
    session = Transcript(version=version)
    asked(session, **THINK)
    asked(session, SLASH_COMMAND)
    asked(session, **THINK)
    assert settings(session) == ["on", after_command, "on"]


def test_a_skill_switches_thinking_off_unless_the_reply_thinks():
    session = Transcript(version="2.1.20")
    session.say("Go.", **THINK)
    session.use("Skill", "Launching skill: review")
    session.reply("Yes.")
    session.reply(THOUGHT)
    assert settings(session) == ["on", "off", "on"]


@pytest.mark.parametrize(
    "row", ["<command-name>/cost</command-name>", "<bash-input>ls</bash-input>", "[Request interrupted by user]"]
)
def test_rows_that_start_no_request_leave_thinking_on(row):
    session = Transcript(version="2.1.20")
    asked(session, **THINK)
    asked(session, row)
    assert settings(session) == ["on", "on"]


@pytest.mark.parametrize(
    ("version", "reply", "expected"),
    [("2.1.37", "Yes.", [None, "on"]), ("2.1.37", THOUGHT, [None, None]), ("2.1.39", "Yes.", [None, None])],
)
def test_the_first_marked_prompt_is_a_switch_only_if_thinking_was_off(version, reply, expected):
    session = Transcript(version=version)
    asked(session, reply=reply)
    asked(session, **THINK)
    assert settings(session) == expected


def test_a_headless_client_never_seems_to_switch():
    session = Transcript(version="2.1.20")
    for reply in ("Yes.", THOUGHT, "Yes."):
        asked(session, reply=reply)
    assert settings(session) == [None] * 3


@pytest.mark.parametrize("off", [{"level": "none", "disabled": True}, {"maxThinkingTokens": 0}])
def test_a_prompt_can_say_that_thinking_is_off(off):
    session = Transcript(version="2.1.39")
    asked(session, thinkingMetadata={"level": "high", "disabled": False})
    asked(session, thinkingMetadata=off)
    assert settings(session) == ["on", "off"]


@pytest.mark.parametrize(
    ("efforts", "expected"),
    [
        (["high", "low", None, "high"], [None, "low", "low", None]),
        (["max", "max"], ["max", "max"]),
        ([None, "max", "low"], [None, None, "low"]),
    ],
)
def test_effort_changes_only_between_two_known_values(efforts, expected):
    session = Transcript()
    for effort in efforts:
        session.say("Go.")
        session.reply("Yes.", effort=effort)
    assert settings(session, "output_config.effort") == expected


@pytest.mark.parametrize(
    ("kind", "fields", "signal"),
    [
        ("progress", {"data": {"hookName": "SessionStart:resume"}}, "resumed"),
        ("attachment", {"attachment": {"type": "hook_success", "hookName": "SessionStart:resume"}}, "resumed"),
        ("user", {"message": {"role": "user", "content": "<command-name>/exit</command-name>"}}, "resumed"),
        ("system", {"subtype": "api_error"}, "retried"),
        (
            "assistant",
            {"message": {"model": "<synthetic>", "content": "Overloaded."}, "isApiErrorMessage": True},
            "retried",
        ),
    ],
)
def test_a_signal_marks_the_next_call_alone_and_never_the_first(kind, fields, signal):
    session = Transcript()
    for _ in range(2):
        session.row(kind, **fields)
        asked(session)
    asked(session)
    assert signals(session) == [(), (signal,), ()]


def test_a_new_version_is_a_resume():
    session = Transcript(version="2.1.50")
    asked(session)
    session.common["version"] = "2.1.51"
    asked(session)
    assert signals(session) == [(), ("resumed",)]


def test_a_tool_is_loaded_only_once():
    session = Transcript()
    session.say("Go.")
    for _ in range(2):
        session.use("ToolSearch", [{"type": "tool_reference", "tool_name": "Plot"}])
    session.done()
    assert signals(session) == [(), ("tools-loaded",), ()]
