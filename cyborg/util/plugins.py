"""A lab's own rules, decoders and vision engines, found by name among the installed packages.

A name is only ever looked up among entry points, so no file that cyborg reads can run code.
"""

import difflib
import re
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from cyborg.util.errors import Fault, InputError, refusal

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")

NAME_PATTERN = r"^[a-z][a-z0-9_-]{0,31}$"
_LONGEST_CAUSE = 300


class PluginError(InputError):
    """A plugin raised, or returned nonsense. A session goes on without that one answer."""


@dataclass(frozen=True)
class Kind:
    """`group` is the entry points' group. `reserved` words mean something else in a protocol."""

    noun: str
    group: str
    built_in: tuple[str, ...]
    reserved: tuple[str, ...] = ()

    def is_plugin(self, name: str) -> bool:
        return name not in (*self.built_in, *self.reserved)

    def installed(self) -> list[str]:
        """Return the names that plugins answer to."""
        names = _entry_points(self.group)
        return sorted(n for n in names if self.is_plugin(n) and re.fullmatch(NAME_PATTERN, n))

    def ignored(self) -> Iterator[str]:
        """Say which entry points can never be used."""
        for name, entries in _entry_points(self.group).items():
            if name not in self.installed():
                why = "is not a plain word" if self.is_plugin(name) else "is cyborg's own"
                yield f"the {self.noun} {name} of {_origins(entries)} is ignored: the name {why}"

    def why_not(self, name: str, also: tuple[str, ...] = ()) -> str | None:
        """Return why nothing answers to the name, if so. The words in `also` will do as well."""
        if name in (*self.built_in, *also):
            return None
        if name not in self.installed():
            known = [*also, *self.built_in, *self.installed()]
            near = difflib.get_close_matches(name, known, n=1)
            return (
                f"there is no {self.noun} named {name[:40]!r} on this PC; "
                + (f"did you mean {near[0]}? Choose" if near else "choose")
                + f" from {', '.join(known)}, or install the package that brings it"
            )
        if len(entries := _entry_points(self.group)[name]) > 1:
            return f"{_origins(entries)} each bring a {self.noun} named {name}; keep one installed"
        return None

    def package(self, name: str) -> tuple[str, str]:
        """Return the name and the version of the distribution that brings a plugin."""
        return _package(self._entry(name))

    def load(self, name: str, expected: type[T]) -> T:
        entry = self._entry(name)
        with self.guard(name, "could not be imported"):
            found = entry.load()
        if not isinstance(found, expected):
            raise self.error(name, f"must be a {expected.__name__}, and {entry.value} is not")
        return found

    def error(self, name: str, what: str) -> PluginError:
        return PluginError(Fault(f"the {self.noun} {name} ({' '.join(self.package(name))}) {what}"))

    @contextmanager
    def guard(self, name: str, what: str = "failed") -> Iterator[None]:
        """Turn whatever a plugin's code raises into a PluginError that says where."""
        try:
            yield
        except PluginError:
            raise
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            package = self._entry(name).module.partition(".")[0]
            own = [f for f in frames if package in Path(f.filename).with_suffix("").parts]
            where = f" at {Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:_LONGEST_CAUSE]
            raise self.error(name, f"{what}{where}: {cause}") from error

    def _entry(self, name: str) -> "EntryPoint":
        if reason := self.why_not(name):
            raise refusal(reason)
        return _entry_points(self.group)[name][0]


RULE = Kind(
    "rule",
    "cyborg.rules",
    ("majority", "bci", "majority_resnet", "bci_resnet", "paired", "reported", "bayes"),
    reserved=("auto",),
)
DECODER = Kind("decoder", "cyborg.decoders", ("default", "paper"))
VISION = Kind(
    "vision engine",
    "cyborg.vision_engines",
    ("default", "paper", "sface"),
    reserved=("table", "scripted"),
)
KINDS = (RULE, DECODER, VISION)


@cache
def _entry_points(group: str) -> dict[str, list["EntryPoint"]]:
    from importlib.metadata import entry_points

    found = defaultdict(list)
    for entry in entry_points(group=group):
        found[entry.name.lower()].append(entry)
    return dict(found)


@cache
def _package(entry: "EntryPoint") -> tuple[str, str]:
    assert entry.dist is not None
    return entry.dist.name, entry.dist.version


def _origins(entries: list["EntryPoint"]) -> str:
    return " and ".join(sorted(entry.dist.name for entry in entries if entry.dist))
