import csv

import numpy as np
import pytest

from cyborg.stimuli.images import read_rgb
from cyborg.vision.calibration import cast_vote
from cyborg.vision.catalogue import create_engine, learn_targets
from cyborg.vision.engine import Match
from cyborg.vision.folds import cross_validate
from cyborg.vision.offline import seeded_order


@pytest.fixture(scope="module")
def engine():
    return create_engine("paper")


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
    learn_targets(engine, drawn.targets)
    matches = [engine.match(read_rgb(scene.image), scene.target_hash) for scene in drawn.scenes]
    assert np.mean([match.faces == 3 for match in matches]) > 0.9
    votes = np.array([cast_vote(match.distance, 0.19)[0] for match in matches])
    present = np.array([scene.present for scene in drawn.scenes])
    assert 0.75 < np.mean(votes == present) < 1
    assert votes[present].mean() > 0.5
