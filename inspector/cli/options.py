"""The options that every command which reads a trace shares."""

from __future__ import annotations

import functools
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from inspector.cli import process
from inspector.errors import InspectorError
from inspector.present.figures import parse_tokens


class Trace(click.Path):
    """A path, or else `last` or the start of a session's id."""

    def __init__(self, *, may_appear: bool = False) -> None:
        """`may_appear` is for the app, which waits for a file that is not there yet."""
        super().__init__(path_type=Path, readable=False)
        self._may_appear = may_appear

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if may_name_a_session(str(value)) and not (ctx and ctx.resilient_parsing):
            from inspector.ingest.session_names import session_named

            if path := session_named(value):
                return path
            if not self._may_appear:
                raise InspectorError(f"cannot read {value}: no such file or session. `inspector sessions` lists them.")
        return super().convert(value, param, ctx)


def may_name_a_session(word: str) -> bool:
    """A file of that name wins."""
    return re.fullmatch(r"\w[\w-]*", word) is not None and not os.path.lexists(word)


class Since(click.ParamType):  # type: ignore[type-arg]
    name = "30d|date"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        from inspector.index.period import start_of

        start = start_of(str(value), time.time())
        if start is None:
            self.fail(
                f"{value!r} is neither an age, such as 12h, 30d or 4w, nor a date, such as 2026-09-01", param, ctx
            )
        return start


PATH = click.Path(path_type=Path)
TRACE = Trace()
SINCE = click.option("--since", type=Since(), help="Only the calls from then on: 12h, 30d, 4w or 2026-09-01.")
API = click.Choice(["openai", "anthropic"])
JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")


class Tokens(click.ParamType):  # type: ignore[type-arg]  # Generic only from click 8.4 on.
    name = "tokens"

    def __init__(self, least: int) -> None:
        self._least = least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        tokens = parse_tokens(str(value))
        if tokens is None or tokens < self._least:
            self.fail(f"{value!r} is not a number of tokens, such as 8000 or 60k", param, ctx)
        return tokens


THREAD = click.option("--thread", metavar="NAME", help="Only this conversation.")
ROOT = click.option(
    "--root", type=click.Path(path_type=Path, file_okay=False), help="The project folder to check sources against."
)
TOKENIZER = click.option("--tokenizer", metavar="NAME", help="A tiktoken encoding, or 'estimate'.")
CONFIG = click.option("--config", type=PATH, help="Overrides for prices, windows, cache rules and sources.")


def _what_if_options() -> tuple[Callable[[Any], Any], ...]:
    """A function, so that `sessions` starts without the policies."""
    from inspector.assembly.policy import FIXES, POLICIES

    return (
        click.option("--budget", type=Tokens(1), help="What if the window held this many tokens?"),
        click.option("--reserve", type=Tokens(0), help="What if this many were kept free for the answer?"),
        click.option(
            "--policy",
            metavar="NAME|FILE",
            shell_complete=lambda _context, _option, typed: [name for name in POLICIES if name.startswith(typed)],
            help=f"What if this policy decided? A TOML file, or {', '.join(POLICIES)}. The first is the default.",
        ),
        click.option(
            "--fix",
            "fixes",
            type=click.Choice(list(FIXES)),
            multiple=True,
            metavar="NAME",
            help=f"What if this cache fix were made? Repeatable: {', '.join(FIXES)}.",
        ),
        click.option("--max-result", type=Tokens(1), help="What if every tool result were cut to this many tokens?"),
    )


def trace_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the shared options, and hands them to the command as `options`."""

    @functools.wraps(command)
    def collect(
        *,
        budget: int | None,
        reserve: int | None,
        policy: str | None,
        fixes: tuple[str, ...],
        max_result: int | None,
        thread: str | None,
        root: Path | None,
        tokenizer: str | None,
        config: Path | None,
        **rest: Any,
    ) -> None:
        from inspector.assembly.policy import load_policy
        from inspector.assembly.what_if import WhatIf
        from inspector.config import load_config
        from inspector.session.session import Options

        process.prepare()
        rules = load_policy(policy) if policy else None
        what_if = WhatIf(budget=budget, reserve=reserve, policy=rules, fixes=fixes, max_result=max_result).unpacked()
        options = Options(thread=thread, root=root, tokenizer=tokenizer, config=load_config(config), what_if=what_if)
        command(options=options, **rest)

    decorated: Callable[..., None] = collect
    for option in reversed((*_what_if_options(), THREAD, ROOT, TOKENIZER, CONFIG)):
        decorated = option(decorated)
    return decorated
