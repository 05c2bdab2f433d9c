"""The plan's faults, and simulated studies."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy import stats
from typer.testing import CliRunner

from cyborg.analysis.power.estimate import Studies, simulate_studies
from cyborg.analysis.power.simulated_study import SimulatedStudy
from cyborg.cli.app import app
from cyborg.protocol.facts import changes, completed, protocol_facts
from cyborg.protocol.reference import config_folder
from cyborg.study.plan import open_plan
from cyborg.study.power_setup import assume, lay_out
from cyborg.study.templates import create_from_template
from cyborg.util.errors import InputError
from tests.support import protocol_with, write_yaml

TWO = [{"name": "informed"}, {"name": "alone", "machines": "none"}]
ADVICE = [
    "scene",
    "answer",
    {"advice": {"from": ["teammates", "group"]}},
    {"answer": {"only_if": "disagree"}},
]


def prepared(tmp_path, people=3, groups=4, effects=(), sd=0, trials=0, **sections):
    with open_plan(write_yaml(tmp_path / "p.yaml", {"conditions": TWO} | sections)) as plan:
        assumed = assume(plan, people, effects, sd, 0.7, 0.84)
        return lay_out(plan, assumed, groups, trials), assumed


@pytest.mark.parametrize(
    ("primary", "line", "words"),
    [
        ({"contrast": "[informd, alone]"}, 6, "no condition informd; did you mean informed?"),
        ({"contrast": "[alone]"}, 6, "name two different conditions"),
        ({"outcome": "speed"}, 4, "outcome cannot be 'speed'"),
        ({"of": "bays"}, 5, "did you mean bayes?"),
        ({"of": "machine"}, 5, "condition alone has no rule or machine machine"),
        ({"of": "joint"}, 5, "no rule or machine joint"),
        ({"outcome": "rt_ms"}, 4, "rt_ms needs of: people"),
        ({"outcome": "switched", "of": "people"}, 4, "needs a second answer"),
        ({"outcome": "slope"}, 4, "as analysis.level"),
        ({"outcome": "gain"}, 4, "needs a second answer"),
        ({"outcome": "brier", "of": "majority"}, 4, "which state their odds"),
        ({"contrast": "[]", "against": "majorty"}, 7, "did you mean majority?"),
        ({"against": "chance"}, 7, "exclude each other"),
    ],
)
def test_a_plan_that_cannot_be_followed_is_refused_with_its_line(tmp_path, primary, line, words):
    settings = {"outcome": "accuracy", "of": "bayes", "contrast": "[informed, alone]"} | primary
    listed = "".join(f"    {name}: {value}\n" for name, value in settings.items())
    (tmp_path / "p.yaml").write_text(f"conditions: {TWO}\nanalysis:\n  primary:\n{listed}")
    with pytest.raises(InputError) as error, open_plan(tmp_path / "p.yaml"):
        pass
    (fault,) = error.value.faults
    assert fault.line == line and words in fault.message


SECOND_ANSWER = ["scene", "answer", "advice", "answer"]
CONTROL = {"name": "alone", "steps": ["scene", "answer", {"advice": {"from": "none"}}, "answer"]}


@pytest.mark.parametrize(
    ("primary", "sections", "words"),
    [
        ({}, {"blocks": {"names": ["1"]}}, "the paired test has no pair"),
        ({"outcome": "m_ratio"}, {"blocks": {"trials": 8}}, "50 trials in a condition, not 24"),
        (
            {"of": "bayes"},
            {"trial": {"steps": SECOND_ANSWER}, "conditions": [TWO[0], CONTROL]},
            "of: people",
        ),
        ({"contrast": [], "against": "best_member"}, {}, "people can never beat best_member"),
        ({"outcome": "eeg_auc"}, {"learning": {"when": "never"}}, "nothing is decoded"),
    ],
)
def test_check_refuses_a_plan_that_could_never_answer_its_question(
    tmp_path, primary, sections, words
):
    def check(**more):
        plan = {"analysis": {"primary": {"contrast": ["informed", "alone"]} | more}}
        path = write_yaml(
            tmp_path / "p.yaml", {"conditions": TWO, "machines": "none"} | plan | sections
        )
        return CliRunner().invoke(app, ["check", str(path)])

    assert words in str(check(**primary).exception)
    assert not primary or check().exit_code == 0


@pytest.mark.parametrize("advice", [[], [{"advice": {"from": "none"}}]])
def test_check_refuses_a_control_that_would_tell_of_disagreement(tmp_path, advice):
    steps = ["scene", "answer", *advice, {"answer": {"only_if": "disagree"}}]
    path = write_yaml(tmp_path / "p.yaml", {"machines": "none", "trial": {"steps": steps}})
    assert "remove only_if" in str(CliRunner().invoke(app, ["check", str(path)]).exception)


def test_the_register_notices_a_changed_plan_but_not_the_lack_of_one():
    plain = protocol_facts(protocol_with())
    older = {name: value for name, value in plain.items() if not name.startswith("analysis")}
    assert changes(completed(older, plain), plain) == []
    planned = protocol_facts(protocol_with(analysis={"exclude": {"fastest_ms": 200}}))
    assert changes(plain, planned) == ["analysis.exclude.fastest_ms: was null, is 200.0"]


def test_power_agrees_with_the_closed_form(tmp_path):
    alike = {"sensitivity": 0.7, "specificity": 0.7, "sensitivity_sd": 0, "specificity_sd": 0}
    made = prepared(tmp_path, 1, 10, ["informed=0.08"], 0.05, 96, simulation=alike, machines="none")
    found = simulate_studies(*made, 200)
    shift = 0.08 / np.sqrt((0.7 * 0.3 + 0.78 * 0.22 - 0.05**2) / 48 + 0.05**2)
    exact = {
        n: stats.nct.sf(stats.t.isf(0.025, n - 1), n - 1, shift * n**0.5) for n in range(3, 30)
    }
    assert found.power(10).low < exact[10] < found.power(10).high and found.power(2).power == 0
    assert found.smallest is None
    assert found.extrapolated() == pytest.approx(next(n for n in exact if exact[n] > 0.8), abs=2)


def test_the_smallest_design_is_the_first_from_which_power_stays_enough():
    values = np.random.default_rng(0).normal([[1.0], [0]], 0.5**0.5, (300, 2, 14))
    assert Studies(values, True, 0).smallest in (9, 10, 11)  # 10 for an effect of one SD


def test_simulated_people_are_asked_again_and_give_way_as_in_a_session(tmp_path):
    steps = ["scene", "answer", "advice", {"answer": {"only_if": "disagree"}}]
    made = prepared(tmp_path, trial={"steps": steps}, simulation={"follows_advice_share": 1})
    study = SimulatedStudy(*made, np.random.default_rng(0))
    majority = np.sign(study.first.signs.sum(axis=0))
    assert (study.last.signs == majority).all() and (study.first.signs != majority).any()


@pytest.mark.parametrize("of", ["people", "bayes", "majority", "bci"])
@pytest.mark.parametrize("assigned", ["within", "between"])
def test_an_effect_shows_in_every_kind_of_outcome(tmp_path, of, assigned):
    plan = {
        "primary": {"of": of, "contrast": ["informed", "alone"]},
        "exclude": {"fastest_ms": 500},
    }
    sections = {"analysis": plan, "conditions_assigned": assigned, "trial": {"steps": ADVICE}}
    sections["machines"] = "none"
    layout, assumed = prepared(
        tmp_path, 3, 6, ["informed=-0.17", "alone=0.3"], 0.03, 36, **sections
    )
    found = simulate_studies(layout, assumed, 2)
    assert found.overall.high < 0 and found.overall.n == 12
    assert simulate_studies(layout, replace(assumed, effects={}), 2).overall.value > -0.12


@pytest.mark.parametrize(
    ("name", "options", "gain"),
    [
        ("matching", "--effect unaided=-0.2", 8),
        ("dyads", "--effect joint=0.2", 1),
        ("delayed", "", 0.1),
    ],
)
def test_each_template_s_design_has_a_power(tmp_path, name, options, gain):
    settings = yaml.safe_load((config_folder() / f"templates/{name}.yaml").read_text("utf-8"))
    del settings["stimuli"]
    if name == "dyads":  # its slopes need the manifest's contrasts
        create_from_template(tmp_path / "study", name, None, lambda: None)
        settings["stimuli"] = {"folder": "study/stimuli"}
    settings["machines"] = [{"name": "algorithm"}] if name == "matching" else "none"
    command = f"--participants 2 --groups 8 --trials 96 --studies 10 {options}".split()
    result = CliRunner().invoke(
        app, ["power", str(write_yaml(tmp_path / "p.yaml", settings)), *command]
    )
    assert result.exit_code == 0, result.exception
    assert float(result.output.split("the mean difference is ")[1].split()[0].rstrip(".")) > gain


@pytest.mark.parametrize(
    ("effects", "words"),
    [
        (["x=0.1"], "names no condition"),
        (["alone=5"], "needs a fraction"),
        (["alone=0"] * 2, "twice"),
    ],
)
def test_a_mistaken_effect_is_refused(tmp_path, effects, words):
    with pytest.raises(InputError, match=words):
        prepared(tmp_path, effects=effects)
