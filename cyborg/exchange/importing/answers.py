"""What each person answered. Of truth, vote and correctness, any two give the third."""

import hashlib
import math
from collections.abc import Sequence

from cyborg.exchange.importing.mapping import MappedPerson
from cyborg.exchange.importing.trials import MarkedAnswer, MarkedTrial, between, misfit
from cyborg.exchange.patterns import Patterns
from cyborg.exchange.recordings.markers import Marker
from cyborg.protocol.schedule import COIN_COLUMN
from cyborg.protocol.yaml_tree import Tree

MOST_UNKNOWN = 0.1  # a few markers get lost in any lab; more than this is a fault of the map
_SETTINGS = ("response", "said_present", "said_absent", "right", "wrong", "rating")


def read_answers(
    trials: Sequence[MarkedTrial],
    markers: Sequence[Marker],
    person: MappedPerson,
    longest_s: float,
    tree: Tree,
) -> None:
    """Add the next person's answer to each trial: their first response, and what follows it."""
    index, says = len(trials[0].answers), {n: Patterns(getattr(person, n)) for n in _SETTINGS}

    def first(own: Sequence[Marker], yes: str, no: str) -> bool | None:
        for marker in own:
            if says[yes].match(marker.text) and says[no].match(marker.text):
                message = f"{marker.text!r} fits {yes} too; list it under one"
                raise misfit(tree, ("people", index, no), message)
            if says[yes].match(marker.text) or says[no].match(marker.text):
                return bool(says[yes].match(marker.text))
        return None

    for trial in trials:
        answer, own = MarkedAnswer(), between(markers, trial.onset_s, trial.end_s)
        trial.answers.append(answer)
        click = next((marker for marker in own if says["response"].match(marker.text)), None)
        if trial.skipped or click is None or click.time > trial.onset_s + longest_s:
            continue
        if click.time == trial.onset_s:
            message = f"{click.text!r} comes at the very moment of the scene, in {trial}"
            raise misfit(tree, ("people", index, "response"), message)
        own = [click, *between(own, click.time, math.inf)]
        answer.click_s = click.time
        answer.vote = first(own, "said_present", "said_absent")
        answer.right = first(own, "right", "wrong")
        for marker in own:  # a slider may send many, and its last stands
            if found := says["rating"].match(marker.text):
                answer.rated_s = marker.time
                try:
                    answer.rating = float(found.value.replace(",", "."))
                except ValueError:
                    message = f"{found.value!r} is no number; put {{}} where the number stands"
                    raise misfit(tree, ("people", index, "rating"), message) from None
    if all(trial.answers[index].click_s is None for trial in trials):
        message = f"no marker fits within {longest_s:g} s after any scene"
        raise misfit(tree, ("people", index, "response"), message)


def settle(trials: Sequence[MarkedTrial], people: Sequence[MappedPerson], tree: Tree) -> list[str]:
    """Fill in truths and votes, turn ratings into percent, and return what to tell the user."""
    remarks = []
    if all(t.truth is None and all(a.vote is None for a in t.answers) for t in trials):
        _toss(trials)
        remarks.append(
            "The map tells only right from wrong, so a coin has named each scene present or "
            "absent. Accuracy and decoding hold; sensitivity and specificity mean nothing."
        )
    for trial in trials:
        _complete(trial, tree)
    for index, person in enumerate(people):
        given = [(t, t.answers[index]) for t in trials if t.answers[index].click_s is not None]
        unknown = [t for t, answer in given if answer.vote is None or t.truth is None]
        if unknown:
            what = f"{len(unknown)} of {len(given)} responses, first in {unknown[0]},"
            if len(unknown) > MOST_UNKNOWN * len(given):
                raise misfit(
                    tree,
                    ("people", index, "response"),
                    f"{what} are neither right nor wrong; give two of: target_present and "
                    "target_absent, said_present and said_absent, right and wrong",
                )
            remarks.append(f"Person {index + 1}: {what} are neither right nor wrong.")
        for trial, answer in given:
            if answer.rating is not None:
                low, high = person.rating_lowest, person.rating_highest
                share = -1 if low is None or high is None else (answer.rating - low) / (high - low)
                if not 0 <= share <= 1:
                    ends = "set rating_lowest and rating_highest to the scale's ends"
                    message = f"{trial} has {answer.rating:g}; {ends}"
                    raise misfit(tree, ("people", index, "rating"), message)
                answer.rating = 100 * share
    return remarks


def _complete(trial: MarkedTrial, tree: Tree) -> None:
    for index, answer in enumerate(trial.answers):
        if answer.vote is not None and answer.right is not None:
            implied = answer.vote == answer.right
            if trial.truth not in (None, implied):
                said = f"said {'present' if answer.vote else 'absent'}"
                raise misfit(
                    tree,
                    ("people", index, "right"),
                    f"in {trial} the person {said} and was {'right' if answer.right else 'wrong'}, "
                    f"yet the target was {'present' if trial.truth else 'absent'}; is a pair "
                    "of lists swapped?",
                )
            trial.truth = implied
    for answer in trial.answers:
        if answer.vote is None and answer.right is not None and trial.truth is not None:
            answer.vote = answer.right == trial.truth


def _toss(trials: Sequence[MarkedTrial]) -> None:
    """With one truth throughout, the button would tell the decoder whether it was right."""
    for number, trial in enumerate(trials):
        key = f"{trial.name or number}\n{trial.target}".lower()
        trial.truth = hashlib.sha256(key.encode()).digest()[0] < 128
        trial.extra[COIN_COLUMN] = "1"
