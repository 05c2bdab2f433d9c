"""Loads the face models, and lets their engines look at drawn scenes."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from cyborg.protocol.protocol import Protocol
from cyborg.room.doctor.findings import DoctorRun, Figures, Finding, Result, in_ms
from cyborg.stimuli.drawn import draw_set
from cyborg.stimuli.images import read_rgb
from cyborg.stimuli.manifest import StimulusSet
from cyborg.util.errors import InputError
from cyborg.vision.catalogue import create_engine, learn_targets
from cyborg.vision.sface.files import checked_folder, usual_folder

_SCENES = 4


def probe(doctor_run: DoctorRun) -> Iterator[Result]:
    """Try the installed face models, and sface's if they have been fetched."""
    with tempfile.TemporaryDirectory(prefix="cyborg-") as scratch:
        stimuli = draw_set(Path(scratch, "set"), blocks=1, scenes_per_block=_SCENES, seed=0)
        yield from _look("default", stimuli, "models", "The face models")
        yield from try_sface(stimuli)


def try_sface(stimuli: StimulusSet) -> Iterator[Result]:
    """Try the sface engine, or say why it was not tried."""
    try:
        checked_folder()
    except InputError:
        if any(usual_folder().glob("*.onnx")):
            text = "A model of the sface engine is missing or damaged; run `cyborg models fetch`."
            yield Finding(name="sface", level="failed", text=text)
        else:
            text = "The models of the sface engine are not here; `cyborg models fetch` gets them."
            yield Finding(name="sface", level="untried", text=text)
        return
    yield from _look("sface", stimuli, "sface", "The models of the sface engine", "sface_")


def _look(
    engine_name: str, stimuli: StimulusSet, name: str, subject: str, prefix: str = ""
) -> Iterator[Result]:
    """`name` and `subject` are the finding's, and `prefix` goes before each figure's name."""
    began = time.perf_counter()
    engine = create_engine(engine_name)
    yield Figures(values={f"{prefix}load_s": round(time.perf_counter() - began, 2)})
    times, matches = [], []
    learn_targets(engine, stimuli.targets)
    for scene in stimuli.scenes:
        pixels, began = read_rgb(scene.image), time.perf_counter()
        matches.append(engine.match(pixels, scene.target_hash))
        times.append(time.perf_counter() - began)
    yield Figures(
        values={
            f"{prefix}scenes_ms": in_ms(times),
            f"{prefix}faces": [match.faces for match in matches],
            f"{prefix}distances": [match.distance for match in matches],
        }
    )
    slowest_ms, deadline_ms = 1e3 * max(times), Protocol().fusion.machine_deadline_ms
    text = f"{subject} load, and take up to {slowest_ms:.0f} ms for a scene"
    if not all(match.faces for match in matches):
        text = f"{subject} load, but miss the faces of a drawn scene; install cyborg again."
        yield Finding(name=name, level="failed", text=text)
    elif slowest_ms > deadline_ms / 2:
        remedy = f"a vote is due in {deadline_ms:g} ms, so raise fusion.machine_deadline_ms"
        yield Finding(name=name, level="warning", text=f"{text}; {remedy}.")
    else:
        yield Finding(name=name, level="ok", text=f"{text}.")
