"""What leaves the machine: the page, the copied Markdown and a saved policy."""

import json
import os
import re
import string
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inspector
from inspector.present.export_quoters import export_quoter
from inspector.present.shared_finding import as_markdown
from inspector.session.demos import demo_path
from tests.traces import (
    RULES,
    START,
    Transcript,
    assistant,
    block,
    chat,
    claude,
    gpt,
    one_of_each,
    prose,
    run,
    tool,
    tool_result,
    tool_use,
    user,
    write,
)

KEY = "sk-ant-api03-Zq8LmN3vB7xT1cR5yW9kD2fH6jP0sA4e"


def exported(records, *options):
    """The page, every finding as Markdown, and the folded stacks."""
    path = write(records)
    assert run("profile", path, "--by", "prompt,lane,tool,source", "--folded", "cost.folded", *options).exit_code == 0
    assert run("report", path, "--html", "page.html", *options).exit_code == 0
    inspection = inspector.load(path)
    if "--budget" in options:
        inspection = inspection.simulate(budget=options[1], policy=options[3])
    report = inspection.report
    quoter = export_quoter(report, excerpts="--excerpts" in options)
    copies = [as_markdown(finding, quoter) for finding in report.findings]
    return "\n".join([*(Path(name).read_text(encoding="utf-8") for name in ("page.html", "cost.folded")), *copies])


def with_clock(line):
    return [claude(chat(n), f"{line} at 09:0{n}\n{RULES}an unrelated private remark") for n in (1, 2, 3)]


def planted_log(secret):
    """Every kind of text in a request, each changed, repeated or too large, so that a finding points at it."""
    big = prose(secret, 9000)
    history = [
        user(f"Never touch {secret} in production. <doc id='{secret}'>{secret}</doc>"),
        assistant([{"type": "thinking", "thinking": secret}, tool_use("a", "Bash", command=f"login {secret}")]),
        user([tool_result("a", big)]),
        assistant([tool_use("b", "fetch", url=f"https://u:{secret}@host.example/{secret}?k={secret}")]),
        user([tool_result("b", big)]),
    ]
    system = f"{secret} {RULES}"
    return [
        claude(history[:3], system, tools=[tool("Bash", secret)]),
        claude(history, f"{secret}x {RULES}", tools=[tool("Bash", secret)]),
        claude([*history, assistant(secret), user("more")], system, tools=[tool("Bash", f"{secret}y")]),
        claude([*history[2:], assistant(secret), user("more"), assistant("so"), user(f"{secret}?")], system),
    ]


def planted_settings(secret):
    return [
        gpt(chat(n), 3000 + 400 * n, 0, at=n, response_format={"type": secret * n}, prompt_cache_key=secret * n)
        for n in (1, 2, 3)
    ]


def planted_session(secret):
    session = Transcript()
    session.say(f"We will use {secret} for the ledger. Never push to the {secret} branch.")
    session.use("Read", f"1\tdef old_{secret}(): pass", file_path="/elsewhere/project/a.py")
    session.use("Read", f"1\tnew = '{secret}'", file_path="/elsewhere/project/a.py")
    session.use("Grep", prose(secret, 30_000), pattern=secret)
    session.reply(f"I call old_{secret}() now.", grow=30_000)
    session.compact(f"We discussed pushing to the {secret} branch.")
    return session.done()


def planted_tools(secret):
    """Everything that a profile names a group by."""
    session = Transcript()
    session.say(f"<command-name>/{secret}</command-name>")
    session.say(f"## Context Usage\n| {secret} | 2k | 1% |\n| System tools | 9k | 4% |", isMeta=True)
    session.row("attachment", attachment={"type": "hook_additional_context", "hookName": secret, "content": secret})
    session.use("Bash", secret, command=f"{secret.lower()} run --with {secret}")
    session.use("Bash", secret, command=f"'{secret}'")
    session.use("Agent", secret, description=secret)
    session.use("WebFetch", secret, url=f"https://host.example/{secret}")
    session.use("mcp__tracker__search", secret, query=secret)
    return session.done()


def planted_own_format(secret):
    def unnamed(lane, text, **fields):
        return {"lane": lane, "text": text, **fields}

    source = {"uri": f"https://u:{secret}@kb.example/a?token={secret}", "version": "1"}
    first = [
        unnamed("retrieval", f"call old_{secret}()", source=source),
        unnamed("retrieval", secret, source={"ttl": 1}),
        unnamed("retrieval", f"{secret} has no condition"),
        unnamed("system", secret, stable=True),
        block("doc-1", "retrieval"),
    ]
    newer = unnamed("retrieval", f"new {secret}", source=source | {"version": "2"})
    evicted = [unnamed("system", secret, reason=secret)]
    return [
        {"timestamp": START, "blocks": first, "budget": 5},
        {"timestamp": START + 9, "blocks": [*first[:3], newer], "evicted": evicted, "answer": f"old_{secret}()"},
    ]


def planted_names(secret):
    """What our own format lets an agent name: blocks, threads, sources and their versions."""

    def turn(n):
        sources = [
            {"uri": f"https://{secret}.example/{secret}", "version": f"{secret}{n}"},
            {"uri": f"search:{secret}", "ttl": 1},
            {"uri": f"Notes on {secret}", "ttl": 1},
            {"uri": secret, "ttl": 1},
            {"path": f"what {secret} said", "ttl": 1},
        ]
        blocks = [block(f"{secret}-rules", "system", text=f"{'ab'[n % 2]} {RULES}")]
        blocks += [block(f"{secret}{at}", "retrieval", source=source) for at, source in enumerate(sources)]
        blocks.append(block("old", "retrieval", source=sources[0] | {"version": secret}))
        usage = {"input": 3100, "cache_read": 0, "cache_write": 3000}
        line = {"timestamp": START + 9 * n, "model": "claude-sonnet-4-6", "thread": secret, "usage": usage}
        return line | {"blocks": blocks}

    return [turn(n) for n in range(3)]


def planted_paths(secret):
    """Arguments that are called a path, and are none."""
    session = Transcript()
    session.say("Go.")
    for path in (f"/users/{secret}", f"ask {secret} about a/b.py", f"{secret}@mail.example", f"a.py\n{secret}.py"):
        session.use("request", prose("It", 30_000), path=path)
    session.use("Read", "1\tx", file_path=f"tell {secret} that")
    session.compact("Nothing.")
    return session.done()


def planted_tier(secret):
    usage = {"input_tokens": 9, "output_tokens": 1, "service_tier": secret}
    return [claude(chat(1), answer={"usage": usage})]


# The values that give a record its shape, and those that an export may hold.
NOT_TEXT = {"type", "subtype", "role", "lane", "url", "method", "key", "intValue", "startTimeUnixNano"}
MAY_BE_SHOWN = {"model", "modelId", "modelID", "providerID", "tool", "name", "file_path", "cwd"}


def planted_everywhere(value, secret, key=None):
    """With the secret in every other string, ids too, also inside JSON that is held in a string."""
    if isinstance(value, dict) and key != "modelInfo":
        return {name: planted_everywhere(each, secret, name) for name, each in value.items()}
    if isinstance(value, list):
        return [planted_everywhere(each, secret, key) for each in value]
    if not isinstance(value, str) or key in NOT_TEXT | MAY_BE_SHOWN or value == "chat":
        return value
    if value.startswith(("{", "[")):
        return json.dumps(planted_everywhere(json.loads(value), secret))
    return f"{secret} {value}"


PLANTED = [
    planted_names,
    planted_paths,
    planted_tier,
    planted_log,
    planted_settings,
    planted_session,
    planted_tools,
    planted_own_format,
]


@pytest.mark.parametrize("plant", PLANTED)
@given(letters=st.text(string.ascii_letters, min_size=6, max_size=12))
def test_a_default_export_holds_no_prompt_text(plant, letters):
    secret = f"Zqx{letters}"
    assert "zqx" not in exported(plant(secret)).lower()


@pytest.mark.parametrize("name", one_of_each())
@settings(max_examples=3)
@given(letters=st.text(string.ascii_letters, min_size=6, max_size=12))
def test_no_field_of_any_format_reaches_an_export_of_a_recording_or_a_what_if(name, letters):
    records = planted_everywhere(one_of_each()[name], f"Zqx{letters}")
    path = write(records)
    assert len(inspector.load(path).turns) == len(inspector.load(write(one_of_each()[name])).turns)
    assert "Zqx" in run("show", path, "--turn", 2, "--json").output
    what_if = ("--budget", 20, "--policy", "drop-head")
    assert run("simulate", path, *what_if, "--save", "saved.toml").exit_code == 0
    shown = exported(records) + exported(records, *what_if)
    shown += Path("saved.toml").read_text() + Path("saved.design.md").read_text(encoding="utf-8")
    assert "zqx" not in shown.lower()


def test_a_default_export_names_a_declared_block_by_its_path_or_its_position():
    blocks = [
        block("a", "retrieval", source={"uri": "kb/refunds", "ttl": 1}),
        block("b", "retrieval", source={"ttl": 1}),
        block("c", "retrieval", source={"path": "docs/Refund policy.md", "ttl": 1}),
    ]
    shown = exported([{"timestamp": START + at, "blocks": blocks} for at in (0, 9)])
    for name in ("kb/refunds", "retrieval block 2 of turn 1", "docs/Refund policy.md"):
        assert f"{name} is stale" in shown


@pytest.mark.parametrize("plant", PLANTED)
def test_the_planted_text_does_reach_findings(plant):
    assert "zqxplanted" in exported(plant("zqxplanted"), "--excerpts")


def test_a_default_export_shows_a_clock_a_counter_tools_and_paths_but_no_id():
    assert '"09:01" became "09:02"' in exported(with_clock("It is"))
    assert '"7" became "8"' in exported([claude(chat(n), f"Turn 1{n + 6} of many\n{RULES}") for n in (1, 2)])
    assert "became" not in exported([claude(chat(n), f"Session ab{n}cd9ef\n{RULES}") for n in (1, 2)])
    assert "Read a.py" in exported(planted_session("x"))


def test_the_page_is_self_contained_escaped_and_with_excerpts_holds_only_those():
    exported(with_clock(f"<script>alert(1)</script> key {KEY} password: hunter2hunter2"), "--excerpts")
    page = Path("page.html").read_text(encoding="utf-8")
    assert ("<ins>2</ins>" in page, "[masked]" in page, "<svg" in page) == (True, True, True)
    assert not re.search(r"<script|https?://|src=|href=|hunter2|unrelated private|Answer 0", page)
    assert KEY[-10:] not in page


def test_a_secret_that_is_itself_the_change_is_masked_even_where_the_quote_cuts_it():
    shown = exported([claude(chat(n), f"token={KEY * 2}{n}{KEY[13:]}\n{RULES}") for n in (1, 2)], "--excerpts")
    assert not any(KEY[at : at + 8] in shown for at in range(13, len(KEY) - 8))


def test_a_name_is_masked_before_it_is_cut():
    command = "git clone https://deploy:hunter2hunter2hunter2hunter2hunter2hunter2hunter2@git.example/repo"
    messages = [user("go"), assistant([tool_use("a", "Bash", command=command)]), user([tool_result("a", RULES * 9)])]
    shown = exported([claude(messages)], "--excerpts")
    assert ("git clone" in shown, "hunter2" in shown) == (True, False)


def test_markdown_keeps_trace_text_inside_its_fence():
    assert "\n````diff\n" in exported(with_clock("``` It is"), "--excerpts")


@pytest.mark.parametrize(
    "spelling",
    [
        "redis://:{}@cache",
        "postgres://app:p@{}@db",
        'password    = "two words {}"',
        "API key: {}",
        "**Password:** {}",
        "Authorization: Token {}",
        "DB_PASS={}",
        "AZURE_OPENAI_KEY={}",
        "mysql --password {}",
        "mysql -uroot -p{}",
        "curl -u admin:{}",
        "machine db login app password {}",
        "<password>{}</password>",
        "AccountKey={};",
        "machine db password {} login app",
        '<Password type="plain">{}</Password>',
        '<add key="ApiKey" value="{}"/>',
        "docker login -u app -p {}",
        "https://{}@git.example/repo",
        "https://maps.example/find?key={}",
        '{{"auth": "{}"}}',
        "ALTER USER app IDENTIFIED BY '{}'",
        "aws configure set aws_secret_access_key {}",
        "Cookie: theme=darkest; sid={}\n",
        "jdbc:oracle:thin:app/{}@db",
        "password => '{}'",
        "password: str = '{}'",
        "os.environ['API_KEY'] = '{}'",
        "auth=('app', '{}')",
        "DB_PASSWORD_PROD={}",
        "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_spellings_of_a_credential(spelling):
    shown = exported(with_clock(spelling.format("hunter2hunter2")), "--excerpts")
    assert ("hunter2" in shown, "at 09:02" in shown) == (False, True)


def test_no_export_holds_disk_content():
    Path("a.py").write_text("only on the disk today")
    records = [{"blocks": [block("doc", "retrieval", source={"path": "a.py", "sha256": "0" * 64})]}]
    shown = exported(records, "--excerpts") + run("report", write(records), "--json").output
    assert ("file-changed" in shown, "only on the disk" in shown) == (True, False)


def test_the_page_stays_small_for_5000_turns():
    records = [
        {
            "blocks": [
                block("rules", "system", text=f"It is {n}."),
                block(f"h{n}", "history", text=f"Never touch table_{n} again."),
                block("m", "memory"),
            ]
        }
        for n in range(5000)
    ]
    assert run("report", write(records), "--html", "page.html").exit_code == 0
    assert Path("page.html").stat().st_size < 2_000_000


def test_a_saved_policy_pins_a_block_without_its_text_and_one_that_names_it_still_loads():
    said = [{"lane": "history", "text": f"Zqx private {n}", "tokens": 100} for n in range(4)]
    path = write([{"blocks": [block("doc", "retrieval", 10), *said]}])
    Path("earlier.toml").write_text('v = 1\nbudget = 250\npin = ["Zqx private 0", "doc"]\n')
    assert run("simulate", path, "--policy", "earlier.toml", "--save", "new.toml").exit_code == 0
    saved = Path("new.toml").read_text() + Path("new.design.md").read_text()
    assert ("Zqx" in saved, '"doc"' in saved) == (False, True)
    for policy in ("earlier.toml", "new.toml"):
        kept = inspector.load(path).simulate(policy=policy).turns[0].window.blocks()
        assert [each.text for each in kept[1:]] == ["Zqx private 0", "Zqx private 3"]


def test_a_saved_policy_holds_no_id_that_is_made_from_text():
    names = ["Zqx said so", "Zqx"]
    path = write([{"blocks": [block(name, "history", 10, f"{name} today") for name in names]}])
    Path("mine.toml").write_text(f"v = 1\npin = {json.dumps(names)}\n")
    assert run("simulate", path, "--policy", "mine.toml", "--save", "new.toml").exit_code == 0
    assert "Zqx" not in Path("new.toml").read_text()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_no_design_sheet_is_written_beside_a_pipe_or_a_device():
    os.mkfifo("pipe")
    assert run("simulate", demo_path("r3"), "--save", "pipe").exit_code == 2
    assert not Path("pipe.design.md").exists()


def test_only_a_file_that_we_wrote_is_replaced():
    trace = write(with_clock("It is"), "other.json")
    before = trace.read_text()
    commands = {"--html": ("report", demo_path("r3")), "--save": ("simulate", demo_path("r3"), "--budget", "12k")}
    for option, command in commands.items():
        assert [run(*command, option, target).exit_code for target in (trace, option[2:], option[2:])] == [2, 0, 0]
    assert trace.read_text() == before
    Path("save").write_text(Path("save").read_text() + "# Tuned by hand.\n")
    assert run(*commands["--save"], "--save", "save").exit_code == 2


@pytest.mark.parametrize("target", [".", "no/such/folder/x", "x" * 300, "/dev/full"])
@pytest.mark.parametrize("command", [("report", "--html"), ("simulate", "--save")])
def test_a_file_that_cannot_be_written_gets_a_message(command, target):
    if target == "/dev/full" and not Path(target).exists():
        pytest.skip("needs /dev/full")
    result = run(command[0], demo_path("r3"), command[1], target)
    assert (result.exit_code, "internal error" in result.output) == (2, False)


def test_a_sub_agents_turn_is_not_passed_off_as_the_sessions():
    helper = Transcript(isSidechain=True)
    helper.say("Help out.")
    helper.use("Bash", prose("log", 30_000), command="make")
    helper.reply("Built.", grow=30_000)
    write(helper.rows, "session/subagents/agent-a.jsonl")
    session = Transcript()
    session.say("Build it.")
    report = inspector.load(write(session.done(), "session.jsonl")).report
    crowding = next(each for each in report.findings if each.code == "crowding-result")
    markdown = as_markdown(crowding, export_quoter(report, excerpts=False))
    assert markdown.startswith("### crowding-result, turn 2 of a sub-agent (")
