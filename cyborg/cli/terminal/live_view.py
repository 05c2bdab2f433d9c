"""Prints a session as it goes."""

from contextlib import suppress

from rich.progress import Progress
from rich.text import Text

from cyborg.record.messages.base import is_practice
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Broken, Page, Start, State
from cyborg.record.messages.room import Alarm, Gap
from cyborg.record.state.session import OPEN_EYES, SessionState, in_words
from cyborg.record.state.trial import ClosedTrial
from cyborg.storage.folder import SessionFolder

_LEGEND = (
    "Each member's vote and confidence; (n): the decoder is still learning, (x): dead EEG and "
    "(!): no EEG in time, each with the neutral weight."
)
_UNDECODED = {"untrained": "(n)", "dead_eeg": "(x)", "no_eeg": "(!)", "failed": "(!)"}
_COLOURS = {True: "green", False: "red", None: ""}
_VERDICTS = {True: "right", False: "wrong", None: ""}
_PHASES = {
    "pausing": "Pausing once this trial or page is over.",
    "paused": "Paused. Type r and Enter to resume.",
    "waiting": "The group waits.",
}


class LiveView:
    """Prints a running session's trials and events, and moves its progress bar."""

    def __init__(self, folder: SessionFolder, progress: Progress, every_trial: bool) -> None:
        self._folder, self._progress, self._every_trial = folder, progress, every_trial
        self._task = progress.add_task("", total=len(folder.schedule.items))
        self._numbers = list(folder.schedule.items)
        self._phase = "starting"
        self._printed: set[int] = set()

    def __call__(self, body: Body, state: SessionState) -> None:
        if self._every_trial and (number := getattr(body, "trial", None)) not in self._printed:
            self._print_trial(number, state)
        match body:
            case Start():
                self._progress.update(self._task, completed=self._numbers.index(body.trial))
            case Page() if self._every_trial:
                self.print(Text(_LEGEND, "dim") if body.step == 0 else None)
                self.print(_page_line(body))
            case State() if body.phase != self._phase:
                resumed = "Resumed." if self._phase in _PHASES else None
                self._phase = body.phase
                self.print(_PHASES.get(body.phase, resumed))
            case Gap() if self._folder.info.imported:
                pass  # a wireless amplifier has hundreds, which import sums up
            case Alarm() | Broken() | Gap():
                seat, over = getattr(body, "seat", None), getattr(body, "over", False)
                text = (f"{seat}: " if seat else "") + str(in_words(body))
                self.print(Text(text, "" if over else "bold red"))

    def print(self, line: Text | str | None) -> None:
        if line:
            with suppress(OSError):  # a terminal that has gone must not take the session with it
                self._progress.console.print(line, soft_wrap=True)

    def _print_trial(self, number: int | None, state: SessionState) -> None:
        """After a stall the senders catch up one by one, so a trial can close before its votes."""
        trial = None if number is None else state.closed_trial(number)
        if trial and trial.state.whole:
            self._printed.add(trial.number)
            self.print(self._line(trial))

    def _line(self, trial: ClosedTrial) -> Text:
        folder, counted, right = self._folder, trial.counted, trial.state.right
        line = Text("practice " if is_practice(trial.number) else f"trial {trial.number:<3}")

        yes, no = folder.protocol.answers or ("yes", "no")
        words, width = {True: yes, False: no, None: "-"}, max(len(yes), len(no))

        def add(name: str, vote: bool | None, detail: str, again: bool | None = None) -> None:
            line.append(f" | {name} ")
            line.append(f"{words[vote]:<{width}}", _COLOURS[right(vote)])
            line.append(f" {detail:<4}" if detail else "")
            if again is not None:
                line.append(f" then {words[again]:<{width}}", _COLOURS[right(again)])

        for seat, member in folder.voters.items():
            said = counted.confidences.get(seat)
            detail = "(!)" if seat in folder.eeg_seats and trial.state.uses_eeg(seat) else ""
            if said:
                detail = _UNDECODED.get(said.status, f"{said.weight:.2f}")
            add(
                member.participant,
                counted.vote(seat),
                detail,
                trial.state.counted(2).vote(seat),
            )
        for name in filter(trial.state.seats_machine, (m.name for m in folder.protocol.machines)):
            vote = counted.machines.get(name)
            add(name, counted.machine_vote(name), f"{vote.weight:.2f}" if vote else " ")
        add("group", trial.group_vote, _VERDICTS[right(trial.group_vote)])
        return line


def _page_line(page: Page) -> str | None:
    block = f"{'Practice' if page.practice else 'Block'} {page.block_number} of {page.block_count}"
    waits = {
        "instructions": "Instructions",
        "preview": block,
        "break": "Break",
        "return": "Going on",
        "before_rest": "Before the rest",
        "debrief": "Debriefing",
    }
    others = {
        "form": "A form: waiting for every seat to finish.",
        "resting": "Rest.",
        "after_rest": OPEN_EYES,
    }
    return (
        f"{waits[page.page]}: waiting for every seat's click."
        if page.page in waits
        else others.get(page.page)
    )
