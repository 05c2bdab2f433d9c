"""A person has one accuracy, in the terminal, on the pages, in the tables and in the API."""

import io
import re

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rich.console import Console

import cyborg
from cyborg.analysis.analyse import Options, analyse
from cyborg.cli.terminal.follow import print_summary
from cyborg.record.messages.conductor import Closed
from cyborg.record.messages.room import Drop
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.summary import summarise
from cyborg.study.new_session import virtual_session
from cyborg.study.withdraw import withdraw
from tests.analysis.tables import words_of
from tests.support import write_protocol, write_yaml

pytestmark = pytest.mark.slow
CODES = st.sampled_from([None, "sim01", "sim02", "sim03"])


def simulate(home, again, dropped_after, fastest_ms):
    """Three people, whose deadline is so short that they miss about a third of their answers."""
    second = {"no": [], "all": ["advice", "answer"], "one": [{"answer": {"by": "one"}}]}[again]
    protocol = write_protocol(
        home,
        blocks={"repeats": 4},
        trial={"steps": ["scene", "answer", *second]},
        fusion={"response_deadline_ms": 950},
        simulation={"response_ms": 800},
        analysis={"exclude": {"fastest_ms": fastest_ms}},
    )
    rig = write_yaml(home / "rig.yaml", {"seats": [{"name": "seat1", "eeg": None}]})

    def act(body, _):
        if isinstance(body, Closed) and body.trial in (dropped_after, dropped_after + 4):
            operator.say(Drop(seat="seat2", part="seat", dropped=body.trial == dropped_after))

    operator = Operator(act)
    run_session(virtual_session(protocol, rig, None, 3, home / "s", 0, None), operator)
    return home / "s"


def shown_beside(code, text, skip):
    """Return the percentage that stands so many words after a person's code."""
    return float(re.search(rf"{code}(?: +\S+){{{skip}}} +(\d+\.\d)", text)[1]) / 100


@settings(max_examples=4)
@given(
    st.sampled_from(["no", "all", "one"]),
    st.integers(1, 20),
    st.sampled_from([None, 700]),
    CODES,
    CODES,
)
@example("one", 3, 700, "sim01", "sim03")
@example("all", 5, None, "sim03", None)
def test_it_is_the_same_everywhere(tmp_path_factory, again, dropped_after, fastest_ms, gone, named):
    path = simulate(tmp_path_factory.mktemp("accuracy"), again, dropped_after, fastest_ms)
    if gone:
        withdraw(path, gone)
    rows = pd.read_csv(path / "trials.tsv", sep="\t").query("status != 'dropped'")
    right = (rows["vote_2"].fillna(rows["vote"]) == rows["truth"]).groupby(rows["member"])
    assert rows["vote"].isna().any() and gone not in right.groups

    folder, terminal = SessionFolder.open(path), Console(file=io.StringIO(), width=200)
    print_summary(terminal, folder, summarise(folder, RecordedSession(folder)))
    scores, page = (
        cyborg.open_session(path).scores.set_index("name"),
        words_of(path / "report.html"),
    )
    for code, accuracy in right.mean().items():
        assert scores["accuracy"][code] == pytest.approx(accuracy)
        assert shown_beside(code, terminal.file.getvalue(), 0) == pytest.approx(accuracy, abs=6e-4)
        assert shown_beside(f"{code} person", page, 2) == pytest.approx(accuracy, abs=6e-4)

    quick = rows["vote"].notna() & (rows["rt_ms"] < (fastest_ms or 0))
    kept = right.obj[~quick].groupby(rows["member"]).mean()
    study = cyborg.open_study(path)
    by_trial = study.trials.query("excluded == 0").groupby("member")["last_correct"].mean()
    assert (
        dict(by_trial)
        == dict(study.members.set_index("member")["accuracy"])
        == pytest.approx(dict(kept))
    )

    names = tuple({named} & set(kept.index))
    report, kept = (
        analyse([path], out := path.with_name("out"), Options(exclude=names)),
        kept.drop([*names]),
    )
    members = pd.read_csv(out / "tables/members.csv", index_col="member")["accuracy"]
    live = (
        pd.read_csv(out / "tables/live.csv").query("kind == 'person'").groupby("name")["accuracy"]
    )
    assert dict(members) == pytest.approx(dict(kept), abs=1e-6) and dict(live.last()) == dict(
        members
    )
    each_person = words_of(out / "report.html").partition("Each person")[2]
    for code, accuracy in kept.items():
        assert shown_beside(code, each_person, 2) == pytest.approx(accuracy, abs=6e-4)
    assert f"A person's accuracy: {kept.mean():.1%}" in next(report.terminal_lines())
