import pytest
from PIL import Image

from cyborg.stimuli.authors import import_set
from cyborg.util.errors import InputError


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    folder.mkdir()
    names = ["bg2_01L.jpg", "bg1_10C.JPG", "bg1_9C_T.jpg", "bg1_9R.jpg", "bg1_9L.jpg"]
    for tone, name in enumerate([*names, "target_bg1.pgm", "target_bg2.png"]):
        Image.new("L", (8, 8), 20 * tone).save(folder / name)
    (folder / "Thumbs.db").write_text("")
    (folder / "._bg1_9L.jpg").write_text("")
    return folder


def test_an_imported_set_is_ordered_labelled_and_stands_alone(source, tmp_path):
    stimuli = import_set(source, tmp_path / "new" / "set")
    assert list(stimuli.blocks) == ["1L", "1C", "1R", "2L"]
    assert [(scene.present, scene.extra) for scene in stimuli.blocks["1C"]] == [
        (True, {"sequence": "1", "frame": "9", "camera": "C"}),
        (False, {"sequence": "1", "frame": "10", "camera": "C"}),
    ]
    assert stimuli.blocks["2L"][0].target.name == "target_bg2.png"
    for path in stimuli.files.values():
        assert path.is_relative_to(tmp_path / "new" / "set")
        assert path.read_bytes() == (source / path.name).read_bytes()


def test_every_bad_file_is_named_and_nothing_is_written(source, tmp_path):
    (source / "target_bg2.png").rename(source / "holiday.png")
    (source / "bg1_9L_T.jpg").write_bytes((source / "bg1_9L.jpg").read_bytes())
    (source / "bg1_9R.jpg").write_bytes(b"")
    with pytest.raises(InputError) as raised:
        import_set(source, tmp_path / "new" / "set")
    assert [fault.file.name for fault in raised.value.faults] == [
        "bg1_9L_T.jpg",
        "bg1_9R.jpg",
        "holiday.png",
        "source",
    ]
    assert "target_bg2" in raised.value.faults[-1].message
    assert list(tmp_path.iterdir()) == [source]


def test_an_interrupted_import_leaves_nothing(source, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_set(source, tmp_path / "set", interrupt)
    assert list(tmp_path.iterdir()) == [source]


def test_an_empty_folder_is_filled_but_a_full_one_is_kept(source, tmp_path):
    (tmp_path / "set").mkdir()
    import_set(source, tmp_path / "set")
    assert sorted(path.name for path in (tmp_path / "set").iterdir()) == ["images", "manifest.csv"]
    with pytest.raises(InputError, match="not an empty folder"):
        import_set(source, tmp_path / "set")


def test_the_real_scenes_make_the_published_blocks(shared_data, tmp_path):
    blocks = import_set(shared_data / "scenes", tmp_path / "set").blocks
    assert list(blocks) == ["1L", "1C", "1R", "2L", "2C", "2R"]
    for block in blocks.values():
        assert (len(block), sum(scene.present for scene in block)) == (48, 12)
