"""Exact frames of a video. It is never sought in, since a seek can land on a neighbour."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from cyborg.stimuli.images import MAX_PIXELS
from cyborg.util.errors import refusal

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.stream import VideoStream

MOST_FRAMES = 3_000_000  # over a day at 30 a second
# Naming the formats keeps FFmpeg from following a playlist to other files or to the network.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,asf"
# People and containers both cut times to whole milliseconds.
_ROUNDING_S = 0.0009
_REMEDY = "export it again as MP4"


@dataclass(frozen=True)
class FrameTimes:
    """When each frame appears and when the last one ends, counted from the first."""

    starts_s: tuple[float, ...]
    end_s: float

    def frame_at(self, time_s: float) -> int | None:
        """Return the number, from 0, of the frame on screen, or None after the end."""
        if time_s >= self.end_s:
            return None
        return bisect_right(self.starts_s, time_s + _ROUNDING_S) - 1


def read_timeline(path: Path) -> FrameTimes:
    """List a video's frames without decoding them. Their rate may vary."""
    with _opened(path) as (container, stream):
        spans = []
        for packet in container.demux(stream):
            stamp = packet.pts if _has_display_times(container) else packet.dts
            if packet.size and not packet.is_discard:
                if stamp is None:
                    raise refusal(f"some frames of the video have no time; {_REMEDY}", path)
                spans.append((stamp, packet.duration or 1))
                if max(len(spans), stream.frames) > MOST_FRAMES:
                    raise refusal(f"the video has over {MOST_FRAMES:,} frames; cut it", path)
        if not spans or stream.time_base is None:
            raise refusal("the video has no frames; replace the file", path)
        spans.sort()
        first, tick_s = spans[0][0], float(stream.time_base)
        starts_s = tuple((stamp - first) * tick_s for stamp, _ in spans)
        return FrameTimes(starts_s, starts_s[-1] + spans[-1][1] * tick_s)


def read_frames(
    path: Path, timeline: FrameTimes, numbers: Collection[int]
) -> Iterator[tuple[int, Image.Image]]:
    """Yield the numbered frames in rising order, upright and with square pixels, in one pass."""
    last = max(numbers)
    with _opened(path) as (container, stream):
        first_s = None
        for number, frame in enumerate(container.decode(stream)):
            if _has_display_times(container):
                # A frame that the decoder drops would shift every later number.
                first_s = frame.time if first_s is None else first_s
                if abs(frame.time - first_s - timeline.starts_s[number]) > _ROUNDING_S:
                    raise refusal(f"frame {number} cannot be decoded; {_REMEDY}", path)
            # Later frames are built on a damaged one, so it matters even if it is not wanted.
            if frame.is_corrupt:
                raise refusal(f"frame {number} is damaged; replace the file", path)
            if number in numbers:
                width = round(frame.width * (stream.sample_aspect_ratio or 1))
                pixels = frame.to_ndarray(format="rgb24", width=width, height=frame.height)
                yield number, Image.fromarray(pixels).rotate(frame.rotation, expand=True)
            if number == last:
                return
    raise refusal(f"the video breaks off before frame {last}; replace the file", path)


def _has_display_times(container: "InputContainer") -> bool:
    """AVI stores only the order of decoding."""
    return container.format.name != "avi"


@contextmanager
def _opened(path: Path) -> "Iterator[tuple[InputContainer, VideoStream]]":
    try:
        import av
    except ImportError:
        message = 'videos need the library av; install cyborg again as ".[tested,video]"'
        raise refusal(message, path) from None
    if not path.is_file():
        raise refusal("there is no such video; check the path and its letter case", path)
    try:
        with av.open(
            str(path.absolute()),
            container_options={"format_whitelist": _FORMATS},
            metadata_errors="replace",
        ) as container:
            if not container.streams.video:
                raise refusal("this file holds no video; name one that does", path)
            stream = container.streams.video[0]
            if stream.codec_context is None:
                raise refusal(f"the video's codec is unknown; {_REMEDY}", path)
            if stream.width * stream.height > MAX_PIXELS:
                raise refusal(f"a frame has over {MAX_PIXELS:,} pixels; scale it down", path)
            # On several threads the decoder does not report damage reliably.
            stream.thread_count = 1
            yield container, stream
    except av.FFmpegError as error:
        raise refusal(
            f"the video cannot be read ({error.strerror}); "
            "use a whole MP4, MOV, MKV, WebM, AVI, MTS, MPG or WMV file",
            path,
        ) from None
