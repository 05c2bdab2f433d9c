import pytest
from typer.testing import CliRunner

from cyborg.cli.stimuli import app
from cyborg.stimuli.drawn import draw_set
from cyborg.stimuli.images import read_rgb
from cyborg.stimuli.manifest import load_set
from cyborg.util.errors import InputError

SMALL = {"blocks": 2, "scenes_per_block": 8, "size_px": (480, 360), "faces": 3}


def test_a_drawn_set_has_the_asked_shape(tmp_path):
    steps = []
    stimuli = draw_set(tmp_path / "set", seed=0, progress=lambda: steps.append(1), **SMALL)
    assert len(steps) == 16
    assert len(stimuli.files) == 16 + 2
    assert [sum(scene.present for scene in block) for block in stimuli.blocks.values()] == [2, 2]
    assert read_rgb(stimuli.scenes[0].image).shape == (360, 480, 3)


def test_the_seed_decides_the_pictures_and_labels_but_not_the_names(tmp_path):
    first, again, other = (
        draw_set(tmp_path / str(index), seed=seed, **SMALL) for index, seed in enumerate([1, 1, 2])
    )
    assert list(first.files) == list(again.files)
    assert not first.files.keys() & other.files.keys()
    assert [s.present for s in first.scenes] != [s.present for s in other.scenes]
    assert [s.image.name for s in first.scenes] == [s.image.name for s in other.scenes]


def test_impossible_settings_are_all_named(tmp_path):
    with pytest.raises(InputError) as raised:
        draw_set(tmp_path / "set", blocks=0, scenes_per_block=4, seed=-1, present_share=2, faces=30)
    for fault, word in zip(raised.value.faults, ["blocks", "seed", "share", "faces"], strict=True):
        assert word in fault.message
    assert not any(tmp_path.iterdir())


def test_the_command_draws_a_set(tmp_path):
    arguments = ["draw", "--out", str(tmp_path), "--blocks", "1", "--scenes", "4"]
    assert "4 scenes, 1 with the target" in CliRunner().invoke(app, arguments).output
    assert len(load_set(tmp_path).scenes) == 4
