import cv2
import numpy as np
import onnx
import pytest
from PIL import Image

from cyborg.protocol.engines import Machine
from cyborg.stimuli.images import read_rgb
from cyborg.vision.catalogue import learn_targets, own_threshold
from cyborg.vision.offline import evaluate
from cyborg.vision.onnx_runtime import OnnxModel
from cyborg.vision.sface.files import SFACE, YUNET
from cyborg.vision.sface.graphs import load_network
from cyborg.vision.sface.pipeline import SFaceEngine, SFacePipeline
from cyborg.vision.sface.yunet import YuNet
from cyborg.vision.voter import Voter
from tests.vision.remembering import Remembering


@pytest.fixture(scope="module")
def pipeline(sface_models):
    return SFacePipeline(sface_models)


@pytest.fixture
def engine(pipeline, real):
    engine = SFaceEngine(pipeline)
    learn_targets(engine, real.targets)
    return engine


@pytest.fixture
def scene(real):
    return next(scene for scene in real.scenes if scene.image.name == "bg1_293C_T.jpg")


def test_the_rewritten_sface_gives_what_the_published_one_does(sface_models):
    published = onnx.load(sface_models / SFACE.name)
    del published.graph.input[1:]
    chips = np.random.default_rng(0).uniform(0, 255, (2, 3, 112, 112)).astype(np.float32)
    network = OnnxModel(published.SerializeToString())
    expected = np.vstack([network(chip[None]) for chip in chips])
    np.testing.assert_allclose(load_network(sface_models / SFACE.name)(chips), expected, atol=1e-4)


def test_yunet_finds_what_it_finds_in_opencv(sface_models, scene):
    pixels, path = read_rgb(scene.image), sface_models / YUNET.name
    theirs = cv2.FaceDetectorYN.create(str(path), "", pixels.shape[1::-1], 0.5).detect(pixels)[1]
    ours = YuNet(path).guesses(pixels[..., 0], 0.5)
    assert len(theirs) > 3
    for face in theirs:
        same = np.argmin(np.abs(ours.boxes_px[:, :2] - face[:2]).sum(axis=1))
        assert ours.scores[same] == pytest.approx(face[-1], abs=1e-3)
        np.testing.assert_allclose(ours.landmarks_px[same].ravel(), face[4:14], atol=0.1)
        np.testing.assert_allclose(ours.boxes_px[same, 2:], face[:2] + face[2:4], atol=0.1)


def test_it_halves_the_paper_s_errors_and_a_rare_target_lets_no_stranger_in(pipeline, real):
    result = evaluate(real, SFaceEngine(seen := Remembering(pipeline)), seed=0)
    assert result.score.accuracy > 0.94
    assert result.score.sensitivity > 0.78
    voter, right = Voter(Machine(engine="sface")), []
    for trial, (match, present) in enumerate(zip(result.matches, result.present, strict=True)):
        right.append(voter.vote(trial, match).present == present)
        voter.closed(trial, bool(present))
    assert np.mean(right) > 0.93
    assert seen.strangers_let_in(SFaceEngine, real) == [0, 0, 0]


@pytest.mark.parametrize(
    "alter",
    [
        lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
        lambda image: image.resize((600, 450)),
        lambda image: image.resize((3840, 2880)),
        lambda image: image.crop((290, 100, 490, 300)).resize((2400, 2400)),
        lambda image: image.convert("RGB", (1, 0, 0, 0, 0, 0.7, 0, 0, 0, 0, 0.4, 20)),
        lambda image: image.point(lambda level: level // 2),
        lambda image: image.rotate(20, Image.Resampling.BICUBIC),
    ],
    ids=["mirrored", "small", "4K", "filling the frame", "coloured", "dim", "tilted"],
)
def test_the_target_stands_out_in_an_altered_scene(engine, scene, alter):
    pixels = np.array(alter(Image.fromarray(read_rgb(scene.image))))
    nearest, *others = engine.match(pixels, scene.target_hash).nearest_first
    assert nearest.distance < own_threshold("sface")
    assert all(other.distance > own_threshold("sface") for other in others)


def test_only_remembered_scenes_change_a_later_match(engine, scene):
    def distance(remember):
        return engine.match(read_rgb(scene.image), scene.target_hash, remember).distance

    assert distance(False) == distance(True) != distance(False)


def test_the_target_is_found_among_fifty_faces(engine, real):
    target, other = (read_rgb(photo) for photo in real.targets.values())
    crowd = np.tile(other, (5, 10, 1))
    crowd[-96:, -96:] = target
    match = engine.match(crowd, next(iter(real.targets)))
    assert match.faces >= 50
    assert np.all(np.greater(match.nearest_first[0].box_px, (850, 370, 900, 420)))
