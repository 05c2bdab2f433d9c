"""One study's answers, from the people of `simulate` and the steps of each condition's trial."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cyborg.aggregation.influence import Cases
from cyborg.aggregation.rules import announced_rule
from cyborg.aggregation.votes import Votes
from cyborg.analysis.power.assumptions import Assumptions
from cyborg.analysis.power.decisions import decide
from cyborg.analysis.power.layout import StudyLayout
from cyborg.analysis.table.answers import Answers
from cyborg.arrays import Flags, Floats
from cyborg.odds import is_high, logit, sigmoid
from cyborg.protocol.analysis import BEST_MEMBER, PEOPLE
from cyborg.protocol.protocol import Protocol
from cyborg.record.state.trial import JOINT
from cyborg.simulation import behaviour


class SimulatedStudy:
    """Arrays are (people, trials) or (trials,). A sign is 1 for present, -1 absent, 0 no answer."""

    def __init__(self, layout: StudyLayout, assumed: Assumptions, rng: np.random.Generator) -> None:
        self._layout, self._assumed, self._rng = layout, assumed, rng
        self._settings = layout.protocol.simulation
        self._shape = assumed.people, len(layout.truth)
        self._twice = layout.by_trial(lambda p: p.timeline().stages == 2)
        self.first = self._first_answers()
        self._told = (self.first.machine_signs[:, None] == [[-1], [1]]).any(axis=0)
        self._told &= self._hears("machine", 1)
        self._asked = np.zeros(self._shape, bool)
        self.last = self._last_answers() if self._twice.any() else self.first

    def answers(self) -> Answers:
        """Return the tidy table of the people, the machines, and the rules that the plan names."""
        layout, first, last, primary = self._layout, self.first, self.last, self._assumed.primary
        protocol, people = layout.protocol, self._assumed.people
        machines = tuple(machine.name for machine in protocol.machines)
        rules = {primary.of, primary.against} - {PEOPLE, BEST_MEMBER, "chance", None, *machines}
        names = [PEOPLE] * people + [*machines, *sorted(map(str, rules))]
        kinds = ["person"] * people + ["machine"] * len(machines) + ["rule"] * len(rules)

        def column(values: Floats) -> Floats:
            missing = np.full((len(names) - len(values), self._shape[1]), np.nan)
            return np.vstack([values, missing]).ravel()

        def votes(of_people: Votes, of_first: bool) -> Floats:
            # A rule is only run for the answers that the outcome is of.
            wanted = primary.outcome == "gain" or of_first == primary.outcome.startswith("first_")
            decided = [
                self._group_signs(r, of_first) for r in names[len(names) - len(rules) :] if wanted
            ]
            signs = column(np.vstack([of_people.signs, first.machine_signs, *decided]))
            return np.where(signs, (signs + 1) / 2, np.nan)

        row, trial = np.divmod(np.arange(len(names) * self._shape[1]), self._shape[1])
        group, conditions = (
            layout.group[trial],
            [condition.name for condition in protocol.conditions] or [""],
        )
        switched = np.where(self._twice & (first.signs != 0), first.signs != last.signs, np.nan)
        last_rating = np.where(np.isnan(last.ratings), first.ratings, last.ratings)
        support = first.signs * self._lean(first.signs, np.zeros((0, self._shape[1])))
        again = behaviour.rating_again(self._settings, 100 * first.ratings, support)
        rated_again = layout.by_trial(lambda p: p.timeline().rates_again) & (support != 0)
        rated_again &= ~np.isnan(again)
        last_rating[rated_again] = (
            behaviour.nearest_point(protocol.rating, again[rated_again]) / 100
        )
        columns = {
            "session": group,
            "group": group,
            "trial": trial,
            "condition": pd.Categorical.from_codes(layout.condition[trial], conditions),
            "kind": pd.Categorical(kinds)[row],
            "of": pd.Categorical(names)[row],
            "member": group * len(names) + row,
            "truth": layout.truth[trial].astype(float),
            "level": layout.level[trial],
            "vote": votes(first, of_first=True),
            "last_vote": votes(last, of_first=False),
            "switched": column(switched),
            "rt_ms": column(first.rt_ms),
            "rating": column(100 * first.ratings),
            "last_rating": column(100 * last_rating),
            "stated": column(first.ratings),
            "confidence": column(first.confidences),
            "eeg_evidence": column(first.eeg_evidence),
            "rating_evidence": column(self._rating_evidence()),
            "late_flip": 0,
            "withdrawn": 0,
        }
        seated = np.ones((len(names), self._shape[1]), bool)
        seated[people : people + len(machines)] = first.machine_signs != 0
        rows, paired = pd.DataFrame(columns)[seated.ravel()], protocol.is_paired(primary)
        return Answers(
            rows, range(layout.groups), (*conditions,), paired, protocol.analysis, machines
        )

    def _first_answers(self) -> Votes:
        layout, settings, rng = self._layout, self._settings, self._rng
        machine_signs, *machines = self._machines()
        own = layout.truth != behaviour.errs(
            settings,
            self._chance_right(),
            rng.standard_normal(layout.scene.max() + 1)[layout.scene],
            rng.standard_normal(self._shape),
        )
        lean = machine_signs.sum(axis=0) * self._hears("machine", 1)
        present = behaviour.after_advice(settings, own, lean, rng.random(self._shape))
        unsure = (present != own) | (own != layout.truth)
        begins_ms, earliest_ms, latest_ms = layout.by_trial(partial(_times, self._shape[0])).T
        rt_ms = begins_ms + behaviour.response_ms(
            settings, unsure, rng.standard_normal(self._shape)
        )
        rt_ms = np.maximum(rt_ms, earliest_ms)
        luck = rng.uniform(0.5, 1.5, (self._shape[0], layout.groups))[:, layout.group]
        self._apart = apart = math.sqrt(2) * ndtri(
            np.minimum(0.5 + luck * (self._assumed.decoder_auc - 0.5), 0.999)
        )
        evidence = _evidence(present == layout.truth, apart, rng)
        confidences = sigmoid(logit(layout.protocol.decoder.neutral_weight) + evidence)
        given = rt_ms <= latest_ms
        cues = np.where(given, [confidences, evidence, rt_ms, self._ratings(unsure, 1)], np.nan)
        arrays = [given * np.where(present, 1.0, -1.0), *cues, machine_signs, *machines]
        return Votes(*arrays)

    def _chance_right(self) -> Floats:
        layout, settings, assumed, rng = self._layout, self._settings, self._assumed, self._rng
        hits, rejections = (
            behaviour.draw_rates(mean, sd, rng, assumed.people * layout.groups).reshape(
                -1, layout.groups
            )
            for mean, sd in (
                (settings.sensitivity, settings.sensitivity_sd),
                (settings.specificity, settings.specificity_sd),
            )
        )
        names = [condition.name for condition in layout.protocol.conditions] or [""]
        effects = np.array([self._effect(name) for name in names])
        chance = behaviour.chance_right(
            settings,
            np.where(layout.truth, hits[:, layout.group], rejections[:, layout.group]),
            layout.viewing_ms,
            layout.difficulty,
            effects[layout.condition, layout.group],
        )
        if not layout.protocol.has_staircase:
            return chance
        # Where the level only stays as the staircase has left it, an effect still shows.
        held = layout.by_trial(lambda p: p.timeline().moves_staircase)
        at_level = (
            layout.protocol.staircase.accuracy + ~held * effects[layout.condition, layout.group]
        )
        return np.broadcast_to(np.clip(at_level, 0, 1), self._shape)

    def _rating_evidence(self) -> Floats:
        """The assumed AUC is then that for high against low ratings."""
        ratings, layout = self.first.ratings, self._layout
        if layout.protocol.decoder.learns != "rating":
            return np.full(self._shape, np.nan)
        person = np.arange(self._shape[0])[:, None] * layout.groups + layout.group
        high = is_high(ratings.ravel(), (2 * person + (self.first.signs > 0)).ravel())
        return _evidence(high.reshape(self._shape), self._apart, self._rng) + 0 * ratings

    def _effect(self, name: str) -> Floats:
        """Return (groups,)."""
        assumed = self._assumed
        spread = assumed.effect_sd * (name in assumed.effects)
        return self._rng.normal(assumed.effects.get(name, 0), spread, self._layout.groups)

    def _machines(self) -> Floats:
        """Return (3, machines, trials): signs, weights and probabilities of present."""
        layout, found = self._layout, []
        for machine in layout.protocol.machines:
            votes = layout.listed.get(machine.name)
            if machine.engine == "scripted":
                accuracy, claims = layout.by_trial(partial(_figures, machine.name)).T
                says = layout.truth == (self._rng.random(len(accuracy)) < accuracy)
                p_present = np.clip(np.where(says, accuracy, 1 - accuracy), 0.005, 0.995)
                votes = np.array([2.0 * says - 1, claims, p_present])
            elif votes is None:
                evidence = _evidence(
                    layout.truth, 2 * ndtri(self._assumed.machine_accuracy), self._rng
                )
                p_present = sigmoid(evidence + logit(layout.protocol.fusion.target_share))
                votes = np.array([np.sign(evidence), np.abs(2 * sigmoid(evidence) - 1), p_present])
            seated = np.array([variant.seats_machine(machine.name) for variant in layout.variants])
            found.append(
                np.where(seated[layout.condition], votes, np.array([[0], [np.nan], [np.nan]]))
            )
        return np.array(found).reshape(len(found), 3, self._shape[1]).swapaxes(0, 1)

    def _ratings(self, unsure: Flags, stage: int) -> Floats:
        """As the wheel leaves them, from 0 to 1."""
        scale, draws = self._layout.protocol.rating, self._rng.standard_normal(self._shape)
        gains = [
            self._settings.insight_effects.get(c.name, 0) for c in self._layout.protocol.conditions
        ]
        insight = np.array(gains or [0])[self._layout.condition]
        felt = behaviour.rating_percent(self._settings, unsure, draws, insight)
        felt += behaviour.rating_shift(self._settings, self._layout.by_trial(_claims_shown))
        rated = self._layout.by_trial(lambda p: p.timeline().rates(stage))
        return np.where(rated, behaviour.nearest_point(scale, felt) / 100, np.nan)

    def _hears(self, source: str, stage: int) -> Flags:
        return self._layout.by_trial(
            lambda p: source in getattr(p.timeline().advice(stage), "sources", ())
        )

    def _second_is(self, name: str, value: str) -> Flags:
        return self._layout.by_trial(
            lambda p: getattr(p.timeline().answer(p.timeline().stages), name) == value
        )

    def _lean(self, signs: Floats, further: Floats) -> Floats:
        """Return how many more of the opinions after a first answer say present than absent."""
        teammates = (signs.sum(axis=0) - signs) * self._hears("teammates", 2)
        machines = self.first.machine_signs.sum(axis=0) * self._hears("machine", 2)
        return np.asarray(teammates + machines + further.sum(axis=0))

    def _last_answers(self) -> Votes:
        first, (people, _) = self.first, self._shape
        signs, seats = first.signs, np.arange(people)
        teammates, machines, group = (self._hears(s, 2) for s in ("teammates", "machine", "group"))
        announced = self._announced(group)[None]
        others, lean = (
            np.vstack([first.machine_signs * machines, announced]),
            self._lean(signs, announced),
        )
        # Where nothing is shown, it is the teammates whose disagreement counts.
        opinions = np.vstack([signs * (teammates | ~(machines | group)), others])
        opposed = np.where(signs > 0, (opinions < 0).any(axis=0), (opinions > 0).any(axis=0))
        asked = self._twice & (opposed | (signs == 0) | ~self._second_is("only_if", "disagree"))
        by_one = self._second_is("by", "one") & asked.any(axis=0)
        self._asked = np.where(by_one, np.cumsum(by_one) % people == seats[:, None], asked)

        draws = self._rng.random(self._shape)
        present = behaviour.after_advice(self._settings, signs > 0, lean, draws)
        last = np.where(self._asked & (signs != 0), np.where(present, 1.0, -1.0), signs)
        kept = last == signs
        rated_anew = ~kept | (self._asked & np.isnan(first.ratings))
        return replace(
            first,
            signs=last,
            confidences=np.where(kept, first.confidences, np.nan),
            eeg_evidence=np.where(kept, first.eeg_evidence, np.nan),
            ratings=np.where(rated_anew, self._ratings(~kept, 2), first.ratings),
        )

    def _group_signs(self, of: str, first: bool) -> Floats:
        if of != JOINT:
            return self._decided(of, first)
        said = self.last.signs * (self._asked | ~self._asked.any(axis=0))
        signs, group = 1.0 * (said > 0).any(axis=0) - (said < 0).any(axis=0), self._layout.group
        # An effect turns so many of the wrong answers right, or of the right ones wrong.
        gain, right = self._effect(JOINT)[group], (signs > 0) == self._layout.truth
        movable = right == (gain < 0)
        share = (np.bincount(group, movable) / np.bincount(group))[group]
        return np.where(movable & (self._rng.random(len(group)) * share < abs(gain)), -signs, signs)

    def _announced(self, wanted: Flags) -> Floats:
        """Return the announced rule's first decision, or 0 where it is not `wanted`."""
        rules, signs = (
            self._layout.by_trial(lambda p: announced_rule(p, True) or ""),
            np.zeros(len(wanted)),
        )
        for rule in np.unique(rules[wanted]):
            signs = np.where(wanted & (rules == rule), self._decided(str(rule), True), signs)
        return signs

    def _decided(self, rule: str, first: bool) -> Floats:
        votes = self.first if first else self.last
        cases = Cases(self.first, self._told, (votes.signs - self.first.signs).sum(axis=0) / 2)
        return decide(rule, cases, votes, self._layout, self._assumed, self._rng)


def _figures(name: str, protocol: Protocol) -> tuple[float, float]:
    """Return a scripted machine's accuracy and mean confidence in one condition."""
    seated = (machine for machine in protocol.machines if machine.name == name)
    return next(((machine.accuracy or 0.0, machine.claims) for machine in seated), (0.5, 0.5))


def _claims_shown(protocol: Protocol) -> float:
    """Return how sure the scripted machines show themselves, in percent; NaN if they do not."""
    advice = filter(None, map(protocol.timeline().advice, (1, 2)))
    shown = any("machine" in step.sources and step.confidences for step in advice)
    shown |= {"machine", "ratings"} <= {*protocol.shown_as_feedback}
    claims = [100 * machine.claims for machine in protocol.machines if shown and machine.claims]
    return sum(claims) / len(claims) if claims else math.nan


def _evidence(yes: Flags, apart: Floats | float, rng: np.random.Generator) -> Floats:
    """Return true log-likelihood ratios, from a normal score whose means are `apart` SDs apart."""
    return np.asarray(apart * (rng.standard_normal(yes.shape) + apart * (yes - 0.5)))


def _times(people: int, protocol: Protocol) -> tuple[float, float, float]:
    """Return when people begin to think, the question and the deadline, in ms from the scene."""
    line = protocol.timeline()
    question = line.places("answer")[0]
    asked_s = line.seconds(line.main_scene, question)
    glimpse = line.scenes.get(question - 1)
    advice = line.place_of("advice", 1) or 0
    counted_from_s = asked_s if advice > line.main_scene else 0
    deadline_s = counted_from_s + protocol.fusion.response_limit_s(people)
    return 1e3 * asked_s - (glimpse.planned_ms if glimpse else 0), 1e3 * asked_s, 1e3 * deadline_s
