"""What a request lacks of the window that it was made from, in words."""

from collections.abc import Mapping
from typing import TypeVar

from inspector.present.figures import plural

_Lack = TypeVar("_Lack", bound=str)

# Each with the noun that is counted, if any.
_WORDS = {
    "record": ("", "the form in which it was sent, because the file has changed since it was read"),
    "head": ("", "the system text and tools that the file does not hold"),
    "history": ("", "the earlier conversation that the file does not hold"),
    "summary": ("", "the text of a summary that is encrypted, or that a what-if only simulates"),
    "text": ("block", "{} with a size and no text"),
    "thinking": ("block", "{} of thinking, which a provider takes back only as it signed it"),
    "media": ("attachment", "{}, such as an image"),
    "unknown-part": ("part", "{} of a type that only the original provider takes"),
    "tool": ("tool", "{} that only the original provider can run, or that has another's name"),
    "unpaired": ("tool message", "the other half of {}, so that what is left is sent as plain text"),
    "filler": ("place", "a user message in {} where the API needs one, so that a filler stands there"),
    "markers": ("", "the cache marks as this what-if would set them"),
}


def lack_sentences(lacks: Mapping[_Lack, int]) -> list[str]:
    counts = {str(lack): count for lack, count in lacks.items()}
    return [
        f"The request lacks {words.format(plural(counts[lack], noun))}."
        for lack, (noun, words) in _WORDS.items()
        if counts.get(lack)
    ]
