"""What one thread's git commands do to the files that it has read."""

from __future__ import annotations

from pathlib import PurePosixPath

from inspector.analysis.stale.copies import Copy, Staleness
from inspector.analysis.stale.file_log import FileLog
from inspector.analysis.stale.notes import ChangedByGit
from inspector.model.file_events import GitChange, GitStep
from inspector.model.paths import full_path, is_within
from inspector.model.turns import Turn

# How git shortens a long path in a diffstat.
_SHORTENED = ".../"


class GitWatch:
    def __init__(self, log: FileLog) -> None:
        self.last_step_at: Turn | None = None
        self.stashed_at: Turn | None = None
        self._log = log
        self._merge_started_at: Turn | None = None
        self._merged_paths: set[str] = set()

    def took_step(self, event: GitStep, turn: Turn) -> None:
        self.last_step_at = turn
        if event.step == "stash":
            self.stashed_at = turn
        elif event.step == "start-merge":
            self._merge_started_at = turn
            self._merged_paths = set()
        elif event.step == "abort-merge" and self._merge_started_at:
            self._take_merge_back(self._merge_started_at, turn)

    def _take_merge_back(self, start: Turn, turn: Turn) -> None:
        """What was read before the merge is true again, and what was read during it no longer is."""
        for path in self._merged_paths:
            for copy in self._log.held(path):
                if copy.first.index < start.index:
                    copy.outside_changes = [each for each in copy.outside_changes if each.since.index < start.index]
                else:
                    self._mark(copy, turn, "merge --abort")
        self._merge_started_at = None

    def changed(self, change: GitChange, turn: Turn) -> None:
        path = self._path_of(change)
        if path is None:
            self._merged_paths.add(full_path(change.name, change.folder))
            self._folder_restored(change)
            return
        self._merged_paths.add(path)
        for copy in self._log.held(path):
            # The stash only gave back what was there when the file was read.
            if change.undoes == "stash" and self.stashed_at and copy.first.index <= self.stashed_at.index:
                continue
            if change.undoes == "edits" and self._was_read_before_all_edits(copy):
                copy.forget_own_writes()
                copy.lost_track = False
            else:
                self._mark(copy, turn, change.operation)

    def _path_of(self, change: GitChange) -> str | None:
        """None unless the thread has read that file."""
        watched = self._log.watched
        if change.name.startswith(_SHORTENED):
            ending = change.name.removeprefix("...")
            return next((path for path in watched if path.endswith(ending)), None)
        # Git prints paths from the top of the repository, which may be above the shell's folder.
        folder = PurePosixPath(change.folder)
        paths = (full_path(change.name, str(top)) for top in (folder, *folder.parents))
        return next((path for path in paths if path in watched), None)

    def _folder_restored(self, change: GitChange) -> None:
        """That names no file. But the agent's own edits under the folder may be gone."""
        if change.undoes != "edits":
            return
        for path in self._log.writes:
            if is_within(path, change.name):
                for copy in self._log.held(path):
                    copy.lost_track = True

    def _was_read_before_all_edits(self, copy: Copy) -> bool:
        writes = self._log.writes.get(copy.location)
        return writes[0].turn.index > copy.first.index if writes else False

    def _mark(self, copy: Copy, turn: Turn, operation: str) -> None:
        note = ChangedByGit(operation=operation)
        self._log.add_change(copy, Staleness(reason="file-changed", since=turn, note=note))
