"""One file as the home screen knows it: by its name at first, and by its record once the index has read it."""

from __future__ import annotations

import os
from functools import cached_property

from inspector.index.records import Failure, Record
from inspector.ingest.discovery import LIVE_FOR, LONGEST_PAUSE, SessionFile
from inspector.ingest.file_preview import FilePreview, preview
from inspector.model.names import one_line

_TITLE_WIDTH = 200


class Entry:
    """A file that has changed gets a new one."""

    def __init__(
        self,
        file: SessionFile,
        record: Record | None = None,
        failure: Failure | None = None,
        *,
        has_grown: bool = False,
    ) -> None:
        self.file = file
        self.record = record
        self.failure = failure
        self.key = str(file.path)
        self.last_active = file.modified if record is None or record.ended is None else record.ended
        folder_and_name = os.sep.join(self.key.rsplit(os.sep, 2)[-2:])
        self.searched = f"{folder_and_name} {file.agent}".casefold()
        """What the filter looks through."""
        if record:
            models = " ".join({spend.model for spend in record.spending})
            self.searched += f" {record.agent} {record.project} {models} {record.title} {record.typed}".casefold()
        self._has_grown = has_grown

    @property
    def is_read(self) -> bool:
        return self.record is not None or self.failure is not None

    @property
    def title(self) -> str:
        title = self.record.title if self.record else one_line(self._start.prompt, _TITLE_WIDTH)
        return title or self.file.path.name

    @property
    def project(self) -> str:
        return self.record.project if self.record else self._start.project

    def is_live(self, now: float) -> bool:
        if self.failure:
            return False
        if now - self.file.modified < LIVE_FOR:
            return self._has_grown or self.may_go_on(now)
        # While a sub-agent works, only its own file is written.
        return 0 <= now - self.last_active < LIVE_FOR

    def may_go_on(self, now: float) -> bool:
        return now - self.last_active < LONGEST_PAUSE

    @cached_property
    def _start(self) -> FilePreview:
        """This opens the file, so it is only for rows that are drawn."""
        start = preview(self.file.path)
        self.searched += f" {start.project} {start.prompt}".casefold()
        return start
