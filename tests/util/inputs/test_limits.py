"""docs/reference/limits.md is true, and input past a limit is refused."""

import pkgutil
import re
from pathlib import Path

import pytest
from PIL import Image

from cyborg.analysis.table.of_votes import read_votes
from cyborg.exchange.events.table import read_event_table
from cyborg.protocol.loading import load
from cyborg.protocol.protocol import Protocol
from cyborg.stimuli import images
from cyborg.stimuli.manifest import load_set
from cyborg.util.errors import InputError
from cyborg.util.tables import csv_rows
from cyborg.vision.dlib_models import weights

PAGE = (Path(__file__).parents[3] / "docs/reference/limits.md").read_text(encoding="utf-8")
PAGE = PAGE.partition("\n## ")[0]
# In the order of the page's rows.
CONSTANTS = """
protocol.yaml_tree.MOST_BYTES protocol.yaml_tree.MOST_VALUES protocol.yaml_tree.MOST_CHARACTERS
protocol.yaml_tree.DEEPEST protocol.rig.MOST_SEATS util.tables.csv_rows.MOST_COLUMNS
util.tables.csv_rows.MOST_LINES util.tables.csv_rows.MOST_CELLS stimuli.manifest.MAX_SCENES
stimuli.manifest.MAX_MANIFEST_MB stimuli.manifest.MAX_BLOCKS exchange.events.table.MOST_TRIALS
exchange.events.table.MOST_MB analysis.table.vote_cells.MOST_ROWS
analysis.table.vote_cells.MOST_MB study.power_setup.MOST_ANSWERS
stimuli.images.MAX_PIXELS stimuli.images.MAX_IMAGE_MB
stimuli.video.MOST_FRAMES stimuli.drawn.MAX_SIDE_PX vision.dlib_models.weights.MOST_MB
storage.models.MOST_MB decoding.plugin.MOST_MB study.train.MOST_SESSIONS
analysis.table.sessions.MOST_SESSIONS analysis.table.answers.MOST_PEOPLE
analysis.groups.pools.MOST_CELLS analysis.tables.of_groups.MOST_LEVELS
exchange.bids.export.MOST_SESSIONS exchange.bids.text_files.MOST_MB
exchange.recordings.xdf_file.MOST_GB exchange.importing.reading.MOST_HOURS
exchange.recordings.markers.MOST_MARKERS
exchange.importing.trials.MOST_TRIALS exchange.importing.trial_table.MOST_ROWS
exchange.importing.trial_table.MOST_MB
exchange.importing.mapping.MOST_PATTERNS exchange.importing.mapping.LONGEST_PATTERN
study.recorded_teammates.MOST_TEAMMATES record.messages.room.MOST_NOTE_CHARACTERS
""".split()  # noqa: SIM905
LIMITS = dict(zip(CONSTANTS, re.findall(r"\| ([\d,]+) \|", PAGE), strict=True))
EVENTS = "onset,response_time,correct"


def sparse(path, megabytes):
    with path.open("ab") as file:
        file.truncate(int(megabytes * 1e6) + 1)
    return path


def test_the_page_states_each_constant():
    assert len(LIMITS) == PAGE.count("\n|") - 2
    assert {name: f"{pkgutil.resolve_name(f'cyborg.{name}'):,}" for name in LIMITS} == LIMITS


def test_the_page_leaves_out_no_limit_of_a_module_that_it_covers():
    for module in {name.rpartition(".")[0] for name in LIMITS}:
        source = Path(pkgutil.resolve_name(f"cyborg.{module}").__file__).read_text(encoding="utf-8")
        defined = " ".join(re.findall(r"^((?:MOST|MAX)_[A-Z_, ]+) =", source, re.MULTILINE))
        assert {f"{module}.{name}" for name in re.findall(r"\bM\w+", defined)} <= LIMITS.keys()


@pytest.mark.parametrize(
    ("read", "megabytes"), [(read_event_table, 20), (read_votes, 100), (load_set, 50)]
)
def test_a_huge_table_is_refused_unread(tmp_path, read, megabytes):
    with pytest.raises(InputError, match=f"over {megabytes} MB"):
        read(sparse(tmp_path / "t.csv", megabytes))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (EVENTS + "\n1,1,1" * 20_001 + '\n"', ":20002: the table has over 20,000 rows"),
        (EVENTS + "\n" * (csv_rows.MOST_LINES + 1), "lines"),
        (EVENTS + "".join(f",c{n}" for n in range(csv_rows.MOST_COLUMNS)) + "\n1,1,1", "columns"),
        (EVENTS + "," * 1500 + "last" + "\n1,1,1" * 19_000, "cells"),
    ],
    ids=["rows", "lines", "columns", "cells"],
)
def test_a_small_file_cannot_make_a_huge_table(tmp_path, text, words):
    (tmp_path / "e.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        read_event_table(tmp_path / "e.csv")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"name: &a {'x' * 100_000}\nblocks: {{names: [{'*a, ' * 5000}]}}", "too much text"),
        ("".join(f"k{n}: 1\n" for n in range(500)), "and 450 more faults"),
        ("a: &a {<<: *a}", "nested"),
    ],
    ids=["aliases", "faults", "circle"],
)
def test_a_small_protocol_cannot_make_much_work(tmp_path, text, words):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        load(Protocol, tmp_path / "p.yaml")


def test_a_set_with_a_block_for_every_row_is_refused_before_any_image_is_opened(tmp_path):
    rows = "".join(f"\n{n}.png,{n},t.png,1" for n in range(1001))
    (tmp_path / "manifest.csv").write_text(f"image,block,target,present{rows}")
    with pytest.raises(InputError, match=r"^[^\n]+ over 1,000 blocks[^\n]+$"):
        load_set(tmp_path)


def test_a_huge_image_or_model_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_IMAGE_MB", 1)
    monkeypatch.setattr(weights, "MOST_MB", 1)
    Image.new("L", (8, 8)).save(tmp_path / "a.jpg")
    with pytest.raises(InputError, match="over 1 MB"):
        images.check_image(sparse(tmp_path / "a.jpg", 1))
    sparse(tmp_path / weights.RESNET, 1), sparse(tmp_path / weights.LANDMARKS, 0)
    with pytest.raises(InputError, match=weights.RESNET):
        weights.weights_folder(tmp_path)
