from inspector.ingest.last_calls import last_calls
from tests.companion.sessions import working
from tests.traces import claude, codex, codex_count, codex_says, rollout, user, write


def sizes(last):
    return [call.usage.input for call in last.calls]


def test_parts_of_a_reply_errors_and_a_half_written_line_are_no_calls():
    session = working(30_000, turns=1)
    session.say("Go on.")
    session.reply("One part.", "Another.")
    session.row("assistant", message={"model": "<synthetic>", "content": [], "usage": {"input_tokens": 0}})
    path = write(session.rows)
    path.write_text(path.read_text() + '{"type": "assis')
    assert sizes(last_calls(path)) == [30_000, 30_100]


def test_a_large_result_does_not_hide_the_last_call():
    session = working(30_000, turns=1)
    session.use("Bash", "x" * 500_000, command="ls")
    assert sizes(last_calls(write(session.rows)))[-1] == 30_100


def test_codex_repeats_its_counts_and_names_its_model_far_back():
    assert sizes(last_calls(write(rollout()))) == [5000, 5050]
    rows = [*rollout(), codex_says("user", "x" * 500_000), codex_says("assistant", "Yes."), codex_count(9000, 20_000)]
    assert last_calls(write(rows), needs_model=True).calls[-1].model == "gpt-5.4"
    assert last_calls(write([*rows, codex("compacted", message="So far.")])).just_compacted


def test_a_request_log_has_none():
    assert last_calls(write([claude([user("Hello")])])) is None
