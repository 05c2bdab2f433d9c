"""Trigger codes, on a pseudo-terminal."""

import os
import select
from contextlib import closing

import pytest

from cyborg.experiment.triggers import Triggered, TriggerPort
from cyborg.protocol.rig import Triggers
from cyborg.record.messages.core import Core
from cyborg.record.messages.room import Alarm
from cyborg.record.messages.seat import Done, Response, Shown
from cyborg.util.errors import InputError
from tests.support import of_kind, wait_for

pytestmark = pytest.mark.skipif(not hasattr(os, "openpty"), reason="there is no pseudo-terminal")
SHOWN = Shown(seat="a", trial=1, time=0)


class Box:
    def __init__(self, link):
        self.link, self.triggers = link, Triggers(port=str(link), scene=10)
        self.plug()

    def plug(self):
        self.ends = os.openpty()
        self.link.symlink_to(os.ttyname(self.ends[1]))

    def unplug(self):
        self.link.unlink()
        for end in self.ends:
            os.close(end)

    def read(self, count):
        got = b""
        while len(got) < count and select.select(self.ends[:1], [], [], 10)[0]:
            got += os.read(self.ends[0], count - len(got))
        return list(got)


class Echo(Core):
    def handle(self, event, now):
        return [event]


@pytest.fixture
def box(tmp_path):
    yield (box := Box(tmp_path / "port"))
    box.unplug()


def click(present):
    return Response(seat="a", trial=1, time=0, present=present, rt_ms=1)


def test_each_scene_and_click_sends_its_code_and_then_a_zero(box):
    with closing(Triggered(Echo(), box.triggers)) as core:
        assert box.read(1) == [0]
        for event, code in ((SHOWN, 10), (click(True), 2), (click(False), 4)):
            for silent in (click(None), Done(seat="a", step=1)):
                assert core.handle(silent, 0) == [silent]
            assert core.handle(event, 0) == [event]
            assert box.read(2) == [code, 0]


def test_all_that_a_core_has_is_passed_through(box):
    names = [name for name in vars(Core) if not name.startswith("_")]
    methods, called = [name for name in names if callable(getattr(Core, name))], []
    spies = {name: lambda *_, name=name: called.append(name) or [SHOWN] for name in methods}
    flags = {name: object() for name in names if name not in methods}
    core = Triggered(type("Spy", (Core,), spies | flags)(), box.triggers)
    assert {name: getattr(core, name) for name in flags} == flags
    for name in sorted(methods, key="close".__eq__):
        getattr(core, name)(*[None] * (getattr(Core, name).__code__.co_argcount - 1))
    assert sorted(called) == sorted(methods)
    assert [code for code in box.read(5) if code][:1] == [10]


def test_an_unplugged_box_raises_an_alarm_and_is_taken_up_again(box):
    with closing(Triggered(Echo(), box.triggers)) as core:
        box.unplug()
        (alarm,) = wait_for(lambda: of_kind(core.handle(SHOWN, 0), Alarm))
        assert (alarm.seat, alarm.over) == ("a", False) and str(box.link) in alarm.text
        assert core.handle(SHOWN, 0) == [SHOWN]
        box.plug()
        (over,) = wait_for(lambda: core.tick(0))
        assert (over.about, over.over) == (alarm.about, True)
        core.handle(click(True), 0)
        assert box.read(3) == [0, 2, 0]


def test_a_box_that_takes_no_more_holds_nothing_up(box):
    import termios

    with closing(Triggered(Echo(), box.triggers)) as core:
        termios.tcflow(box.ends[1], termios.TCOOFF)
        assert core.handle(SHOWN, 0) == [SHOWN]
        assert "has failed" in wait_for(lambda: core.tick(0))[0].text


def test_a_port_that_cannot_be_opened_is_refused_with_the_cause(box, tmp_path):
    (tmp_path / "notes").write_text("kept")
    causes = {"gone": "no such port", "port": "another program", "notes": "check triggers.port"}
    with closing(TriggerPort(box.triggers)):
        for name, cause in causes.items():
            with pytest.raises(InputError, match=f"{name} cannot be opened: .*{cause}"):
                Triggered(Echo(), Triggers(port=str(tmp_path / name)))
    assert (tmp_path / "notes").read_text() == "kept"
