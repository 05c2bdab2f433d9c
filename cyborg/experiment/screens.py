"""What a seat can show and what a person can enter, apart from any window system."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from cyborg.record.messages.conductor import Page, Start

ScreenKind = Literal["blank", "text", "target", "cross", "scene", "rating", "advice", "form"]
Source = Literal["person", "machine", "group", "truth"]


@dataclass(frozen=True)
class Tile:
    """One opinion, in the words and numbers that a seat shows of it."""

    label: str
    answer: str
    present: bool | None
    rating: int | None = None
    confidence: int | None = None
    """Both in percent."""
    source: Source = "person"
    own: bool = False
    centred: bool = False
    """Before a first answer, an arrow would draw the eyes and ready one hand."""
    rated: str = ""
    """The rating's label, on a scale that has any."""


@dataclass(frozen=True)
class Screen:
    """One picture that a seat shows, such as the cross or the scene."""

    kind: ScreenKind = "blank"
    text: str = ""
    image: str | None = None
    """The target; or, with a text, a page's picture."""
    images: tuple[str, ...] = ()
    """A scene's pictures, from the left."""
    upcoming: tuple[str, ...] = ()
    """Pictures to be prepared once this is on the screen."""
    heading: str = ""
    tiles: tuple[Tile, ...] = ()
    """Advice shows only these, and keeps room for any pictures and text that will join them."""
    labels: tuple[str, ...] = ()
    """A scale's two ends and its hint; or what the tiles' ratings and confidences mean."""
    percent: int = 0
    """A rating; or, with a text, the session's progress."""
    options: tuple[str, ...] = ()
    """The points of a labelled scale, from the left; or a form's answers, from the top."""
    ways: tuple[str, ...] = ()
    """Under a form's answers: to skip, and to go back. Or the two sides of a scale."""
    chosen: int | None = None
    """The place of the marker among the options, and then the ways."""
    hint: str = ""
    trial: int | None = None
    stage: int = 1
    place: int = 0
    """Among the trial's steps."""
    wants_click: bool = False
    footer: str = ""
    """For the operator, at the foot of a text."""


@dataclass(frozen=True)
class Press:
    """A mouse button went down."""

    button: str
    time: float


@dataclass(frozen=True)
class Scroll:
    """The wheel was turned."""

    notches: float
    time: float


@dataclass(frozen=True)
class Key:
    """A key went down."""

    name: str
    time: float = field(default=0.0, compare=False)


@dataclass(frozen=True)
class Focus:
    """The window has got the keyboard's focus, or lost it."""

    got: bool


@dataclass(frozen=True)
class Uncovered:
    """The window has to be drawn again."""


Input = Press | Scroll | Key | Focus | Uncovered


class Renderer:
    """A monitor. This one is imaginary: it shows nothing and takes no time."""

    refresh_hz: float | None = None
    """Set where flips follow the monitor's refresh, so that frames can be counted."""
    queued = 0
    """How many further flips return before a frame has lit up."""
    fullscreen = on_operators_desktop = False
    screen_px: tuple[int, int] | None = None
    scene_px: tuple[int, int] | None = None
    scaling = 1.0

    def load(self, target: str, scenes: Sequence[str]) -> None:
        """Read a block's images, and let go of the previous block's."""

    def prepare(self, pictures: Sequence[str]) -> None:
        """Get a trial's loaded pictures ready to be drawn at once."""

    def prepare_target(self, target: str) -> None:
        """The same for its target."""

    def warm(self, screens: Iterable[Screen]) -> None:
        """Make the texts of screens that will have to appear at once."""

    def show(self, screen: Screen, now: float) -> float:
        """Draw and flip; return the time of the refresh that shows it, or else of the flip."""
        return now

    def hide(self) -> None:
        """Uncover the desktop. Nothing is drawn until `bring_forward`."""

    def bring_forward(self) -> None:
        """Cover the screen, and ask for the focus."""

    def confine_pointer(self, confined: bool) -> None:
        """Keep the pointer from other monitors, or free it."""

    def close(self) -> None:
        pass


class InputDevice:
    """Where a seat's input comes from: a mouse, or a simulated person."""

    def hear(self, coming: Page | Start) -> None:
        """Take note of the page or trial that the next screens belong to."""

    def see(self, screen: Screen, time: float) -> None:
        """Take note of a screen that has just appeared."""

    def poll(self, now: float) -> Sequence[Input]:
        return ()

    def wake_at(self) -> float:
        return math.inf
