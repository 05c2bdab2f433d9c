"""A plan in a few lines, as `check` prints it and the preview shows it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from statistics import mean

from cyborg.aggregation.rules import announced_rule, available_rules, lacking
from cyborg.experiment.script import PageStep, expected_duration_s, write_script
from cyborg.protocol.parts import USUAL_PARTS
from cyborg.protocol.protocol import Condition, Protocol
from cyborg.protocol.rig import Seat
from cyborg.protocol.schedule import Schedule
from cyborg.protocol.scheduling import assigned_condition, period
from cyborg.storage.folder import votes_file
from cyborg.study.plan import Plan
from cyborg.util.words import counted, listed
from cyborg.vision.machines import VoteList


def describe_plan(plan: Plan) -> Iterator[str]:
    """Yield a line for each part of the study: blocks, steps, machines, seats and duration."""
    protocol = plan.protocol
    yield f"Study     {protocol.name}, seed {protocol.seed}"
    if plan.stimuli:
        yield f"Stimuli   {len(plan.stimuli.scenes)} scenes, all readable"
        yield from (f"          {remark}" for remark in plan.remarks)
    else:
        yield "Stimuli   none named or checked: pass --stimuli. The plan assumes the paper's."
    schedule = plan.schedule(0)
    yield from _parts(protocol, schedule)
    yield from _practice(protocol, schedule)
    rows = period(protocol, plan.blocks)
    if rows > 1:
        yield f"Order     as above in the first session; balanced after every {rows} sessions"
    if fixed := protocol.fixed_order:
        yield (
            f"Order     the conditions are in a fixed order, not balanced: {', then '.join(fixed)}"
        )
    yield f"Trial     {_steps(protocol)}"
    yield f"Feedback  {', '.join(protocol.shown_as_feedback) or 'none'}"
    for condition in protocol.conditions:
        yield f"Condition {condition.name}: {_changes(condition) or 'as the protocol'}"
        if (steps := _steps(protocol.under(condition.name))) != _steps(protocol):
            yield f"          {steps}"
    machines = (f"{machine.name} ({machine.engine})" for machine in protocol.machines)
    yield f"Machines  {', '.join(machines) or 'none'}"
    yield from _listed_accuracies(plan, schedule)
    yield from (f"Deception {sentence}" for sentence in protocol.deceptions)
    if protocol.deceptions and not any(each.texts.debrief for _, each in protocol.variants()):
        yield (
            "          Nobody is debriefed on the screen; texts.debrief adds a last page for that."
        )
    when = {"trial": "after every trial", "block": "between blocks", "never": "never"}
    start = f", starting from {protocol.learning.prior}" if protocol.learning.prior else ""
    yield f"Learning  {when[protocol.learning.when]}{start}; decoder {protocol.decoder.engine}"
    yield from _rules(plan)
    for seat in plan.rig.seats if plan.rig else ():
        yield _seat(plan, seat)
    rows_of = {
        assigned_condition(protocol, row): row for row in range(len(protocol.between_conditions))
    }
    for name in protocol.between_conditions:
        yield f"Duration  {name}: {_duration(protocol, plan.schedule(rows_of[name]))}"
    if not protocol.between_conditions:
        yield f"Duration  {_duration(protocol, schedule)}"


def _parts(protocol: Protocol, schedule: Schedule) -> Iterator[str]:
    """Yield a line for each form, rest and block of a first visit, and for what later ones have."""
    for index, part in enumerate(protocol.session or USUAL_PARTS):
        only = f", at visit {listed([*map(str, part.visits)])}" if part.visits else ""
        if part.form:
            yield f"Form      {part.form}: {counted(len(protocol.forms[part.form]), 'item')}{only}"
        elif part.rest:
            yield f"Rest      {part.rest.s:g} s with eyes {part.rest.eyes}{only}"
        elif part.blocks and 1 not in (part.visits or (1,)):
            yield f"Blocks    {', '.join(part.blocks.names) or 'all others'}{only}"
        for block in schedule.blocks_of(index, part):
            targets = sum(bool(item.present) for item in block.trials.values())
            told = block.condition and (part.condition or not protocol.blind)
            carried = f", condition {block.condition}" if told else ""
            spare = ", if someone misses the pass mark" if block.spare else ""
            first = protocol.answers[0] if protocol.answers else "targets"
            trials = f"{len(block.trials)} trials, {targets} {first}"
            yield f"Block     {block.name}: {trials}{carried}{spare}{only}"


def _listed_accuracies(plan: Plan, schedule: Schedule) -> Iterator[str]:
    """A table's accuracy in a condition depends on which of its scenes the blocks take."""
    for machine in plan.protocol.machines if plan.stimuli else ():
        if machine.looks:
            continue
        table = plan.inputs.files.get(votes_file(machine.name))
        votes = VoteList.model_validate_json(table).votes if table else {}
        right: dict[str | None, list[bool]] = defaultdict(list)
        for block in schedule.blocks:
            if not block.practice and plan.protocol.under(block.condition).seats_machine(
                machine.name
            ):
                right[block.condition] += (
                    (
                        votes[i.target][i.scene] if table else schedule.scripted[machine.name][n]
                    ).present
                    == i.present
                    for n, i in block.trials.items()
                    if i.present is not None
                )
        shares = [
            f"{mean(flags):.1%}" + (f" in {name}" if name and not plan.protocol.blind else "")
            for name, flags in right.items()
            if flags
        ]
        if shares:
            yield f"          in the first session, {machine.name} is right on {', '.join(shares)}"


def _practice(protocol: Protocol, schedule: Schedule) -> Iterator[str]:
    blocks = protocol.blocks
    if seen := len(schedule.seen_in_practice):
        told = (
            "any feedback gives them away" if blocks.practice_as_published else "it has no feedback"
        )
        yield f"Practice  shows the scenes of {seen} scored trials, which are flagged; {told}"
    if blocks.practice_pass_share:
        yield f"Pass mark {blocks.practice_pass_share:.0%} for everyone, in the last practice block"


def _duration(protocol: Protocol, schedule: Schedule) -> str:
    blocks = tuple(block for block in schedule.blocks if not block.spare)
    steps = write_script(protocol, schedule.model_copy(update={"blocks": blocks}))
    response_ms = protocol.simulation.response_ms
    breaks = sum(isinstance(step, PageStep) and step.page == "break" for step in steps)
    minutes, seconds = divmod(round(expected_duration_s(protocol, steps, response_ms)), 60)
    lines = [protocol.under(block.condition).timeline() for block in blocks]
    cut_short = {
        "ratings are confirmed early": not protocol.rating.as_published
        and any(line.places("rating") for line in lines),
        "people agree": any(line.answer(line.stages).only_if for line in lines),
    }
    less = " or ".join(why for why, holds in cut_short.items() if holds)
    return (
        f"{sum(len(b.trials) for b in blocks if not b.practice)} trials and practice: about "
        f"{minutes} min {seconds} s with responses of {response_ms:g} ms, plus reading"
        + (", forms" if protocol.forms else "")
        + (f" and {counted(breaks, 'break')}" if breaks else "")
        + (f"; less where {less}" if less else "")
    )


def _steps(protocol: Protocol) -> str:
    line, trial = protocol.timeline(), protocol.trial
    words = [step.in_plan() for step in line.steps]
    words[line.main_scene] += f" at {trial.scene_width_deg:g} x {trial.scene_height_deg:g} degrees"
    return ", ".join(filter(None, words))


def _changes(condition: Condition) -> str:
    changes = condition.model_dump(exclude={"name", "steps"}, exclude_none=True)
    for machine, figures in changes.pop("figures").items():
        changes |= {f"{machine}'s {name}": value for name, value in figures.items()}
    said = [f"{name} {_plain(value)}" for name, value in changes.items()]
    return "; ".join(said + (["its own steps"] if condition.steps else []))


def _plain(value: float | str | Collection[str]) -> str:
    if isinstance(value, float | int):
        return f"{value:g}"
    return value if isinstance(value, str) else ", ".join(value) or "none"


def _rules(plan: Plan) -> Iterator[str]:
    protocol = plan.protocol
    has_eeg = plan.rig is None or any(seat.eeg for seat in plan.rig.seats)
    rules = ", ".join(available_rules(protocol, has_eeg))
    yield f"Rules     {rules}; {announced_rule(protocol, has_eeg)} speaks for the group"
    for rule in protocol.fusion.rules:
        if needs := lacking(rule, protocol, has_eeg):
            yield f"          {rule} is unavailable: it needs {' and '.join(needs)}"


def _seat(plan: Plan, seat: Seat) -> str:
    trial, eeg = plan.protocol.trial, seat.eeg
    width, height = map(seat.monitor.extent_cm, (trial.scene_width_deg, trial.scene_height_deg))
    source = "no EEG"
    if eeg:
        source = eeg.stream + (f" from {eeg.source_id}" if eeg.source_id else "")
        source += f", box {eeg.box}" if eeg.box else ""
        count = "its labelled" if eeg.cap == "labelled" else len(eeg.sites)
        source += f", {count} electrodes at {eeg.rate_hz:g} Hz"
    return f"Seat      {seat.name}: {source}; scene {width:.1f} x {height:.1f} cm"
