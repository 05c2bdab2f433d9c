"""On the virtual clock, refits beside the samples that come before the next click.

Each confidence still comes from the same model, since the clock waits for a refit that is needed.
"""

import math
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from cyborg.decoding.decoder_role import Decoders
from cyborg.decoding.training import Fitted, Refit, Trainer
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import End
from cyborg.record.messages.core import Event
from cyborg.record.messages.seat import Response


class ThreadTrainer(Trainer):
    """Hands over no refit until it is made to `finish`, so that timing decides nothing."""

    def __init__(self, threads: int) -> None:
        super().__init__()
        # Once glibc has freed a block this large, it keeps a refit's arrays for the next one,
        # and does not ask the system for each anew. That saves a tenth of the time.
        bytes(30_000_000)
        self._pool = ThreadPoolExecutor(threads)
        self._jobs: list[Future[Fitted]] = []

    def submit(self, refit: Refit) -> None:
        self._jobs.append(self._pool.submit(refit.run))

    def finish(self) -> list[Fitted]:
        jobs, self._jobs = self._jobs, []
        return [job.result() for job in jobs]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class OverlappedDecoders(Decoders):
    """Decoders that take up their refits only when the next answer needs them."""

    _trainer: ThreadTrainer

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        # The seats have a time to wake at only while a click awaits its epoch. One that is
        # locked to the scene may be ready at the click.
        needed = isinstance(event, End | Response) or self.wake_at() < math.inf
        models: list[Body] = []
        for fitted in self._trainer.finish() if needed else ():
            models += self._seats[fitted.seat].adopt(fitted)
        return [*models, *super().handle(event, now)]
