import gzip
import random
import tracemalloc
import zlib

import brotli
import pytest

from inspector.record import compression
from inspector.record.compression import UnreadableBodyError, decompressed, readable_offers, zstd

BODY = random.Random(0).randbytes(300_000).hex().encode()
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstd.compress,
}
each_encoding = pytest.mark.parametrize("name", PACKERS)


@each_encoding
def test_a_whole_body_and_an_empty_one(name):
    assert decompressed(PACKERS[name](BODY), name.upper()) == BODY
    assert decompressed(b"", name) == b""


@each_encoding
def test_a_stream_that_broke_off_gives_its_start(name):
    packed = PACKERS[name](BODY)
    start = decompressed(packed[:-100], name)
    assert BODY.startswith(start)
    assert len(start) > len(BODY) / 2


@each_encoding
def test_damage_is_named(name):
    with pytest.raises(UnreadableBodyError, match=f"not valid {name}"):
        decompressed(b"\xff" * 50, name)


@each_encoding
def test_a_body_over_the_limit_is_never_unpacked_whole(name, monkeypatch):
    monkeypatch.setattr(compression, "MAX_BODY", 1 << 20)
    packed = PACKERS[name](bytes(32 << 20))
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableBodyError, match="larger than 1 MiB"):
            decompressed(packed, name)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 16 << 20


@pytest.mark.parametrize("name", ["gzip", "zstd"])
def test_a_frame_for_each_event(name):
    assert decompressed(PACKERS[name](b"one") + PACKERS[name](b"two"), name) == b"onetwo"


def test_stacked_headerless_and_unknown_encodings():
    assert decompressed(zstd.compress(gzip.compress(b"one")), "gzip, zstd") == b"one"
    assert decompressed(zlib.compress(b"one", wbits=-15), "deflate") == b"one"
    with pytest.raises(UnreadableBodyError, match="unknown"):
        decompressed(b"one", "compress")


def test_only_what_can_be_read_is_offered():
    assert readable_offers("br;q=0.9, compress, zstd, *") == "br;q=0.9, zstd"
    assert readable_offers("") == "identity"
