"""A coding session that is long enough to need folding and zooming."""

from tests.traces import Transcript, write

CODE = "     1\tdef total(items):\n     2\t    return sum(items)  # in cents\n"


def long_session(prompts=4, calls=12, pause_before=2):
    """Each prompt is followed by reads and commands. The person takes a break of two hours before one."""
    session = Transcript()
    pause_from = None
    for prompt in range(prompts):
        if prompt == pause_before:
            pause_from = len(session.rows)
            session.cached = 0
        session.say(f"Task {prompt}: mend the invoices.")
        for call in range(calls):
            if call < 3:
                session.use("Read", CODE, file_path="billing.py")
            else:
                session.use("Bash", f"ok {prompt}.{call} " * call * 4, command=f"pytest -k case_{prompt}_{call}")
        session.reply(f"Task {prompt} is done.")
    for row in session.rows[pause_from:] if pause_from else ():
        row["timestamp"] += 7200
    return write(session.rows, "3f2a9c1e-0000-4000-8000-000000000000.jsonl")
