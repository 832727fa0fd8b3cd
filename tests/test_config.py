from pathlib import Path

import platformdirs
import pytest

from inspector.config import Config, ModelOverrides, SourceRule, load_config
from inspector.errors import InspectorError


def config_of(text):
    Path("given.toml").write_text(text, encoding="utf-8")
    return load_config("given.toml")


def test_every_matching_pattern_applies_and_a_later_one_wins():
    config = config_of(
        '[models."house-*"]\ninput = 2\noutput = 8.5\nminimum = 1024\n[models.house-large]\ninput = 3\nminimum = 0\n'
    )
    assert config.for_model("house-large") == ModelOverrides(input=3, output=8.5, minimum=0)
    assert config.for_model("house-small") == ModelOverrides(input=2, output=8.5, minimum=1024)
    assert config.for_model("House-small") == ModelOverrides()


def test_a_star_matches_a_call_that_names_no_model():
    assert config_of('[models."*"]\nwindow = 9000\n').for_model(None).window == 9000


def test_source_rules_keep_their_order():
    config = config_of('[[sources]]\nuri = "docs/*"\nttl = 0.5\nrefreshed_by = "cron"\n[[sources]]\nlane = "memory"\n')
    assert config.sources == (SourceRule(uri="docs/*", ttl=0.5, refreshed_by="cron"), SourceRule(lane="memory"))


def test_the_name_of_the_cache_rules_is_left_for_them_to_check():
    assert config_of('[models.m]\ncache = "nonesuch"\n').for_model("m").cache == "nonesuch"


def test_a_byte_order_mark_is_ignored():
    assert config_of("\ufeff[models.m]\nstep = 64\n").for_model("m").step == 64


def test_the_current_folder_comes_before_the_users_config_folder():
    assert load_config() == Config()
    folder = platformdirs.user_config_path("context-inspector", ensure_exists=True)
    (folder / "config.toml").write_text("[models.m]\nwindow = 1\n")
    assert load_config().for_model("m").window == 1
    Path("inspector.toml").write_text("[models.m]\nwindow = 2\n")
    assert load_config().for_model("m").window == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model = 1", "given.toml: unknown key 'model'; the keys are models, sources"),
        ("models = 1", "given.toml: models: Expected `table`"),
        ("models.m = 1", "given.toml: models.m must be a table"),
        ("[models.m]\ninptu = 2", "given.toml: models.m: unknown key 'inptu'; the keys are input, output, cache_read"),
        ('[models.m]\ninput = "2"', "given.toml: models.m: input: Expected `int | float`, got `str`"),
        ("[models.m]\ninput = true", "input: Expected `int | float`, got `bool`"),
        ("[models.m]\ninput = -0.5", "input: Expected `float` >= 0"),
        ("[models.m]\ninput = nan", "input: Expected `float` >= 0"),
        ("[models.m]\ninput = inf", "input: Expected `float` <"),
        ("[models.m]\nwindow = 1.5", "window: Expected `int`, got `float`"),
        ('[[sources]]\nlane = "memry"', "sources: lane: Invalid enum value 'memry'; the choices are system, tools"),
        ("[", "given.toml is not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(text, message):
    with pytest.raises(InspectorError) as raised:
        config_of(text)
    assert message in str(raised.value)


def test_a_named_file_must_exist():
    with pytest.raises(InspectorError, match=r"cannot read absent\.toml"):
        load_config("absent.toml")
