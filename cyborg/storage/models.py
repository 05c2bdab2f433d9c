"""Models on disk: arrays in an .npz file with a JSON description, and never a pickle."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from pydantic import BaseModel

from cyborg.aggregation.bayes import Crowd
from cyborg.decoding.engines import MODELS, Earlier, Model
from cyborg.decoding.plugin import Arrays, PluginModel
from cyborg.decoding.ratings import RatingModel
from cyborg.protocol.engines import Decoder
from cyborg.util.errors import InputError, refusal
from cyborg.util.plugins import DECODER

VERSION = 3  # 2 has no reference, and 1 also an array of the default decoder's that nothing needs
LAB = ""  # in place of a participant's code: the model of everybody together
MOST_MB = 500
# A model fits only epochs that were cut with the same of these.
EPOCH_SETTINGS = (
    "engine", "highpass_hz", "lowpass_hz", "before_response_ms", "after_response_ms",
    "epoch_rate_hz", "lock", "after_scene_ms", "learns",
)  # fmt: skip
Cap = tuple[Sequence[str], tuple[str, ...]]
"""An epoch's rows, and its reference."""


class Description(BaseModel):
    """What a model's file says of how it was made."""

    data: str
    sessions: tuple[str, ...]
    decoder: Decoder
    sites: tuple[str, ...]
    """An epoch's rows, with "" for an eye channel."""
    decoded: tuple[str, ...]
    """Whose decoder the file holds, in order."""
    voters: tuple[str, ...] = ()
    """The people of the crowd, in order."""
    reference: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prior:
    """What earlier sessions have taught."""

    description: Description
    decoders: Mapping[str, Model]
    crowd: Crowd | None = None

    def decoder_for(self, code: str) -> Earlier | None:
        own = {name.lower(): model for name, model in self.decoders.items()}.get(code.lower())
        model = own or self.decoders.get(LAB)
        return Earlier(model, returning=own is not None) if model else None

    def crowd_for(self, codes: Sequence[str], target_share: float) -> Crowd:
        """A person who is new is taken to be like the average of those known."""
        if self.crowd is None:
            return Crowd(target_share)
        crowd, voters = self.crowd, [code.lower() for code in self.description.voters]
        rows = [voters.index(code.lower()) if code.lower() in voters else -1 for code in codes]

        def pick(values: np.ndarray, axis: int) -> Any:
            with_average = np.concatenate([values, values.mean(axis, keepdims=True)], axis)
            return with_average.take(rows, axis)

        records = replace(crowd.records, departures=pick(crowd.records.departures, 0))
        return Crowd(
            target_share, records, pick(crowd.centres, 1), pick(crowd.spreads, 1), crowd.cue_weights
        )


def encode(prior: Prior) -> bytes:
    """Return a prior as the bytes of its file."""
    arrays = {"format_version": VERSION, "description": prior.description.model_dump_json()}
    for number, code in enumerate(prior.description.decoded):
        arrays |= _flatten(f"decoder{number}", prior.decoders[code])
    arrays |= _flatten("crowd", prior.crowd) if prior.crowd else {}
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()


def load_prior(path: Path) -> Prior:
    """Read a prior's file, or refuse it with the cause."""
    if not path.is_file():
        raise refusal("there is no such model; `cyborg train` makes one", path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_MB * 1e6:
                raise refusal(f"the model is over {MOST_MB} MB", path)
        with np.load(path, allow_pickle=False) as arrays:
            if (version := arrays["format_version"].item()) not in range(1, VERSION + 1):
                message = (
                    f"the model has format version {version}, newer than this cyborg's {VERSION}"
                )
                raise refusal(f"{message}; train it again from its sessions", path)
            description = Description.model_validate_json(arrays["description"].item())
            kind = MODELS.get(description.decoder.engine, PluginModel)
            restore = _of_ratings if description.decoder.learns == "rating" else _restore
            decoders = {
                code: restore(kind, f"decoder{number}", arrays)
                for number, code in enumerate(description.decoded)
            }
            crowd = _restore(Crowd, "crowd", arrays) if description.voters else None
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and numpy raise many types for a damaged file
        raise refusal("this is not a model from `cyborg train`, or is damaged", path) from error
    return Prior(description, decoders, crowd)


def misfits(prior: Prior, settings: Decoder, seats: Mapping[str, Cap | None]) -> Iterator[str]:
    """Say why the prior's decoders cannot serve these seats. A cap may not be known yet."""
    made = prior.description
    if not seats or not prior.decoders:
        return
    for name in EPOCH_SETTINGS:
        if (old := getattr(made.decoder, name)) != (new := getattr(settings, name)):
            yield f"it was made with {name} {old}, not {new}; train it again with this protocol"
    model = next(iter(prior.decoders.values()))
    model = model.inner if isinstance(model, RatingModel) else model
    if isinstance(model, PluginModel) and model.engine in DECODER.installed():
        now = " ".join(DECODER.package(model.engine))
        if model.package != now:
            yield f"it was made with {model.package}, not {now}; train it again"
    for seat, (sites, reference) in ((seat, cap) for seat, cap in seats.items() if cap):
        if reference != made.reference:
            was = ", ".join(made.reference) or "the ears"
            yield f"it was made against {was}, and {seat} is not; train one with this reference"
        ours, theirs = ([site.lower() for site in each] for each in (sites, made.sites))
        if ours != theirs:
            odd = [
                s or "an eye channel"
                for s in (*sites, *made.sites)
                if (s.lower() in ours) != (s.lower() in theirs)
            ]
            differing = ", ".join(odd[:4]) if odd else "their order or the eye channels"
            yield (
                f"it was made for other channels than {seat}'s ({len(theirs)} against "
                f"{len(ours)}; they differ in {differing}); train one on sessions with this cap"
            )


def _flatten(prefix: str, value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return {f"{prefix}.{name}": array for name, array in value.items()}
    if not is_dataclass(value):
        return {prefix: value}
    parts = (_flatten(f"{prefix}.{f.name}", getattr(value, f.name)) for f in fields(value))
    return {name: array for part in parts for name, array in part.items()}


def _of_ratings(kind: Any, prefix: str, arrays: Any) -> RatingModel:
    return RatingModel(_restore(kind, f"{prefix}.inner", arrays), arrays[f"{prefix}.rates"])


def _restore(kind: Any, prefix: str, arrays: Any) -> Any:
    if kind == Arrays:
        names = (name for name in arrays if name.startswith(f"{prefix}."))
        return {name.removeprefix(f"{prefix}."): arrays[name] for name in names}
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return kind(arrays[prefix]) if kind in (float, str) else arrays[prefix]
    hints = get_type_hints(kind)
    return kind(
        **{name: _restore(hint, f"{prefix}.{name}", arrays) for name, hint in hints.items()}
    )
