"""How well a lab's decoder reads a person whom it has never seen."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cyborg.analysis.contrasts.t_test import Difference, one_sample
from cyborg.analysis.report import words
from cyborg.decoding import engines
from cyborg.odds import auc, stratified_auc
from cyborg.protocol.protocol import Decoder
from cyborg.storage.folder import SessionFolder
from cyborg.study.train import pooled, read_examples
from cyborg.util.errors import refusal


@dataclass(frozen=True)
class Transfer:
    """AUCs for telling right from wrong: of the confidence, and of the EEG within each vote."""

    trials: int
    errors: int
    auc: float = math.nan
    eeg_auc: float = math.nan
    eeg_p: float = math.nan


def transfer(
    folders: Sequence[SessionFolder], settings: Decoder, advance: Callable[[], None]
) -> dict[str, Transfer]:
    """Score each person by the decoder for new people that `train` would make without them."""
    read, scores = read_examples(folders, settings, advance), {}
    if read.montage is None or len(read.people) < 2:
        found = words.counted(len(read.people), "person")
        raise refusal(f"these sessions have usable EEG of {found}; name sessions with two or more")
    for code, (trials, correct) in read.people.items():
        others = pooled([own for other, own in read.people.items() if other != code])
        scores[code] = Transfer(len(correct), int((~correct).sum()))
        if model := engines.fit(*others, read.montage, settings):
            judged = model.judge(trials)
            (eeg,), (sd,) = stratified_auc(judged.eeg_evidence, correct, trials.votes)
            over_chance = Difference.of(eeg - 0.5, sd, math.inf, len(correct))
            figures = auc(judged.p_correct, correct), eeg, over_chance.p
            scores[code] = Transfer(len(correct), int((~correct).sum()), *figures)
        advance()
    return scores


def transfer_lines(scores: Mapping[str, Transfer], data: str) -> Iterator[str]:
    width = max(len("left out"), *map(len, scores))
    yield f"Each person, by a decoder of the others alone ({data} data). An AUC of 0.5 is chance."
    yield f"{'left out':<{width}}  trials  errors    AUC  EEG within each vote       p"
    for code, each in scores.items():
        whole, eeg = words.number(each.auc, 3), words.number(each.eeg_auc, 3)
        counts, p = f"{each.trials:>8}{each.errors:>8}", words.p_value(each.eeg_p)
        yield f"{code:<{width}}{counts}{whole:>7}{eeg:>22}{p:>8}"
    mean = one_sample(np.array([each.eeg_auc for each in scores.values()]))
    spread = "" if math.isnan(mean.p) else f" (95% CI {mean.low:.3f} to {min(mean.high, 1):.3f})"
    people = words.counted(mean.n, "person")
    yield f"The EEG's mean over {people}: {words.number(mean.value, 3)}{spread}."
