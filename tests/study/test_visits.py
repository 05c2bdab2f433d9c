"""People who return: their decoder, and how they are counted."""

import shutil

import pytest

from cyborg import open_session, open_study
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.stimuli.drawn import draw_set
from cyborg.study.new_session import virtual_session
from cyborg.study.plan import open_plan
from cyborg.study.register import FACTS_FILE, Register
from cyborg.study.visits import plan_return
from tests.support import in_process, read_tsv, write_protocol

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Three people have made two visits each."""
    home = tmp_path_factory.mktemp("visits")
    draw_set(home / "set", blocks=1, scenes_per_block=16, seed=0, size_px=(480, 360), faces=1)
    protocol = write_protocol(
        home,
        stimuli={"draw": None, "folder": "set"},
        analysis={"primary": {"outcome": "rt_ms", "visits": [2, 1]}},
    )
    study = Register.beside(protocol, "study", "simulated")
    study.prepare()
    for seed in range(3):
        for visit in (1, 2):
            out = home / f"sessions/{seed}-{visit}"
            folder = virtual_session(protocol, None, None, 1, out, seed, 128, (), visit)
            with open_plan(protocol, folder.rig) as plan:
                codes = [member.participant for member in folder.members.values()]
                plan_return(study, plan, codes, visit, real=True).carry_into(folder)
            run_session(folder, Operator())
            folder.input(FACTS_FILE).parent.mkdir(exist_ok=True)
            folder.input(FACTS_FILE).write_text('{"facts": {}}')
            study.enter(folder)
    return home


def test_the_decoder_goes_on_from_the_last_visit_and_replay_needs_no_other_folder(home, tmp_path):
    first, second = (open_session(home / f"sessions/0-{visit}").trials for visit in (1, 2))
    assert (first["status"].iloc[0], second["status"].iloc[0]) == ("untrained", "decoded")
    alone = shutil.copytree(home / "sessions/0-2", tmp_path / "s")
    assert "everything matches" in in_process("replay", alone)


def test_six_visits_are_three_people_and_the_plan_compares_their_visits(home, tmp_path):
    sessions = sorted((home / "sessions").glob("?-?"))
    study = open_study(sessions)
    planned, trials = study.contrasts.iloc[0], study.trials
    assert (planned["a"], planned["b"], planned["n"]) == ("visit 2", "visit 1", 3)
    times = trials.groupby(["visit", "member"])["rt_ms"].median()
    assert planned["difference"] == pytest.approx((times[2] - times[1]).mean())
    assert "People: 3." in in_process("analyse", *sessions, "--out", tmp_path / "report")
    in_process("export", *reversed(sessions[:2]), "--bids", tmp_path / "bids")
    second = next(tmp_path.glob("bids/sub-sim01/ses-02/eeg/*_events.tsv"))
    assert {row["visit"] for row in read_tsv(second)} == {"2"}


def test_withdraw_takes_the_carried_decoder_and_names_the_other_visit(home, tmp_path):
    path = shutil.copytree(home / "sessions/0-2", tmp_path / "s")
    assert list(path.rglob("earlier.npz"))
    assert "another visit of theirs" in in_process("withdraw", path, "sim01")
    assert not list(path.rglob("*.npz"))
