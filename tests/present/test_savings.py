import pytest
from msgspec.structs import replace

from inspector.assembly.what_if import WhatIf
from inspector.present.savings import leading_saving
from inspector.simulation.levers import Change
from inspector.simulation.savings import Saving
from tests.present.remedies.test_cache_cases import with_pauses
from tests.traces import load


def saving(usd, share):
    change = Change(lever="compaction", what_if=WhatIf(budget=100_000))
    forgetting = {"added_compactions": 1, "cut_results": 0, "cut_tokens": 0, "evicted_tokens": 0}
    return Saving(change=change, usd=usd, share=share, assumes="same-work", thread=None, **forgetting)


@pytest.mark.parametrize(
    ("severity", "lost", "saved", "share", "saving_leads"),
    [
        ("warning", 4.93, 38, 0.4, True),
        ("warning", 4.93, 2, 0.4, False),
        ("warning", None, 2, 0.1, True),
        ("error", None, 2, 0.4, False),
        ("error", None, 8, 0.08, False),
        ("error", None, 38, 0.4, True),
        ("error", 50, 38, 0.4, False),
        ("info", 9, 2, 0.1, True),
        ("info", None, 0.1, 0.5, False),
    ],
)
def test_the_headline_takes_the_largest_matter(severity, lost, saved, share, saving_leads):
    report = load(with_pauses(600)).report
    report = replace(report, findings=(replace(report.findings[0], severity=severity, usd=lost),))
    assert (leading_saving([saving(saved, share)], report) is not None) == saving_leads
