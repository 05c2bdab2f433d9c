"""What `demo`, `run` and `simulate` ask for, as a new session's folder. All checks come first."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path

from cyborg.protocol.loading import load
from cyborg.protocol.reference import config_folder
from cyborg.protocol.rig import MOST_SEATS, Rig, Seat
from cyborg.runtime.desktop import has_screen
from cyborg.storage.folder import DataKind, SessionFolder, refuse_existing
from cyborg.study.admission import admit, facts_of
from cyborg.study.create import (
    create_session,
    describe,
    desktop_faults,
    fresh_name,
    participant_faults,
    seat_members,
    simulated_copy,
    simulated_rig,
)
from cyborg.study.futile_plans import judge_plan
from cyborg.study.plan import Faults, Plan, open_plan
from cyborg.study.register import FACTS_FILE, Facts, Register, sessions_folder
from cyborg.study.visits import plan_return
from cyborg.util.errors import Fault, InputError, refusal


def _simulated_codes(people: int, seed: int = 0) -> list[str]:
    """Another seed makes other people, who need other codes."""
    return [f"sim{number:02}" + (f"s{seed}" if seed else "") for number in range(1, people + 1)]


def demo_session(seats: int, out: Path | None, headless: bool) -> SessionFolder:
    """Create the session of `demo`, in which you take seat 1 if there is a screen."""
    out = out or fresh_name(Path("sessions"), "demo")
    refuse_existing(out)
    rig = simulated_copy(simulated_rig(seats))
    members = seat_members(rig, _simulated_codes(seats), simulated=True, windows=False)
    if has_screen() and not headless:
        you = {"participant": "you", "simulated": False, "window": True}
        members[0] = members[0].model_copy(update=you)
    with open_plan(config_folder() / "demo.yaml", rig) as plan:
        info = describe("simulated", "live", members, 0, plan.protocol, plan.protocol.seed)
        return create_session(out, plan, info)


def lab_session(
    protocol_file: Path,
    rig_file: Path | None,
    set_folder: Path | None,
    codes: Sequence[str],
    out: Path | None,
    data: DataKind,
    headless: bool,
    teammates: Sequence[Path] = (),
    reason: str | None = None,
    visit: int = 1,
) -> SessionFolder:
    """Create the session of `run`, or refuse it with every fault that is found."""
    simulated = data == "simulated"
    if not 1 <= len(codes) <= MOST_SEATS:
        raise refusal(f"name 1 to {MOST_SEATS} participants, not {len(codes)}")
    out = out or fresh_name(sessions_folder(protocol_file), data)
    faults = Faults(participant_faults(codes))
    faults.attempt(lambda: refuse_existing(out))
    if rig_file is None and not simulated:
        raise InputError(*faults, Fault("name the room's rig with --rig"))
    rig = _seats_in_use(rig_file, len(codes), simulated, faults)
    with open_plan(protocol_file, rig, set_folder, faults, len(teammates)) as plan:
        assert rig is not None
        study, facts = Register.beside(protocol_file, plan.protocol.name, data), facts_of(plan)
        returning = faults.attempt(lambda: plan_return(study, plan, codes, visit, data == "real"))
        losses = returning.losses if returning else ()
        differences = (
            faults.attempt(lambda: admit(study, plan, losses, facts, reason))
            if data == "real"
            else []
        )
        faults.attempt(lambda: judge_plan(plan, protocol_file))
        faults += () if simulated else desktop_faults(rig, rig_file, headless)
        if faults or returning is None:
            raise InputError(*faults)
        study.prepare()
        members = seat_members(
            rig, codes, simulated, not simulated or (has_screen() and not headless)
        )
        info = describe(data, "live", members, returning.row, plan.protocol, secrets.randbits(31))
        belongs = {
            "study_file": study.path_from(out),
            "reason": reason,
            "differences": tuple(differences or ()),
        }
        plan.inputs.files[FACTS_FILE] = Facts(facts=facts).model_dump_json().encode()
        plan = replace(plan, began_in_format_1=study.began_in_format_1)
        folder = create_session(out, plan, info.model_copy(update=belongs), teammates, visit)
        returning.carry_into(folder)
        return replace(folder, rig_file=rig_file)


def trial_run(plan: Plan, out: Path, data: DataKind, windows: bool) -> SessionFolder:
    """Return a session of all the rig's seats that serves only to check the room."""
    assert plan.rig is not None
    simulated = data == "simulated"
    rig = simulated_copy(plan.rig) if simulated else plan.rig
    windows &= not simulated
    members = seat_members(rig, _simulated_codes(len(rig.seats)), not windows, windows)
    info = describe(data, "live", members, 0, plan.protocol, plan.protocol.seed)
    folder = SessionFolder(out, info, plan.protocol, rig)
    folder.create(plan.schedule(0), plan.images, plan.inputs.files)
    return folder


def virtual_session(
    protocol_file: Path,
    rig_file: Path | None,
    set_folder: Path | None,
    people: int,
    out: Path,
    seed: int,
    rate_hz: float | None,
    teammates: Sequence[Path] = (),
    visit: int = 1,
) -> SessionFolder:
    """Create the session of `simulate`, which runs on a clock that jumps."""
    faults = Faults()
    faults.attempt(lambda: refuse_existing(out))
    rig = _seats_in_use(rig_file, people, True, faults)
    if rig and rate_hz:
        settings = rig.model_dump()
        for seat in settings["seats"]:
            seat["eeg"] = seat["eeg"] and seat["eeg"] | {"rate_hz": rate_hz}
        rig = Rig.model_validate(settings)
    with open_plan(protocol_file, rig, set_folder, faults, len(teammates)) as plan:
        assert rig is not None
        members = seat_members(rig, _simulated_codes(people, seed), simulated=True, windows=False)
        info = describe("simulated", "virtual", members, seed, plan.protocol, seed)
        return create_session(out, plan, info, teammates, visit)


def _seats_in_use(
    rig_file: Path | None, people: int, simulated: bool, faults: Faults
) -> Rig | None:
    """Return the rig with a seat for each person. A simulation adds those that it lacks."""
    rig = faults.attempt(lambda: load(Rig, rig_file)) if rig_file else simulated_rig(people)
    if rig is None:
        return None
    if simulated:
        seats = tuple(islice(chain(rig.seats, _further_seats(rig)), people))
        return simulated_copy(rig.changed(seats=seats))
    if people > len(rig.seats):
        message = (
            f"{people} participants need as many seats, and it has {len(rig.seats)}; add a seat "
            "with a host for each further person, or try them with --simulate"
        )
        faults.append(Fault(message, rig_file))
    return rig.changed(seats=rig.seats[:people])


def _further_seats(rig: Rig) -> Iterator[Seat]:
    """Yield seats like the rig's last, each with an amplifier of its own."""
    last, taken = rig.seats[-1], {seat.name.lower() for seat in rig.seats}
    for number in count(len(rig.seats) + 1):
        if (name := f"seat{number}") not in taken:
            # Under the rig's stream name, it would also fit a seat that names no source_id.
            own = {"stream": f"simulated-{name}", "source_id": None, "box": None}
            eeg = last.eeg and last.eeg.changed(**own)
            yield last.changed(name=name, eeg=eeg)
