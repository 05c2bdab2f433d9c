"""What a study found. Every sentence that states a result is made from one of these.

Each sets something against its fair baseline. Where there are several, `better` must hold against
all of them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cyborg.analysis.contrasts import compare
from cyborg.analysis.contrasts.best_member import beside_best_member, between
from cyborg.analysis.contrasts.compare import Contrast
from cyborg.analysis.contrasts.t_test import Difference
from cyborg.analysis.eeg.scores import CONTROLS, over_chance, telling_controls
from cyborg.analysis.groups.curves import COMMONER, Curves
from cyborg.analysis.groups.intervals import estimate
from cyborg.analysis.measures.cells import credit
from cyborg.analysis.table.answers import Answers
from cyborg.protocol.analysis import BEST_MEMBER, FORM, PEOPLE
from cyborg.record.state.trial import JOINT

FINDING_COLUMNS = (
    "finding", "of", "against", "difference", "low", "high", "p", "unit", "n", "verdict",
)  # fmt: skip
_SAME_WITHIN = 0.01
_TRIAL = ["session", "trial"]


@dataclass(frozen=True)
class Finding:
    """`of` less `against`, in an outcome whose two values are `means`."""

    name: str
    of: str
    against: str
    means: Sequence[float]
    difference: Difference
    unit: str
    answers: int
    missing: int
    """How many answers or decisions it rests on, and how many of those were not given."""
    outcome: str = "accuracy"
    whose: str | None = None
    """The people, machine or rule, where `of` and `against` are two conditions."""

    @property
    def verdict(self) -> str:
        low, high = self.difference.low, self.difference.high
        if low > 0 or high < 0:
            return "better" if low > 0 else "worse"
        close = max(-low, high) <= _SAME_WITHIN and self.outcome.endswith("accuracy")
        return "same" if close else "unknown"

    @property
    def row(self) -> tuple[object, ...]:
        """Its cells under FINDING_COLUMNS."""
        found = self.difference
        figures = found.value, found.low, found.high, found.p
        return self.name, self.of, self.against, *figures, self.unit, found.n, self.verdict


def strongest(candidates: Iterable[Finding]) -> Finding:
    """Return the one against the best baseline that is not beaten, or else against the best."""
    return max(candidates, key=lambda each: (each.verdict != "better", each.means[1]))


def _counts(rows: pd.DataFrame, answer: str = "last_vote") -> tuple[int, int]:
    return len(rows), int(rows[answer].isna().sum())


def of_contrast(name: str, answers: Answers, found: Contrast) -> Finding:
    """Return a tested contrast as a finding, with its verdict."""
    if found.of_conditions and found.a not in answers.conditions and answers.visits:
        answers = answers.by_visit
    rows = answers.rows_for(found.outcome, found.of)
    if found.of_conditions:
        rows = rows[rows["condition"].isin([found.a, found.b])]
    answer = "score" if found.outcome.startswith(FORM) else "last_vote"
    whose = found.of if found.of_conditions else None
    given = (
        found.means,
        found.difference,
        answers.unit,
        *_counts(rows, answer),
        found.outcome,
        whose,
    )
    return Finding(name, found.a, found.b, *given)


def of_conditions(answers: Answers) -> Iterator[Finding]:
    """Yield the plan's test, or else the first two conditions' accuracy, and what qualifies it."""
    if answers.plan.primary:
        name, first = "planned", compare.planned(answers, answers.plan.primary)
    elif len(answers.conditions) > 1:
        pair = answers.conditions[:2]
        name, first = "conditions", compare.of_conditions(answers, "accuracy", PEOPLE, *pair)
    else:
        return
    yield (lead := of_contrast(name, answers, first))
    if first.of_conditions and first.outcome == "accuracy" and lead.missing:
        # A missing answer is not a right one, so misses alone can make a difference in accuracy.
        for outcome in ("missing", "answered_accuracy"):
            primary = answers.plan.primary
            compared = answers.by_visit if primary and primary.visits else answers
            found = compare.of_conditions(compared, outcome, first.of, first.a, first.b)
            yield of_contrast(outcome, answers, found)


def of_confidence_matching(answers: Answers) -> Iterator[Finding]:
    """Yield whether partners' mean ratings lie further apart without each other than together."""
    rated = answers.people.dropna(subset="rating")
    together = rated.groupby("condition")["together"].mean().reindex(answers.conditions).dropna()
    if together.nunique() > 1:
        pair = together.idxmin(), together.idxmax()
        found = compare.of_conditions(answers, "rating_gap", PEOPLE, *pair)
        if found.difference.n:
            yield of_contrast("matching", answers, found)


Test = Callable[[str, str, str, Sequence[pd.DataFrame]], Finding]
"""Takes a finding's name, `of` and `against`, and the rows of its sides on the same trials."""


def over_groups(answers: Answers, outcome: str = "accuracy") -> Test:
    """Return the test of a study, whose result holds for other groups."""

    def test(name: str, of: str, against: str, sides: Sequence[pd.DataFrame]) -> Finding:
        found = Contrast(outcome, of, of, against, compare.of_sides(answers, outcome, sides))
        given = found.means, found.difference, answers.unit, *_counts(sides[0]), outcome
        return Finding(name, of, against, *given)

    return test


def over_trials(name: str, of: str, against: str, sides: Sequence[pd.DataFrame]) -> Finding:
    """The test of one session, whose result holds for these people on other scenes."""
    own, *others = (estimate(credit(s), np.ones(len(s)), s["moment"].astype(int)) for s in sides)
    trials = sides[0]["trial"].nunique()
    leads = [replace(own - other, trials=trials).tested(trials) for other in others]
    found = leads[0] if len(leads) == 1 else between(*leads)
    means = [each.value for each in (own, *others)]
    return Finding(name, of, against, means, found, "trial", *_counts(sides[0]))


def of_advice(answers: Answers, test: Test) -> Iterator[Finding]:
    """Yield what people gained by answering again, and how they did beside an advising machine."""
    people, joint = answers.people, answers.of(JOINT)
    advised = people.dropna(subset="advice_2")["condition"]
    again = people[
        people["condition"].isin(advised) & ~people["condition"].isin(joint["condition"])
    ]
    if len(again):
        yield test("gain", PEOPLE, "first_answers", [again, again.assign(last_vote=again["vote"])])
    told = people.dropna(subset="advice")
    for machine in answers.machines:
        theirs = answers.of(machine).merge(told[_TRIAL].drop_duplicates())
        if len(theirs):
            yield test("adviser", PEOPLE, machine, [told.merge(theirs[_TRIAL]), theirs])


def _decided(answers: Answers) -> pd.DataFrame:
    """Return the group's last word on each trial that had several members."""
    voters = compare.members_of(answers).groupby(_TRIAL).size().rename("voters")
    decided = answers.rows[answers.rows["announced"] == 1]
    return decided[decided.join(voters, on=_TRIAL)["voters"] > 1].assign(member="group")


def _commonest(rules: pd.Series) -> str:
    return str(next(iter(rules.mode()), "group"))


def of_live_group(answers: Answers, name: str, test: Test) -> Finding:
    """Set what the groups decided as they sat there against the plain baselines."""
    decided = _decided(answers)
    return strongest(
        test(name, _commonest(decided["of"]), baseline, [decided, decided.assign(last_vote=votes)])
        for baseline, votes in _baselines(answers, decided).items()
    )


def of_best_member(answers: Answers, test: Test, outcome: str = "accuracy") -> Iterator[Finding]:
    """Yield the group's own answers, or without any its live decisions, against its best member."""
    decided = _decided(answers)
    joint = decided[decided["of"] == JOINT]
    decided, name = (joint, JOINT) if len(joint) else (decided, BEST_MEMBER)
    if len(decided):
        sides = beside_best_member(decided, compare.members_of(answers), outcome)
        yield test(
            name if outcome == "accuracy" else outcome,
            _commonest(decided["of"]),
            BEST_MEMBER,
            sides,
        )


def _baselines(answers: Answers, decided: pd.DataFrame) -> dict[str, pd.Series]:
    """Return each plain baseline's answer to the decided trials, with 0.5 for a tie."""
    members = compare.members_of(answers)

    def majority(rows: pd.DataFrame) -> pd.Series:
        lead = (rows["vote"] - 0.5).groupby([rows[key] for key in _TRIAL]).sum().rename("lead")
        return np.sign(decided.join(lead, on=_TRIAL)["lead"].fillna(0)) / 2 + 0.5

    found = {"majority": majority(members[members["kind"] != "machine"])}
    if answers.machines:
        found["majority_resnet"] = majority(members)
    for name, votes in found.items():
        # Where that majority was itself announced, the toss of its coin is no difference.
        found[name] = votes.mask((decided["of"] == name) & (votes == 0.5), decided["vote"])
    for machine in answers.machines:
        votes = majority(answers.of(machine))
        found[machine] = votes.mask(votes == 0.5, found["majority"])
    if answers.sides_known:
        found[COMMONER] = 1.0 * (decided.groupby("session")["truth"].transform("mean") > 0.5)
    return found


def of_offline_groups(answers: Answers, curves: Curves, rule: str, name: str) -> Iterator[Finding]:
    """Yield the rule's lead over the baselines, and what it owes to the EEG and to machines.

    Each is a mean over the sizes from 2. `curves` has the variants that `results.variants` names.
    """
    unit, n = ("group", curves.teams) if curves.by_team else ("participant", curves.people)
    counts = _counts(answers.people, "vote")

    def lead(finding: str, other: str, of: str = rule) -> Finding:
        own, theirs = (curves.mean(each) for each in (of, other))
        if own is None or theirs is None:
            return Finding(finding, of, other, [np.nan] * 2, Difference(np.nan, 0), unit, *counts)
        means = own.value, theirs.value
        return Finding(finding, of, other, means, (own - theirs).tested(n), unit, *counts)

    baselines = ["majority", *(["majority_resnet"] if answers.machines else []), *answers.machines]
    if answers.sides_known:
        baselines.append(COMMONER)
    yield strongest(lead(name, baseline) for baseline in baselines)
    whole, clean = (
        lead("eeg", f"{rule}_without_eeg", of) for of in (rule, f"{rule}_with_clean_eeg")
    )
    yield clean if whole.verdict == "better" and clean.difference.n else whole
    if answers.machines:
        yield lead("machine", f"{rule}_without_machines")


def of_decoder(scores: Mapping[str, float]) -> list[Finding]:
    """Return whether the EEG tells right from wrong, then whether each control does.

    `scores` is a row of `decoder_scores`. If a control does, the EEG must do so without it.
    """

    def finding(name: str, source: str) -> Finding:
        means, found = (scores[f"{source}_within"], 0.5), over_chance(scores, source)
        return Finding(name, source, "chance", means, found, "answer", found.n, 0, "eeg_auc")

    eeg, controls = finding("decoder", "eeg"), [finding(each, each) for each in CONTROLS]
    if eeg.verdict == "better" and telling_controls(scores):
        eeg = finding("decoder", "clean_eeg")
    return [eeg, *(each for each in controls if not np.isnan(each.means[0]))]
