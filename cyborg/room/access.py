"""Lets in only the user's own page, for the console and the preview.

The secret is in the path, not in a cookie: a browser hands a cookie of 127.0.0.1 to every port,
and so to any other user's server on this PC.
"""

import secrets
import socket

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_REFUSAL = "Open the whole address that cyborg printed in its terminal."


def guarded_server(app: ASGIApp, listener: socket.socket, keys: tuple[str, str]) -> uvicorn.Server:
    """Return a quiet server for the listener. `keys` are the page's secret and a ticket to it."""
    config = uvicorn.Config(
        AccessGuard(app, listener.getsockname()[1], *keys),
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)


class AccessGuard:
    """Passes on to the page only the requests that come with its secret."""

    def __init__(self, app: ASGIApp, port: int, token: str, ticket: str) -> None:
        self._app, self._root = app, f"/{token}"
        self._unused_ticket: str | None = f"/{ticket}"
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        sockets = " ".join(f"ws://{host}" for host in self._hosts)
        self._headers = {
            # NiceGUI needs inline scripts, and Vue compiles its templates.
            "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval'; "
            f"img-src 'self' data:; connect-src 'self' {sockets}; frame-ancestors 'none'; "
            "base-uri 'none'; form-action 'none'",
            "X-Frame-Options": "DENY",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        if self._admits(scope, self._root):
            await self._app({**scope, "root_path": self._root}, receive, marked)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif self._unused_ticket and self._admits(scope, self._unused_ticket):
            self._unused_ticket = None
            await RedirectResponse(f"{self._root}/", 303)(scope, receive, marked)
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, marked)

    def _admits(self, scope: Scope, root: str) -> bool:
        headers, wanted = Headers(scope=scope), f"{root}/".encode()
        host = headers.get("host")
        return (
            secrets.compare_digest(scope["raw_path"][: len(wanted)], wanted)
            and host in self._hosts
            and headers.get("origin") in (None, f"http://{host}")
        )
