import pytest

from inspector.analysis.cost.profile import profile_of
from inspector.analysis.cost.profile_tree import REST, USUAL_LEVELS, MergedTree, leaves, levels_from
from inspector.errors import InspectorError
from inspector.present.profile import named
from inspector.present.wording import Quoter
from tests.analysis.cost.profiles import working_session
from tests.traces import Transcript, load


def tree_of(records):
    report = load(records).report
    return named(report, profile_of(report), USUAL_LEVELS, Quoter(report.cwd)).tree


def merged(name, trees):
    whole = MergedTree()
    for tree in trees:
        whole.add(leaves(tree))
    return whole.grown(name, is_priced=True)


def weights(tree):
    return {path: node.weight for path, node in leaves(tree)}


def test_trees_merge_by_name():
    one = tree_of(working_session())
    doubled = {path: 2 * weight for path, weight in weights(one).items()}
    assert weights(merged("both", [one, tree_of(working_session())])) == pytest.approx(doubled)


def test_a_leaf_that_merges_with_a_branch_becomes_its_rest():
    session = Transcript()
    session.say("Go on.")
    session.use("Bash", "No command was given.")
    trees = [tree_of(session.done()), tree_of(working_session())]
    both = merged("both", trees)
    assert ("tool_output", "Bash", REST) in weights(both)
    assert both.usd == pytest.approx(trees[0].usd + trees[1].usd)


def test_levels_come_in_the_order_given():
    assert levels_from("Prompt, lane") == levels_from(["prompt", "lane"]) == ("prompt", "lane")


@pytest.mark.parametrize("given", ["", "lane,", "lane,lane", "file", []])
def test_other_levels_are_refused(given):
    with pytest.raises(InspectorError, match="lane, tool, source, prompt"):
        levels_from(given)
