"""From a lab's own folder to a study that passes `check`."""

import openpyxl
import pytest
from typer.testing import CliRunner

from cyborg.cli.app import app
from cyborg.stimuli.images import read_rgb
from cyborg.study.plan import open_plan
from tests.own_pictures import fruit
from tests.support import read_tsv


def run(*words, status=0):
    result = CliRunner().invoke(app, list(map(str, words)))
    said = result.output + str(result.exception or "")
    assert bool(result.exit_code) == bool(status), said
    return said


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def as_workbook(path, rows):
    book = openpyxl.Workbook()
    for row in (["Our fruit"], [], ["File name", "Ripeness", "Exposure"], *rows):
        book.active.append(row)
    book.save(path.with_suffix(".xlsx"))


def as_csv(path, rows):
    lines = (f"{name.upper().removesuffix('.JPG')};{word.title()};{n}" for name, word, n in rows)
    path.with_suffix(".csv").write_text("\n".join(["Foto;Reife;g", *lines]), "utf-8-sig")


@pytest.mark.parametrize(
    ("table", "place"), [(None, ""), (as_workbook, "fruit/list"), (as_csv, "fruit")]
)
def test_subfolders_and_tables_give_the_same_study_in_colour(tmp_path, table, place):
    rows = fruit(tmp_path / "fruit", 24, sorted_by_answer=table is None)
    if table:
        table(tmp_path / place, [(*row, number) for number, row in enumerate(rows)])
    before = files_of(tmp_path / "fruit")
    run("init", tmp_path / "study", "--stimuli", tmp_path / "fruit")
    assert "No faults found" in run("check", tmp_path / "study/protocol.yaml")
    assert files_of(tmp_path / "fruit") == before
    with open_plan(tmp_path / "study/protocol.yaml") as plan:
        assert [word.lower() for word in plan.protocol.answers] == ["ripe", "unripe"]
        assert plan.protocol.machines == ()
        items = [item for block in plan.blocks.values() for item in block]
        reddest = [read_rgb(plan.images[item.scene])[..., 0].max() for item in items]
        assert len(items) == 24
        assert [red > 180 for red in reddest] == [item.present for item in items]


def test_columns_are_named_as_the_table_spells_them(tmp_path):
    rows = fruit(tmp_path / "fruit", 24, sorted_by_answer=False)
    as_workbook(tmp_path / "fruit/list", rows)
    said = run("init", tmp_path / "study", "--stimuli", tmp_path / "fruit")
    assert "names the pictures in File name, and the answers in Ripeness" in said


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (None, "4 pictures in no subfolder, and no table"),
        ("file,a,b\nIMG 0000,x,1\nIMG 0001,y,2", "more than one column has just two values"),
        ("file,answer\nIMG 0000,x\nIMG 0001,y\nIMG 0002,z", "needs two different answers"),
        ("file,answer\nIMG 0000,x\nIMG 0001,y\nIMG 9,y", "IMG 9 names no picture"),
    ],
)
def test_what_cannot_be_understood_is_refused_and_leaves_nothing(tmp_path, table, cause):
    fruit(tmp_path / "fruit", 4, sorted_by_answer=False)
    if table:
        (tmp_path / "fruit/list.csv").write_text(table)
    assert cause in run("init", tmp_path / "study", "--stimuli", tmp_path / "fruit", status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["fruit"]


def test_each_scene_stands_for_the_time_in_its_row(tmp_path):
    rows = fruit(tmp_path / "fruit", 12, sorted_by_answer=False)
    as_workbook(tmp_path / "fruit/list", [(*row, 100 + 50 * n) for n, row in enumerate(rows)])
    run("init", tmp_path / "study", "--stimuli", tmp_path / "fruit")
    protocol = tmp_path / "study/protocol.yaml"
    steps = "trial:\n  steps: [{scene: {ms: Exposure}}, answer]"
    protocol.write_text(protocol.read_text().replace("trial:", steps))
    run("simulate", protocol, "--participants", 1, "--eeg-rate", 128, "--out", tmp_path / "s")
    trials = read_tsv(tmp_path / "s/trials.tsv")
    stood = [(round(float(row["scene_ms"])), int(row["Exposure"])) for row in trials]
    assert sorted(stood) == [(ms, ms) for ms in range(100, 700, 50)]
