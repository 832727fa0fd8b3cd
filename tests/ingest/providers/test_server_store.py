from inspector.ingest.formats.request_log import RequestLogReader
from tests.ingest.providers.wire import fed, outline
from tests.traces import RULES, assistant, claude, data, load, one_of_each, text, texts, user


def test_a_previous_response_chain_is_rebuilt_without_the_old_instructions():
    records = one_of_each()["responses"]
    records[0]["request"]["instructions"] = "First."
    records[1]["request"]["instructions"] = "Second."
    assert texts(load(records).turns[1]) == ["Second.", "hi", "yes", "more"]


def test_history_behind_an_unknown_response_id_is_unrecorded():
    line = {
        "request": {"model": "m", "input": "more", "previous_response_id": "r0"},
        "response": {"usage": {"input_tokens": 900}},
    }
    lanes = load([line]).turns[0].lanes
    assert (lanes["task"], lanes["unrecorded"]) == (1, 899)


def test_gemini_names_its_model_in_the_url_and_keeps_cached_content_on_the_server():
    base = "https://generativelanguage.googleapis.com/v1beta"
    create = {
        "url": f"{base}/cachedContents",
        "request": {"model": "m", "contents": [{"parts": [{"text": RULES}]}]},
        "response": {"name": "c/1"},
    }
    call = {
        "url": f"{base}/models/gemini-2.5-flash:generateContent",
        "request": {"cachedContent": "c/1", "contents": "Why?"},
    }
    (turn,) = data([create, call])["turns"]
    assert (turn["model"], turn["lanes"]["retrieval"], turn["cache"]["predicted_read"]) == (
        "gemini-2.5-flash",
        3000,
        3000,
    )


def exchange(said, answer, response_id, **body):
    output = [assistant(answer) if isinstance(answer, str) else answer]
    return {"request": {"model": "m", "input": said, **body}, "response": {"id": response_id, "output": output}}


def last_window(*records):
    return list(fed(RequestLogReader, records).turns[-1].window.blocks())


def test_a_conversation_grows_under_its_own_id():
    window = last_window(*(exchange(f"q{n}", f"a{n}", f"r{n}", conversation="v") for n in (1, 2, 3)))
    assert [block.text for block in window] == ["", "q1", "a1", "q2", "a2", "q3"]
    assert window[0].kind == "missing"


def test_a_null_conversation_does_not_break_a_chain_of_responses():
    window = last_window(
        exchange("q1", "a1", "r1", conversation=None),
        exchange("q2", "a2", "r2", conversation=None, previous_response_id="r1"),
    )
    assert [block.text for block in window] == ["q1", "a1", "q2"]


def test_a_call_that_was_not_stored_cannot_be_continued():
    window = last_window(exchange("q1", "a1", "r1", store=False), exchange("q2", "a2", "r2", previous_response_id="r1"))
    assert outline(window) == [("missing", ""), ("prompt", "q2")]


def test_an_encrypted_summary_replaces_the_chain_before_it():
    summary = {"type": "compaction", "encrypted_content": "abc"}
    window = last_window(exchange("q1", summary, "r1"), exchange("q2", "a2", "r2", previous_response_id="r1"))
    assert outline(window) == [("summary", ""), ("prompt", "q2")]


def test_held_blocks_lead_back_to_the_record_that_has_their_text():
    window = last_window(
        exchange([user("q1"), user("q1 again")], "a1", "r1"),
        exchange("q2", "a2", "r2", previous_response_id="r1"),
        exchange("q3", "a3", "r3", previous_response_id="r2"),
    )
    assert [(block.line, block.message) for block in window] == [(1, 0), (1, 1), (1, 2), (2, 0), (2, 1), (3, 0)]


def test_breakpoints_move_past_what_is_held():
    first = claude([user("q1")], "Rules.", thread={}, reply=[text("a1")], answer={"id": "m1"})
    second = claude([user("q2")], "Rules.", thread={"previous_message_id": "m1"})
    turn = fed(RequestLogReader, [first, second]).turns[1]
    assert (texts(turn), turn.breakpoints) == (["Rules.", "q1", "a1", "q2"], [(1, None), (4, None)])
