import pytest
from msgspec.structs import replace

from inspector.ingest.said.answers import said_in_result
from inspector.ingest.said.wording import from_prompt
from tests.ingest.tools.use import call, result

REFUSAL = "The user rejected permission to use this specific tool call"
FORM = 'User has answered your questions: "Which?"="Postgres", "When?"="Unanswered". You can now continue.'
ANSWER = [("answer", "Which?", "Postgres")]


@pytest.mark.parametrize(
    ("tool", "given", "output", "expected"),
    [
        ("question", {}, FORM, ANSWER),
        ("ask_user", {"questions": [{"question": "Which?"}, {}]}, '{"answers": {"0": "Postgres"}}', ANSWER),
        ("ask_question", {"question": "Which?", "options": []}, "Postgres", ANSWER),
        ("ask_question", {"question": "Which?", "repoName": "a/b"}, "A server's answer.", []),
        ("edit", {}, f"{REFUSAL} with the following feedback: No.", [("rejection", "", "No.")]),
        ("edit", {}, f"{REFUSAL}.", []),
        (
            "exit_plan_mode",
            {},
            "Plan rejected. User feedback: No.\n\nThe plan is stored at: p",
            [("rejection", "", "No.")],
        ),
    ],
)
def test_the_persons_words_in_a_tools_result(tool, given, output, expected):
    said = said_in_result(replace(result(output), call=call(tool, given)))
    assert [(each.how, each.question, each.text) for each in said] == expected


def test_what_was_typed_while_gemini_cli_worked_comes_without_its_wrapping():
    (said,) = from_prompt("User steering update:\n<user_input>\nUse tabs.\n</user_input>\nInternal instruction.", 1)
    assert (said.how, said.text) == ("queued", "Use tabs.")
