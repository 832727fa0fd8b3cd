"""The ids by which a request's body says whose it is. They may be personal data, so they are never shown."""

import re
from typing import NamedTuple

from inspector.ingest.json_values import Json, RecordError, as_dict, as_name, decode

# The body's own fields, and the objects in which the APIs and gateways let a client put its labels.
_LABEL_HOLDERS = ("metadata", "client_metadata", "litellm_metadata", "requestMetadata", "labels")
# The narrowest comes first: a session may hold several threads.
_CONVERSATION_KEYS = ("conversation_id", "thread_id", "chat_id", "session_id", "litellm_session_id")
_USER_KEYS = ("safety_identifier", "user", "user_id")
_ALL_KEYS = frozenset((*_LABEL_HOLDERS, *_CONVERSATION_KEYS, *_USER_KEYS))
# Older versions of Claude Code join their ids with underscores. Newer ones write a JSON object.
_JOINED_IDS = re.compile(r"(user_\w+_account_[\w-]*?)_session_([\w-]+)")
_LONGEST_JOINED_IDS = 256


class Identity(NamedTuple):
    user_id: str | None
    conversation_id: str | None


_NOBODY = Identity(None, None)


def identity_of(body: Json) -> Identity:
    if _ALL_KEYS.isdisjoint(body):
        return _NOBODY
    holders = [body, *(body[name] for name in _LABEL_HOLDERS if type(body.get(name)) is dict)]
    user = _first_id(holders, _USER_KEYS)
    given = _with_session_apart(user) if user else _NOBODY
    return Identity(given.user_id, _first_id(holders, _CONVERSATION_KEYS) or given.conversation_id)


def _first_id(holders: list[Json], keys: tuple[str, ...]) -> str | None:
    for key in keys:
        for holder in holders:
            if key in holder and (found := as_name(holder[key])):
                return found
    return None


def _with_session_apart(user: str) -> Identity:
    """Claude Code puts its session's id inside the user's."""
    if len(user) <= _LONGEST_JOINED_IDS and (joined := _JOINED_IDS.fullmatch(user)):
        return Identity(joined[1], joined[2])
    if not user.startswith("{"):
        return Identity(user, None)
    try:
        ids = as_dict(decode(user))
    except RecordError:
        return Identity(user, None)
    session = as_name(ids.get("session_id"))
    if session is None:
        return Identity(user, None)
    return Identity(as_name(ids.get("device_id") or ids.get("account_uuid")), session)
