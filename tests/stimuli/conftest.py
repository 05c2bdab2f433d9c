from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def photo(tmp_path):
    """Save the picture that belongs to a seed."""

    def photo(name, seed, size_px=(80, 64), **options):
        pixels = np.random.default_rng(seed).integers(60, 160, size_px[::-1], dtype=np.uint8)
        Image.fromarray(pixels).save(tmp_path / name, **options)
        return tmp_path / name

    return photo


@pytest.fixture
def video(tmp_path):
    """Save a 128x64 video whose frame n has a white bar at columns 4n to 4n+3, in its top half."""

    def video(name, codec="libx264", ticks=range(30), rotation=0, aspect=None):
        with av.open(str(tmp_path / name), "w") as container:
            stream = container.add_stream(codec, rate=25, width=128, height=64)
            stream.codec_context.max_b_frames = 2
            stream.thread_count = 1
            if rotation:
                stream.set_display_rotation(rotation)
            if aspect:
                stream.codec_context.sample_aspect_ratio = aspect
            for number, tick in enumerate(ticks):
                pixels = np.zeros((64, 128), np.uint8)
                pixels[:32, 4 * number : 4 * number + 4] = 255
                frame = av.VideoFrame.from_ndarray(pixels, "gray")
                frame.pts, frame.time_base = tick, Fraction(1, 25)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return tmp_path / name

    return video


@pytest.fixture
def bar():
    """Read a frame's number from its bar."""
    return lambda picture: np.asarray(picture.convert("L")).sum(axis=0).argmax() // 4
