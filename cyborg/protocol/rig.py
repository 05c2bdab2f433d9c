"""The rig: the seats of one room, with their monitors and amplifiers."""

import math
from itertools import combinations
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cyborg.protocol.keys import Keys
from cyborg.protocol.section import (
    CODE_PATTERN,
    AnyCase,
    Names,
    NoneInWords,
    OneOrMore,
    SettingError,
    Settings,
    none_in_words,
)

_SITES = {
    "biosemi64": """
        Fp1 AF7 AF3 F1 F3 F5 F7 FT7 FC5 FC3 FC1 C1 C3 C5 T7 TP7
        CP5 CP3 CP1 P1 P3 P5 P7 P9 PO7 PO3 O1 Iz Oz POz Pz CPz
        Fpz Fp2 AF8 AF4 AFz Fz F2 F4 F6 F8 FT8 FC6 FC4 FC2 FCz Cz
        C2 C4 C6 T8 TP8 CP6 CP4 CP2 P2 P4 P6 P8 P10 PO8 PO4 O2""",
    "biosemi32": """
        Fp1 AF3 F7 F3 FC1 FC5 T7 C3 CP1 CP5 P7 P3 Pz PO3 O1 Oz
        O2 PO4 P4 P8 CP6 CP2 C4 T8 FC6 FC2 F4 F8 AF4 Fp2 Fz Cz""",
}

MOST_SEATS, FEWEST_SITES = 10, 4
Unit = Literal["microvolts", "millivolts", "volts", "nanovolts"]
MICROVOLTS = {"microvolts": 1.0, "millivolts": 1e3, "volts": 1e6, "nanovolts": 1e-3}
BIOSEMI_RANGE_MV, WIDEST_RANGE_MV = 262, 10_000
FOREHEAD = ("fp1", "fp2")
_Host = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]


def cap_labels(cap: str) -> dict[str, str]:
    """Return each site's label in the stream, such as {"Fp1": "A1", ...}."""
    return {
        site: f"{'AB'[index // 32]}{index % 32 + 1}"
        for index, site in enumerate(_SITES.get(cap, "").split())
    }


class Monitor(Settings):
    """What a participant looks at."""

    width_cm: float = Field(53.1, ge=5, le=500, description="Width of the picture. Measure it.")
    distance_cm: float = Field(80, ge=10, le=1000, description="From the eyes to the screen.")
    gamma: float | None = Field(
        None,
        ge=1,
        le=4,
        description="As a photometer measures it. Pictures and grey levels then stand for "
        "luminance, as gratings need. Leave it empty for photos.",
    )
    screen: int = Field(0, ge=0, description="Which of the PC's screens, counting from 0.")
    fullscreen: bool = Field(True, description="A window is for rehearsals; it may drop frames.")
    x_display: str | None = Field(
        None,
        description="On Linux, this seat's own X display, such as ':1', with its own mouse. "
        "Empty uses the operator's desktop, which only one seat can.",
    )
    lag_ms: float = Field(
        0,
        ge=-100,
        le=500,
        description="From a flip to its light in the middle of the screen. `cyborg timing` "
        "measures it.",
    )

    def extent_cm(self, degrees: float) -> float:
        """Return the length that fills an angle at the centre of the screen."""
        return 2 * self.distance_cm * math.tan(math.radians(degrees) / 2)


class Eeg(Settings):
    """The stream, and the channels in it, that belong to a seat."""

    stream: str = Field("BioSemi", min_length=1, description="The LSL stream's name.")
    source_id: str | None = Field(
        None,
        description="Tells streams of one name apart. BioSemi's app puts its PC's name here.",
    )
    box: int | None = Field(
        None, ge=1, le=4, description="In a daisy chain: the box, as in the label A1_Box1."
    )
    rate_hz: float = Field(2048, ge=100, le=20_000, description="The rate the stream must have.")
    cap: Annotated[Literal["biosemi64", "biosemi32", "labelled", "custom"], AnyCase] = Field(
        "biosemi64",
        description="The electrodes to decode. BioSemi's are found as A1..B32 or under their 10-20 "
        "names. labelled takes all that have a 10-05 name, and custom only those in channels.",
    )
    channels: dict[str, str] = Field(
        {},
        max_length=512,
        description="site: label, for electrodes that the stream labels otherwise, such as "
        "{Cz: Ch12}.",
    )
    earlobes: Names = Field(
        ("EX1", "EX2"), description="Labels whose mean is the reference. Empty keeps the stream's."
    )
    reference: str | None = Field(
        None,
        description="The 10-05 site against which the amplifier records, such as FCz. Without "
        "earlobes, the decoder needs it.",
    )
    eyes: Names = Field(
        (),
        description="Labels of eye electrodes to regress out. Empty uses Fp1 and Fp2; none is "
        "for a cap without those.",
    )
    unit: Annotated[Unit, AnyCase] = Field(
        "microvolts",
        description="What the samples really are, whatever the stream calls them. A scaling "
        "factor that it states is applied first.",
    )
    range_mv: float = Field(
        BIOSEMI_RANGE_MV, ge=1, le=WIDEST_RANGE_MV, description="Where the amplifier rails."
    )
    gap_ms: float = Field(
        50,
        gt=0,
        description="A lasting step in the stamps larger than this means lost samples. Steady "
        "stamps show smaller losses too.",
    )
    lag_ms: float = Field(
        0,
        ge=-100,
        le=500,
        description="From a voltage to its sample's stamp. `cyborg timing` measures it.",
    )
    photodiode: str | None = Field(
        None, description="The channel that carries a photodiode, such as AUX1 or Trig1."
    )
    trigger: str = Field("Trig1", description="The label of the channel with trigger codes.")

    @property
    def sites(self) -> dict[str, str]:
        """Each electrode to decode, with its label. A labelled cap's stream has more."""
        sites = cap_labels(self.cap)
        spelling = {site.lower(): site for site in sites}
        sites |= {spelling.get(s.lower(), s): label for s, label in self.channels.items()}
        return {s: label for s, label in sites.items() if s.lower() != str(self.reference).lower()}

    @property
    def eye_labels(self) -> tuple[str, ...]:
        return tuple(filter(none_in_words, self.eyes))

    @property
    def is_biosemi(self) -> bool:
        return "biosemi" in f"{self.stream} {self.cap}".lower()

    @model_validator(mode="after")
    def _usable(self) -> Self:
        sites = self.sites
        if self.cap != "labelled" and len(sites) < FEWEST_SITES:
            message = f"list at least {FEWEST_SITES} electrodes as site: label"
            raise SettingError(f"{message}, or write cap: labelled", "channels")
        if not (self.eyes or self.cap == "labelled" or {*FOREHEAD} <= {*map(str.lower, sites)}):
            raise SettingError("without Fp1 and Fp2, name the eye electrodes here, or none", "eyes")
        seen: set[str] = set()
        groups = {
            "channels": tuple(self.channels.values()),
            "earlobes": self.earlobes,
            "eyes": self.eye_labels,
        }
        for setting, labels in groups.items():
            for label in labels:
                if label.lower() in seen:
                    raise SettingError(f"{label} is used twice; give it one purpose", setting)
                seen.add(label.lower())
        return self


class Triggers(Settings):
    """Hardware trigger codes, each sent as one byte over a serial port of the seat's PC."""

    port: str = Field(min_length=1, description="Such as COM3 or /dev/ttyUSB0.")
    baud: int = Field(115_200, ge=300, le=4_000_000, description="The port's speed.")
    scene: int = Field(8, ge=1, le=255, description="The code at the scene's flip.")
    present: int = Field(2, ge=1, le=255, description="The code at a click for 'present'.")
    absent: int = Field(4, ge=1, le=255, description="The code at a click for 'absent'.")
    second_present: int = Field(10, ge=1, le=255, description="For 'present' as a second answer.")
    second_absent: int = Field(12, ge=1, le=255, description="For 'absent' as a second answer.")


class FurtherStream(Settings):
    """Another LSL stream to record, such as an eye tracker's."""

    stream: str = Field(min_length=1, description="The LSL stream's name.")
    source_id: str | None = Field(None, description="Tells streams of one name apart.")


class Seat(Settings):
    """One participant's place."""

    name: str = Field(pattern=CODE_PATTERN, description="What the lab calls this seat.")
    host: _Host | None = Field(
        None,
        description="The participant's own PC, on which `cyborg seat` runs. Empty: the operator's.",
    )
    monitor: Monitor = Monitor()
    keys: Keys = Keys()
    eeg: Annotated[
        Eeg | None, BeforeValidator(none_in_words, json_schema_input_type=Eeg | NoneInWords | None)
    ] = Field(description="The seat's EEG, or none for a behavioural pilot.")
    triggers: Triggers | None = Field(None, description="Empty sends none.")
    record: tuple[FurtherStream, ...] = Field(
        (), max_length=8, description="Further streams about this person; they go into their file."
    )


class Rig(Settings):
    """One room."""

    version: int = Field(3, ge=1, le=3, description="The format of this file.")
    hosts: Annotated[tuple[_Host, ...], OneOrMore] = Field(
        (), description="Other PCs that run an amplifier. Streams are sought only there and here."
    )
    operator: _Host | None = Field(
        None, description="The operator's PC, as the seats' own PCs reach it."
    )
    port: int = Field(
        16_800, ge=1024, le=65_535, description="There, where they fetch protocol and stimuli."
    )
    stream_wait_ms: float = Field(
        10_000, ge=1000, le=60_000, description="How long to look for streams before refusing."
    )
    seats: tuple[Seat, ...] = Field(
        min_length=1, max_length=MOST_SEATS, description="Participants take them in this order."
    )
    record: tuple[FurtherStream, ...] = Field(
        (), max_length=8, description="Further streams about the room; they go into group.xdf."
    )

    @property
    def all_hosts(self) -> tuple[str, ...]:
        named = (*self.hosts, self.operator, *(seat.host for seat in self.seats))
        return tuple(dict.fromkeys(host for host in named if host))

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        for index, seat in enumerate(self.seats):
            if seat.host and not self.operator:
                message = "a seat on its own PC must know the operator's; add operator: its address"
                raise SettingError(message, "seats", index, "host")
        return self

    @model_validator(mode="after")
    def _apart(self) -> Self:
        for (_, first), (index, second) in combinations(enumerate(self.seats), 2):
            if first.name.lower() == second.name.lower():
                raise SettingError("two seats have this name; rename one", "seats", index, "name")
            if first.eeg and second.eeg and _may_overlap(first.eeg, second.eeg):
                raise SettingError(
                    f"{first.name} and {second.name} could get the same channels; give each its "
                    "own source_id, or its own box",
                    "seats",
                    index,
                    "eeg",
                )
        return self


def _may_overlap(first: Eeg, second: Eeg) -> bool:
    def differ(one: str | None, other: str | None) -> bool:
        return one is not None and other is not None and one.lower() != other.lower()

    if differ(first.stream, second.stream) or differ(first.source_id, second.source_id):
        return False
    labels = [{label.lower() for label in eeg.sites.values()} for eeg in (first, second)]
    shared = bool(labels[0] & labels[1]) or "labelled" in (first.cap, second.cap)
    return first.box == second.box and shared
