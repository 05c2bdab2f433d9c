"""A session as a list of steps: the pages and trials that every seat goes through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import zip_longest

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
    part: int | None = None
    """Of a form, a rest or the protocol's own pages."""


@dataclass(frozen=True)
class TrialStep:
    """A trial, at its place in the script."""

    trial: int
    block: Block


Step = PageStep | TrialStep
_REST: tuple[PageName, ...] = ("before_rest", "resting", "after_rest")


def write_script(protocol: Protocol, schedule: Schedule) -> list[Step]:
    """Return all of a session's pages and trials, in order."""
    steps, parts = list[Step](), protocol.parts(schedule.visit)
    instructions = _Instructions(protocol, schedule)
    scored = [block for block in schedule.blocks if not block.practice]
    for (index, part), following in zip_longest(parts.items(), [*parts.values()][1:]):
        condition = schedule.condition_before(index)
        if part.form:
            steps.append(PageStep("form", part=index, condition=condition))
        elif part.rest:
            pages = _REST if part.rest.eyes == "closed" else _REST[:-1]
            steps += (PageStep(page, part=index) for page in pages)
        elif part.instructions:
            steps.append(PageStep("instructions", part=index))
        elif part.instructions is not None:
            later = (b for b in schedule.blocks if b.part is None or b.part > index)
            steps += instructions.asked_for(next(later, schedule.blocks[-1]))
        blocks = schedule.blocks_of(index, part)
        for block in blocks:
            among = blocks if block.practice else scored
            number = next(n for n, other in enumerate(among, start=1) if other is block)
            count, every = sum(not each.spare for each in among), protocol.blocks.break_every_blocks
            steps += instructions.new_to(block)
            steps.append(PageStep("preview", block, number, max(number, count)))
            steps += _trials(protocol, block, scored)
            goes_on = block is not blocks[-1] or bool(following and following.blocks)
            if not block.practice and every and number % every == 0 and goes_on:
                steps.append(PageStep("break", None, number, count))
    debriefs = protocol.under(schedule.condition).texts.debrief
    return [*steps, PageStep("end"), *([PageStep("debrief")] if debriefs else [])]


def _trials(protocol: Protocol, block: Block, scored: Sequence[Block]) -> Iterator[Step]:
    """Yield a block's trials with their feedback, and its score."""
    settings, under = protocol.blocks, protocol.under(block.condition)
    feedback, teaches = bool(under.shown_as_feedback), False
    if block.practice and not settings.practice_as_published:
        scored_later = {item.scene for each in scored for item in each.trials.values()}
        harmless = scored_later.isdisjoint(item.scene for item in block.trials.values())
        feedback, teaches = feedback and harmless, settings.practice_feedback and harmless
    for trial, item in block.trials.items():
        yield TrialStep(trial, block)
        if (truth := teaches and item.present is not None) or feedback:
            yield PageStep("feedback", block, trial=trial, tells_truth=truth)
    if under.blocks.score_ms and any(item.present is not None for item in block.trials.values()):
        yield PageStep("score", block)


def targets_of(block: Block) -> Targets:
    """Return whether a block has one target, one for each trial, or none."""
    items = block.trials.values()
    return "block" if single_target(items) else "trial" if any(i.target for i in items) else "none"


class _Instructions:
    """Knows which have been read, so that a condition's come before its first block, and once."""

    def __init__(self, protocol: Protocol, schedule: Schedule) -> None:
        self._protocol, self._schedule = protocol, schedule
        self._read: list[list[Screen]] = []

    def asked_for(self, block: Block) -> list[PageStep]:
        """Return all that hold for a block, whether or not they have been read."""
        self._read = [[]]
        general = self._protocol.texts.instructions and not self._schedule.condition
        return [*(self._unread(block, None) if general else ()), *self.new_to(block)]

    def new_to(self, block: Block) -> list[PageStep]:
        """There are none before the session's part `instructions`."""
        return self._unread(block, block.condition) if self._read else []

    def _unread(self, block: Block, condition: str | None) -> list[PageStep]:
        group = Wording(self._protocol, people=2, others=("",)).under(condition)
        if (screens := instruction_screens(group, "block")) in self._read:
            return []
        latest = {page.heading: page for pages in self._read for page in pages}
        known = tuple(each.heading for each in screens if each in latest.values())
        self._read.append(screens)
        return [
            PageStep("instructions", condition=condition, targets=targets_of(block), known=known)
        ]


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
    if step.page == "resting" and (rest := protocol.session[step.part or 0].rest):
        return 1e3 * rest.s
    return {
        "feedback": protocol.feedback.duration_ms,
        "score": blocks.score_ms,
        "break": blocks.shortest_break_ms,
        "end": blocks.end_ms,
    }.get(step.page, 0)
