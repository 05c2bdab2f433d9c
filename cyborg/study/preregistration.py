"""A protocol's plan of analysis: what is wrong with it, and its text for a preregistration."""

import difflib
import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence

from cyborg.aggregation.rules import available_rules
from cyborg.protocol.analysis import BEST_MEMBER, FORM, OF_ANYONE, PEOPLE, Primary
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Item
from cyborg.protocol.yaml_tree import Tree
from cyborg.record.state.trial import JOINT
from cyborg.util.errors import Fault

_PLACE = ("analysis", "primary")
_OF_RATINGS = ("first_rating", "rating_auc", "m_ratio", "rating_gap")


def plan_faults(
    tree: Tree, protocol: Protocol, has_eeg: bool, items: Sequence[Item]
) -> Iterator[Fault]:
    """Yield what the plan names and the protocol or its scenes lack.

    Only a new session is refused for these: a replay may do without a rule or a machine.
    """
    primary, level = protocol.analysis.primary, protocol.analysis.level
    if level and (lacking := [item for item in items if math.isnan(item.number(level))]):
        columns = ", ".join(lacking[0].extra) or "no further column"
        message = (
            f"{lacking[0].image} has no number in a column {level}; the manifest has {columns}"
        )
        yield tree.fault(("analysis", "level"), message)
    if primary is None:
        return
    names = [condition.name for condition in protocol.conditions]
    unknown = [(n, name) for n, name in enumerate(primary.contrast) if name not in names]
    for index, name in unknown:
        remedy = _choices(name, names) if names else "list both under conditions"
        yield tree.fault((*_PLACE, "contrast", index), f"there is no condition {name}; {remedy}")
    if unknown:
        return
    if primary.outcome.startswith(FORM):
        scored = [
            FORM + name for name, form in protocol.forms.items() if any(i.scale for i in form)
        ]
        if primary.outcome not in scored:
            remedy = _choices(primary.outcome, scored) if scored else "add one under forms"
            yield tree.fault((*_PLACE, "outcome"), f"there is no such form with a scale; {remedy}")
            return
        if primary.against:
            yield tree.fault(
                (*_PLACE, "against"), "only people fill in forms; use contrast or visits"
            )
            return
    compared = {f"condition {name}": protocol.under(name) for name in primary.contrast or names}
    for where, variant in (compared or {"this protocol": protocol}).items():
        known = _deciders(variant, has_eeg)
        others = [*_deciders(protocol, has_eeg), *known, BEST_MEMBER, "chance"]
        for setting, side, choices in (
            ("of", primary.of, known),
            ("against", primary.against, others),
        ):
            if side and side not in choices:
                message = f"{where} has no rule or machine {side}; {_choices(side, choices)}"
                yield tree.fault((*_PLACE, setting), message)
                return
        if lack := _lacking(primary, variant, has_eeg):
            message = f"in {where}, {primary.outcome} needs {lack}; add that, or choose another"
            yield tree.fault((*_PLACE, "outcome"), message)
            return


def _choices(name: str, known: Sequence[str]) -> str:
    near = difflib.get_close_matches(name.lower(), known, n=1)
    return f"did you mean {near[0]}?" if near else f"name one of {', '.join(dict.fromkeys(known))}"


def _deciders(protocol: Protocol, has_eeg: bool) -> list[str]:
    line, machines = protocol.timeline(), [machine.name for machine in protocol.machines]
    joint = [JOINT] if line.answer(line.stages).by == "one" else []
    return [PEOPLE, *available_rules(protocol, has_eeg), *joint, *machines]


def _lacking(primary: Primary, protocol: Protocol, has_eeg: bool) -> str | None:
    line, outcome = protocol.timeline(), primary.outcome
    sides = {primary.of, primary.against} - {BEST_MEMBER, "chance", None}
    without_odds = sides - {PEOPLE, "bayes", *(machine.name for machine in protocol.machines)}
    rated = outcome in _OF_RATINGS or (outcome == "brier" and PEOPLE in sides)
    needs = {
        "of: people": outcome not in OF_ANYONE and sides != {PEOPLE},
        "a first answer, which joint is not": outcome.startswith(("first_", "gain"))
        and JOINT in sides,
        "people, a machine or bayes, which state their odds": outcome == "brier" and without_odds,
        "a rating": outcome == "rating" and not (line.rates(1) or line.rates(2)),
        "a rating of the first answer": rated and not line.rates(1),
        "decoder.learns: rating": outcome == "eeg_rating_auc"
        and protocol.decoder.learns != "rating",
        "a second answer": outcome in ("switched", "gain") and line.stages == 1,
        "a seat with EEG": outcome.startswith(("confidence", "eeg")) and not has_eeg,
        "the manifest's column of levels, as analysis.level": outcome == "slope"
        and not protocol.analysis.level,
    }
    return next((need for need, lacks in needs.items() if lacks), None)


def plan_paragraphs(protocol: Protocol, facts: Mapping[str, str]) -> list[str]:
    """`facts` are all that the study's register holds to."""
    from cyborg.analysis.report.words import Terms

    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]
    return Terms.of_protocol(protocol).prose().paragraphs("terms.plan", protocol, digest)
