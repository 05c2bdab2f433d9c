"""Which scenes show the same moment or passage of a video, and so are not independent."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from cyborg.stimuli.authors import shot_of
from cyborg.util.tables.csv_rows import column_key

PASSAGE_FRAMES = 60
"""On the published scenes, the face model's errors go together over about 30 frames."""


def find_moments(
    scenes: Sequence[tuple[str, str, Mapping[str, str]]],
) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    """Return a number for each scene's moment, and what told them: "column", "video" or nothing.

    Each scene is given as what identifies its picture, its name and its further columns.
    """
    keys = []
    for picture, name, columns in scenes:
        cells = {column_key(column): cell for column, cell in columns.items()}
        if moment := cells.get("moment"):
            keys.append(("column", moment))
        elif shot := shot_of(PurePosixPath(name).stem):
            keys.append(("video", f"{shot.sequence} {shot.frame // PASSAGE_FRAMES}"))
        elif (frame := cells.get("source_frame", "")).isdecimal():
            keys.append(("video", f"{cells.get('source_file')} {int(frame) // PASSAGE_FRAMES}"))
        else:
            keys.append(("", picture))
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    sources = tuple(dict.fromkeys(source for source, _ in keys if source))
    return np.array([numbers[key] for key in keys], np.intp), sources
