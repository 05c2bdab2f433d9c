"""A session with a spell of dead EEG and a dead channel, through every table and command."""

import pandas as pd
import pytest

import cyborg as api
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.simulation.head import Head
from cyborg.storage.folder import SessionFolder
from cyborg.storage.models import load_prior
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.summary import summarise
from cyborg.study.new_session import virtual_session
from tests.support import cyborg, write_protocol

pytestmark = pytest.mark.slow
CZ = 47


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """Cz is flat throughout, and every channel rails from the tenth scene for two seconds."""
    home, record, railed_from = tmp_path_factory.mktemp("dead"), Head.record, []

    def spoilt(head, times):
        samples = record(head, times)
        samples[:, CZ] = 0
        for begin in railed_from:
            samples[(times > begin) & (times < begin + 2)] = 262_143
        return samples

    def watch(body, state):
        if body.kind == "shown" and body.trial == 10:
            railed_from.append(body.time)

    protocol = write_protocol(
        home,
        stimuli={"draw": {"scenes_per_block": 24}},
        decoder={"fewest_trials": 4},
        simulation={"specificity": 0.5, "specificity_sd": 0},
    )
    folder = virtual_session(protocol, None, None, 1, home / "s", 0, 256, ())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Head, "record", spoilt)
        run_session(folder, Operator(watch))
    return folder.path


def dead_trials(session):
    return list(api.open_session(session).trials.query("status == 'dead_eeg'")["trial"])


def test_the_tables_and_the_summary_mark_it_and_the_session_replays(session):
    table, dead = pd.read_csv(session / "trials.tsv", sep="\t"), dead_trials(session)
    assert dead in ([10], [10, 11]) and table.query("trial in @dead")["confidence"].isna().all()
    later = table.query("trial > 11")
    assert set(later["status"]) == {"decoded"} and set(later["bad_channels"]) == {"Cz"}
    folder = SessionFolder.open(session)
    assert summarise(folder, RecordedSession(folder)).troubles == {
        "clicks with dead EEG": len(dead)
    }
    report = (session / "report.html").read_text(encoding="utf-8")
    assert "had dead EEG on" in report and "most channels are railed" in report
    assert "everything matches" in cyborg("replay", session)


def test_the_api_and_bids_reject_its_epochs(session, tmp_path):
    opened, dead = api.open_session(session), dead_trials(session)
    (code,) = opened.participants
    for epochs in (opened.epochs(code, tmin=-0.2, tmax=0.2), opened.decoder_epochs(code)):
        assert sorted({*range(1, 25)} - set(epochs.metadata["trial"])) == dead
    cyborg("export", session, "--bids", tmp_path / "bids")
    events = pd.read_csv(next(tmp_path.rglob("*_events.tsv")), sep="\t")
    assert list(events.query("trial_type == 'BAD_dead_eeg'")["trial"]) == dead


def test_analyse_and_train_go_without_it(session, tmp_path):
    cyborg("analyse", session, "--out", tmp_path / "results")
    quality = pd.read_csv(tmp_path / "results/tables/quality.csv").iloc[0]
    assert quality["dead_eeg"] == len(dead_trials(session))
    assert quality["dead_channels"] == f"Cz ({24 - quality['dead_eeg']})"
    cyborg("train", session, "--out", tmp_path / "lab.npz")
    assert load_prior(tmp_path / "lab.npz").decoders
