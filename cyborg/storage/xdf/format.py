"""The parts of XDF 1.0 that cyborg writes, and its checksum stream."""

from dataclasses import dataclass

import numpy as np

MAGIC = b"XDF:"
FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY, STREAM_FOOTER = range(1, 7)
BOUNDARY_MARK = bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4")
STAMP_BYTES = 8
FIRST_STAMP = 10  # bytes into a chunk of samples: its stream, their count and the stamp's size

# 2 has no scaling factors, places or reference, and 1 no plain markers or channel types either.
VERSION = 3
# Each of this stream's samples is the SHA-256 of the file up to its own chunk. It comes with
# each sync. The last says that it is, and only its stream's footer follows.
CHECKSUM_STREAM, LAST_CHECKSUM = 1, b'"last": true'
EEG_FORMAT = b">float32</channel_format>"  # no other stream has it
FURTHER = "cyborg_further"  # in the header of a stream that was only recorded
PLAIN = "cyborg_plain"  # in the header of the markers that are for other programs


@dataclass(frozen=True)
class Integrity:
    """What a recording's checksums say of it."""

    altered: str | None
    """Set where the bytes are not those that were written."""
    unfinished: str | None
    """Set where the file stops early."""


def sample_type(channels: int, value_bytes: int = 4) -> np.dtype:
    """Return the layout of a sample of floats that carries its own stamp."""
    values = ("values", f"<f{value_bytes}", (channels,))
    return np.dtype([("stamp_bytes", "u1"), ("stamp", "<f8"), values])
