import pytest
from PIL import Image

from cyborg.stimuli.audit import audit
from cyborg.stimuli.authors import import_set
from cyborg.stimuli.drawn import draw_set
from cyborg.stimuli.manifest import load_set


@pytest.fixture
def audited(tmp_path, photo):
    for seed, name in enumerate("abcdtu"):
        photo(f"{name}.jpg", seed)
        with Image.open(tmp_path / f"{name}.jpg") as image:
            image.convert("RGB").save(tmp_path / f"{name}.png")

    def audited(*rows):
        (tmp_path / "own.csv").write_text("\n".join(["image,block,target,present", "", *rows]))
        return audit(load_set(tmp_path / "own.csv"))

    return audited


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("a.jpg,2,t.jpg,0", "line 3 has the same picture and target with the opposite label"),
        ("a.png,2,t.png,0", "opposite label"),
        ("a.jpg,1,t.jpg,1", "line 3 has the same picture in the same block"),
        ("a.png,1,t.jpg,1", "same block"),
        ("t.png,1,t.jpg,0", "the target photo itself"),
    ],
)
def test_a_contradiction_or_repeat_is_a_fault_with_its_line(audited, row, words):
    (fault,) = audited("a.jpg,1,t.jpg,1", row).faults
    assert (fault.file.name, fault.line) == ("own.csv", 4)
    assert words in fault.message


def test_a_picture_in_two_blocks_is_only_a_remark(audited):
    found = audited("a.jpg,1,t.jpg,1", "t.jpg,1,t.jpg,1", "a.png,2,u.jpg,0")
    assert not found.faults
    assert "a.jpg (block 1, line 3), a.png (block 2, line 5)" in found.remarks[-1]


def test_colours_of_one_brightness_are_different_pictures(audited, tmp_path):
    Image.new("RGB", (8, 8), (255, 0, 0)).save(tmp_path / "red.png")
    Image.new("RGB", (8, 8), (76, 76, 76)).save(tmp_path / "grey.png")
    assert not audited("red.png,1,t.jpg,1", "grey.png,1,t.jpg,0").faults


@pytest.mark.parametrize("name", ["b.jpg", "t.jpg"])
def test_damage_inside_a_jpeg_is_named_once(audited, tmp_path, name):
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[:600] + data[-200:])
    (fault,) = audited("b.jpg,1,t.jpg,1", "b.jpg,2,t.jpg,1").faults
    assert fault.line == 3
    assert f"{name}: the image cannot be read (Corrupt JPEG" in fault.message


def test_an_unusual_jpeg_header_is_no_damage(audited, tmp_path):
    data = (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(data.replace(b"JFIF\0\1", b"JFIF\0\3"))
    assert not audited("a.jpg,1,t.jpg,1").faults


def test_uneven_blocks_are_remarked_on(audited):
    found = audited("a.jpg,x,t.jpg,1", "b.jpg,x,t.jpg,1", "c.jpg,x,t.jpg,1", "d.jpg,y,t.jpg,0")
    assert found.remarks == [
        "The target is in 3 of 4 scenes (75.0%).",
        "No scene has that answer in block y.",
        "Every scene has that answer in block x.",
        "The blocks have unequal numbers of scenes: block x has 3, block y has 1.",
    ]
    found = audited("a.jpg,x,t.jpg,1", "b.jpg,x,t.jpg,1", "c.jpg,y,t.jpg,0", "d.jpg,y,t.jpg,0")
    assert found.remarks[1] == (
        "That share differs: block x has it in 2 of 2 scenes (100.0%), "
        "block y has it in 0 of 2 scenes (0.0%)."
    )


def test_a_drawn_set_is_sound(tmp_path):
    small = {"blocks": 2, "scenes_per_block": 4, "size_px": (480, 360), "faces": 3}
    found = audit(draw_set(tmp_path / "set", seed=0, **small))
    assert (found.faults, found.remarks) == ([], ["The target is in 2 of 8 scenes (25.0%)."])


def test_the_real_set_is_sound(shared_data, tmp_path):
    found = audit(import_set(shared_data / "scenes", tmp_path / "set"))
    assert (found.faults, found.remarks) == ([], ["The target is in 72 of 288 scenes (25.0%)."])
