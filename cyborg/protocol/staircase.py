"""A weighted up-down staircase (Kaernbach 1991) over the levels of a stimulus set."""

from collections.abc import Iterable

from pydantic import Field

from cyborg.protocol.section import Settings

ITEM_COLUMN, LEVEL_COLUMN = "item", "level"
# A step up, as a share of all levels: at first, at the least, and the trials that halve the first.
_FIRST_STEP, _LEAST_STEP, _HALVED_AFTER = 0.4, 0.08, 8


class Staircase(Settings):
    """For `scene: {level: staircase}`. The manifest's rows with one item are one trial at several
    levels, of which the highest is the easiest. It begins there."""

    accuracy: float = Field(
        0.71, ge=0.55, le=0.95, description="The share of right answers to hold."
    )

    def height(self, right: Iterable[bool]) -> float:
        """Return where it stands after these answers, from 0 for the hardest level to 1.

        The steps up and down cancel at the wanted accuracy.
        """
        height, down = 1.0, (1 - self.accuracy) / self.accuracy
        for count, was_right in enumerate(right):
            step = max(_LEAST_STEP, _FIRST_STEP / (1 + count / _HALVED_AFTER))
            height = min(max(height + step * (-down if was_right else 1), 0), 1)
        return height
