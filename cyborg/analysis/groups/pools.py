"""The tidy table as the arrays that rules take: a pool for each set of people who share trials."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cyborg.aggregation.groups import share
from cyborg.aggregation.votes import Votes
from cyborg.analysis.table.answers import TABLE, Answers, linked
from cyborg.arrays import Flags, Floats
from cyborg.odds import logit, sigmoid
from cyborg.util.errors import refusal

MOST_CELLS = 4_000_000
_SUREST = 0.999
_OF_PEOPLE = ("vote", "confidence", "eeg_evidence", "rt_ms", "rating", "advice", "clean_evidence")


@dataclass(frozen=True)
class Pool:
    """Some people's first answers on the same scenes. Arrays are (people, scenes) or (scenes,)."""

    people: tuple[str, ...]
    scenes: NDArray[np.intp]
    moments: NDArray[np.intp]
    truth: Flags
    votes: Votes
    shown: Flags
    advice: Floats | None
    """The sign of what machines advised before the vote; NaN for nothing."""
    clean_evidence: Floats
    """The EEG's evidence without the eyes and muscle."""
    teams: Flags
    """(people, teams): who was in each session whose people heard each other."""

    def without_machines(self) -> "Pool":
        unknown = np.full(self.votes.machine_signs.shape, np.nan)
        silent = {"machine_weights": unknown, "machine_p_present": unknown}
        votes = replace(self.votes, machine_signs=np.zeros(unknown.shape), **silent)
        return replace(self, votes=votes, advice=None)

    def without_cue(self, name: str) -> "Pool":
        """Return it with one array of the votes, such as rt_ms, missing throughout."""
        return replace(self, votes=replace(self.votes, **{name: np.full(self.shown.shape, np.nan)}))

    def without_eeg(self) -> "Pool":
        return self._with_evidence(np.full(self.shown.shape, np.nan))

    def with_clean_eeg(self) -> "Pool":
        return self._with_evidence(self.clean_evidence)

    def _with_evidence(self, other: Floats) -> "Pool":
        """A confidence keeps what it owes to the track record, the button and the response time."""
        votes = self.votes
        change = _within_votes(other, votes.signs) - _within_votes(votes.eeg_evidence, votes.signs)
        confidences = sigmoid(logit(votes.confidences.clip(1 - _SUREST, _SUREST)) + change)
        return replace(self, votes=replace(votes, confidences=confidences, eeg_evidence=other))


def _within_votes(evidence: Floats, signs: Floats) -> Floats:
    """Return each value less its mean for that person and button, with 0 for a missing one."""
    centred = np.zeros(evidence.shape)
    for sign in (1, -1):
        among = (signs == sign) & ~np.isnan(evidence)
        means = share(np.sum(evidence, axis=1, where=among), among.sum(axis=1))
        centred = np.where(among, evidence - means[:, None], centred)
    return centred


def pools_of(answers: Answers) -> list[Pool]:
    """Of a scene that a person met in two sessions, the first answer counts.

    All groups share one vote of a machine on a scene: its first.
    """
    rows = answers.people.drop_duplicates(["member", "scene"])
    if answers.data != TABLE:
        rows = rows.assign(rating=rows["rating"] / 100)
    if not answers.has("eeg_evidence"):
        # A confidence's log-odds stand in for it. A person's base rate is no evidence.
        odds = pd.Series(logit(rows["confidence"].clip(1 - _SUREST, _SUREST)))
        rows = rows.assign(eeg_evidence=odds - odds.groupby(rows["member"]).transform("mean"))
    machines = [
        answers.of(name).dropna(subset="vote").drop_duplicates("scene").set_index("scene")
        for name in answers.machines
    ]
    columns = {name: rows[name].to_numpy(float) for name in (*_OF_PEOPLE, "truth", "together")}
    columns |= {name: rows[name].to_numpy(np.intp) for name in ("scene", "moment")}
    columns["session"] = pd.factorize(rows["session"])[0]
    columns["member"], codes = pd.factorize(rows["member"], sort=True)
    parts = rows.groupby(linked(columns["member"], columns["scene"])).indices.values()
    return [
        _pool({name: values[part] for name, values in columns.items()}, codes, machines)
        for part in parts
    ]


def _pool(rows: dict[str, np.ndarray], codes: pd.Index, machines: list[pd.DataFrame]) -> Pool:
    people, person = np.unique(rows["member"], return_inverse=True)
    scenes, firsts, scene = np.unique(rows["scene"], return_index=True, return_inverse=True)
    if len(people) * len(scenes) > MOST_CELLS:
        raise refusal(
            f"{len(people):,} people share {len(scenes):,} trials, and people times trials may be "
            f"{MOST_CELLS:,} at most; analyse parts of them"
        )
    grids = np.full((1 + len(_OF_PEOPLE), len(people), len(scenes)), np.nan)
    grids[:, person, scene] = [rows[name] for name in ("truth", *_OF_PEOPLE)]
    shown, votes, confidences, evidence, rt_ms, ratings, advice, clean_evidence = grids
    of_machines = np.reshape(list(_machine_votes(machines, scenes)), (-1, 3, len(scenes)))
    heard = rows["together"] == 1
    team = np.unique(rows["session"][heard], return_inverse=True)[1]
    teams = np.zeros((len(people), team.max(initial=-1) + 1), bool)
    teams[person[heard], team] = True
    signs = np.nan_to_num(2 * votes - 1)
    return Pool(
        people=tuple(codes[people]),
        scenes=scenes,
        moments=rows["moment"][firsts],
        truth=rows["truth"][firsts] == 1,
        votes=Votes(signs, confidences, evidence, rt_ms, ratings, *of_machines.swapaxes(0, 1)),
        shown=~np.isnan(shown),
        advice=2 * advice - 1,
        clean_evidence=clean_evidence,
        teams=teams,
    )


def _machine_votes(machines: list[pd.DataFrame], scenes: NDArray[np.intp]) -> Iterator[Floats]:
    """Yield (3, scenes) for each: its sign, its weight and its probability of present."""
    for rows in machines:
        vote, weight, stated = rows.reindex(scenes)[["vote", "confidence", "stated"]].to_numpy().T
        yield np.array([np.nan_to_num(2 * vote - 1), weight, 1 - np.abs(vote - stated)])
