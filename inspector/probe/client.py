"""Sending one request. `requests` and urllib3 do the retries, rate limits and time-outs.

The providers' SDKs are not used, since an agent that imports this package has its own versions of them.
"""

from __future__ import annotations

import os
from http import HTTPStatus

import requests
from msgspec import Struct
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader, ReadTimeoutError
from urllib3.util import Retry

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import Json, RecordError, as_dict, as_text, decode, encode, first_object
from inspector.ingest.providers.render_sent import DIALECTS
from inspector.model.calls import Usage
from inspector.model.names import one_line
from inspector.probe.endpoint import BEARER_VARIABLE, Endpoint

_PATHS = {"openai": "/chat/completions", "anthropic": "/v1/messages"}
# 529 is Anthropic's "overloaded".
_TEMPORARY_STATUSES = (408, 409, 429, 500, 502, 503, 504, 529)
# After one of these, the next call would fare no better: a redirect, a refused key, an unknown path or model.
_HOPELESS_STATUSES = (*range(300, 400), 401, 402, 403, 404, 405)
_RETRIES = 3
_BACKOFF_SECONDS = 0.5
# Rate limits are set by the minute.
_LONGEST_WAIT = 60
_CONNECT_SECONDS = 10
_CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded")
_REFUSED = ("content_filter", "refusal")
_ERROR_WIDTH = 300
# A shorter key is a dummy, and may be an ordinary word.
_SHORTEST_KEY = 8


class Reply(Struct, frozen=True, kw_only=True):
    text: str = ""
    usage: Usage | None = None
    calls_tool: bool = False
    is_cut_off: bool = False
    error: str | None = None
    is_hopeless: bool = False


class _Retry(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """Some providers send a fraction of a second, which urllib3 refuses."""
        try:
            return min(super().parse_retry_after(retry_after.partition(".")[0]), _LONGEST_WAIT)
        except InvalidHeader:
            return 0


class Client:
    """Follows no redirect, and takes no proxy to this machine, so that prompts and the key go only where named."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        self._url = endpoint.url.rstrip("/") + _PATHS[endpoint.api]
        self._timeout = timeout
        self._key = os.environ.get(endpoint.key_variable or "", "").strip()
        self._has_answered = False
        # A call that was sent and never answered may have been paid for, so it is tried only once more.
        retry = _Retry(
            total=_RETRIES,
            read=1,
            allowed_methods=None,
            status_forcelist=_TEMPORARY_STATUSES,
            backoff_factor=_BACKOFF_SECONDS,
            raise_on_status=False,
        )
        self._session = requests.Session()
        self._session.trust_env = not endpoint.is_loopback
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=retry))

    def close(self) -> None:
        self._session.close()

    def send(self, body: Json) -> Reply:
        try:
            response = self._session.post(
                self._url,
                data=encode(body),
                auth=self._with_headers,
                timeout=(min(_CONNECT_SECONDS, self._timeout), self._timeout),
                allow_redirects=False,
            )
        except requests.RequestException as error:
            return Reply(error=self._for_display(self._why_unanswered(error)), is_hopeless=not self._has_answered)
        self._has_answered = True
        try:
            answer = as_dict(decode(response.content))
        except RecordError:
            answer = {}
        status = response.status_code
        if status != HTTPStatus.OK or answer.get("error"):
            given = answer.get("error")
            reason = as_text(as_dict(given).get("message") or given) or response.text or response.reason
            error_text = self._for_display(f"HTTP {status} from {self._url}: {reason}")
            return Reply(error=error_text, is_hopeless=status in _HOPELESS_STATUSES)
        return self._read(answer)

    def _with_headers(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As `auth`, this also keeps `requests` from sending a password from .netrc."""
        is_anthropic = self._endpoint.api == "anthropic"
        request.headers["content-type"] = "application/json"
        if is_anthropic:
            request.headers["anthropic-version"] = "2023-06-01"
        if self._key and is_anthropic and self._endpoint.key_variable != BEARER_VARIABLE:
            request.headers["x-api-key"] = self._key
        elif self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
        return request

    def _why_unanswered(self, error: BaseException) -> str:
        while cause := error.__cause__ or error.__context__:
            if isinstance(cause, ReadTimeoutError):
                return f"no answer within {self._timeout:g} seconds; raise --timeout"
            error = cause
        return f"no answer from {self._url}: {error}"

    def _read(self, body: Json) -> Reply:
        api = self._endpoint.api
        if ("choices" if api == "openai" else "content") not in body:
            return Reply(error=f"the response is not one of the {api} API")
        try:
            response = DIALECTS[api].response(BlockFactory(), body)
        except RecordError as error:
            return Reply(error=f"the response cannot be read: {error}")
        blocks = [block for piece in response.messages for block in piece.blocks]
        text = "".join(block.text for block in blocks if block.kind in ("reply", "summary", "text"))
        stop = body.get("stop_reason") or first_object(body.get("choices")).get("finish_reason")
        return Reply(
            text=self._masked(_without_thoughts(text)),
            usage=response.usage,
            calls_tool=any(block.kind == "call" for block in blocks),
            is_cut_off=stop in _CUT_OFF,
            error="the provider refused to answer" if stop in _REFUSED else None,
        )

    def _for_display(self, error: str) -> str:
        return one_line(self._masked(error), _ERROR_WIDTH)

    def _masked(self, text: str) -> str:
        """Some servers repeat the key that they were given."""
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_KEY else text


def _without_thoughts(text: str) -> str:
    """Some servers leave an open model's reasoning in its answer. What it only considered is no answer."""
    if text.lstrip().startswith("<think>"):
        return text.partition("</think>")[2].lstrip()
    return text
