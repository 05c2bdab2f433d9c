import csv
import random
from dataclasses import asdict

import numpy as np
import pytest

from cyborg.analysis.pool.table import pool_table
from cyborg.analysis.results import Options, analyse
from cyborg.analysis.vote_table import read_votes
from cyborg.errors import InputError
from tests.support import cyborg

HEADER = "participant,trial,vote,truth,confidence,rt_ms"
ROWS = [
    "010,a,present,present,2.5,700",
    "010,b,,absent,,",
    "10,a,absent,present,1,650.5",
    "10,b,absent,absent,4,800",
]


def groups(folder):
    with (folder / "groups.csv").open() as file:
        return {(row["rule"], int(row["size"])): row for row in csv.DictReader(file)}


def test_the_real_table_gives_the_known_majority_figures(shared_data, tmp_path):
    cyborg("analyse", shared_data / "decisions/votes.csv", "--out", tmp_path)
    found = groups(tmp_path)
    assert len(found) == 3 * 14
    assert ",".join(found["bayes", 1]).startswith(
        "rule,size,groups,accuracy,sensitivity,specificity"
    )
    known = {1: 0.63353, 2: 0.63590, 3: 0.68023, 5: 0.70565, 9: 0.73095, 14: 0.75}
    for size, accuracy in known.items():
        row = found["majority", size]
        assert float(row["accuracy"]) == pytest.approx(accuracy, abs=1e-5)
        assert float(row["accuracy_low"]) < accuracy < float(row["accuracy_high"])
    assert all(
        found["bayes", n]["accuracy"] > found["majority", n]["accuracy"] for n in range(2, 12)
    )


def test_the_order_of_rows_changes_nothing(shared_data, tmp_path):
    header, *rows = (shared_data / "decisions/votes.csv").read_text().splitlines()
    random.Random(0).shuffle(rows)
    (tmp_path / "votes.csv").write_text("\n".join([header, *rows]))
    first, second = (
        pool_table(each / "votes.csv") for each in (shared_data / "decisions", tmp_path)
    )
    np.testing.assert_equal(asdict(first), asdict(second))


def test_a_rule_whose_column_is_lacking_is_left_out_and_no_other_file_is_replaced(tmp_path):
    table = tmp_path / "groups.csv"
    table.write_text("\n".join(line.rsplit(",", 2)[0] for line in (HEADER, *ROWS)))
    with pytest.raises(InputError, match="no earlier result"):
        analyse([table], tmp_path)
    assert pool_table(table).rules == ("majority", "bayes")


def test_further_columns_give_moments_and_levels(tmp_path):
    table = tmp_path / "votes.csv"
    rows = ["a,1,1,1,x,dim", "a,2,1,0,x,lit", "a,3,0,0,y,lit", "b,1,1,1,,lit"]
    table.write_text("\n".join(["participant,trial,vote,truth,Moment,Room light", *rows]))
    pool = pool_table(table, "room_light")
    assert pool.moments.ids.tolist() == [0, 0, 1] and "moment column" in pool.moments.described
    assert pool.levels.tolist() == [["dim", "lit", "lit"], ["lit", "", ""]]
    with pytest.raises(InputError, match=r"names no column; there are .*Room light"):
        pool_table(table, "camera")
    with pytest.raises(InputError, match="--exclude c names nobody; there are a, b"):
        analyse([table], tmp_path / "out", Options(exclude=("c",)))


def test_a_table_as_a_spreadsheet_saves_it_is_the_same_table(tmp_path):
    (tmp_path / "a.csv").write_text("\n".join([HEADER, *ROWS]))
    messy = (
        "\ufeffPilot 3;;\r\n\r\nParticipant;Trial;Vote;Truth;Confidence;RT (ms)\r\n"
        "10;b;No;FALSE;4;800\r\n;;;;;\r\n010;a;1;yes;2,5;700\r\n010;b;NA;0;NA;\r\n10;a;0;1;1;650,5\r\n"
    )
    (tmp_path / "b.csv").write_bytes(messy.encode())
    clean, saved = (read_votes(tmp_path / name) for name in ("a.csv", "b.csv"))
    assert clean.people == saved.people == ["010", "10"]
    np.testing.assert_equal(vars(clean.votes), vars(saved.votes))
    np.testing.assert_equal(clean.votes.ratings, [[2.5, np.nan], [1, 4]])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("10,a,present,present,1,1", "another row for trial a, on line 4"),
        ("11,a,absent,absent,1,1", "another truth on line 2"),
        ("11,a,maybe,present,1,1", "vote is 'maybe'"),
        ("11,a,yes,present,high,1", "confidence is 'high'"),
        ("11,c,yes,,1,1", "no truth"),
        ("11,#REF!,yes,yes,1,1", "fill it in"),
        ("11,A,yes,yes,1,1", "the same as a?"),
    ],
)
def test_a_row_that_cannot_be_right_is_named(tmp_path, row, cause):
    (tmp_path / "a.csv").write_text("\n".join([HEADER, *ROWS, row]))
    with pytest.raises(InputError) as caught:
        read_votes(tmp_path / "a.csv")
    assert caught.value.faults[0].line == 6 and cause in str(caught.value)


def test_a_trial_s_number_spelt_in_two_ways_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("participant,trial,vote,truth\na,1,1,1\nb,1.0,1,1\n")
    with pytest.raises(InputError, match=r"a.csv:3: is trial 1.0 the same as 1"):
        read_votes(tmp_path / "a.csv")
