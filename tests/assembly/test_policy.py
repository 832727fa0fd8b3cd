from pathlib import Path

import pytest
from msgspec.structs import replace

from inspector.assembly.policy import GROUPS, POLICIES, Policy, lane_of, load_policy, policy_toml
from inspector.errors import InspectorError
from inspector.model.blocks import LANES

# As release 0.1.0 saved it.
FIRST_FORMAT = """v = 1
name = "pack"
trade = [["history", "scratchpad"], ["tool_output"], ["retrieval"]]
protect = ["system", "task", "tools"]
order = "query-last"
dedupe = false
high = 1.0
low = 0.6
keep_last = 3
summary_tokens = 400
pin = ["User: \\"é\\"\\n"]
drop = []
budget = 12000

[actions]
history = "truncate"
tool_output = "truncate"
retrieval = "skip"

[caps]
tool_output = 0.3
"""


def policy_of(text):
    Path("mine.toml").write_text(text, encoding="utf-8")
    return load_policy("mine.toml")


def test_every_group_stands_for_a_lane_and_every_recorded_lane_is_a_group():
    assert {lane_of(group) for group in GROUPS} == set(LANES) - {"unrecorded"}


def test_a_file_starts_from_priority_and_takes_its_name_from_the_file():
    assert policy_of("") == replace(POLICIES["priority"], name="mine")


def test_a_file_overrides_its_base_key_by_key():
    policy = policy_of('base = "pack"\nlow = 0.25\n[caps]\nhistory = 70\n')
    assert policy == replace(POLICIES["pack"], name="mine", low=0.25, caps={"history": 70})


def test_a_trade_step_is_one_group_or_a_list_of_them():
    policy = policy_of('trade = ["old_tool_output", ["history", "scratchpad"]]')
    assert policy.trade == (("old_tool_output",), ("history", "scratchpad"))


def test_system_text_and_the_task_are_protected_unless_the_base_is_naive():
    assert policy_of('protect = ["memory", "task"]').protect == ("system", "task", "memory")
    assert policy_of('base = "drop-head"\nprotect = ["memory"]').protect == ("memory",)


def test_a_name_may_be_a_number_and_a_score_may_be_negative():
    policy = policy_of('pin = [7, "rules"]\nmin_score = -2.5')
    assert (policy.pin, policy.min_score) == (("7", "rules"), -2.5)


def test_a_file_saved_by_the_first_release_means_the_same():
    assert policy_of(FIRST_FORMAT) == replace(POLICIES["pack"], budget=12000, pin=('User: "é"\n',))


@pytest.mark.parametrize("policy", POLICIES.values(), ids=POLICIES)
def test_a_saved_policy_reads_back_the_same(policy):
    policy = replace(policy, budget=900, reserve=0, pin=('a "b"\r\n\x7f\\',), fixes=("ttl-5m",), max_result=50)
    if not policy.imitates:
        policy = replace(policy, min_score=0.5)
    assert policy_of(policy_toml(policy)) == policy


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trad = []", "mine.toml: unknown key 'trad'; the keys are v, name, base"),
        ("naive = true", "unknown key 'naive'"),
        ('trade = ["histry"]', "mine.toml: trade: Invalid enum value 'histry'"),
        ('protect = ["unrecorded"]', "the choices are system, tools, memory"),
        ('base = "pak"', "base: Invalid enum value 'pak'; the choices are as-recorded, priority"),
        ('order = "best"', "the choices are arrival, priority, fold, query-last"),
        ('[actions]\nhistry = "drop"', "actions: unknown key 'histry'; the keys are system, tools"),
        ('[actions]\nhistory = "cut"', "actions: history: Invalid enum value 'cut'; the choices are drop, truncate"),
        ("[caps]\nhistory = -1", "caps: history: Expected `int` >= 0"),
        ("budget = 1.5", "budget: Expected `int`, got `float`"),
        ("v = 2\nfuture = 1", "version 2 is newer"),
        ("[", "not valid TOML"),
        ("low = 0", "low and high"),
        ("high = 0.5", "low and high"),
        ("high = 2", "low and high"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(text, message):
    with pytest.raises(InspectorError) as raised:
        policy_of(text)
    assert message in str(raised.value)


def test_a_policy_is_given_by_name_or_as_itself():
    own = Policy(name="own")
    assert load_policy(own) is own
    assert load_policy("pack") is POLICIES["pack"]
    with pytest.raises(InspectorError, match="no policy or policy file 'pak'; the built-in ones are as-recorded, pri"):
        load_policy("pak")


def test_a_file_with_no_base_means_priority_and_rules_of_its_own_go_to_the_engine():
    assert policy_of("budget = 900") == replace(POLICIES["priority"], name="mine", budget=900)
    assert policy_of('base = "compact"\nbudget = 900').imitates == "compact"
    assert policy_of('base = "compact"\nlow = 0.3').imitates is None
    assert policy_of('name = "compact"\n[actions]\nhistory = "compact"').imitates is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('base = "as-recorded"\nlow = 0.3', "cannot set low"),
        ('fixes = ["magic"]', "fixes: Invalid enum value 'magic'"),
        ("max_result = 0", "max_result: Expected `int` >= 1"),
    ],
)
def test_a_setting_that_could_not_be_honoured_is_refused(text, message):
    with pytest.raises(InspectorError, match=message):
        policy_of(text)
