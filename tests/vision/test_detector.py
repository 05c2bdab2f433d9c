import dlib
import numpy as np
import pytest

from cyborg.stimuli.images import read_rgb
from cyborg.vision.detector import Detector


@pytest.fixture(scope="module")
def detector():
    return Detector(lowest_score=-0.6)


def test_it_finds_the_faces_that_dlib_finds_and_few_others(detector, drawn):
    reference = dlib.get_frontal_face_detector()
    for scene in drawn.scenes[::6]:
        pixels = read_rgb(scene.image)
        found, boxes = detector.find(pixels), reference(pixels, 1)
        # The crowd behind is too small for dlib.
        assert 0 < sum(each.side_px > 40 for each in found) <= len(boxes) + 1
        for box in boxes:
            wanted = box.left(), box.top(), box.right(), box.bottom()
            gap_px = min(np.abs(np.subtract(each.box_px, wanted)).max() for each in found)
            assert gap_px < 0.3 * box.width()


def test_the_size_of_the_bands_changes_nothing(detector, drawn, monkeypatch):
    pixels = read_rgb(drawn.scenes[0].image)
    usual = detector.find(pixels)
    monkeypatch.setattr("cyborg.vision.detector._BAND_PX", 1)
    assert usual and detector.find(pixels) == usual
