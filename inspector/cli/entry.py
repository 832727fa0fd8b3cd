"""Where the program starts. An agent runs `hook` and `status` on every turn, so their plain forms do without click."""

import os
import sys

from inspector.cli import process


def run() -> None:
    arguments = sys.argv[1:]
    words = [word for word in arguments if word != "--json"]
    if arguments == ["hook"]:
        from inspector.cli.every_turn import answer_hook

        answer_hook()
    elif words == ["status"] or (words[:-1] == ["status"] and os.path.isfile(words[-1])):
        from inspector.cli.every_turn import print_status

        print_status(words[1] if words[1:] else None, as_json="--json" in arguments)
    else:
        from inspector.cli.main import main

        main(prog_name="inspector")


def console_script() -> None:
    process.run_and_exit(run)
