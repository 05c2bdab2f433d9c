"""`cyborg timing`, through real LSL and a real window; and what the decoder does with its lags."""

import ctypes
import ctypes.util
import os
import re
import secrets
import select
import subprocess
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from cyborg.analysis.continuous.trigger_lags import Lags
from cyborg.cli.timing import timing
from cyborg.decoding.preprocessing.binding import bind_all
from cyborg.decoding.preprocessing.epochs import Epocher
from cyborg.protocol.engines import Decoder
from cyborg.protocol.loading import load
from cyborg.protocol.rig import Rig, Seat
from cyborg.record.messages.eeg import StreamDescription
from cyborg.room.timing.lags import Timing
from cyborg.runtime.streams.network import now
from cyborg.runtime.streams.outlet import Outlet
from tests.support import cyborg, finish, read_until, start, wait_for, write_yaml

SITES = ("Fp1", "Fp2", "Cz", "Pz")
CAP = {"cap": "custom", "channels": dict(zip(SITES, SITES, strict=True)), "earlobes": []}
RATE, MONITOR_S, AMPLIFIER_S = 1000, 0.15, 0.07


def describe(name):
    return StreamDescription(name, "pc", RATE, (*SITES, "Trig1", "AUX1"), ("microvolts",) * 6)


@contextmanager
def pixel_at_the_middle(display):
    """Yield a function that asks the X server whether it is white."""
    x11, pointer = ctypes.CDLL(ctypes.util.find_library("X11")), ctypes.c_void_p
    x11.XOpenDisplay.restype = x11.XGetImage.restype = x11.XDefaultRootWindow.restype = pointer
    screen = pointer(x11.XOpenDisplay(display.encode()))
    root = pointer(x11.XDefaultRootWindow(screen))

    def is_white():
        image = pointer(x11.XGetImage(screen, root, 640, 360, 1, 1, ctypes.c_ulong(0xFFFFFF), 2))
        value = x11.XGetPixel(image, 0, 0)
        x11.XDestroyImage(image)
        return value & 0xFFFFFF == 0xFFFFFF

    yield is_white
    x11.XCloseDisplay(screen)


@pytest.fixture
def lab(x_display, network, tmp_path):
    """An amplifier that knows nothing of the command's own stamps: its photodiode looks at the X
    screen, and its trigger input at the serial port. Yields the rig, and whether it sees white."""
    name, (box, port), over = f"Amp{secrets.token_hex(3)}", os.openpty(), threading.Event()
    outlet, seen = Outlet(network, describe(name)), [(0.0, False, 0)]

    def sample():
        began, sent = now(), 0
        with pixel_at_the_middle(x_display) as is_white:
            while not over.is_set():
                code = os.read(box, 1)[0] if select.select([box], [], [], 0.002)[0] else seen[-1][2]
                if (state := (is_white(), code)) != seen[-1][1:]:
                    seen.append((now(), *state))
                if len(times := began + np.arange(sent, int((now() - began) * RATE)) / RATE) > 20:
                    at, light, codes = np.array(seen).T
                    samples = np.zeros((len(times), 6), np.float32)
                    samples[:, 4] = codes[np.searchsorted(at, times) - 1]
                    samples[:, 5] = 9000 - 500 * light[np.searchsorted(at, times - MONITOR_S) - 1]
                    outlet.push(samples, times + AMPLIFIER_S)
                    sent += len(times)

    eeg = {"stream": name, "rate_hz": RATE, "photodiode": "AUX1", **CAP}
    seat = {"name": "a", "eeg": eeg, "triggers": {"port": os.ttyname(port)}}
    (sampler := threading.Thread(target=sample)).start()
    yield write_yaml(tmp_path / "rig.yaml", {"seats": [seat]}), lambda: seen[-1][1]
    over.set()
    sampler.join()
    os.close(box)
    os.close(port)


def test_a_photodiode_that_watches_the_screen_gives_its_known_lags(lab, x_display, tmp_path):
    (rig, sees_white), out = lab, tmp_path / "measured.yaml"
    before = rig.read_bytes()
    options = "--rehearsal", "--flashes", 10, "--most-spread-ms", 100, "--out", out
    command = start("timing", "--rig", rig, *options, display=x_display)
    read_until(command, "Fix the photodiode")
    wait_for(sees_white)
    click = ["xdotool", "mousemove", "100", "100", "click", "1"]
    subprocess.run(click, env=os.environ | {"DISPLAY": x_display}, check=True)
    finish(command)
    (seat,) = load(Rig, out).seats
    # Wide, since a busy machine delays this photodiode too. The exact lags are tested elsewhere.
    assert (seat.monitor.lag_ms, seat.eeg.lag_ms) == pytest.approx((150, 70), abs=30)
    assert rig.read_bytes() == before and "a rehearsal" in out.read_text().splitlines()[0]


def test_a_display_without_vertical_sync_is_refused(lab, x_display):
    output = cyborg("timing", "--rig", lab[0], display=x_display, status=2)
    assert "a: flips do not follow" in output and "lag_ms" not in lab[0].read_text()


def test_a_simulation_finds_its_own_lags_and_leaves_the_rig_alone(x_display, tmp_path):
    rig = write_yaml(tmp_path / "rig.yaml", {"seats": [{"name": "a", "eeg": {"lag_ms": 4, **CAP}}]})
    before = rig.read_bytes()
    output = cyborg("timing", "--rig", rig, "--simulate", "--flashes", 10, display=x_display)
    assert "only the sum" in output and "Nothing was stored" in output
    assert float(re.search(r"  lag_ms: (\S+)", output)[1]) == pytest.approx(23 + 6 - 4, abs=1.5)
    assert rig.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "choose among a, b with --seat"),
        (("--seat", "c"), "c lacks a photodiode"),
        (("--seat", "d"), "the seats are a, b, c"),
        (("--seat", "A", "--out", "rig.yaml"), "choose a new file"),
    ],
)
def test_the_seat_must_be_clear_and_no_file_is_overwritten(tmp_path, options, cause):
    seats = [{"name": name, "eeg": {"source_id": name, "photodiode": "AUX1"}} for name in "ab"]
    write_yaml(tmp_path / "rig.yaml", {"seats": [*seats, {"name": "c", "eeg": "none"}]})
    assert cause in cyborg("timing", "--rig", "rig.yaml", *options, cwd=tmp_path, status=2)


def test_a_real_measurement_is_stored_and_a_seat_s_own_pc_is_told_what_to_copy(
    tmp_path, monkeypatch, capsys
):
    """No virtual screen has vertical sync, so here the measurement alone is replaced."""
    found = Timing(Lags(40, 0, 29, 1, 31), Lags(40, 0, 6, 0.2, 7), 23, 6)
    monkeypatch.setattr("cyborg.room.timing.measure.measure", lambda *_: found)
    seat = {"name": "a", "host": "localhost", "eeg": {"photodiode": "AUX1"}}
    rig = write_yaml(tmp_path / "rig.yaml", {"operator": "localhost", "seats": [seat]})
    timing(rig)
    (seat,), output = load(Rig, rig).seats, capsys.readouterr().out
    assert (seat.monitor.lag_ms, seat.eeg.lag_ms) == (23, 6)
    assert "monitor:\n      lag_ms: 23\n" in output and "the operator's rig" in output


def test_the_decoder_moves_a_scene_by_both_lags_and_a_click_by_the_amplifier_s():
    samples = np.random.default_rng(0).normal(0, 20, (6 * RATE, 6)).astype(np.float32)

    def epoch(monitor_ms, eeg_ms, scene_at, click_at):
        eeg = {"rate_hz": RATE, "lag_ms": eeg_ms, **CAP}
        seat = Seat(name="a", monitor={"lag_ms": monitor_ms}, eeg=eeg)
        epocher = Epocher(bind_all([seat], [describe("BioSemi")])[0].montage, Decoder())
        epocher.scene(1, scene_at)
        epocher.click(1, click_at)
        return epocher.push(samples, 100 + np.arange(len(samples)) / RATE)[0].data

    corrected = epoch(23, 6, 102, 104)
    np.testing.assert_array_equal(corrected, epoch(0, 0, 102.029, 104.006))
    for wrong in ((102.023, 104.006), (102.029, 104.029), (102.029, 104)):
        assert not np.array_equal(corrected, epoch(0, 0, *wrong))
