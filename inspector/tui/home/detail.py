"""What is said beside the preview: about the selected session, saving or finding."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from rich.text import Text

from inspector.index.records import Finding, Record
from inspector.model.names import one_line
from inspector.present.catalogue.titles import finding_title
from inspector.present.figures import about, dollars, plural
from inspector.present.forecast import phrases
from inspector.tui.forecast_line import forecast_line
from inspector.tui.home.columns import Row, forecast_worth_showing
from inspector.tui.home.figures import hanging
from inspector.tui.home.topics import Topic
from inspector.tui.palette import Palette
from inspector.tui.text import line, tail

# In characters: of what the person typed, before and from a match.
_BEFORE_MATCH = 30
_MATCH_WIDTH = 160
_LABEL_WIDTH = 9


def about_topic(topic: Topic, width: int, palette: Palette) -> Iterator[Text]:
    yield from map(line, topic.sentences)
    yield from _remedy(topic.fix, topic.paste, width, palette)


def about_session(
    row: Row, topic: Topic | None, words: Sequence[str], width: int, *, palette: Palette
) -> Iterator[Text]:
    """The most pressing first, since a small terminal shows four lines. `words` are the filter's."""
    entry = row.entry
    record = entry.record
    if entry.failure:
        yield from hanging(("✗ ", f"bold {palette.bad}"), f"Could not be read: {entry.failure.reason}", width)
    elif record is None:
        yield line(("Not read yet. ", palette.quiet), palette.key("enter"), (" opens it now.", palette.quiet))
    else:
        yield from _match(record, words, palette)
        yield from _forecast(row, palette)
        yield from _findings(findings_of(record, topic), width, palette)
        yield from _share(row, record, palette)
        yield from (line((gap, palette.quiet)) for gap in record.cost_gaps)
    yield line()
    facts = {
        "Model": ", ".join(dict.fromkeys(spend.model for spend in record.spending)) if record else "",
        "Project": entry.project,
        "File": entry.key,
    }
    room = max(width - _LABEL_WIDTH, 2)
    for label, fact in facts.items():
        if fact:
            yield line((label.ljust(_LABEL_WIDTH), palette.quiet), tail(fact, room))
    for number, message in enumerate(record.typed.splitlines() if record else ()):
        yield line((("" if number else "You said").ljust(_LABEL_WIDTH), palette.quiet), one_line(message, room))


def _findings(findings: Sequence[Finding], width: int, palette: Palette) -> Iterator[Text]:
    """The first with its fix, and the others by name."""
    if not findings:
        # Finding nothing is not a pass.
        yield line("No findings. Open it to see what could be examined.")
    for position, finding in enumerate(findings):
        symbol, colour = palette.severity_mark(finding.severity)
        mark = (f"{symbol} ", f"bold {colour}")
        if position == 0:
            yield from hanging(mark, finding.message, width)
            yield from _remedy(finding.fix, finding.paste, width, palette)
        else:
            cost = f", {dollars(finding.usd)}" if finding.usd else ""
            yield line(mark, finding_title(finding.code), (f" · {finding.place}{cost}", palette.quiet))


def findings_of(record: Record, topic: Topic | None) -> list[Finding]:
    """The worst first, unless the user came for another."""
    return sorted(record.findings, key=lambda finding: topic is None or finding.code != topic.name)


def _remedy(fix: str, paste: str | None, width: int, palette: Palette) -> Iterator[Text]:
    yield from hanging(("→ ", f"bold {palette.good}"), fix, width)
    for pasted in (paste or "").splitlines():
        yield line("  ", (pasted, palette.accent))


def _match(record: Record, words: Sequence[str], palette: Palette) -> Iterator[Text]:
    """Why the filter lets a session through, where its title does not show that."""
    word = next((word for word in words if word not in record.title.casefold()), None)
    if word is None:
        return
    message = next((message for message in record.typed.splitlines() if word in message.casefold()), None)
    if message is None:
        return
    start = max(message.casefold().index(word) - _BEFORE_MATCH, 0)
    quoted = line(("You said ", palette.quiet), "…" if start else "", one_line(message[start:], _MATCH_WIDTH))
    quoted.highlight_words(words, f"bold reverse {palette.accent}", case_sensitive=False)
    yield quoted


def _forecast(row: Row, palette: Palette) -> Iterator[Text]:
    now = time.time()
    if forecast := forecast_worth_showing(row.entry, now, is_live=row.is_live):
        yield forecast_line(phrases(forecast, now), palette)


def _share(row: Row, record: Record, palette: Palette) -> Iterator[Text]:
    """Why the table's cost is not that of the session's own screen."""
    left_out = record.turns - (row.sums.turns if row.sums else 0)
    if left_out > 0:
        whole = about(dollars(record.cost_usd), record.is_estimated)
        sentence = f"By itself it cost {whole}. The table leaves out {plural(left_out, 'turn')}"
        yield line((f"{sentence} from before the period or counted in another session.", palette.quiet))
