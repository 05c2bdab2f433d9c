"""Head maps, traces and scenes, as markup that is cheap to make and to show."""

import base64
import io
import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from markupsafe import Markup, escape

from cyborg.arrays import Floats
from cyborg.decoding.health.quality import ADVICE, high_offset_uv
from cyborg.decoding.physiology import places
from cyborg.room.console.caps import Cap
from cyborg.stimuli.images import read_picture
from cyborg.util.errors import InputError

MEASURES = {"offset": (40, "mV"), "noise": (20, "µV"), "mains": (20, "µV")}
"""The value from which an electrode is darkest, and its unit."""
LETTERS = dict(zip(ADVICE, "?RSUFHN", strict=True))
TRACE_S, TRACE_UV = 3, 100
_TRACE_HZ = 100
_SHADES = 5
_CENTRE_M = (0.0, -0.02, 0.0)
_EAR_SITE = "T8"
_SCENE_PX = 640
_HEAD = '<path class="head" d="M-12-99L0-113L12-99"/><circle class="head" r="100"/>'


def act(*words: object) -> Markup:
    """Return the attribute that makes a click on an element call the page's action."""
    return Markup(' data-act="{}"').format(json.dumps(words))


@cache
def _layout(names: tuple[str, ...], scalp: int) -> tuple[Floats, float]:
    """Return (channels, 2) as seen from above, nose up, and the dots' radius.

    What has no place on the scalp stands in rows below the head.
    """
    right, front, up = (places([*names[:scalp], _EAR_SITE]) - _CENTRE_M).T
    down = np.arctan2(np.hypot(right, front), up)
    reach = 88 * down / down[-1]
    reach = np.minimum(reach, 106) / np.maximum(np.hypot(right, front), 1e-9)
    spots = np.full((len(names), 2), np.nan)
    spots[:scalp] = np.stack([right * reach, -front * reach], axis=1)[:-1]
    loose = np.flatnonzero(np.isnan(spots[:, 0]))
    if len(loose) <= 4:
        spots[loose] = np.array([(-98, 100), (98, 100), (-98, -96), (98, -96)])[: len(loose)]
    else:
        row, column = np.divmod(np.arange(len(loose)), 10)
        top = -99 if len(loose) == len(names) else 130
        spots[loose] = np.stack([22 * column - 99, 22 * row + top], axis=1)
    size = min(11, 72 / np.sqrt(max(1, len(names) - len(loose))))
    for _ in range(30):  # the outer rows crowd each other, and are nudged apart
        away = spots[:, None] - spots
        apart = np.maximum(np.linalg.norm(away, axis=2, keepdims=True), 1e-9)
        spots += (away / apart * np.maximum(2 * size + 1 - apart, 0)).sum(axis=1) / 3
    return spots, float(size)


def head_map(seat: str, cap: Cap, bad: Collection[str], measure: str, large: bool) -> Markup:
    """Darker is worse. Trouble has a shape and a letter too, so that no colour must be told."""
    key = (tuple(bad), measure, large)
    if key not in cap.drawn:
        cap.drawn[key] = _head_map(seat, cap, bad, measure, large)
    return Markup(cap.drawn[key])


def _head_map(seat: str, cap: Cap, bad: Collection[str], measure: str, large: bool) -> str:
    spots, size = _layout(cap.names, len(cap.recent.binding.montage.scalp))
    reading, (full, unit), parts = cap.reading, MEASURES[measure], []
    values = np.zeros(len(spots))
    if measure == "offset":
        full = round(0.8e-3 * high_offset_uv(cap.recent.binding.montage))
    if reading:
        by_name = {"noise": reading.noise_uv, "mains": reading.mains_uv}
        values = by_name.get(measure, reading.offsets_uv / 1e3)
    shades = np.minimum(np.abs(values) / full * (_SHADES - 1), _SHADES - 1).astype(int).tolist()
    numbers = [str(round(value)) if reading else "" for value in values.tolist()]
    for row, (name, (x, y)) in enumerate(zip(cap.names, spots.tolist(), strict=True)):
        trouble = reading.troubles[row] if reading else ""
        kind = "bad" if name in bad else "trouble" if trouble else f"s{shades[row]}"
        kind = kind if reading or name in bad else "unread"
        letter = "&#215;" if kind == "bad" else LETTERS.get(trouble, "")
        inside = f'<circle r="{size:.1f}"/>'
        if kind == "trouble":
            side = f"{2 * size:.1f}"
            inside = f'<rect x="-{size:.1f}" y="-{size:.1f}" width="{side}" height="{side}"/>'
        click = ""
        if large:
            told = f"{numbers[row]} {unit} {trouble}" if reading else ""
            inside += f"<title>{escape(name)} ({escape(cap.labels[row])}) {told}</title>"
            inside += f'<text y="-3">{escape(name)}</text>'
            inside += f'<text y="4">{letter or numbers[row]}</text>'
            click = f'{act("mark", seat, name)} role="button" tabindex="0"'
            click += f' aria-pressed="{str(name in bad).lower()}"'
        elif letter:
            inside += f"<text>{letter}</text>"
        parts.append(
            f'<g class="{kind}" transform="translate({x:.0f} {y:.0f})"{click}>{inside}</g>'
        )
    box = f"-116 -116 232 {max(116, spots[:, 1].max() + 12) + 116:.0f}"
    classes = "map large" if large else "map"
    return f'<svg class="{classes}" viewBox="{box}">{_HEAD}{"".join(parts)}</svg>'


def traces(seat: str, cap: Cap, bad: Collection[str]) -> Markup:
    """Return a row for each channel, against the median of all, clipped at TRACE_UV."""
    rate_hz, data = cap.recent.binding.montage.rate_hz, cap.recent.last(TRACE_S)
    step = max(1, round(rate_hz / _TRACE_HZ))
    points = data.shape[1] // step
    if cap.reading is None or points < 2:
        return Markup()
    data[~np.isfinite(data)] = 0
    data = data[:, -points * step :].reshape(len(data), points, step).mean(axis=2)
    data -= data.mean(axis=1, keepdims=True)
    still = ~data.any(axis=1)  # or the reference would draw a living trace for a dead channel
    data -= np.median(data, axis=0)
    data[still] = 0
    heights = np.clip(-data, -TRACE_UV, TRACE_UV).round().astype(int).tolist()
    line = " ".join(f"{x},%d" for x in range(points))
    box = f"0 {-TRACE_UV // 2} {TRACE_S * rate_hz / step:.0f} {TRACE_UV}"
    rows = []
    for name, trouble, ys in zip(cap.names, cap.reading.troubles, heights, strict=True):
        kind = "bad" if name in bad else "trouble" if trouble else ""
        rows.append(
            f'<div class="trace {kind}" role="button"{act("mark", seat, name)}>'
            f"<b>{escape(name)}</b><i>{'&#215;' if name in bad else LETTERS.get(trouble, '')}</i>"
            f'<svg viewBox="{box}" preserveAspectRatio="none">'
            f'<polyline points="{line % tuple(ys)}"/></svg></div>'
        )
    return Markup("".join(rows))


@dataclass(frozen=True)
class Picture:
    """The size is the original's, to which a machine's box refers."""

    uri: str
    width_px: int
    height_px: int


@lru_cache(8)
def picture(path: Path | None) -> Picture | None:
    """Return the pixels that the machine saw, in a format that every browser shows."""
    try:
        image = read_picture(path) if path else None
    except InputError:
        image = None
    if image is None:
        return None
    size, file = image.size, io.BytesIO()
    image.reduce(-(-max(size) // _SCENE_PX)).save(file, "JPEG", quality=85)
    return Picture(f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}", *size)
