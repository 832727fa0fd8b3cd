import importlib
import re
from pathlib import Path

import pytest

import inspector
from inspector.model.patterns import _LazyPattern, lazy_pattern


def test_a_pattern_is_compiled_with_its_flags_only_when_it_is_used():
    broken = lazy_pattern("(")
    with pytest.raises(re.error):
        broken.search("")
    assert lazy_pattern("a+", re.IGNORECASE).findall("Aa b a") == ["Aa", "a"]


def test_every_lazy_pattern_in_the_package_compiles():
    root = Path(inspector.__file__).parent
    users = [path for path in root.rglob("*.py") if "= lazy_pattern(" in path.read_text(encoding="utf-8")]
    names = [".".join(path.relative_to(root.parent).with_suffix("").parts) for path in users]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    sources = [value.pattern for value in values if isinstance(value, _LazyPattern)]
    assert len(sources) >= len(users) > 0
