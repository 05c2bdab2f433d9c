"""Every reader of ours, on damaged copies of a good file: a result, or an InputError.

The cases are seeded. For a longer search, set CYBORG_FUZZ to a multiple of their number.
"""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cyborg.analysis.table.of_votes import read_votes
from cyborg.exchange.events.table import read_event_table
from cyborg.protocol.loading import dump, validate
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.reference import config_folder
from cyborg.protocol.rig import Rig
from cyborg.protocol.schedule import Item
from cyborg.protocol.yaml_tree import Tree, read_tree
from cyborg.record.messages.envelope import parse_packet
from cyborg.stimuli.images import check_image, check_jpeg_data, read_rgb
from cyborg.stimuli.labels import read_labels
from cyborg.stimuli.manifest import load_set
from cyborg.storage.folder import SessionFolder
from cyborg.storage.models import load_prior
from cyborg.storage.xdf import reader
from cyborg.study.input_files import gather
from cyborg.util.errors import InputError
from cyborg.vision.cache import FOLDER_VARIABLE
from cyborg.vision.dlib_models import weights
from cyborg.vision.dlib_models.resnet import ResNet
from tests.support import cyborg, protocol_with, write_protocol

TIMES = int(os.environ.get("CYBORG_FUZZ", 1))
WORDS = [
    *(bytes([byte]) for byte in b"\0\xff\n\r\t\",;:'[]{}&*!|#-\\ "),
    *b"nan -inf 1e999 1e308 -1 0 1,075 null none true ~ [] {} *a &a <<: !!binary ? ..".split(),
    *(b'"\\ud800"', b'"\\0"', b"9" * 400, b"9" * 5000, b"\xff" * 8, "\ufeff\u2028\u0663".encode()),
]
TABLES = {
    "events.csv": "Title\nonset,response_time,correct,vote,trial\n1.5,0.5,1,0,a\n4,n/a,,,b\n",
    "votes.csv": "participant;trial;vote;truth;confidence;rt_ms\n"
    "a;1;yes;1;0,5;600\na;2;no;0;-99;700\nb;1;0;1;2;\nb;2;1;0;3;800\n",
    "manifest.csv": "image,block,target,present,room\n0.png,1,2.png,1,a\n1.jpg,1,2.png,0,b\n",
    "labels.csv": "image,target,present,frame,time_s\n0.png,2.png,1,,\n1.jpg,2.png,0,,\n",
    "machine.csv": "image,vote,weight,p_present\n0.png,1,0.5,0.9\n1.jpg,0,1,\n",
}


def damaged(good, rng, within):
    """One to three changes, each to a whole word or to some bytes among the first `within`."""
    data = good
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(within, len(data)) + 1)
        end = at + rng.choice([0, 1, 1, 4, 40])
        if rng.random() < 0.6 and (word := re.compile(rb"(?<=\W)[\w.]+").search(data, at)):
            at, end = word.span()
        elsewhere = good[(start := rng.randrange(len(good))) : start + rng.randint(1, 60)]
        new = rng.choice([*rng.sample(WORDS, 4), b"", elsewhere, rng.randbytes(end - at)])
        if rng.random() < 0.4:  # so that a binary file's lengths still hold
            new = new[: end - at].ljust(end - at)
        data = data[:at] + new + (data[end:] if rng.random() < 0.95 else b"")
    return data


def fuzz(path, read, cases, within=10**9, refusal=InputError):
    good, refused = path.read_bytes(), 0
    read(path)
    try:
        for seed in range(cases * TIMES):
            path.write_bytes(damaged(good, random.Random(seed), within))
            try:
                read(path)
            except refusal:
                refused += 1
            except Exception as error:
                error.add_note(f"with seed {seed}")
                raise
    finally:
        path.write_bytes(good)
    assert refused, "no case was damaged enough to test anything"


@pytest.fixture
def files(tmp_path):
    for seed, name in enumerate(["0.png", "1.jpg", "2.png", "3.tif", "4.gif"]):
        pixels = np.random.default_rng(seed).integers(0, 255, (16, 16), dtype=np.uint8)
        Image.fromarray(pixels).save(tmp_path / name)
    for name, text in TABLES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    protocol = write_protocol(folder, decoder={"fewest_trials": 4})
    cyborg("simulate", protocol, "--participants", 1, "--eeg-rate", 128, "--out", folder / "s")
    return folder / "s"


def read_machine(path):
    protocol = protocol_with(machines={"engine": "table", "votes": path.name})
    gather(
        Tree(path),
        protocol.machines,
        None,
        protocol.decoder,
        [Item(image="0.png", scene="a", target="t", present=True)],
        (),
    )


@pytest.mark.parametrize(
    ("name", "read"),
    [
        *zip(
            TABLES, [read_event_table, read_votes, load_set, read_labels, read_machine], strict=True
        )
    ],
)
def test_tables(files, name, read):
    fuzz(files / name, read, 200)


@pytest.mark.parametrize("name", ["0.png", "1.jpg", "3.tif", "4.gif"])
@pytest.mark.filterwarnings("ignore:::PIL")
def test_images(files, name):
    fuzz(files / name, lambda path: (check_image(path), check_jpeg_data(path), read_rgb(path)), 60)


@pytest.mark.parametrize(("name", "model"), [("demo.yaml", Protocol), ("biosemi.yaml", Rig)])
def test_settings_and_whatever_is_accepted_can_be_frozen(tmp_path, name, model):
    def read(path):
        settings = validate(model, read_tree(path))
        (tmp_path / "frozen.yaml").write_text(dump(settings), encoding="utf-8")
        try:
            assert validate(model, read_tree(tmp_path / "frozen.yaml")) == settings
        except InputError as error:
            pytest.fail(f"{path.read_bytes()} is accepted, and its frozen copy is not: {error}")

    text = re.sub(r" *#.*", "", (config_folder() / name).read_text(encoding="utf-8"))
    (tmp_path / name).write_text(text, encoding="utf-8")
    fuzz(tmp_path / name, read, 120)


@pytest.mark.parametrize("name", ["session.json", "schedule.json"])
def test_a_session_s_descriptions(session, name):
    def read(path):
        folder = SessionFolder.open(session)
        return [folder.recording(seat) for seat in folder.members], folder.schedule.items

    fuzz(session / name, read, 40)


def test_stored_models(session):
    fuzz(next(session.glob("sub-*/model.npz")), load_prior, 60)


def test_recordings(session):
    def read(path):
        reader.check_integrity(path)
        list(reader.read_texts(path))
        list(reader.read_eeg(path, "seat", batch_s=1))

    fuzz(next(session.glob("sub-*/*.xdf")), read, 100, within=12_000)


def test_messages(session, tmp_path):
    texts = reader.read_texts(session / "group.xdf")
    for text in {parse_packet(text).body.kind: text for text in texts}.values():
        (tmp_path / "message").write_bytes(text)
        fuzz(tmp_path / "message", lambda p: parse_packet(p.read_bytes()), 30, refusal=ValueError)


@pytest.mark.parametrize(
    ("name", "read", "head"),
    [(weights.RESNET, ResNet, 200), (weights.LANDMARKS, weights.load_landmarks, 12)],
)
def test_dlib_s_weights(tmp_path, monkeypatch, name, read, head):
    monkeypatch.setenv(FOLDER_VARIABLE, str(Path(__file__) / "nowhere"))
    (tmp_path / name).write_bytes((weights.weights_folder() / name).read_bytes())
    fuzz(tmp_path / name, lambda path: read(tmp_path), 6, within=head)
