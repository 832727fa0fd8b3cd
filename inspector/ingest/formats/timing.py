"""Session files give no latency, only the times at which their records were written."""


def latency_of(asked: float | None, answered: float | None) -> float | None:
    """None unless both times are known and in order."""
    if asked and answered and answered > asked:
        return answered - asked
    return None
