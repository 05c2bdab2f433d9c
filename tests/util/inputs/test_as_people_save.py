"""Files as people and spreadsheets save them give the right value, or name the cause."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyborg.analysis.table.of_votes import read_votes
from cyborg.protocol.loading import load
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Item
from cyborg.protocol.yaml_tree import Tree
from cyborg.study.input_files import gather
from cyborg.util.errors import InputError
from cyborg.util.tables.csv_rows import unshadowed
from cyborg.util.tables.numbers import Notation, TwoReadingsError
from tests.support import protocol_with


@pytest.fixture
def votes(tmp_path):
    def votes(times, people=None):
        pairs = zip(people or ["ann"] * len(times), times, strict=True)
        rows = [f"{who};{n};1;1;{ms}" for n, (who, ms) in enumerate(pairs)]
        text = "\n".join(["participant;trial;vote;truth;rt_ms", *rows])
        (tmp_path / "v.csv").write_text(text, encoding="utf-8")
        return read_votes(tmp_path / "v.csv")

    return votes


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,075", "0,532"], [1.075, 0.532]),
        (["1,075", "1,204.5"], [1075, 1204.5]),
        (["1,075", "1,000,000"], [1075, 1e6]),
        (["1.075", "12.5", "850"], [1.075, 12.5, 850]),
        (["1.075", "1.204,5"], [1075, 1204.5]),
        (["1.075", "2.250", "3"], [1.075, 2.25, 3]),
        (["1\N{NO-BREAK SPACE}075,5", "1'075", "1,5E+3"], [1075.5, 1075, 1500]),
    ],
)
def test_a_column_s_other_values_say_what_a_mark_means(votes, cells, values):
    assert votes(cells).rows["rt_ms"].tolist() == values


@pytest.mark.parametrize(
    "cells",
    [["1,075", "850", "1,200"], ["1,075"], ["1.075", "850"], ["1.075", "12,5"], ["1,075", "8.5"]],
)
def test_a_number_with_two_readings_is_refused_once(votes, cells):
    with pytest.raises(InputError, match=r":2: rt_ms .* two ways; write 1.0750 or 1075") as raised:
        votes(cells)
    assert len(raised.value.faults) == 1


@pytest.mark.parametrize("cell", ["1_000", "1,07,5", "1 2", "1.075.5", "1e999"])
def test_what_only_looks_like_a_number_is_refused(votes, cell):
    with pytest.raises(InputError, match="write a plain number"):
        votes([cell])


@given(
    st.lists(st.integers(-(10**8), 10**8), min_size=1, max_size=5),
    st.integers(1, 4),
    st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", " "), (".", "'")]),
)
def test_no_locale_s_decimals_are_misread(wholes, places, marks):
    values = [whole / 10**places for whole in wholes]
    cells = [f"{v:_.{places}f}".replace(".", marks[0]).replace("_", marks[1]) for v in values]
    for cell, value in zip(cells, values, strict=True):
        try:
            assert Notation.of(cells).read(cell) == value
        except TwoReadingsError:
            assert places == 3


def test_one_name_is_one_person_however_its_accent_is_stored(votes):
    assert votes([1, 2], ["Jos\u00e9", "Jose\u0301"]).rows["member"].tolist() == ["Jos\u00e9"] * 2
    with pytest.raises(InputError, match=r":3: participant 'ann\\x00' .* hidden character"):
        votes([1, 2], ["ann", "ann\0"])


def test_a_machine_s_vote_gets_no_full_weight_for_having_lost_its_own(tmp_path):
    (tmp_path / "m.csv").write_text("image,vote,weight\na.png,1,0.2\nb.png,0,\n")
    protocol = protocol_with(machines={"engine": "table", "votes": "m.csv"})
    items = [Item(image="a.png", scene="a", target="t", present=True)]
    with pytest.raises(InputError, match=":3: weight is empty"):
        gather(Tree(tmp_path / "p.yaml"), protocol.machines, None, protocol.decoder, items, ())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 1\nname:\N{NO-BREAK SPACE}a\nlook: {}", ":2: this line has a no-break space"),
        ('stimuli:\n  folder: "sets\\been"', ":2: in double quotes a backslash"),
        ('name: "\\UFFFFFFFF"', "in double quotes a backslash"),
    ],
)
def test_a_hidden_character_in_a_protocol_is_named(tmp_path, text, words):
    (tmp_path / "p.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=words):
        load(Protocol, tmp_path / "p.yaml")


def test_only_a_column_that_shadows_one_of_ours_is_renamed():
    renamed = unshadowed(["Vote", "room", "manifest_vote"], ("vote", "trial"))
    assert renamed == ["manifest_manifest_Vote", "room", "manifest_vote"]
