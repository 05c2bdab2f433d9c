import hashlib

import pytest
from typer.testing import CliRunner

from cyborg.cli import stimuli as command
from cyborg.stimuli import authors
from cyborg.stimuli.authors import fetch_set, published_checksums
from cyborg.util.errors import InputError

NAMES = ["bg1_1L.jpg", "bg1_2L_T.jpg", "target_bg1.pgm"]


@pytest.fixture
def mirror(file_server, photo, monkeypatch):
    """A server on this PC, which also stands in for the default address."""
    server = file_server
    server.files = {name: photo(name, seed).read_bytes() for seed, name in enumerate(NAMES)}
    server.checksums = {n: hashlib.sha256(data).hexdigest() for n, data in server.files.items()}
    monkeypatch.setattr(authors, "URL", server.url)
    monkeypatch.setattr(authors, "published_checksums", lambda: server.checksums)
    return server


@pytest.fixture
def get(mirror, tmp_path):
    def get(name="set", url=mirror.url):
        cache = tmp_path / "cache"
        return fetch_set(tmp_path / name, url=url, checksums=mirror.checksums, cache=cache)

    return get


@pytest.fixture
def run(mirror, tmp_path):
    places = ["--out", str(tmp_path / "set"), "--cache", str(tmp_path / "cache")]
    return lambda *more, **how: CliRunner().invoke(command.app, ["fetch", *places, *more], **how)


@pytest.mark.parametrize(
    ("mishap", "words"), [("gone", "404"), ("other", "checksum"), ("cut", "connection failed")]
)
def test_a_failed_download_leaves_no_set_and_goes_on_later(mirror, get, tmp_path, mishap, words):
    whole = dict(mirror.files)
    if mishap == "gone":
        del mirror.files[NAMES[1]]
    elif mishap == "other":
        mirror.files[NAMES[1]] = whole[NAMES[0]]
    else:
        mirror.cut = NAMES[1]
    with pytest.raises(InputError, match=f"{NAMES[1]}: .*{words}"):
        get()
    assert not (tmp_path / "set").exists()
    mirror.files, mirror.cut, mirror.asked = whole, None, []
    assert [scene.present for scene in get().scenes] == [False, True]
    assert mirror.asked == NAMES[1:]


def test_a_spoilt_file_in_the_cache_is_fetched_again(mirror, get, tmp_path):
    get()
    next((tmp_path / "cache").rglob(NAMES[0])).write_bytes(b"spoilt")
    assert get("again").scenes[0].image.read_bytes() == mirror.files[NAMES[0]]
    assert mirror.asked == [*NAMES, NAMES[0]]


def test_a_server_that_is_down_is_named(mirror, get):
    mirror.shutdown()
    mirror.server_close()
    with pytest.raises(InputError, match="check the network"):
        get()


def test_an_address_without_a_scheme_is_refused(get):
    with pytest.raises(InputError, match="not a web address"):
        get(url="scenes")


def test_a_full_folder_is_refused_before_any_download(mirror, get):
    with pytest.raises(InputError, match="not an empty folder"):
        get(".")
    assert not mirror.asked


def test_a_script_must_accept_the_terms_with_yes(mirror, run):
    refused = run(input="y\n")
    assert isinstance(refused.exception, InputError) and "--yes" in str(refused.exception)
    assert not mirror.asked
    output = run("--yes").output
    for words in ("ChokePoint", "research only", "Valeriani and Poli", "2 scenes"):
        assert words in output


@pytest.mark.parametrize(("answer", "asked"), [("y\n", NAMES), ("n\n", []), ("\n", [])])
def test_a_person_is_asked(mirror, run, monkeypatch, answer, asked):
    monkeypatch.setattr(command, "has_terminal", lambda: True)
    assert "Do you accept" in run(input=answer).output
    assert mirror.asked == asked


def test_the_checksums_are_those_of_the_real_files(shared_data):
    files = (shared_data / "scenes").iterdir()
    real = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    assert published_checksums() == real
