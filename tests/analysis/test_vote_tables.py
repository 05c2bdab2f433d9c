import csv
import random

import numpy as np
import pandas as pd
import pytest

from cyborg.analysis.analyse import Options, analyse
from cyborg.analysis.table.of_votes import read_votes
from cyborg.analysis.table.vote_cells import VoteOptions
from cyborg.util.errors import InputError
from tests.analysis.tables import crowd, words_of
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
        read_votes(each / "votes.csv") for each in (shared_data / "decisions", tmp_path)
    )
    pd.testing.assert_frame_equal(first.rows, second.rows)


def test_a_rule_whose_column_is_lacking_is_left_out_and_no_other_file_is_replaced(tmp_path):
    table = tmp_path / "groups.csv"
    table.write_text("\n".join(line.rsplit(",", 2)[0] for line in (HEADER, *ROWS)))
    with pytest.raises(InputError, match="no earlier result"):
        analyse([table], tmp_path)
    assert read_votes(table).rules == ("majority", "bayes")


def test_further_columns_give_moments_and_levels(tmp_path):
    table = tmp_path / "votes.csv"
    rows = ["a,1,1,1,x,dim", "a,2,1,0,x,lit", "a,3,0,0,y,lit", "b,1,1,1,,lit"]
    table.write_text("\n".join(["participant,trial,vote,truth,Moment,Room light", *rows]))
    answers = read_votes(table, VoteOptions(by="room_light"))
    assert answers.rows["moment"].tolist() == [0, 0, 1, 0] and answers.moment_sources == ("column",)
    assert answers.column("Room light").tolist() == ["dim", "lit", "lit", "lit"]
    with pytest.raises(InputError, match=r"names no column; the table has .*Room light"):
        read_votes(table, VoteOptions(by="camera"))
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
    assert clean.rows["member"].tolist() == ["010", "010", "10", "10"]
    pd.testing.assert_frame_equal(clean.rows, saved.rows)
    np.testing.assert_equal(clean.rows["rating"].to_numpy(), [2.5, np.nan, 1, 4])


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


def test_real_pairs_give_the_known_result(shared_data, tmp_path):
    said = cyborg("analyse", shared_data / "pairs/bang-2017.csv", "--out", tmp_path)
    found = groups(tmp_path)
    assert {size for _, size in found} == {1, 2} and found["reported", 2]["groups"] == "29"
    assert float(found["reported", 2]["accuracy"]) == pytest.approx(0.759, abs=5e-4)
    gaps = pd.read_csv(tmp_path / "tables/rating_gaps.csv", index_col="condition")
    np.testing.assert_allclose(
        gaps[["gap", "correlation"]], [[0.72, 0.25], [0.35, 0.72]], atol=0.005
    )
    joint = pd.read_csv(tmp_path / "tables/findings.csv", index_col="finding").loc["joint"]
    assert (round(joint["p"], 2), joint["verdict"], joint["n"]) == (0.08, "unknown", 29)
    page = words_of(tmp_path / "report.html")
    for words in (
        "71.6% in the condition isolated and 72.3% in social",
        "right 76.2% of the time, against 75.2% for the best member in hindsight",
        "Partners matched their confidence",
    ):
        assert words in said and words in page
    assert not any(word in page for word in ("machine", "protocol", " live"))


def pairs(codes="{group}{seat}", groups=4):
    """Pairs with trials of their own, numbered from 0 in each of two conditions."""
    rng, rows = np.random.default_rng(0), []
    for group, condition in np.ndindex(groups, 2):
        signs, truth, _ = crowd(rng, 2, 24)
        order = rng.permutation(24)
        votes, truth = 1 * (signs[:, order] > 0), 1 * truth[order]
        names = [codes.format(group=group, seat=seat) for seat in "ab"]
        rows += [
            (group, names[seat], "xy"[condition], trial, votes[seat, trial], truth[trial])
            for seat, trial in np.ndindex(2, 24)
        ]
    return pd.DataFrame(
        rows, columns=["group", "participant", "condition", "trial", "vote", "truth"]
    )


def read(frame, folder, **options):
    frame.to_csv(folder / "v.csv", index=False)
    return read_votes(folder / "v.csv", VoteOptions(**options))


@pytest.mark.parametrize("codes", ["{group}{seat}", "{seat}"])
def test_trials_and_people_that_are_numbered_within_groups_are_kept_apart(tmp_path, codes):
    answers = read(pairs(codes), tmp_path)
    assert [answers.rows[name].nunique() for name in ("member", "scene", "group")] == [8, 192, 4]
    assert "trials of its own" in " ".join(answers.remarks)


def test_people_with_trials_of_their_own_are_refused_with_the_option_that_helps(tmp_path):
    alone = pairs().drop(columns="group")
    with pytest.raises(InputError, match="--own-trials"):
        read(alone, tmp_path)
    assert read(alone, tmp_path, own_trials=True).rows["scene"].is_unique


def test_other_names_are_refused_with_those_found_and_then_obeyed(tmp_path):
    named = pairs().rename(columns={"group": "Dyad", "participant": "who", "vote": "Resp"})
    with pytest.raises(InputError, match=r"has Dyad, who, .* --column vote=NAME"):
        read(named, tmp_path)
    with pytest.raises(InputError, match="the table has a, b, c, d, e, f"):
        read(named.set_axis(list("abcdef"), axis=1), tmp_path)
    columns = {"group": "dyad", "participant": "who", "vote": "Resp"}
    found = read(named, tmp_path, columns=columns)
    pd.testing.assert_frame_equal(found.rows, read(pairs(), tmp_path).rows)


def test_the_column_group_is_told_and_can_be_turned_off(tmp_path):
    table = pairs().assign(
        trial=lambda t: t["group"].astype(str) + t["condition"] + t["trial"].astype(str)
    )
    assert "--column group=none" in read(table, tmp_path).remarks[0]
    assert read(table, tmp_path, columns={"group": "none"}).unit == "participant"


def test_a_missing_row_was_never_seen_and_an_empty_vote_is_a_missing_answer(tmp_path):
    (tmp_path / "v.csv").write_text("participant,trial,vote,truth\na,1,1,1\na,2,,0\nb,1,1,1\n")
    members = analyse([tmp_path / "v.csv"], tmp_path / "out").tables["members"]
    assert members[["trials", "no_vote", "accuracy"]].values.tolist() == [[2, 1, 0.5], [1, 0, 1]]
    assert set(pd.read_csv(tmp_path / "out/tables/findings.csv")["verdict"]) == {"unknown"}


def test_two_joint_answers_of_one_group_are_refused(tmp_path):
    table = pairs()
    with pytest.raises(InputError, match="has another joint on line"):
        read(table.assign(joint=table["vote"]), tmp_path)
