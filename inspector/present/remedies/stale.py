"""R2's remedies. A key is a code, or "code/case". $names and $name come from the trace, already quoted."""

from inspector.present.remedies.advice import Advice, Remedy, builders_only, for_anyone

_TELL = "Tell $agent this before it goes on."
_FETCH_AGAIN = Remedy(fix=_TELL, paste="What you read of $names is out of date. Fetch it again before you rely on it.")
_READ_AGAIN = Remedy(fix=_TELL, paste="What you read of $names is out of date. Read it again before you rely on it.")

REMEDIES: dict[str, Advice] = {
    "stale-source": Advice(builder=Remedy(fix="Read the file again."), agent=_READ_AGAIN),
    "stale-source/expired": Advice(
        builder=Remedy(fix="Fetch it again when it is used, or drop it when it expires."), agent=_FETCH_AGAIN
    ),
    "stale-source/superseded": Advice(
        builder=Remedy(fix="Replace the old version when a new one arrives; never keep both."), agent=_FETCH_AGAIN
    ),
    "stale-source/file-deleted": Advice(
        builder=Remedy(fix="Take it out of the window and out of the index."),
        agent=Remedy(fix=_TELL, paste="What you read of $names has since been deleted. Do not rely on it."),
    ),
    "stale-source/behind-head": Advice(
        builder=Remedy(fix="Refresh the index for the files that later commits changed."), agent=_READ_AGAIN
    ),
    "stale-source/outdated-index": Advice(
        builder=Remedy(fix="Index the file again, and delete its old chunks. Do so whenever a file changes."),
        agent=_READ_AGAIN,
    ),
    "stale-source/gone-by": Advice(
        builder=Remedy(fix="Read a file again once it has changed."),
        agent=Remedy(
            fix="That copy is no longer in use. For next time, add this line to $instructions.",
            paste="After git, a formatter or another agent has changed a file, read it again before relying on it.",
        ),
    ),
    "stale-source/own-edit": for_anyone("Nothing to do: the agent knows its own edits."),
    "stale-write": Advice(
        builder=Remedy(fix="Check the file for the lost change. Have the write tool refuse a file that has changed."),
        agent=Remedy(
            fix="Check the file for the lost change, or tell $agent this.",
            paste="You overwrote $names from an outdated copy. Find what had changed in between, and restore it.",
        ),
    ),
    "stale-name-used": Advice(
        builder=Remedy(fix="Refresh the source, and check what was written with the old name."),
        agent=Remedy(
            fix=_TELL, paste="$name is no longer in $names. Read the current version, and correct where you used it."
        ),
    ),
    "dangling-read": Advice(
        builder=Remedy(fix="Reset read tracking when content is evicted."),
        agent=Remedy(
            fix=_TELL, paste="Your earlier read of $names is gone from this conversation. Print it in the shell."
        ),
    ),
    "absent-source-cited": Advice(
        builder=Remedy(
            fix="Keep a source in the window while answers rely on it, and check citations against the window."
        ),
        agent=Remedy(fix=_TELL, paste="You cited $names, which you do not have. Fetch it, and check your answer."),
    ),
    "no-invalidation": builders_only("Give each source a ttl, a version, a sha256 or a commit."),
}
