"""Cuts epochs from a raw stream, whichever comes first: markers or samples."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from cyborg.arrays import Flags, Floats, Samples
from cyborg.decoding.health.dead import mostly_dead
from cyborg.decoding.preprocessing.filtered_buffer import (
    LONGEST_PUSH_S,
    FilteredBuffer,
    NotHeldError,
    Window,
)
from cyborg.decoding.preprocessing.gaps import GapFinder
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.protocol.engines import Decoder

# After a break, the decoder's inlet and the recorder's come back at different moments. The filter
# restarts this much later, on a sample that both have, so that replay can restart there too.
SETTLE_S = 1.0


@dataclass(frozen=True)
class Epoch:
    """The filtered EEG of one answer: after its scene, around its click, or one after the other.

    `data` is (rows, samples), referenced and less the baseline. It is None where samples were
    missing, or most channels were dead.
    """

    trial: int
    data: Samples | None
    filter_start: float | None = None
    dead: tuple[str, ...] = ()
    """The channels that were dead at any time from the baseline to its end. Their rows are 0."""


@dataclass(frozen=True)
class Break:
    """The stamps on either side of lost samples."""

    last_stamp: float
    next_stamp: float


@dataclass
class _Request:
    scene_at: float
    bad: Collection[str]
    baseline: Window
    windows: list[Window]
    """The epoch's: after the scene, and around the click once that is known."""
    clicked: bool = False
    dead: list[Flags] = field(default_factory=list)
    """For each complete window, the channels that were dead up to its end."""
    lost: bool = False


class Epocher:
    """Filters one seat's samples as they come, and cuts an epoch for each scene and click.

    All times are on the amplifier's clock. The filter starts at the first stamp that reaches
    `start_at`.
    """

    def __init__(self, montage: Montage, settings: Decoder, start_at: float = -np.inf) -> None:
        self._montage, self._settings, self._start_at = montage, settings, start_at
        rate_hz = montage.rate_hz

        def steps(samples: int, before_ms: float) -> np.ndarray:
            seconds = np.arange(samples) / settings.epoch_rate_hz - before_ms / 1e3
            return np.rint(seconds * rate_hz).astype(int)

        self._scene_steps = steps(settings.scene_samples, 0)
        self._click_steps = steps(settings.answer_samples, settings.before_response_ms)
        self._baseline_steps = np.arange(-round(settings.baseline_ms / 1e3 * rate_hz), 0)
        self._longest_push = int(LONGEST_PUSH_S * rate_hz)
        self._buffer: FilteredBuffer | None = None
        self._finder = GapFinder(rate_hz, montage.gap_s)
        self._waiting: tuple[Samples, Floats] | None = None
        """The samples of which the finder cannot tell yet whether they follow a gap."""
        self._settling = 0
        self._requests: dict[int, _Request] = {}

    @property
    def filtering(self) -> bool:
        return self._buffer is not None

    @property
    def awaiting(self) -> bool:
        return bool(self._requests)

    def scene(self, trial: int, time: float, bad: Collection[str] = ()) -> None:
        """What is locked to it is cut as soon as it can be: the response may be minutes away.

        An earlobe that is marked `bad`, or is dead, is left out of this trial's reference.
        """
        time += self._montage.scene_lag_s
        windows = [Window(time, self._scene_steps)] if len(self._scene_steps) else []
        self._requests[trial] = _Request(time, bad, Window(time, self._baseline_steps), windows)

    def click(self, trial: int, time: float) -> list[Epoch]:
        request = self._requests[trial]
        if len(self._click_steps) and not request.clicked:
            request.windows.append(Window(time + self._montage.click_lag_s, self._click_steps))
        request.clicked = True
        return self._serve()

    def forget(self, trial: int) -> None:
        self._requests.pop(trial, None)

    def push(self, samples: Samples, stamps: Floats) -> list[Epoch | Break]:
        """Take raw (samples, columns); return the epochs that they complete, and any breaks."""
        out: list[Epoch | Break] = []
        while len(stamps) and (self._buffer is not None or self._can_start(stamps)):
            if self._buffer is None:
                begin = self._start(stamps)
                samples, stamps = samples[begin:], stamps[begin:]
            runs = self._finder.push(stamps)
            if self._waiting:
                samples = np.concatenate([self._waiting[0], samples])
                stamps, self._waiting = np.concatenate([self._waiting[1], stamps]), None
            for run in runs:
                if run.gap_after is not None:
                    out += self._break(Break(run.gap_after, float(stamps[0])))
                    break
                out += self._extend(samples[: len(run.stamps)], run.stamps)
                samples, stamps = samples[len(run.stamps) :], stamps[len(run.stamps) :]
            else:
                self._waiting = (samples, stamps) if len(stamps) else None
                break
        return out

    def _can_start(self, stamps: Floats) -> bool:
        if self._settling >= len(stamps):
            self._settling -= len(stamps)
            return False
        return bool((stamps >= self._start_at).any())

    def _start(self, stamps: Floats) -> int:
        """Return the first sample to filter. Nothing before it counts, so a replay can agree."""
        begin = self._settling or int(np.argmax(stamps >= self._start_at))
        self._buffer = FilteredBuffer(self._montage, self._settings, float(stamps[begin]))
        self._finder, self._settling = GapFinder(self._montage.rate_hz, self._montage.gap_s), 0
        return begin

    def _break(self, found: Break) -> list[Epoch | Break]:
        self._buffer, self._start_at = None, -np.inf
        self._settling = round(SETTLE_S * self._montage.rate_hz)
        for request in self._requests.values():
            request.lost = True
        return [found, *self._serve()]

    def _extend(self, samples: Samples, stamps: Floats) -> list[Epoch]:
        assert self._buffer is not None
        epochs = []
        for index in range(0, len(stamps), self._longest_push):
            part = slice(index, index + self._longest_push)
            self._buffer.push(samples[part], stamps[part])
            epochs += self._serve()
        return epochs

    def _serve(self) -> list[Epoch]:
        epochs = []
        # A replay asks for all its trials at once, and most of them lie far ahead.
        reached = self._buffer.latest if self._buffer else -np.inf
        due = [(n, r) for n, r in self._requests.items() if r.lost or r.scene_at <= reached]
        for trial, request in due:
            epoch = None
            if self._buffer is not None and not request.lost:
                try:
                    epoch = self._cut(trial, request, self._buffer)
                except NotHeldError:
                    request.lost = True
            if request.lost and request.clicked:
                epoch = Epoch(trial, None)
            if epoch is not None:
                epochs.append(epoch)
                del self._requests[trial]
        return epochs

    @np.errstate(invalid="ignore")  # a dead channel can hold anything
    def _cut(self, trial: int, request: _Request, buffer: FilteredBuffer) -> Epoch | None:
        if not request.baseline.fill(buffer):
            return None
        for window in request.windows[len(request.dead) :]:
            if not window.fill(buffer):
                return None
            first = min(request.baseline.blocks[0][0], window.blocks[0][0])
            request.dead.append(buffer.dead.during(first, window.blocks[-1][-1]))
        if not request.clicked:
            return None
        montage, rows = self._montage, len(self._montage.rows)
        dead = np.logical_or.reduce(request.dead)
        if mostly_dead(dead, montage, request.bad):
            return Epoch(trial, None, buffer.first_stamp, montage.named(dead))
        baseline = np.hstack(request.baseline.taken).mean(axis=1, keepdims=True)
        data = np.hstack([part for window in request.windows for part in window.taken]) - baseline
        earlobes = data[rows:][~(dead | montage.among(request.bad))[rows:]]
        data = data[:rows] - (earlobes.mean(axis=0) if len(earlobes) else 0)
        data[dead[:rows]] = 0
        return Epoch(trial, data.astype(np.float32), buffer.first_stamp, montage.named(dead))
