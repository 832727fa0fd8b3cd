import inspect

import pytest
from textual.actions import parse

from inspector.session.demos import demo_path
from inspector.session.session import Options
from inspector.tui.actions import ACTIONS
from inspector.tui.app import InspectorApp
from inspector.tui.screen import TraceScreen


@pytest.mark.parametrize("action", ACTIONS.values(), ids=lambda action: action.name)
def test_every_action_has_a_method_that_takes_its_arguments(action):
    """Textual ignores a key whose action does not exist."""
    namespace, name, arguments = parse(action.call)
    if name == "handle":
        handler, name, arguments = parse(*arguments)
        owner = TraceScreen(demo_path("r1"), Options()).handlers[handler]
        assert inspect.signature(getattr(owner, name)).bind(*arguments)
        return
    owner = InspectorApp if namespace == "app" else TraceScreen
    assert inspect.signature(getattr(owner, f"action_{name}")).bind(owner, *arguments)


def test_no_key_has_two_meanings():
    keys = [key for action in ACTIONS.values() for key in action.keys.split(",")]
    assert len(keys) == len(set(keys))
