from pathlib import Path

import pytest

from inspector.index import workers


@pytest.fixture(autouse=True)
def own_cache(scratch, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def read_files(monkeypatch):
    """Gives the names of the files that were handed to workers since it was last called."""
    names = []
    answers_to = workers.answers_to

    def noting(jobs, *others, **options):
        names.extend(Path(job.path).stem for job in jobs)
        return answers_to(jobs, *others, **options)

    def take():
        taken = sorted(names)
        names.clear()
        return taken

    monkeypatch.setattr(workers, "answers_to", noting)
    return take
