"""When a seat's window has the screen and the pointer, and when the operator has."""

import pytest

from cyborg.experiment.display import Display
from cyborg.experiment.screens import Focus, InputDevice, Key, Renderer
from cyborg.record.messages.conductor import End, Page, Start, State
from cyborg.record.messages.room import Alarm
from tests.support import of_kind, protocol_with

PREVIEW = Page(step=0, page="preview", target="t", scenes=("s",))
START = Start(step=1, trial=1, block="1", scene="s", target="t", at=9)
PAUSED = Page(step=2, page="paused")


class Desktop(Renderer, InputDevice):
    def __init__(self, shared=True, fullscreen=True):
        self.on_operators_desktop, self.fullscreen = shared, fullscreen
        self.covered, self.confined, self.inputs = True, False, []
        self.display = Display(protocol_with(), "a", 1, self, self)

    def show(self, screen, now):
        self.screen = screen
        return now

    def hide(self):
        self.covered = False

    def bring_forward(self):
        self.covered = True

    def confine_pointer(self, confined):
        self.confined = confined

    def poll(self, now):
        inputs, self.inputs = self.inputs, []
        return inputs

    def after(self, *events):
        self.alarms = []
        for event in events:
            if isinstance(event, Key | Focus):
                self.inputs.append(event)
            else:
                self.display.handle(event, 0)
            self.alarms += of_kind(self.display.tick(0), Alarm)
        return self.covered, self.confined


def state(phase):
    return State(phase=phase, step=0, closed_trials=0, waiting_for=())


def test_the_console_is_uncovered_before_the_start_and_after_the_end():
    desktop = Desktop()
    assert desktop.after(state("starting")) == (False, False)
    assert desktop.after(PREVIEW) == (True, True)
    assert desktop.after(End(status="complete")) == (False, False)


def test_a_participant_with_a_desktop_of_their_own_never_sees_it():
    assert Desktop(shared=False).after() == (True, False)


def test_a_pause_frees_the_pointer_and_c_then_shows_the_console():
    desktop = Desktop()
    assert desktop.after(PREVIEW, START, Key("c")) == (True, True)
    assert desktop.after(state("pausing"), Key("c")) == (True, True)
    assert desktop.after(PAUSED) == (True, False)
    assert "C shows the console" in desktop.screen.footer
    assert desktop.after(Key("c")) == (False, False)
    assert desktop.after(START.model_copy(update={"step": 3})) == (True, True)


def test_a_pause_that_is_called_off_on_a_page_brings_the_page_back():
    desktop = Desktop()
    assert desktop.after(PREVIEW, state("pausing"), Key("c")) == (False, False)
    assert desktop.after(state("running")) == (True, True)


def test_a_dropped_seat_gives_the_desktop_back():
    dropped = START.model_copy(update={"absent": ("a",)})
    assert Desktop().after(PREVIEW, dropped, state("running")) == (False, False)


@pytest.mark.parametrize("end", [Focus(got=True), PAUSED])
def test_each_loss_of_the_focus_raises_an_alarm_that_ends_with_its_cause(end):
    desktop = Desktop()
    for _ in range(2):
        desktop.after(PREVIEW, Focus(got=True), Focus(got=False), end)
        assert [(each.seat, each.over) for each in desktop.alarms] == [("a", False), ("a", True)]


def test_the_focus_that_the_console_keeps_at_the_start_is_missed_only_in_a_trial():
    desktop = Desktop()
    desktop.after(Focus(got=False), PREVIEW)
    assert not desktop.alarms
    desktop.after(START)
    assert "lost the focus" in desktop.alarms[0].text


def test_a_small_window_for_trying_out_raises_no_alarm():
    desktop = Desktop(shared=False, fullscreen=False)
    desktop.after(PREVIEW, START, Focus(got=False))
    assert not desktop.alarms
