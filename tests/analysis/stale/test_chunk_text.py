from pathlib import Path

import pytest

from inspector.analysis.stale.chunk_text import Document, nearest_passage
from tests.rag import KB, NAMED_STYLES, QUESTION, each, tagged
from tests.traces import assistant, claude, data, gpt, run, tool_result, tool_use, user, write

PATH = "kb/ferries.md"
OLD = KB[PATH]
NEW = OLD.replace("40", "25")


def is_in_file(chunk, file):
    return Document(file if isinstance(file, bytes) else file.encode()).holds(chunk)


def on_disk(files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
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
    return [(one["source"], one["reason"]) for one in data(records, **options)["stale"]]


@pytest.mark.parametrize(
    ("chunk", "file"),
    [
        ("Boats Leave every 40 minutes", "# Boats\r\n\r\n**Leave** every\r\n40 minutes."),
        ("See the map & go", "See [the map](https://example.org/map) &amp; go"),
        ("Boats leave hourly", 'Boats ![a boat](a.png) [leave](b.md "when") hourly'),
        ("BoatsLeave hourly", "<p>Boats</p><script>if (a<2) go()</script><p>Leave hourly</p>"),
        (f"Boats of 2024 Line 2\n{OLD}", f"# Boats of 2024\nA map.\n## Line 2\n{OLD}"),
        ("Fares 1214", "<td>Fares</td><td>12</td><td>14</td>"),
        ("Keep it at 18 degrees", "Keep it at -18 degrees."),
        ("Keep it at -18 degrees.", "Keep it at\n−18 degrees."),
        ("Groups of 5 people pay less.", "> Groups of\n> 5 people pay less."),
        ("Boats leave hourly from the pier.", "Boats leave\nhourly from the pier\n\nThey are slow."),
        ("See [the map](https://a.org/map).", "See [the map](/map)."),
        ("![Build](https://a.org/ci) Boats", "[![Build](https://a.org/b.svg)](https://a.org/ci) Boats"),
        ("The ﬁrst café", "The first cafe\u0301"),
        ("The café", "The café".encode("cp1252")),
        ("The café", "The café".encode("utf-16")),
        ("The café".encode().decode("cp1252"), "The café"),
        (f"Harbour guide\n{OLD}", OLD),
        (f"Boats > Line 2\n{OLD}", f"# Boats\nA map.\n## Line 2\n{OLD}"),
        (f"Indexed: 2024-05-01\n{OLD}", OLD),
        (f"0 crowns. {OLD} It costs 1", f"Pay 20 crowns. {OLD} It costs 15."),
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


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Fare: 12", "Fare: 14"),
        ("# Summer", "# Winter"),
        ("Fare 12", "Fare 14"),
        ("It is $5.", "It is €5."),
        ("Go.", ""),
        ("Dogs may come on board of all", "Dogs may not come on board of all"),
    ],
)
def test_a_changed_first_line_is_not_taken_for_an_indexers_title(old, new):
    assert not is_in_file(f"{old}\n{OLD}", f"{new}\n{OLD}")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Keep it at -18 degrees.", "Keep it at 18 degrees."),
        ("Keep it at 18 degrees.", "Keep it at -18 degrees."),
        ("Groups of > 5 people pay less.", "Groups of < 5 people pay less."),
        ("Groups of > 5 people pay less.", "Groups of ≥ 5 people pay less."),
        ("Dogs are allowed on deck.", "No dogs are allowed on deck."),
        ("Dogs are allowed on deck.", "Dogs are allowed on deck, but only\nin summer."),
        ("See [the map](https://old.org/map).", "See [the map](https://new.org/map)."),
    ],
)
def test_a_change_that_leaves_every_word_in_the_file_is_one(old, new):
    assert not is_in_file(f"{OLD}\n\n{old}", f"{OLD}\n\n{new}")


def test_a_name_that_a_wide_file_still_has_is_not_gone():
    Path("kb").mkdir()
    Path(PATH).write_text(f"{NEW} Call book_seat.", encoding="utf-16")
    [record] = asked({PATH: f"{OLD} Call book_seat."})
    record["response"] = {"choices": [{"message": assistant("Use book_seat.")}]}
    assert [one["code"] for one in data([record], root=".")["findings"] if one["runbook"] == "R2"] == ["stale-source"]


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


@pytest.mark.parametrize("source", ["/srv/app/kb/ferries.md", "ferries.md", "C:\\app\\kb\\ferries.md", f"{PATH}:3-9"])
def test_a_file_is_found_however_the_index_names_it(source):
    on_disk(KB)
    assert run("check", write(asked({source: OLD})), "--no-stale").exit_code == 0
    on_disk({PATH: NEW})
    assert stale(asked({source: OLD})) == [(source, "file-changed")]


@pytest.mark.parametrize(("minutes", "expected"), [("40", []), ("25", [("kb/a.html", "file-changed")])])
def test_a_page_may_lose_words_to_its_loader_but_not_change_them(minutes, expected):
    on_disk({"kb/a.html": f"<p>{OLD.replace('40', minutes).replace('pier', 'pier <a>see the map</a>')}</p>"})
    assert stale(asked({"kb/a.html": OLD}), root=".") == expected


def test_a_name_that_two_files_have_is_given_to_neither():
    on_disk({PATH: NEW, "old/ferries.md": OLD})
    assert run("check", write(asked({"ferries.md": OLD})), "--no-stale", "--root", ".").exit_code == 2


def test_the_only_file_retrieved_can_be_deleted():
    on_disk({"kb/other.md": "Other."})
    assert stale(asked({PATH: OLD}), root=".") == [(PATH, "file-deleted")]


def test_a_chunk_without_a_source_is_looked_for_under_a_named_root():
    records = [gpt([user(f"Context:\n{each('{text}')}\n\nQuestion: {QUESTION}")])]
    on_disk(KB)
    assert "--root" in data(records)["runbooks"]["R2"]["why"]
    assert data(records, root=".")["runbooks"]["R2"]["status"] == "ok"
    on_disk({PATH: NEW})
    assert stale(records, root=".") == [(PATH, "file-changed")]
    on_disk({PATH: "Ferries leave. A poem about the north pier."})
    assert stale(records, root=".") == []


def test_words_that_may_be_the_templates_raise_no_alarm():
    on_disk(KB)
    assert stale([gpt([user(f"Context:\nSource: {PATH}\n{OLD}\n\nSvara kort.")])], root=".") == []


def test_an_outdated_file_is_one_finding_for_all_conversations():
    on_disk(KB | {PATH: NEW})
    records = [gpt([user(f"{tagged()}\n{question}")]) for question in ("Why?", "When?", "How?")]
    assert [one["turns"] for one in data(records)["findings"] if one["runbook"] == "R2"] == [[1, 2, 3]]


@pytest.mark.parametrize("new", [NEW, f"{NEW} {KB['kb/storms.md']}"])
def test_one_source_with_two_texts_is_superseded(new):
    assert stale(asked({PATH: OLD}, {PATH: new})) == [(PATH, "superseded")]


@pytest.mark.parametrize("opening", ["We no longer take", "We do not take", "We don't take", "We now only take"])
def test_a_passage_that_was_turned_round_in_its_first_words_is_superseded(opening):
    rest = "bicycles on the night ferry from the north pier to the island."
    assert stale(asked({PATH: f"We take {rest}"}, {PATH: f"{opening} {rest}"})) == [(PATH, "superseded")]


def test_like_entries_of_one_search_are_parts():
    entries = "".join(tagged({PATH: OLD.replace("40", minutes)}) for minutes in ("10", "20", "30"))
    assert stale([gpt([user(entries + QUESTION)])]) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (OLD, KB["kb/storms.md"]),
        (OLD, OLD[:80]),
        (OLD[:80], OLD[20:]),
        (f"Part 1. {OLD}", f"Part 2. {NEW}"),
        (f"Boat F-1: {OLD}", f"Boat F-2: {NEW}"),
        (f"# North\n{OLD}", f"# South\n{NEW}"),
        (f"The harbour guide\n{OLD}", f"The harbour guide\n{OLD[20:]} Ask."),
    ],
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


def test_a_file_that_the_agent_rewrote_after_its_search_is_its_own_edit():
    on_disk(KB | {PATH: NEW})
    searched = [user(QUESTION), assistant([tool_use("a", "search_docs")]), user([tool_result("a", tagged())])]
    wrote = [assistant([tool_use("b", "write_file", path=PATH, content=NEW)]), user([tool_result("b", "Done")])]
    assert stale([claude(searched), claude(searched + wrote)]) == [(PATH, "own-edit")]
