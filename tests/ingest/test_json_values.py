import sys

import pytest

from inspector.ingest.json_values import (
    MAX_DEPTH,
    RecordError,
    as_count,
    as_name,
    as_number,
    as_text,
    as_time,
    decode,
    encode,
    first_count,
    objects,
)


def nested(levels):
    pairs = levels // 2 - 1
    return '{"é":[1.5,null,' * pairs + '{"a":[],"b":{},"c":"x"}' + ",true]}" * pairs


def test_whatever_was_decoded_is_encoded_without_a_higher_recursion_limit():
    limit = sys.getrecursionlimit()
    assert encode(decode(nested(MAX_DEPTH))).decode() == nested(MAX_DEPTH)
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (nested(MAX_DEPTH + 2), "nested deeper than 1,024"),
        ("[NaN," + "[" * 100_000, "nested deeper than 1,024"),
        ('{"a": ', "not JSON: Expecting value at column 7"),
        (b'"\xff"', "not UTF-8"),
        ("1e999", "out of range"),
    ],
    ids=["deep", "deep-and-lenient", "cut", "bytes", "number"],
)
def test_what_cannot_be_decoded_is_a_record_error(given, reason):
    with pytest.raises(RecordError, match=reason):
        decode(given)


def test_nan_and_lone_surrogates_are_taken_out():
    assert decode(r'[NaN, "a\ud83d", "\ud83d\ude00"]') == [None, "a\ufffd", "😀"]


def test_objects_are_a_list_of_objects_or_nothing():
    assert (objects(None), objects([]), objects([{"a": 1}])) == ([], [], [{"a": 1}])
    for wrong in ("", {}, 0, [{}, "a"], [None]):
        with pytest.raises(RecordError, match="tools is not a list of JSON objects"):
            objects(wrong, "tools")


@pytest.mark.parametrize(
    ("convert", "given", "expected"),
    [
        (as_text, None, ""),
        (as_text, {"b": 1, "a": "é"}, '{"b":1,"a":"é"}'),
        (as_name, "", None),
        (as_name, 0, "0"),
        (as_name, True, None),
        (as_number, "1.5", 1.5),
        (as_number, "nan", None),
        (as_number, "many", None),
        (as_count, "12", 12),
        (as_count, 0, 0),
        (as_count, -1, None),
        (as_count, 1 << 32, None),
        (as_count, True, None),
    ],
)
def test_a_value_of_the_wrong_type_is_unknown(convert, given, expected):
    assert convert(given) == expected


def test_zero_is_a_count():
    assert (first_count(None, "x", 0, 5), first_count(None)) == (0, None)


@pytest.mark.parametrize(
    "given",
    [
        "2001-09-09T01:46:40Z",
        "2001-09-09T03:46:40+02:00",
        "2001-09-09 01:46:40",
        "2001/09/09 01:46:40 UTC",
        "Sun, 09 Sep 2001 01:46:40 GMT",
        10**9,
        10**12,
        str(10**18),
    ],
)
def test_a_time_in_any_spelling(given):
    assert as_time(given) == 10**9


@pytest.mark.parametrize("given", [None, "soon", "1969-01-01", "9999-01-01", -5, []])
def test_what_is_no_time(given):
    assert as_time(given) is None
