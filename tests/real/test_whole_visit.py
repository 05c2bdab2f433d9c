"""Every kind of part in real mode: a mouse on the operator's PC, and a keyboard on its own."""

import csv
import socket

import psutil
import pytest

from tests.exchange.validator import bids_errors
from tests.real.lab import LEFT, MONITOR, WHEEL_UP, Lab
from tests.support import in_process, read_tsv, wait_for, write_protocol, write_yaml

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("x_display")]

WHEEL_DOWN = "5"
VISIT = {
    "stimuli": {"draw": {"blocks": 2, "scenes_per_block": 4}},
    "blocks": {"trials": 2, "practice_blocks": 1, "practice_trials": 1},
    "session": [
        {"form": "about"},
        {"rest": {"s": 1, "eyes": "closed"}},
        "instructions",
        "practice",
        {"blocks": {"names": [1]}},
        {"instructions": "Half way."},
        {"blocks": {"names": [2]}},
        {"form": "mood"},
    ],
    "forms": {
        "about": [
            {"id": "age", "text": "Age?", "number": [18, 99]},
            {"id": "hand", "text": "Hand?", "choice": ["left", "right"]},
        ],
        "mood": [{"id": "calm", "text": "Calm?", "scale": ["no", "yes"], "reverse": True}],
    },
}


def answers_in(home):
    return sum(file.read_bytes().count(b'"form_answer"') for file in home.glob("s/sub-*/*.xdf"))


def test_a_kill_during_a_form_loses_no_answer_and_all_commands_agree(tmp_path):
    with Lab(tmp_path, hz=60) as lab:
        desks = lab.desk(), lab.desk()
        keys = {"present": "f", "absent": "j", "up": "up", "down": "down"}
        seats = [
            {"name": "a", "monitor": MONITOR, "eeg": lab.amplifier()},
            {"name": "b", "monitor": MONITOR, "eeg": "none", "host": "127.0.0.1", "keys": keys},
        ]
        with socket.create_server(("127.0.0.1", 0)) as free:
            rig = {"operator": "127.0.0.1", "port": free.getsockname()[1], "seats": seats}
        write_yaml(tmp_path / "rig.yaml", rig)
        lab.cyborg("seat", "b", "--rig", "rig.yaml", desk=desks[1])
        where = "--rig", "rig.yaml", "--participants", "P1,P2", "--out", "s"
        run = lab.cyborg("run", write_protocol(tmp_path, **VISIT), *where, desk=desks[0])
        run.start()
        run.says("A form")
        desks[0].do("sleep", 1, "click", "--repeat", 3, WHEEL_UP, "click", LEFT)
        desks[1].do("key", "3", "4", "j")
        wait_for(lambda: answers_in(tmp_path) == 2)
        operator = psutil.Process(run.process.pid)
        for process in (operator, *operator.children(recursive=True)):
            process.kill()
        run = lab.cyborg("resume", "s", desk=desks[0])
        run.start()
        lab.presser(desks[0], "click", "--delay", 0, WHEEL_DOWN, "click", "--delay", 0, LEFT)
        lab.presser(desks[1], "key", "--delay", 0, "2", "j")
        assert "Tell everyone to open their eyes" in run.ends()
    session, bids = tmp_path / "s", tmp_path / "bids"
    said = [(row["member"], row["item"], row["value"]) for row in read_tsv(session / "forms.tsv")]
    assert sorted(said) == [
        *(("P1", *each) for each in (("age", "20"), ("calm", "1"), ("hand", "left"))),
        *(("P2", *each) for each in (("age", "34"), ("calm", "2"), ("hand", "right"))),
    ]
    assert answers_in(tmp_path) == 6 and len(read_tsv(session / "trials.tsv")) == 8
    assert "everything matches" in in_process("replay", session)
    in_process("analyse", session, "--out", tmp_path / "report")
    scores = (tmp_path / "report/tables/forms.csv").read_text(encoding="utf-8-sig")
    assert [float(row["score"]) for row in csv.DictReader(scores.splitlines())] == [2, 1]
    in_process("export", session, "--bids", bids, "--form", "about")
    assert [row["age"] for row in read_tsv(bids / "phenotype/about.tsv")] == ["20", "34"]
    assert bids_errors(bids, tmp_path) == []
    assert "about.tsv" in in_process("withdraw", session, "P2").replace("\n", "")
    assert {row["member"] for row in read_tsv(session / "forms.tsv")} == {"P1"}
    assert answers_in(tmp_path) == 3
