import sys
from pathlib import Path

import pytest

from inspector import InspectorError
from inspector.record.env_file import refuse_hidden_upstream
from inspector.record.routes import parse_overrides
from tests.traces import run

GATEWAY = "http://127.0.0.1:9/v1"


def test_a_program_is_not_started_while_a_dotenv_file_may_name_its_upstream():
    Path(".env").write_text(f'# Größe\nexport OPENAI_BASE_URL="{GATEWAY}"\n', encoding="utf-8")
    result = run("record", "-o", "trace.jsonl", "--", sys.executable, "-c", "open('started', 'w')")
    assert (result.exit_code, "--upstream openai=URL" in result.output, Path("started").exists()) == (2, True, False)


def is_refused(line, upstreams=(), **environment):
    Path(".env").write_text(line)
    try:
        refuse_hidden_upstream(parse_overrides(upstreams), environment)
    except InspectorError:
        return True
    return False


@pytest.mark.parametrize("variable", ["OPENAI_BASE_URL", "OPENAI_API_BASE"])
def test_it_is_asked_only_where_the_answer_is_open(variable):
    line = f"{variable}={GATEWAY}"
    assert is_refused(line, [f"anthropic={GATEWAY}"])
    assert not is_refused(line, [f"openai={GATEWAY}"])
    assert not is_refused(line, **{variable: GATEWAY})
    assert not is_refused(f"{variable}=https://api.openai.com/v1/")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_file_from_windows_is_read_too(encoding):
    Path(".env").write_bytes(f"OPENAI_BASE_URL={GATEWAY}\r\n# Größe\r\n".encode(encoding))
    with pytest.raises(InspectorError, match="sets OPENAI_BASE_URL"):
        refuse_hidden_upstream({}, {})
