"""Vote tables, manifests and options as other programs and hurried people give them."""

from typing import Annotated

import numpy as np
import pandas as pd
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from cyborg.analysis.table.of_votes import read_votes
from cyborg.analysis.table.vote_cells import VoteOptions
from cyborg.cli.options import EachOptionOnce
from cyborg.stimuli.manifest import load_set
from cyborg.util.errors import InputError

RNG = np.random.default_rng(0)
MISSED = np.arange(60) % 11 == 3
TRUTH = np.tile(RNG.integers(0, 2, 20), 3)
PLAIN = pd.DataFrame(
    {
        "participant": np.repeat(["a", "b", "c"], 20),
        "trial": np.tile(np.arange(20), 3),
        "vote": np.where(MISSED, np.nan, TRUTH ^ (RNG.random(60) < 0.3)),
        "truth": TRUTH,
        "confidence": np.where(np.arange(60) % 7, RNG.integers(1, 5, 60), np.nan),
        "rt_ms": np.where(np.arange(60) % 13, RNG.integers(400, 1400, 60), np.nan),
    }
)
ONE_AND_TWO = PLAIN.assign(vote=(2 - PLAIN["vote"]).fillna(0), truth=2 - TRUTH)


@pytest.fixture
def read(tmp_path):
    def read(frame, *present, **options):
        frame.to_csv(tmp_path / "v.csv")
        return read_votes(tmp_path / "v.csv", VoteOptions(present, **options))

    return read


def assert_same(table, plain):
    pd.testing.assert_frame_equal(table.rows, plain.rows)


@pytest.mark.parametrize(
    ("frame", "remark"),
    [
        (PLAIN.assign(rt_ms=PLAIN["rt_ms"] / 1e3), "3 of 3 people: read as seconds"),
        (PLAIN.assign(rt_ms=PLAIN["rt_ms"] / np.repeat([1, 1e3, 1], 20)), "1 of 3 people"),
        *((PLAIN.fillna({"rt_ms": n}), "rt_ms is") for n in (0, -1, -999, 9999, np.inf)),
        *((PLAIN.fillna({"confidence": n}), "confidence is") for n in (-9, -999, 99)),
        *((PLAIN.fillna({"vote": n}), "counts as missing") for n in (-1, -999, 9, 99)),
        (PLAIN.assign(vote=(2 * PLAIN["vote"] - 1).fillna(0), truth=2 * TRUTH - 1), "vote of 0"),
        (pd.concat([pd.DataFrame({"participant": ["a"], "rt_ms": 5}), PLAIN]), "left out: 1"),
    ],
)
def test_stand_ins_units_and_other_rows_are_recognised_and_told(read, frame, remark):
    table = read(frame.astype({"trial": "Int64"}))
    assert_same(table, read(PLAIN))
    assert remark in " ".join(table.remarks) and not read(PLAIN).remarks


def test_two_codes_that_could_mean_either_are_explained_by_the_user(read):
    with pytest.raises(InputError, match=r"coded '1' and '2'.* --present") as raised:
        read(ONE_AND_TWO)
    assert len(raised.value.faults) == 2
    assert_same(read(ONE_AND_TWO, "1"), read(PLAIN))
    keys = ONE_AND_TWO.assign(vote=PLAIN["vote"].map({0: "right", 1: "Left"}))
    assert_same(read(keys, "left", "1"), read(PLAIN))
    with pytest.raises(InputError, match="--present 3 is in neither"):
        read(PLAIN, "3")


@pytest.mark.parametrize("odd", [9, -1])
def test_a_rating_that_may_be_on_the_scale_is_asked_about(read, odd):
    frame = PLAIN.fillna({"confidence": odd})
    with pytest.raises(InputError, match=f"--no-rating={odd}.*--no-rating=none"):
        read(frame)
    assert_same(read(frame, no_rating=[str(odd)]), read(PLAIN))
    assert read(frame, no_rating=["none"]).rows["rating"].nunique() == 5


def test_a_zero_that_may_be_no_vote_is_not_taken_for_absent(read):
    with pytest.raises(InputError, match="whose rt_ms is 0 are absent"):
        read(PLAIN.assign(vote=PLAIN["vote"].fillna(0), rt_ms=PLAIN["rt_ms"] * ~MISSED))


def test_joined_files_may_repeat_their_header(read, tmp_path):
    (tmp_path / "all.csv").write_text(PLAIN[:20].to_csv() + PLAIN[20:].to_csv())
    assert_same(read_votes(tmp_path / "all.csv", VoteOptions(by="participant")), read(PLAIN))


@pytest.mark.parametrize(
    "frame",
    [
        PLAIN.assign(rt_ms=[f"{n} ms" for n in range(60)]),
        PLAIN.assign(vote=np.arange(60) % 9),
        PLAIN.assign(truth=np.repeat([0, 1, 1], 20)),
        PLAIN.assign(trial=PLAIN["trial"] % 2, truth=1),
    ],
)
def test_a_fault_that_repeats_down_a_column_is_told_once(read, frame):
    with pytest.raises(InputError, match=r"likewise in \d+ more rows, the last on line") as raised:
        read(frame)
    assert len(raised.value.faults) == 1


def test_a_manifest_may_have_an_index_and_is_told_each_fault_once(tmp_path):
    names = [f"{n}.png" for n in range(6)]
    frame = pd.DataFrame({"image": names, "block": 1, "target": "0.png", "present": [1, 2] * 3})
    frame.to_csv(tmp_path / "manifest.csv")
    with pytest.raises(InputError) as raised:
        load_set(tmp_path)
    codes, images = map(str, raised.value.faults)  # in the order of their lines
    assert "no such image" in images and "5 more rows" in images and "with yes" in codes
    for level, name in enumerate(names):
        Image.new("L", (4, 4), level).save(tmp_path / name)
    frame.assign(present=["no", "yes"] * 3).to_csv(tmp_path / "manifest.csv")
    scenes = load_set(tmp_path).scenes
    assert [(scene.present, scene.extra) for scene in scenes] == [(False, {}), (True, {})] * 3


@pytest.mark.parametrize("command", [["go"], ["inner", "go"]])
def test_only_an_option_that_takes_several_values_may_be_repeated(command):
    app, inner = typer.Typer(cls=EachOptionOnce), typer.Typer()
    app.add_typer(inner, name="inner")

    @app.command()
    @inner.command()
    def go(by: str = "", rule: Annotated[list[str] | None, typer.Option()] = None, x: bool = False):
        print(by, rule)

    def run(text):
        return CliRunner().invoke(app, [*command, *text.split()], catch_exceptions=False)

    assert run("--by a --rule b --rule c --x --x").output == "a ['b', 'c']\n"
    assert "No such option" in run("--buy a").output and run("--help").exit_code == 0
    with pytest.raises(InputError, match="--by is given 2 times"):
        run("--by a --by=b")
