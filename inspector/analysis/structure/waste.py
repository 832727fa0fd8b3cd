"""Room that is badly spent: the same text twice, and one result that crowds out the rest."""

from inspector.analysis.structure.faults import Fault
from inspector.model.blocks import Block
from inspector.model.turns import Turn

# Characters from which a second copy is worth a word. Declared blocks are whole units, so less will do there.
_LONG_TEXT = 400
_LONG_DECLARED_TEXT = 40
_SPOKEN_LANES = ("history", "task")

# A result crowds if it is a third of the window, and large either by itself or for the budget.
_WINDOW_PARTS = 3
_BUDGET_PARTS = 4
_LARGE_RESULT = 8000
_LEAST_CROWDING = 1000


class _Texts:
    """How often each text is in a window. Hashing long texts is slow, so it waits until two have the same length."""

    def __init__(self) -> None:
        self._by_length: dict[int, str | dict[str, int]] = {}
        """The only text of that length, or else the count of each."""

    def add(self, text: str) -> int:
        """Returns how many copies there are now."""
        held = self._by_length.get(len(text))
        if held is None:
            self._by_length[len(text)] = text
            return 1
        if isinstance(held, str):
            held = self._by_length[len(text)] = {held: 1}
        held[text] = held.get(text, 0) + 1
        return held[text]

    def discard(self, text: str) -> None:
        held = self._by_length.get(len(text))
        if held == text:
            del self._by_length[len(text)]
        elif isinstance(held, dict) and held.get(text):
            held[text] -= 1


class WasteCheck:
    """Follows one thread."""

    def __init__(self, declares_lanes: bool) -> None:
        self._least_length = _LONG_DECLARED_TEXT if declares_lanes else _LONG_TEXT
        self._long_texts = _Texts()

    def faults(self, turn: Turn) -> list[Fault]:
        for placed in turn.change.removed:
            if len(placed.block.content.text) >= self._least_length:
                self._long_texts.discard(placed.block.content.text)
        faults = []
        for placed in turn.change.added:
            block = placed.block
            tokens = placed.tokens
            text = block.content.text
            is_watched = len(text) >= self._least_length and block.kind not in ("call", "note", "thinking")
            if is_watched and self._long_texts.add(text) > 1 and _is_waste(turn, block):
                faults.append(Fault(code="duplicate-content", turn=turn, block=block, tokens=tokens))
            if tokens >= _LEAST_CROWDING and block.kind == "result" and _crowds(turn, tokens):
                faults.append(Fault(code="crowding-result", turn=turn, block=block, tokens=tokens))
        return faults


def _is_waste(turn: Turn, block: Block) -> bool:
    """A short message said twice is none, but one that a source also holds is."""
    if len(block.text) >= _LONG_TEXT or block.lane not in _SPOKEN_LANES:
        return True
    return any(other.text == block.text and other.lane not in _SPOKEN_LANES for other in turn.window.blocks())


def _crowds(turn: Turn, tokens: int) -> bool:
    if tokens * _WINDOW_PARTS < turn.tokens:
        return False
    if tokens >= _LARGE_RESULT:
        return True
    return turn.budget is not None and tokens * _BUDGET_PARTS >= turn.budget
