"""One open page: its parts, its dialogs, and what a click does."""

import json
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from nicegui import ui
from nicegui.events import GenericEventArguments

from cyborg.record.messages.room import MOST_NOTE_CHARACTERS
from cyborg.room.console.controls import Controls
from cyborg.room.console.view import View

_STYLE = (Path(__file__).parent / "web" / "console.css").read_text(encoding="utf-8")
_TRACES_EVERY_S = 0.5
_BROKEN = (
    '<div class="banner" role="alert"><p>This page is out of date: it could not be drawn (see '
    "logs/console.log). The session goes on; follow it in the terminal.</p></div>"
)
_WATCH = (
    "<script>document.addEventListener('visibilitychange', "
    "() => emitEvent('hidden', document.hidden)); navigator.serviceWorker.register('offline.js')"
    "</script>"
)
_FREEZE = (
    "window.socket.io.reconnection(false); window.socket.off('disconnect'); "
    "document.body.classList.add('closed'); Object.assign(sessionStorage, %s); true"
)


class Region(ui.element, component="web/region.js"):
    """Markup that is patched in place, so that a redraw costs no click, focus or scrolling."""

    def __init__(self, name: str, on_act: Callable[[GenericEventArguments], None]) -> None:
        super().__init__()
        self.classes(f"part-{name}").on("act", on_act)
        self.props["markup"] = ""

    def show(self, markup: str) -> None:
        if markup != self.props["markup"]:
            self.props["markup"] = markup


class NoteField(ui.element, component="web/note.js"):
    """Its subject follows the open tab, so that `withdraw` finds a note about a person."""


class ConsolePage:
    """The console in one browser tab."""

    def __init__(self, controls: Controls) -> None:
        self.client, self._controls = ui.context.client, controls
        self._tab, self._measure = "", "offset"
        self._seat: str | None = None
        self._in_lobby: bool | None = None
        self._hidden, self._traced_at = False, 0.0
        self._confirmed: Callable[[], None] | None = None
        self._regions: dict[str, Region] = {}
        self._actions: dict[str, Callable[..., None]] = {
            "tab": self._open,
            "measure": lambda name: setattr(self, "_measure", name),
            "command": controls.command,
            "abort": self._abort,
            "drop": self._drop,
            "take_back": controls.take_back,
            "mark": controls.mark,
            "unplug": controls.unplug,
            "blink": controls.blink,
            "dismiss": controls.dismiss,
        }
        ui.add_head_html(f"<style>{_STYLE}</style>{_WATCH}")
        ui.colors(primary="#0b5cad", negative="#b3261e")
        ui.on("hidden", lambda event: setattr(self, "_hidden", event.args is True))
        self._add("header", "alarms", "tabs")
        with ui.element().classes("panes"):
            with ui.element("section"):
                self._add("caps", "seat", "traces", "members", "scene")
            with ui.element("aside"):
                self._add("side", "log")
                self._note = NoteField().classes("note").on("note", self._say_note)
        seats = list(controls.context.folder.members)
        self._note.props.update(seats=seats, about="", most=MOST_NOTE_CHARACTERS)
        self._add_dialog()
        self.draw()

    def _add(self, *names: str) -> None:
        self._regions |= {name: Region(name, self._act) for name in names}

    def _add_dialog(self) -> None:
        with ui.dialog().props("transition-duration=0") as self._dialog, ui.card().classes("ask"):
            self._question, self._consequence = ui.label().classes("question"), ui.label()
            self._reason = ui.input("Why? This is the last thing that is recorded.").classes(
                "w-full"
            )
            with ui.row():
                ui.button("Cancel", on_click=self._dialog.close).props("outline no-caps")
                self._yes = ui.button(color="negative", on_click=self._confirm)
                self._yes.props("unelevated no-caps")

    def draw(self) -> None:
        try:
            self._draw()
        except Exception:
            logging.getLogger(__name__).exception("The page could not be drawn.")
            self._regions["alarms"].show(_BROKEN)

    def _draw(self) -> None:
        controls = self._controls
        if (in_lobby := controls.room.phase == "lobby") != self._in_lobby:
            self._in_lobby, seats = in_lobby, list(controls.context.folder.members)
            self._open(
                *("trials",) if not in_lobby else ("caps",) if seats[1:] else ("seat", *seats)
            )
        view = View(controls, self._tab, self._seat, self._measure)
        if (title := view.render("title").strip()) != self.client.title:
            with self.client:
                ui.page_title(title)
        if self._hidden:
            return
        tabs = {"caps": ["caps"], "seat": ["seat", "traces"], "trials": ["members", "scene"]}
        visible = ["header", "alarms", "tabs", "side", "log", *tabs[self._tab]]
        for name, region in self._regions.items():
            if name == "traces" and name in visible:
                if time.monotonic() - self._traced_at < _TRACES_EVERY_S:
                    continue
                self._traced_at = time.monotonic()
            region.show(view.render(name) if name in visible else "")

    async def freeze(self, timeout_s: float) -> None:
        """Show the final state, which stays, even through a reload, when the server has gone."""
        self._hidden, self._in_lobby = False, False
        self._open("trials")
        self._dialog.close()
        controls, report = self._controls, self._controls.context.folder.path / "report.html"
        controls.room.close()
        blind = controls.context.folder.protocol.blind  # the report names the conditions
        if not blind and report.exists() and report.stat().st_mtime > controls.opened:
            controls.report = report.read_text(encoding="utf-8")
        self.draw()
        end = f"<style>{_STYLE}</style>{self._regions['alarms'].props['markup']}"
        kept = json.dumps({"end": end, "report": controls.report})
        await self.client.run_javascript(_FREEZE % kept, timeout=timeout_s)

    def _act(self, event: GenericEventArguments) -> None:
        name, *arguments = json.loads(event.args)
        self._controls.catch_up()
        self._actions[name](*arguments)
        self._traced_at = 0.0
        self.draw()

    def _open(self, tab: str, seat: str | None = None) -> None:
        self._tab, self._seat = tab, seat
        self._note.props["about"] = seat or ""

    def _say_note(self, event: GenericEventArguments) -> None:
        self._controls.catch_up()
        if self._controls.room.ending:
            self._note.run_method("refuse", event.args["text"])
        else:
            self._controls.note(event.args["text"], event.args["seat"] or None)

    def _abort(self) -> None:
        consequence = "Nothing has been shown yet."
        if self._controls.room.step is not None:
            consequence = "All closed trials are kept. You can continue later with cyborg resume."
        if self._controls.room.phase in ("running", "pausing"):
            consequence = (
                "A trial that is under way is lost for everyone, and its scene is not shown again; "
                f"pause first to lose none. {consequence}"
            )

        def abort() -> None:
            if reason := (self._reason.value or "").strip():
                self._controls.note(reason, None)
            self._controls.command("abort")

        self._ask("Abort the session?", consequence, "Abort", abort)
        self._reason.visible = True

    def _drop(self, seat: str, part: Literal["seat", "eeg"]) -> None:
        who = f"{self._controls.context.folder.members[seat].participant} at {seat}"
        question = f"Go on without {who}?"
        consequence = "After this trial, they see no more scenes, and their EEG is not recorded."
        if part == "eeg":
            question = f"Go on without the EEG of {who}?"
            consequence = "From the next trial on, they vote with a neutral confidence."
        consequence += " You can take this back on the seat's tab."
        self._ask(question, consequence, "Go on without", lambda: self._controls.drop(seat, part))

    def _ask(self, question: str, consequence: str, yes: str, then: Callable[[], None]) -> None:
        self._question.text, self._consequence.text, self._yes.text = question, consequence, yes
        self._confirmed, self._reason.visible = then, False
        self._dialog.open()

    def _confirm(self) -> None:
        then, self._confirmed = self._confirmed, None
        self._dialog.close()
        self._controls.catch_up()
        if then:
            then()
