"""A session's folder: what is in it, how it is made, and how it is opened again."""

import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Final, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cyborg.protocol.loading import dump, load
from cyborg.protocol.protocol import AS_IN_FORMAT_1, Protocol
from cyborg.protocol.rig import Rig, Seat
from cyborg.protocol.schedule import Schedule
from cyborg.protocol.section import CODE_PATTERN
from cyborg.record.messages import roles
from cyborg.storage import uses
from cyborg.storage.engine_versions import (
    EngineHistory,
    EngineVersions,
    current_versions,
    engines_of,
    first_versions,
)
from cyborg.storage.xdf.format import Integrity
from cyborg.util.errors import refusal
from cyborg.util.files.drafts import check_vacant, write_whole
from cyborg.util.files.private import secure

DataKind = Literal["real", "pilot", "rehearsal", "simulated"]
Status = Literal["running", "complete", "aborted"]
FORMAT: Final = 3
INFO_FILE, _SCHEDULE = "session.json", "schedule.json"
_SCENES, _TARGETS = "stimuli/scenes", "stimuli/targets"
_INPUTS, _LOGS = "inputs", "logs"
PRIOR_FILE = "prior.npz"
M = TypeVar("M", bound=BaseModel)


class Member(BaseModel):
    """A person in a session, and their seat."""

    model_config = ConfigDict(frozen=True)

    participant: str = Field(pattern=CODE_PATTERN)
    seat: str
    simulated: bool
    window: bool


class SessionInfo(BaseModel):
    """What session.json holds."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1, 2, 3] = FORMAT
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
    engines: tuple[EngineVersions, ...] = ()
    """Empty in format 1, whose engines all had version 1."""
    replay_of: str | None = None
    imported: bool = False
    """Other software ran the trials, so the protocol says nothing true of what people saw."""
    placeholders: bool = False
    """Its images only stand for the scenes' names, and are nothing to look at."""
    teammates: tuple[Member, ...] = ()
    """People of earlier sessions, whose recorded answers join the group."""
    reason: str | None = None
    """Why it differs from the study's earlier sessions, and in what."""
    differences: tuple[str, ...] = ()
    study_file: str | None = None
    """The study's register, relative to this folder."""
    resumed: tuple[str, ...] = ()
    clock_shift_s: float = 0.0
    """From LSL's clock to the session's, which goes on across a reboot."""
    withdrawn: int = 0
    """How many people have been erased. With any, the decisions cannot be verified."""
    withdrawing: str | None = None
    prior_erased: bool = False
    damaged: dict[str, Integrity] = {}
    """By file name: what was wrong with a recording before a withdrawal wrote it anew."""

    @property
    def apart(self) -> bool:
        """Whether its amplifiers are stand-ins, which must not be mistaken for real ones."""
        return self.data == "simulated" or self.replay_of is not None

    @property
    def for_real(self) -> bool:
        """Whether it needs true monitors, amplifiers and people."""
        return self.data in ("real", "pilot")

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
    def open(cls, path: Path, withdrawing: bool = False) -> Self:
        if not (path / INFO_FILE).is_file():
            raise refusal(f"this is not a session's folder: it has no {INFO_FILE}", path)
        info = _read(SessionInfo, path / INFO_FILE)
        if info.withdrawing and not withdrawing:
            code = info.withdrawing
            raise refusal(f"the withdrawal of {code} was cut short; run it again", path)
        protocol = load(Protocol, path / "protocol.yaml")
        # Only format 1 leaves these unstated. session.json cannot tell, since a resume renews it.
        for name, then in AS_IN_FORMAT_1.items():
            if (section := getattr(protocol, name)).model_fields_set.isdisjoint(then):
                protocol = protocol.changed(**{name: section.changed(**then)})
        return cls(path, info, protocol, load(Rig, path / "rig.yaml"))

    def create(
        self, schedule: Schedule, images: Mapping[str, Path], inputs: Mapping[str, bytes]
    ) -> None:
        """Write the folder, with its own copy of images and inputs, so that it stands alone."""
        from cyborg.stimuli.images import target_photos

        refuse_existing(self.path)
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / INFO_FILE).open("x", encoding="utf-8", newline="\n") as file:
            file.write(self.info.model_dump_json(indent=2))
        (self.path / "protocol.yaml").write_bytes(dump(self.protocol).encode())
        (self.path / "rig.yaml").write_bytes(dump(self.rig).encode())
        (self.path / _SCHEDULE).write_bytes(schedule.model_dump_json(indent=1).encode())
        items = schedule.items.values()
        scenes = {key for item in items for key in item.scenes}
        shown = (key for _, variant in self.protocol.variants() for key in variant.texts.pictures)
        scenes |= images.keys() & shown  # an imported session has no instructions to show
        used = {_SCENES: scenes, _TARGETS: {item.target for item in items}}
        for place, keys in used.items():
            (self.path / place).mkdir(parents=True)
            for key in filter(None, keys):
                for photo in target_photos(images[key]) if place == _TARGETS else [images[key]]:
                    name = key + photo.name.removeprefix(images[key].stem)
                    shutil.copyfile(photo, self.path / place / name)
        for name, content in inputs.items():
            self.input(name).parent.mkdir(exist_ok=True)
            self.input(name).write_bytes(content)
        for seat in self.voters:
            self.recording(seat).parent.mkdir(exist_ok=True)
        secure(self.path)

    def discard(self) -> None:
        """Remove a session in which nobody has seen anything yet. Files that are not cyborg's
        stay, with the folders that hold them."""
        for file in self._own_files():
            file.unlink(missing_ok=True)
        places = (_SCENES, _TARGETS, "stimuli", _INPUTS, _LOGS)
        folders = [self.path / place for place in places]
        folders += [self.recording(seat).parent for seat in self.voters]
        for folder in (*folders, *([self.path] if self.path.resolve() != Path.cwd() else [])):
            with suppress(OSError):  # which is how one that is not empty stays
                folder.rmdir()

    def _own_files(self) -> list[Path]:
        writers = (*roles.SHARED, "console", *map(roles.display, self.members))
        logs = "|".join(map(re.escape, writers))
        patterns = {
            ".": r"session\.json|protocol\.yaml|rig\.yaml|schedule\.json",
            _SCENES: r"[0-9a-f]{16}.*",
            _TARGETS: r"[0-9a-f]{16}.*",
            _INPUTS: r"prior\.npz|study\.json|votes-.*\.json",
            _LOGS: rf"({logs})\.(log|lock|refusal)",
        }
        files = [
            file
            for place, pattern in patterns.items()
            for file in (self.path / place).glob("*")
            if re.fullmatch(pattern, file.name)
        ]
        files += [uses.uses_of_model(self.model_file(seat)) for seat in self.voters]
        files += [file for seat in (None, *self.voters) for file in self.recordings(seat)]
        return files + [
            path(s)
            for s in self.voters
            for path in (self.answers_file, self.model_file, self.earlier_model_file)
        ]

    def amend(self, **changes: object) -> Self:
        """Change session.json, and return the folder as it then is."""
        info = self.info.model_copy(update=changes)
        write_whole(self.path / INFO_FILE, info.model_dump_json(indent=2).encode())
        return replace(self, info=info)

    def note_use(self, what: str, place: Path) -> None:
        """Remember something made of these people's data, for `withdraw` to list."""
        uses.note_use(self.path / uses.USES_FILE, what, place)

    @cached_property
    def engines(self) -> EngineHistory:
        engines = engines_of(self.protocol)
        first = EngineVersions(versions=first_versions(engines, self.info.software))
        return EngineHistory(self.info.engines or (first,), current_versions(engines))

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

    @cached_property
    def teammates(self) -> dict[str, Member]:
        return {member.seat: member for member in self.info.teammates}

    @cached_property
    def voters(self) -> dict[str, Member]:
        """The members, then any recorded teammates."""
        return self.members | self.teammates

    @property
    def eeg_seats(self) -> dict[str, Seat]:
        return {
            seat.name: seat for seat in self.rig.seats if seat.eeg and seat.name in self.members
        }

    def recording(self, seat: str | None) -> Path:
        """Return the first XDF file of the person at a seat, or of the group."""
        if seat is None:
            return self.path / "group.xdf"
        name = f"sub-{self.voters[seat].participant}"
        return self.path / name / f"{name}.xdf"

    def recordings(self, seat: str | None) -> list[Path]:
        """Return all of them in order: every start of the recorder begins another."""
        first = self.recording(seat)
        named = re.compile(re.escape(first.stem) + r"(\.\d+)?\.xdf").fullmatch
        return sorted((f for f in first.parent.glob("*.xdf") if named(f.name)), key=_part_number)

    def next_recording(self, seat: str | None) -> Path:
        return self._part(seat, max(map(_part_number, self.recordings(seat)), default=0) + 1)

    def missing(self, seat: str | None) -> list[Path]:
        last = max(map(_part_number, self.recordings(seat)), default=1)
        return [path for n in range(1, last + 1) if not (path := self._part(seat, n)).is_file()]

    def _part(self, seat: str | None, number: int) -> Path:
        first = self.recording(seat)
        return first.with_suffix(f".{number}.xdf") if number > 1 else first

    def answers_file(self, teammate: str) -> Path:
        return self.recording(teammate).with_name("answers.json")

    def model_file(self, seat: str) -> Path:
        return self.recording(seat).with_name("model.npz")

    def earlier_model_file(self, seat: str) -> Path:
        """Return where the decoder of a person's last visit is kept."""
        return self.recording(seat).with_name("earlier.npz")

    def input(self, name: str) -> Path:
        return self.path / _INPUTS / name

    @property
    def inputs(self) -> dict[str, bytes]:
        return {file.name: file.read_bytes() for file in (self.path / _INPUTS).glob("*")}

    def log(self, role: str) -> Path:
        return self.path / _LOGS / f"{role}.log"


def _part_number(recording: Path) -> int:
    return int(recording.stem.partition(".")[2] or 1)


def votes_file(machine: str) -> str:
    """Return the name under which a session keeps a machine's table of votes."""
    return f"votes-{machine}.json"


def refuse_existing(path: Path) -> None:
    """Refuse a folder for a new session that already holds anything."""
    if (path / INFO_FILE).exists():
        raise refusal("this holds a session, which is never overwritten; choose another", path)
    check_vacant(path)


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
