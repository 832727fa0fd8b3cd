"""The command may tune its process. The library may not."""

from inspector.session.demos import demo_path
from tests.test_project import python
from tests.traces import chat, gpt, write

_HOST = """
import gc, os, sys, inspector
def state():
    return gc.isenabled(), gc.get_freeze_count(), sys.getrecursionlimit(), dict(os.environ)
gc.disable = gc.freeze = sys.setrecursionlimit = os._exit = None
before = state()
inspector.load(sys.argv[1]).simulate(budget=3500)
print(state() == before)
"""


def test_the_library_leaves_its_host_alone():
    assert python("-c", _HOST, write([gpt(chat(1)), gpt(chat(2))])).strip() == "True"


def test_the_command_can_be_profiled():
    assert "function calls" in python("-m", "cProfile", "-m", "inspector", "report", demo_path("r1"))
