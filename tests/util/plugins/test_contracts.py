"""What is asked of a plugin, and what is said when it gives something else."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.evaluator import RuleEvaluator
from cyborg.aggregation.rules import RULES, Setting, announced_rule, available_rules, margins
from cyborg.aggregation.votes import Votes
from cyborg.decoding import engines
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.trials import SUREST, Trials
from cyborg.protocol.engines import Decoder
from cyborg.record.messages.seat import Response
from cyborg.record.state.trial import Counted
from cyborg.storage import models
from cyborg.study.plan import open_plan
from cyborg.util import plugins
from cyborg.util.errors import InputError
from cyborg.util.plugins import PluginError
from cyborg.vision.catalogue import ENGINES, create_engine
from cyborg.vision.engine import TargetFaceError
from tests.support import protocol_with

pytestmark = pytest.mark.usefixtures("site")

VOTES = Votes.of([[1, -1, 0], [-1, -1, 1], [-1, 1, 0]], ratings=[[9, 1, 9], [2, 3, 0], [4, 3, 9]])
GROUPS = np.array([[1.0, 1, 1], [0, 1, 1], [1, 0, 0]])
TRIALS = Trials.of(np.random.default_rng(0).normal(size=(12, 3, 24)))
CORRECT = np.arange(12) % 3 > 0
PIXELS = np.ones((8, 8, 3), np.uint8)


def setting():
    return Setting(Crowd(0.25), 0.7, 0.7)


def fit(name, earlier=None):
    montage = Montage(256, (0, 1, 2), (), ())
    return engines.fit(TRIALS, CORRECT, montage, Decoder(engine=name), earlier)


def faults(tmp_path, text):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError) as raised, open_plan(tmp_path / "p.yaml"):
        pass
    return [(fault.line, fault.message) for fault in raised.value.faults]


def test_the_names_that_no_plugin_may_take_are_those_that_are_built_in():
    assert set(plugins.RULE.built_in) == set(RULES)
    assert set(plugins.DECODER.built_in) == set(engines.MODELS)
    assert set(plugins.VISION.built_in) == set(ENGINES)


def test_the_example_rule_follows_each_group_s_surest_voters():
    expected = [[1, 0, 1], [-1, 0, 1], [1, -1, 0]]
    assert margins("surest", VOTES, GROUPS, setting()).tolist() == expected


def test_a_plugin_cannot_shadow_a_built_in_rule_and_check_says_so(tmp_path):
    assert (margins("majority", VOTES, GROUPS, setting()) == GROUPS @ VOTES.signs).all()
    (tmp_path / "p.yaml").write_text("fusion: {rules: majority}")
    with open_plan(tmp_path / "p.yaml") as plan:
        assert "the rule majority of faulty is ignored" in plan.remarks[0]
        assert plan.protocol.plugin_versions() == {}


def test_a_protocol_knows_the_packages_of_its_plugins():
    protocol = protocol_with(decoder={"engine": "Windows"}, fusion={"announce": "fickle"})
    assert protocol.plugin_versions() == {"lab-plugins": "1.0.0", "faulty": "0.3"}


def test_a_plugin_rule_is_available_only_with_its_inputs_and_its_package():
    fusion = {"rules": ["absent", "surest"]}
    assert announced_rule(protocol_with(fusion=fusion), has_eeg=False) == "surest"
    assert available_rules(protocol_with(fusion=fusion, rating={"window_ms": 0}), True) == []


def test_unknown_names_are_listed_by_line_with_the_other_faults(tmp_path):
    text = (
        "seed: x\ndecoder:\n  engine: window\nmachines:\n- engine: os.path:join\n"
        "fusion:\n  rules:\n  - surst\n  - twin\n"
    )
    found = dict(faults(tmp_path, text))
    assert list(found) == [1, 3, 5, 8, 9]
    assert "did you mean windows? Choose from default, paper, certain" in found[3]
    assert "no vision engine named 'os.path:join'" in found[5] and "correlation" in found[5]
    assert "did you mean surest?" in found[8]
    assert "faulty and rival each bring a rule named twin" in found[9]


def test_a_plugin_that_cannot_start_is_refused_before_the_session(tmp_path):
    text = "fusion:\n  rules:\n  - lost\n  - function\nmachines:\n- engine: stalls"
    lost, function, stalls = faults(tmp_path, text)
    assert lost[0] == 3 and "could not be imported: ModuleNotFoundError" in lost[1]
    assert function[0] == 4 and "must be a Rule" in function[1]
    assert "stalls (faulty 0.3) could not start at faulty_plugins.py:" in stalls[1]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("raises", r"raises \(faulty 0.3\) failed at faulty_plugins.py:\d+: ZeroDivisionError"),
        ("exits", "SystemExit: 3"),
        ("flat", r"shape \(3,\), not numbers of shape \(3, 3\)"),
        ("flags", "returned bool"),
        ("nothing", "returned object"),
        ("fickle", "NaN"),
    ],
)
def test_a_rule_s_nonsense_is_named(rule, words):
    with pytest.raises(PluginError, match=words):
        margins(rule, VOTES, GROUPS, setting())


def test_a_rule_cannot_change_what_the_others_read():
    shared = setting()
    before = margins("bayes", VOTES, GROUPS, shared)
    margins("vandal", VOTES, GROUPS, shared)
    assert (margins("bayes", VOTES, GROUPS, shared) == before).all()


def test_where_the_announced_plugin_fails_another_rule_speaks_under_its_own_name():
    judge = RuleEvaluator(protocol_with(machines="none"), ["a"], Crowd(0.25))

    def ruling(trial, present, rules=("fickle", "majority", "bayes")):
        click = Response(seat="a", trial=trial, time=0, present=present, rt_ms=500)
        said = judge.ruling(rules, "fickle", trial, Counted({"a": click}, {}, {}, {}))
        return said.rule, list(said.outcomes), len(said.alarms)

    assert ruling(1, True) == ("bayes", ["majority", "bayes"], 1)
    assert ruling(2, False) == ("fickle", ["fickle", "majority", "bayes"], 0)
    assert ruling(3, True, ["fickle"]) == ("majority", ["majority"], 0)


@pytest.mark.parametrize(
    ("decoder", "words"),
    [
        ("object", "learnt model, which is not an array of numbers"),
        ("diverged", "learnt weights, .* NaN"),
        ("listed", "learnt a list"),
        ("slashed", "named an array '../x'"),
        ("huge", "over 20 MB"),
        ("columns", r"shape \(12, 2\), not \(12,\)"),
        ("scores", "no probability"),
        ("endless", "infinity"),
    ],
)
def test_a_decoder_s_nonsense_is_named(decoder, words):
    with pytest.raises(PluginError, match=words):
        fit(decoder).judge(TRIALS)


def test_no_decoder_is_certain():
    said = fit("certain").judge(TRIALS)
    assert (said.p_correct == SUREST).all() and said.eeg_evidence.max() < 14
    assert (said.rt_evidence == -1).all()


def test_a_model_is_pickled_and_stored_without_the_plugin_s_code(tmp_path):
    model, settings = fit("windows"), Decoder(engine="windows")
    assert b"lab_plugins" not in pickle.dumps(model)
    made = models.Description(data="real", sessions=(), decoder=settings, sites=(), decoded=("a",))
    (tmp_path / "m.npz").write_bytes(models.encode(models.Prior(made, {"a": model})))
    prior = models.load_prior(tmp_path / "m.npz")
    assert (prior.decoders["a"].judge(TRIALS).p_correct == model.judge(TRIALS).p_correct).all()
    assert not list(models.misfits(prior, settings, {"seat": ((), ())}))
    older = replace(prior, decoders={"a": replace(model, package="lab-plugins 0.9")})
    assert "0.9, not lab-plugins 1.0.0" in next(models.misfits(older, settings, {"seat": ((), ())}))


def test_a_decoder_is_handed_its_earlier_model():
    first = fit("chatty")
    assert not first.arrays["earlier"]
    assert fit("chatty", engines.Earlier(first, returning=True)).arrays["earlier"]


@pytest.mark.parametrize(
    ("engine", "words"),
    [("bare", "a float, not a Match"), ("negative", "distance -0.1"), ("boxed", "not left, top")],
)
def test_a_vision_engine_s_nonsense_is_named_and_the_scene_stays_whole(engine, words):
    with pytest.raises(PluginError, match=words):
        create_engine(engine).match(PIXELS, "target")
    assert PIXELS.all()


def test_a_vision_engine_can_refuse_a_target_photo():
    with pytest.raises(TargetFaceError, match="2 faces"):
        create_engine("picky").learn_target("target", PIXELS)
