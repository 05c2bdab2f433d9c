"""The vision engines by name. `engine.py` says what an engine is, and knows none of them."""

from collections.abc import Mapping
from pathlib import Path

from cyborg.stimuli.images import read_rgb, target_photos
from cyborg.util.errors import Fault, InputError
from cyborg.vision.engine import Engine, TargetFaceError
from cyborg.vision.plugin import CheckedEngine, vision_plugin

# Each engine's threshold on photographs, until trials have given a better one.
OWN_THRESHOLDS = {"paper": 0.526, "default": 0.37, "sface": 0.637}
ENGINES = tuple(OWN_THRESHOLDS)


def create_engine(name: str, weights: Path | None = None) -> Engine:
    """Return an engine, warmed and on one thread. `weights` is a folder with its models."""
    if name not in ENGINES:
        return CheckedEngine(name, weights)
    if name == "sface":
        from cyborg.vision.sface.pipeline import SFaceEngine, SFacePipeline

        return SFaceEngine(SFacePipeline(weights))
    from cyborg.vision.dlib_models.weights import weights_folder

    if name == "paper":
        from cyborg.vision.paper import PaperEngine

        return PaperEngine(weights_folder(weights))
    from cyborg.vision.default import DefaultEngine
    from cyborg.vision.face_pipeline import FacePipeline

    return DefaultEngine(FacePipeline(weights_folder(weights)))


def own_threshold(name: str) -> float:
    """Return the distance at which an engine's vote turns until one is learnt."""
    return OWN_THRESHOLDS.get(name) or vision_plugin(name).threshold


def learn_targets(engine: Engine, targets: Mapping[str, Path]) -> None:
    """Teach the engine each target's photos under its key, or name every one that will not do."""
    faults: list[Fault] = []
    for key, photo in targets.items():
        for path in target_photos(photo):
            try:
                engine.learn_target(key, read_rgb(path))
            except TargetFaceError as error:
                faults.append(Fault(str(error), path))
            except InputError as error:
                faults += [Fault(fault.message, path) for fault in error.faults]
    if faults:
        raise InputError(*faults)
