import logging
import threading

import pytest

from cyborg.protocol.rig import Rig, Seat
from cyborg.storage.folder import Member, SessionFolder, SessionInfo
from cyborg.storage.logs import logged
from cyborg.util.threads import keep_running
from tests.support import protocol_with, wait_for

LOG = logging.getLogger("cyborg.test")


@pytest.fixture
def folder(tmp_path):
    member = Member(participant="P01", seat="left", simulated=True, window=False)
    info = SessionInfo(
        id="1", data="simulated", clock="live", members=(member,), order_row=0, protocol_seed=0,
        simulation_seed=0, started="", software={},
    )  # fmt: skip
    return SessionFolder(tmp_path, info, protocol_with(), Rig(seats=(Seat(name="left", eeg=None),)))


def test_an_error_that_ends_a_thread_is_logged_without_a_code_and_raises_an_alarm(folder):
    alarms, file = [], folder.path / "p01_P012" / "sub-P01.xdf"
    with logged(folder, "recorder", alarms.append):
        (thread := threading.Thread(target=file.read_bytes)).start()
        thread.join()
    text = folder.log("recorder").read_text()
    assert "Traceback" in text and "left_P012" in text and "sub-left.xdf" in text
    (alarm,) = alarms
    assert "FileNotFoundError" in alarm.text and "logs/recorder.log" in alarm.text


def test_work_that_must_go_on_begins_anew_after_an_error(folder):
    alarms, divisors, results = [], [1, 0], []
    with logged(folder, "display-left", alarms.append):
        keep_running(lambda: results.append(1 / divisors.pop()))
        assert wait_for(lambda: results) == [1]
    assert [alarm.seat for alarm in alarms] == ["left"]


def test_a_trouble_that_keeps_coming_is_told_once_and_a_closed_browser_is_no_alarm(folder):
    alarms = []
    with logged(folder, "fusion", alarms.append):
        for _ in range(1000):
            LOG.error("Again.", exc_info=KeyError())
        LOG.error("Gone.", exc_info=ConnectionResetError())
    LOG.warning("Afterwards.")
    text = folder.log("fusion").read_text()
    assert (text.count("Again."), text.count("Gone."), len(alarms)) == (1, 1, 1)
    assert "Afterwards." not in text
