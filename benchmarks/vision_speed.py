"""Time and memory of the engines, beside face_recognition on the same scenes."""

import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from vision_settings import PEER, Settings
from vision_table import print_header, print_row

from cyborg.arrays import Floats, Pixels
from cyborg.stimuli.images import read_rgb
from cyborg.stimuli.manifest import Scene, StimulusSet
from cyborg.util.errors import refusal
from cyborg.vision.catalogue import create_engine, learn_targets
from cyborg.vision.engine import Engine, Match
from cyborg.vision.offline import seeded_order
from cyborg.vision.voter import Voter


class Peer:
    """face_recognition with its default settings, as an engine."""

    def __init__(self) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                import face_recognition
        except (ImportError, SystemExit):
            raise refusal(
                f"{PEER} does not load; benchmarks/vision.md says how to install it"
            ) from None
        self._library = face_recognition
        self._targets: dict[str, Floats] = {}

    def learn_target(self, key: str, pixels: Pixels) -> None:
        self._targets[key] = self._encodings(pixels)[0]

    def match(self, pixels: Pixels, target: str, remember: bool = True) -> Match:
        faces = self._encodings(pixels)
        distances = self._library.face_distance(faces, self._targets[target])
        return Match(min(distances.tolist(), default=None), len(faces))

    def _encodings(self, pixels: Pixels) -> list[Floats]:
        return list(self._library.face_encodings(pixels, self._library.face_locations(pixels)))


def report(
    stimuli: StimulusSet, names: Sequence[str], peer: bool, repeats: int
) -> dict[Scene, float]:
    """Return the `peer`'s distances. Without it, speeds are against the first engine."""
    peaks_mb = {name: _peak_mb(stimuli, name) for name in names}
    engines: dict[str, Engine] = {PEER: Peer()} if peer else {}
    engines |= {name: create_engine(name) for name in names}
    base = PEER if peer else names[0]
    for engine in engines.values():
        learn_targets(engine, stimuli.targets)
    voters = {name: Voter(Settings("paper" if name == PEER else name)) for name in engines}
    times_ms: dict[str, list[Floats]] = {name: [] for name in engines}
    distances: dict[str, list[float | None]] = {name: [] for name in engines}

    def vote(name: str, trial: int, pixels: Pixels, scene: Scene) -> None:
        match = engines[name].match(pixels, scene.target_hash)
        distances[name].append(voters[name].vote(trial, match).distance)

    # The engines take turns on each scene, so that a busy moment slows them all.
    for trial, scene in enumerate(scenes := seeded_order(stimuli, seed=0)):
        pixels = read_rgb(scene.image)
        for name in engines:
            times_ms[name].append(_timed_ms(partial(vote, name, trial, pixels, scene)))
            voters[name].closed(trial, scene.present)

    print_header("Engine", "Mean", "p95", f"Speed over {base}", "By CPU time", "Peak memory")
    for name, times in times_ms.items():
        speed, cpu_speed = np.mean(times_ms[base], axis=0) / np.mean(times, axis=0)
        wall_ms = np.array(times)[:, 0]
        spans = (f"{ms:.0f} ms" for ms in (wall_ms.mean(), np.percentile(wall_ms, 95)))
        memory = f"{peaks_mb[name]:.0f} MB" if name in peaks_mb else ""
        print_row(name, *spans, f"{speed:.2f}x", f"{cpu_speed:.2f}x", memory)
    if peer and "paper" in names:
        ours, theirs = (np.array(distances[name], dtype=float) for name in ("paper", PEER))
        gap = np.abs(np.nan_to_num(ours) - np.nan_to_num(theirs)).max()
        print(f"\nThe paper engine's distances are within {gap:.1e} of {PEER}'s.")

    print_header("Scene", *engines)
    target = stimuli.scenes[0].target_hash
    for label, pixels in _large_scenes(stimuli).items():
        cells = []
        for engine in engines.values():
            work = partial(engine.match, pixels, target, remember=False)
            faces = work().faces
            wall_ms = np.median([_timed_ms(work)[0] for _ in range(repeats)])
            cells.append(f"{wall_ms:.0f} ms, {faces} faces")
        print_row(label, *cells)
    return dict(zip(scenes, np.array(distances[PEER], float).tolist(), strict=True)) if peer else {}


def _timed_ms(work: Callable[[], object]) -> Floats:
    """Return the time on the clock, and the processor's."""
    start = np.array([time.perf_counter(), time.process_time()])
    work()
    return 1000 * (np.array([time.perf_counter(), time.process_time()]) - start)


def _large_scenes(stimuli: StimulusSet) -> dict[str, Pixels]:
    """Return a scene enlarged to 4K, and 50 of the set's faces side by side."""
    learn_targets(finder := create_engine("paper"), stimuli.targets)
    crowd, faces = Image.new("RGB", (1000, 500)), 0
    for scene in stimuli.scenes:
        pixels = read_rgb(scene.image)
        for face in finder.match(pixels, scene.target_hash, remember=False).nearest_first:
            left, top, right, bottom = face.box_px
            rim = (right - left) / 3
            head = Image.fromarray(pixels).crop((left - rim, top - rim, right + rim, bottom + rim))
            crowd.paste(head.resize((100, 100)), (faces % 10 * 100, faces // 10 * 100))
            faces += 1
        if faces >= 50:
            break
    first = Image.fromarray(read_rgb(stimuli.scenes[0].image))
    wide = first.crop((0, 0, first.width, first.width * 9 // 16)).resize((3840, 2160))
    return {"4K (3840x2160)": np.array(wide), "50 faces (1000x500)": np.array(crowd)}


def _peak_mb(stimuli: StimulusSet, name: str) -> float:
    script = Path(__file__).with_name("vision_memory.py")
    return float(subprocess.check_output([sys.executable, script, stimuli.folder, name]))
