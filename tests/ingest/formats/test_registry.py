import pytest

from inspector.ingest.formats.registry import READERS, FormatChoice, best_reader, known_formats
from tests.traces import one_of_each, rollout

FORMATS = one_of_each()
NAMES = {reader.name for reader in READERS}


def first_choice(records):
    choice = FormatChoice()
    return next((reader.name for reader in map(choice.after, records) if reader), None)


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_scores_its_own_file_above_all_others(name):
    scores = {reader.name: reader.score(FORMATS[name]) for reader in READERS}
    name = name.partition(",")[0]
    own = scores.pop(name if name in NAMES else "request-log")
    assert own > max(scores.values())


def test_the_highest_score_wins_over_an_earlier_format():
    records = FORMATS["conversations"]
    assert [reader.name for reader in READERS if reader.score(records)] == ["request-log", "conversations"]
    assert best_reader(records).name == "conversations"


@pytest.mark.parametrize("records", [[], [{}], [{"type": [], "message": 1, "messages": {}, "blocks": 2}]])
def test_no_format_fits_what_is_none_of_them(records):
    assert best_reader(records) is None


@pytest.mark.parametrize("unknown", [0, 19, 20, 100])
def test_unknown_records_may_come_first(unknown):
    assert first_choice([{"type": "new"}] * unknown + rollout()) == "codex"


def test_a_session_of_nothing_but_bookkeeping_is_recognised():
    assert first_choice([{"type": "file-history-snapshot"}]) == "claude-code"


def test_the_list_of_formats_comes_from_the_readers():
    assert all(reader.description in known_formats() for reader in READERS)
