from tests.simulation.blocks import HEAD, TASK, ids
from tests.traces import assistant, block, chat, claude, load, texts, tool, tool_result, tool_use, user


def fixed(records, *fixes):
    return load(records).simulate(fixes=fixes).turns


def ends(turn):
    return [breakpoint.end for breakpoint in turn.breakpoints]


def test_changing_text_goes_after_the_last_breakpoint_and_the_total_stays():
    turns = fixed([claude(chat(n), system=f"Rules.\nNow 10:0{n}.\nMore.") for n in (1, 2)], "move-volatile")
    assert [(texts(turn)[0], texts(turn)[-1]) for turn in turns] == [
        ("Rules.\nMore.", "Now 10:01.\n"),
        ("Rules.\nMore.", "Now 10:02.\n"),
    ]
    assert (ends(turns[1]), turns[1].change.shared) == ([1, 4], 2)
    assert [turn.tokens for turn in turns] == [turn.recorded.tokens for turn in turns]


def test_a_block_that_is_nothing_but_a_clock_leaves_no_empty_block():
    turns = fixed([claude(chat(n), system=f"Now 10:0{n}.") for n in (1, 2)], "move-volatile")
    assert texts(turns[1])[-1] == "Now 10:02."
    assert (len(turns[1].window), ends(turns[1])) == (4, [0, 3])


def test_changing_chunks_go_after_the_history_and_before_the_task():
    records = [{"blocks": [HEAD, block(name, "retrieval"), block("h", "history"), TASK]} for name in ("d1", "d2")]
    assert ids(fixed(records, "stable-first")[1].window.blocks()) == ["system", "h", "d2", "task"]


def test_every_copy_of_a_changing_chunk_is_moved():
    chunk = {"lane": "retrieval", "text": "Twice."}
    said = block("h", "history", text="Said.")
    turns = fixed([{"blocks": [chunk, chunk, said]}, {"blocks": [said]}], "stable-first")
    assert texts(turns[0]) == ["Said.", "Twice.", "Twice."]


def test_sorted_tools_show_no_change_between_turns():
    reordered = tool("a") | {"input_schema": {"properties": {"b": {}, "a": {}}, "type": "object"}}
    records = [claude(chat(1), tools=[tool("b"), tool("a")]), claude(chat(2), tools=[reordered, tool("b")])]
    first, second = fixed(records, "sort-tools")
    assert [each.tool for each in first.window.blocks(0, 2)] == ["a", "b"]
    assert (second.change.shared, list(second.change.moved)) == (len(first.window), [])


def test_equal_answers_keep_their_own_calls_when_their_keys_are_sorted():
    messages = [user("Go.")]
    for query in ("first", "second"):
        messages += [assistant([tool_use("call_0", query=query)]), user([tool_result("call_0", '{"z":1,"a":2}')])]
    (turn,) = fixed([claude(messages)], "sort-tools")
    results = [(each.text, each.call.text) for each in turn.window.blocks() if each.kind == "result"]
    assert results == [('{"a":2,"z":1}', '{"query":"first"}'), ('{"a":2,"z":1}', '{"query":"second"}')]


def test_added_breakpoints_mark_the_head_the_last_request_the_question_and_the_end():
    turns = fixed([claude(chat(n), mark=None) for n in (1, 3)], "add-breakpoints")
    assert ends(turns[1]) == [1, 2, 5, 6]
