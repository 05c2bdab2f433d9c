"""From a checked plan to a new session's folder."""

import os
import platform
import re
import secrets
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from cyborg.protocol.desktops import desktop_conflicts
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Eeg, Rig, Seat
from cyborg.protocol.section import CODE_HINT, CODE_PATTERN
from cyborg.record.messages.base import is_practice
from cyborg.runtime.desktop import has_screen
from cyborg.runtime.fingerprint import software
from cyborg.storage.engine_versions import EngineVersions, current_versions, engines_of
from cyborg.storage.folder import DataKind, Member, SessionFolder, SessionInfo
from cyborg.study.input_files import refuse_unreal_prior
from cyborg.study.plan import Plan
from cyborg.study.recorded_teammates import gather_teammates
from cyborg.util.errors import Fault, refusal
from cyborg.util.files.drafts import write_whole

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


def simulated_copy(rig: Rig) -> Rig:
    """Return the rig of a simulation: all on this PC's desktop, without lags or other devices."""
    settings = rig.model_dump() | {"record": ()}
    for seat in settings["seats"]:
        seat |= {"host": None, "triggers": None, "record": ()}
        seat["monitor"] |= {"fullscreen": False, "screen": 0, "x_display": None, "lag_ms": 0}
        seat["eeg"] = seat["eeg"] and seat["eeg"] | {"lag_ms": 0}
    return Rig.model_validate(settings)


def participant_faults(codes: Sequence[str]) -> Iterator[Fault]:
    """Yield a fault for each code that cannot name a participant's folder."""
    taken = set()
    for code in codes:
        if not re.fullmatch(CODE_PATTERN, code):
            yield Fault(f"{code!r} cannot be a participant's code; use {CODE_HINT}")
        elif re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", code.lower()):
            yield Fault(f"{code} names a device on Windows, so no file can; choose another code")
        elif code.lower() in taken:
            yield Fault(f"participant {code} is listed twice; give each person their own code")
        taken.add(code.lower())


def seat_members(rig: Rig, codes: Sequence[str], simulated: bool, windows: bool) -> list[Member]:
    """Seat the participants in the rig's order."""
    return [
        Member(participant=code, seat=seat.name, simulated=simulated, window=windows)
        for code, seat in zip(codes, rig.seats, strict=True)
    ]


def desktop_faults(rig: Rig, rig_file: Path | None, headless: bool) -> Iterator[Fault]:
    """Say why people cannot sit at the rig's seats."""
    for conflict in desktop_conflicts(rig, sys.platform, os.environ.get("DISPLAY")):
        yield Fault(conflict, rig_file)
    here = [seat for seat in rig.seats if seat.host is None]
    if here and headless:
        yield Fault("people need a window to answer in; drop --headless, or --simulate")
    elif not has_screen() and any(seat.monitor.x_display is None for seat in here):
        yield Fault("there is no screen for the participants; start from a desktop, or --simulate")


def describe(
    data: DataKind,
    clock: Literal["live", "virtual"],
    members: Sequence[Member],
    order_row: int,
    protocol: Protocol,
    simulation_seed: int,
    replay_of: str | None = None,
) -> SessionInfo:
    """Return session.json for a new session."""
    libraries = {name: version(name) for name in _LIBRARIES}
    return SessionInfo(
        id=secrets.token_hex(8),
        data=data,
        clock=clock,
        members=tuple(members),
        order_row=order_row,
        protocol_seed=protocol.seed,
        simulation_seed=simulation_seed,
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        software={"python": platform.python_version(), "source": software()}
        | libraries
        | protocol.plugin_versions(),
        engines=(EngineVersions(versions=current_versions(engines_of(protocol))),),
        replay_of=replay_of,
    )


def fresh_name(parent: Path, kind: str) -> Path:
    """Return a folder for a new session, named by the time."""
    return parent / f"{datetime.now():%Y-%m-%d_%H%M%S}{'' if kind == 'real' else f'_{kind}'}"


def create_session(
    path: Path, plan: Plan, info: SessionInfo, teammates: Sequence[Path] = (), visit: int = 1
) -> SessionFolder:
    """Make a new session's folder, with its schedule, images and further files."""
    if plan.stimuli is None:
        raise refusal(
            "the protocol names no stimuli; pass --stimuli with a set that `cyborg stimuli "
            "import` or `cyborg stimuli draw` made, or set stimuli.folder"
        )
    assert plan.rig is not None
    refuse_unreal_prior(plan.inputs, info.data)
    simulated = info.data == "simulated"
    if simulated and not all(s.labelled for part in plan.stimuli.parts for s in part.scenes):
        raise refusal("simulated people need every scene's label", plan.stimuli.manifest)
    codes = {member.participant.lower() for member in info.members}
    for machine in plan.protocol.machines:
        if machine.name.lower() in codes:
            raise refusal(f"a machine is called {machine.name}; give that participant another code")
    if not any(part.blocks for part in plan.protocol.parts(visit).values()):
        raise refusal(f"the protocol has no blocks for visit {visit}; add them under session")
    schedule = plan.schedule(info.order_row, visit)
    items = [item for number, item in schedule.items.items() if not is_practice(number)]
    taken = [*codes, *(machine.name for machine in plan.protocol.machines)]
    recorded = gather_teammates(teammates, items, taken, info.data)
    info = info.model_copy(update={"teammates": tuple(each.member for each in recorded)})
    folder = SessionFolder(path, info, plan.protocol, plan.rig)
    folder.create(schedule, plan.images, plan.inputs.files)
    plan.inputs.note_use(path)
    for each in recorded:
        write_whole(folder.answers_file(each.member.seat), each.answers.model_dump_json().encode())
        each.source.note_use("a session with a recorded teammate", path)
    return folder
