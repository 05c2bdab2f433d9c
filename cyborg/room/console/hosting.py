"""Runs NiceGUI as a guest in the operator's process, and lets in only the operator's own page.

The secret is in the path, not in a cookie: a browser hands a cookie of 127.0.0.1 to every port,
and so to any other user's server on this PC.
"""

import asyncio
import secrets
import socket
import threading
from collections import deque
from pathlib import Path

import uvicorn
from nicegui import Client, app, core, ui
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cyborg.record.messages.envelope import Envelope
from cyborg.room.console.context import ConsoleContext
from cyborg.room.console.controls import Controls
from cyborg.room.console.page import ConsolePage

_BEAT_S, _BEATS_A_DRAWING = 0.1, 3
_FAREWELL_S = 2.0
_ONE_AT_A_TIME = threading.Lock()  # NiceGUI's state belongs to the process

_REFUSAL = "Open the whole address that cyborg printed in its terminal."


@app.get("/offline.js")
def _offline_script() -> FileResponse:
    return FileResponse(Path(__file__).parent / "web" / "offline.js", media_type="text/javascript")


def host(
    context: ConsoleContext,
    heard: deque[Envelope],
    listener: socket.socket,
    secrets: tuple[str, str],
    closing: threading.Event,
    watched: threading.Event,
) -> None:
    """Serve until `closing` is set. `watched` is set for as long as a page is open."""
    config = uvicorn.Config(
        AccessGuard(app, listener.getsockname()[1], *secrets),
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    controls, server, pages = Controls(context, heard), uvicorn.Server(config), list[ConsolePage]()

    async def index() -> None:
        controls.catch_up()
        pages.append(ConsolePage(controls))

    async def serve() -> None:
        _start_nicegui()
        ui.page("/")(index)
        serving, beat = asyncio.create_task(server.serve([listener])), 0
        while not (closing.is_set() or serving.done()):
            await asyncio.sleep(_BEAT_S)
            pages[:] = [page for page in pages if not page.client.is_deleted]
            shown = [page for page in pages if page.client.has_socket_connection]
            (watched.set if shown else watched.clear)()
            if (beat := beat + 1) % _BEATS_A_DRAWING == 0:
                controls.catch_up()
                for page in shown:
                    page.draw()
        controls.catch_up()
        farewells = [
            page.freeze(_FAREWELL_S) for page in pages if page.client.has_socket_connection
        ]
        await asyncio.gather(*farewells, return_exceptions=True)
        server.should_exit = True
        await serving
        await _stop_nicegui()

    with _ONE_AT_A_TIME:
        asyncio.run(serve())


def _start_nicegui() -> None:
    """Unlike `ui.run` and `ui.run_with`, this starts no pool of processes, and works twice."""
    app.config.add_run_config(
        reload=False,
        title="cyborg",
        viewport="width=device-width, initial-scale=1",
        favicon="data:,",
        dark=False,
        language="en-US",
        binding_refresh_interval=None,
        reconnect_timeout=3.0,
        message_history_length=0,
        tailwind=False,
        unocss=None,
        prod_js=True,
        show_welcome_message=False,
        markdown=False,
    )
    core.loop = asyncio.get_running_loop()
    app.start()


async def _stop_nicegui() -> None:
    for client in list(Client.instances.values()):
        client.delete()
    await app.stop()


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
