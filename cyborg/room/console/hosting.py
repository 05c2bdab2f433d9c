"""Runs NiceGUI as a guest in the operator's process."""

import asyncio
import socket
import threading
from collections import deque
from pathlib import Path

from nicegui import Client, app, core, ui
from starlette.responses import FileResponse

from cyborg.record.messages.envelope import Envelope
from cyborg.room.access import guarded_server
from cyborg.room.console.context import ConsoleContext
from cyborg.room.console.controls import Controls
from cyborg.room.console.page import ConsolePage

_BEAT_S, _BEATS_A_DRAWING = 0.1, 3
_FAREWELL_S = 2.0
_ONE_AT_A_TIME = threading.Lock()  # NiceGUI's state belongs to the process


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
    controls, server, pages = (
        Controls(context, heard),
        guarded_server(app, listener, secrets),
        list[ConsolePage](),
    )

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
