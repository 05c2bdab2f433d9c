"""A participant's own PC: fetches the session from the operator's, and keeps its display alive."""

import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import requests

from cyborg.protocol.desktops import ignored_display
from cyborg.protocol.firewall import firewall_advice
from cyborg.protocol.rig import Rig
from cyborg.record.messages import roles
from cyborg.room.remote.seat_server import CALL_EVERY_S, LOG_CHARACTERS, Call, Offer, Reply
from cyborg.runtime.child_process import Child
from cyborg.runtime.fingerprint import software
from cyborg.runtime.processes import stop
from cyborg.storage.folder import INFO_FILE, SessionFolder
from cyborg.util.errors import Fault, InputError, refusal
from cyborg.util.hashing import file_hash

_PATIENCE_S = 4.0
_MOST_FAILURES, _STABLE_S = 4, 60.0
_FILE = re.compile(r"(protocol|rig)\.yaml|stimuli/(scenes|targets)/[0-9a-f]{16}(\.\w{1,8})?")


class RemoteSeat:
    """What `cyborg seat` runs: it calls the operator's PC, and starts the display when told to.

    With `simulated`, a stand-in answers; with `window`, there is one.
    """

    def __init__(
        self, name: str, rig: Rig, simulated: bool, window: bool, tell: Callable[[str], None]
    ) -> None:
        self._name, self._simulated, self._window, self._tell = name, simulated, window, tell
        self._operator, self._port = f"{rig.operator}:{rig.port}", rig.port
        self._http = requests.Session()
        self._http.trust_env = False  # a site's proxy knows nothing of the lab's network
        self._files = ExitStack()
        self._folder: SessionFolder | None = None
        self._run: str | None = None
        self._child: Child | None = None
        self._deaths: list[float] = []
        self._log_sent = 0

    def serve(self) -> None:
        """Return once a session is complete. After one that is not, wait for the next."""
        reached = True
        try:
            while True:
                try:
                    if self._follow(self._call()):
                        return
                    reached = True
                except (requests.RequestException, ValueError):
                    if reached:
                        self._tell(
                            f"Waiting for the operator at {self._operator}. If `cyborg run` is "
                            f"running there, the {firewall_advice('that PC', self._port)}."
                        )
                    reached = False
                time.sleep(CALL_EVERY_S)
        finally:
            self._leave()

    def _call(self, trouble: str | None = None) -> Reply:
        if self._child and self._child.dead:
            child, self._child = self._child, None
            self._deaths = [t for t in self._deaths if time.monotonic() - t < _STABLE_S]
            self._deaths.append(time.monotonic())
            if child.refusal or len(self._deaths) >= _MOST_FAILURES:
                self._give_up(child.last_words)
        start = self._child.start if self._child else None
        logged = self._unsent_log()
        call = Call(
            seat=self._name,
            software=software(),
            run=self._run,
            start=start,
            trouble=trouble,
            log=logged.decode(errors="replace"),
        )
        url = f"http://{self._operator}/"
        answer = self._http.post(url, call.model_dump_json(), timeout=_PATIENCE_S)
        self._log_sent += len(logged)
        return Reply.model_validate_json(answer.content)

    def _unsent_log(self) -> bytes:
        if (
            self._folder is None
            or not (log := self._folder.log(roles.display(self._name))).exists()
        ):
            return b""
        with log.open("rb") as file:
            file.seek(self._log_sent)
            return file.read(LOG_CHARACTERS)

    def _follow(self, reply: Reply) -> bool:
        if reply.refusal:
            raise refusal(f"{self._name}: {reply.refusal}")
        if reply.ending is not None:
            self._leave()
            return reply.ending
        if reply.offer:
            self._leave()
            self._folder, self._run = self._fetch(reply.offer), reply.run
        elif reply.ticket and self._folder:
            self._close_display()
            self._child = Child(self._folder, roles.display(self._name), reply.ticket)
        return False

    def _fetch(self, offer: Offer) -> SessionFolder:
        if self._simulated and offer.info.for_real:
            self._give_up("a stand-in cannot sit in a real session or a pilot; drop --simulate")
        path = Path(self._files.enter_context(tempfile.TemporaryDirectory(prefix="cyborg-seat-")))
        for name, expected in offer.files.items():
            if not _FILE.fullmatch(name):
                raise InputError(Fault(f"{self._operator} offers {name!r}, which no seat needs"))
            answer = self._http.get(f"http://{self._operator}/{name}", timeout=4 * _PATIENCE_S)
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(answer.content)
            if file_hash(path / name) != expected:
                self._give_up(f"{name} arrived with another hash than the operator's")
        own = {"simulated": self._simulated, "window": self._window}
        members = tuple(member.model_copy(update=own) for member in offer.info.members)
        info = offer.info.model_copy(update={"members": members})
        (path / INFO_FILE).write_text(info.model_dump_json(), encoding="utf-8")
        self._tell(f"{len(offer.files)} files received and verified, for {info.data} data.")
        folder = SessionFolder.open(path)
        for seat in (seat for seat in folder.rig.seats if seat.name == self._name):
            if self._window and (trouble := ignored_display(seat, sys.platform)):
                self._give_up(trouble)
        return folder

    def _give_up(self, trouble: str) -> None:
        """The operator is told too, who is in another room."""
        try:
            self._call(trouble[:2000])
        finally:
            raise refusal(trouble)

    def _close_display(self) -> None:
        stop([self._child.process] if self._child else [])
        self._child = None

    def _leave(self) -> None:
        self._close_display()
        self._files.close()
        self._folder = self._run = None
        self._log_sent = 0
