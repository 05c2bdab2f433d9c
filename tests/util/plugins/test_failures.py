"""A session in which every plugin fails some of the time."""

import json

import numpy as np
import pytest

from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.training import Refit, ResponseEpoch
from cyborg.protocol.engines import Decoder
from cyborg.record.messages.room import Alarm
from cyborg.runtime.refit_worker import BackgroundTrainer
from cyborg.storage.recorded import read_envelopes
from tests.support import cyborg, of_kind, read_tsv, wait_for, write_protocol

pytestmark = pytest.mark.usefixtures("site")


def test_a_failing_plugin_costs_its_own_answer_and_the_session_replays(tmp_path):
    protocol = write_protocol(
        tmp_path,
        stimuli={"draw": {"scenes_per_block": 10}},
        decoder={"engine": "chatty", "fewest_trials": 4},
        machines=[{"engine": "blinks"}],
        fusion={"rules": ["majority", "raises", "surest"], "announce": "fickle"},
    )
    cyborg("simulate", protocol, "--participants", 1, "--eeg-rate", 128, "--out", tmp_path / "s")
    bodies = [each.body for path in tmp_path.glob("s/**/*.xdf") for each in read_envelopes(path)]
    said = "\n".join(alarm.text for alarm in of_kind(bodies, Alarm))
    assert said.count("the decoder chatty (faulty 0.3) returned NaN") == 1
    assert said.count("the rule raises (faulty 0.3) failed at faulty_plugins.py") == 1
    assert "the decoder chatty (faulty 0.3) failed to learn" in said
    assert "the vision engine blinks (faulty 0.3) returned the distance nan" in said
    software = json.loads((tmp_path / "s/session.json").read_text())["software"]
    assert (software["faulty"], software["lab-plugins"]) == ("0.3", "1.0.0")

    rows, decisions = (read_tsv(tmp_path / f"s/{name}.tsv") for name in ("trials", "decisions"))
    person, machine = ([row for row in rows if row["kind"] == k] for k in ("person", "machine"))
    assert [row["trial"] for row in machine if not row["vote"]] == ["3", "7"]
    judged = [row for row in person if row["status"] in ("decoded", "failed")]
    assert judged and all((row["status"] == "failed") == (row["vote"] == "1") for row in judged)
    speakers = [row["rule"] for row in decisions if row["announced"] == "1"]
    assert speakers == ["fickle" if row["vote"] == "0" else "majority" for row in person]
    assert "raises" not in {row["rule"] for row in decisions}
    assert "everything matches" in cyborg("replay", tmp_path / "s")


def test_the_process_that_refits_outlives_a_plugin_that_raises_prints_or_crashes():
    trainer, settings = BackgroundTrainer(), Decoder(engine="chatty", fewest_trials=4)

    def refit(count):
        answers = tuple(ResponseEpoch(n, np.ones((1, 8)), True, 500) for n in range(count))
        trainer.submit(Refit("a", answers, (True,) * count, Montage(256, (0,), (), ()), settings))
        return wait_for(trainer.collect, seconds=100)[0]

    try:
        assert "ValueError: too few for me" in refit(4).failure
        assert "crashed" in refit(99).failure
        assert refit(5).model.arrays["trials"] == 5
    finally:
        trainer.close()
