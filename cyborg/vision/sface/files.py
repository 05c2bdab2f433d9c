"""The two published model files: where they are kept, how they are checked, and their download."""

from dataclasses import dataclass
from pathlib import Path

from cyborg.util.errors import Fault, InputError
from cyborg.util.hashing import file_hash
from cyborg.vision.cache import cache_folder

# The publisher keeps each model in two places. A revision keeps its files for good.
SOURCES = (
    "https://github.com/opencv/opencv_zoo/raw/966be4c/models/{project}",
    "https://huggingface.co/opencv/{project}/resolve/{revision}",
)


@dataclass(frozen=True)
class ModelFile:
    """`project` is the publisher's name for the model, and `revision` its commit on the hub."""

    project: str
    name: str
    size_bytes: int
    sha256: str
    revision: str

    def is_at(self, path: Path) -> bool:
        return path.stat().st_size == self.size_bytes and file_hash(path) == self.sha256


YUNET = ModelFile(
    "face_detection_yunet",
    "face_detection_yunet_2023mar_int8bq.onnx",
    122_489,
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
)
SFACE = ModelFile(
    "face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    10_667_852,
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
)
MODELS = (YUNET, SFACE)


def usual_folder() -> Path:
    """Return where the models are kept unless a machine's `weights` names another folder."""
    return cache_folder() / "models"


def checked_folder(weights: Path | None = None) -> Path:
    """Return the folder that holds both models as published, or name each file that is not."""
    folder = weights or usual_folder()
    command = "cyborg models fetch" + (f' --out "{weights}"' if weights else "")
    remedy = f"run `{command}`, or copy it from a PC that has it"
    faults = []
    for model in MODELS:
        if not (path := folder / model.name).is_file():
            faults.append(Fault(f"this model of the sface engine is missing; {remedy}", path))
        elif not model.is_at(path):
            faults.append(
                Fault(f"this is not the model of that name, or it is damaged; {remedy}", path)
            )
    if faults:
        raise InputError(*faults)
    return folder


def fetch_model(model: ModelFile, folder: Path, mirror: str | None = None) -> None:
    """Download a model that the folder lacks: from the mirror, or else from its publisher."""
    from cyborg.util.files.download import download

    published = [
        source.format(project=model.project, revision=model.revision) for source in SOURCES
    ]
    faults: list[Fault] = []
    for url in published if mirror is None else [mirror]:
        try:
            return download(url, model.sha256, folder / model.name)
        except InputError as error:
            faults += error.faults
    raise InputError(*faults)
