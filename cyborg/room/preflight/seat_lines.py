"""A seat's `eeg` for a rig, as far as its stream shows it. Comments ask for the rest."""

import json
import re
from collections.abc import Iterator, Sequence

import numpy as np

from cyborg.arrays import Floats
from cyborg.decoding.health.quality import is_eeg_scale, likely_unit
from cyborg.decoding.preprocessing.binding import IN_BOX
from cyborg.decoding.preprocessing.labels import TRIGGER, is_eye, is_site, purpose_of, scalp_sites
from cyborg.protocol.rig import BIOSEMI_RANGE_MV, FEWEST_SITES, MICROVOLTS
from cyborg.record.messages.eeg import Chunk, StreamDescription

_EARLOBES = ("EX1", "EX2"), ("A1", "A2"), ("M1", "M2")


def seat_lines(stream: StreamDescription, heard: Sequence[Chunk], shares_name: bool) -> list[str]:
    """`heard` are some seconds of its samples, or none if none came."""
    lines = [f"stream: {_quoted(stream.name)}", f"rate_hz: {stream.rate_hz:g}"]
    if shares_name:
        lines.append(f"source_id: {_quoted(stream.source_id)}")
    boxed = [IN_BOX.fullmatch(label) for label in stream.labels]
    if boxes := sorted({match[2] for match in boxed if match}):
        lines.append(f"box: {boxes[0]}  # each seat has one of {', '.join(boxes)}")
    columns = {
        match[1] if match else stream.labels[column]: column
        for column, match in enumerate(boxed)
        if not match or match[2] == boxes[0]
    }
    sites = dict(scalp_sites(list(columns)))
    plain = [label for label in columns if not purpose_of(label)]
    electrodes = [columns[label] for label in (sites.values() if _is_cap(sites) else plain)]
    samples = np.empty((0, len(stream.labels)))
    if heard:
        samples = np.nan_to_num(np.concatenate([chunk.samples for chunk in heard]).astype(float))
        samples *= stream.scales or 1
    flat = [s for s, label in sites.items() if heard and not samples[:, columns[label]].any()]
    lines += _cap(list(columns), sites, stream.reference or (flat[0] if len(flat) == 1 else ""))
    lines += _scale(samples[:, electrodes])
    if triggers := [label for label in columns if purpose_of(label) == TRIGGER]:
        lines.append(f"trigger: {_quoted(triggers[0])}")
    return ["eeg:", *(f"  {line}" for line in lines)]


def _is_cap(sites: dict[str, str]) -> bool:
    return len(sites) >= FEWEST_SITES


def _cap(labels: list[str], sites: dict[str, str], reference: str) -> Iterator[str]:
    if _is_cap(sites):
        wired = sites.get("Fp1") == "A1"  # as a BioSemi names it
        yield f"cap: biosemi{len(sites)}" if wired else f"cap: labelled  # {len(sites)} sites"
    else:
        yield "cap: custom"
        span = f"{_quoted(labels[0])} to {_quoted(labels[-1])}"
        yield f"channels: {{}}  # FILL IN as site: label. Its labels, {span}, name no sites."
    # Beside an A3, A1 and A2 are wires of a cap.
    pairs = (pair for pair in _EARLOBES if pair[0] != "A1" or "A3" not in labels)
    earlobes = next((pair for pair in pairs if set(pair) <= set(labels)), ())
    yield f"earlobes: [{', '.join(earlobes)}]"
    if is_site(reference):
        yield f"reference: {reference}"
    elif not earlobes:
        yield "reference:  # FILL IN the reference electrode's site, such as FCz, or M1 (a mastoid)"
    if eyes := list(filter(is_eye, labels)):
        yield f"eyes: [{', '.join(map(_quoted, eyes))}]"
    elif not {"Fp1", "Fp2"} <= sites.keys():
        yield "eyes: none" if _is_cap(sites) else "eyes: none  # delete this if it has Fp1 and Fp2"


def _scale(samples: Floats) -> Iterator[str]:
    """`samples` are (samples, electrodes)."""
    spreads = samples.std(axis=0) if len(samples) else np.empty(0)
    if not len(spreads := spreads[spreads > 0]):
        yield "# No live samples came, so the unit and the range are unchecked."
        return
    unit = "microvolts" if is_eeg_scale(spreads) else likely_unit(float(np.median(spreads)))
    yield f"unit: {unit}  # its channels vary by {np.median(spreads) * MICROVOLTS[unit]:.0f} uV"
    reach_mv = np.abs(np.median(samples, axis=0)).max() * MICROVOLTS[unit] / 1e3
    if reach_mv > 1.01 * BIOSEMI_RANGE_MV:
        yield f"range_mv:  # FILL IN from the amplifier's manual. Samples reach {reach_mv:.0f} mV."


def _quoted(text: str) -> str:
    """Return text that YAML reads back as it is."""
    is_plain = re.fullmatch(r"[A-Za-z][\w-]{5,}|[A-Za-z]+\d\w*", text, re.ASCII)
    return text if is_plain else json.dumps(text)
