"""These tests run real frameworks, and so need `pip install -e ".[frameworks]"`."""

import re
from itertools import count

import pytest

from tests.api.strict_model import strict_model
from tests.traces import REPOSITORY


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    with strict_model() as server:
        yield server


@pytest.fixture
def context_trace_upstream(model):
    return model.url


@pytest.fixture
def recipe():
    """Gives the function of that name from the manual. Like a model, its summarizer never says the same twice."""

    def named(name):
        manual = (REPOSITORY / "docs/fit.md").read_text(encoding="utf-8")
        (code,) = (code for code in re.findall(r"```py\n(.*?)```", manual, re.DOTALL) if f"def {name}(" in code)
        takes = count()
        names = {"summarize": lambda messages: f"Orders were looked up, take {next(takes)}."}
        exec(code, names)
        return names[name]

    return named
