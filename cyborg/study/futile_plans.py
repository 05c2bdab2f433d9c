"""Plans and designs that can be followed, but could never answer their question."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cyborg.protocol.analysis import BEST_MEMBER, FEWEST_RATINGS, FORM, PEOPLE, Primary
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.yaml_tree import read_tree
from cyborg.study.plan import Plan
from cyborg.study.register import Register
from cyborg.util.errors import InputError

_SESSIONS_TRIED = 12


def _futile(plan: Plan) -> Iterator[str]:
    """Yield why the plan's test, though it can be made, could never answer its question."""
    protocol, primary = plan.protocol, plan.protocol.analysis.primary
    if primary is None:
        return
    if primary.of == primary.against or primary.sides == (PEOPLE, BEST_MEMBER):
        yield f"{primary.of} can never beat {primary.against}; name a rule, or joint, as of"
    sessions = [_trials_by_condition(plan, row) for row in range(_SESSIONS_TRIED)]
    within = primary.contrast and protocol.is_paired(primary)
    if within and not any(trials.keys() >= set(primary.contrast) for trials in sessions):
        yield (
            f"no session has blocks of both {' and '.join(primary.contrast)}, so the paired test "
            "has no pair; give the stimuli more blocks, or write `conditions_assigned: between`"
        )
    if primary.outcome.startswith(FORM):
        yield from _unasked(plan, primary)
    most = min(max(trials[name] for trials in sessions) for name in primary.contrast or [None])
    if primary.outcome == "m_ratio" and most < FEWEST_RATINGS:
        yield f"m_ratio needs {FEWEST_RATINGS} trials in a condition, not {most}; add some"
    if (
        primary.contrast
        and primary.of == "bayes"
        and _differ_only_in_second_stage(protocol, primary)
    ):
        yield (
            "these conditions differ only after the first answer, and bayes hardly heeds a second "
            "one, since copied advice is no new evidence; write `of: people` or `of: majority`"
        )
    learning = protocol.learning
    if (
        primary.outcome.startswith(("confidence", "eeg"))
        and learning.when == "never"
        and not learning.prior
    ):
        yield "no decoder learns or has a prior, so nothing is decoded; change learning"


def _unasked(plan: Plan, primary: Primary) -> Iterator[str]:
    """Yield where the planned form is never shown."""
    name, followed = primary.outcome.removeprefix(FORM), set()
    for visit in primary.visits or {1, *(v for part in plan.protocol.session for v in part.visits)}:
        places = [index for index, part in plan.protocol.parts(visit).items() if part.form == name]
        schedules = (plan.schedule(row, visit) for row in range(_SESSIONS_TRIED))
        followed |= {schedule.condition_before(place) for schedule in schedules for place in places}
        if primary.visits and not places:
            yield f"visit {visit} does not show the form {name}; add it under session"
    for condition in (each for each in primary.contrast if each not in followed):
        yield f"the form {name} never follows a block of {condition}; add it there, under session"


def _leaks(protocol: Protocol) -> Iterator[str]:
    """Yield where being asked again would tell what no advice has shown."""
    names: list[str | None] = [condition.name for condition in protocol.conditions]
    for name in names or [None]:
        line = protocol.under(name).timeline()
        if line.answer(line.stages).only_if and not ((advice := line.advice(2)) and advice.sources):
            yield (
                f"{f'in {name}, ' if name else ''}no opinion is shown, so being asked again would "
                "tell that the others disagree; remove only_if there, or show them"
            )


def _trials_by_condition(plan: Plan, row: int) -> Counter[str | None]:
    """Return how many trials a session has in each condition, and under None in all."""
    blocks = [block for block in plan.schedule(row).blocks if not block.practice]
    return Counter(name for b in blocks for _ in b.trials for name in {b.condition, None})


def _differ_only_in_second_stage(protocol: Protocol, primary: Primary) -> bool:
    a, b = (protocol.under(name) for name in primary.contrast)
    (first_a, second_a), (first_b, second_b) = (
        (line.steps[: line.second_begins], line.advice(2)) for line in (a.timeline(), b.timeline())
    )
    alike = (first_a, a.machines, a.shown_as_feedback) == (first_b, b.machines, b.shown_as_feedback)
    return alike and second_a != second_b and not primary.outcome.startswith("first_")


def judge_plan(plan: Plan, file: Path) -> list[str]:
    """Refuse a plan that is futile or a control that leaks, or return warnings of it.

    A study that is under way is not refused, since changing its plan would cost more.
    """
    faults = [read_tree(file).fault(("analysis", "primary"), reason) for reason in _futile(plan)]
    faults += [read_tree(file).fault(("trial",), reason) for reason in _leaks(plan.protocol)]
    if faults and not Register.beside(file, plan.protocol.name, "real").under_way:
        raise InputError(*faults)
    return [f"Warning: {fault}" for fault in faults]
