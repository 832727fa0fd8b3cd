import time

import genai_prices
import pytest

from inspector.analysis.cost import price_list
from inspector.analysis.cost.price_list import PriceList
from inspector.analysis.cost.prices import Prices
from inspector.analysis.cost.routes import Question
from inspector.config import Config
from inspector.model.calls import ModelCall


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Where the answers are kept."""
    folder = tmp_path / "caches"
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: folder / name)
    return folder / "context-inspector" / "prices.json"


@pytest.fixture
def asked(monkeypatch):
    """The names that the library has been asked about."""
    names = []
    calc_price = genai_prices.calc_price

    def spy(usage, name, **options):
        names.append(name)
        return calc_price(usage, name, **options)

    monkeypatch.setattr(genai_prices, "calc_price", spy)
    return names


def run(*models):
    prices = PriceList()
    listings = [prices.listing(Question(model, None), 0) for model in models]
    prices.save()
    return listings


def test_a_second_run_asks_the_library_nothing(saved, asked):
    first = run("gpt-4o", "house-model")
    assert (first[0].window, first[0].timed, first[1]) == (128_000, False, None)
    asked.clear()
    assert run("gpt-4o", "house-model") == first
    assert asked == []


def test_the_file_is_written_only_when_there_is_a_new_answer(saved):
    run()
    assert not saved.exists()
    prices = PriceList()
    prices.listing(Question("gpt-4o", None), 0)
    prices.save()
    saved.unlink()
    prices.save()
    assert list(saved.parent.iterdir()) == []


def test_answers_from_another_edition_are_not_used(saved, asked, monkeypatch):
    run("gpt-4o")
    monkeypatch.setattr(price_list, "_edition", lambda: "another")
    run("gpt-4o")
    assert asked == ["gpt-4o"] * 2


def test_only_the_newest_answers_are_kept(saved, asked, monkeypatch):
    monkeypatch.setattr(price_list, "_KEPT", 2)
    run("gpt-4o", "o3", "gpt-4.1")
    asked.clear()
    run("gpt-4o", "o3", "gpt-4.1")
    assert asked == ["gpt-4o"]


@pytest.mark.parametrize(("old", "new"), [(b"{", b"["), (b"128000", b'"many"'), (b"gpt", b"\xff")])
def test_a_damaged_file_is_replaced(saved, old, new):
    listings = run("gpt-4o")
    intact = saved.read_bytes()
    saved.write_bytes(intact.replace(old, new))
    assert run("gpt-4o") == listings
    assert saved.read_bytes() == intact


def test_a_folder_that_cannot_be_written_is_no_error(saved):
    saved.parent.parent.write_text("a file in the folder's place")
    assert run("gpt-4o")[0].window == 128_000


def test_a_price_that_never_changed_is_asked_for_once_whatever_the_time(saved, asked):
    prices = Prices(Config())
    for days in (1, 2):
        prices.rates(ModelCall(model="gpt-4o", time=days * 86_400), 1)
    assert asked == ["gpt-4o"]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be set here")
def test_off_peak_hours_are_those_of_utc_wherever_the_user_is(saved, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EAST-10")
        time.tzset()
        midnight, morning = (PriceList().listing(Question("deepseek-chat", "deepseek"), period) for period in (0, 20))
    time.tzset()
    assert midnight.prices["input"] < morning.prices["input"]
