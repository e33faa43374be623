"""What the app checks of a request: who is asking, from where, and how much they send."""

import ipaddress
import re
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# The pages may load nothing from elsewhere. Shiny and plotly.js need their inline code and eval.
_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'none'; form-action 'none'"
)


def is_loopback(host: str) -> bool:
    """Tell whether a name or address is this machine's own."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Guard:
    """ASGI middleware. It gives each browser a secret, which the app finds as scope["visitor"]."""

    app: ASGIApp
    cookie: str
    max_bytes: int
    loopback_only: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse a request, or pass it on."""
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        if refusal := self._refusal(request):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            return await refusal(scope, receive, send)
        held = request.cookies.get(self.cookie, "")
        secret = held if re.fullmatch(r"[0-9a-f]{32}", held) else secrets.token_hex(16)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _POLICY
                if secret != held and request.url.path == "/":
                    headers["Set-Cookie"] = (
                        f"{self.cookie}={secret}; HttpOnly; SameSite=Lax; Path=/"
                    )
            await send(message)

        return await self.app({**scope, "visitor": secret}, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> PlainTextResponse | None:
        """Keep out other sites' pages, which a browser lets call this machine, and large files."""
        headers = request.headers
        is_foreign = "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get(
            "host"
        )
        if is_foreign or (self.loopback_only and not is_loopback(request.url.hostname or "")):
            return PlainTextResponse("Open the app by its own address.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("Say how long the upload is.", 411)
        if int(headers.get("content-length", 0)) > self.max_bytes:
            return PlainTextResponse(f"The limit is {self.max_bytes // 10**6:,} MB a file.", 413)
        return None
