"""The machines that can sit in a group: they look at the scene, or read a table or a script."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from cyborg.arrays import Pixels
from cyborg.protocol.engines import Machine
from cyborg.protocol.scripted import ScriptedVote
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.results import MachineVote
from cyborg.util.errors import refusal
from cyborg.vision.engine import Engine
from cyborg.vision.voter import Voter

_ASSUMED_ACCURACY, _ASSUMED_WORTH = 0.7, 8
_SUREST = 0.995


class MachineMember(ABC):
    """A machine that votes with the group, and learns from closed trials."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def vote(
        self, trial: int, scene: str, target: str, pixels: Pixels, learnt_from: int | None = None
    ) -> MachineVote:
        """Vote with all that has been learnt, or, in a replay, with its first so many trials."""

    @abstractmethod
    def closed(self, trial: int, present: bool) -> None: ...


class Recogniser(MachineMember):
    """`engine` knows the targets already."""

    def __init__(self, settings: Machine, engine: Engine) -> None:
        super().__init__(settings.name)
        self._engine, self._voter = engine, Voter(settings)

    def vote(
        self, trial: int, scene: str, target: str, pixels: Pixels, learnt_from: int | None = None
    ) -> MachineVote:
        match = self._engine.match(pixels, target, remember=not is_practice(trial))
        return self._voter.vote(trial, match, learnt_from).model_copy(update={"machine": self.name})

    def closed(self, trial: int, present: bool) -> None:
        self._voter.closed(trial, present)


class Listed(BaseModel):
    """One scene's row in a machine's table of votes."""

    present: bool
    weight: float = 1.0
    p_present: float | None = None


class VoteList(BaseModel):
    """By the target's content hash, then the scene's."""

    version: Literal[1] = 1
    votes: Mapping[str, Mapping[str, Listed]]


class TableReader(MachineMember):
    """Where the table gives no probability, the machine's record on closed trials does."""

    def __init__(self, name: str, table: VoteList, target_share: float) -> None:
        super().__init__(name)
        self._table, self._share = table, target_share
        self._unlabelled: dict[int, bool] = {}
        self._record: list[tuple[bool, bool]] = []

    def vote(
        self, trial: int, scene: str, target: str, pixels: Pixels, learnt_from: int | None = None
    ) -> MachineVote:
        if scene not in self._table.votes.get(target, {}):
            raise refusal("its table has no row for this scene")
        listed, record = self._table.votes[target][scene], self._record[:learnt_from]
        if not is_practice(trial):
            self._unlabelled[trial] = listed.present
        agrees = _ASSUMED_ACCURACY if listed.present else 1 - _ASSUMED_ACCURACY
        present = record.count((listed.present, True)) + _ASSUMED_WORTH * self._share * agrees
        absent = record.count((listed.present, False))
        odds = present / (absent + _ASSUMED_WORTH * (1 - self._share) * (1 - agrees))
        return MachineVote(
            machine=self.name,
            trial=trial,
            present=listed.present,
            weight=listed.weight,
            p_present=odds / (1 + odds) if listed.p_present is None else listed.p_present,
            distance=None,
            faces=None,
            threshold=None,
            learnt_from=len(record),
        )

    def closed(self, trial: int, present: bool) -> None:
        if trial in self._unlabelled:
            self._record.append((self._unlabelled.pop(trial), present))


class ScriptReader(MachineMember):
    """Gives the votes that were drawn with the schedule, weighted by the confidence it claims."""

    def __init__(self, name: str, votes: Mapping[int, ScriptedVote]) -> None:
        super().__init__(name)
        self._votes = votes

    def vote(
        self, trial: int, scene: str, target: str, pixels: Pixels, learnt_from: int | None = None
    ) -> MachineVote:
        drawn = self._votes[trial]
        right = min(max(drawn.accuracy, 1 - _SUREST), _SUREST)
        return MachineVote(
            machine=self.name,
            trial=trial,
            present=drawn.present,
            weight=drawn.confidence,
            p_present=right if drawn.present else 1 - right,
            distance=None,
            faces=None,
            threshold=None,
            learnt_from=0,
        )

    def closed(self, trial: int, present: bool) -> None:
        """It learns nothing."""
