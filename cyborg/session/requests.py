"""What `demo`, `run` and `simulate` ask for, as a new session's folder. All checks come first."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cyborg.errors import Fault, InputError, refusal
from cyborg.protocol.loading import load
from cyborg.protocol.reference import config_folder
from cyborg.protocol.rig import MOST_SEATS, Rig
from cyborg.session.desktop import has_screen
from cyborg.session.plan import Faults, open_plan
from cyborg.session.setup import (
    create_session,
    describe,
    fresh_name,
    in_windows,
    participant_faults,
    seat_members,
    simulated_rig,
)
from cyborg.storage.folder import DataKind, SessionFolder, refuse_existing
from cyborg.storage.study import Study


def _simulated_codes(count: int) -> list[str]:
    return [f"sim{number:02}" for number in range(1, count + 1)]


def demo_session(seats: int, out: Path | None, headless: bool) -> SessionFolder:
    out = out or fresh_name(Path("sessions"), "demo")
    refuse_existing(out)
    rig = in_windows(simulated_rig(seats))
    members = seat_members(rig, None, _simulated_codes(seats), simulated=True, windows=False)
    if has_screen() and not headless:
        you = {"participant": "you", "simulated": False, "window": True}
        members[0] = members[0].model_copy(update=you)
    with open_plan(config_folder() / "demo.yaml", rig) as plan:
        info = describe("simulated", "live", members, 0, plan.protocol.seed, plan.protocol.seed)
        return create_session(out, plan, info)


def lab_session(
    protocol_file: Path,
    rig_file: Path | None,
    set_folder: Path | None,
    codes: Sequence[str],
    out: Path | None,
    data: DataKind,
    headless: bool,
) -> SessionFolder:
    simulated, study = data == "simulated", Study(protocol_file)
    if not 1 <= len(codes) <= MOST_SEATS:
        raise refusal(f"name 1 to {MOST_SEATS} participants, not {len(codes)}")
    out = out or fresh_name(study.sessions, data)
    faults = Faults(participant_faults(codes))
    faults.attempt(lambda: refuse_existing(out))
    if headless and not simulated:
        faults.append(Fault("people need a window to answer in; drop --headless, or --simulate"))
    if rig_file is None and not simulated:
        raise InputError(*faults, Fault("name the room's rig with --rig"))
    rig = _seats_in_use(rig_file, len(codes), faults)
    members = None
    if rig and not faults:
        windows = not simulated or (has_screen() and not headless)
        members = faults.attempt(lambda: seat_members(rig, rig_file, codes, simulated, windows))
    with open_plan(
        protocol_file, in_windows(rig) if rig and simulated else rig, set_folder, faults
    ) as plan:
        assert members is not None
        row = study.next_row(plan.protocol.name, data)
        study.prepare()
        info = describe(data, "live", members, row, plan.protocol.seed, secrets.randbits(31))
        return replace(create_session(out, plan, info), rig_file=rig_file)


def virtual_session(
    protocol_file: Path,
    rig_file: Path | None,
    set_folder: Path | None,
    people: int,
    out: Path,
    seed: int,
    rate_hz: float | None,
) -> SessionFolder:
    faults = Faults()
    faults.attempt(lambda: refuse_existing(out))
    rig = _seats_in_use(rig_file, people, faults)
    if rig and rate_hz:
        settings = rig.model_dump()
        for seat in settings["seats"]:
            seat["eeg"] = seat["eeg"] and seat["eeg"] | {"rate_hz": rate_hz}
        rig = Rig.model_validate(settings)
    with open_plan(protocol_file, rig, set_folder, faults) as plan:
        assert rig is not None
        members = seat_members(rig, None, _simulated_codes(people), simulated=True, windows=False)
        info = describe("simulated", "virtual", members, seed, plan.protocol.seed, seed)
        return create_session(out, plan, info)


def _seats_in_use(rig_file: Path | None, people: int, faults: Faults) -> Rig | None:
    rig = faults.attempt(lambda: load(Rig, rig_file)) if rig_file else simulated_rig(people)
    if rig and people > len(rig.seats):
        message = f"{people} participants need as many seats, and it has {len(rig.seats)}"
        faults.append(Fault(message, rig_file))
    return rig and rig.model_copy(update={"seats": rig.seats[:people]})
