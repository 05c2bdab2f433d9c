import pytest

from tests.real.lab import Lab
from tests.support import cyborg, read_tsv, write_protocol


@pytest.mark.usefixtures("network")
def test_a_seat_on_its_own_pc_works_with_recorded_teammates(tmp_path):
    protocol = write_protocol(tmp_path)
    cyborg("simulate", protocol, "--participants", 1, "--eeg-rate", 256, "--out", tmp_path / "old")
    with Lab(tmp_path) as lab:
        lab.stand_ins({"a": "none"})
        options = "--rig", "rig.yaml", "--rehearsal", "--headless", "--teammates", "old"
        lab.cyborg("run", protocol, "--participants", "P01", *options, "--out", "s").ends()
    assert {row["kind"] for row in read_tsv(tmp_path / "s/trials.tsv")} == {"person", "recorded"}
