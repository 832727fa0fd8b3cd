"""R3's remedies for what was forgotten. A key is a code, or "code/case"."""

from inspector.present.remedies.advice import Advice, Remedy

_HAND_IT_BACK = "Paste what `inspector recall` prints to $agent, and put what must always hold in $instructions."
_BY_HAND = Remedy(fix=_HAND_IT_BACK)
_BY_HOOK = f"{_HAND_IT_BACK} To have your words handed back after each compaction, run this."


def _forgotten(for_builder: str) -> Advice:
    return Advice(
        builder=Remedy(fix=for_builder),
        agent=_BY_HAND,
        claude_code=Remedy(fix=_BY_HOOK, paste="inspector setup claude-code --write"),
        codex=Remedy(fix=_BY_HOOK, paste="inspector setup codex --write"),
    )


_BAD_SUMMARY = _forgotten("Check the summariser's result, and keep the history when it fails.")

REMEDIES: dict[str, Advice] = {
    "decision-lost": _forgotten("Pin decisions word for word, or keep them in a note that stays."),
    "summary-forgot": _forgotten("Carry the user's words over as they are, instead of summarising them again."),
    "said-missing": _forgotten("Keep the user's own messages, or their rules in a note that stays."),
    "collapsed-summary": _BAD_SUMMARY,
    "empty-summary": _BAD_SUMMARY,
    "instructions-left": Advice(
        builder=Remedy(fix="Put the file in the system prompt, or add it again after each compaction."),
        agent=Remedy(
            fix="Tell $agent to read it again, and refer to it in the $instructions that $agent loads by itself.",
            paste="Read $path again, and follow it.",
        ),
    ),
}
