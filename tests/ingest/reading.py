"""Reading files without analysing them."""

import json

from inspector.ingest.loader import Loader
from inspector.model.tokens import Tokenizer
from tests.traces import write


def lines_of(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def read_all(loader):
    while loader.read(1):
        pass
    return loader


def loaded(path):
    return read_all(Loader(path, Tokenizer("estimate")))


def recorded(records):
    """The trace of a file that holds these records."""
    loader = loaded(write(records))
    loader.flush()
    return loader.trace


def skipped(trace):
    return [tuple(each) for each in trace.skipped]
