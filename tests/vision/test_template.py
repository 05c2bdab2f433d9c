import numpy as np
import pytest

from cyborg.vision.template import Growth, Template


def grown(growth, spread, absent_first=0):
    """Return the target's distance from a template after 60 scenes, relative to the photo's."""
    rng = np.random.default_rng(0)
    target = rng.normal(0, spread, 128)
    template = Template(growth)
    template.add_photo(target + rng.normal(0, spread, 128))
    before = template.distances(target[None])[0]
    for scene in range(60):
        faces = rng.normal(0, spread, (3, 128))
        if scene >= absent_first and scene % 4 == 0:
            faces[0] = target + rng.normal(0, spread / 2, 128)
        template.remember(faces, faces)
    return template.distances(target[None])[0] / before


@pytest.mark.parametrize("spread", [0.04, 0.01])
@pytest.mark.parametrize("absent_first", [0, 30])
def test_growth_nears_the_target_however_alike_faces_are_and_however_late(spread, absent_first):
    assert grown(Growth(), spread, absent_first) < 0.4


def test_without_growth_the_photo_stays():
    assert grown(Growth(share=0), 0.04) == pytest.approx(1)


def test_a_cohort_of_distant_faces_shrinks_distances_and_one_of_targets_hardly_swells_them():
    template = Template(Growth())
    template.add_photo(np.zeros(128))
    assert template.scale(0.9 * np.eye(128)) == pytest.approx(0.6 / 0.9)
    assert template.scale(0.1 * np.eye(128)) < 1.4
