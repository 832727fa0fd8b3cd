"""Retrieved chunks beside today's files, which an index may name from any folder, or not at all."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from posixpath import basename, dirname
from urllib.parse import unquote

from msgspec.structs import replace

from inspector.analysis.stale.chunk_text import DOCUMENTS_KEPT, Document, document_of, pairs_of
from inspector.analysis.stale.copies import Copy
from inspector.analysis.stale.project import Project
from inspector.analysis.stale.today import CONVERTED, Judgement
from inspector.model.paths import full_path
from inspector.model.patterns import lazy_pattern

# Loaders make sentences of the records in these.
_REARRANGED = (".csv", ".tsv", ".json", ".jsonl", ".xml", ".yaml", ".yml", ".rtf", ".eml", ".tex")
# Loaders leave out parts of these, such as scripts and menus.
_PAGES = (".html", ".htm", ".rst", ".mdx")
_SEARCHED = (".md", ".markdown", ".txt", *_PAGES)
_FILE_NAME = lazy_pattern(r"(.*?\w\)?\.[A-Za-z][A-Za-z0-9]{0,7})(?:#.*|::?[\w-]+|_(?:chunk_?)?\d+)?")

# A chunk with no source is from a file that has this share of its pairs of words, if it has this many.
_FROM_THIS_FILE = 0.75
_FEWEST_PAIRS = 6
# Its file is looked for in this many bytes. A pair that more files than this have tells none of them apart.
_BYTES_SEARCHED = 4 << 20
_COMMON_PAIR = 50

_NO_SOURCE = Judgement(state="unchecked", note="no-source")
_NOT_FOUND = Judgement(state="unchecked", note="in-no-file")


def judge_chunks(copies: Sequence[Copy], project: Project, cwd: str) -> dict[Copy, Judgement]:
    files = _ChunkFiles(project, cwd)
    by_text: dict[tuple[str, str], Judgement | None] = {}
    for copy in copies:
        if (copy.location, copy.text) not in by_text:
            by_text[copy.location, copy.text] = files.judge(copy)
    judged = {copy: each for copy in copies if (each := by_text[copy.location, copy.text])}
    # Only a folder that is plainly the index's own can show that a file was deleted from it.
    folders = {dirname(copy.location) for copy, each in judged.items() if each.on_disk is not None and not each.path}
    for copy, judgement in judged.items():
        if judgement.note == "gone-from-disk" and dirname(copy.location) not in folders and not files.has_folder(copy):
            judged[copy] = Judgement(state="unchecked", note="no-such-file")
    return judged


class _ChunkFiles:
    def __init__(self, project: Project, cwd: str) -> None:
        self._project = project
        self._cwd = cwd

    def judge(self, copy: Copy) -> Judgement | None:
        """None if its source is no file."""
        if not copy.location:
            return self._by_words(copy) if self._project.named else _NO_SOURCE
        path = _file_named(copy.location)
        if path is None:
            return None
        content = self._project.read(self._project.relative(path, self._cwd))
        if isinstance(content, bytes):
            return _compared(copy, path, content)
        if content in ("no-such-file", "outside-root") and (moved := self._elsewhere(copy, path)):
            return moved
        if content == "no-such-file" and copy.stale is None:
            return Judgement(state="stale", note="gone-from-disk", reason="file-deleted")
        return Judgement(state="unchecked", note=content)

    def has_folder(self, copy: Copy) -> bool:
        path = self._project.relative(_file_named(copy.location) or "", self._cwd)
        folder = dirname(path or "")
        return bool(folder) and self._project.read(folder) == "not-a-file"

    def _elsewhere(self, copy: Copy, path: str) -> Judgement | None:
        """The index was built in another folder, or keeps only the names of its files."""
        if self.has_folder(copy):
            return None
        namesakes = self._by_name.get(basename(path), ())
        alike = [each for each in namesakes if f"/{path}".endswith(f"/{each}") or each.endswith(f"/{path}")]
        content = self._project.read(alike[0]) if len(alike) == 1 else None
        if not isinstance(content, bytes):
            return Judgement(state="unchecked", note="no-such-file") if namesakes else None
        judgement = _compared(copy, path, content)
        by_name_alone = basename(path) in (path, alike[0])
        if judgement.state == "stale" and by_name_alone and not document_of(content).resembles(copy.text):
            return Judgement(state="unchecked", note="no-such-file")
        return replace(judgement, path=alike[0])

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self._project.listing():
            by_name[basename(path)].append(path)
        return by_name

    def _by_words(self, copy: Copy) -> Judgement:
        documents, index = self._searched
        pairs = pairs_of(copy.text)
        votes = Counter(at for pair in pairs if len(holders := index.get(pair, ())) <= _COMMON_PAIR for at in holders)
        if len(pairs) < _FEWEST_PAIRS or not votes:
            return _NOT_FOUND
        path, document = documents[max(sorted(votes), key=votes.__getitem__)]
        # Chunks without sources may have been joined by a mere line break.
        if document.holds(copy.text, by_line=True):
            return Judgement(state="fresh", note="in-its-file", on_disk=document.content, path=path)
        lines = (line for line in copy.text.split("\n") if document.resembles(line))
        if document.resembles(copy.text, _FROM_THIS_FILE) and not all(map(document.holds, lines)):
            return replace(_outdated(document), path=path)
        return _NOT_FOUND

    @cached_property
    def _searched(self) -> tuple[list[tuple[str, Document]], dict[tuple[str, str], list[int]]]:
        """Nothing if there is too much to search, since a chunk's own file could then be among those left out."""
        paths = [path for path in self._project.listing() if path.lower().endswith(_SEARCHED)]
        documents = []
        size = 0
        for path in paths:
            if isinstance(content := self._project.read(path), bytes):
                size += len(content)
                documents.append((path, document_of(content)))
            if size > _BYTES_SEARCHED or len(paths) > DOCUMENTS_KEPT:
                return [], {}
        return documents, _index_of(tuple(document for _, document in documents))


@lru_cache(maxsize=1)
def _index_of(documents: tuple[Document, ...]) -> dict[tuple[str, str], list[int]]:
    index = defaultdict(list)
    for at, document in enumerate(documents):
        for pair in document.pairs:
            index[pair].append(at)
    return index


def _file_named(label: str) -> str | None:
    """A chunk's source may as well be a web address, a title or an id."""
    path = unquote(label.removeprefix("file://")) if label.startswith("file://") else label
    name = _FILE_NAME.fullmatch(path) if "://" not in path else None
    return full_path(name[1]) if name else None


def _compared(copy: Copy, path: str, content: bytes) -> Judgement:
    document = document_of(content)
    path = path.lower()
    if document.is_text and document.holds(copy.text, by_line=path.endswith(_PAGES)):
        return Judgement(state="fresh", note="in-its-file", on_disk=content)
    is_in_other_encoding = "\ufffd" in document.text and not document.resembles(copy.text)
    if not document.is_text or is_in_other_encoding or path.endswith(CONVERTED + _REARRANGED):
        return Judgement(state="unchecked", note="cut-or-converted")
    if path.endswith(_PAGES) and document.holds_with_gaps(copy.text):
        return Judgement(state="unchecked", note="cut-or-converted")
    if _may_end_in_template(copy, document):
        return Judgement(state="unchecked", note="end-in-doubt")
    return _outdated(document)


def _outdated(document: Document) -> Judgement:
    return Judgement(state="stale", note="not-in-its-file", reason="file-changed", on_disk=document.content)


def _may_end_in_template(copy: Copy, document: Document) -> bool:
    """Where nothing closes the last chunk of a message, it may have taken in a paragraph that is not its own."""
    whole = copy.block.whole
    if whole is None or not whole.text.rstrip().endswith(copy.text):
        return False
    own, _, last = copy.text.replace("\r", "").rpartition("\n\n")
    return bool(own) and document.holds(own) and not document.resembles(last)
