import csv

import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from cyborg.cli.vision import vision
from cyborg.stimuli.manifest import ManifestRow, write_manifest
from cyborg.util.errors import InputError
from cyborg.vision.engine import Match


class ToneEngine:
    """Reads a scene's distance from its grey level; black has no face."""

    def __init__(self):
        self.seen = 0

    def learn_target(self, key, pixels):
        pass

    def match(self, pixels, target):
        self.seen += 1
        tone = int(pixels[0, 0, 0])
        return Match(tone / 100, 1) if tone else Match(None, 0)


@pytest.fixture
def engine(monkeypatch):
    engine = ToneEngine()
    monkeypatch.setattr("cyborg.vision.catalogue.create_engine", lambda name, weights: engine)
    return engine


@pytest.fixture
def entries(tmp_path):
    Image.new("L", (4, 4), 255).save(tmp_path / "target.png")
    entries = []
    for index, tone in enumerate([0, *[30] * 3, *[70] * 4, *[30] * 4, *[70] * 4]):
        Image.new("L", (4, 4), tone).save(tmp_path / f"={index}.png")
        extra = {"@note": "=SUM(A1)", "vote": "-1.5"}
        block = "+b" if index < 8 else "a"
        entries.append(ManifestRow(f"={index}.png", block, "target.png", tone < 50, extra))
    write_manifest(tmp_path, entries)
    return entries


@pytest.fixture
def run(tmp_path, engine, entries):
    app = typer.Typer()
    app.command()(vision)

    def run(*options, out="votes.csv"):
        arguments = [str(tmp_path), "--out", str(tmp_path / out), *options]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        with (tmp_path / out).open(newline="", encoding="utf-8") as file:
            return result.output, list(csv.DictReader(file))

    return run


def test_the_table_and_summary_hold_the_votes(run):
    output, rows = run()
    assert ",".join(rows[0]).startswith("image,present,distance,vote,weight,p_present,latency_ms,")
    assert {(row["distance"], row["present"], row["vote"]) for row in rows} == {
        ("", "1", "0"),
        ("0.3000000", "1", "1"),
        ("0.7000000", "0", "0"),
    }
    for words in ("accuracy 93.8%", "sensitivity 87.5%", "specificity 100.0%", "threshold 0.3000"):
        assert words in " ".join(output.split())


def test_the_seed_shuffles_inside_blocks_only(run):
    first, again, other = (run("--seed", seed)[1] for seed in "001")
    assert [row["block"] for row in other] == ["'+b"] * 8 + ["a"] * 8
    assert [r["image"] for r in first] == [r["image"] for r in again] != [r["image"] for r in other]


def test_text_stays_text_and_further_columns_shadow_nothing(run):
    row = run()[1][0]
    assert row["image"].startswith("'=")
    assert (row["'@note"], row["manifest_vote"]) == ("'=SUM(A1)", "-1.5")


@pytest.mark.parametrize("out", ["manifest.csv", "target.png", ".", "target.png/votes.csv"])
def test_a_bad_output_is_refused_before_the_work(run, engine, tmp_path, out):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="another --out"):
        run(out=out)
    assert engine.seen == 0
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "keep", [lambda e: e.block == "a" and "9" not in e.image, lambda e: e.present]
)
def test_a_small_or_one_sided_set_is_refused_and_the_old_table_kept(run, entries, tmp_path, keep):
    run()
    before = (tmp_path / "votes.csv").read_bytes()
    write_manifest(tmp_path, list(filter(keep, entries)))
    with pytest.raises(InputError, match="at least 8 scenes, and both kinds"):
        run()
    assert (tmp_path / "votes.csv").read_bytes() == before


def test_annotations_show_every_scene_and_gather_the_errors(run, tmp_path):
    rows = run("--annotate", str(tmp_path / "seen"), out="seen/votes.csv")[1]
    names = [f"{n:02}-{row['image'][1:-4]}.jpg" for n, row in enumerate(rows, start=1)]
    written = sorted(path.name for path in (tmp_path / "seen").iterdir())
    assert written == [*names, "errors.jpg", "votes.csv"]


def test_annotations_replace_nothing(run, engine, tmp_path):
    with pytest.raises(InputError, match="not an empty folder"):
        run("--annotate", str(tmp_path))
    assert engine.seen == 0
