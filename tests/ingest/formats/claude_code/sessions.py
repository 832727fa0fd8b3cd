"""Transcripts that keep rewriting their windows."""

import random

from tests.traces import Transcript, tool_result, tool_use


def clear(session, call_id):
    session.row("system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": [call_id]})


def erratic_session(seed):
    """Tool calls, some answered late, among rewinds, clearings and compactions."""
    chance = random.Random(seed)
    session = Transcript()
    session.say("Go.")
    replies = list(session.reply("Ready."))
    for step in range(80):
        recent_call = f"call {step - chance.randrange(-1, 6)}"
        event = chance.choice(["call"] * 8 + ["rewind", "clear"] * 3 + ["late", "compact"])
        if event == "rewind":
            session.say(f"Again {step}.", parent=chance.choice(replies[-8:]))
        elif event == "clear":
            clear(session, recent_call)
        elif event == "late":
            session.say([tool_result(recent_call, "Late.")])
        elif event == "compact":
            session.compact(f"In short {step}.", preservedMessages={"uuids": replies[-2:]})
        replies += session.reply(tool_use(f"call {step}"))
        if chance.randrange(4):
            session.say([tool_result(f"call {step}", f"Output {step}.")])
    return session.done()
