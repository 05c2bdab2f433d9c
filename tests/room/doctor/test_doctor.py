"""The real command, with and without a screen, and with probes that go wrong."""

import getpass
import json
import os
import re
import socket
import subprocess
from pathlib import Path

import psutil
import pytest
from PIL import ImageGrab

from cyborg.room.doctor.examination import examine
from cyborg.room.doctor.report import Scrubber, new_report, own_names, report_text
from cyborg.runtime.fingerprint import software
from tests.support import cyborg, finish, read_until, start, wait_for

pytestmark = pytest.mark.slow
LEFT, RIGHT, WHEEL_UP, WHEEL_DOWN = "1345"
UNHURRIED = "--seconds", 180  # other tests share the machine


def parts_of(report):
    return {part["name"]: part for part in json.loads(report)["parts"]}


def levels(report):
    return {f["name"]: f["level"] for part in parts_of(report).values() for f in part["findings"]}


def report_in(folder):
    return max(folder.glob("cyborg-doctor-*.json")).read_text(encoding="utf-8")


@pytest.mark.usefixtures("network")
def test_without_a_screen_the_rest_is_tried_and_only_a_report_is_left(tmp_path):
    home = tmp_path / "Jane Doe"
    home.mkdir()
    with new_report(home) as earlier:
        earlier.write("an earlier one")
    (home / "lsl_api.cfg").write_text("[lab]\nSessionID = janes\nKnownPeers = {192.0.2.7}\n")
    output, report = cyborg("doctor", *UNHURRIED, cwd=home), report_in(home)
    found, parts = levels(report), parts_of(report)
    assert (found["window"], found["mouse"]) == ("untried", "untried")
    assert {found[name] for name in ("clock", "disk", "permissions")} == {"ok"}
    assert {found[name] for name in ("sleep", "sync", "lsl", "models")} <= {"ok", "warning"}
    assert found["lsl_api.cfg"] == "warning" and "Its SessionID hides" in output
    assert json.loads(report)["cyborg"] == software()
    assert parts["system"]["figures"]["libraries"]["psutil"] == psutil.__version__
    assert min(parts["clock"]["figures"]["sleeps_of_1_ms"]) > 0.5
    assert len(parts["disk"]["figures"]["syncs_ms"]) == 20
    assert len(parts["lsl"]["figures"]["delays_ms"]) == 60
    for private in ("jane", "192.0.2.7", tmp_path.name, getpass.getuser(), socket.gethostname()):
        assert not re.search(rf"(?i)\b{re.escape(private)}", report)
    assert "/" not in report and "\\\\" not in report
    assert len(list(home.iterdir())) == 3
    assert Path(earlier.name).read_text() == "an earlier one"


def test_a_person_s_clicks_and_notches_are_found(tmp_path, x_display):
    def request():
        image = ImageGrab.grab(xdisplay=x_display).convert("L")
        return image.getextrema()[1] > 128 and image.tobytes()

    doctor, last = start("doctor", tmp_path, *UNHURRIED, display=x_display), None
    try:
        said = read_until(doctor, "refresh ")
        for button, times in ((LEFT, 1), (RIGHT, 1), (WHEEL_UP, 3), (WHEEL_DOWN, 3)):
            last = wait_for(lambda: (now := request()) != last and now)  # noqa: B023
            command = f"xdotool mousemove 600 300 click --repeat {times} {button}".split()
            subprocess.run(command, env=os.environ | {"DISPLAY": x_display}, check=True)
        finish(doctor, status=1)
    finally:
        doctor.kill()
    found, figures = levels(report_in(tmp_path)), parts_of(report_in(tmp_path))["window"]["figures"]
    assert [found[name] for name in ("window", "mouse", "wheel")] == ["ok"] * 3
    assert found["refresh"] == "failed" and "FAILED  refresh" in said  # Xvfb has none
    assert [upwards for _, _, upwards in figures["wheel_events"]] == [1, 1, 1, -1, -1, -1]
    assert figures["screens_px"] == [[1280, 720]] and "Mesa" in figures["gl_version"]
    assert len(figures["flips_ms"]) > 5 and max(figures["flips_with_rests_ms"]) >= 50


def test_it_ends_by_itself_when_nobody_clicks(tmp_path, x_display, monkeypatch):
    monkeypatch.setenv("DISPLAY", x_display)
    (part,) = examine(tmp_path, 0, print, {"cyborg.room.doctor.window": 0})
    assert part.took_s and (part.findings[-1].name, part.findings[-1].level) == ("mouse", "untried")


def test_a_screen_that_is_not_there_is_named(tmp_path, x_display, monkeypatch):
    monkeypatch.setenv("DISPLAY", x_display)
    ((finding,),) = (
        p.findings for p in examine(tmp_path, 3, print, {"cyborg.room.doctor.window": 0})
    )
    assert finding.level == "failed" and "but this PC has 1" in finding.error


@pytest.mark.parametrize(
    ("trouble", "said", "seconds"),
    [
        ("hang", "did not end in time", 16),
        ("crash", "crashed with status 3", 50),
        ("raise", "FileNotFoundError", 50),
    ],
)
def test_a_probe_that_goes_wrong_costs_only_its_own_rest(
    tmp_path, monkeypatch, trouble, said, seconds
):
    monkeypatch.setenv("TROUBLE", trouble)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    (home := tmp_path / "Jane Doe's study").mkdir()
    told, before = [], set(psutil.Process().children())
    parts = examine(
        home, 0, told.append, {"troubled": 0.5, "cyborg.room.doctor.system": 0}, seconds
    )
    report = report_text(parts, Scrubber(own_names()))
    assert levels(report)["troubled"] == "failed" and said in report
    assert levels(report).keys() >= {"before", "system"}
    assert parts_of(report)["troubled"]["figures"]["before"] == 1
    assert any("Jane Doe" in finding.error for finding in told) == (trouble != "hang")
    assert not any(word in report for word in ("Jane", "Doe", "study", tmp_path.name))
    assert set(psutil.Process().children()) == before and not list(home.iterdir())


def test_a_folder_that_cannot_be_written_is_a_finding(tmp_path):
    (tmp_path / "file").touch()  # which bars even root, as no permission does
    (part,) = examine(tmp_path / "file", 0, print, {"cyborg.room.doctor.permissions": 0})
    assert part.findings[0].level == "failed" and "of your own" in part.findings[0].text
    assert "this is no folder" in cyborg("doctor", tmp_path / "file", status=2)
