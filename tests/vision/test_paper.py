import csv

import numpy as np
import pytest
from PIL import Image

from cyborg.errors import InputError
from cyborg.stimuli.authors import import_set
from cyborg.stimuli.drawn import THRESHOLD, draw_set
from cyborg.stimuli.images import read_rgb
from cyborg.vision.engine import Match, create_engine, learn_targets
from cyborg.vision.folds import cross_validate
from cyborg.vision.offline import seeded_order
from cyborg.vision.threshold import cast_vote


@pytest.fixture(scope="module")
def engine():
    return create_engine("paper")


@pytest.fixture(scope="module")
def drawn(tmp_path_factory, engine):
    folder = tmp_path_factory.mktemp("drawn")
    stimuli = draw_set(folder, blocks=3, scenes_per_block=12, seed=0, size_px=(480, 360), faces=3)
    learn_targets(engine, stimuli.targets)
    return stimuli


@pytest.fixture(scope="module")
def real(tmp_path_factory, shared_data):
    return import_set(shared_data / "scenes", tmp_path_factory.mktemp("real"))


@pytest.fixture(scope="module")
def reference(shared_data):
    with (shared_data / "scenes-reference.csv").open(newline="") as file:
        return {
            row["image"]: Match(
                float(row["distance"]) if row["distance"] else None, int(row["faces"])
            )
            for row in csv.DictReader(file)
        }


def test_real_scenes_give_the_reference_distances(engine, real, reference):
    learn_targets(engine, real.targets)
    at_an_edge = {"bg1_406C.jpg", "bg1_638C.jpg", "bg2_1091L_T.jpg"}
    for scene in (*real.scenes[::16], *(s for s in real.scenes if s.image.name in at_an_edge)):
        found = engine.match(read_rgb(scene.image), scene.target_hash)
        assert found.faces == reference[scene.image.name].faces
        assert found.distance == pytest.approx(reference[scene.image.name].distance, abs=1e-4)


@pytest.mark.parametrize(
    ("criterion", "accuracy", "sensitivity", "threshold"),
    [
        ("accuracy", 0.844, 0.417, 0.526),
        ("f1", 0.826, 0.486, 0.559),
        ("kappa", 0.816, 0.444, 0.543),
    ],
)
def test_the_folds_reproduce_the_published_figures(
    real, reference, criterion, accuracy, sensitivity, threshold
):
    figures = []
    for seed in range(5):
        scenes = seeded_order(real, seed)
        distances = np.array([reference[s.image.name].distance for s in scenes], dtype=float)
        present = np.array([scene.present for scene in scenes])
        votes = cross_validate(distances, present, criterion)
        figures.append(
            (np.mean(votes.vote == present), votes.vote[present].mean(), votes.thresholds.mean())
        )
    errors = np.abs(np.mean(figures, axis=0) - (accuracy, sensitivity, threshold))
    assert np.all(errors < (0.01, 0.02, 0.005))


def test_the_machine_finds_drawn_faces_and_is_good_but_not_perfect(engine, drawn):
    matches = [engine.match(read_rgb(scene.image), scene.target_hash) for scene in drawn.scenes]
    assert np.mean([match.faces == 3 for match in matches]) > 0.9
    votes = np.array([cast_vote(match.distance, THRESHOLD)[0] for match in matches])
    present = np.array([scene.present for scene in drawn.scenes])
    assert 0.75 < np.mean(votes == present) < 1
    assert votes[present].mean() > 0.5


def test_any_kind_of_file_gives_the_same_vote(engine, drawn, tmp_path):
    target = drawn.scenes[0].target_hash
    grey = Image.fromarray(read_rgb(drawn.targets[target])[..., 0])
    sideways = Image.Exif()
    sideways[0x0112] = 6
    grey.convert("RGBA").save(tmp_path / "rgba.png")
    grey.convert("P").save(tmp_path / "palette.png")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    grey.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=98)
    grey.rotate(90).save(tmp_path / "rotated.JPG", quality=98, exif=sideways)
    for path in tmp_path.iterdir():
        distance = engine.match(read_rgb(path), target).distance
        assert distance <= (0 if path.suffix == ".png" else THRESHOLD / 2), path.name


def test_an_empty_scene_has_no_distance(engine, drawn):
    blank = np.zeros((60, 80, 3), np.uint8)
    assert engine.match(blank, drawn.scenes[0].target_hash) == Match(None, 0)


def test_every_bad_target_photo_is_named(engine, drawn, tmp_path):
    good = drawn.scenes[0].target
    Image.fromarray(np.hstack([read_rgb(good)] * 2)).save(tmp_path / "two.png")
    Image.new("L", (100, 100)).save(tmp_path / "none.png")
    photos = {name: tmp_path / f"{name}.png" for name in ("two", "none", "gone")}
    with pytest.raises(InputError) as raised:
        learn_targets(engine, {"good": good} | photos)
    assert [fault.file for fault in raised.value.faults] == list(photos.values())
    assert "2 faces" in raised.value.faults[0].message
    assert "no face" in raised.value.faults[1].message


def test_an_unknown_engine_is_refused():
    with pytest.raises(InputError, match="choose paper or default"):
        create_engine("papre")
