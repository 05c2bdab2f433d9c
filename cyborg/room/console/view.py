"""The markup of each part of the page. Every text passes through an escaping template."""

import shutil
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from jinja2 import Environment, PackageLoader, StrictUndefined

from cyborg.decoding.health import blinks
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.conductor import Page, Start
from cyborg.record.messages.roles import is_display, seat_of
from cyborg.record.messages.room import Check
from cyborg.room.console import drawing
from cyborg.room.console.alarms import banners
from cyborg.room.console.controls import Controls
from cyborg.room.console.progress import LogLine
from cyborg.room.console.trials import RECENT
from cyborg.util.words import counted, first_few

_TEMPLATES = Environment(
    loader=PackageLoader("cyborg.room.console", "web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"act": drawing.act, "drawing": drawing, "blinks": blinks, "RECENT": RECENT}
_LOG_LINES = 60
_CLICKED_PAGES = {
    "form": "Form",
    "before_rest": "Before the rest",
    "after_rest": "After the rest",
    "debrief": "Debriefing",
    "instructions": "Instructions",
    "preview": "Target",
    "break": "Break",
    "return": "Target",
}


@dataclass(frozen=True)
class Status:
    """A seat in a few words. `level` is a check's, or "off"."""

    level: str
    text: str


class View:
    """One look at the room."""

    def __init__(self, controls: Controls, tab: str, seat: str | None, measure: str) -> None:
        self.controls, self.room, self.folder = controls, controls.room, controls.context.folder
        self.tab, self.seat, self.measure = tab, seat, measure
        self.now = controls.context.now()
        self.caps = {} if self.room.ending else controls.caps.look()
        self.checks = controls.checks()
        self.so_far = controls.trials.so_far()
        self.words = self.folder.protocol.answer_words
        self.banners = banners(self.room, self.now)

    def render(self, part: str) -> str:
        return _TEMPLATES.get_template(f"{part}.html").render(vars(self), view=self)

    def status(self, seat: str) -> Status:
        room, cap = self.room, self.caps.get(seat)
        if (seat, "seat") in room.state.dropped:
            return Status("off", "dropped")
        with_eeg = seat in self.folder.eeg_seats and (seat, "eeg") not in room.state.dropped
        checks = [c for c in self.checks if c.seat == seat and room.phase == "lobby"]
        if with_eeg and cap and cap.silent_s is not None:
            return Status("failed", f"no EEG for {cap.silent_s:.0f} s")
        if any(banner.seat == seat and banner.grave for banner in self.banners):
            return Status("failed", "alarm")
        if checks and checks[0].level in ("failed", "pending"):
            return Status(checks[0].level, f"{checks[0].name} {checks[0].level}")
        if not with_eeg:
            return Status("off", "EEG dropped" if seat in self.folder.eeg_seats else "no EEG")
        if cap is None or cap.reading is None:
            return Status("off", "") if room.ending else Status("pending", "no EEG yet")
        if count := len(cap.troubles(self.controls.bad(seat))):
            return Status("warning", counted(count, "electrode"))
        if checks and checks[0].level == "warning":
            return Status("warning", checks[0].name)
        if any(banner.seat == seat for banner in self.banners):
            return Status("warning", "alarm")
        bad = len(self.controls.bad(seat))
        return Status("ok", f"good, {bad} marked bad" if bad else "good")

    @property
    def unpassed(self) -> list[Check]:
        """What ten seats have in common is said once."""
        seats = defaultdict(list)
        for check in self.checks:
            if check.level != "ok":
                seats[check.model_copy(update={"seat": None})].append(check.seat or "")
        return [check.model_copy(update={"seat": first_few(at, 3)}) for check, at in seats.items()]

    @cached_property
    def activity(self) -> str:
        """What the room is doing or waiting for."""
        room, step = self.room, self.room.step
        if room.phase == "lobby":
            failed = sum(check.level == "failed" for check in self.checks)
            if self.controls.may("start"):
                return "Ready: press Start"
            return f"Mend {counted(failed, 'failed check')}" if failed else "Checking"
        if room.waiting_for:
            return f"Waiting for {first_few([_plainly(role) for role in room.waiting_for], 3)}"
        if room.phase == "pausing":
            return "Once this trial or page is over"
        if room.phase == "running" and isinstance(step, Page) and step.page in _CLICKED_PAGES:
            here = [s for s in self.folder.members if (s, "seat") not in room.state.dropped]
            slow = [seat for seat in here if seat not in room.done]
            name = _CLICKED_PAGES[step.page]
            name = "Next block" if name == "Target" and not step.target else name
            verb = "finish" if step.page == "form" else "click"
            return name + (f": waiting for {first_few(slow, 3)} to {verb}" if slow else "")
        if room.phase == "running" and isinstance(step, Page) and step.page == "resting":
            return "Rest: please keep quiet"
        return self.place

    @property
    def awaited(self) -> str:
        """The step at which an open trial stands."""
        start = self.room.step
        if not isinstance(start, Start) or self.room.ending:
            return ""
        trial = self.room.state.trial(start.trial)
        if trial.final or trial.settled:
            return ""
        if trial.second.advice:
            slow = [seat for seat in trial.second.asked if seat not in trial.second.responses]
            return f"Waiting for {first_few(slow, 3)} to answer again" if slow else "Deciding"
        if trial.first.decision:
            return "Advice is due"
        if not trial.shown:
            line = self.folder.protocol.under(start.condition).timeline()
            if line.advice(1) and not trial.first.advice:
                return "Waiting for the machine's advice"
            return "Advice" if trial.first.advised else "Before the scene"
        slow = [
            s for s in self.folder.members if trial.took_part(s) and s not in trial.first.responses
        ]
        return f"Waiting for {first_few(slow, 3)} to answer" if slow else "Ratings and confidences"

    @property
    def place(self) -> str:
        trial, blocks = self.room.shown, self.folder.schedule.blocks
        if trial is None:
            return ""
        kind = [block for block in blocks if block.practice == is_practice(trial)]
        number, block = next((n, b) for n, b in enumerate(kind, 1) if trial in b.trials)
        count = max(number, sum(not each.spare for each in kind))
        name = f"{'Practice' if block.practice else 'Block'} {number} of {count}"
        return name + (
            f", {block.condition}" if block.condition and not self.folder.protocol.blind else ""
        )

    @property
    def progress(self) -> tuple[int, int]:
        """Trials that are over, and all of them, without practice."""
        numbers = [n for n in self.folder.schedule.items if not is_practice(n)]
        return sum(self.room.state.trial(n).settled for n in numbers), len(numbers)

    @property
    def free_gb(self) -> float | None:
        try:
            return shutil.disk_usage(self.folder.path).free / 1e9
        except OSError:
            return None

    def pictures(self) -> tuple[drawing.Picture | None, dict[str, drawing.Picture]]:
        """Return the scene on show, and by column its target and further pictures, if any."""
        if (start := self.room.state.trial(self.room.shown).start) is None:
            return None, {}
        images, keys = self.folder.images, {"target": start.target} | start.images
        others = {name: it for name in keys if (it := drawing.picture(images.get(keys[name])))}
        return drawing.picture(images.get(start.scene)), others

    @property
    def log(self) -> list[LogLine]:
        """Newest first. However much else happens, no note is pushed out."""
        entries = enumerate(reversed(self.room.log))
        return [entry for age, entry in entries if age < _LOG_LINES or entry.kind == "note"]

    def clock(self, sent: float) -> str:
        """Return the time of day of a message."""
        return time.strftime("%H:%M:%S", time.localtime(self.controls.epoch_s + sent))


def _plainly(role: str) -> str:
    if (seat := seat_of(role)) is None:
        return f"the {role}"
    return f"{seat}'s {'display' if is_display(role) else 'EEG'}"
