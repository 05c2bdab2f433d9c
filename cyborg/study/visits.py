"""People who return: whether they may, in which row of the study, and with which decoder."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cyborg.protocol.rig import Seat
from cyborg.protocol.scheduling import assigned_condition
from cyborg.storage.folder import SessionFolder
from cyborg.storage.uses import note_use, uses_of_model
from cyborg.study.input_files import InputFiles
from cyborg.study.plan import Plan
from cyborg.study.register import PastVisit, Register
from cyborg.util.errors import Fault, InputError, refusal
from cyborg.util.files.drafts import write_whole

_ANOTHER = "another visit of theirs"


@dataclass
class Return:
    """What a session takes from its people's last visits."""

    row: int
    earlier: dict[str, tuple[SessionFolder, str]] = field(default_factory=dict)
    """By code: the session, and the seat that they had."""
    models: dict[str, Path] = field(default_factory=dict)
    losses: list[str] = field(default_factory=list)
    """Why a decoder cannot be carried over. A real session needs a reason to go on without."""

    def carry_into(self, folder: SessionFolder) -> None:
        """Copy the decoders, and let each visit name the other, for `withdraw` to list."""
        for seat, member in folder.members.items():
            if model := self.models.get(member.participant):
                write_whole(folder.earlier_model_file(seat), model.read_bytes())
            if last := self.earlier.get(member.participant):
                note_use(uses_of_model(last[0].model_file(last[1])), _ANOTHER, folder.path)
                note_use(uses_of_model(folder.model_file(seat)), _ANOTHER, last[0].path)


def plan_return(
    study: Register, plan: Plan, codes: Sequence[str], visit: int, real: bool
) -> Return:
    """Refuse a visit that somebody has skipped or, in a `real` study, has made."""
    made = {code: study.visits(code) for code in codes}
    faults = [fault for code in codes if (fault := _refusal(code, made[code], visit, real))]
    if faults:
        raise InputError(*map(Fault, faults))
    if visit == 1:
        return Return(study.next_row())
    last = {code: made[code][visit - 1] for code in codes}
    if len({assigned_condition(plan.protocol, each.order_row) for each in last.values()}) > 1:
        raise refusal(
            "these people were given different conditions; seat them as at their last visit"
        )
    found = Return(last[codes[0]].order_row)
    for code, seat in zip(codes, plan.rig.seats if plan.rig else (), strict=False):
        _find_decoder(found, code, last[code], seat, plan)
    return found


def _refusal(code: str, made: Mapping[int, PastVisit], visit: int, real: bool) -> str | None:
    if visit in made and real:
        return (
            f"{code} has taken part, in {made[visit].path.name}; give each person a new code, or "
            f"`resume` that. If they return, add --visit {max(made) + 1}"
        )
    if visit > 1 and visit - 1 not in made:
        return (
            f"{code} has not made visit {visit - 1}; check the code, or run --visit "
            f"{max(made, default=0) + 1}"
        )
    return None


def _find_decoder(found: Return, code: str, last: PastVisit, seat: Seat, plan: Plan) -> None:
    folder = None
    with suppress(InputError):
        folder = SessionFolder.open(last.path)
    if folder is None or folder.info.id != last.session:
        if seat.eeg:
            found.losses.append(
                f"{seat.name}'s decoder: the last visit is no longer in {last.path}"
            )
        return
    for then, member in folder.members.items():
        if member.participant.lower() == code.lower():
            found.earlier[code] = folder, then
            if seat.eeg and (model := folder.model_file(then)).exists():
                try:
                    InputFiles().add_prior(model, plan.protocol.decoder, [seat])
                    found.models[code] = model
                except InputError as error:
                    found.losses.append(f"{seat.name}'s decoder: {error.faults[0].message}")
