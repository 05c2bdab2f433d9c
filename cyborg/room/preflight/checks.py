"""What is checked before a session, each as a finding that says what to do."""

import math
from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np

from cyborg.decoding.health.quality import advise, check_scale, common_leads
from cyborg.decoding.health.recent_eeg import Pace, RecentEeg
from cyborg.experiment.pacing import frames_for
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import MICROVOLTS, Seat
from cyborg.record.messages.room import Check
from cyborg.record.messages.seat import Seated
from cyborg.util.errors import InputError

Level = Literal["ok", "warning", "failed", "pending"]
Finding = tuple[str, Level, str]

STREAM, ROLES, PC = "stream", "roles", "PC"  # the checks that the start treats in their own way
_WRONG_RATE, _ODD_RATE = 0.01, 0.001  # a crystal is good to a tenth of the second
_SURE = 5  # standard errors
_LOUD_MAINS_UV = 50
_SLOW_NETWORK_S = 0.01
_DISK_MARGIN = 1.25  # for the reading and the breaks


def as_checks(seat: str | None, findings: Iterator[Finding]) -> list[Check]:
    """Return findings as the messages that the session records."""
    return [Check(seat=seat, name=name, level=level, text=text) for name, level, text in findings]


def signal(recent: RecentEeg, bad: Collection[str] = ()) -> Iterator[Finding]:
    """Check a seat's latest EEG: its rate, unit, range, reference, channels and hum."""
    reading, montage = recent.reading(), recent.binding.montage
    yield _rate(recent.pace(), montage.rate_hz)
    if reading is None:
        yield "channels", "pending", "Waiting for samples."
        return
    try:
        scale = recent.binding.description.scale(montage.scalp[0]) / montage.microvolts
        factors = {unit: size * scale for unit, size in MICROVOLTS.items()}
        check_scale(reading.spreads_uv, factors, biosemi=montage.biosemi)
    except InputError as error:
        # Where nothing varies, nothing can be said of the unit.
        yield "units" if "microvolts" in str(error) else "channels", "failed", str(error)
        return
    yield "units", "ok", f"The channels vary by {np.median(reading.spreads_uv):.0f} microvolts."
    used = [row for row, name in enumerate(montage.names) if name not in bad]
    advice = advise((montage.names[row], reading.troubles[row]) for row in used)
    largest_mv = np.abs(reading.offsets_uv[used]).max(initial=0) / 1e3
    if largest_mv > 1.01 * montage.range_mv:
        text = f"Samples reach {largest_mv:.0f} mV, past the rig's range_mv of {montage.range_mv:g}"
        yield "range", "failed", f"{text}; set that as the amplifier's manual has it."
        return
    if not (montage.earlobes or recent.binding.description.reference):
        text = "Unknown. If it is on the scalp, the decoder learns more slowly; name it in the rig."
        yield "reference", "warning", text
    good = f"The {len(used)} in use are good, with offsets within {largest_mv:.0f} mV."
    yield "channels", "warning" if advice else "ok", " ".join(advice) or good
    hum_uv = float(np.median(reading.mains_uv))
    hum, loud = f"Hum of {hum_uv:.0f} microvolts at {reading.mains_hz} Hz", hum_uv > _LOUD_MAINS_UV
    remedy = f"; gel {common_leads(montage.biosemi)}, and move mains cables away" if loud else ""
    yield "mains", "warning" if loud else "ok", f"{hum}{remedy}."


def _rate(pace: Pace | None, nominal_hz: float) -> Finding:
    if pace is None or _SURE * pace.error_hz > _WRONG_RATE * nominal_hz:
        return "rate", "pending", "Counting samples."
    off = (abs(pace.rate_hz - nominal_hz) - _SURE * pace.error_hz) / nominal_hz
    text = f"{pace.rate_hz:.2f} Hz measured (give or take {2 * pace.error_hz:.2f})"
    if off <= _ODD_RATE:
        return "rate", "ok", f"{text}."
    remedy = (
        f"where it claims {nominal_hz:g}; check the rate in the amplifier's app, and its PC's load"
    )
    return "rate", "failed" if off > _WRONG_RATE else "warning", f"{text}, {remedy}."


def clock(name: str, offset_s: float, round_trip_s: float) -> Finding:
    """Check how well another PC's clock is known."""
    text = f"Offset {offset_s:+.4f} s, which is corrected; round trip {round_trip_s * 1e3:.1f} ms"
    if round_trip_s > _SLOW_NETWORK_S:
        return name, "warning", f"{text}. That is slow; use a cable and a switch of your own."
    return name, "ok", f"{text}."


def screen(protocol: Protocol, seat: Seat, found: Seated) -> Iterator[Finding]:
    """Check a seat's refresh rate, the size of its scenes, and its scaling."""
    if found.screen_px is None or found.scene_px is None:
        yield "display", "ok", "Simulated, without a window."
        return
    if rate_hz := found.refresh_hz:
        scenes = (
            s for _, variant in protocol.variants() for s in variant.timeline().scenes.values()
        )
        counts = sorted(
            {frames_for(scene.ms, rate_hz) for scene in scenes if scene.ms and not scene.ms_column}
        )
        stands = "; or ".join(f"{n} frames, {1e3 * n / rate_hz:.1f} ms" for n in counts)
        yield "refresh", "ok", f"{rate_hz:.1f} Hz: a scene stands {stands or 'as its trial says'}."
    else:
        yield (
            "refresh",
            "warning",
            "The refresh rate is not measured: scenes are paced by the clock.",
        )
    cm_per_px, distance_cm = seat.monitor.width_cm / found.screen_px[0], seat.monitor.distance_cm
    width, height = (
        math.degrees(2 * math.atan(px * cm_per_px / 2 / distance_cm)) for px in found.scene_px
    )
    text = (
        f"{width:.1f} x {height:.1f} degrees from {distance_cm:g} cm: {found.scene_px[0]} of the "
        f"screen's {found.screen_px[0]} pixels across, which a ruler should find "
        f"{found.scene_px[0] * cm_per_px:.1f} cm wide."
    )
    yield "scene", "ok", text
    if found.scaling != 1:
        text = (
            f"Display scaling is at {found.scaling:.0%}, the likely cause of a blurred scene, a "
            "wrong size or late frames; set it to 100% in the system's display settings."
        )
        yield "scaling", "warning", text


def disk(free_bytes: float, needed_bytes: float) -> Finding:
    """Check that the session will fit on the disk."""
    text = f"{free_bytes / 1e9:.1f} GB free, and the session needs {needed_bytes / 1e9:.1f} GB"
    if free_bytes < needed_bytes:
        return "disk", "failed", f"{text}; make room, or choose another --out."
    if free_bytes < _DISK_MARGIN * needed_bytes:
        return "disk", "warning", f"{text} without its breaks; make more room."
    return "disk", "ok", f"{text}."
