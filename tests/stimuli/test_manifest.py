import pytest
from PIL import Image

from cyborg.stimuli import manifest
from cyborg.stimuli.images import content_hash
from cyborg.stimuli.manifest import ManifestRow, load_set, write_manifest
from cyborg.util.errors import InputError

HEADER = "image,block,target,present"
PLAIN = f"{HEADER},Note\nin/a.png,z,t.png,1,café\nin/b.png,y,u.png,0,\nin/c.png,z,t.png,0,x\n"


@pytest.fixture
def load(tmp_path):
    (tmp_path / "in").mkdir()
    for tone, name in enumerate(["in/a", "in/b", "in/c", "t", "u"]):
        Image.new("L", (8, 8), tone).save(tmp_path / f"{name}.png")

    def load(text, encoding="utf-8"):
        (tmp_path / "manifest.csv").write_bytes(text.encode(encoding))
        return load_set(tmp_path)

    return load


def test_a_set_holds_its_scenes_blocks_and_files(load, tmp_path):
    stimuli = load(PLAIN)
    first = stimuli.scenes[0]
    assert (first.image, first.target) == (tmp_path / "in/a.png", tmp_path / "t.png")
    assert first.extra == {"Note": "café"}
    assert [scene.present for scene in stimuli.scenes] == [True, False, False]
    assert [(name, len(block)) for name, block in stimuli.blocks.items()] == [("z", 2), ("y", 1)]
    assert stimuli.files == {content_hash(path): path for path in tmp_path.rglob("*.png")}
    assert load_set(tmp_path / "manifest.csv") == stimuli


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , "),
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(HEADER, " Image,BLOCK ,Target,Present"),
        PLAIN.replace("\n", "\n\n,,,,\n"),
        PLAIN.replace("\n", ",,\n"),
        "Pilot; spring, room 2\nimage\n\n" + PLAIN,
        '"Pilot" scenes\n' + PLAIN,
        PLAIN.replace("/", "\\"),
        PLAIN.replace(",1,", ",Yes,").replace(",0,", ",no,"),
        PLAIN.replace(",1,", ",TRUE,").replace(",0,", ",FALSE,"),
        PLAIN.replace(",1,", ",present,").replace(",0,", ",Absent,"),
        PLAIN.replace(",1,", ",1.0,").replace(",0,", ",0.00,"),
        PLAIN.replace("Note", "Note,manifest_version").replace("café", "café,1"),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(load, text):
    assert load(text) == load(PLAIN)


def test_every_fault_is_listed_with_its_line(load, tmp_path):
    (tmp_path / "text.png").write_text("no picture")
    rows = [
        "in/a.png,1,t.png,1",
        "",
        "gone.png,1,t.png,maybe",
        "text.png,1,u.png,0",
        "in/b.png,,t.png,0,surplus",
    ]
    with pytest.raises(InputError) as raised:
        load("\n".join(["A title", HEADER, *rows]))
    expected = [
        (5, "gone.png: there is no such image"),
        (5, "'maybe'"),
        (6, "text.png: this is not an image"),
        (7, "more values"),
        (7, "block is empty"),
    ]
    for fault, (line, words) in zip(raised.value.faults, expected, strict=True):
        assert (fault.file.name, fault.line) == ("manifest.csv", line)
        assert words in fault.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: no header"),
        (HEADER, ":1: the table has no rows"),
        (PLAIN.replace("block", "blok"), ":1: the column block is missing"),
        (PLAIN.replace("Note", "PRESENT"), ":1: the column present stands twice"),
        (PLAIN.replace("Note", ",Note"), ":1: column 5 has values but no name"),
        (PLAIN.replace("café", '"open'), ":2: .* check its quotes"),
        (PLAIN.replace("in/a", "in/\0"), ":2: "),
        (f"{HEADER},manifest_version\nin/a.png,z,t.png,1,2", ":2: the manifest has version 2"),
    ],
)
def test_a_broken_table_is_refused_by_its_cause(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused_with_the_remedy(load, encoding):
    with pytest.raises(InputError, match="CSV UTF-8"):
        load(PLAIN, encoding)


def test_a_set_past_a_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(manifest, "MAX_SCENES", 2)
    with pytest.raises(InputError, match=":4: the table has over 2 rows"):
        load(PLAIN)
    monkeypatch.setattr(manifest, "MAX_MANIFEST_MB", 1e-5)
    with pytest.raises(InputError, match="MB"):
        load(PLAIN)


def test_a_folder_without_a_manifest_is_no_set(tmp_path):
    with pytest.raises(InputError, match="cyborg init DIR --stimuli FOLDER"):
        load_set(tmp_path)


@pytest.mark.usefixtures("load")
def test_a_written_manifest_reads_back(tmp_path):
    extra = {"note": 'a, "b";\nc'}
    write_manifest(tmp_path, [ManifestRow("in/a.png", "01", "t.png", True, extra)])
    (scene,) = load_set(tmp_path).scenes
    assert (scene.block, scene.present, scene.extra) == ("01", True, extra)
