"""The JavaScript that Codex wraps commands and patches in."""

import orjson

from inspector.ingest.tools.intent import Intent, Read, Write
from inspector.ingest.tools.patches import PATCH_START, patch_writes
from inspector.ingest.tools.shell import shell_intent
from inspector.model.patterns import lazy_pattern

# A string literal, and what it is given to.
_LITERAL = lazy_pattern(r"""(\bcmd"?:|\bworkdir"?:|apply_patch\(|=)\s*("(?:[^"\\]|\\.)*")""")
_ENDS_WITH_OUTPUT = lazy_pattern(r"\.output\);?\s*$")


def script_intent(script: str) -> Intent:
    accesses: list[Read | Write] = []
    commands = []
    folder = ""
    for given_to, literal in _LITERAL.findall(script):
        try:
            value = orjson.loads(literal)
        except orjson.JSONDecodeError:
            continue
        if value.startswith(PATCH_START):
            accesses += patch_writes(value)
        elif given_to.startswith("cmd"):
            commands.append(value)
        elif given_to.startswith("workdir"):
            folder = value
    shows_a_read = len(commands) == 1 and _prints_only_the_output(script)
    for command in commands:
        intent = shell_intent(command)
        if not intent.folder:
            accesses += [access for access in intent.accesses if shows_a_read or isinstance(access, Write)]
    return Intent(accesses=accesses, folder=folder, command="\n".join(commands), start=folder)


def _prints_only_the_output(script: str) -> bool:
    return script.count("text(") == 1 and _ENDS_WITH_OUTPUT.search(script) is not None
