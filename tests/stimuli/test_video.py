import sys
from fractions import Fraction

import av
import numpy as np
import pytest

from cyborg.stimuli.video import FrameTimes, read_frames, read_timeline
from cyborg.util.errors import InputError


def frames(path, numbers):
    return dict(read_frames(path, read_timeline(path), numbers))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mkv", "libx264"),
        ("a.ts", "libx264"),
        ("a.avi", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.mpg", "mpeg2video"),
    ],
)
def test_the_asked_frames_come_exactly_and_in_order(video, bar, name, codec):
    path = video(name, codec)
    assert read_timeline(path).starts_s == pytest.approx(np.arange(30) / 25)
    found = frames(path, {29, 0, 13, 14})
    assert [bar(picture) for picture in found.values()] == list(found) == [0, 13, 14, 29]


def test_a_time_names_the_frame_on_screen_when_the_rate_varies(video):
    timeline = read_timeline(video("a.mkv", ticks=[0, 1, 2, 25, 26]))
    times_s = [0, 0.039, 0.04, 0.9, 1, 1.07, 1.09]
    assert [timeline.frame_at(time_s) for time_s in times_s] == [0, 0, 1, 2, 3, 4, None]


def test_a_time_cut_to_milliseconds_still_names_its_frame():
    assert FrameTimes((0, 1 / 30, 2 / 30), 0.1).frame_at(0.066) == 2


def test_a_video_filmed_sideways_is_turned_upright(video):
    plain = np.asarray(frames(video("a.mp4"), {3})[3])
    turned = np.asarray(frames(video("b.mp4", rotation=90), {3})[3])
    np.testing.assert_array_equal(turned, np.rot90(plain))


def test_wide_pixels_are_made_square(video):
    assert frames(video("a.mp4", aspect=Fraction(3, 2)), {0})[0].size == (192, 64)


def test_a_damaged_frame_is_refused(video):
    path = video("a.avi", "mpeg4")
    with av.open(str(path)) as container:
        packet = next(container.demux())
    data = bytearray(path.read_bytes())
    middle = packet.pos + packet.size // 2
    data[middle : middle + 20] = bytes(20)
    path.write_bytes(data)
    with pytest.raises(InputError, match="frame 0 is damaged"):
        frames(path, {1})


def test_a_playlist_is_not_followed(video, tmp_path):
    video("a.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(InputError, match="cannot be read"):
        read_timeline(tmp_path / "list.mp4")


def test_without_its_library_a_video_is_refused_with_the_extra_that_brings_it(
    tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"tested,video"):
        read_timeline(tmp_path / "a.mp4")
