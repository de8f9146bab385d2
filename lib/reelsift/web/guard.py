"""Who may ask, and how much they may send."""

import ipaddress
import re
import secrets
from collections.abc import Iterable

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reelsift.errors import InputError

MOST_BYTES = 100 << 20  # in a request
SHORTEST_TOKEN = 16
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' blob:; media-src blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Access:
    """The names that the server answers to, and the token that it asks for."""

    def __init__(
        self, host: str = "127.0.0.1", names: Iterable[str] = (), token: str | None = None
    ) -> None:
        self._names = {name.lower() for name in (host, "localhost", *names)}
        self._is_local = all(map(_is_loopback, self._names))
        if token is None and not self._is_local:
            raise InputError(
                "other machines could reach this server, so it needs a token; "
                "set REELSIFT_TOKEN, or give --token-file"
            )
        if token is not None and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token):
            raise InputError(
                f"the token must be {SHORTEST_TOKEN} or more ASCII characters, with no spaces; "
                "make one with: openssl rand -hex 16"
            )
        self._token = token
        # Browsers send cookies to every port of a host, so the cookie is not the token.
        self.cookie = f"reelsift-{secrets.token_hex(4)}", secrets.token_urlsafe()

    def knows(self, host: str) -> bool:
        """Another site can point its own name at this server, but it can't own an address."""
        match = re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::\d+)?", host.lower())
        name = match[1] or match[2] if match else ""
        is_reachable = _is_loopback(name) if self._is_local else bool(_address(name))
        return name in self._names or is_reachable

    def admits(self, request: HTTPConnection) -> bool:
        if self._token is None:
            return True
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        name, secret = self.cookie
        return (scheme.lower() == "bearer" and _same(given, self._token)) or _same(
            request.cookies.get(name, ""), secret
        )


class Guard:
    """Middleware that refuses a request before its body is read."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := self._refusal(HTTPConnection(scope))):
            status, detail = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            app = JSONResponse({"detail": detail}, status, challenge)
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        headers, host = request.headers, request.headers.get("host", "").lower()
        if not self._access.knows(host):
            return 421, "the server does not go by this name; start it with --allow-host NAME"
        if request.scope["path"].startswith("/api/"):  # The page's own files hold no secret.
            origin = headers.get("origin", f"http://{host}").lower()
            is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
            if is_foreign or origin not in (f"http://{host}", f"https://{host}"):
                return 403, "requests from other sites are refused"
            if not self._access.admits(request):
                return 401, "the token is missing or wrong"
        if "transfer-encoding" in headers:
            return 411, "state the request's Content-Length"
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return 413, f"the request is over {MOST_BYTES >> 20} MiB; use fewer or smaller pictures"
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
