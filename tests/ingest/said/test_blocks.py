from tests.traces import assistant, block, claude, load, pi_session, text, tool_result, tool_use, user

REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
QUEUED = "<system-reminder>\nThe user sent the following message:\nand sort them\n</system-reminder>"


def heard(records):
    return [(said.how, said.text) for turn in load(records).turns for said in turn.said]


def test_a_request_log_of_claude_code():
    answered = 'User has answered your questions: "Which store?"="SQLite". You can now continue.'
    messages = [
        user([text("<system-reminder>Be brief.</system-reminder>"), text("List the orders.")]),
        assistant([tool_use("a", "AskUserQuestion"), tool_use("b", "Bash"), tool_use("c", "Bash")]),
        user(
            [
                tool_result("a", answered),
                tool_result("b", REFUSED + "Not on prod.", is_error=True),
                tool_result("c", answered + QUEUED),
                text(QUEUED),
            ]
        ),
    ]
    assert heard([claude(messages[:1]), claude(messages)]) == [
        ("prompt", "List the orders."),
        ("answer", "SQLite"),
        ("rejection", "Not on prod."),
        ("queued", "and sort them"),
    ]


def test_our_own_format_leaves_out_the_recorded_answer():
    asked = block("q1", "task", text="Which plan is cheapest?")
    history = [asked | {"lane": "history"}, block("a1", "history", text="The small one.")]
    records = [
        {"blocks": [asked], "answer": "The small one."},
        {"blocks": [*history, block("q2", "task", text="Why?")]},
    ]
    assert heard(records) == [("prompt", "Which plan is cheapest?"), ("prompt", "Why?")]


def test_pi():
    assert heard(pi_session()) == [("prompt", "first question"), ("prompt", "second question")]


def test_what_gemini_cli_and_opencode_send_in_the_users_role_is_not_the_persons():
    opening = "This is the Gemini CLI. We are setting up the context for our chat. Never mind the date."
    for words in (
        opening,
        f"<session_context>\n{opening}\n</session_context>",
        "Generate a title for this conversation:\n",
    ):
        assert heard([claude([user([text(words), text("List the orders.")])])]) == [("prompt", "List the orders.")]
