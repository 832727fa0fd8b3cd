from inspector.present.export_quoters import export_quoter
from inspector.present.shared_finding import as_markdown
from tests.traces import Transcript, finding, load

PATH = '/elsewhere/project/odd" `name`.py'


def changed_after_reading():
    session = Transcript()
    session.say("Look at it.")
    session.use("Read", "1\tdef secret_sauce():\n2\t    return 1\n", file_path=PATH)
    session.use("Edit", "File has been modified since read. Read it again.", is_error=True, file_path=PATH)
    session.reply("I see.")
    session.say("Go on.")
    return session


def test_the_agent_is_told_which_file_to_read_again():
    found = finding(load(changed_after_reading().done()), "stale-source")
    assert found.fix == "Tell Claude Code this before it goes on."
    assert found.paste.startswith(r'What you read of "odd\" `name`.py" is out of date.')


def test_a_copy_that_has_left_the_window_gets_a_standing_rule_instead():
    session = changed_after_reading()
    session.reply("Fine.")
    session.compact("We looked at a file.")
    found = finding(load(session.done()), "stale-source")
    assert "CLAUDE.md" in found.fix
    assert "odd" not in found.paste


def test_copied_markdown_fences_the_paste_and_holds_no_prompt_text():
    report = load(changed_after_reading().done()).report
    copied = as_markdown(report.findings[0], export_quoter(report, excerpts=False))
    assert '```text\nWhat you read of "odd' in copied
    assert "secret_sauce" not in copied
