"""A study with the sface engine, on a PC with its models and on one without."""

import shutil
from itertools import count

import pytest

import cyborg as api
from cyborg.protocol.loading import load
from cyborg.protocol.protocol import Protocol
from cyborg.record.messages.room import Alarm
from cyborg.room.supervisor.run import reopen, run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.study.input_files import InputFiles
from cyborg.study.new_session import lab_session, virtual_session
from cyborg.study.plan import open_plan
from cyborg.study.replay.rerun import create_rerun
from cyborg.study.replay.verify import Verifier
from cyborg.util.errors import InputError
from cyborg.vision.cache import FOLDER_VARIABLE
from cyborg.vision.sface.files import SFACE
from cyborg.vision.sface.pipeline import SFacePipeline
from tests.support import cyborg, of_kind, read_tsv, write_protocol

REMEDY = "cyborg models fetch"


@pytest.fixture(scope="module")
def session(tmp_path_factory, sface_models):
    """Its engine failed on the second scene. The tests find no models unless they ask for them."""
    home, scenes, faces, said = tmp_path_factory.mktemp("sface"), count(1), SFacePipeline.faces, []

    def failing(pipeline, pixels):
        if next(scenes) == 2:
            raise MemoryError
        return faces(pipeline, pixels)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(FOLDER_VARIABLE, str(sface_models.parent))
        patch.setattr(SFacePipeline, "faces", failing)
        protocol = write_protocol(home, machines={"engine": "sface"})
        folder = virtual_session(protocol, None, None, 1, home / "s", 0, 128)
        assert run_session(folder, Operator(lambda body, state: said.append(body))).complete
    return SessionFolder.open(folder.path), [alarm.text for alarm in of_kind(said, Alarm)]


def test_an_engine_that_fails_abstains_and_the_session_goes_on(session, sface_models, monkeypatch):
    folder, alarms = session
    assert "machine abstains on trial 2: MemoryError()" in alarms
    rows = [row for row in read_tsv(folder.path / "trials.tsv") if row["kind"] == "machine"]
    assert [bool(row["vote"]) for row in rows] == [True, False, True, True]
    monkeypatch.setenv(FOLDER_VARIABLE, str(sface_models.parent))
    verdict = Verifier(folder, RecordedSession(folder), pixels=True).run()
    assert (verdict.faults, verdict.machine_votes) == ([], 3)


def test_without_the_models_a_session_opens_replays_and_is_analysed(session, tmp_path):
    folder, _ = session
    assert api.open_session(folder.path).trials["distance"].count() == 3
    verdict = Verifier(folder, RecordedSession(folder)).run()
    assert (verdict.faults, verdict.machine_votes) == ([], 3)
    cyborg("analyse", folder.path, "--out", tmp_path / "results")
    assert "found faces with YuNet" in (tmp_path / "results/report.html").read_text("utf-8")


def test_without_the_models_whatever_would_look_at_a_scene_is_refused_first(session, tmp_path):
    folder, out = session[0], tmp_path / "new"
    protocol, record = folder.path.with_name("protocol.yaml"), RecordedSession(folder)
    cut = SessionFolder.open(shutil.copytree(folder.path, tmp_path / "cut")).amend(status="running")
    again = folder.protocol, InputFiles(), folder.schedule
    for attempt in (
        lambda: lab_session(protocol, None, None, ["P01"], out, "simulated", headless=True),
        lambda: virtual_session(protocol, None, None, 1, out, 0, 128),
        lambda: reopen(cut.path, headless=True),
        lambda: create_rerun(folder, record, out, *again, live=False),
        Verifier(folder, record, pixels=True).run,
    ):
        with pytest.raises(InputError, match=REMEDY):
            attempt()
    assert not out.exists()


def test_init_takes_it_once_fetched_and_check_asks_for_its_models(drawn, sface_models, tmp_path):
    study, own = tmp_path / "studies/faces", shutil.copytree(drawn.folder, tmp_path / "set: #1")
    assert REMEDY in cyborg("init", tmp_path / "without", "--stimuli", own.name, cwd=tmp_path)
    assert "No faults" in cyborg("check", tmp_path / "without/protocol.yaml")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(FOLDER_VARIABLE, str(sface_models.parent))
        cyborg("init", study, "--stimuli", own.name, cwd=tmp_path)
    protocol = study / "protocol.yaml"
    assert [machine.engine for machine in load(Protocol, protocol).machines] == ["sface"]
    assert REMEDY in cyborg("check", protocol, status=2)

    shutil.copytree(sface_models, study / "models")
    text = protocol.read_text("utf-8").replace("- engine:", "- weights: models\n    engine:")
    protocol.write_text(text, "utf-8")
    with open_plan(protocol) as plan:
        assert plan.stimuli.folder.resolve() == own
    (study / "models" / SFACE.name).write_bytes(b"other")
    with (
        pytest.raises(InputError, match=f"{SFACE.name}: this is not the model"),
        open_plan(protocol),
    ):
        pass


def test_init_makes_nothing_of_a_set_that_is_none(tmp_path):
    output = cyborg("init", tmp_path / "study", "--stimuli", tmp_path, status=2)
    assert "no pictures in this folder" in output and not (tmp_path / "study").exists()
