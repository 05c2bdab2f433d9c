"""What a session's decoders and machines say when they are given its raw streams again."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from cyborg.decoding import engines
from cyborg.decoding.seat import judge
from cyborg.decoding.training import Refit, ResponseEpoch
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.results import Confidence, MachineVote
from cyborg.runtime import starting_models
from cyborg.stimuli.images import read_rgb
from cyborg.storage.eeg import cut_answers, montage_of
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.vision.engine import Match
from cyborg.vision.machines import MachineMember
from cyborg.vision.voter import Voter

_UNSEEN = np.zeros((0, 0, 3), np.uint8)

Compared = tuple[Confidence, Confidence | None]
"""As recorded, and as recomputed; None if its epoch or model cannot be made from the record."""


def confidences_again(
    folder: SessionFolder,
    record: RecordedSession,
    recorded: Sequence[Confidence],
    advance: Callable[[], None],
) -> list[Compared]:
    """Recompute some of one seat's confidences, given in the order of their trials.

    Each model is refitted as soon as its epochs are cut, beside the filter and the others.
    """
    settings = folder.protocol.decoder
    compared: list[Compared] = []
    by_model: dict[int, list[Confidence]] = defaultdict(list)
    for said in recorded:
        if said.status == "decoded":
            by_model[said.model or 0].append(said)
        else:
            compared.append((said, said.model_copy(update={"weight": settings.neutral_weight})))
            advance()
    if not by_model:
        return compared
    seat = recorded[0].seat
    decoder = _RefittedDecoder(folder, record, seat)

    def job(group: list[Confidence], answers: Mapping[int, ResponseEpoch]) -> list[Compared]:
        judged = decoder.judge(group, answers)
        for _ in judged:
            advance()
        return judged

    threads = engines.refit_threads(settings)
    pool, waiting, jobs = ThreadPoolExecutor(threads), deque(by_model.values()), []
    answers: dict[int, ResponseEpoch] = {}
    try:
        for answer in cut_answers(folder, record, seat, settings):
            answers[answer.trial] = answer
            while waiting and decoder.needs(waiting[0]) <= answers.keys():
                jobs.append(pool.submit(job, waiting.popleft(), answers))
        jobs += [pool.submit(job, group, answers) for group in waiting]
        compared += [pair for job in jobs for pair in job.result()]
    finally:
        pool.shutdown(cancel_futures=True)
    return sorted(compared, key=lambda pair: pair[0].trial)


class _RefittedDecoder:
    """One seat's models, made again from the trials that each names."""

    def __init__(self, folder: SessionFolder, record: RecordedSession, seat: str) -> None:
        self._record, self._seat, self._settings = record, seat, folder.protocol.decoder
        self._montage = montage_of(folder, seat)
        self._earlier = starting_models.earlier_decoder(folder, seat, self._montage)
        self._places = {number: place for place, number in enumerate(record.in_order())}

    def needs(self, group: list[Confidence]) -> set[int]:
        """Return the trials whose epochs it takes to recompute these confidences of one model."""
        named = self._record.models.get((self._seat, group[0].model or 0))
        return {*(said.trial for said in group), *(named.trials if named else ())}

    def judge(
        self, group: list[Confidence], answers: Mapping[int, ResponseEpoch]
    ) -> list[Compared]:
        model = self._model(group[0], answers)

        def again(said: Confidence) -> Confidence | None:
            if model is None or said.trial not in answers:
                return None
            answer = answers[said.trial].without((*said.bad, *said.dead), self._montage)
            return judge(self._seat, answer, model, self._settings)

        return [(said, again(said)) for said in group]

    def _model(
        self, first: Confidence, answers: Mapping[int, ResponseEpoch]
    ) -> engines.Model | None:
        """A model may name only trials that were closed, earlier, and not for practice."""
        if not first.model:
            return self._earlier.model if self._earlier else None
        named = self._record.models.get((self._seat, first.model))
        if named is None or not named.trials:
            return None
        truths = []
        for number in named.trials:
            truth = self._record.trial(number).truth
            # A broken trial has no answer.
            usable = number in answers and not is_practice(number)
            usable = usable and self._places[number] < self._places[first.trial]
            if truth is None or not usable:
                return None
            truths.append(truth)
        learnt = tuple(answers[number] for number in named.trials)
        refit = Refit(
            self._seat,
            learnt,
            tuple(truths),
            self._montage,
            self._settings,
            self._earlier,
            named.bad,
        )
        return refit.run().model


def machine_votes_again(
    folder: SessionFolder, record: RecordedSession, names: Collection[str], pixels: bool
) -> Iterator[tuple[MachineVote, MachineVote]]:
    """Yield these machines' votes as recorded and as recomputed: from the scene if `pixels`, or
    else from the recorded distance. A broken trial's scene was seen too, so an engine remembers it.
    """
    protocol, shown = folder.protocol, record.showings(folder.schedule)
    machines = [machine for machine in protocol.machines if machine.name in names]
    voters = {m.name: Voter(m) for m in machines if m.looks and not pixels}
    others = tuple(machine for machine in machines if machine.name not in voters)
    members = {member.name: member for member in starting_models.machines(folder, others)}
    learning: list[Voter | MachineMember] = [*voters.values(), *members.values()]
    for number, trial in record.in_order().items():
        for name, said in trial.machines.items():
            if name in voters:
                match = Match(said.distance, said.faces or 0)
                vote = voters[name].vote(number, match, said.learnt_from)
                yield said, vote.model_copy(update={"machine": name})
            elif name in members:
                item = shown[number].item
                scene = read_rgb(folder.images[item.scene]) if pixels else _UNSEEN
                yield (
                    said,
                    members[name].vote(number, item.scene, item.target, scene, said.learnt_from),
                )
        if trial.truth is not None:
            for learner in learning:
                learner.closed(number, trial.truth)
