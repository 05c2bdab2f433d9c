"""One set of trials, written as other programs do, is read the same or refused with a remedy."""

import re
import shlex
import warnings

import numpy as np
import pandas as pd
import pytest

from cyborg.exchange.events.clock import stands_on_markers
from cyborg.exchange.events.columns import TableOptions
from cyborg.exchange.events.placing import on_markers
from cyborg.exchange.events.table import read_event_table
from cyborg.util.errors import InputError

RNG = np.random.default_rng(0)
N = 40
ONSET = np.round(5 + np.cumsum(RNG.uniform(2.5, 3.5, N)), 3)
MISSED = np.arange(N) % 9 == 4
RT = np.where(MISSED, np.nan, np.round(RNG.uniform(0.4, 0.9, N), 3))
TRUTH = RNG.random(N) < 0.4
RIGHT = np.where(MISSED, np.nan, RNG.random(N) < 0.7)
VOTE = np.where(MISSED, np.nan, TRUTH == RIGHT)
PLAIN = pd.DataFrame({"onset": ONSET, "response_time": RT, "correct": RIGHT, "vote": VOTE})


def coded(values, no, yes):
    return pd.Series(values, dtype=float).map({0: no, 1: yes})


def rows(kind, at=ONSET, **columns):
    return pd.DataFrame({"onset": at, "duration": 0, "trial_type": kind, **columns})


def responses(kind="response", **columns):
    return rows(kind, np.round(ONSET + RT, 3), **columns)[~MISSED]


def bids(*parts):
    return pd.concat(parts).sort_values("onset", kind="stable")


@pytest.fixture
def read(tmp_path):
    def read(frame, advice="", **saving):
        """`advice` is text in which the options are followed."""
        path = tmp_path / "events.tsv"
        frame.to_csv(path, **{"sep": "\t", "na_rep": "n/a", "index": False} | saving)
        words = shlex.split(advice)

        def given(option):
            return [words[n + 1].rstrip(",") for n, word in enumerate(words) if word == option]

        names = "column", "where", "responses", "right", "present"
        return read_event_table(path, TableOptions(*(given(f"--{name}") for name in names)))

    return read


def assert_plain(table, votes=True, markers=None):
    found = pd.DataFrame(map(vars, table.events))
    onsets = found["onset_s"] if markers is None else on_markers(table, np.array(markers))[0]
    assert list(found["trial"]) == [str(n + 1) for n in range(N)]
    np.testing.assert_allclose(onsets, ONSET, atol=1e-3)
    np.testing.assert_allclose(found["response_s"].astype(float), RT, atol=1e-6)
    np.testing.assert_equal(found["correct"].to_numpy(float), RIGHT)
    assert table.has_votes == votes
    if votes:
        assert len(set((found["vote"] == VOTE)[~MISSED])) == 1


ALL = {"response_time": RT, "correct": RIGHT, "vote": VOTE}
SIDE, VERDICT = coded(VOTE, "left", "right"), coded(RIGHT, "incorrect", "correct")
MARKS = rows(["boundary", "BAD_blink", "S 99", "break"], [0, 9.1, 1, ONSET[17] - 0.7])
SAME = {
    "shuffled": PLAIN.sample(frac=1, random_state=0),
    "other names": PLAIN.set_axis(["Onset (s)", "RT", "Accuracy", "Response"], axis=1),
    "subjects of scenes": PLAIN.assign(subject=TRUTH),
    "ms by name": PLAIN.drop(columns="response_time").assign(rt_ms=RT * 1e3),
    "votes 1 and 2": PLAIN.assign(vote=np.nan_to_num(VOTE + 1)),
    "keys": PLAIN.assign(vote=coded(VOTE, "j", "f"), correct=VERDICT),
    "signs": PLAIN.assign(vote=2 * VOTE - 1, correct=2 * RIGHT - 1),
    "votes from truth": PLAIN.drop(columns="vote").assign(truth=TRUTH),
    "right from truth": PLAIN.drop(columns="correct").assign(truth=coded(TRUTH, "no", "yes")),
    "no onset": pd.concat([pd.DataFrame({"response_time": [3.2]}), PLAIN]),
    "marks": bids(rows("go", **ALL), MARKS),
    "outcomes as names": rows(
        (VERDICT + "_response").fillna("no_response"), **ALL | {"correct": np.nan_to_num(RIGHT)}
    ),
    "words for no time": PLAIN.assign(response_time=np.where(MISSED, "timeout", RT.astype(str))),
    "two unused columns of one name": pd.concat([PLAIN, rows("a")[["duration"] * 2]], axis=1),
    "a code in two spellings": PLAIN.assign(
        vote=coded(VOTE, "non", "pr\u00e9sent").where(
            ONSET < 60, coded(VOTE, "non", "pre\u0301sent")
        )
    ).replace({"vote": {"non": "absente"}}),
    **{
        f"a condition called {name}": rows(coded(TRUTH, name, "neutral"), **ALL)
        for name in ("no_cue", "unpracticed", "practice", "high_confidence", "face_missing_eyes")
    },
}
PAIRED = "--where trial_type=stimulus --responses trial_type=response"
SEVERAL_ROWS = {
    "all on both rows": (bids(rows("stimulus", **ALL), responses(**ALL), MARKS), PAIRED),
    "all on the scene": (bids(rows("stimulus", **ALL), responses()), PAIRED),
    "all on the response": (bids(rows("stimulus"), responses(**ALL)), PAIRED),
    "not sorted": (pd.concat([rows("stimulus"), responses(**ALL)]), PAIRED),
    "fillers": (
        bids(rows("stimulus", response_time=0, correct=0, vote=0), responses(**ALL)),
        PAIRED,
    ),
    "codes": (
        bids(rows(coded(TRUTH, "S 11", "S 12"), **ALL), responses("S101", **ALL), MARKS),
        '--where "trial_type=S 11" --where "trial_type=S 12" --responses trial_type=S101',
    ),
    "names alone": (
        bids(rows("stimulus/face"), responses("response/" + SIDE + "/" + VERDICT), MARKS),
        "--where trial_type=stimulus/* --responses trial_type=response/* --right */correct "
        "--column correct=trial_type --column vote=trial_type --present */left/*",
    ),
    "a circle follows": (
        bids(rows("stimulus", correct=RIGHT), rows("circle", ONSET + 0.6), responses(key=SIDE)),
        PAIRED,
    ),
    "four rows": (
        bids(
            rows("fixation", ONSET - 0.5, **ALL),
            rows("face", **ALL),
            responses(**ALL),
            rows("feedback", ONSET + 1.5, **ALL),
        ),
        "--where trial_type=face",
    ),
    "second presses": (
        bids(rows("stimulus"), responses(**ALL), rows("response", ONSET + RT + 0.3)[~MISSED]),
        PAIRED,
    ),
    "other scenes, which are answered": (
        bids(
            *(rows("stimulus"), responses(**ALL), rows("filler", ONSET + 1.2)),
            rows("response", ONSET + 1.9, correct=1, vote=1),
        ),
        PAIRED,
    ),
    "plugins that all end in response": (
        bids(rows("html-keyboard-response", ONSET - 1), rows("image-keyboard-response", **ALL)),
        "--where trial_type=image-keyboard-response",
    ),
}


@pytest.mark.parametrize("way", SAME)
def test_every_layout_with_a_row_a_trial_gives_the_same_trials(read, way):
    assert_plain(read(SAME[way]))


@pytest.mark.parametrize("way", SEVERAL_ROWS)
def test_of_several_rows_a_trial_the_user_names_the_scene_and_the_response(read, way):
    frame, options = SEVERAL_ROWS[way]
    with pytest.raises(InputError, match=r"--where NAME=VALUE.*--responses NAME=VALUE"):
        read(frame)
    assert_plain(read(frame, options))


def test_where_is_obeyed_and_the_summary_shows_what_it_could_choose(read):
    frame = pd.concat([rows("a", [1, 2], response_time=0.5, correct=1, vote=1), rows("a", **ALL)])
    frame["practice"] = ["yes"] * 2 + ["no"] * N
    table = read(frame)
    assert len(table.events) == N + 2 and "practice: no (40), yes (2)" in table.remarks[1]
    assert_plain(read(frame, "--where practice=no"))
    with pytest.raises(InputError, match="no row has maybe under practice; there are yes, no"):
        read(frame, "--where practice=maybe")


def test_a_response_of_another_run_is_none(read):
    run = bids(rows("stimulus"), responses(**ALL))
    other = run.assign(run=2, onset=run["onset"] - 0.3)
    assert_plain(read(pd.concat([other, run.assign(run=1)]), f"{PAIRED} --where run=1"))


def test_the_outcomes_of_detection_give_the_votes_when_told_which_say_present(read):
    words = dict(enumerate(["miss", "CR", "false alarm", "hit"]))
    frame = PLAIN[["onset", "response_time"]].assign(outcome=pd.Series(2 * VOTE + RIGHT).map(words))
    assert_plain(read(frame), votes=False)
    options = "--column correct=outcome --column vote=outcome --present hit --present false_alarm"
    assert_plain(read(frame, options))


@pytest.mark.parametrize(
    "saving",
    [
        {"index": True, "sep": ",", "na_rep": ""},
        {"index": True, "sep": ";", "decimal": ",", "encoding": "utf-8-sig"},
        {"index": True, "index_label": False, "sep": " ", "na_rep": "NA", "quoting": 2},
    ],
    ids=["pandas", "Excel", "R"],
)
def test_row_numbers_are_no_column(read, saving):
    assert_plain(read(PLAIN.set_axis(range(1, N + 1)), **saving))


@pytest.mark.parametrize("stand_in", [0, -1, -999, 99, 999, 9999, 9.999, np.inf, 65535, 2.0])
def test_a_stand_in_is_no_response(read, stand_in):
    table = read(PLAIN.fillna({"response_time": stand_in}).fillna(0))
    assert_plain(table)
    assert f"{stand_in:g}" in table.remarks[-1]


def test_999_ms_can_be_a_true_time(read):
    frame = PLAIN.drop(columns="response_time").assign(rt_ms=[999, *RT[1:] * 1e3])
    assert read(frame).events[0].response_s == 0.999


@pytest.mark.parametrize(
    ("frame", "cause", "advice"),
    [
        (
            PLAIN.assign(response_time=RT * 1e3),
            "cannot be seconds",
            "--column response_time=response_time/1000",
        ),
        (PLAIN.assign(onset=ONSET * 1e3), "rises by about", "--column onset=onset/1000"),
        (PLAIN.assign(onset=np.round(ONSET * 512)), "rises by about", "--column onset=onset/512"),
        (
            PLAIN.drop(columns="onset").assign(sample=ONSET * 512),
            "onset is missing",
            "--column onset=sample/512",
        ),
        (
            PLAIN.rename(columns={"response_time": "rt_ms"}),
            "cannot be",
            "--column response_time=rt_ms/1",
        ),
        (
            pd.concat([PLAIN.assign(run=1), PLAIN.assign(run=2, onset=ONSET + 1)]),
            "overlap",
            "--where run=1",
        ),
        (
            PLAIN.assign(response_time=ONSET + RT),
            "rises with the onsets",
            "--column response_at=response_time",
        ),
    ],
)
def test_a_doubt_is_one_fault_whose_remedy_works(read, frame, cause, advice):
    with pytest.raises(InputError, match=f"{cause}.*{re.escape(advice)}") as raised:
        read(frame)
    assert len(raised.value.faults) == 1
    assert_plain(read(frame, advice))


def test_the_user_says_which_of_two_codes_is_right(read):
    frame = PLAIN.assign(correct=2 - RIGHT)
    with pytest.raises(InputError, match=r"coded '1' and '2'.*--right"):
        read(frame)
    assert_plain(read(frame, "--right 1"))
    keys = PLAIN.assign(vote=SIDE, correct=coded(TRUTH, "left", "right"))
    with pytest.raises(InputError, match="--column truth=correct"):
        read(keys)
    assert_plain(read(keys, "--column truth=correct"))


@pytest.mark.parametrize(
    "columns", [{}, {"response": VERDICT}, {"trial_type": coded(TRUTH, "congruent", "incongruent")}]
)
def test_votes_are_never_made_from_correctness(read, columns):
    assert_plain(read(PLAIN.drop(columns="vote").assign(**columns)), votes=False)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.concat([PLAIN, PLAIN[:1]]), "same onset"),
        (pd.concat([PLAIN, PLAIN]), "same onset"),
        (PLAIN.assign(response_time=[650, *RT[1:]]), "ends after the next trial"),
        (PLAIN.assign(correct=np.arange(N)), "which means a right answer"),
        (PLAIN.assign(vote=np.arange(N) % 3), "vote=none"),
        (pd.concat([PLAIN[:20], PLAIN[20:].assign(onset=ONSET[:20] + 0.3)]), "starts anew"),
        (PLAIN.drop(columns="correct"), "correct is missing"),
        (pd.concat([PLAIN, PLAIN["correct"]], axis=1), "correct stands twice"),
        (rows("S 11"), "response_time is missing"),
    ],
)
def test_what_cannot_be_trials_is_refused_once(read, frame, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(frame)
    assert len(raised.value.faults) == 1


def test_a_third_key_gives_no_votes_until_the_user_names_a_button(read):
    frame = PLAIN.drop(columns="vote").assign(key=SIDE.where(ONSET < 60, SIDE.replace("left", "a")))
    assert_plain(read(frame), votes=False)
    assert_plain(read(frame, "--present right"))


def test_it_says_what_it_understood(read):
    first, values, sources = read(SAME["marks"]).remarks
    assert "40 trials, 4 without a response; 4 other rows" in first
    assert "trial_type: go (40), boundary (1)" in values
    assert "correctness from correct; votes from vote" in sources


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_e_prime_s_raw_log_is_named(tmp_path, encoding):
    (tmp_path / "log.txt").write_text("*** Header Start ***\r\nSubject: 1\r\n", encoding)
    with pytest.raises(InputError, match="E-DataAid"):
        read_event_table(tmp_path / "log.txt")


BOTH = np.array([*ONSET, *(ONSET + RT)[~MISSED]])


@pytest.mark.parametrize(
    ("markers", "stands"),
    [
        (BOTH + 0.01, True),
        (ONSET, True),
        (ONSET[:25], True),
        (np.array([*ONSET[TRUTH], *(ONSET + RT)[TRUTH & ~MISSED]]), True),
        (np.array([1.0, 50, 99]), True),
        (BOTH + 7.3, False),
        (np.where(BOTH < 70, BOTH, BOTH - 1.1), False),
    ],
    ids=["both", "scenes", "cut short", "targets", "too few", "another clock", "a pause"],
)
def test_onsets_are_checked_against_the_markers(markers, stands):
    assert stands_on_markers(ONSET, ONSET + RT, markers) == stands


def test_any_table_is_moved_onto_the_markers_but_only_if_responses_confirm_it(read):
    assert_plain(read(PLAIN.assign(onset=ONSET + 7.3)), markers=BOTH)
    fixations = rf"miss the recording's markers.*--first-onset.*{ONSET[0] - 0.5:.3f}.*{ONSET[0]:g}"
    with pytest.raises(InputError, match=fixations):
        on_markers(read(PLAIN), ONSET - 0.5)


@pytest.fixture(scope="module")
def psychopy_log(tmp_path_factory):
    """As Builder's scripts write it. The keyboard listens from 0.2 s after the image."""
    with warnings.catch_warnings(action="ignore"):
        from psychopy import data

    path = tmp_path_factory.mktemp("psychopy") / "log.csv"
    log = data.ExperimentHandler(
        dataFileName=str(path), extraInfo={"participant": 1}, savePickle=False, saveWideText=False
    )
    for name, numbers in (("practice", [0, 1]), ("first", range(20)), ("second", range(20, N))):
        for column, value in (("page.started", 1), ("page.keys", "space"), ("page.rt", 2.5)):
            log.addData(column, value)
        log.nextEntry()
        loop = data.TrialHandler2([{"n": n} for n in numbers], 1, "sequential", name=name)
        log.addLoop(loop)
        for n in (trial["n"] for trial in loop):
            at = ONSET[n] + (90 if name == "practice" else 100)
            starts = {"trial": -0.5, "text": -0.5, "image": 0, "key_resp": 0.2, "feedback": 1.5}
            for component, after_s in starts.items():
                log.addData(f"{component}.started", at + after_s)
            loop.addData("key_resp.keys", None if MISSED[n] else [SIDE[n], "up"])
            loop.addData("key_resp.corr", int(RIGHT[n] == 1))
            if not MISSED[n]:
                loop.addData("key_resp.rt", [float(RT[n] - 0.2), 1.1])
            log.addData("sure.rt", 0.3)
            log.nextEntry()
    log.saveAsWideText(str(path))
    return path


def test_psychopy_s_clock_is_never_taken_for_the_recording_s(psychopy_log):
    with pytest.raises(InputError, match=r"image.started is on the task .* --first-onset"):
        on_markers(read_event_table(psychopy_log), np.array([]))


@pytest.mark.parametrize(
    "markers",
    [ONSET, (ONSET + RT)[~MISSED], [1, *ONSET - 0.5, *ONSET[3:], *(ONSET + RT)[~MISSED], 500]],
    ids=["scenes", "responses", "many"],
)
def test_the_markers_put_psychopy_s_log_on_the_recording_s_clock(psychopy_log, markers):
    assert_plain(read_event_table(psychopy_log), markers=markers)


def test_a_clock_that_drifts_is_followed(read):
    onsets = np.cumsum(RNG.uniform(2.5, 3.5, 1200))
    log = pd.DataFrame(
        {"image.started": onsets, "key.rt": RNG.uniform(0.4, 0.9, 1200), "key.corr": 1}
    )
    true = 7 + onsets * (1 + 8e-5)
    placed, _ = on_markers(read(log), true + RNG.normal(0, 0.003, len(true)))
    np.testing.assert_allclose(placed, true, atol=0.002)


@pytest.mark.parametrize(
    ("markers", "cause"),
    [
        ([*ONSET - 0.5, *ONSET], rf"would fit [\d.]+ or {ONSET[0]:.3f}"),
        ([*ONSET[:35], *ONSET[35:] - 1], "no markers fit"),
        (np.arange(0, 200, 1.0), "no markers fit"),
    ],
    ids=["fixations too", "a pause", "others"],
)
def test_markers_that_leave_a_doubt_place_nothing(psychopy_log, markers, cause):
    with pytest.raises(InputError, match=cause):
        on_markers(read_event_table(psychopy_log), np.array(markers))


MOUSE = {
    "mouse.corr": RIGHT,
    "mouse.leftButton": VOTE,
    "mouse.time": [f"[{t}]".replace("nan", "") for t in RT],
}
KEYS = {"key.keys": SIDE.fillna("None"), "key.corr": RIGHT, "key.rt": RT}


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        (
            {
                "Stim.OnsetTime": ONSET * 1e3,
                "Stim.RT": np.nan_to_num(RT * 1e3),
                "Stim.ACC": np.nan_to_num(RIGHT),
                "Stim.RESP": VOTE + 1,
            },
            "",
        ),
        ({"onset": ONSET, **KEYS}, ""),
        (
            {
                "key.started": ONSET,
                "key.keys": SIDE,
                "key.rt": RT,
                "corrAns": coded(TRUTH, "left", "right"),
            },
            "",
        ),
        (
            {"image.started": ONSET, "mouse.started": 0.001, **MOUSE},
            "--column response_start=image.started",
        ),
        ({"a.started": ONSET - 1, "b.started": ONSET, **KEYS}, "--column onset=b.started"),
        (
            {"image.started": ONSET, **KEYS, "other.rt": 0.3, "other.corr": 1},
            "--column response_time=key.rt",
        ),
    ],
)
def test_other_logs_are_read_or_ask_for_a_column(read, columns, advice):
    if advice:
        with pytest.raises(InputError, match=re.escape(advice.replace("b.started", "NAME"))):
            read(pd.DataFrame(columns))
    assert_plain(read(pd.DataFrame(columns), advice))


def test_routines_that_were_copied_for_each_block_are_joined(read):
    log = pd.DataFrame({"image.started": ONSET, **KEYS})
    copy = log[20:].rename(columns=lambda name: name.replace(".", "_2."))
    assert_plain(read(pd.concat([log[:20], copy]), na_rep=""))
