from pathlib import Path

import pytest

from inspector.config import ProbeSettings, user_config_path
from inspector.errors import InspectorError
from inspector.probe.endpoint import endpoint_from
from tests.probe.models import conversation
from tests.traces import gpt, run, user, write


def save(path, endpoint, more=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'[probe]\nendpoint = "{endpoint}"\nmodel = "saved"\n{more}')


def probe(records):
    return run("probe", write(records), "--ask", "?", "--expect", "x", "--yes")


def test_the_users_own_config_may_name_it(model):
    save(user_config_path(), model.endpoint())
    assert (probe(conversation(1)).exit_code, model.bodies[0]["model"]) == (0, "saved")


def test_no_trace_folder_or_variable_names_it(model, monkeypatch):
    save(Path("inspector.toml"), model.endpoint())
    monkeypatch.setenv("OPENAI_BASE_URL", model.endpoint())
    result = probe([gpt([user("hi")]) | {"url": f"{model.endpoint()}/chat/completions"}])
    assert (result.exit_code, model.bodies) == (2, [])
    assert "--endpoint" in result.stderr


def test_a_saved_key_is_only_for_the_saved_endpoint(monkeypatch):
    monkeypatch.setenv("HOUSE_KEY", "k")
    save(user_config_path(), "https://house.example/v1", 'key_env = "HOUSE_KEY"')
    assert endpoint_from(ProbeSettings()).key_variable == "HOUSE_KEY"
    assert endpoint_from(ProbeSettings(endpoint="https://other.example/v1", model="m")).key_variable is None


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("https://house.example/v1", "OPENAI_API_KEY"),
        ("http://localhost:8080/v1", "OPENAI_API_KEY"),
        ("http://house.example/v1", None),
        ("https://api.anthropic.com/v1", None),
    ],
)
def test_where_the_usual_key_would_go(monkeypatch, url, variable):
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    assert endpoint_from(ProbeSettings(endpoint=url, model="m")).key_variable == variable


@pytest.mark.parametrize(
    "url",
    ["localhost:8080", "ftp://a.example", "https://me:secret@a.example", "http://[", "https://a.example?key=secret"],
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(InspectorError, match="base URL") as refused:
        endpoint_from(ProbeSettings(endpoint=url, model="m"))
    assert "secret" not in str(refused.value)


def test_a_key_that_no_header_can_hold_is_refused(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-one\ntwo")
    with pytest.raises(InspectorError, match="OPENAI_API_KEY has a character"):
        endpoint_from(ProbeSettings(endpoint="https://a.example", model="m"))
