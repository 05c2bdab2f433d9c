"""A session as a list of steps: the pages and trials that every seat goes through."""

from dataclasses import dataclass

from cyborg.messages.bodies import PageName
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.schedule import Block, Schedule


@dataclass(frozen=True)
class PageStep:
    page: PageName
    block: Block | None = None
    block_number: int = 0
    block_count: int = 0


@dataclass(frozen=True)
class TrialStep:
    trial: int
    block: Block


Step = PageStep | TrialStep


def write_script(protocol: Protocol, schedule: Schedule) -> list[Step]:
    settings = protocol.blocks
    steps: list[Step] = [PageStep("instructions")] if protocol.texts.instructions else []
    for practice in (True, False):
        blocks = [block for block in schedule.blocks if block.practice == practice]
        for number, block in enumerate(blocks, start=1):
            steps.append(PageStep("preview", block, number, len(blocks)))
            steps += [TrialStep(trial, block) for trial in block.trials]
            if settings.score_ms:
                steps.append(PageStep("score", block))
            every = settings.break_every_blocks
            if not practice and every and number % every == 0 and number < len(blocks):
                steps.append(PageStep("break"))
    return [*steps, PageStep("end")]


def expected_duration_s(protocol: Protocol, steps: list[Step], response_ms: float) -> float:
    """Return the time that the steps take, without the pages that wait for a click."""
    trial, blocks = protocol.trial, protocol.blocks
    after_click_ms = max(protocol.rating.window_ms, protocol.decoder.after_response_ms)
    trial_ms = trial.gap_ms + trial.fixation_ms + max(response_ms, trial.scene_ms) + after_click_ms
    page_ms = {"score": blocks.score_ms, "break": blocks.shortest_break_ms, "end": blocks.end_ms}
    return (
        sum(trial_ms if isinstance(s, TrialStep) else page_ms.get(s.page, 0) for s in steps) / 1e3
    )
