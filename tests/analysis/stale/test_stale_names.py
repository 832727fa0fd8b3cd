from pathlib import Path

from inspector import load as load_path
from inspector.session.demos import demo_path
from tests.analysis.stale.sessions import CODE, RENAMED, declared, found, sha
from tests.traces import codes, load


def test_an_answer_that_uses_a_name_from_the_stale_copy():
    Path("api.py").write_text(RENAMED)
    source = {"path": "api.py", "sha256": sha(CODE)}
    assert found([declared(source, answer="Call fetch_user(7).")], "stale-name-used").evidence.name == "fetch_user"
    for answer in ("Call count_users().", "fetch_user was renamed."):
        assert "stale-name-used" not in codes(load([declared(source, answer=answer)]))
    assert "stale-name-used" in codes(load_path(demo_path("r2")))
