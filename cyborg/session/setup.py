"""From a checked plan to a new session's folder."""

import platform
import re
import secrets
from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib.metadata import version
from itertools import combinations
from pathlib import Path
from typing import Literal

from cyborg.errors import Fault, InputError, refusal
from cyborg.protocol.rig import Eeg, Monitor, Rig, Seat
from cyborg.protocol.schedule import build_schedule
from cyborg.protocol.section import CODE_HINT, CODE_PATTERN
from cyborg.session.desktop import has_screen
from cyborg.session.inputs import refuse_unreal_prior
from cyborg.session.plan import Plan, blocks_of
from cyborg.storage.folder import DataKind, Member, SessionFolder, SessionInfo

_LIBRARIES = (
    "cyborg-groups",
    "dlib-bin",
    "numpy",
    "onnxruntime",
    "psychopy-lib",
    "pylsl",
    "scikit-learn",
    "scipy",
)


def simulated_rig(seats: int) -> Rig:
    """Return a room in which each seat has its own BioSemi."""
    return Rig(
        seats=tuple(
            Seat(name=f"seat{n}", eeg=Eeg(source_id=f"simulated{n}")) for n in range(1, seats + 1)
        )
    )


def in_windows(rig: Rig) -> Rig:
    """Return the rig with every seat in a window on the operator's desktop."""
    changes = {"fullscreen": False, "screen": 0, "x_display": None}
    seats = (
        seat.model_copy(update={"monitor": Monitor(**dict(seat.monitor) | changes)})
        for seat in rig.seats
    )
    return rig.model_copy(update={"seats": tuple(seats)})


def participant_faults(codes: Sequence[str]) -> Iterator[Fault]:
    taken = set()
    for code in codes:
        if not re.fullmatch(CODE_PATTERN, code):
            yield Fault(f"{code!r} cannot be a participant's code; use {CODE_HINT}")
        elif code.lower() in taken:
            yield Fault(f"participant {code} is listed twice; give each person their own code")
        taken.add(code.lower())


def seat_members(
    rig: Rig, rig_file: Path | None, codes: Sequence[str], simulated: bool, windows: bool
) -> list[Member]:
    """Seat the participants in the rig's order, or say why they cannot sit there."""
    if not simulated and (faults := list(_desktop_faults(rig.seats, rig_file))):
        raise InputError(*faults)
    return [
        Member(participant=code, seat=seat.name, simulated=simulated, window=windows)
        for code, seat in zip(codes, rig.seats, strict=True)
    ]


def _desktop_faults(seats: Sequence[Seat], rig_file: Path | None) -> Iterator[Fault]:
    for first, second in combinations(seats, 2):
        if first.monitor.x_display == second.monitor.x_display:
            yield Fault(
                f"{first.name} and {second.name} share one desktop, where nobody can tell whose "
                "mouse clicked; give each seat its own x_display",
                rig_file,
            )
    if not has_screen() and any(seat.monitor.x_display is None for seat in seats):
        yield Fault("there is no screen for the participants; start from a desktop, or --simulate")


def describe(
    data: DataKind,
    clock: Literal["live", "virtual"],
    members: Sequence[Member],
    order_row: int,
    protocol_seed: int,
    simulation_seed: int,
    replay_of: str | None = None,
) -> SessionInfo:
    return SessionInfo(
        id=secrets.token_hex(8),
        data=data,
        clock=clock,
        members=tuple(members),
        order_row=order_row,
        protocol_seed=protocol_seed,
        simulation_seed=simulation_seed,
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        software={"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
        replay_of=replay_of,
    )


def fresh_name(parent: Path, kind: str) -> Path:
    return parent / f"{datetime.now():%Y-%m-%d_%H%M%S}{'' if kind == 'real' else f'_{kind}'}"


def create_session(path: Path, plan: Plan, info: SessionInfo) -> SessionFolder:
    if plan.stimuli is None:
        raise refusal(
            "the protocol names no stimuli; pass --stimuli with a set that `cyborg stimuli "
            "import` or `cyborg stimuli draw` made, or set stimuli.folder"
        )
    assert plan.rig is not None
    refuse_unreal_prior(plan.inputs, info.data)
    simulated = info.data == "simulated"
    if simulated and not all(scene.labelled for scene in plan.stimuli.scenes):
        raise refusal("simulated people need every scene's label", plan.stimuli.manifest)
    codes = {member.participant.lower() for member in info.members}
    for machine in plan.protocol.machines:
        if machine.name.lower() in codes:
            raise refusal(f"a machine is called {machine.name}; give that participant another code")
    folder = SessionFolder(path, info, plan.protocol, plan.rig)
    schedule = build_schedule(plan.protocol, blocks_of(plan.stimuli), info.order_row)
    folder.create(schedule, plan.stimuli.files, plan.inputs.files)
    return folder
