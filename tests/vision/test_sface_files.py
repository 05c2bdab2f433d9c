import shutil

import pytest
from typer.testing import CliRunner

from cyborg.cli.app import app
from cyborg.room.doctor.findings import Finding
from cyborg.room.doctor.models import try_sface
from cyborg.stimuli.manifest import StimulusSet
from cyborg.util.errors import InputError
from cyborg.vision.cache import FOLDER_VARIABLE
from cyborg.vision.catalogue import create_engine
from cyborg.vision.sface import files
from cyborg.vision.sface.files import MODELS, SFACE, YUNET, checked_folder, usual_folder


@pytest.fixture(autouse=True)
def publisher(file_server, sface_models, monkeypatch, tmp_path):
    """A server on this PC stands in for both of the publisher's places. The cache is empty."""
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "cache"))
    places = [f"{file_server.url}/{place}/{{project}}" for place in ("first", "second")]
    monkeypatch.setattr(files, "SOURCES", places)
    for place in ("first", "second"):
        for model in MODELS:
            content = (sface_models / model.name).read_bytes()
            file_server.files[at(place, model)] = content
    return file_server


def at(place, model):
    return f"{place}/{model.project}/{model.name}"


def fetch(*options):
    return CliRunner().invoke(app, ["models", "fetch", *map(str, options)], catch_exceptions=False)


def test_only_the_command_downloads_them_and_only_once(publisher):
    with pytest.raises(InputError) as raised:
        create_engine("sface")
    assert [fault.file.name for fault in raised.value.faults] == [YUNET.name, SFACE.name]
    assert "run `cyborg models fetch`" in str(raised.value) and not publisher.asked
    assert str(usual_folder()) in fetch().output
    fetch()
    assert checked_folder() == usual_folder()
    assert publisher.asked == [at("first", model) for model in MODELS]


def test_a_mirror_fills_a_folder_for_another_pc(publisher, tmp_path):
    publisher.files = {model.name: publisher.files[at("first", model)] for model in MODELS}
    fetch("--url", publisher.url, "--out", tmp_path / "stick")
    assert checked_folder(tmp_path / "stick") and not usual_folder().exists()
    assert publisher.asked == [YUNET.name, SFACE.name]


def test_the_second_place_is_asked_for_what_the_first_lacks(publisher):
    del publisher.files[at("first", SFACE)]
    fetch()
    assert checked_folder()
    assert publisher.asked == [at("first", YUNET), at("first", SFACE), at("second", SFACE)]


def test_a_wrong_or_broken_download_is_not_kept_and_each_place_is_named(publisher):
    publisher.files[at("first", SFACE)] = b"<html>Sign in</html>"
    publisher.cut = at("second", SFACE)
    with pytest.raises(InputError, match=r"first.*checksum.*\n.*second.*connection failed"):
        fetch()
    assert [path.name for path in usual_folder().iterdir()] == [YUNET.name]


@pytest.mark.parametrize(
    "spoil",
    [lambda b: b"", lambda b: b[:-1], lambda b: b[:9999] + bytes([b[9999] ^ 1]) + b[10_000:]],
    ids=["empty", "cut", "one bit"],
)
@pytest.mark.parametrize("model", MODELS, ids=["yunet", "sface"])
def test_a_damaged_file_is_refused_by_name_and_fetched_again(sface_models, tmp_path, model, spoil):
    path = shutil.copytree(sface_models, tmp_path / "own") / model.name
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match="damaged; run `cyborg models fetch --out") as raised:
        create_engine("sface", path.parent)
    assert [fault.file for fault in raised.value.faults] == [path]
    fetch("--out", path.parent)
    assert checked_folder(path.parent)


def test_the_doctor_tries_them_only_where_they_were_fetched(drawn):
    def finding():
        results = try_sface(StimulusSet(drawn.folder, drawn.scenes[:1]))
        (found,) = (each for each in results if isinstance(each, Finding))
        return found.level, "cyborg models fetch" in found.text

    assert finding() == ("untried", True)
    fetch()
    assert finding() in {("ok", False), ("warning", False)}
    (usual_folder() / YUNET.name).write_bytes(b"spoilt")
    assert finding() == ("failed", True)
