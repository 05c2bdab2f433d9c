"""The real PsychoPy window, driven with xdotool through the real command."""

import json
import os
import re
import secrets
import subprocess
import sys

import numpy as np
import pylsl
import pytest
import pyxdf
from PIL import ImageGrab

from cyborg import open_session
from cyborg.stimuli.drawn import draw_set
from tests.support import (
    cyborg,
    finish,
    read_tsv,
    read_until,
    start,
    wait_for,
    write_protocol,
    write_yaml,
)

LEFT, MIDDLE, RIGHT, WHEEL_UP, WHEEL_DOWN = "12345"


class Participant:
    def __init__(self, display):
        self.display = display

    def do(self, *words):
        environment = os.environ | {"DISPLAY": self.display}
        subprocess.run(["xdotool", *words], env=environment, check=True)

    def sees(self, kind):
        """Tell the screens apart by the size of what is not black."""

        def look():
            box = ImageGrab.grab(xdisplay=self.display).getbbox()
            if kind == "target" and box != ImageGrab.grab(xdisplay=self.display).getbbox():
                return None  # a scene that is half drawn has a target's size
            width, height = (box[2] - box[0], box[3] - box[1]) if box else (0, 0)
            return {
                "cross": 0 < width < 40,
                "scene": height > 350,
                "target": 150 < height < 350 and width < 480,
                "rating": width > 350 and height < 150,
            }[kind] and (width, height)

        return wait_for(look)

    def passes_the_preview(self, session):
        read_until(session, "The checks have passed")
        session.stdin.write("s\n")
        session.stdin.flush()
        read_until(session, "Block 1")
        self.sees("target")
        self.do("mousemove", "640", "360", "sleep", "0.1", "click", LEFT)


def arguments(folder, eeg, **changes):
    protocol = write_protocol(folder, texts={"instructions": ""}, **changes)
    rig = write_yaml(folder / "rig.yaml", {"seats": [{"name": "a", "eeg": eeg}]})
    return "run", protocol, "--rig", rig, "--participants", "010", "--out", folder / "s"


def test_decisions_follow_the_mouse(x_display, tmp_path):
    timing = {"trial": {"fixation_ms": 800}, "rating": {"window_ms": 1200}}
    session = start(*arguments(tmp_path, "none", **timing), "--rehearsal", display=x_display)
    person = Participant(x_display)
    try:
        person.passes_the_preview(session)
        person.sees("cross")
        person.do("mousedown", LEFT)  # held from the fixation on
        assert person.sees("scene") == (488, 372)  # 14.4 x 11 degrees at 24.1 px a cm
        person.sees("target")
        person.do("sleep", "0.5", "mouseup", LEFT, "click", RIGHT)
        person.do("click", "--repeat", "4", "--delay", "10", WHEEL_UP, "click", WHEEL_DOWN)
        for clicks in (
            ("mousedown", LEFT, "sleep", "0.002", "mouseup", LEFT, "click", WHEEL_UP),
            ("click", MIDDLE, "sleep", "0.2", "click", RIGHT, "click", WHEEL_UP),
            ("mousedown", LEFT, "mousedown", RIGHT, "mouseup", LEFT, "mouseup", RIGHT),
        ):
            person.sees("cross")
            person.sees("target")
            person.do("sleep", "0.05", *clicks)
            if WHEEL_UP in clicks:  # in the last trial, the second button confirms at once
                person.sees("rating")
        assert "4 trials of rehearsal data" in finish(session)
    finally:
        session.kill()
    trials = read_tsv(tmp_path / "s/trials.tsv")
    assert [(row["member"], row["vote"], row["rating"]) for row in trials] == [
        ("010", "0", "30"),
        ("010", "1", "10"),
        ("010", "0", "10"),
        ("010", "1", "0"),
    ]
    assert float(trials[0]["rt_ms"]) > 800
    assert all(300 <= float(row["scene_ms"]) < 450 and not row["frames"] for row in trials)
    decisions = read_tsv(tmp_path / "s/decisions.tsv")
    assert [row["decision"] for row in decisions if row["rule"] == "majority"] == list("0101")


def test_a_pair_is_drawn_in_linear_light_under_advice_that_points_both_ways(x_display):
    command = sys.executable, "-m", "tests.experiment.painted"
    printed = subprocess.check_output(command, env=os.environ | {"DISPLAY": x_display})
    levels, blue_until, orange_from = json.loads(printed.splitlines()[-1])
    assert levels == [[186, 99, 255], [186, 136, 99], [186, 186, 186]]
    assert blue_until < 640 < orange_from


def test_a_real_run_refuses_a_display_without_vertical_sync(x_display, tmp_path):
    assert "vertical sync" in cyborg(*arguments(tmp_path, "none"), display=x_display, status=2)
    assert not (tmp_path / "s").exists()


def test_a_seat_recovers_from_its_amplifier_s_restart_and_further_streams_are_recorded(
    x_display, tmp_path, biosemi_app, network
):
    app, name = biosemi_app(), secrets.token_hex(4)
    gaze = network.outlet(pylsl.StreamInfo(f"gaze{name}", "Gaze", 2, 0, "int16", "g"), 1)
    door = network.outlet(pylsl.StreamInfo(f"door{name}", "Markers", 1, 0, "string", "d"), 1)
    command = arguments(tmp_path, "none", trial={"fixation_ms": 1000})
    seat = {"name": "a", "eeg": {"source_id": app.source_id}, "record": [{"stream": f"gaze{name}"}]}
    write_yaml(tmp_path / "rig.yaml", {"seats": [seat], "record": [{"stream": f"door{name}"}]})
    session, person = start(*command, "--rehearsal", display=x_display), Participant(x_display)

    def answer(trial):
        person.sees("target")
        person.do("sleep", "0.05", "click", LEFT)
        read_until(session, f"trial {trial}")

    try:
        person.passes_the_preview(session)
        person.sees("cross")
        answer(1)
        gaze.push_sample([640, -3])
        door.push_sample(["opened <é>"])
        app.running.clear()
        read_until(session, "No EEG is arriving")
        answer(2)
        read_until(session, "The group waits")
        app.running.set()
        read_until(session, "Going on")
        person.sees("target")
        person.do("sleep", "0.1", "click", LEFT)
        for trial in (3, 4):
            person.sees("cross")
            answer(trial)
        assert "gaps in the EEG: 1" in finish(session)
    finally:
        session.kill()
    trials = read_tsv(tmp_path / "s/trials.tsv")
    assert [row["status"] for row in trials] == ["untrained", "no_eeg", "untrained", "untrained"]
    assert [row["vote"] for row in trials] == ["1"] * 4
    assert np.isfinite(float(trials[3]["latency_ms"]))
    assert "everything matches" in cyborg("replay", tmp_path / "s")
    for file, stream, sample in (
        ("sub-010/sub-010.xdf", "gaze", [640, -3]),
        ("group.xdf", "door", ["opened <é>"]),
    ):
        (found,), _ = pyxdf.load_xdf(tmp_path / "s" / file, [{"name": f"{stream}{name}"}])
        assert list(map(list, found["time_series"])) == [sample]
        assert 0 < found["time_stamps"][0] - float(trials[0]["onset_s"]) < 5
        table = open_session(tmp_path / "s").streams("010" if stream == "gaze" else None)
        assert list(table) == [f"{stream}{name}"]
        assert table[f"{stream}{name}"].to_numpy().tolist() == [sample]
        assert table[f"{stream}{name}"].index.to_numpy() == pytest.approx(
            found["time_stamps"], abs=0.002
        )


def test_a_session_without_truth_decides_and_is_scored_once_the_labels_are_known(
    x_display, tmp_path
):
    stimuli = draw_set(tmp_path / "set", blocks=1, scenes_per_block=2, present_share=0.5, seed=0)
    blind = stimuli.folder / "blind.csv"
    blind.write_text(re.sub(r"(?m),[01]$", ",", (stimuli.folder / "manifest.csv").read_text()))
    options = "--rehearsal", "--stimuli", blind
    assert "present is empty" in cyborg(
        *arguments(tmp_path, "none"), *options, display=x_display, status=2
    )
    changes = {
        "learning": {"when": "never"},
        "blocks": {"score_ms": 9000},
        "trial": {"fixation_ms": 800},
    }
    session = start(*arguments(tmp_path, "none", **changes), *options, display=x_display)
    person = Participant(x_display)
    try:
        person.passes_the_preview(session)
        for _ in range(2):
            person.sees("cross")
            person.sees("target")
            person.do("sleep", "0.05", "click", LEFT)
        finish(session)
    finally:
        session.kill()
    for table in ("trials", "decisions"):
        assert {(r["truth"], r["correct"]) for r in read_tsv(tmp_path / f"s/{table}.tsv")} == {
            ("", "")
        }
    assert "everything matches" in cyborg("replay", tmp_path / "s")
    cyborg("replay", tmp_path / "s", "--stimuli", stimuli.folder, "--out", tmp_path / "scored")
    assert sorted(row["correct"] for row in read_tsv(tmp_path / "scored/trials.tsv")) == ["0", "1"]
