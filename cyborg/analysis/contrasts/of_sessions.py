"""Sessions as a table of answers, as they were counted and decided live."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd

from cyborg.aggregation.rules import RULES
from cyborg.analysis.contrasts.answers import COLUMNS, MEASURED, Answers, linked, unit_of
from cyborg.protocol.analysis import PEOPLE
from cyborg.protocol.schedule import COIN_COLUMN
from cyborg.state.trial import JOINT, ClosedTrial, TrialState
from cyborg.storage.folder import SessionFolder

_Row = dict[str, object]


def of_sessions(
    folders: Mapping[str, SessionFolder], trials: Iterable[Sequence[ClosedTrial]]
) -> Answers:
    """`trials` are each session's, beyond practice. The first session's plan holds."""
    (first, protocol), *later = ((name, folder.protocol) for name, folder in folders.items())
    listed = [
        row | {"session": name}
        for (name, folder), closed in zip(folders.items(), trials, strict=True)
        for row in _rows(folder, closed)
    ]
    rows = pd.DataFrame(listed, columns=COLUMNS).astype(dict.fromkeys(MEASURED, float))
    sat = [(name, m.participant) for name, each in folders.items() for m in each.info.members]
    spelt = {code.casefold(): code for _, code in reversed(sat)}
    units = linked([(name, code.casefold()) for name, code in sat])
    rows["group"] = rows["session"].map(units)
    people = rows["of"] == PEOPLE
    rows.loc[people, "member"] = rows.loc[people, "member"].map(lambda code: spelt[code.casefold()])
    scenes = pd.DataFrame.from_dict(
        {
            (name, number): {
                key: cell for key, cell in item.extra.items() if key not in item.images
            }
            for name, folder in folders.items()
            for number, item in folder.schedule.items.items()
        },
        orient="index",
    )
    remarks = [
        f"Session {name} was run under another plan. The plan here is that of the first, {first}."
        for name, other in later
        if other.analysis != protocol.analysis
    ]
    if len(set(units.values())) < len(units):
        remarks.append("Sessions that have a person in common count as one group.")
    if any(folder.teammates for folder in folders.values()):
        remarks.append(
            "Recorded teammates are not counted as people. Like the scenes, they are part of the "
            "task, so the results hold for these teammates."
        )
    protocols = [folder.protocol for folder in folders.values()]
    named = [each.name for own in protocols for each in own.conditions]
    conditions = tuple(dict.fromkeys([*named, *filter(None, rows["condition"].unique())]))
    return Answers(
        rows,
        tuple(dict.fromkeys(units.values())),
        conditions,
        paired=protocol.conditions_assigned == "within",
        plan=protocol.analysis,
        machines=tuple({_machine(each.name): 0 for own in protocols for each in own.machines}),
        sides_known=COIN_COLUMN not in scenes,
        scenes=scenes.drop(columns=COIN_COLUMN, errors="ignore"),
        remarks=tuple(remarks),
        unit=unit_of(rows),
    )


def _rows(folder: SessionFolder, trials: Sequence[ClosedTrial]) -> Iterator[_Row]:
    conditions = {number: block.condition or "" for number, block, _ in folder.schedule.trials()}
    for trial in (each for each in trials if each.truth is not None):
        common = {
            "trial": trial.number,
            "condition": conditions[trial.number],
            "truth": trial.truth,
        }
        for row in (*_people(folder, trial), *_machines_and_rules(folder, trial)):
            yield row | common


def _people(folder: SessionFolder, trial: ClosedTrial) -> Iterator[_Row]:
    state, first, again = trial.state, trial.counted, trial.state.counted_again()
    for seat in filter(state.took_part, folder.members):
        vote, last, said = first.vote(seat), trial.last_vote(seat), first.confidences.get(seat)
        rated_again = again.rating(seat)
        row: _Row = {"of": PEOPLE, "member": folder.members[seat].participant}
        row |= {"vote": vote, "last_vote": last, "last_rating": rated_again}
        if vote is not None:
            row |= {"rt_ms": first.responses[seat].rt_ms, "rating": first.rating(seat)}
            if said and said.status == "decoded":
                row |= {"confidence": said.weight, "eeg_evidence": said.eeg_evidence}
            row["switched"] = last != vote if state.second_decision else None
            row["advice"] = _advised(state, seat, 1)
            row["advice_2"] = None if again.vote(seat) is None else _advised(state, seat, 2)
            if rated_again is None and last == vote:
                row["last_rating"] = row["rating"]
        yield row


def _advised(state: TrialState, seat: str, stage: int) -> bool | None:
    """Return the answer that most of the others' opinions on this seat's screen gave."""
    if (seat, stage) not in state.advised or stage not in state.advice:
        return None
    others = [o for o in state.advice[stage].opinions if (o.source, o.name) != ("person", seat)]
    lead = sum(1 if each.present else -1 for each in others if each.present is not None)
    return lead > 0 if lead else None


def _machines_and_rules(folder: SessionFolder, trial: ClosedTrial) -> Iterator[_Row]:
    for name in filter(trial.state.seats_machine, (m.name for m in folder.protocol.machines)):
        vote = trial.counted.machine_vote(name)
        yield {"of": _machine(name), "member": f"machine {name}", "vote": vote, "last_vote": vote}
    for rule, last in trial.final.outcomes.items():
        first = trial.decision.outcomes.get(rule)
        yield {"of": rule, "member": "", "vote": first and first.present, "last_vote": last.present}


def _machine(name: str) -> str:
    return f"machine {name}" if name in (PEOPLE, JOINT, *RULES) else name
