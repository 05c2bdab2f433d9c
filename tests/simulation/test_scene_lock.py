import pandas as pd
import pytest

from cyborg.odds import auc
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.study.new_session import virtual_session
from cyborg.study.replay.verify import Verifier
from tests.record.state.bad_network import SMALL_CAP
from tests.support import write_protocol, write_yaml


@pytest.mark.slow
def test_confidence_is_decoded_from_the_scene_s_epoch_and_replays(tmp_path, monkeypatch):
    monkeypatch.setattr("cyborg.study.conclude.write_report", lambda *_: None)
    protocol = write_protocol(
        tmp_path,
        stimuli={"draw": {"present_share": 0.5}},
        blocks={"repeats": 14},
        trial={"steps": ["fixation", "scene", {"blank": {"ms": 1000}}, "answer"]},
        decoder={"lock": "scene"},
        simulation={"error_potential_uv": 0, "scene_potential_uv": 80, "shared_difficulty": 0}
        | {"specificity": 0.6, "specificity_sd": 0, "sensitivity_sd": 0},
    )
    rig = write_yaml(tmp_path / "rig.yaml", {"seats": [{"name": "a", "eeg": SMALL_CAP}]})
    folder = virtual_session(protocol, rig, None, 1, tmp_path / "s", 0, None)
    record = run_session(folder, Operator())
    later = pd.read_csv(folder.path / "trials.tsv", sep="\t")[30:]
    assert set(later["status"]) == {"decoded"} and list(later["model"]) == list(range(25, 51))
    assert auc(later["eeg_evidence"], later["correct"]) > 0.8
    assert Verifier(folder, record).run().faults == []
