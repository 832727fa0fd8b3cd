"""R3's remedies for what was forgotten. A key is a code, or "code/case"."""

from inspector.present.remedies.advice import Advice, Remedy

_KEEP_RULES = Remedy(fix="Tell $agent again, and put what must always hold in $instructions.")

REMEDIES: dict[str, Advice] = {
    "decision-lost": Advice(
        builder=Remedy(fix="Pin decisions word for word, or keep them in a note that stays."), agent=_KEEP_RULES
    ),
    "empty-summary": Advice(
        builder=Remedy(fix="Check the summariser's result, and keep the history when it fails."),
        agent=Remedy(fix="Tell $agent the task and your decisions again."),
    ),
    "summary-of-summary": Advice(
        builder=Remedy(fix="Carry decisions over word for word instead of summarising them again."), agent=_KEEP_RULES
    ),
    "read-again": Advice(
        builder=Remedy(fix="Keep the files in use through a compaction, or note what matters in them."),
        agent=Remedy(fix="Run /compact yourself between tasks, when few files are in use."),
    ),
}
