"""Words that stand for a set time."""

from collections.abc import Iterator

from cyborg.experiment.screens import Screen
from cyborg.experiment.steps.base import SeatTrial
from cyborg.experiment.steps.timed import TimedTask


class TextTask(TimedTask):
    """Shows the step's own words, or the cell that the trial's start has brought."""

    name = "text"

    def __init__(self, trial: SeatTrial, place: int) -> None:
        super().__init__(trial, place)
        cells = (trial.start.cells[column] for column in self.settings.text_columns)
        self.screen = Screen("text", "".join([*self.settings.texts, *cells]))

    @classmethod
    def samples(cls, trial: SeatTrial, place: int) -> Iterator[Screen]:
        yield cls(trial, place).screen
