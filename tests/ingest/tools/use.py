"""A tool call and its result, without a trace around them."""

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.tools.activity import FileActivity


def call(tool, given):
    return BlockFactory().call("c", tool, given)


def result(text, failed=False):
    return BlockFactory().result("c", [text], failed=failed)


def events(tool, given, output="ok", *, activity=None, shell_folder=None):
    activity = activity or FileActivity()
    return activity.events_of(call(tool, given), result(output), cwd="/project", shell_folder=shell_folder)
