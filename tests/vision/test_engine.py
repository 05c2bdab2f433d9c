import shutil

import numpy as np
import pytest
from PIL import Image

from cyborg.stimuli.images import read_rgb, target_photos
from cyborg.util.errors import InputError
from cyborg.vision.catalogue import ENGINES, create_engine, learn_targets
from cyborg.vision.engine import Match


@pytest.fixture(scope="module", params=ENGINES)
def engine(request, drawn):
    weights = request.getfixturevalue("sface_models") if request.param == "sface" else None
    engine = create_engine(request.param, weights)
    learn_targets(engine, drawn.targets)
    return engine


@pytest.fixture
def target(drawn):
    return drawn.scenes[0].target_hash


@pytest.fixture
def photo(drawn, target):
    return read_rgb(drawn.targets[target])


def test_any_kind_of_file_gives_the_same_vote(engine, target, photo, tmp_path):
    plain = engine.match(photo, target, remember=False).distance
    grey = Image.fromarray(photo[..., 0])
    sideways = Image.Exif()
    sideways[0x0112] = 6
    grey.convert("RGBA").save(tmp_path / "rgba.png")
    grey.convert("P").save(tmp_path / "palette.png")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    grey.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=98)
    grey.rotate(90).save(tmp_path / "rotated.JPG", quality=98, exif=sideways)
    for path in tmp_path.iterdir():
        distance = engine.match(read_rgb(path), target, remember=False).distance
        assert abs(distance - plain) <= (0 if path.suffix == ".png" else 0.095), path.name


@pytest.mark.parametrize("shape", [(60, 80), (1, 1), (15, 15), (2, 900), (900, 40)])
def test_an_empty_scene_of_any_shape_has_no_distance(engine, target, shape):
    assert engine.match(np.zeros((*shape, 3), np.uint8), target) == Match(None, 0)


def test_the_nearest_face_is_reported_where_it_is(engine, drawn, target, photo):
    other = read_rgb(drawn.scenes[-1].target)
    match = engine.match(np.hstack([other, photo])[::-1][::-1], target, remember=False)
    (left, top, right, bottom), side = match.nearest_first[0].box_px, len(photo)
    assert other.shape[1] < left < other.shape[1] + photo.shape[1] / 2 < right
    assert 0 < top < side / 2 < bottom < side
    assert match.distance == match.nearest_first[0].distance < match.nearest_first[1].distance


def test_every_bad_target_photo_is_named(engine, drawn, photo, tmp_path):
    Image.fromarray(np.hstack([photo] * 2)).save(tmp_path / "two.png")
    Image.fromarray(photo).save(tmp_path / "good.png")
    Image.new("L", (100, 100)).save(tmp_path / "good+none.png")
    with pytest.raises(InputError) as raised:
        learn_targets(engine, {name: tmp_path / f"{name}.png" for name in ("two", "good", "gone")})
    faults = raised.value.faults
    assert [fault.file.stem for fault in faults] == ["two", "good+none", "gone"]
    assert "2 faces" in faults[0].message
    assert "no face" in faults[1].message


def test_a_further_photo_draws_its_looks_nearer(engine, drawn, tmp_path):
    first, second = drawn.scenes[0].target, drawn.scenes[-1].target
    shutil.copy(first, tmp_path / "ann.jpg")
    shutil.copy(second, tmp_path / "ann+later.jpg")
    learn_targets(engine, {"one": first, "both": tmp_path / "ann.jpg"})
    one, both = (engine.match(read_rgb(second), key).distance for key in ("one", "both"))
    assert both < 0.7 * one


def test_further_photos_are_found_by_name_in_a_fixed_order(tmp_path):
    for name in ("a[1].jpg", "a[1]+b.png", "a[1]+C.jpg", "a[1]b.jpg", "a1+b.jpg"):
        (tmp_path / name).touch()
    found = [path.name for path in target_photos(tmp_path / "a[1].jpg")]
    assert found == ["a[1].jpg", "a[1]+C.jpg", "a[1]+b.png"]


def test_an_unknown_engine_is_refused():
    with pytest.raises(InputError, match="did you mean paper"):
        create_engine("papre")
