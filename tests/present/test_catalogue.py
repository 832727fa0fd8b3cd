from typing import get_args

from inspector.analysis.cache.prefix import Cause
from inspector.analysis.structure.faults import KINDS
from inspector.present.catalogue.findings import ENTRIES
from tests.traces import REPOSITORY


def test_every_cause_and_fault_has_an_entry():
    assert {*get_args(Cause), *KINDS} <= ENTRIES.keys()


def test_every_entry_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in (REPOSITORY / "docs").glob("*.md"))
    assert [code for code in ENTRIES if f"`{code}`" not in manual] == []
