"""A protocol's plan of analysis: what is wrong with it, and its text for a preregistration."""

import difflib
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence

from cyborg.aggregation.rules import available_rules
from cyborg.errors import Fault
from cyborg.protocol.analysis import PEOPLE, Primary
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.yaml_tree import Tree
from cyborg.state.trial import JOINT

_OF_ANYONE = ("accuracy", "d_prime", "bias")


def plan_faults(tree: Tree, protocol: Protocol, has_eeg: bool) -> Iterator[Fault]:
    """Only a new session is refused for these: a replay may do without a rule or a machine."""
    primary, place = protocol.analysis.primary, ("analysis", "primary")
    if primary is None:
        return
    names = [each.name for each in protocol.conditions]
    unknown = [(n, name) for n, name in enumerate(primary.contrast) if name not in names]
    for index, name in unknown:
        remedy = _choices(name, names) if names else "list both under conditions"
        yield tree.fault((*place, "contrast", index), f"there is no condition {name}; {remedy}")
    if unknown:
        return
    compared = {f"condition {name}": protocol.under(name) for name in primary.contrast or names}
    for where, variant in (compared or {"this protocol": protocol}).items():
        if primary.of not in (known := _deciders(variant, has_eeg)):
            message = f"{where} has no rule or machine {primary.of}; {_choices(primary.of, known)}"
            yield tree.fault((*place, "of"), message)
            return
        if lack := _lacking(primary, variant, has_eeg):
            message = f"in {where}, {primary.outcome} needs {lack}; add that, or choose another"
            yield tree.fault((*place, "outcome"), message)
            return


def _choices(name: str, known: Sequence[str]) -> str:
    near = difflib.get_close_matches(name.lower(), known, n=1)
    return f"did you mean {near[0]}?" if near else f"name one of {', '.join(known)}"


def _deciders(protocol: Protocol, has_eeg: bool) -> list[str]:
    line, machines = protocol.timeline(), [each.name for each in protocol.machines]
    joint = [JOINT] * (line.answer(line.stages).by == "one")
    return [PEOPLE, *available_rules(protocol, has_eeg), *joint, *machines]


def _lacking(primary: Primary, protocol: Protocol, has_eeg: bool) -> str | None:
    line, outcome = protocol.timeline(), primary.outcome
    needs = {
        "of: people": outcome.removeprefix("first_") not in _OF_ANYONE and primary.of != PEOPLE,
        "a first answer, which joint is not": outcome.startswith("first_") and primary.of == JOINT,
        "a rating": outcome == "rating" and not (line.rating_ms(1) or line.rating_ms(2)),
        "a rating of the first answer": outcome in ("first_rating", "rating_auc")
        and not line.rating_ms(1),
        "a second answer": outcome == "switched" and line.stages == 1,
        "a seat with EEG": outcome.startswith(("confidence", "eeg")) and not has_eeg,
    }
    return next((need for need, lacks in needs.items() if lacks), None)


def plan_paragraphs(protocol: Protocol, facts: Mapping[str, str]) -> Iterator[str]:
    """`facts` are all that the study's register holds to."""
    from cyborg.analysis.contrasts import plan_text

    primary, paired = protocol.analysis.primary, protocol.conditions_assigned == "within"
    if primary:
        twice = any(each.timeline().stages == 2 for _, each in protocol.variants())
        asked = plan_text.question(primary, [each.name for each in protocol.machines], twice)
        defined = plan_text.definitions([primary.outcome, primary.against or ""])
        test = plan_text.test_words(paired or bool(primary.against))
        yield " ".join([f"Primary test: {asked}.", *defined, test])
    else:
        yield "Primary test: none is planned. Name one under analysis.primary."
    excluded = " ".join(plan_text.exclusion_words(protocol.analysis.exclude)) or "none."
    yield f"Exclusions: {excluded} Practice, and trials broken by a fault, are never scored."
    yield "All other analyses are exploratory, and are not corrected for their number."
    yield "Number of groups, and when to stop: state these yourself; `cyborg power` helps."
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]
    yield (
        f"Fingerprint of all settings, scenes and models: {digest}. After the first real session, "
        "`cyborg run` refuses any change to them without a reason, which it records."
    )
