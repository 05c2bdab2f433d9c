"""What was understood of a recording, in a few lines."""

from cyborg.decoding.preprocessing.labels import is_site
from cyborg.exchange.recordings.channels import Channels, listed
from cyborg.exchange.recordings.track import Track, TrackGap
from cyborg.util.words import counted

_MOST_GAPS = 4


def time_lines(track: Track) -> list[str]:
    """Return the lines that tell of a stream's rate and its gaps."""
    rate_hz, gaps = track.description.rate_hz, track.gaps
    rate = f"{rate_hz:g} Hz"
    if rate_hz != track.declared_hz:
        declared = f"{track.declared_hz:g} Hz" if track.declared_hz else "no rate"
        rate = f"a true rate of {rate}, though it declares {declared}"
    extent = f"{len(track.times) / rate_hz:.1f} s in {counted(len(gaps) + 1, 'segment')}"
    if not gaps:
        return [f"{track.name}: {extent} at {rate}; no gaps."]
    lost_s = sum(max(0.0, gap.lost_s or 0.0) for gap in gaps)
    each = [_gap(track, gap) for gap in gaps[:_MOST_GAPS]]
    each += [f"and {len(gaps) - _MOST_GAPS} more"] if len(gaps) > _MOST_GAPS else []
    in_all = f", {lost_s:.3f} s in all" if lost_s and len(gaps) > 1 else ""
    return [
        f"{track.name}: {extent} at {rate}.",
        f"{counted(len(gaps), 'gap')} (pauses or lost samples){in_all}: {', '.join(each)}.",
    ]


def _gap(track: Track, gap: TrackGap) -> str:
    at = f"at {track.times[gap.sample - 1] + 1 / track.description.rate_hz:.1f} s"
    if gap.lost_s is None:
        return f"one of unknown length {at}"
    return f"{gap.lost_s:.3f} s {at}" if gap.lost_s > 0 else f"{-gap.lost_s:.3f} s back {at}"


def channel_lines(channels: Channels, naming: str) -> list[str]:
    """`naming` says how the user can give the channels their sites."""
    montage, stream = channels.montage, channels.track.description
    placed = sum(map(is_site, channels.scalp.values()))
    reference, eyes = (
        ", ".join(stream.labels[n] for n in own) for own in (montage.earlobes, montage.eyes)
    )
    lines = [
        f"{len(channels.scalp)} EEG channels at {montage.rate_hz:g} Hz, {placed} at known sites; "
        f"reference {reference or stream.reference or 'as recorded'}; eyes {eyes or 'none'}"
    ]
    if 2 * placed < len(channels.scalp):
        lines.append(f"The decoder does better if it knows the sites: name them with {naming}.")
    if channels.guessed_unit:
        lines.append(f"The file names no unit of voltage; taken for {channels.guessed_unit}.")
    left_out = [listed(channels.track, channels.left_out)] if channels.left_out else []
    if others := channels.track.at_other_rates:
        left_out.append(f"{', '.join(others)}: at another rate")
    return lines + ([f"Left out - {'; '.join(left_out)}."] if left_out else [])
