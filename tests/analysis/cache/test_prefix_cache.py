import pytest

from tests.analysis.cache.calls import TOOL, Calls, messages, prompt, said, system

HOUSE = "house-model"
BRIEF = said("a" * 100, 1000)
HALF_CHANGED = said("a" * 50 + "b" * 50, 1000)


def second_read(calls, first, second, **fields):
    calls.send(first)
    return calls.send(second, **fields).read


def test_any_common_prefix_is_read_and_nothing_is_paid_for_writing():
    calls = Calls(HOUSE)
    predictions = [calls.send(blocks) for blocks in (prompt(1), prompt(3), prompt(2), prompt(2, "other"))]
    assert [(each.read, each.write) for each in predictions[:3]] == [(0, 0), (2100, 0), (2200, 0)]
    assert 2000 < predictions[3].read < 2100


def test_a_prefix_can_end_inside_a_block_of_the_same_role():
    assert second_read(Calls(HOUSE), [system(), BRIEF], [system(), HALF_CHANGED]) == 2500
    assert second_read(Calls(HOUSE), [system(), BRIEF], [system(), said(HALF_CHANGED.text, role="assistant")]) == 2000
    assert second_read(Calls(HOUSE), [system(), said("")], [system(), BRIEF]) == 2000


def test_unknown_breakpoints_may_be_at_any_block_and_the_rest_is_written():
    calls = Calls()
    assert calls.send([system(), BRIEF]).write == 3000
    second = calls.send([system(), HALF_CHANGED])
    assert (second.read, second.write, second.ttl) == (2000, 1000, 300)
    assert [Calls().send([system(tokens=tokens)]).write for tokens in (1023, 1024)] == [0, 1024]


@pytest.mark.parametrize(("tokens", "read"), [(1023, 0), (1024, 1024), (1151, 1024), (1152, 1152)])
def test_a_read_is_rounded_down_to_the_step_and_needs_the_minimum(tokens, read):
    head = system(tokens=tokens)
    assert second_read(Calls("gpt-4o"), [head], [head, said("Hi.")]) == read


def test_a_step_of_nought_rounds_nothing():
    assert second_read(Calls("gpt-4o", overrides={"step": 0}), prompt(1), prompt(2)) == 2100


@pytest.mark.parametrize(("gap", "read"), [(600, 2048), (601, 0)])
def test_a_prompt_expires(gap, read):
    calls = Calls("gpt-4o")
    calls.send(prompt(1), at=0)
    assert calls.send(prompt(2), at=gap).read == read


@pytest.mark.parametrize(("settings", "read"), [({}, 3600), ({"tool_choice": "any"}, 3500), ({"speed": "fast"}, 1500)])
def test_a_setting_spoils_the_prompt_from_its_own_part_on(settings, read):
    assert second_read(Calls(), [TOOL, *prompt(1)], [TOOL, *prompt(2)], settings=settings) == read


def test_the_likeliest_earlier_prompt_is_found_among_other_threads():
    def read_of(blocks, *between, thread="new"):
        calls = Calls()
        calls.send(prompt(5))
        for n, other in enumerate(between):
            calls.send(other, thread=str(n))
        return calls.send(blocks, thread=thread).read

    unrelated = [system("Other rules.")]
    assert read_of(prompt(6), prompt(1), thread="main") == 2500
    assert read_of(prompt(5), prompt(1)) == 2500
    assert read_of(prompt(3), prompt(1, "other")) == 2300
    assert read_of([*prompt(1), said("Aside.")], prompt(1, "other")) == 2100
    assert read_of(prompt(1, "other"), unrelated) == 2000
    assert read_of(prompt(1), unrelated, thread="0") == 2100


def test_a_later_candidate_wins_if_it_shares_a_little_more():
    calls = Calls()
    longer = [*prompt(1), said("Yes.", 1)]
    calls.send(prompt(1))
    calls.send(longer, thread="side")
    assert calls.send([*longer, said("More.")]).read == 2101


def test_the_tools_are_shared_with_a_prompt_of_other_system_text():
    assert second_read(Calls(), [TOOL, system()], [TOOL, system("Other rules.")], thread="other") == 1500


@pytest.mark.parametrize(
    ("api", "output", "goes_on_with", "read"),
    [
        ("llama.cpp", 40, "The reply.", 2139),
        ("llama.cpp", 40, "Something else.", 2100),
        ("llama.cpp", None, "The reply.", 2100),
        (None, 40, "The reply.", 2100),
    ],
)
def test_a_local_server_also_caches_its_reply_less_the_last_token(api, output, goes_on_with, read):
    calls = Calls(HOUSE, api=api)
    calls.send(prompt(1), reply=[said("The reply.")], usage={"output": output})
    assert calls.send([*prompt(1), said(goes_on_with), *messages(1, "more")]).read == read


def test_a_read_that_ends_inside_a_block_is_a_whole_number():
    read = second_read(Calls(HOUSE), [said("abc", 1000)], [said("abd", 1000)])
    assert (read, type(read)) == (666, int)


def test_a_prompt_that_shares_nothing_keeps_no_entry_alive():
    calls = Calls(HOUSE, overrides={"ttl": 300})
    calls.send(prompt(1), at=0)
    calls.send([said("Unrelated.")], thread="side", at=200)
    assert calls.send(prompt(2), at=400).read == 0
