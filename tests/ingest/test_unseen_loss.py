import pytest

import inspector
from inspector.model.turns import UNSEEN
from inspector.session.session import Options, Session
from tests.ingest.reading import append, lines_of, recorded
from tests.traces import Transcript, assistant, prose, run, tool_result, tool_use, user, write

LOG = prose("The old log", 9000)


def losses(records):
    turns = recorded(records).turns
    return [(turn.number, each.how, each.tokens) for turn in turns for each in turn.evicted if each.reason == UNSEEN]


def tool_loop(*growths, thinking=0):
    """A session that reads a long log, and whose next calls each report this much more than the last."""
    session = Transcript()
    session.say("Read the log.")
    thought = [{"type": "thinking", "thinking": prose("Hm", thinking)}] if thinking else []
    session.reply(*thought, tool_use("log"))
    session.say([tool_result("log", LOG)])
    for number, growth in enumerate((9000 + thinking, *growths)):
        session.reply(tool_use(f"step{number}"), grow=growth)
        session.say([tool_result(f"step{number}", "ok")])
    return session


def requests(*calls, reply="Yes."):
    """A request log. Each call is the tokens of text that it adds, and the size that it reports."""
    records = []
    messages = []
    for number, (added, reported) in enumerate(calls):
        messages = [*messages, user(prose(f"Part {number}", added))]
        response = {"usage": {"prompt_tokens": reported}} if reported else {}
        records.append({"request": {"model": "local", "messages": messages}, "response": response})
        messages = [*messages, assistant(reply)]
    return records


def test_a_shrink_that_nothing_explains_is_an_eviction_and_no_text_can_be_said_to_be_kept():
    rows = tool_loop(20, -8000, 20).rows
    assert losses(rows) == [(4, "cleared", 8000)]
    assert run("check", write(rows), "--keep", "The old log").exit_code != 0
    assert run("check", write(tool_loop(20, 20).rows), "--keep", "The old log").exit_code == 0


def test_a_shrink_is_seen_right_after_a_large_result_and_on_the_last_call():
    assert losses(tool_loop(-5000).rows) == [(3, "cleared", 5000)]


@pytest.mark.parametrize("growths", [(20, -900, 20), (20, 90_000, -89_980, 20), (20, -15_000, 15_040, 20)])
def test_noise_and_one_outlying_figure_are_no_loss(growths):
    assert losses(tool_loop(*growths).rows) == []


def test_a_loss_stands_if_new_content_brings_the_size_back():
    session = tool_loop(20, -8000)
    session.say(prose("Another log", 8000))
    session.reply("Yes.", grow=8000)
    assert losses(session.rows) == [(4, "cleared", 8000)]


@pytest.mark.parametrize(("shrink", "expected"), [(6000, []), (14_000, [(4, "cleared", 14_000)])])
def test_a_new_prompt_may_drop_the_thinking_and_no_more(shrink, expected):
    session = tool_loop(20, thinking=6000)
    session.say("Next.")
    session.reply("Yes.", grow=-shrink)
    assert losses(session.rows) == expected


def test_thinking_is_dropped_only_once_and_not_inside_a_tool_loop():
    assert losses(tool_loop(20, -5000, thinking=6000).rows) == [(4, "cleared", 5000)]
    session = tool_loop(20, thinking=6000)
    for _ in range(2):
        session.say("Next.")
        session.reply("Yes.", grow=-6000)
    assert losses(session.rows) == [(5, "cleared", 6000)]


def test_reasoning_that_only_the_output_count_shows_may_be_dropped():
    session = tool_loop(5000, 20)
    session.rows[3]["message"]["usage"]["output_tokens"] = 5000
    session.say("Next.")
    session.reply("Yes.", grow=-5000)
    assert losses(session.rows) == []


def test_another_model_counts_in_its_own_way():
    session = tool_loop(20, -8000)
    session.rows[-2]["message"]["model"] = "claude-haiku-4-5"
    assert losses(session.rows) == []


def test_what_is_seen_to_leave_is_not_unseen():
    session = tool_loop(20)
    session.row("system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": ["log"]})
    session.reply("Yes.", grow=-9500)
    assert losses(session.rows) == []


def test_a_clearing_of_history_that_the_file_lacks_counts_once():
    session = tool_loop(20)
    metadata = {"compactedToolIds": ["earlier"], "tokensSaved": 7000}
    session.row("system", subtype="microcompact_boundary", microcompactMetadata=metadata)
    session.reply("Yes.", grow=-7000)
    assert losses(session.rows) == [(4, "cleared", 7000)]


def test_a_request_log_shows_a_shrink_across_a_call_without_usage():
    assert losses(requests((9000, 9000), (500, 9500), (10, None), (10, 7000))) == [(4, "cleared", 2500)]


@pytest.mark.parametrize(
    ("calls", "cut_at"),
    [
        ([(9000, 4096)], [1]),
        ([(3000, 3000), (7000, 2051), (100, 2051)], [2, 3]),
        ([(4000, 4000), (500, 4096), (500, 4096)], [3]),
        ([(3000, 3000), (7000, 5000), (900, 5000)], [3]),
        ([(3000, 3000), (7000, 2051), (100, 3900)], [2]),
        ([(3000, 3000), (7000, 3900), (900, 3700)], [2, 3]),
        ([(9000, 3900), (900, 3700)], [2]),
    ],
)
def test_a_size_that_sits_at_a_limit_or_stops_growing_is_a_cut(calls, cut_at):
    assert [(number, how) for number, how, _ in losses(requests(*calls))] == [(at, "truncated") for at in cut_at]


def test_each_cut_counts_what_it_newly_loses():
    assert [tokens for *_, tokens in losses(requests((9000, 4096), (1000, 4096)))] == [4904, 1001]


@pytest.mark.parametrize(
    "calls",
    [
        [(9000, 10), (900, 10)],
        [(3000, 3000), (3000, 12), (900, 14)],
        [(2000, 2000), (5000, 2000), (5000, 2000)],
        [(9000, 1200), (900, 1300), (900, 1400)],
        [(4090, 4096), (900, 5000)],
        [(3000, 3000), (9000, 1500), (100, 12_100)],
        [(3000, 50_000), (100, 3100)],
    ],
)
def test_made_up_figures_are_no_loss(calls):
    assert losses(requests(*calls)) == []


def test_a_chat_template_may_drop_thinking_that_is_written_into_a_reply():
    reply = f"<think>{prose('Hm', 3000)}</think>Yes."
    assert losses(requests((3000, 3000), (10, 3020), (10, 3040), (10, 3040), reply=reply)) == []


def test_following_an_outlier_ends_as_loading_it_does():
    rows = tool_loop(20, -15_000, 15_040).rows
    path = write(rows[:-2])
    session = Session(path, Options())
    session.read_all()
    assert session.recording().gaps.unseen_loss
    append(path, lines_of(rows[-2:]).encode())
    session.read_all()
    followed = session.recording()
    whole = inspector.load(path).report
    assert followed.gaps.unseen_loss is None
    assert [each.code for each in followed.findings] == [each.code for each in whole.findings]
