"""Finding a call's credentials, and keeping them out of its line in the log."""

import base64
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from yarl import URL

from inspector.ingest.json_values import as_dict, as_list, encode

REDACTED = "[redacted]"

# In the name of a header or a query parameter.
_CREDENTIAL_NAME = re.compile("auth|key|token|secret|cookie|sig|passw|credential", re.IGNORECASE)
# A body's field, such as an MCP server's `authorization_token` or a gateway's `api_key`.
_CREDENTIAL_FIELD = re.compile(
    "(authorization|authentication|headers|(api|access)_?key(_?string)?|token|secret|password|credentials)$",
    re.IGNORECASE,
)
_URL_FIELDS = {"url", "server_url", "api_base", "base_url"}
# What the model reads. A field in there is the user's text, whatever it is called.
_PROMPT_FIELDS = {
    "messages",
    "contents",
    "system",
    "systemInstruction",
    "system_instruction",
    "instructions",
    "prompt",
    "function",
    "functions",
    "functionDeclarations",
    "function_declarations",
    "input_schema",
    "input_examples",
    "properties",
    "schema",
    "$defs",
}
# A value this long is not in a prompt by chance. "sk-no-key-required" has 18 characters.
_LONG_KEY = 20
# Nor is one this long that mixes letters and digits.
_SHORT_KEY = 8
# Masking anything shorter, such as the key "x", would only garble an error message.
_SHORTEST_MASKED = 4


def looks_like_a_key(value: str) -> bool:
    """False for placeholders such as "anything" or "not-needed", which a prompt may hold as ordinary words."""
    if len(value) >= _LONG_KEY:
        return True
    return len(value) >= _SHORT_KEY and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


class Credentials:
    """Those of one call. Note or mask each place that carries some, then clean what may repeat them."""

    def __init__(self) -> None:
        self._certain: set[str] = set()
        self._possible: set[str] = set()
        """Parts of a URL that may be a key, but may as well be a model's name."""

    def note_named(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Headers, or query parameters."""
        for name, value in pairs:
            if name.lower() == "cookie":
                self._certain.update(cookie.partition("=")[2].strip() for cookie in value.split(";"))
            elif _CREDENTIAL_NAME.search(name):
                self._note(value)

    def mask_url(self, url: URL, *, own_path: str = "") -> str:
        """The URL without user, query or any key in its path. `own_path`, which the client added, is kept."""
        if url.user or url.password:
            self._note(f"Basic {basic_token(url)}")
        self.note_named(url.query.items())
        self._possible.update(filter(looks_like_a_key, [*url.query.keys(), *url.query.values()]))
        segments = url.raw_path.removesuffix(own_path).split("/")
        self._possible.update(filter(looks_like_a_key, segments))
        path = "/".join(REDACTED if looks_like_a_key(segment) else segment for segment in segments)
        return f"{url.origin()}{path}{own_path}"

    def mask_fields(self, request: Any) -> None:
        """Replace, in place, the credentials among a request's settings."""
        pending = [request]
        while pending:
            node = pending.pop()
            pending += as_list(node)
            fields = as_dict(node)
            for name, value in fields.items():
                if name == "input":
                    # These are messages too, but one may declare more tools.
                    pending += [as_dict(item).get("tools") for item in as_list(value)]
                elif name in _URL_FIELDS and isinstance(value, str):
                    fields[name] = self._masked_address(value)
                elif _CREDENTIAL_FIELD.search(name):
                    fields[name] = self._masked_value(value)
                elif name not in _PROMPT_FIELDS:
                    pending.append(value)

    def clean(self, data: bytes) -> bytes:
        """JSON that may hold prompts, without the credentials that cannot be there by chance."""
        for spelling in _spellings(filter(looks_like_a_key, self._certain)):
            data = data.replace(spelling, REDACTED.encode())
        return data

    def clean_error(self, data: bytes) -> bytes:
        """An error holds no prompt to spoil, so even a weak password goes."""
        for spelling in _spellings(self._certain | self._possible):
            if len(spelling) >= _SHORTEST_MASKED:
                whole_word = rb"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))%b(?![A-Za-z0-9])" % re.escape(spelling)
                data = re.sub(whole_word, REDACTED.encode(), data)
        return data

    def _note(self, value: str) -> None:
        scheme, _, token = value.strip().rpartition(" ")
        self._certain.add(token)
        if scheme.lower() == "basic":
            try:
                user, _, password = base64.b64decode(token).decode().partition(":")
            except ValueError:
                return
            # With no password, the user name is the key.
            self._certain.add(password or user)
            self._possible.add(user)

    def _masked_value(self, value: Any) -> Any:
        if isinstance(value, str) and value:
            self._note(value)
            return REDACTED
        if isinstance(value, dict):
            self.note_named((key, each) for key, each in value.items() if isinstance(each, str))
            return dict.fromkeys(value, REDACTED)
        return value

    def _masked_address(self, address: str) -> str:
        try:
            url = URL(address)
            masked = self.mask_url(url)
        except ValueError:
            return address
        if URL(masked) == url:
            return address
        # A response may repeat the request's tools.
        self._certain.add(address)
        return masked


def basic_token(url: URL) -> str:
    """The URL's user and password, as a Basic Authorization header carries them."""
    return base64.b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()


def _spellings(values: Iterable[str]) -> list[bytes]:
    """Each value as it may stand in JSON. The longest come first, because one may hold another."""
    spellings: set[str] = set()
    for value in values:
        # Bytes of a header that are not UTF-8 arrive as surrogates.
        text = value.encode(errors="surrogateescape").decode(errors="replace")
        escaped = _escaped(text)
        # A stream is JSON within a string, and some servers escape slashes.
        in_stream = (_escaped(escaped), _escaped(escaped.replace("/", "\\/")))
        spellings.update((escaped, quote(text, safe=""), *in_stream))
    return sorted((spelling.encode() for spelling in spellings), key=len, reverse=True)


def _escaped(text: str) -> str:
    return encode(text)[1:-1].decode()
