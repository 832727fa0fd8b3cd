import pytest

from inspector.simulation.changing_text import split_volatile
from tests.traces import block, load

LONG = "word " * 50


def splits(*versions, lane="system"):
    turns = load([{"blocks": [block("rules", lane, text=text)]} for text in versions]).turns
    return list(split_volatile(turns).values())


@pytest.mark.parametrize(
    ("template", "stable", "changing"),
    [
        ("Rules.\nIt is {}, roughly\nMore.", "Rules.\nMore.", "It is 10:01, roughly\n"),
        ("It is {}. Be brief.", "Be brief.", "It is 10:01. "),
        ("At {}\nStays.\nUntil {}", "Stays.\n", "At 10:01\nUntil 10:01"),
        (LONG + "{} " + LONG, LONG + LONG, "10:01 "),
    ],
    ids=["line", "sentence", "two places", "word of a long line"],
)
def test_a_change_takes_its_line_or_sentence_with_it(template, stable, changing):
    first, second = splits(template.replace("{}", "10:01"), template.replace("{}", "10:02"))
    assert first == (stable, changing)
    assert second == (stable, changing.replace("10:01", "10:02"))


def test_a_real_edit_counts_only_in_system_text_and_memory():
    versions = ("Notes.\nLikes tea.", "Notes.\nLikes coffee.")
    assert splits(*versions, lane="memory") == [("Notes.\n", "Likes tea."), ("Notes.\n", "Likes coffee.")]
    assert splits(*versions, lane="history") == []


def test_threads_that_open_with_different_clocks_share_a_stable_text():
    records = [{"thread": f"t{n}", "blocks": [block("rules", "system", text=f"Rules.\nNow 10:0{n}.")]} for n in (1, 2)]
    assert list(split_volatile(load(records).turns).values()) == [
        ("Rules.\n", "Now 10:01."),
        ("Rules.\n", "Now 10:02."),
    ]
