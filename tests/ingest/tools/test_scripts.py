import pytest

from inspector.ingest.tools.intent import Read, Write
from inspector.ingest.tools.scripts import script_intent


def test_a_script_that_prints_one_commands_output():
    intent = script_intent('const r = await tools.exec_command({cmd: "cat a.py", workdir: "/src"}); text(r.output);')
    read = Read(path="a.py", numbered=False, in_shell=True)
    assert (intent.accesses, intent.folder, intent.command) == ([read], "/src", "cat a.py")


@pytest.mark.parametrize(
    "script",
    [
        'const r = await tools.exec_command({cmd: "cat a.py"}); text(r.output.slice(9));',
        'const r = await tools.exec_command({cmd: "cat a.py"}); text("a.py:"); text(r.output);',
        'await run({cmd: "ls"}); const r = await run({cmd: "cat a.py"}); text(r.output);',
    ],
)
def test_a_read_that_is_not_all_of_the_output_is_left_out(script):
    assert script_intent(script).accesses == []


def test_writes_count_whatever_is_printed():
    script = r'const patch = "*** Begin Patch\n*** Delete File: a.py\n"; await run({"cmd": "rm b.py"}); x = "\q";'
    assert script_intent(script).accesses == [Write(path="a.py"), Write(path="b.py")]
