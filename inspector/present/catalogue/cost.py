"""What the cost was paid for, and where the true cost is higher, in words."""

from msgspec.structs import asdict, replace

from inspector.analysis.cost.bill import Parts
from inspector.analysis.cost.gaps import CostGap, GapKind
from inspector.analysis.summary import Figures, Summary
from inspector.present.figures import dollars, plural
from inspector.present.wording import Quoter

NOTABLE_BILL = 1
"""From this many dollars on, a reader wants to know where they went without asking."""

# With caching, plain input is a few tokens a call, and would only make the line longer.
_LEAST_SHARE_TOLD = 0.001
# For each kind, the noun that its count is of, and its sentence.
_SENTENCES: dict[GapKind, tuple[str, str]] = {
    "no-model": ("call", "The trace names no model for {counted}, so no price is known."),
    "no-price": ("call", "No price is known for {subject} at its host ({counted}). Set one in inspector.toml."),
    "no-rate": ("call", "No rate is known for {subject} service ({counted}). Set one in inspector.toml."),
    "regional-premium": ("call", "Any premium for running in one region is left out ({counted})."),
    "media": ("call", "The {subject} tokens of {counted} are priced as text, and may cost more."),
    "skipped-lines": ("skipped line", "Any calls in {counted} are left out."),
    "half-written": ("line", "Any call in the half-written last line is left out."),
    "sub-agents": ("sub-agent", "The trace lacks the calls of {counted}."),
    "compactions": ("compaction", "The file lacks the call that wrote the summary for {counted}."),
    "output-missing": ("call", "The trace has no output count for {counted}."),
    "output-too-low": ("call", "The output count of {counted} is far below the reply's length: {usd} more at least."),
    "writes-unreported": ("call", "Cache writes were not reported for {counted}, so they are priced as plain input."),
    "server-tool": ("use", "The provider's fee for {counted} of {subject} is left out."),
    "client-tool": ("use", "The file lacks the model calls behind {counted} of {subject}."),
}


class WordedSummary(Figures, frozen=True, kw_only=True):
    """A summary as the JSON and the Python API give it."""

    cost_gaps: list[str]


def worded_summary(summary: Summary) -> WordedSummary:
    fields = asdict(summary)
    fields["cost_gaps"] = gap_sentences(summary, Quoter(None))
    return WordedSummary(**fields)


def split_sentence(parts: Parts | None) -> str:
    """As in "reading the cache $72.10, writing it $12.40, output $5.12". Empty if there is nothing to split."""
    if parts is None:
        return ""
    return ", ".join(f"{label} {usd}" for label, usd in told_parts(parts).items())


def split_within(parts: Parts | None, width: int) -> str:
    """The same, without its smallest parts where that is needed to fit. The largest always stays."""
    if parts is None:
        return ""
    amounts = asdict(parts)
    *smaller, _largest = sorted(amounts, key=amounts.__getitem__)
    for name in smaller:
        if len(split_sentence(parts)) > width:
            parts = replace(parts, **{name: 0})
    return split_sentence(parts)


def told_parts(parts: Parts) -> dict[str, str]:
    """The dollars of each part that is worth telling, by its name."""
    least = parts.total * _LEAST_SHARE_TOLD
    amounts = {
        "reading the cache": parts.read,
        "writing it" if parts.read > least else "writing the cache": parts.write,
        "plain input": parts.input,
        "output": parts.output,
    }
    return {label: dollars(usd) for label, usd in amounts.items() if usd > least}


def gap_sentences(summary: Summary, quoter: Quoter) -> list[str]:
    return [_sentence(gap, quoter) for gap in summary.cost_gaps]


def _sentence(gap: CostGap, quoter: Quoter) -> str:
    noun, sentence = _SENTENCES[gap.kind]
    subject = quoter.label(gap.subject)
    if gap.kind == "no-rate":
        subject = " ".join(map(quoter.text, gap.subject.split()))  # The values of settings.
    return sentence.format(counted=plural(gap.count, noun), subject=subject, usd=dollars(gap.usd))
