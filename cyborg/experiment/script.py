"""A session as a list of steps: the pages and trials that every seat goes through."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, partial

from cyborg.experiment.instructions import instruction_screens
from cyborg.experiment.screens import Screen
from cyborg.experiment.wording import Wording
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Block, Schedule, single_target
from cyborg.record.messages.conductor import PageName, Targets


@dataclass(frozen=True)
class PageStep:
    """A screen between trials, at its place in the script."""

    page: PageName
    block: Block | None = None
    block_number: int = 0
    block_count: int = 0
    trial: int = 0
    """The one that feedback is about."""
    tells_truth: bool = False
    """Whether that feedback gives the right answer, whatever feedback.show says."""
    condition: str | None = None
    targets: Targets = "block"
    known: tuple[str, ...] = ()
    """These three are for instructions."""


@dataclass(frozen=True)
class TrialStep:
    """A trial, at its place in the script."""

    trial: int
    block: Block


Step = PageStep | TrialStep


def write_script(protocol: Protocol, schedule: Schedule) -> list[Step]:
    """Return all of a session's pages and trials, in order."""
    settings, steps, instructions = protocol.blocks, list[Step](), _instructions(protocol, schedule)
    scored_later = {item.scene for _, block, item in schedule.trials() if not block.practice}
    for practice in (True, False):
        blocks = [block for block in schedule.blocks if block.practice == practice]
        count = sum(not block.spare for block in blocks)
        for number, block in enumerate(blocks, start=1):
            steps += instructions.get((practice, block.name), [])
            steps.append(PageStep("preview", block, number, max(number, count)))
            feedback, teaches = bool(protocol.under(block.condition).shown_as_feedback), False
            if practice and not settings.practice_as_published:
                harmless = scored_later.isdisjoint(item.scene for item in block.trials.values())
                feedback, teaches = feedback and harmless, settings.practice_feedback and harmless
            for trial, item in block.trials.items():
                steps.append(TrialStep(trial, block))
                if (truth := teaches and item.present is not None) or feedback:
                    steps.append(PageStep("feedback", block, trial=trial, tells_truth=truth))
            if protocol.under(block.condition).blocks.score_ms and any(
                i.present is not None for i in block.trials.values()
            ):
                steps.append(PageStep("score", block))
            every = settings.break_every_blocks
            if not practice and every and number % every == 0 and number < len(blocks):
                steps.append(PageStep("break", None, number, count))
    return [*steps, PageStep("end")]


def targets_of(block: Block) -> Targets:
    """Return whether a block has one target, one for each trial, or none."""
    items = block.trials.values()
    return "block" if single_target(items) else "trial" if any(i.target for i in items) else "none"


def _instructions(protocol: Protocol, schedule: Schedule) -> dict[tuple[bool, str], list[PageStep]]:
    """Return those before each block, by its `practice` and name. None are read twice."""
    read: list[list[Screen]] = [[]]
    steps = defaultdict(list)
    for index, block in enumerate(schedule.blocks):
        general = index == 0 and protocol.texts.instructions and not schedule.condition
        for condition in (None, block.condition) if general else (block.condition,):
            group = Wording(protocol, people=2, others=("",)).under(condition)
            if (screens := instruction_screens(group, "block")) not in read:
                latest = {page.heading: page for pages in read for page in pages}
                known = tuple(each.heading for each in screens if each in latest.values())
                read.append(screens)
                step = PageStep(
                    "instructions", condition=condition, targets=targets_of(block), known=known
                )
                steps[block.practice, block.name].append(step)
    return steps


def expected_duration_s(protocol: Protocol, steps: list[Step], response_ms: float) -> float:
    """Return the time that the steps take, without the pages that wait for a click.

    Every rating counts with its whole window, and every second answer as asked for.
    """
    under = cache(protocol.under)
    variants = (under(step.block.condition if step.block else None) for step in steps)
    return sum(map(partial(_duration_ms, response_ms=response_ms), variants, steps)) / 1e3


def _duration_ms(protocol: Protocol, step: Step, response_ms: float) -> float:
    trial, blocks = protocol.trial, protocol.blocks
    if isinstance(step, TrialStep):
        line = protocol.timeline()
        line = line.drawn(line.listed(step.block.trials[step.trial].number))
        question = line.places("answer")[0]
        glimpse = line.scenes.get(question - 1)  # a response to it begins while it shows
        answer_ms = max(0, response_ms - (glimpse.planned_ms if glimpse else 0))
        click_s = line.seconds(line.main_scene, question) + answer_ms / 1e3
        epoch_ms = max(
            0, 1e3 * (protocol.decoder.epoch_end(0, click_s) - click_s) - line.rating_ms()
        )
        answers_ms = answer_ms + (line.stages - 1) * response_ms
        return trial.gap_ms + 1e3 * line.seconds(0) + answers_ms + epoch_ms
    return {
        "feedback": protocol.feedback.duration_ms,
        "score": blocks.score_ms,
        "break": blocks.shortest_break_ms,
        "end": blocks.end_ms,
    }.get(step.page, 0)
