"""A plan of analysis in words, the same for a preregistration, `power` and the report."""

from collections.abc import Collection, Iterable, Iterator

from cyborg.analysis.contrasts.outcomes import OUTCOMES
from cyborg.analysis.contrasts.t_test import ALPHA, FEWEST_A_SIDE, FEWEST_PAIRS
from cyborg.protocol.analysis import PEOPLE, Exclude, Primary
from cyborg.state.trial import JOINT

_DEFINITIONS = {
    "accuracy": "Accuracy is the share of right answers, and a missing answer is not a right one.",
    "d_prime": "d' is z(hits) less z(false alarms) among the answers given, with a half added "
    "to each count.",
    "bias": "The bias c is minus the mean of z(hits) and z(false alarms), with a half added to "
    "each count; above 0 it leans to the second answer, such as absent.",
    "rt_ms": "Response time is from the scene's onset to the first answer.",
    "confidence": "Decoded confidence is the chance of being right that the decoder gave live.",
    "auc": "An AUC is the chance that a right answer scored above a wrong one of the same person "
    "on the same button, with the scores as they were given live.",
    "best_member": "The best member, person or machine, is chosen by first answers on the odd "
    "trials and scored on the even ones, and the reverse. With few trials that can miss "
    "the truly best.",
}
AGAINST = {"best_member": "the best member alone", "chance": "chance"}


def definitions(names: Iterable[str]) -> list[str]:
    """`names` are of outcomes, and of what they are set against."""
    used = {"auc" if name.endswith("auc") else name.removeprefix("first_") for name in names}
    return [text for name, text in _DEFINITIONS.items() if name in used]


def outcome_words(outcome: str, of: str, machines: Collection[str], two_answers: bool) -> str:
    """Return such as: the accuracy of people's last answers."""
    measure = OUTCOMES[outcome]
    stage = ("first " if measure.stage == 1 else "last ") * two_answers
    if of in machines:
        whose = f"the votes of the machine{f' {of}' * (of != 'machine')}"
    else:
        usual = {PEOPLE: f"people's {stage}answers", JOINT: "the group's joint answers"}
        whose = usual.get(of, f"the group's {stage}decisions by the rule {of}")
    return f"the {measure.words} of {whose}"


def question(primary: Primary, machines: Collection[str], two_answers: bool) -> str:
    a, b = primary.sides
    outcome = outcome_words(primary.outcome, primary.of, machines, two_answers)
    sides = f"against {AGAINST[b]}" if primary.against else f"in the condition {a} less that in {b}"
    return f"{outcome}, {sides}"


def test_words(paired: bool, unit: str = "group") -> str:
    test = (
        f"a paired t-test, which needs {FEWEST_PAIRS} {unit}s"
        if paired
        else "Student's t-test if both conditions have equally many, or else by Welch's, which "
        f"need {FEWEST_A_SIDE} in each"
    )
    why = (
        ", since people who sit together share their order of trials and may sway each other; an "
        "outcome of people is the mean of its members"
    )
    return (
        f"The unit of analysis is the {unit}{why * (unit == 'group')}. The {unit}s' values are "
        f"compared by {test}. The test is two-sided at {ALPHA}, with a 95% confidence interval, "
        "and its result holds for the scenes that were used."
    )


def exclusion_words(limits: Exclude) -> Iterator[str]:
    if limits.most_missing_share is not None:
        yield (
            "A person is left out if they gave no first answer in over "
            f"{100 * limits.most_missing_share:g}% of their trials."
        )
    if limits.fastest_ms:
        yield f"A trial is left out for a person who answered in under {limits.fastest_ms:g} ms."
    if limits.fastest_ms or limits.most_missing_share is not None:
        yield "The group's decision on a trial is left out whenever one of its people's answers is."
