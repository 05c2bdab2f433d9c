"""A session's folder: what is in it, how it is made, and how it is opened again."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cyborg.errors import refusal
from cyborg.protocol.loading import dump, load
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Rig, Seat
from cyborg.protocol.schedule import Schedule
from cyborg.protocol.section import CODE_PATTERN

DataKind = Literal["real", "rehearsal", "simulated"]
Status = Literal["running", "complete", "aborted"]
_INFO, _SCHEDULE = "session.json", "schedule.json"
_SCENES, _TARGETS = "stimuli/scenes", "stimuli/targets"
_INPUTS, PRIOR_FILE = "inputs", "prior.npz"
M = TypeVar("M", bound=BaseModel)


class Member(BaseModel):
    model_config = ConfigDict(frozen=True)

    participant: str = Field(pattern=CODE_PATTERN)
    seat: str
    simulated: bool
    window: bool


class SessionInfo(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    id: str
    status: Status = "running"
    data: DataKind
    clock: Literal["live", "virtual"]
    members: tuple[Member, ...]
    order_row: int
    protocol_seed: int
    simulation_seed: int
    started: str
    software: dict[str, str]
    replay_of: str | None = None

    @property
    def recording_id(self) -> str:
        """The id of the session in which these people sat, even if this is a replay of it."""
        return self.replay_of or self.id


@dataclass(frozen=True)
class SessionFolder:
    """All that a role needs to know. `rig` holds the seats in use, in the members' order."""

    path: Path
    info: SessionInfo
    protocol: Protocol
    rig: Rig
    rig_file: Path | None = None
    """The lab's own file, for messages about it. Known only to the command that read it."""

    @classmethod
    def open(cls, path: Path) -> Self:
        if not (path / _INFO).is_file():
            raise refusal(f"this is not a session's folder: it has no {_INFO}", path)
        info = _read(SessionInfo, path / _INFO)
        return cls(path, info, load(Protocol, path / "protocol.yaml"), load(Rig, path / "rig.yaml"))

    def create(
        self, schedule: Schedule, images: Mapping[str, Path], inputs: Mapping[str, bytes]
    ) -> None:
        """Write the folder, with its own copy of images and inputs, so that it stands alone."""
        from cyborg.vision.engine import target_photos

        refuse_existing(self.path)
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / _INFO).open("x", encoding="utf-8") as file:
            file.write(self.info.model_dump_json(indent=2))
        (self.path / "protocol.yaml").write_text(dump(self.protocol), encoding="utf-8")
        (self.path / "rig.yaml").write_text(dump(self.rig), encoding="utf-8")
        (self.path / _SCHEDULE).write_text(schedule.model_dump_json(indent=1), encoding="utf-8")
        items = schedule.items.values()
        used = {_SCENES: {i.scene for i in items}, _TARGETS: {i.target for i in items}}
        for place, keys in used.items():
            (self.path / place).mkdir(parents=True)
            for key in keys:
                for photo in target_photos(images[key]) if place == _TARGETS else [images[key]]:
                    name = key + photo.name.removeprefix(images[key].stem)
                    shutil.copyfile(photo, self.path / place / name)
        for name, content in inputs.items():
            self.input(name).parent.mkdir(exist_ok=True)
            self.input(name).write_bytes(content)
        for member in self.info.members:
            self.recording(member.seat).parent.mkdir()

    def discard(self) -> None:
        """Remove a folder in which nobody has seen anything yet."""
        for entry in self.path.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        if self.path.resolve() != Path.cwd():
            self.path.rmdir()

    def set_status(self, status: Status) -> None:
        draft = self.path / f"{_INFO}.new"
        info = self.info.model_copy(update={"status": status})
        draft.write_text(info.model_dump_json(indent=2), encoding="utf-8")
        draft.replace(self.path / _INFO)

    @cached_property
    def schedule(self) -> Schedule:
        """The trials with their labels: not for the roles that judge a trial."""
        return _read(Schedule, self.path / _SCHEDULE)

    @cached_property
    def images(self) -> dict[str, Path]:
        """Each scene and target by its content hash."""
        return self._listing(_SCENES) | self.targets

    @cached_property
    def targets(self) -> dict[str, Path]:
        return self._listing(_TARGETS)

    def _listing(self, place: str) -> dict[str, Path]:
        """Only hashes count, since a file manager may leave files of its own."""
        files = (self.path / place).iterdir() if (self.path / place).is_dir() else ()
        return {file.stem: file for file in files if re.fullmatch("[0-9a-f]{16}", file.stem)}

    @cached_property
    def members(self) -> dict[str, Member]:
        """Each member by their seat's name."""
        return {member.seat: member for member in self.info.members}

    @property
    def eeg_seats(self) -> dict[str, Seat]:
        return {seat.name: seat for seat in self.rig.seats if seat.eeg}

    def recording(self, seat: str | None) -> Path:
        """Return the XDF file of the person at a seat, or the group's."""
        if seat is None:
            return self.path / "group.xdf"
        name = f"sub-{self.members[seat].participant}"
        return self.path / name / f"{name}.xdf"

    def input(self, name: str) -> Path:
        return self.path / _INPUTS / name

    @property
    def inputs(self) -> dict[str, bytes]:
        return {file.name: file.read_bytes() for file in (self.path / _INPUTS).glob("*")}

    def log(self, role: str) -> Path:
        return self.path / "logs" / f"{role}.log"


def votes_file(machine: str) -> str:
    return f"votes-{machine}.json"


def refuse_existing(path: Path) -> None:
    if (path / _INFO).exists():
        raise refusal("this holds a session, which is never overwritten; choose another", path)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise refusal("this exists and is not an empty folder; choose a new one", path)


def _read(model: type[M], file: Path) -> M:
    try:
        return model.model_validate_json(file.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("version",):
            message = f"it has format version {first['input']}; open it with a newer cyborg"
        else:
            message = f"it is damaged ({first['msg']}); restore it from a backup"
        raise refusal(message, file) from error
