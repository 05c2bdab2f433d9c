import numpy as np
import pytest

from cyborg.vision import default
from cyborg.vision.sface import pipeline as sface
from cyborg.vision.template import CosineTemplate, Growth, Template, unit

KINDS = [(Template, default.GROWTH), (CosineTemplate, sface.GROWTH)]
SCENES = 100
both_kinds = pytest.mark.parametrize(("kind", "growth"), KINDS, ids=["default", "sface"])


def watch(template, present, shared=0.0):
    """Show it scenes of three faces, every third with the same look-alike.

    Returns the distances of target and look-alike, relative to those from the photo alone.
    """
    rng, (common, target, own) = np.random.default_rng(0), np.eye(128)[:3]
    length = 1 if isinstance(template, CosineTemplate) else 0.42

    def seen(person, noise):
        return length * unit(shared * common + person + noise * unit(rng.normal(size=128)))

    alike = 0.28 * target + 0.96 * own
    pair = np.array([seen(target, 0), seen(alike, 0)])
    template.add_photo(seen(target, 0.4))
    before = template.distances(pair)
    for scene in range(SCENES):
        faces = np.array([seen(0, 1) for _ in range(3)])
        if scene % 3 == 1:
            faces[1] = seen(alike, 0.3)
        if scene in present:
            faces[0] = seen(target, 0.2)
        template.remember(faces[[np.argmin(template.distances(faces))]], faces)
    return template.distances(pair) / before


@both_kinds
@pytest.mark.parametrize("shared", [0, 2])
@pytest.mark.parametrize("first", [0, 50])
def test_growth_nears_the_target_however_alike_faces_are_and_however_late(
    kind, growth, shared, first
):
    assert watch(kind(growth), range(first, SCENES, 4), shared)[0] < 0.4


@both_kinds
@pytest.mark.parametrize("targets", [0, 1, 2, 5])
def test_a_rare_target_lets_in_no_more_strangers_than_it_has_scenes(kind, growth, targets):
    present = np.arange(targets) * 20
    watch(template := kind(growth), present)
    assert template.lent[present].sum() == targets
    assert np.delete(template.lent, present).sum() <= (growth.lent_for_each - 1) * targets


@both_kinds
def test_an_absent_target_s_look_alike_comes_no_nearer_as_it_would_by_rank_alone(kind, growth):
    assert watch(kind(growth), ())[1] == pytest.approx(1, abs=0.1)
    assert watch(kind(Growth(sure=10, commonest=10, share=0.1)), ())[1] < 0.6


@both_kinds
def test_sure_matches_in_every_second_scene_are_not_trusted(kind, growth):
    watch(template := kind(growth), range(0, SCENES, 2))
    assert not template.lent.any()


def test_without_growth_the_photo_stays():
    assert watch(Template(Growth(share=0)), range(0, SCENES, 4))[0] == pytest.approx(1)


def test_a_cohort_of_distant_faces_shrinks_distances_and_one_of_targets_hardly_swells_them():
    template = Template(Growth())
    template.add_photo(np.zeros(128))
    assert template.scale(0.9 * np.eye(128)) == pytest.approx(0.6 / 0.9)
    assert template.scale(0.1 * np.eye(128)) < 1.4


def test_what_all_strangers_share_stops_counting_but_a_target_who_is_always_alone_stays_near():
    faces = unit(np.eye(128)[:100] + np.eye(128)[-1])
    crowded, alone = CosineTemplate(Growth()), CosineTemplate(Growth())
    for template in (crowded, alone):
        template.add_photo(faces[0])
    assert crowded.distances(faces[1:2]) == pytest.approx(0.5)
    crowded.remember(faces[2:3], faces[2:])
    assert crowded.distances(faces[1:2]) > 0.9
    for _ in range(50):
        alone.remember(faces[:1], faces[:1])
    assert alone.distances(faces[:2]) == pytest.approx([0, 0.5])
