import shutil
from concurrent.futures import ThreadPoolExecutor

import dlib
import numpy as np
import pytest
from PIL import Image

from cyborg.stimuli.images import read_rgb
from cyborg.util.errors import InputError
from cyborg.vision.cache import FOLDER_VARIABLE, cached
from cyborg.vision.catalogue import create_engine
from cyborg.vision.dlib_models.resnet import ResNet
from cyborg.vision.dlib_models.weights import LANDMARKS, RESNET, weights_folder


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def weights(tmp_path):
    for name in (RESNET, LANDMARKS):
        shutil.copyfile(weights_folder() / name, tmp_path / name)
    return tmp_path


def test_embeddings_equal_dlibs_in_colour_and_across_batches(drawn):
    face = np.array(Image.fromarray(read_rgb(drawn.scenes[0].target)).resize((150, 150)))
    tints = np.random.default_rng(0).uniform(0.4, 1, (10, 3))
    chips = [(face * tint).astype(np.uint8) for tint in tints]
    reference = dlib.face_recognition_model_v1(str(weights_folder() / RESNET))
    expected = [list(reference.compute_face_descriptor(chip)) for chip in chips]
    np.testing.assert_allclose(ResNet(weights_folder()).embed(chips), expected, atol=1e-5)


def test_other_weights_get_a_cached_model_of_their_own(weights, cache):
    chips = [np.full((150, 150, 3), 90, np.uint8)]
    published = ResNet(weights).embed(chips)
    content = bytearray((weights / RESNET).read_bytes())
    start = content.index(b"fc_2") + 100
    content[start : start + 40_000] = bytes(40_000)
    (weights / RESNET).write_bytes(content)
    assert not np.allclose(ResNet(weights).embed(chips), published)
    assert len(list(cache.iterdir())) == 2


@pytest.mark.parametrize("name", [RESNET, LANDMARKS])
@pytest.mark.parametrize("kept_bytes", [None, 0, 5_000_000])
def test_a_missing_or_cut_model_is_named(weights, name, kept_bytes):
    content = (weights / name).read_bytes()
    (weights / name).unlink()
    if kept_bytes is not None:
        (weights / name).write_bytes(content[:kept_bytes])
    with pytest.raises(InputError, match="copy it") as raised:
        create_engine("default", weights)
    assert [fault.file for fault in raised.value.faults] == [weights / name]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"?"])
def test_a_sound_cache_is_used_and_a_damaged_one_rebuilt(cache, damage):
    assert cached("model", lambda: b"first") == cached("model", lambda: b"unused") == b"first"
    (cache / "model").write_bytes(damage((cache / "model").read_bytes()))
    assert cached("model", lambda: b"again") == cached("model", lambda: b"unused") == b"again"


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    cache.touch()
    assert cached("model", lambda: b"built") == b"built"


def test_many_starting_at_once_leave_one_whole_file(cache):
    model = bytes(range(256)) * 10_000
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: cached("model", lambda: model), range(8))) == {model}
    assert [path.name for path in cache.iterdir()] == ["model"]
    assert cached("model", lambda: b"unused") == model
