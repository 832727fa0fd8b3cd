"""One profile of many sessions, and its text and JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from inspector.analysis.cost.bill import Parts
from inspector.analysis.cost.profile_tree import Node, levels_from
from inspector.assembly.what_if import WhatIf
from inspector.index import json_data, text
from inspector.index.jobs import Kind, TreeOrder, failure_in
from inspector.index.savings import Savings, answered, jobs_for, net_savings, replayed_in
from inspector.index.sessions import Index
from inspector.index.totals import Totals
from inspector.index.trees import TreeSum
from inspector.present.figures import about, dollars, short
from inspector.present.json_text import SCHEMA
from inspector.present.layout import style
from inspector.present.profile import NamedTree
from inspector.present.profile_text import total_line, tree_data, tree_lines
from inspector.present.safe_text import visible
from inspector.present.tables import describe_what_if


class ProfileOfAll(NamedTree, frozen=True, kw_only=True, eq=False):
    totals: Totals
    """Of the recordings, also under a what-if."""
    config: Path | None
    what_if: WhatIf | None
    parts: Parts | None
    exported: Node | None
    """The tree with the names that an export may hold."""
    savings: Savings | None


def profile_of_all(
    index: Index,
    totals: Totals,
    order: TreeOrder,
    *,
    with_export: bool,
    with_savings: bool,
    on_progress: Callable[[float], None],
) -> ProfileOfAll:
    wanted: dict[Kind, bool] = {"tree": True, "exported-tree": with_export, "savings": with_savings}
    kinds = tuple(kind for kind, is_wanted in wanted.items() if is_wanted)
    jobs = {session: replace(job, tree=order) for session, job in jobs_for(totals, kinds).items()}
    shown = TreeSum()
    exported = TreeSum()
    replays = []
    unreadable = list(totals.unreadable)
    for done, (session, answer) in enumerate(answered(index, jobs), 1):
        on_progress(done / len(jobs))
        if "failure" in answer:
            unreadable.append((session.file, failure_in(answer)))
            continue
        shown.add(answer["tree"].content)
        if with_export:
            exported.add(answer["exported-tree"].content)
        if with_savings:
            replays.append(replayed_in(session, answer))
    tree = shown.tree()
    return ProfileOfAll(
        levels=levels_from(order.levels),
        tree=tree,
        totals=replace(totals, unreadable=unreadable),
        config=index.settings.config.path,
        what_if=order.what_if,
        parts=shown.parts_of(tree),
        exported=exported.tree() if with_export else None,
        savings=net_savings(replays) if with_savings and tree.is_priced else None,
    )


def profile_lines(found: ProfileOfAll, ids: text.Ids) -> Iterator[str]:
    yield from text.title_lines(found.totals, found.config)
    if found.what_if:
        yield style(f"WHAT-IF: {visible(describe_what_if(found.what_if))}", colour="magenta", bold=True)
    yield from text.note_lines(found.totals)
    yield ""
    tree = found.tree
    total = dollars(tree.usd) if tree.is_priced else f"{short(tree.carried)} tokens carried"
    yield total_line(found, about(total, found.totals.is_estimated or found.what_if is not None), found.parts)
    yield from tree_lines(found)
    if found.savings:
        yield from text.saving_lines(found.savings, ids)


def profile_data(found: ProfileOfAll) -> json_data.Data:
    return {
        "schema": SCHEMA,
        "what_if": describe_what_if(found.what_if) if found.what_if else None,
        "turn": None,
        "basis": "estimated" if found.totals.is_estimated or found.what_if else "reported",
        "cost_gaps": sorted({gap for session in found.totals.sessions for gap in session.record.cost_gaps}),
        **json_data.totals_data(found.totals, found.config),
        **tree_data(found, found.tree.usd, found.parts),
        **json_data.savings_data(found.savings),
    }
