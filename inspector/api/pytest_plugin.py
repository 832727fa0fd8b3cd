"""The `context_trace` fixture. pytest loads this in every run, so it imports the rest only when a test asks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from inspector.api.context_trace import ContextTrace


@pytest.fixture
def context_trace_upstream() -> str | None:
    """Override this to send the recorded calls to a mock. It is what `inspector record --upstream` takes."""
    return None


@pytest.fixture
def context_trace(
    context_trace_upstream: str | None, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[ContextTrace]:
    """Records the test's model calls. Assert with `context_trace.check(...)`."""
    from inspector.api.context_trace import recording

    path = tmp_path_factory.mktemp("context_trace") / "trace.jsonl"
    with recording(path, context_trace_upstream) as trace, pytest.MonkeyPatch.context() as patch:
        for name, value in trace.variables.items():
            patch.setenv(name, value)
        yield trace
