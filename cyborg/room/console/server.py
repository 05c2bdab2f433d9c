"""The console as a session sees it: an address, an ear, and a way to close it."""

import logging
import secrets
import select
import socket
import threading
from collections import deque

from cyborg.record.messages.envelope import Envelope
from cyborg.room.console.context import ConsoleContext
from cyborg.storage.logs import RoleLog

_CLOSING_S = 3.0
_LOGGERS = ("cyborg.room.console", "nicegui", "uvicorn", "engineio", "socketio", "asyncio")


class Console:
    """Serves the page from a thread of its own. A process can serve one console at a time."""

    def __init__(self, context: ConsoleContext) -> None:
        self._context = context
        self._socket = socket.create_server(("127.0.0.1", 0))
        self._secrets = token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        origin = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.url = f"{origin}/{token}/"
        self.launch_url = f"{origin}/{ticket}/"
        """Leads to `url`, once. It is for a browser's command line, which other users can read."""
        self._heard: deque[Envelope] = deque()
        self._closing, self._watched = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="console", daemon=True)
        self._thread.start()

    def hear(self, envelope: Envelope) -> None:
        if self._thread.is_alive():
            self._heard.append(envelope)

    def close(self) -> None:
        """Leave the final state on every open page, and stop."""
        self._closing.set()
        if self._watched.is_set():
            self._thread.join(_CLOSING_S)

    def _run(self) -> None:
        with self._socket:
            # The web server takes a second of CPU to load, which a session that nobody watches
            # is spared. The first caller waits in the socket's queue meanwhile.
            while not select.select([self._socket], [], [], 0.25)[0]:
                if self._closing.is_set():
                    return
            log = RoleLog(self._context.folder, "console", self._context.say)
            for logger in map(logging.getLogger, _LOGGERS):
                logger.handlers, logger.propagate = [log], False
            try:
                from cyborg.room.console.hosting import host

                host(
                    self._context,
                    self._heard,
                    self._socket,
                    self._secrets,
                    self._closing,
                    self._watched,
                )
            except Exception:
                logging.getLogger(__name__).exception("The console has stopped.")
