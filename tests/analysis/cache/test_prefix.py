import pytest

from tests.analysis.cache.logs import loop
from tests.traces import (
    RULES,
    assistant,
    block,
    causes,
    chat,
    claude,
    data,
    prose,
    text,
    tool_result,
    tool_use,
    user,
)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("clock", ["09:14:02", "09:14:31"]),
        ("clock", ["Monday", "Tuesday"]),
        ("id", ["3f9a1c2e-77b0", "b81d09aa-4c21"]),
        ("counter", ["9", "10"]),
        ("counter", ["310 tokens left", "95 tokens left"]),
    ],
)
def test_volatile_text_is_pointed_at_and_named(kind, values):
    cache = data(loop(2, system=lambda n: f"Now: {values[n]}\n{RULES}"))["turns"][1]["cache"]
    offset = 5 + next(at for at, (one, other) in enumerate(zip(*values, strict=False)) if one != other)
    assert (cache["cause"], cache["kind"], cache["offset"], cache["predicted_read"]) == (
        "volatile-text",
        kind,
        offset,
        0,
    )


def test_a_reply_that_comes_back_with_sorted_keys():
    records = [
        claude([*chat(1), assistant([tool_use("c", **given)]), user([tool_result("c", "ok")]), *chat(n)[1:]])
        for given, n in (({"b": 1, "a": 2}, 2), ({"a": 2, "b": 1}, 3))
    ]
    assert causes(records) == [None, "key-order"]


@pytest.mark.parametrize("as_block", [True, False])
def test_a_reminder_that_is_added_and_then_removed(as_block):
    def remind(messages):
        said, reminder = messages[-1]["content"], "<system-reminder>Mind the list.</system-reminder>"
        return [*messages[:-1], user([text(said), text(reminder)] if as_block else f"{said}\n{reminder}")]

    assert causes([claude(remind(chat(n))) for n in (1, 2, 3, 4)])[2:] == ["history-rewritten"] * 2


def test_an_edited_figure_is_no_counter():
    assert causes(loop(2, system=lambda n: f"Refund up to {[100, 250][n]} euros. {RULES}"))[1] == "system-changed"


def test_a_reminder_that_moves_on_is_what_the_finding_points_at():
    reminder = text("<system-reminder>Mind the list.</system-reminder>")
    records = [claude([*chat(n)[:-1], user([text(chat(n)[-1]["content"]), reminder])]) for n in (1, 2)]
    assert data(records)["turns"][1]["cache"]["block"] == "Note: Mind the list."


def test_a_clock_in_the_first_message_is_caught_on_the_second_turn():
    assert (
        causes([claude([user(f"It is 09:0{n}. {prose('Task', 300)}"), *chat(n)[1:]]) for n in (1, 2, 3)])[1:]
        == ["volatile-text"] * 2
    )


def test_a_clock_in_our_own_format_is_diagnosed_without_usage():
    records = [
        {
            "blocks": [
                block("rules", "system", text=f"It is 09:0{n}. Be kind."),
                block("m", "memory"),
                block(f"q{n}", "task"),
            ]
        }
        for n in (1, 2)
    ]
    cache = data(records)["turns"][1]["cache"]
    assert (cache["cause"], cache["block"], cache["offset"]) == ("volatile-text", "rules", 10)
