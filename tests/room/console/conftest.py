import pytest

from cyborg.storage.folder import SessionFolder
from tests.room.console.stage import Stage
from tests.support import cyborg, write_protocol


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    place = tmp_path_factory.mktemp("console")
    protocol = write_protocol(place, name="protocol.yaml", machines=[{"name": "machine"}])
    cyborg("simulate", protocol, "--participants", 2, "--eeg-rate", 256, "--out", place / "session")
    return SessionFolder.open(place / "session")


@pytest.fixture
def stage(recorded):
    stage = Stage(recorded, blinks_per_minute=0)
    yield stage
    stage.console.close()
    log = recorded.log("console")
    failures = log.read_text() if log.exists() else ""
    log.unlink(missing_ok=True)
    assert failures == ""
