"""Refits in a process of low priority, so that they delay no confidence. Run as that process."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress

from cyborg.decoding.physiology import places
from cyborg.decoding.training import Fitted, Refit, Trainer
from cyborg.session.processes import spawn, stop, yield_the_processor

_MOST_FAILURES = 3


class BackgroundTrainer(Trainer):
    """Keeps only each seat's newest job: an older one would be outdated when it finished."""

    def __init__(self) -> None:
        self._worker = _start_worker()
        self._closing = False
        self._waiting: dict[str, Refit] = {}
        self._changed = threading.Condition()
        self._results: queue.SimpleQueue[Fitted] = queue.SimpleQueue()
        self._failure: str | None = None
        threading.Thread(target=self._feed, daemon=True).start()

    def submit(self, refit: Refit) -> None:
        with self._changed:
            self._waiting[refit.seat] = refit
            self._changed.notify()

    def collect(self) -> list[Fitted]:
        return [self._results.get() for _ in range(self._results.qsize())]

    @property
    def failure(self) -> str | None:
        return self._failure

    def close(self) -> None:
        self._closing = True
        stop([self._worker])

    def _feed(self) -> None:
        """A worker that dies is replaced, and its job is done again unless there is a newer one."""
        failures = 0
        while failures < _MOST_FAILURES:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                refit = self._waiting.pop(next(iter(self._waiting)))
            try:
                self._results.put(self._run(refit))
                failures = 0
            except (OSError, EOFError, pickle.UnpicklingError):
                if self._closing:
                    return
                failures += 1
                stop([self._worker])
                self._worker = _start_worker()
                with self._changed:
                    self._waiting.setdefault(refit.seat, refit)
        self._failure = "The decoders have stopped learning; they go on with the models they have."

    def _run(self, refit: Refit) -> Fitted:
        jobs, results = self._worker.stdin, self._worker.stdout
        assert jobs and results
        pickle.dump(refit, jobs)
        jobs.flush()
        fitted: Fitted = pickle.load(results)
        return fitted


def _start_worker() -> "subprocess.Popen[bytes]":
    return spawn("cyborg.session.refits", stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _work() -> None:
    """The pipe closes when the decoder ends, which ends this too."""
    yield_the_processor(10)
    # What a plugin prints must not end up among the pickles.
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Now, so that the first refit is as quick as the rest.
    import sklearn.linear_model  # noqa: F401

    places(())

    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            pickle.dump(pickle.load(sys.stdin.buffer).run(), results)
            results.flush()


if __name__ == "__main__":
    _work()
