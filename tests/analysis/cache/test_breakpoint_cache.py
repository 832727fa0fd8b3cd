import pytest
from msgspec.structs import replace

from inspector.ingest.evictions import ListedEviction
from inspector.model.blocks import missing_history
from inspector.model.calls import CacheBreakpoint
from tests.analysis.cache.calls import TOOL, Calls, messages, prompt, reported, said, system

OPENAI = "gpt-5.6-sol"


def figures(prediction):
    return prediction.read, prediction.write


def test_a_turn_reads_the_last_entry_and_writes_up_to_its_own_breakpoint():
    calls = Calls()
    assert figures(calls.send(prompt(1), [2])) == (0, 2100)
    assert figures(calls.send(prompt(4), [4])) == (2100, 200)
    assert figures(calls.send(prompt(4), [4])) == (2300, 0)


def test_nothing_is_read_or_written_without_a_breakpoint():
    calls = Calls(overrides={"minimum": 0})
    calls.send(prompt(1), [2])
    assert figures(calls.send(prompt(2), [])) == (0, 0)
    assert calls.send(prompt(3), [4]).read == 2100


def test_entries_exist_only_at_breakpoints():
    calls = Calls()
    calls.send(prompt(3), [1, 4])
    assert calls.send([*prompt(2), said("Another.")], [4]).read == 2000


def test_a_breakpoint_outside_the_prompt_is_left_out():
    assert Calls().send(prompt(1), [0, 1, 2, 3]).breakpoints == [CacheBreakpoint(1), CacheBreakpoint(2)]


@pytest.mark.parametrize(("tokens", "cached"), [(1023, 0), (1024, 1024)])
def test_a_prefix_below_the_minimum_is_not_cached(tokens, cached):
    calls = Calls()
    assert calls.send([system(tokens=tokens)], [1]).write == cached
    assert calls.send([system(tokens=tokens), said("Hi.")], [2]).read == cached


def test_a_reported_write_outranks_the_minimum():
    calls = Calls()
    calls.send([system(tokens=900)], [1], usage=reported(0, 897))
    assert calls.send([system(tokens=900), said("Hi.")], [2]).read == 897


@pytest.mark.parametrize(("added", "read"), [(19, 2100), (20, 0)])
def test_a_breakpoint_looks_back_twenty_positions_with_its_own(added, read):
    calls = Calls()
    calls.send(prompt(1), [2])
    assert calls.send(prompt(1 + added), [2 + added]).read == read


def test_an_earlier_breakpoint_finds_what_the_last_cannot_and_the_longest_hit_wins():
    calls = Calls()
    calls.send(prompt(1), [1, 2])
    assert calls.send(prompt(40), [1, 3, 41]).read == 2100
    assert calls.send(prompt(41), [1, 3, 42]).read == 6000


@pytest.mark.parametrize("kind", ["call", "result"])
@pytest.mark.parametrize(("after", "read"), [(0, 2100), (18, 2100), (19, 0)])
def test_a_run_of_calls_or_results_is_one_position(kind, after, read):
    calls = Calls()
    calls.send(prompt(1), [2])
    blocks = [*prompt(1), *messages(30, "tools", kind), *messages(after, "more")]
    assert calls.send(blocks, [len(blocks)]).read == read


def test_a_run_of_two_stretches_the_reach_by_one():
    calls = Calls()
    calls.send(prompt(1), [2])
    blocks = [*prompt(1), *messages(2, "tools", "call"), *messages(18, "more")]
    assert calls.send(blocks, [len(blocks)]).read == 2100


@pytest.mark.parametrize("run", [30, 31])
def test_a_run_is_searched_back_to_the_first_block_whatever_follows_the_breakpoint(run):
    calls = Calls()
    calls.send(prompt(0), [1])
    assert calls.send([*prompt(0), *messages(run, "tools", "call"), *messages(25, "more")], [1 + run]).read == 2000


def test_runs_do_not_merge_on_converse():
    calls = Calls(api="bedrock-converse")
    calls.send(prompt(1), [2])
    assert calls.send([*prompt(1), *messages(30, "tools", "call")], [32]).read == 0


@pytest.mark.parametrize(
    ("settings", "read"),
    [({}, 3600), ({"tool_choice": "any"}, 3500), ({"speed": "fast"}, 1500), ({"top_k": "1"}, 3600)],
)
def test_a_setting_spoils_the_prompt_from_its_own_part_on(settings, read):
    calls = Calls()
    calls.send([TOOL, *prompt(1)], [1, 2, 3])
    assert calls.send([TOOL, *prompt(1)], [1, 2, 3], settings=settings).read == read


def test_the_reported_size_of_an_entry_is_what_the_next_turn_reads():
    calls = Calls()
    calls.send(prompt(1), [1, 2], usage=reported(0, 2097))
    assert figures(calls.send(prompt(2), [1, 3])) == (2097, 103)
    assert calls.send(prompt(1, "other"), [1, 2], thread="other").read == 2000


def test_a_read_is_no_larger_than_the_prompt():
    calls = Calls()
    calls.send(prompt(1), [2], usage=reported(0, 2500, input=2500))
    assert figures(calls.send(prompt(1), [2], thread="other")) == (2100, 0)


def test_nothing_is_stored_where_the_provider_cached_nothing():
    calls = Calls()
    calls.send(prompt(1), [1, 2], usage=reported(0, 0))
    assert calls.send(prompt(2), [1, 3]).read == 0


def test_a_best_effort_cache_is_not_judged_by_one_call():
    calls = Calls(OPENAI)
    calls.send(prompt(1), [], usage=reported(0, 0))
    assert calls.send(prompt(2), []).read == 2100


def head_after_reads(*reads, **common):
    """The size that the system text's entry is thought to have, after new threads have reported these reads."""
    calls = Calls(**common)
    marks = None if common.get("rebuilt") else [1, 2]
    for n, read in enumerate(reads):
        blocks = [system(), said(f"Question {n}.", 3000)]
        calls.send(blocks, marks, thread=str(n), usage=reported(read, 5000 - read))
    return calls.send([system(), said("Last.", 3000)], marks, thread="last").read


@pytest.mark.parametrize(("read", "size"), [(1599, 2000), (1600, 1600), (2500, 2500), (2501, 2000)])
def test_a_read_that_stopped_early_gives_the_size_of_an_entry_near_it(read, size):
    assert head_after_reads(read) == size


def test_a_reported_size_is_not_learnt_twice():
    assert head_after_reads(1900, 1800) == 1900


@pytest.mark.parametrize(
    ("reads", "size"),
    [
        ([599], 2000),
        ([600], 600),
        ([3600], 3600),
        ([3601], 2000),
        ([1000, 1250], 1250),
        ([1000, 1251], 1000),
        ([1000, 300], 300),
    ],
)
def test_a_session_files_head_is_learnt_from_further_off_and_again(reads, size):
    assert head_after_reads(*reads, rebuilt=True) == size


def test_a_warm_start_with_one_breakpoint_has_no_earlier_entry_to_size():
    calls = Calls()
    calls.send(prompt(1), [2], usage=reported(1900, 200))
    assert calls.send(prompt(2), [3]).read == 2100


def test_a_best_effort_read_gives_no_size():
    assert head_after_reads(1900, model=OPENAI, rebuilt=True) == 2000


def test_a_read_gives_its_size_to_the_nearest_entry():
    calls = Calls()
    calls.send([TOOL, *prompt(1)], [1, 2, 3], usage=reported(3400, 200))
    assert calls.send([TOOL, *prompt(1, "other")], [1, 2, 3], thread="other").read == 3400


@pytest.mark.parametrize(("read", "size"), [(1889, 1889), (1890, 2000)])
def test_a_read_of_nearly_the_whole_last_prompt_did_not_stop_early(read, size):
    calls = Calls()
    calls.send(prompt(1), [1, 2])
    calls.send(prompt(2), [1, 3], usage=reported(read, 2200 - read))
    assert calls.send(prompt(1, "other"), [1, 2], thread="other").read == size


def test_a_read_that_was_predicted_to_the_token_resizes_no_other_entry():
    calls = Calls()
    calls.send(prompt(1), [1, 2], usage=reported(0, 2097))
    calls.send(prompt(2), [1, 3], thread="fork", usage=reported(2097, 100))
    assert calls.send(prompt(1, "other"), [1, 2], thread="other").read == 2000


@pytest.mark.parametrize(
    ("blocks", "ends"), [(prompt(2), [1, 3]), (prompt(0), [1]), (messages(2), [2]), ([], [])], ids=str
)
def test_a_session_file_is_taken_to_mark_its_head_and_its_end(blocks, ends):
    assert Calls(rebuilt=True).send(blocks).breakpoints == tuple(CacheBreakpoint(end) for end in ends)


def test_a_session_files_last_entry_is_never_beyond_look_back():
    calls = Calls(rebuilt=True)
    calls.send(prompt(1))
    assert calls.send(prompt(50)).read == 2100
    assert calls.send(prompt(80, "other")).read == 2000


def test_a_session_files_lifetime_follows_what_its_last_write_was_bought_with():
    calls = Calls(rebuilt=True)
    calls.send(prompt(1), at=0, usage=reported(0, 2100, long_write=1))
    assert calls.send(prompt(1, "other"), thread="other", at=1000).read == 2000
    second = calls.send(prompt(1), at=1001, usage=reported(2100, 0))
    assert (second.read, second.ttl) == (2100, 3600)
    assert calls.send(prompt(2), at=2000, usage=reported(2100, 100)).ttl == 3600
    last = calls.send(prompt(3), at=2301)
    assert (last.read, last.ttl) == (2100, 300)  # The short entry has gone, and the long one before it has not.


def test_a_shown_breakpoint_keeps_its_own_lifetime_whatever_usage_says():
    calls = Calls()
    calls.send(prompt(1), [2], at=0, usage=reported(0, 2100, long_write=2100))
    assert calls.send(prompt(2), [3], at=301).read == 0


@pytest.mark.parametrize(("how", "read"), [("cleared", 2000), ("dropped", 2100)])
def test_clearing_history_that_the_file_lacks_leaves_only_the_head(how, read):
    calls = Calls(rebuilt=True)
    calls.send(prompt(1))
    unseen = ListedEviction(block=missing_history("older results", "main"), how=how, tokens=500)
    assert calls.send(prompt(2), listed=[unseen]).read == read


def test_openai_adds_breakpoints_of_its_own_unless_told_not_to():
    def ends(marks, **fields):
        return [point.end for point in Calls(OPENAI).send(prompt(3), marks, **fields).breakpoints]

    assert ends([2]) == ends([1, 2, 4]) == [1, 2, 4]
    assert ends([2], settings={"prompt_cache_options.mode": "explicit"}) == [2]


def test_a_simulated_turn_leans_on_recorded_usage_only_while_it_is_unchanged():
    def read_after(**changes):
        calls = Calls()
        recorded = calls.turn(prompt(1), [2], usage=reported(0, 2097))
        calls.replay(replace(recorded, origin=recorded, usage=None, **changes))
        return calls.send(prompt(2), [3]).read

    assert read_after() == 2097
    assert read_after(breakpoints=[CacheBreakpoint(2)]) == 2100
    assert read_after(window=Calls().turn(prompt(2)).window) == 2100
