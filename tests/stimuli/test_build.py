import csv

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from cyborg.cli.stimuli import app
from cyborg.stimuli.balance import BlockLayout
from cyborg.stimuli.build import build_set, plan_set
from cyborg.util.errors import InputError

HEADER = "image,present,target"


@pytest.fixture
def table(tmp_path, photo):
    for seed, name in enumerate([*range(40), "t", "u"]):
        photo(f"{name}.png", seed)

    def table(*lines):
        (tmp_path / "labels.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "labels.csv"

    return table


@pytest.fixture
def build(table, tmp_path):
    def build(*lines, out="set", target=None, **layout):
        plan = plan_set(table(*lines), tmp_path / out, BlockLayout(**layout), target=target)
        return build_set(plan).stimuli

    return build


def rows(numbers, present, rest="t.png"):
    return [f"{n}.png,{int(index < present)},{rest}" for index, n in enumerate(numbers)]


def shapes(stimuli):
    return [(len(block), sum(s.present for s in block)) for block in stimuli.blocks.values()]


def assert_faults(raised, expected):
    for fault, (line, words) in zip(raised.value.faults, expected, strict=True):
        assert fault.line == line and words in fault.message


TWO_TARGETS = [HEADER, *rows(range(26), 7), *rows(range(26, 40), 3, "u.png")]


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ({}, [(13, 3)] * 2),
        ({"trials": 4}, [(4, 1)] * 9),
        ({"blocks": 4}, [(8, 2)] * 4),
        ({"blocks": 2, "trials": 6, "present_share": 0.5}, [(6, 3)] * 2),
    ],
)
def test_blocks_are_equal_and_every_row_is_accounted_for(build, layout, expected):
    stimuli = build(*TWO_TARGETS, **layout)
    assert shapes(stimuli) == expected
    with (stimuli.folder / "left-out.csv").open() as file:
        traces = [*csv.DictReader(file), *(scene.extra for scene in stimuli.scenes)]
    assert sorted(int(trace["source_line"]) for trace in traces) == list(range(2, 42))
    for scene in stimuli.scenes:
        image, present, target = TWO_TARGETS[int(scene.extra["source_line"]) - 1].split(",")
        assert (scene.extra["source_file"], scene.present) == (image, present == "1")
        assert scene.target.name == {"t.png": "target-1.jpg", "u.png": "target-2.jpg"}[target]


def test_the_seed_decides_which_name_holds_a_target(build):
    first, again, other = (
        build(HEADER, *rows(range(40), 10), out=f"set{n}", seed=s) for n, s in enumerate([1, 1, 2])
    )
    assert list(first.files) == list(again.files)
    assert [s.image.name for s in first.scenes] == [s.image.name for s in other.scenes]
    assert [s.present for s in first.scenes] != [s.present for s in other.scenes]


def test_named_blocks_and_further_columns_are_kept_as_text(build, tmp_path):
    lines = [*rows(range(4), 1, "../x,=SUM(A1)"), *rows(range(4, 9), 1, "010,-3")]
    stimuli = build("Image,PRESENT,Block,Note", *lines, target=tmp_path / "t.png")
    notes = {name: block[0].extra["Note"] for name, block in stimuli.blocks.items()}
    assert notes == {"../x": "'=SUM(A1)", "010": "-3"}
    assert shapes(stimuli) == [(4, 1)] * 2


def test_a_photo_becomes_upright_grey_equalised_small_and_anonymous(build, tmp_path):
    ramp = np.tile(np.linspace(90, 140, 900).astype(np.uint8), (1200, 1))
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = Image.fromarray(np.rot90(ramp)).convert("RGB")
    sideways.save(tmp_path / "big.jpg", exif=exif, comment="target present")
    stimuli = build(HEADER, "big.jpg,1,t.png", *rows(range(3), 0))
    path = next(scene.image for scene in stimuli.scenes if scene.present)
    with Image.open(path) as image:
        assert (image.mode, image.size) == ("L", (450, 600))
        np.testing.assert_allclose(np.asarray(image)[300], np.linspace(0, 255, 450), atol=10)
    assert b"target present" not in path.read_bytes()


def test_frames_and_photos_mix(build, video, bar):
    video("v.mp4")
    lines = [";v.mp4;20;;1", ";v.mp4;;0,29;0", ";v.mp4;2.0;;0", ";v.mp4;7;;0", "1.png;;;;0"]
    stimuli = build("image;video;frame;Time (s);present;target", *(f"{x};t.png" for x in lines))
    shown = {}
    for scene in stimuli.scenes:
        with Image.open(scene.image) as image:
            shown[scene.extra["source_frame"]] = scene.present, image.width == 128 and bar(image)
    assert shown == {"20": (True, 20), "7": (False, 7), "2": (False, 2), "": (False, False)}
    assert "v.mp4,7,5,an earlier row" in (stimuli.folder / "left-out.csv").read_text()


def test_every_fault_of_settings_and_table_is_listed_at_once(build, video, photo, tmp_path):
    video("v.mp4")
    data = photo("bad.jpg", 0).read_bytes()
    (tmp_path / "bad.jpg").write_bytes(data[:600] + data[-200:])
    cases = {
        "gone.png,,,,1": "no such image",
        "bad.jpg,,,,1": "Corrupt JPEG",
        "1.png,,,,maybe": "'maybe'",
        "0.png,,,,0": "line 2 gives this picture the opposite label",
        "t.png,,,,0": "target photo itself",
        ",,,,0": "image or video is empty",
        "2.png,v.mp4,1,,0": "both",
        ",v.mp4,30,,0": "frames 0 to 29",
        ",v.mp4,,1.3,0": "ends at 1.200 s",
        ",v.mp4,1,1,0": "exactly one",
        ",v.mp4,1.000,,0": "whole number",
        ",v.mp4,,-1,0": "at least 0",
        ",v.mp4,,1:23,0": "seconds from the start",
        ',v.mp4,,"1,100",0': "1.1000 or 1100",
        ",gone.mp4,1,,0": "no such video",
        ",labels.csv,1,,0": "cannot be read",
    }
    lines = ["image,video,frame,time_s,present", "0.png,,,,1", *cases]
    with pytest.raises(InputError) as raised:
        build(*lines, target=tmp_path / "t.png", blocks=0, present_share=25)
    settings = [(None, "--blocks"), (None, "--present-share")]
    assert_faults(raised, [*settings, *enumerate(cases.values(), 3)])
    assert not (tmp_path / "set").exists()


@pytest.mark.parametrize(
    ("lines", "layout", "message"),
    [
        (["image,present", "1.png,1"], {}, ":2: the table has 1 present and 0 absent scenes"),
        (["picture,present,target", "1.png,1,t.png"], {}, ":1: no column names the scenes"),
        (["video,present,target", "v.mp4,1,t.png"], {}, ":1: the column video needs"),
        ([f"{HEADER},Source_File", "1.png,1,t.png,x"], {}, ":1: .*rename this column"),
        ([f"{HEADER},block", "1.png,1,t.png,a", "2.png,0,u.png,a"], {}, ":3: block a has the"),
        ([f"{HEADER},block", *rows(range(8), 2, "t.png,a")], {"blocks": 2}, "names 1 blocks"),
        ([HEADER, *rows(range(8), 0)], {}, ":2: target t.png has 0 present and 8 absent"),
        (TWO_TARGETS, {"blocks": 1}, "each of the 2 targets"),
        (TWO_TARGETS, {"trials": 20}, ":28: target u.png .* needs 5 present"),
        (TWO_TARGETS, {"trials": 4, "blocks": 10}, "fill 9 blocks and not 10"),
        (TWO_TARGETS, {"trials": 1}, "no room"),
    ],
)
def test_what_cannot_be_built_is_refused_by_its_cause(build, lines, layout, message):
    with pytest.raises(InputError, match=message):
        build(*lines, **layout)


def test_one_picture_in_two_formats_is_caught_and_nothing_is_left(build, photo, tmp_path):
    photo("copy.bmp", 0)
    with pytest.raises(InputError, match=r"labels.csv:[25]: line [25] .* opposite label"):
        build(HEADER, *rows(range(3), 1), "copy.bmp,0,t.png")
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_a_folder_that_fills_meanwhile_is_not_overwritten(table, tmp_path):
    out = tmp_path / "set"
    out.mkdir()
    plan = plan_set(table(*TWO_TARGETS), out, BlockLayout())
    with pytest.raises(InputError, match="not an empty folder"):
        build_set(plan, lambda: (out / "manifest.csv").write_text("theirs"))
    assert [path.read_text() for path in out.iterdir()] == ["theirs"]


def test_the_command_says_what_it_left_out(table, tmp_path):
    labels = table(HEADER, *rows(range(10), 4))
    arguments = ["build", str(labels), "--out", str(tmp_path / "set"), "--trials", "8"]
    output = CliRunner().invoke(app, arguments).output
    assert "8 scenes, 2 with the target" in output
    assert "2: target t.png has 4 present and 6 absent scenes" in output
