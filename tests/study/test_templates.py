"""Each template, drawn small, from `init` to `export`."""

import csv
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import yaml

from cyborg.protocol.loading import load
from cyborg.protocol.rig import Rig
from cyborg.stimuli.gratings import draw_gratings
from cyborg.stimuli.manifest import load_set
from cyborg.study.plan import open_plan
from cyborg.study.templates import TEMPLATES, create_from_template
from cyborg.util.errors import InputError
from tests.support import in_process, merged, read_tsv, write_yaml


def create(folder, name, monkeypatch, scenes, accuracy=None):
    small = replace(
        TEMPLATES[name], scored=(4 if name == "matching" else 2, scenes), practice=(1, 2)
    )
    monkeypatch.setitem(TEMPLATES, name, small)
    return create_from_template(folder, name, accuracy, lambda: None)


@pytest.mark.slow
@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_goes_from_check_to_export(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    scenes = {"matching": 2, "neurofeedback": 25}.get(name, 4)  # its meta-d' needs 50
    create(tmp_path, name, monkeypatch, scenes)
    assert re.search(r"plus reading.* and \d breaks?", in_process("check", "protocol.yaml"))
    short = {"blocks": {"practice_blocks": 1, "practice_trials": 2}}
    write_yaml(
        tmp_path / "p.yaml", merged(yaml.safe_load((tmp_path / "protocol.yaml").read_text()), short)
    )
    people = 2 if TEMPLATES[name].levels == 1 else 1
    options = "--rig", "rig.yaml", "--participants", people, "--eeg-rate", 256
    in_process("simulate", "p.yaml", *options, "--out", "s")
    rows = [row for row in read_tsv(tmp_path / "s/trials.tsv") if row["kind"] == "person"]
    assert len(rows) == max(8, 2 * scenes) * people and {row["vote"] for row in rows} <= {"0", "1"}
    in_process("replay", "s")
    in_process("analyse", "s", "--out", "report")
    in_process("export", "s", "--bids", "bids")


def test_advice_is_right_as_often_as_asked_within_each_block_and_truth(tmp_path, monkeypatch):
    assert create(tmp_path, "advice", monkeypatch, scenes=16, accuracy=0.75) == 0.75
    with (tmp_path / "advice.csv").open() as file:
        table = {row["image"]: row for row in csv.DictReader(file)}
    stimuli = load_set(tmp_path / "stimuli")
    rows = [(scene, table[stimuli.name_of(scene)]) for scene in stimuli.scenes]
    right = Counter((s.block, s.present) for s, row in rows if int(row["vote"]) == s.present)
    assert right == {(block, truth): 3 if truth else 9 for block in "12" for truth in (True, False)}
    assert {(row["vote"], float(row["p_present"])) for _, row in rows} == {("1", 0.5), ("0", 0.1)}
    with open_plan(tmp_path / "protocol.yaml") as plan:
        sources = {
            c: plan.protocol.under(c).timeline().advice(2).sources for c in ("informed", "alone")
        }
        assert sources == {"informed": ("teammates", "machine"), "alone": ()}
        assert plan.stimuli.practice


@pytest.mark.parametrize("name", ["matching", "dyads"])
def test_every_seat_of_the_rig_has_the_keys_or_the_gamma(tmp_path, monkeypatch, name):
    create(tmp_path, name, monkeypatch, scenes=2)
    head, _, examples = (tmp_path / "rig.yaml").read_text().rpartition("\n\n")
    (tmp_path / "rig.yaml").write_text(head + "\n" + re.sub(r"(?m)^# ?", "", examples))
    found = [(s.keys.present, s.monitor.gamma) for s in load(Rig, tmp_path / "rig.yaml").seats]
    assert found == [("f", None) if name == "matching" else (None, 2.2)] * 3


def test_gratings_have_their_stated_contrast_on_mid_grey():
    levels = np.asarray(draw_gratings([0.25, 0.1], phase=0), float)
    top, bottom = np.split(levels / 128 - 1, 2)
    assert (top.max(), bottom.max()) == pytest.approx((0.25, 0.1), abs=0.005)
    assert np.median(levels) == 128 and levels.mean() == pytest.approx(128, abs=0.01)


@pytest.mark.parametrize(
    ("name", "accuracy", "words"),
    [("diads", None, "one of advice,"), ("dyads", 0.8, "no machine's"), ("advice", 80, "0.5 to 1")],
)
def test_init_refuses_before_it_draws(tmp_path, name, accuracy, words):
    with pytest.raises(InputError, match=words):
        create_from_template(tmp_path / "study", name, accuracy, lambda: None)
    assert not (tmp_path / "study").exists()
