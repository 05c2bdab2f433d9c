"""The rows of a session's tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from cyborg.messages.bodies import Confidence, Decision, MachineVote
from cyborg.storage.folder import SessionFolder
from cyborg.storage.ledger import ClosedTrial

Row = dict[str, Any]

TRIAL_COLUMNS = (
    "trial", "block", "condition", "member", "kind", "seat", "image", "truth", "vote", "correct",
    "rt_ms", "confidence", "eeg_evidence", "rt_evidence", "weight", "status", "rating", "model",
    "p_present", "distance", "threshold", "faces", "latency_ms", "late", "onset_s", "scene_ms",
    "frames", "late_flip", "data",
)  # fmt: skip
DECISION_COLUMNS = (
    "trial", "block", "rule", "decision", "truth", "correct", "margin", "p_present", "announced",
    "condition", "image", "decided_s", "data",
)  # fmt: skip


def trial_rows(folder: SessionFolder, trials: Sequence[ClosedTrial]) -> Iterator[Row]:
    """Yield a row for each member and trial."""
    for trial, common, extra in _with_schedule(folder, trials):
        members = [_person(folder, trial, seat, common["condition"]) for seat in folder.members]
        members += [_machine(trial, machine.name) for machine in folder.protocol.machines]
        for member in members:
            row = common | member | {"correct": trial.right(member["vote"])}
            yield {column: row.get(column) for column in TRIAL_COLUMNS} | extra


def decision_rows(folder: SessionFolder, trials: Sequence[ClosedTrial]) -> Iterator[Row]:
    """Yield a row for each trial and rule."""
    for trial, common, extra in _with_schedule(folder, trials):
        for rule, outcome in trial.decision.outcomes.items():
            row = common | {
                "rule": rule,
                "decision": outcome.present,
                "correct": trial.right(outcome.present),
                "margin": outcome.margin,
                "p_present": outcome.p_present,
                "announced": rule == trial.decision.rule,
                "decided_s": trial.record.sent[Decision, None],
            }
            yield {column: row.get(column) for column in DECISION_COLUMNS} | extra


def _with_schedule(
    folder: SessionFolder, trials: Sequence[ClosedTrial]
) -> Iterator[tuple[ClosedTrial, Row, Row]]:
    """Add the columns that every row has, and the manifest's own, which must shadow none."""
    planned = {number: (block, item) for number, block, item in folder.schedule.trials()}
    for trial in trials:
        block, item = planned[trial.number]
        common: Row = {
            "trial": trial.number,
            "block": block.name,
            "condition": block.condition,
            "image": item.image,
            "truth": trial.truth,
            "data": folder.info.data,
        }
        extra: Row = {}
        for name, value in item.extra.items():
            while name.lower() in (*TRIAL_COLUMNS, *DECISION_COLUMNS) or name in extra:
                name = f"manifest_{name}"
            extra[name] = value
        yield trial, common, extra


def _person(folder: SessionFolder, trial: ClosedTrial, seat: str, condition: Any) -> Row:
    record, inputs, vote = trial.record, trial.decision.inputs, trial.vote(seat)
    shown, hidden = record.shown.get(seat), record.hidden.get(seat)
    response, rating = record.responses.get(seat), record.ratings.get(seat)
    confidence = record.confidences.get(seat)
    row: Row = {"member": folder.members[seat].participant, "kind": "person", "seat": seat}
    row |= {"vote": vote, "status": confidence.status if confidence else "no_eeg"}
    row |= {"onset_s": shown and shown.time, "rating": rating and rating.percent}
    if hidden:
        row |= {"scene_ms": hidden.scene_ms, "frames": hidden.frames, "late_flip": hidden.late}
    if confidence and confidence.status == "decoded":
        row |= {"confidence": confidence.weight, "model": confidence.model}
        row |= {"eeg_evidence": confidence.eeg_evidence, "rt_evidence": confidence.rt_evidence}
    if response is None or response.present is None:
        return row | {"status": "no_response"}
    row["rt_ms"] = response.rt_ms
    if confidence:
        epoch_end = response.time + folder.protocol.decoder.after_response_ms / 1e3
        row["latency_ms"] = (record.sent[Confidence, seat] - epoch_end) * 1e3
    if vote is None:
        return row | {"late": "vote"}
    counted = confidence if seat in inputs.confidences else None
    row["weight"] = counted.weight if counted else folder.protocol.decoder.neutral_weight
    overdue = {
        "confidence": seat in folder.eeg_seats and seat not in inputs.confidences,
        "rating": folder.protocol.under(condition).rating.window_ms and seat not in inputs.ratings,
    }
    return row | {"late": " ".join(name for name, late in overdue.items() if late)}


def _machine(trial: ClosedTrial, name: str) -> Row:
    record, vote, counted = trial.record, trial.record.machines.get(name), trial.machine_vote(name)
    row: Row = {"member": name, "kind": "machine", "vote": counted}
    if vote is None:
        return row | {"status": "no_response", "late": "vote"}
    onset = min((shown.time for shown in record.shown.values()), default=None)
    return row | {
        "confidence": vote.weight,
        "weight": None if counted is None else vote.weight,
        "status": "listed" if vote.faces is None else "matched" if vote.faces else "no_face",
        "p_present": vote.p_present,
        "model": vote.learnt_from,
        "distance": vote.distance,
        "threshold": vote.threshold,
        "faces": vote.faces,
        "latency_ms": None if onset is None else (record.sent[MachineVote, name] - onset) * 1e3,
        "late": "vote" if counted is None else "",
    }
