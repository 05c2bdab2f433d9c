"""The rows of a session's tables."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from cyborg.record.messages.base import is_practice
from cyborg.record.messages.results import Confidence
from cyborg.record.state.adaptive import eeg_confidence
from cyborg.record.state.session import SessionState
from cyborg.record.state.trial import ClosedTrial, TrialState
from cyborg.storage.folder import SessionFolder
from cyborg.util.tables.csv_rows import unshadowed

Row = dict[str, Any]

_OF_FORMAT_1 = (
    "trial", "block", "condition", "member", "kind", "seat", "image", "truth", "vote", "correct",
    "rt_ms", "confidence", "eeg_evidence", "rt_evidence", "weight", "status", "rating", "model",
    "p_present", "distance", "threshold", "faces", "latency_ms", "late", "onset_s", "scene_ms",
    "frames", "late_flip", "data",
)  # fmt: skip
_SINCE_FORMAT_2 = (
    "bad_channels", "rating_moved", "seen_in_practice", "status_2", "vote_2", "correct_2",
    "rt_ms_2", "rating_2", "switched",
)  # fmt: skip
_SINCE_FORMAT_3 = (
    "too_early", "visit", "rating_rt_ms", "rating_rt_ms_2", "rating_evidence", "confidence_shown",
    "confidence_true",
)  # fmt: skip
TRIAL_COLUMNS = (*_OF_FORMAT_1, *_SINCE_FORMAT_2, *_SINCE_FORMAT_3)
_DECISION_COLUMNS = (
    "trial", "block", "rule", "decision", "truth", "correct", "margin", "p_present", "announced",
    "condition", "image", "decided_s", "verifiable", "data",
)  # fmt: skip


def trial_columns(folder: SessionFolder) -> tuple[str, ...]:
    """A session keeps the columns of its format, so that its tables still match its recordings."""
    earlier = {1: _OF_FORMAT_1, 2: (*_OF_FORMAT_1, *_SINCE_FORMAT_2)}
    return earlier.get(folder.info.version, TRIAL_COLUMNS)


def decision_columns(folder: SessionFolder) -> tuple[str, ...]:
    """Return the columns of decisions.tsv in this session's format."""
    return (*_DECISION_COLUMNS, *("stage", "visit")[: folder.info.version - 1])


def trial_rows(
    folder: SessionFolder, state: SessionState, trials: Sequence[ClosedTrial]
) -> Iterator[Row]:
    """Yield a row for each member and trial."""
    columns, shown = trial_columns(folder), _shown(folder, state)
    rated = cache(lambda condition: folder.protocol.under(condition).timeline().rates())
    for trial in trials:
        common, extra = shown[trial.number]
        members = [_person(folder, trial, s, rated(common["condition"])) for s in folder.voters]
        members += [_machine(trial, name) for name in _machines(folder, trial.state)]
        for member in members:
            row = common | member | {"correct": trial.state.right(member["vote"])}
            row |= _second_answer(trial, member["seat"]) if "seat" in member else {}
            yield {column: row.get(column) for column in columns} | extra


def all_trial_rows(folder: SessionFolder, state: SessionState, practice: bool) -> list[Row]:
    """Return the rows of the closed trials and, without any vote, of the broken ones."""
    rows = list(trial_rows(folder, state, state.closed(practice)))
    broken = {n: t for n, t in state.trials.items() if t.broken and not t.closed}
    shown = _shown(folder, state) if broken else {}
    people: list[Row] = [
        {"member": each.participant, "kind": _kind(folder, seat), "seat": seat}
        for seat, each in folder.voters.items()
    ]
    for number, trial in broken.items():
        if is_practice(number) == practice:
            common, extra = shown[number]
            machines = ({"member": name, "kind": "machine"} for name in _machines(folder, trial))
            for member in (*people, *machines):
                row = common | member | {"status": "broken"}
                rows.append({column: row.get(column) for column in trial_columns(folder)} | extra)
    return sorted(rows, key=lambda row: row["trial"])


def decision_rows(folder: SessionFolder, state: SessionState) -> Iterator[Row]:
    """Yield a row for each scored trial, stage and rule."""
    columns, shown = decision_columns(folder), _shown(folder, state)
    for trial in state.closed(practice=False):
        common, extra = shown[trial.number]
        for decision in (said.decision for said in trial.state.stages.values() if said.decision):
            last = decision is trial.final
            for rule in trial.last_decisions if last else decision.outcomes:
                outcome = decision.outcomes.get(rule)
                row = common | {
                    "stage": decision.stage,
                    "rule": rule,
                    "decision": outcome and outcome.present,
                    "correct": trial.state.right(outcome and outcome.present),
                    "margin": outcome and outcome.margin,
                    "p_present": outcome and outcome.p_present,
                    "announced": rule == (trial.group_rule if last else decision.rule),
                    "decided_s": trial.state.sent[type(decision), None],
                    "verifiable": not (folder.info.withdrawn or folder.info.prior_erased),
                }
                yield {column: row.get(column) for column in columns} | extra


def _shown(folder: SessionFolder, state: SessionState) -> dict[int, tuple[Row, Row]]:
    """Return the columns that every row has, and the manifest's own, which must shadow none."""
    columns, practised = {}, folder.schedule.seen_in_practice
    for number, shown in state.showings(folder.schedule).items():
        common: Row = {
            "trial": number,
            "block": shown.block,
            "condition": shown.condition,
            "image": shown.item.image,
            "truth": state.trial(number).truth,
            "data": folder.info.data,
            "visit": folder.schedule.visit,
            "seen_in_practice": number in practised,
        }
        extra = shown.item.extra
        names = unshadowed(extra, (*trial_columns(folder), *decision_columns(folder)))
        columns[number] = (common, dict(zip(names, extra.values(), strict=True)))
    return columns


def _kind(folder: SessionFolder, seat: str) -> str:
    return "recorded" if seat in folder.teammates else "person"


def _machines(folder: SessionFolder, trial: TrialState) -> Iterator[str]:
    return filter(trial.seats_machine, (machine.name for machine in folder.protocol.machines))


def _person(folder: SessionFolder, trial: ClosedTrial, seat: str, rated: bool) -> Row:
    state, counted, kind = trial.state, trial.counted, _kind(folder, seat)
    shown, hidden, vote = state.shown.get(seat), state.hidden.get(seat), counted.vote(seat)
    response, rating = state.first.responses.get(seat), state.first.ratings.get(seat)
    confidence = state.confidences.get(seat)
    row: Row = {"member": folder.voters[seat].participant, "kind": kind, "seat": seat}
    if not state.took_part(seat):
        return row | {"vote": None, "status": "dropped"}
    decoded = seat in folder.eeg_seats and state.uses_eeg(seat)
    row |= {"vote": vote, "status": confidence.status if confidence else "no_eeg"}
    row |= {"onset_s": shown and shown.time, "rating": rating and rating.percent}
    row |= {"rating_moved": rating and rating.moved, "rating_rt_ms": rating and rating.rt_ms}
    if state.told and seat in state.told.decoded:
        row["confidence_shown"] = state.told.decoded[seat]
        row["confidence_true"] = eeg_confidence(counted.confidences.get(seat))
    if hidden:
        row |= {"scene_ms": hidden.scene_ms, "frames": hidden.frames, "late_flip": hidden.late}
    if confidence and (left_out := (*confidence.bad, *confidence.dead)):
        row["bad_channels"] = " ".join(left_out)
    if confidence and confidence.status == "decoded":
        row |= {"confidence": confidence.weight, "model": confidence.model}
        row |= {"eeg_evidence": confidence.eeg_evidence, "rt_evidence": confidence.rt_evidence}
        row["rating_evidence"] = confidence.rating_evidence
    if response is None or response.present is None:
        return row | {"status": "no_response"}
    row |= {"rt_ms": response.rt_ms, "too_early": response.early}
    if confidence and decoded:
        onset = shown.time if shown else response.time - (response.rt_ms or 0) / 1e3
        epoch_end = folder.protocol.decoder.epoch_end(onset, response.time)
        row["latency_ms"] = (state.sent[Confidence, seat] - epoch_end) * 1e3
    if vote is None:
        return row | {"late": "vote"}
    row["weight"] = counted.weight(seat, folder.protocol.decoder.neutral_weight)
    overdue = {
        "confidence": decoded and seat not in counted.confidences,
        "rating": rated and kind == "person" and seat not in counted.ratings,
    }
    return row | {"late": " ".join(name for name, late in overdue.items() if late)}


def _second_answer(trial: ClosedTrial, seat: str) -> Row:
    state = trial.state
    click, rating = state.second.responses.get(seat), state.second.ratings.get(seat)
    rated = {"rating_2": rating.percent, "rating_rt_ms_2": rating.rt_ms} if rating else {}
    if state.second.decision is None or not state.took_part(seat):
        return rated  # of the first answer again, after advice
    first, vote = trial.counted.vote(seat), state.counted(2).vote(seat)
    if click is None or vote is None:
        asked = seat in state.second.asked
        missed = "late" if click and click.present is not None else "no_response"
        return {"status_2": missed if asked else "not_asked"}
    return {
        "status_2": "answered",
        "vote_2": vote,
        "correct_2": state.right(vote),
        "rt_ms_2": click.rt_ms,
        **rated,
        "switched": None if first is None else vote != first,
    }


def _machine(trial: ClosedTrial, name: str) -> Row:
    vote, counted = trial.state.machines.get(name), trial.counted.machine_vote(name)
    row: Row = {"member": name, "kind": "machine", "vote": counted}
    if vote is None:
        return row | {"status": "no_response", "late": "vote"}
    return row | {
        "confidence": vote.weight,
        "weight": None if counted is None else vote.weight,
        "status": "listed" if vote.faces is None else "matched" if vote.faces else "no_face",
        "p_present": vote.p_present,
        "model": vote.learnt_from,
        "distance": vote.distance,
        "threshold": vote.threshold,
        "faces": vote.faces,
        "latency_ms": trial.state.machine_latency_ms(name),
        "late": "vote" if counted is None else "",
    }
