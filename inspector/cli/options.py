"""The options that every command which reads a trace shares, and reading it."""

from __future__ import annotations

import functools
import gc
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inspector.assembly.policy import FIXES, POLICIES, load_policy
from inspector.config import load_config
from inspector.errors import InspectorError
from inspector.text import parse_tokens

if TYPE_CHECKING:
    from inspector.analysis.report import Report
    from inspector.session import Options, Session

PATH = click.Path(path_type=Path)
_PROGRESS_AFTER = 0.7


class Tokens(click.ParamType[int]):
    name = "tokens"

    def __init__(self, least: int) -> None:
        self._least = least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        tokens = parse_tokens(str(value))
        if tokens is None or tokens < self._least:
            self.fail(f"{value!r} is not a number of tokens, such as 8000 or 60k", param, ctx)
        return tokens


_OPTIONS = (
    click.option("--budget", type=Tokens(1), help="What if the window held this many tokens?"),
    click.option("--reserve", type=Tokens(0), help="What if this many were kept free for the answer?"),
    click.option(
        "--policy",
        metavar="NAME|FILE",
        shell_complete=lambda _context, _option, typed: [name for name in POLICIES if name.startswith(typed)],
        help=f"What if this policy decided? A TOML file, or {', '.join(POLICIES)}.",
    ),
    click.option(
        "--fix",
        "fixes",
        type=click.Choice(list(FIXES)),
        multiple=True,
        metavar="NAME",
        help=f"What if this cache fix were made? Repeatable: {', '.join(FIXES)}.",
    ),
    click.option("--thread", metavar="NAME", help="Only this conversation."),
    click.option(
        "--root", type=click.Path(path_type=Path, file_okay=False), help="The project folder to check sources against."
    ),
    click.option("--tokenizer", metavar="NAME", help="A tiktoken encoding, or 'estimate'."),
    click.option("--config", type=PATH, help="Overrides for prices, windows, cache rules and sources."),
)


def trace_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the shared options, and hands them to the command as `options`."""

    @functools.wraps(command)
    def collect(
        budget: int | None,
        reserve: int | None,
        policy: str | None,
        fixes: tuple[str, ...],
        thread: str | None,
        root: Path | None,
        tokenizer: str | None,
        config: Path | None,
        **rest: Any,
    ) -> None:
        from inspector.assembly.what_if import WhatIf
        from inspector.session import Options

        what_if = WhatIf(budget, reserve, load_policy(policy) if policy else None, tuple(dict.fromkeys(fixes)))
        command(options=Options(thread, root, tokenizer, load_config(config), what_if), **rest)

    decorated: Callable[..., None] = collect
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


class Progress:
    """One line on a terminal's stderr, and only once the work has proved long."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._shown = False

    def show(self, text: str) -> None:
        if time.monotonic() - self._started > _PROGRESS_AFTER and sys.stderr.isatty():
            self._shown = True
            click.echo(f"\r{text:<40}", err=True, nl=False)

    def simulating(self, done: float) -> None:
        self.show(f"simulating {done:.0%}")

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            click.echo(f"\r{'':<40}\r", err=True, nl=False)


def read_trace(path: Path, options: Options) -> Session:
    from inspector.session import Session, collector_paused

    with collector_paused(), Progress() as progress:
        session = Session(path, options)
        session.read_all(lambda done: progress.show(f"reading {done:.0%}"))
        gc.freeze()  # It all lives until the command ends, and walking it then would take longer than printing.
    if not session.trace.format:
        raise InspectorError(f"{path} is empty")
    if session.loader.unfinished:
        click.echo("inspector: the last line is half-written and was left out", err=True)
    return session


def read_report(path: Path, options: Options, try_fixes: bool = True) -> Report:
    session = read_trace(path, options)
    with Progress() as progress:
        return session.report(try_fixes, progress.simulating)
