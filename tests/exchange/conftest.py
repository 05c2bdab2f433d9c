import shutil

import pytest

from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.study.new_session import virtual_session
from tests.support import write_protocol, write_yaml


@pytest.fixture(scope="package")
def simulated(tmp_path_factory):
    """Two people with EEG and one without, on 2 practice trials and 14 others. Never changed."""
    home = tmp_path_factory.mktemp("exchange")
    protocol = write_protocol(
        home,
        stimuli={"draw": {"scenes_per_block": 14}},
        blocks={"practice_blocks": 1, "practice_trials": 2},
        decoder={"fewest_trials": 8},
    )
    lagging = {"source_id": "LAB-PC-1", "lag_ms": 8, "rate_hz": 256}
    seats = [
        {"name": "booth-pc-1", "monitor": {"lag_ms": 24}, "eeg": lagging},
        {"name": "booth-pc-2", "eeg": {"source_id": "LAB-PC-2", "rate_hz": 256, "eyes": "EX3"}},
        {"name": "booth-pc-3", "eeg": "none"},
    ]
    rig = write_yaml(home / "rig.yaml", {"seats": seats})
    folder = virtual_session(protocol, rig, None, 3, home / "session", 0, None)
    shutil.copyfile(rig, folder.path / "rig.yaml")  # a simulation leaves out the lags
    folder = SessionFolder.open(folder.path)
    run_session(folder, Operator())
    return folder.path


@pytest.fixture
def own_copy(simulated, tmp_path):
    return shutil.copytree(simulated, tmp_path / "session")
