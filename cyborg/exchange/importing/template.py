"""What a recording holds, and a map for it to fill in."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from cyborg.exchange.importing.seats import boxes_of, eeg_streams
from cyborg.exchange.recordings.markers import Marker, marker_sources, undeclared_sources
from cyborg.exchange.recordings.summary import time_lines
from cyborg.exchange.recordings.track import RecordingFile
from cyborg.protocol.rig import MOST_SEATS
from cyborg.util.errors import InputError

_MOST_KINDS, _WIDEST, _FIRST = 40, 100, 12
_TRIALS = """\
# What this recording's markers mean. Fill in the lists that apply; `scene` and `response` must be.
# A marker is written as 11, as a range 11-20, or in quotes as "stim/*", where * is any text.
# Where a name or a number is wanted, {{}} stands in its place: "stim/{{}}.jpg", "rating {{}}".
# Of the target's presence, what was said, and right or wrong, give any two, or only the last.

version: 1
data: {data}  # real, pilot, rehearsal or simulated

trials:
  markers: {markers}
  scene: []           # sent as a scene appears
  start: []           # a trial's first marker, if some come before its scene
  target_present: []  # anywhere in the trial; often the scene's own code
  target_absent: []
  scene_name: []      # without names, nobody can be matched with another session's people
  target_name: []     # needed only if one scene is shown with several targets
  block: []           # sent as a block begins
  skip_first: 0       # scenes of practice
  skip_from: []       # or skip from this marker (or the start)
  skip_until: []      # until this one (or the next block)
  longest_response_ms: 10000
  # trigger_bits: 255    # of a trigger channel: 255 is inputs 1-8, 65280 is inputs 9-16
  # monitor_lag_ms: 0    # from the scene's marker to its light
  # table: trials.csv    # a row for each scene: image, and maybe present, block and others
  # stimuli: my-set      # a stimulus set with these scenes, so that the machine votes too

people:
"""
_PERSON = """\
  - response: []      # sent at the button press; the first after the scene counts
    said_present: []  # that marker or a later one
    said_absent: []
    right: []
    wrong: []
    rating: []
    rating_lowest:    # the ends of its scale
    rating_highest:
    # markers: NAME   # if this person's come from another stream; trigger_bits likewise
"""
_EEG = """\
      # channels: {Fp1: Ch1, Fp2: Ch2}  # site: label, where labels are no 10-20 names
      # earlobes: [EXG1, EXG2]  # found if usual; [] keeps the recording's reference
      # eyes: [EXG3, EXG4]      # else EOG channels, or Fp1 and Fp2
      # reference: FCz  # without earlobes: the site against which it was recorded
      # unit: microvolts
      # lag_ms: 0               # from a voltage to its sample's stamp
"""


def describe(recording: RecordingFile) -> tuple[list[str], str | None]:
    """Return the listing's lines, and if there are markers, a map that ends with the listing."""
    lines = ["Streams:"]
    for track in (track for track in recording.tracks if track.is_sampled):
        labels, span = track.description.labels, f"{track.times[0]:.1f} to {track.times[-1]:.1f} s"
        lines += [f"  {line}" for line in time_lines(track)]
        lines.append(f"    {len(labels)} channels, {span}: {' '.join(labels)}")
    counts, declared = {}, marker_sources(recording)
    names = [source.name for source in declared]
    for source in declared + undeclared_sources(recording):
        try:
            markers = source.read()
        except InputError as error:
            lines.append(str(error))
            continue
        if markers or source.name in names:
            counts[source.name] = len(markers)
            lines += [f"Markers in {source.name}: {len(markers)}", *_tally(markers)]
    lines += [f"Note: {each}" for each in (recording.loss, *recording.remarks) if each]
    lines = ["".join(c if c.isprintable() else "?" for c in line) for line in lines]
    if not any(counts.values()):
        return lines, None
    busiest = max(counts, key=lambda name: (counts[name] > 0 and name in names, counts[name]))
    text = _TRIALS.format(data=recording.data or "real", markers=json.dumps(busiest))
    text += "".join(list(_people(recording))[:MOST_SEATS]) or f"{_PERSON}    eeg: none\n"
    return lines, text + "\n" + "".join(f"# {line[: 10 * _WIDEST]}\n" for line in lines)


def _people(recording: RecordingFile) -> Iterator[str]:
    for track in eeg_streams(recording):
        for box in [f"      box: {box}\n" for box in boxes_of(track)] or [""]:
            yield f"{_PERSON}    eeg:\n      stream: {json.dumps(track.name)}\n{box}{_EEG}"


def _tally(markers: Sequence[Marker]) -> Iterator[str]:
    """Where there are many kinds, rare ones that differ only in their numbers count as one."""
    counts = Counter(marker.text for marker in markers)
    if len(counts) > _MOST_KINDS and not all(text.isdigit() for text in counts):
        rare = {text: re.sub(r"\d+", "*", text) for text, count in counts.items() if count < 3}
        counts = Counter(rare.get(marker.text, marker.text) for marker in markers)
    most = 256 if all(text.isdigit() for text in counts) else _MOST_KINDS
    for text, count in sorted(counts.most_common(most), key=lambda pair: pair[0].zfill(9)):
        yield f"  {count:>6} x {text[:_WIDEST]}"
    if len(counts) > most:
        yield f"  and {len(counts) - most} more kinds"
    if markers:
        yield "  The first:"
        yield from (f"  {m.time:>10.3f} s  {m.text[:_WIDEST]}" for m in markers[:_FIRST])
