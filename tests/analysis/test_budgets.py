import pytest

from tests.traces import load, user


@pytest.mark.parametrize(
    ("model", "day", "prompt", "budget"),
    [
        ("claude-opus-4-6", "2026-03-12", 50_000, 200_000),
        ("claude-opus-4-6", "2026-03-12", 250_000, 1_000_000),
        ("claude-opus-4-6", "2026-03-13", 50_000, 1_000_000),
        ("claude-haiku-4-5", "2026-03-12", 250_000, None),
    ],
)
def test_the_budget_is_the_window_of_that_day_unless_usage_shows_otherwise(model, day, prompt, budget):
    request = {"model": model, "messages": [user("Hello.")]}
    response = {"content": [], "usage": {"input_tokens": prompt}}
    report = load([{"timestamp": f"{day}T12:00:00Z", "request": request, "response": response}]).report
    assert report.budgets.of(report.turns[0]) == budget
