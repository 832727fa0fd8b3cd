"""Streams with a sub-agent, and with a compaction."""

from tests.traces import Transcript, streamed, text, tool_result, tool_use, user


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, "session_id": "s", **fields}


def delegating(uses_a_tool=True):
    main = Transcript()
    main.reply(tool_use("job", "Agent", prompt="Count the files."))
    main.say([tool_result("job", "Two.")])
    start, handed_back, end = streamed(main.done())
    usage = {"input_tokens": 20_500, "output_tokens": 4}
    handed_back["tool_use_result"] = {
        "prompt": "Count the files.",
        "content": [text("Two.")],
        "resolvedModel": "claude-sonnet-4-6",
        "usage": usage,
    }
    agent = Transcript()
    if uses_a_tool:
        agent.use("Bash", "a.py b.py", command="ls")
    started = system("task_started", task_id="a1", tool_use_id="job")
    return [start, started, *streamed(agent.rows, under="job"), handed_back, end]


def compacting(echoes_prompt=True, echoes_summary=True):
    session = Transcript()
    session.say("Never store prices as floats.")
    session.use("Bash", "old output", command="ls")
    session.use("Bash", "kept output", command="pwd")
    session.tokens = 20_100
    prompt, *work, last = streamed(session.done())
    kept = {"head_uuid": work[2]["uuid"], "tail_uuid": work[3]["uuid"]}
    boundary = system("compact_boundary", uuid="b", compact_metadata={"trigger": "auto", "preserved_segment": kept})
    rows = [*work, boundary]
    if echoes_prompt:
        rows.insert(0, prompt | {"isReplay": True})
    if echoes_summary:
        rows.append({"type": "user", "session_id": "s", "message": user("We looked around."), "isSynthetic": True})
    return [*rows, last]
