"""`init`, `check`, and what `run` refuses before it starts anything."""

import re
import subprocess
import sys

import pytest
import yaml
from PIL import Image

from cyborg.decoding.preprocessing.binding import bind_all
from cyborg.protocol.loading import load
from cyborg.protocol.reference import config_folder
from cyborg.protocol.rig import Rig
from cyborg.runtime.core_builder import CoreBuilder
from cyborg.runtime.fingerprint import software
from cyborg.stimuli.drawn import draw_set
from cyborg.stimuli.manifest import load_set
from cyborg.study.create import desktop_faults
from cyborg.study.new_session import virtual_session
from cyborg.study.plan import open_plan
from cyborg.study.plan_text import describe_plan
from tests.support import cyborg, read_tsv, write_protocol, write_yaml

FIRST_RIG = config_folder() / "one-seat.yaml"


@pytest.mark.slow
def test_a_new_study_passes_check_as_it_is_and_is_not_overwritten(tmp_path):
    study = tmp_path / "faces: #1"
    cyborg("init", study)
    output = cyborg("check", "protocol.yaml", "--rig", "rig.yaml", "--simulate", cwd=study)
    assert "faces: #1, seed" in output and "288 scenes" in output and "about 36 min" in output
    assert (study / "protocol.schema.json").exists()
    assert load(Rig, study / "rig.yaml") == load(Rig, FIRST_RIG)
    assert "not an empty folder" in cyborg("init", study, status=2)


@pytest.mark.parametrize(
    ("protocol", "rig"),
    [("paper", "biosemi"), ("cyborg", "biosemi-room"), ("demo", "biosemi-daisy-chain")],
)
def test_the_shipped_files_pass_check(protocol, rig):
    protocol, rig = (config_folder() / f"{name}.yaml" for name in (protocol, rig))
    with open_plan(protocol, load(Rig, rig)) as plan:
        assert any(line.startswith("Seat") for line in describe_plan(plan))


def test_check_lists_the_faults_of_protocol_rig_and_stimuli_at_once(tmp_path):
    (tmp_path / "p.yaml").write_text("stimuli: {folder: .}\ntrial:\n  scene_msec: 300\n")
    (tmp_path / "r.yaml").write_text("seats:\n- name: a\n  eeg: {box: 5}\n")
    (tmp_path / "manifest.csv").write_text("image,block,target,present\na.png,1,a.png,maybe\n")
    output = cyborg("check", "p.yaml", "--rig", "r.yaml", cwd=tmp_path, status=2)
    places = [line.split(": ")[0] for line in output.splitlines()]
    assert places == ["r.yaml:3", "p.yaml:3", "manifest.csv:2", "manifest.csv:2"]


def test_check_finds_what_protocol_rig_and_set_cannot_do_together(tmp_path):
    stimuli = draw_set(tmp_path / "set", blocks=1, scenes_per_block=4, seed=0)
    Image.new("L", (200, 200)).save(stimuli.scenes[0].target)
    assert load_set(tmp_path / "set")
    changes = {"blocks": {"names": ["1", "9"], "trials": 5}, "fusion": {"announce": "bci"}}
    protocol = write_protocol(tmp_path, machines={"engine": "paper"}, **changes)
    rig = write_yaml(tmp_path / "rig.yaml", {"seats": [{"name": "a", "eeg": "none"}]})
    output = cyborg("check", protocol, "--rig", rig, "--stimuli", tmp_path / "set", status=2)
    for cause in ("bci needs a seat with EEG", "no block 9", "only 4 scenes", "no face was found"):
        assert cause in output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--participants", "../x", "--simulate"], "cannot be a participant's code"),
        (["--participants", "P1", "p1", "--simulate"], "listed twice"),
        (["--participants", "a,b,c,d"], "4 participants need as many seats"),
        (["--participants", "a", "--headless"], "people need a window"),
        (["--participants", "a", "b"], "share one desktop"),
        (["--participants", "a", "--simulate", "--out", "old"], "never overwritten"),
        (["--participants", "a", "--simulate", "--stimuli", "nowhere"], "no stimulus set here"),
    ],
)
def test_run_refuses_before_it_writes_anything(tmp_path, options, cause):
    write_yaml(tmp_path / "rig.yaml", {"seats": [{"name": n, "eeg": "none"} for n in "xyz"]})
    (tmp_path / "old").mkdir()
    (tmp_path / "old/session.json").write_text("{}")
    protocol = write_protocol(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    assert cause in cyborg("run", protocol, "--rig", "rig.yaml", *options, cwd=tmp_path, status=2)
    assert sorted(tmp_path.rglob("*")) == before


def test_help_loads_no_heavy_library():
    code = "import sys, cyborg.cli.app; print({'numpy', 'pydantic', 'pylsl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_version_is_the_one_that_pcs_compare():
    assert cyborg("--version") == f"cyborg {software()}\n"


def test_the_first_rig_has_one_seat_here_and_its_examples_work_when_uncommented(tmp_path):
    (seat,) = load(Rig, FIRST_RIG).seats
    assert (seat.host, seat.monitor.x_display, seat.eeg.source_id) == (None, None, None)
    head, _, examples = FIRST_RIG.read_text(encoding="utf-8").rpartition("\n\n")
    (tmp_path / "rig.yaml").write_text(head + "\n" + re.sub(r"(?m)^# ?", "", examples))
    room = load(Rig, tmp_path / "rig.yaml")
    assert [bool(seat.host) for seat in room.seats] == [False, True, True]
    faults = desktop_faults(room, None, headless=False)
    assert not [fault for fault in faults if "no screen" not in fault.message]


@pytest.mark.parametrize(
    "seats",
    [
        yaml.safe_load(FIRST_RIG.read_bytes())["seats"],
        [
            {"name": "Seat3", "eeg": {"box": 1}},
            {"name": "b", "eeg": {"box": 2, "cap": "biosemi32"}},
        ],
        [{"name": "a", "eeg": "none"}],
    ],
    ids=["the first rig", "a daisy chain", "no EEG"],
)
def test_a_simulation_adds_seats_like_the_last_each_with_its_own_amplifier(tmp_path, seats):
    rig = write_yaml(tmp_path / "rig.yaml", {"seats": seats})
    folder = virtual_session(write_protocol(tmp_path), rig, None, 10, tmp_path / "s", 0, None)
    own, added = load(Rig, rig).seats, folder.rig.seats[len(seats) :]
    assert len(folder.members) == 10
    assert [seat.eeg for seat in folder.rig.seats[: len(own)]] == [seat.eeg for seat in own]
    assert {seat.eeg and seat.eeg.cap for seat in added} == {own[-1].eeg and own[-1].eeg.cap}
    streams = CoreBuilder(folder, None, float).amplifiers().descriptions
    bound = {binding.stream for binding in bind_all(folder.rig.seats, streams)}
    assert len(bound) == (1 + len(added) if own[0].eeg else 0)


@pytest.mark.slow
@pytest.mark.usefixtures("network")
def test_three_simulated_people_run_live_on_the_first_rig(tmp_path):
    options = "--rig", FIRST_RIG, "--participants", "P01", "P02", "P03", "--simulate", "--headless"
    cyborg("run", write_protocol(tmp_path), *options, "--out", tmp_path / "s")
    rows = read_tsv(tmp_path / "s/trials.tsv")
    assert {row["member"] for row in rows if row["status"] == "untrained"} == {"P01", "P02", "P03"}


def test_a_second_value_for_an_option_is_refused(tmp_path):
    arguments = "v.csv", "--out", tmp_path, "--by", "block", "--by", "condition"
    assert "--by is given 2 times" in cyborg("analyse", *arguments, status=2)
