"""Writes BrainVision files a few seconds at a time, with every sample bit for bit.

MNE-BIDS's own conversion holds a recording in memory several times over, and rescales it.
"""

from collections.abc import Callable
from pathlib import Path

from cyborg.analysis.continuous.events import CODES, DEAD, EDGE, GAP
from cyborg.analysis.continuous.person import PersonEeg

BLOCK_SAMPLES = 20_000


def write_brainvision(eeg: PersonEeg, header: Path, advance: Callable[[], None]) -> None:
    """Write a person's samples, markers and header. `advance` tells of progress."""
    data, markers = header.with_suffix(".eeg"), header.with_suffix(".vmrk")
    with data.open("xb") as file:
        for begin in range(0, len(eeg.samples), BLOCK_SAMPLES):
            file.write(eeg.read(begin, min(begin + BLOCK_SAMPLES, len(eeg.samples))).data)
    advance()
    common = [f"; {eeg.data} data", "[Common Infos]", "Codepage=UTF-8", f"DataFile={data.name}"]
    scale = f"{eeg.montage.microvolts:.9g},\N{MICRO SIGN}V"
    _write(
        header,
        "Brain Vision Data Exchange Header File Version 1.0",
        *common,
        f"MarkerFile={markers.name}",
        "DataFormat=BINARY",
        "DataOrientation=MULTIPLEXED",
        f"NumberOfChannels={len(eeg.channels)}",
        f"SamplingInterval={1e6 / eeg.montage.rate_hz!r}",
        "[Binary Infos]",
        "BinaryFormat=IEEE_FLOAT_32",
        "[Channel Infos]",
        *(
            f"Ch{number}={channel.name},,{scale if channel.is_voltage else '1,n/a'}"
            for number, channel in enumerate(eeg.channels, start=1)
        ),
        "[Comment]",
    )
    # "New Segment" is the format's own word for a gap. Its date may be left out.
    kinds = {kind: f"Stimulus,S{code:>3}" for kind, code in CODES.items()} | {EDGE: "New Segment,"}
    marks = [
        (kinds[event.kind], event.sample) for event in eeg.events if event.kind not in (GAP, DEAD)
    ]
    _write(
        markers,
        "Brain Vision Data Exchange Marker File, Version 1.0",
        *common,
        "[Marker Infos]",
        *(
            f"Mk{number}={kind},{sample + 1},1,0"
            for number, (kind, sample) in enumerate([(kinds[EDGE], 0), *marks], start=1)
        ),
    )


def _write(path: Path, *lines: str) -> None:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
