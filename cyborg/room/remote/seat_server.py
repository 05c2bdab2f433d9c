"""Hands the seats' own PCs their protocol and stimuli, and notices when one falls silent.

A seat calls twice a second. Only the hosts that the rig names for a seat are answered.
"""

import logging
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from pydantic import BaseModel, Field

from cyborg.protocol.firewall import firewall_advice
from cyborg.record.messages import roles
from cyborg.room.preflight.checks import PC, Finding
from cyborg.runtime.child_process import Ticket
from cyborg.runtime.fingerprint import software
from cyborg.runtime.roster import Roster
from cyborg.storage import logs
from cyborg.storage.folder import SessionFolder, SessionInfo
from cyborg.util.errors import refusal
from cyborg.util.hashing import file_hash

CALL_EVERY_S = 0.5
_SILENT_S = 5.0
_LINK_WITHIN_S = 90.0
_FAREWELL_S = 3.0
LOG_CHARACTERS = 4000
_MOST_CALL_BYTES = 50_000
_log = logging.getLogger(__name__)


class Call(BaseModel):
    """What a seat tells the operator's PC twice a second."""

    seat: str
    software: str
    run: str | None = None
    """The run whose files the seat holds."""
    start: int | None = None
    """Of its display, if that is running."""
    trouble: str | None = Field(None, max_length=2000)
    log: str = Field("", max_length=LOG_CHARACTERS)
    """What its display has logged since the last call. The seat's PC keeps no file."""


class Offer(BaseModel):
    """The files that a seat must fetch."""

    info: SessionInfo
    files: dict[str, str]
    """Each file's SHA-256, by its path inside the folder."""


class Reply(BaseModel):
    """The answer to a call."""

    run: str
    refusal: str | None = None
    offer: Offer | None = None
    ticket: Ticket | None = None
    """Start a display with this, instead of any that is running."""
    ending: bool | None = None
    """Set at the run's end: whether the session is complete."""


@dataclass
class _Caller:
    addresses: set[str]
    start: int | None = None
    called_at: float = 0.0
    started_at: float = 0.0
    told_end: bool = False


class SeatServer:
    """The HTTP server on the operator's PC that the seats' own PCs call."""

    def __init__(self, folder: SessionFolder, roster: Roster, clock: Callable[[], float]) -> None:
        self._folder, self._roster, self._clock = folder, roster, clock
        self._run = f"{folder.info.id}.{len(folder.info.resumed)}"
        self._hosts = {seat.name: seat.host for seat in folder.rig.seats if seat.host}
        self._callers: dict[str, _Caller] = {}
        self._lock = threading.Lock()
        self._server: ThreadingHTTPServer | None = None
        self._ending: bool | None = None
        self.findings: dict[str, Finding] = {}

    def open(self) -> None:
        rig = self._folder.rig
        for seat, host in self._hosts.items():
            try:
                self._callers[seat] = _Caller(set(socket.gethostbyname_ex(host)[2]))
            except OSError:
                raise refusal(f"{seat}: no PC is called {host}", self._folder.rig_file) from None
            self._await(seat)
        if self._hosts:
            try:
                self._server = _Server((rig.operator or "", rig.port), self)
            except OSError as error:
                message = f"seats cannot be served at {rig.operator}:{rig.port} ({error.strerror})"
                remedy = "operator must be this PC's address, and no other session may use the port"
                raise refusal(f"{message}; {remedy}", self._folder.rig_file) from None
            threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()

    def close(self, complete: bool) -> None:
        if self._server:
            self._ending, give_up_at = complete, self._clock() + _FAREWELL_S
            callers = self._callers.values()
            while self._clock() < give_up_at and any(c.start and not c.told_end for c in callers):
                time.sleep(0.05)
            self._server.shutdown()
            self._server.server_close()

    def poll(self, awake_since: float) -> None:
        with self._lock:
            for seat, caller in self._callers.items():
                if caller.start and self._clock() - max(caller.called_at, awake_since) > _SILENT_S:
                    self._lose(
                        seat, "Its PC does not answer: check that, its cable and `cyborg seat`"
                    )
                    self._await(seat)

    def answer(self, call: Call, address: str) -> Reply:
        caller = self._callers.get(call.seat)
        if caller is None or address not in caller.addresses:
            return Reply(
                run=self._run, refusal=f"the operator's rig has no {call.seat} at {address}"
            )
        if call.software != software():
            text = f"it runs cyborg {call.software} and the operator {software()}; install the same"
            self.findings[call.seat] = ("software", "failed", text)
            return Reply(run=self._run, refusal=text)
        if call.log and call.run == self._run:
            logs.append(self._folder, roles.display(call.seat), call.log)
        with self._lock:
            caller.called_at, caller.told_end = self._clock(), self._ending is not None
            if caller.told_end:
                return Reply(run=self._run, ending=self._ending)
            if call.run != self._run and call.trouble:
                self.findings[call.seat] = ("files", "failed", call.trouble)
                return Reply(run=self._run)
            if call.run != self._run:
                self.findings[call.seat] = ("files", "pending", "Sending protocol and stimuli.")
                return Reply(run=self._run, offer=self._offer)
            return Reply(run=self._run, ticket=self._ticket(call, caller))

    def file(self, name: str, address: str) -> Path | None:
        known = any(address in caller.addresses for caller in self._callers.values())
        return self._folder.path / name if known and name in self._offer.files else None

    def _ticket(self, call: Call, caller: _Caller) -> Ticket | None:
        seat, now = call.seat, self._clock()
        if caller.start and call.start == caller.start:
            if now - caller.started_at > _LINK_WITHIN_S:
                advice = firewall_advice("either PC")
                text = f"It has the files, but its messages do not arrive. The {advice}."
                self.findings[seat] = ("display", "failed", text)
            return None
        if caller.start:
            self._lose(seat, call.trouble or "It restarts by itself")
        if call.trouble:
            self.findings[seat] = ("display", "failed", call.trouble)
            return None
        ticket = self._roster.ticket(roles.display(seat), remote=True)
        caller.start, caller.started_at = ticket.start, now
        self.findings[seat] = ("display", "pending", "Opening its window, and comparing clocks.")
        return ticket

    def _lose(self, seat: str, why: str) -> None:
        self._callers[seat].start = None
        self._roster.down(roles.display(seat), f"{why}. Wait for it, or go on without this seat.")

    def _await(self, seat: str) -> None:
        text = (
            f"Start `cyborg seat {seat}` on {self._hosts[seat]}. If that is running, the "
            f"{firewall_advice('this PC', self._folder.rig.port)}."
        )
        self.findings[seat] = (PC, "pending", text)

    @cached_property
    def _offer(self) -> Offer:
        """No label and no participant's code leaves this PC."""
        folder = self._folder
        hidden: dict[str, object] = {"reason": None, "study_file": None}
        for name in ("members", "teammates"):
            hidden[name] = tuple(
                each.model_copy(update={"participant": each.seat.replace(" ", "-")})
                for each in getattr(folder.info, name)
            )
        paths = (folder.path / "protocol.yaml", folder.path / "rig.yaml", *folder.images.values())
        files = {path.relative_to(folder.path).as_posix(): file_hash(path) for path in paths}
        return Offer(info=folder.info.model_copy(update=hidden), files=files)


class _Server(ThreadingHTTPServer):
    def __init__(self, address: tuple[str, int], seat_server: SeatServer) -> None:
        self.seat_server = seat_server
        super().__init__(address, _Handler)

    def handle_error(self, request: object, client_address: object) -> None:
        if isinstance(error := sys.exception(), ConnectionError | TimeoutError):
            _log.warning("A seat hung up in mid-call: %s", error)  # its silence raises the alarm
        else:
            _log.exception("A seat's call could not be answered.")


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 30

    def do_POST(self) -> None:
        call = None
        with suppress(ValueError):
            size = int(self.headers.get("Content-Length", ""))
            if 0 < size <= _MOST_CALL_BYTES:
                call = Call.model_validate_json(self.rfile.read(size))
        if call is None:
            _log.warning("What came to the seats' port was no call of a seat.")
            return self.send_error(HTTPStatus.BAD_REQUEST)
        reply = self.server.seat_server.answer(call, self.client_address[0])
        return self._send(reply.model_dump_json().encode())

    def do_GET(self) -> None:
        path = self.server.seat_server.file(self.path.removeprefix("/"), self.client_address[0])
        return self._send(path.read_bytes()) if path else self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, content: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        """The terminal is the operator's."""
