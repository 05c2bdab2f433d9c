"""Which rows of a table of events are trials, and which are their responses.

No word in a cell decides that. Options do, and the exact names of cyborg's own export.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from cyborg.arrays import Flags, Floats
from cyborg.exchange.events.columns import matching
from cyborg.util.tables.csv_rows import column_key
from cyborg.util.tables.sheet import Sheet
from cyborg.util.tables.stand_ins import MISSING

Wanted = Mapping[str, Sequence[str]]
"""The values that a row may have, by column."""

_KIND_COLUMNS = ("event_type", "trial_type")  # as BIDS and jsPsych call them
_PEOPLE = ("participant", "participant_id")
_RECORDINGS = ("subject", "subj", "sub", "session", "run")
_FEW_VALUES, _MOST_LISTED, _MOST_ROWS_BETWEEN = 8, 12, 20
HOW_TO_CHOOSE = (
    "name the scenes' rows with --where NAME=VALUE, and any rows of responses with --responses "
    "NAME=VALUE"
)


def rows_with(sheet: Sheet, wanted: Wanted, option: str) -> Flags:
    """Return which rows have one of the wanted values in each of those columns."""
    chosen = np.ones(len(sheet.rows), bool)
    for name, values in wanted.items():
        cells = sheet.column(name)
        if absent := [value for value in values if not matching(cells, [value])]:
            held = ", ".join(list(filter(None, dict.fromkeys(cells)))[:_MOST_LISTED])
            raise sheet.refusal(f"{option}: no row has {absent[0]} under {name}; there are {held}")
        fitting = matching(cells, values)
        chosen &= [cell in fitting for cell in cells]
    return chosen


def few_valued(sheet: Sheet) -> str:
    """List the columns by which `--where` could choose rows, with their values' counts."""
    listed = []
    for name in filter(None, sheet.names):
        counts = Counter(cell[:40] for cell in sheet.column(name) if cell.lower() not in MISSING)
        if 1 < len(counts) <= _FEW_VALUES or (counts and name.lower() in _KIND_COLUMNS):
            values = (f"{cell} ({count})" for cell, count in counts.most_common(_FEW_VALUES))
            listed.append(f"{name}: {', '.join(values)}")
    return "; ".join(listed[:_MOST_LISTED]) or "none"


def response_rows(
    scenes: Sequence[int], responses: Flags, onsets_s: Floats, kinds: Sequence[str]
) -> list[int]:
    """Return the first response after each scene and before the next, or else the scene's own row.

    A scene that nobody answered must not get the response to one that `--where` left out. So no
    row may lie between them whose kind usually does not.
    """
    found = np.flatnonzero(responses)[np.argsort(onsets_s[responses], kind="stable")]
    places = np.searchsorted(onsets_s[found], [*onsets_s[scenes], np.inf], side="right")
    pairs = {
        scene: int(found[first])
        for scene, (first, after) in zip(scenes, pairwise(places), strict=True)
        if first < after
    }
    between = {
        scene: {kinds[n] for n in range(scene + 1, end)[:_MOST_ROWS_BETWEEN] if not responses[n]}
        for scene, end in pairs.items()
    }
    counts, in_all = Counter(kind for own in between.values() for kind in own), Counter(kinds)
    usual = {kind for kind, count in counts.items() if 2 * count > min(len(pairs), in_all[kind])}
    return [pairs[n] if n in pairs and between[n] <= usual else n for n in scenes]


def without_marks(sheet: Sheet, rows: Flags, response_s: Floats, scored: Flags) -> Flags:
    """Return `rows` without a few of kinds that are never answered, such as boundaries.

    Refuse a table in which each trial has several rows, since none says which is the scene's.
    """
    times = response_s[rows & np.isfinite(response_s)]
    repeats = np.count_nonzero(np.diff(times) == 0)
    repeating = repeats > max(2, 0.4 * len(times)) and 8 * len(set(times)) > len(times)
    idle = np.zeros(len(rows), bool)
    for name in (name for name in sheet.names if name.lower() in _KIND_COLUMNS):
        kinds = np.array(sheet.column(name), object)
        idle |= rows & ~np.isin(kinds, list(set(kinds[rows & np.isfinite(response_s)])))
    if repeating or 2 * idle.sum() > len(times):
        raise sheet.refusal(
            f"each trial seems to have several rows; {HOW_TO_CHOOSE}. Columns with few values: "
            f"{few_valued(sheet)}"
        )
    return rows & (scored | ~idle)


def names_kinds(wanted: Wanted) -> bool:
    """Return whether the user has said which kinds of row are trials."""
    return any(name.lower() in _KIND_COLUMNS for name in wanted)


def check_one_recording(sheet: Sheet, rows: Flags, onsets_s: Floats) -> None:
    """Refuse a table of several people or runs, whose onsets each count from their own start."""
    # In a table in the order of time, a column such as `subject` may describe the scenes.
    in_order = (np.diff(onsets_s[rows]) >= 0).all()
    suspects = _PEOPLE if in_order else (*_PEOPLE, *_RECORDINGS)
    for name in (name for name in sheet.names if column_key(name) in suspects):
        cells = np.array(sheet.column(name), object)[rows]
        values = [cell for cell in dict.fromkeys(cells) if cell.lower() not in MISSING]
        spans = sorted((*np.sort(onsets_s[rows][cells == v])[[0, -1]], v) for v in values[:200])
        for (_, end_s, first), (begin_s, _, second) in pairwise(spans):
            if begin_s < end_s:
                raise sheet.refusal(
                    f"the onsets of {name} {first} and {second} overlap; choose the recording's "
                    f"own, as in --where {column_key(name)}={first}"
                )
