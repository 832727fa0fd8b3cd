"""A session to profile, and ways to read a profile's JSON."""

import pytest

from tests.traces import Transcript, prose

FILE = "/elsewhere/project/src/explain.go"


def working_session():
    """Two prompts. One file is read twice and edited, tests are run twice, and an MCP server is asked."""
    session = Transcript()
    session.say("Explain the ledger.")
    for page in ("first", "second"):
        session.use("Read", prose(f"The {page} page", 3000), file_path=FILE)
        session.tokens += 3000
    session.reply("It adds up.")
    session.say("Now test it.")
    session.use("Edit", "Changed.", file_path=FILE, old_string="a", new_string="b")
    session.use("Bash", "ok", command="cd /elsewhere/project && CI=1 go test ./...")
    session.use("Bash", "ok again", command="go test -run Ledger ./src | tail")
    session.use("mcp__tracker__list_issues", "None.", state="open")
    return session.done()


def names(node):
    return [child["name"] for child in node["children"]]


def below(node, *path):
    for name in path:
        node = node["children"][names(node).index(name)]
    return node


def assert_adds_up(inspection, **options):
    profile = inspection.profile(**options)
    tree = profile["tree"]
    assert profile["total_usd"] == tree["usd"] == inspection.summary.cost_usd
    assert tree["carried"] == sum(turn.tokens for turn in inspection.turns)
    if profile["parts"]["read"] is not None:
        assert sum(profile["parts"].values()) == pytest.approx(profile["total_usd"], rel=1e-9)
    assert tree["children"] or not tree["usd"]
    _assert_children_add_up(tree)


def _assert_children_add_up(node):
    children = node["children"]
    assert node["usd"] is None or node["usd"] >= 0
    assert len(set(names(node))) == len(children)
    for key in ("usd", "tokens", "carried") if children else ():
        figures = [child[key] for child in children]
        if node[key] is None:
            assert set(figures) == {None}
        else:
            assert sum(figures) == pytest.approx(node[key], rel=1e-9)
    for child in children:
        _assert_children_add_up(child)
