"""The machines' votes after the fact: one on each scene, with its threshold learnt from others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from cyborg.aggregation.groups import FOLDS
from cyborg.analysis.table.answers import Answers
from cyborg.analysis.table.of_sessions import machine_label
from cyborg.protocol.engines import Machine
from cyborg.vision.calibration import Criterion

Refit = tuple[Machine, Criterion, pd.DataFrame, np.ndarray]
"""A machine's rows as it votes under one criterion, and each fold's threshold."""


def offline_machines(
    answers: Answers, machines: Sequence[Machine], refit: bool
) -> tuple[Answers, list[Refit]]:
    """Return the table with a machine's earliest vote on each scene, and without rules.

    With `refit`, a machine that measured distances votes again by 8 folds.
    """
    parts, refits = [answers.people], list[Refit]()
    for machine in {each.name: each for each in reversed(machines)}.values():
        own = answers.of(machine_label(machine.name))
        own = own.sort_values("vote", key=pd.isna, kind="stable").drop_duplicates("scene")
        own = own.sort_values("scene")
        truth = own.loc[own["faces"].notna() & own["vote"].notna(), "truth"]
        if refit and len(truth) >= FOLDS and truth.nunique() == 2:
            found = {c: _by_folds(own, truth.index, c) for c in get_args(Criterion)}
            refits += [(machine, criterion, *each) for criterion, each in found.items()]
            own = found[machine.criterion][0]
        parts.append(own)
    return replace(answers, rows=pd.concat(parts)), refits


def _by_folds(
    rows: pd.DataFrame, measured: pd.Index, criterion: Criterion
) -> tuple[pd.DataFrame, np.ndarray]:
    # Only an analysis with a machine pays for scikit-learn.
    from cyborg.vision.folds import cross_validate

    distances, truth = rows.loc[measured, ["distance", "truth"]].to_numpy(float).T
    folded, rows = cross_validate(distances, truth == 1, criterion), rows.copy()
    stated = 1 - np.abs(folded.vote - folded.p_present)
    columns = np.column_stack([folded.vote, folded.vote, folded.weight, stated])
    rows.loc[measured, ["vote", "last_vote", "confidence", "stated"]] = columns
    return rows, folded.thresholds
