import pytest

from inspector.present.figures import about, dollars, duration, parse_tokens, short, turn_ranges


@pytest.mark.parametrize(
    ("tokens", "shown"),
    [(None, "unknown"), (999, "999"), (1000, "1k"), (12_540, "12.5k"), (999_950, "1M"), (1_050_000, "1.05M")],
)
def test_short(tokens, shown):
    assert short(tokens) == shown


@pytest.mark.parametrize(
    ("typed", "tokens"),
    [("8,000", 8000), (" 60K", 60_000), ("1.5m", 1_500_000), ("8,0", None), ("-1", None), ("9999m", None)],
)
def test_parse_tokens(typed, tokens):
    assert parse_tokens(typed) == tokens


def test_unknown_is_never_zero_or_an_estimate():
    assert [about(dollars(amount)) for amount in (None, 0, 0.004, 1234.5)] == [
        "unknown",
        "~$0.00",
        "~$0.0040",
        "~$1,234.50",
    ]


def test_durations_and_ranges():
    assert [duration(seconds) for seconds in (5, 90, 3600)] == ["5 s", "1.5 min", "1 h"]
    assert turn_ranges([3]) == "turn 3"
    assert turn_ranges([1, 2, 3, 5, 7, 8], limit=2) == "turns 1-3, 5 and 2 more"
