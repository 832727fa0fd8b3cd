"""The address that the proxy and the OTLP receiver listen on, and who may use it."""

import os
import socket
from collections.abc import Mapping

from yarl import URL

from inspector.errors import InspectorError

ADDRESS = "127.0.0.1"
_LOCAL_NAMES = {ADDRESS, "localhost", "::1"}
# Connecting to any of these reaches a server that listens on ADDRESS.
_OWN_ADDRESSES = {ADDRESS, "0.0.0.0", f"::ffff:{ADDRESS}"}


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        return socket.create_server((ADDRESS, port))
    except OSError as error:
        raise InspectorError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None


def url_of(listener: socket.socket) -> str:
    return f"http://{ADDRESS}:{listener.getsockname()[1]}"


def unproxied() -> dict[str, str]:
    """The variables that keep a program's own HTTP proxy, which could not reach us, out of the way."""
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    # A star means every host only while it stands alone.
    if direct != "*":
        direct = f"{direct},{ADDRESS}" if direct else ADDRESS
    return {"NO_PROXY": direct, "no_proxy": direct}


def is_foreign(headers: Mapping[str, str]) -> bool:
    """Whether a web page may be behind a request. It could write to the log, and use an upstream's password."""
    if not _is_local(f"http://{headers.get('Host', '')}"):
        return True
    if "Origin" in headers:
        return not _is_local(headers["Origin"])
    # A page's images and links carry no Origin.
    return headers.get("Sec-Fetch-Site") == "cross-site"


def is_own(url: URL, port: int) -> bool:
    """Whether the URL leads back to a proxy on this port."""
    if url.port != port:
        return False
    try:
        found = socket.getaddrinfo(url.raw_host, port)
    except (OSError, UnicodeError):
        return False
    return any(address[0] in _OWN_ADDRESSES for *_, address in found)


def _is_local(address: str) -> bool:
    try:
        return URL(address).host in _LOCAL_NAMES
    except ValueError:
        return False
