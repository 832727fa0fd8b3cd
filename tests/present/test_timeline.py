import pytest

from inspector.present.timeline import timeline_of
from inspector.session.demos import demo_path
from inspector.session.session import Options, Session
from tests.traces import block, write


def report_of(path):
    session = Session(path, Options())
    session.read_all()
    return session.recording()


def sized(*sizes, **fields):
    return report_of(write([{"blocks": [block("task", "task", size)], **fields} for size in sizes]))


@pytest.mark.parametrize("most_columns", [1, 7, 29, 30, 200])
def test_each_turn_is_in_one_column_and_that_column_is_found_again(most_columns):
    timeline = timeline_of(report_of(demo_path("r3")), most_columns)
    assert len(timeline.columns) == min(most_columns, 30)
    assert [position for column in timeline.columns for position in column.positions] == list(range(30))
    assert all(position in timeline.columns[timeline.column_of(position)].positions for position in range(30))


def test_a_shared_column_shows_its_largest_turn():
    timeline = timeline_of(sized(10, 40, 30, 20), 2)
    assert [(column.largest.number, column.lanes) for column in timeline.columns] == [
        (2, {"task": 40}),
        (3, {"task": 30}),
    ]


def test_lanes_are_stacked_with_what_stays_put_lowest():
    blocks = [block("a", "task", 1), block("b", "retrieval", 2), block("c", "system", 3)]
    (column,) = timeline_of(report_of(write([{"blocks": blocks}])), 10).columns
    assert list(column.lanes.items()) == [("system", 3), ("retrieval", 2), ("task", 1)]


@pytest.mark.parametrize(
    ("budget", "scale", "budget_line"), [(None, 100, None), (80, 100, 80), (125, 125, 125), (126, 100, None)]
)
def test_the_scale_takes_in_a_budget_only_near_the_peak(budget, scale, budget_line):
    timeline = timeline_of(sized(50, 100, budget=budget), 10)
    assert (timeline.scale, timeline.budget_line, timeline.budget) == (scale, budget_line, budget)


def test_a_shared_column_has_the_most_telling_mark_of_its_turns():
    report = report_of(demo_path("r2"))
    assert timeline_of(report, 100).problems == ["stale", "other"]
    assert timeline_of(report, 1).problems == ["stale"]
