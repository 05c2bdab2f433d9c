"""Each finding where there is nothing to find, and where there is. benchmarks/ has the rates."""

import importlib.util
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cyborg.analysis.report.analysis_report import AnalysisReport
from cyborg.analysis.results import Results
from tests.analysis.tables import answers_of, crowd

_SPEC = importlib.util.spec_from_file_location(
    "studies", Path(__file__).parents[2] / "benchmarks/findings.py"
)
studies = importlib.util.module_from_spec(_SPEC)
_SPEC.loader.exec_module(studies)


def found(answers):
    return {each.name: each for each in Results(answers).findings}


def said(answers):
    return " ".join(AnalysisReport(Results(answers), [], [], [], None).terminal_lines())


@pytest.mark.parametrize(
    "title", [title for title in studies.TABLES if "24 pairs who copy" not in title]
)
def test_a_finding_is_made_with_an_effect_and_not_without(title):
    make, names, find = studies.TABLES[title]
    seeds = range(8 if "pairs" in title else 3)  # pairs have a power of only 70%
    null, effect = (
        [n for seed in seeds for n in studies.better(make, find, e, seed)] for e in (0, 1)
    )
    assert all(null.count(name) <= 1 < effect.count(name) for name in names), (null, effect)


@pytest.mark.parametrize(
    ("make", "baseline"),
    [(studies.guessers, "commoner_answer"), (studies.machine_and_guessers, "machine")],
)
def test_the_group_is_set_against_the_strongest_baseline(make, baseline):
    assert found(make(np.random.default_rng(0), 0))["group"].against == baseline


def test_a_majority_with_the_same_machine_is_a_baseline():
    group = found(studies.with_machine(np.random.default_rng(0), 0.75, 0.75))["group"]
    assert group.against == "majority_resnet"


def test_decoded_confidence_beats_the_majority_without_any_eeg_and_is_not_credited_to_it():
    answers = studies.decoded(np.random.default_rng(0), 0)
    leads = AnalysisReport(Results(answers), [], [], [], None).tables["leads"]
    bci = leads[leads["size"].str.startswith("mean") & (leads["rule"] == "bci")].set_index("over")
    assert bci["lead_low"]["majority"] > 0 >= bci["lead_low"]["bci_without_eeg"]
    answers.rows["eeg_evidence"] = np.nan
    answers = replace(answers)
    assert found(answers)["eeg"].verdict == "unknown" and "not the EEG's own part" in said(answers)


def test_a_pair_that_follows_its_worse_member_is_worse_than_its_best():
    answers = studies.pairs(24, np.random.default_rng(0), 0)
    joint = answers.rows["of"] == "joint"
    answers.rows.loc[joint & (answers.rows["trial"] % 5 == 0), "last_vote"] = 1
    assert found(answers)["joint"].verdict == "worse"
    assert "for the member who was best on other trials" in said(answers)


def test_missed_answers_are_told_apart_from_errors():
    answers = studies.timeouts(np.random.default_rng(0), 0)
    verdicts = {name: each.verdict for name, each in found(answers).items()}
    assert (verdicts["conditions"], verdicts["missing"]) == ("better", "worse")
    assert verdicts["answered_accuracy"] == "unknown"
    assert f"{answers.rows['vote'].isna().sum()} missing" in said(answers)


@pytest.mark.parametrize(("trials", "verdict"), [(12, "unknown"), (60, "unknown"), (400, "same")])
def test_a_rule_that_changes_nothing_is_the_same_only_on_enough_trials(trials, verdict):
    signs, truth, _ = crowd(np.random.default_rng(0), 5, trials)
    answers = answers_of(signs, truth, confidence=0.7, eeg_evidence=0.0)
    assert found(answers)["eeg"].verdict == verdict


def test_muscle_is_told_as_muscle_and_earns_the_eeg_nothing(shared_data):
    better = studies.with_eeg(shared_data.parent, "muscle", 144, 0, 0)
    assert "muscle" in better and not {"eeg", "decoder", "eyes"} & set(better)
