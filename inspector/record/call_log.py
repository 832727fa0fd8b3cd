"""Writing calls to the log, and keeping count of those that are not in it."""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from inspector.ingest.sources.files import MAX_LINE_BYTES
from inspector.present.figures import plural
from inspector.present.safe_text import visible
from inspector.record.call import Answer, Question, log_line
from inspector.record.compression import UnreadableBodyError
from inspector.record.log_file import FileState, LogFile


class CallLog:
    """The counts are final once it is closed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = LogFile(path)
        # One writer, so that no call waits for the disk.
        self._writer = ThreadPoolExecutor(1)
        self.recorded = 0
        """Calls in the file that is at the path now."""
        self.displaced = 0
        """Calls written to a file that was then deleted, rotated or truncated."""
        self.lost: Counter[str] = Counter()
        """Calls that were never written, by cause."""

    def add(self, question: Question, answer: Answer) -> None:
        self._writer.submit(self._write, question, answer)

    def add_lost(self, cause: str) -> None:
        self._writer.submit(self._count_lost, cause)

    def flush(self) -> None:
        """Wait until all that was added is written, or counted as lost."""
        self._writer.submit(lambda: None).result()

    def close(self) -> None:
        self._writer.shutdown()
        with suppress(OSError):
            self._count_displaced(self._file.state())
        self._file.close()

    def closing_line(self) -> str:
        parts = [f"recorded {plural(self.recorded, 'call')} in {self._path}"]
        if self.displaced:
            parts.append(f"{self.displaced:,} more went to a file that was then deleted, rotated or truncated")
        parts += [f"lost {plural(count, 'call')}: {cause}" for cause, count in self.lost.items()]
        return "; ".join(parts)

    def _write(self, question: Question, answer: Answer) -> None:
        try:
            self._append(log_line(question, answer))
        except UnreadableBodyError as error:
            self._count_lost(f"the request is {error}")
        except OSError as error:
            self._count_lost(f"cannot write {self._path}: {error.strerror}")
        except Exception as error:
            # The executor would swallow it. Its message may quote the call.
            self._count_lost(f"internal error ({type(error).__name__})")

    def _append(self, line: bytes) -> None:
        if len(line) >= MAX_LINE_BYTES:
            self._count_lost(f"the call is larger than {MAX_LINE_BYTES >> 20} MiB")
            return

        def counted_line(state: FileState) -> bytes:
            self._count_displaced(state)
            return line

        self._file.append_from(counted_line)
        self.recorded += 1

    def _count_displaced(self, state: FileState) -> None:
        if state is FileState.NEW:
            self.displaced += self.recorded
            self.recorded = 0

    def _count_lost(self, cause: str) -> None:
        self.lost[cause] += 1
        # Once a cause, because the terminal is the program's.
        if self.lost[cause] == 1:
            tell(f"a call was passed on but not recorded: {cause}")


def tell(message: str) -> None:
    # Standard error may be on the disk that is full. The program's exit code must still come through.
    with suppress(OSError):
        print(f"inspector: {visible(message)}", file=sys.stderr, flush=True)
