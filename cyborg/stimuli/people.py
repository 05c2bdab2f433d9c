"""What makes one drawn person differ from another."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np


class Hair(Enum):
    """The styles of hair that can be drawn."""

    BALD = auto()
    CROPPED = auto()
    PARTED = auto()
    CURLY = auto()
    BOB = auto()
    LONG = auto()
    BUN = auto()


class Beard(Enum):
    """The styles of beard that can be drawn."""

    NONE = auto()
    MOUSTACHE = auto()
    GOATEE = auto()
    FULL = auto()


@dataclass(frozen=True)
class Shape:
    """A face's proportions, each from -1 to 1 around the average face."""

    length: float
    jaw: float
    eye_gap: float
    eye_size: float
    eye_slant: float
    brow_height: float
    brow_weight: float
    brow_arch: float
    nose_length: float
    nose_width: float
    mouth_width: float
    lips: float
    age: float


@dataclass(frozen=True)
class DrawnPerson:
    """What stays the same from scene to scene. Tones run from 0 (black) to 1 (white)."""

    shape: Shape
    skin_tone: float
    hair: Hair
    hair_tone: float
    beard: Beard
    glasses: bool


@dataclass(frozen=True)
class Pose:
    """What changes from scene to scene, each from -1 to 1. The default is a passport photo."""

    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0
    light_side: float = 0.0
    brightness: float = 0.0
    smile: float = 0.0


_PROPORTIONS = len(Shape.__dataclass_fields__)
_BEARDED_STYLES = (Hair.BALD, Hair.CROPPED, Hair.PARTED, Hair.CURLY)


def random_person(rng: np.random.Generator, hair: Hair | None = None) -> DrawnPerson:
    """Draw by lot the looks of one person."""
    hair = hair or list(Hair)[rng.integers(len(Hair))]
    skin_tone = rng.uniform(0.48, 0.82)
    fair = skin_tone > 0.65 and rng.random() < 0.4
    bearded = hair in _BEARDED_STYLES and rng.random() < 0.55
    return DrawnPerson(
        shape=Shape(*rng.uniform(-1, 1, _PROPORTIONS).tolist()),
        skin_tone=skin_tone,
        hair=hair,
        hair_tone=rng.uniform(0.38, 0.6) if fair else rng.uniform(0.07, 0.22),
        beard=list(Beard)[rng.integers(1, len(Beard))] if bearded else Beard.NONE,
        glasses=rng.random() < 0.25,
    )


def look_alike(person: DrawnPerson, rng: np.random.Generator) -> DrawnPerson:
    """Return someone with much the same face, whom the hair gives away at a glance."""
    similar = relative(person, rng.uniform(0.05, 0.5), rng)
    styles = list(Hair) if person.beard is Beard.NONE else _BEARDED_STYLES
    others = [style for style in styles if style is not person.hair]
    return replace(similar, hair=others[rng.integers(len(others))])


def relative(person: DrawnPerson, change: float, rng: np.random.Generator) -> DrawnPerson:
    """Return someone who differs only in the face's proportions: with 1, as a stranger does."""
    own = np.array(list(vars(person.shape).values()))
    mixed = own + change * (rng.uniform(-1, 1, _PROPORTIONS) - own)
    return replace(person, shape=Shape(*mixed.tolist()))


def random_pose(rng: np.random.Generator) -> Pose:
    """Draw by lot how a person holds themselves in one picture."""
    return Pose(*rng.uniform(-1, 1, len(Pose.__dataclass_fields__)).tolist())
