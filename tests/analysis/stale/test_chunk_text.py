from pathlib import Path

import pytest

from inspector.analysis.stale.chunk_text import is_in_file, nearest_passage
from tests.rag import KB, NAMED_STYLES, QUESTION, tagged
from tests.traces import assistant, claude, data, gpt, run, tool_result, tool_use, user, write

PATH = "kb/ferries.md"
OLD = KB[PATH]
NEW = OLD.replace("40", "25")


def on_disk(files):
    for path, text in files.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)


def asked(*retrievals):
    """One conversation that keeps its chunks."""
    messages = []
    records = []
    for n, kb in enumerate(retrievals):
        messages.append(user(f"{tagged(kb)}\n{QUESTION} {n}"))
        records.append(gpt(messages, at=n))
        messages.append(assistant(f"At {n} o'clock."))
    return records


def stale(records, **options):
    return [(each["source"], each["reason"]) for each in data(records, **options)["stale"]]


@pytest.mark.parametrize(
    ("chunk", "file"),
    [
        ("Boats Leave every 40 minutes", "# Boats\r\n\r\n**Leave** every\r\n40 minutes."),
        ("See the map & go", "See [the map](https://example.org/map) &amp; go"),
        ("Boats leave hourly", "<h1 class='a'>Boats</h1><p>leave <b>hourly</b></p>"),
        (
            "# Boats\n\nats leave hourly... from the pi",
            "# Boats\n\nA map.\n\nBoats leave hourly, and only from the pier.",
        ),
    ],
)
def test_what_loaders_change_is_no_change(chunk, file):
    assert is_in_file(chunk, file)


@pytest.mark.parametrize("file", ["It costs 115", "It costs 1.5", "It costs 150", "It never costs 15"])
def test_a_changed_number_or_word_is_one(file):
    assert not is_in_file("It costs 15", file)


def test_the_diff_is_with_the_passage_and_not_the_file():
    file = "\n\n".join([KB["kb/storms.md"], NEW, KB["kb/tickets.md"]])
    assert nearest_passage(OLD, file) == NEW


def test_a_chunk_that_its_file_no_longer_holds_is_stale_whatever_its_ttl():
    Path("inspector.toml").write_text('[[sources]]\nlane = "retrieval"\nttl = 9999\n')
    on_disk(KB)
    assert run("check", write(asked(KB)), "--no-stale").exit_code == 0
    on_disk({PATH: NEW})
    assert stale(asked(KB)) == [(PATH, "file-changed")]
    Path(PATH).unlink()
    assert stale(asked(KB)) == [(PATH, "file-deleted")]


def test_another_projects_file_of_the_same_name_proves_nothing():
    on_disk({PATH: "A poem about ships, which has nothing to do with any timetable."})
    assert stale(asked(KB)) == []
    assert stale(asked({PATH: OLD}), root=".") == [(PATH, "file-changed")]


def test_a_source_that_is_no_file_here_is_not_deleted():
    assert stale(asked({"elsewhere/a.md": OLD, "Ferry times": OLD + "!", "https://a.org/b.html": NEW}), root=".") == []


def test_one_source_with_two_texts_is_superseded():
    assert stale(asked({PATH: OLD}, {PATH: NEW})) == [(PATH, "superseded")]


@pytest.mark.parametrize(
    ("one", "other"),
    [(OLD, KB["kb/storms.md"]), (OLD, OLD[:80]), (OLD[:80], OLD[20:]), (f"Part 1. {OLD}", f"Part 2. {NEW}")],
)
def test_different_parts_of_a_source_are_not(one, other):
    assert stale(asked({PATH: one}, {PATH: other})) == []


def test_the_file_can_show_that_two_like_texts_are_parts():
    on_disk({PATH: f"{OLD}\n\n{NEW}"})
    assert stale(asked({PATH: OLD}, {PATH: NEW})) == []


@pytest.mark.parametrize(
    ("tool", "style", "expected"),
    [
        *(("retrieve_context", style, [(PATH, "file-changed")]) for style in NAMED_STYLES),
        ("get_policy", "source lines", [(PATH, "file-changed")]),
        ("write_poem", "json", []),
    ],
)
def test_chunks_in_a_search_tools_result_are_checked_too(style, tool, expected):
    on_disk(KB | {PATH: NEW})
    messages = [user(QUESTION), assistant([tool_use("a", tool)]), user([tool_result("a", NAMED_STYLES[style])])]
    assert stale([claude(messages)]) == expected
