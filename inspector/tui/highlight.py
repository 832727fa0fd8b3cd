"""Colour for code and diffs, a line at a time, so that only what is scrolled to is worked on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from rich.text import Text

from inspector.tui.palette import Palette
from inspector.tui.text import Part, line

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# File endings and the tags of fences that Pygments knows by that name. Asking for any other makes it scan for plug-ins.
_LANGUAGES = frozenset(
    {"bash", "c", "cpp", "cs", "css", "dart", "elixir", "go", "hcl", "hs", "html", "ini", "java", "javascript", "js"}
    | {"json", "jsx", "kotlin", "lua", "md", "nix", "php", "proto", "py", "python", "r", "rb", "rs", "ruby", "rust"}
    | {"scala", "scss", "sh", "shell", "sql", "swift", "tf", "toml", "ts", "tsx", "typescript", "xml", "yaml", "zig"}
)
_ALSO_CALLED = {"cc": "cpp", "cjs": "js", "ex": "elixir", "h": "c", "hpp": "cpp", "kt": "kotlin", "mjs": "js"}
_ALSO_CALLED |= {"pyi": "py", "vue": "html", "yml": "yaml"}
# A lexer can take seconds over one minified line, so text goes to it in pieces, and a piece with a long line does not.
_LINES_A_PIECE = 150
_LONGEST_CODE_LINE = 400
# As agents number the lines of a file that they read.
_LINE_NUMBER = re.compile(r" *\d{1,7}(?:→|\t|\| |: )")
_DIFF_HEADING = ("diff ", "index ", "+++ ", "--- ", "*** ")
_SIGN_OF_DIFF = re.compile(r"^(?:diff --git |@@ -\d|\*\*\* Begin Patch)", re.MULTILINE)
_DIFF_LOOKED_AT = 2000
_FENCE = "```"


def language_of(path: str) -> str | None:
    return _known(PureWindowsPath(path).suffix.removeprefix("."))


def _known(name: str) -> str | None:
    name = name.strip().lower()
    return name if name in _LANGUAGES else _ALSO_CALLED.get(name)


def is_diff(text: str) -> bool:
    return _SIGN_OF_DIFF.search(text, 0, _DIFF_LOOKED_AT) is not None


def coloured_diff(lines: Sequence[str], palette: Palette) -> Iterator[Text]:
    colours = {"+": palette.good, "-": palette.bad, "@": palette.accent}
    for text in lines:
        yield line((text, "bold" if text.startswith(_DIFF_HEADING) else colours.get(text[:1], "")))


def coloured_prose(lines: Sequence[str], palette: Palette) -> Iterator[Text]:
    """Plain, but for the code between fences."""
    start = 0
    while start < len(lines):
        text = lines[start]
        start += 1
        if not text.lstrip().startswith(_FENCE):
            yield line(text)
            continue
        yield line((text, palette.quiet))
        stop = next((at for at in range(start, len(lines)) if lines[at].strip() == _FENCE), len(lines))
        tag = text.strip().strip("`")
        code = lines[start:stop]
        yield from coloured_diff(code, palette) if tag == "diff" else coloured_code(code, _known(tag), palette)
        yield from (line((fence, palette.quiet)) for fence in lines[stop : stop + 1])
        start = stop + 1


def coloured_code(lines: Sequence[str], language: str | None, palette: Palette) -> Iterator[Text]:
    for start in range(0, len(lines), _LINES_A_PIECE):
        piece = lines[start : start + _LINES_A_PIECE]
        numbers = [found[0] if (found := _LINE_NUMBER.match(text)) else "" for text in piece]
        code = [text[len(number) :] for text, number in zip(piece, numbers, strict=True)]
        for number, parts in zip(numbers, _lexed(code, language, palette), strict=False):
            yield line((number.replace("\t", " "), palette.quiet), *parts)


def _lexed(code: Sequence[str], language: str | None, palette: Palette) -> Iterator[Sequence[Part]]:
    if language is None or max(map(len, code)) > _LONGEST_CODE_LINE:
        yield from ([text] for text in code)
        return
    parts: list[Part] = []
    # `get_tokens` would turn a lone carriage return into a new line.
    for _, kind, token in _lexer(language).get_tokens_unprocessed("\n".join(code) + "\n"):
        style = _style(str(kind), palette)
        *ended, rest = token.split("\n")
        for text in ended:
            yield [*parts, (text, style)]
            parts = []
        parts.append((rest, style))


@cache
def _lexer(language: str) -> Lexer:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language)


@cache
def _style(kind: str, palette: Palette) -> str:
    styles = {
        "Token.Comment": palette.quiet,
        "Token.Keyword": palette.what_if,
        "Token.Operator.Word": palette.what_if,
        "Token.Literal.String": palette.string,
        "Token.Literal.Number": palette.warn,
        "Token.Name.Function": palette.accent,
        "Token.Name.Class": palette.accent,
        "Token.Name.Tag": palette.accent,
        "Token.Name.Builtin": palette.accent,
        "Token.Generic.Heading": "bold",
        "Token.Generic.Subheading": "bold",
    }
    return next((style for family, style in styles.items() if kind.startswith(family)), "")
