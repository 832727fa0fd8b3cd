"""Errors whose message is meant for the user."""


class InspectorError(Exception):
    """Bad input or bad usage. Commands print the message and exit 2."""


class CannotFitError(InspectorError):
    """Protected content alone is larger than the budget."""

    def __init__(self, needed: int, budget: int) -> None:
        super().__init__(f"protected content and the reserve need a budget of {needed} tokens, but it is {budget}")
        self.needed = needed
        self.budget = budget


class UnanswerableError(InspectorError):
    """The trace holds nothing that could prove or disprove an assertion."""
