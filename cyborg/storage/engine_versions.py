"""The version of each engine that makes a session's numbers.

Raise one whenever the same inputs can give another output. No old engine is kept: a session names
the versions that it ran with, and `replay` takes the outputs of any other than today's as recorded.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from cyborg.protocol.protocol import Protocol
from cyborg.util import plugins

Kind = Literal["decoder", "machine", "rule"]

# Filters, epochs and the choice of usable samples are part of every decoder, a plugin's too. So is
# the learning of a threshold part of every machine.
_OF_PLUGINS: dict[Kind, int] = {"decoder": 2, "machine": 1, "rule": 1}
_BUILT_IN: dict[Kind, dict[str, int]] = {
    "decoder": {"default": 2, "paper": 2},
    "machine": {"default": 2, "paper": 1, "sface": 1, "table": 1, "scripted": 1},
    "rule": dict.fromkeys(plugins.RULE.built_in, 1),
}
_PLUGINS = {"decoder": plugins.DECODER, "machine": plugins.VISION, "rule": plugins.RULE}


class EngineName(NamedTuple):
    """A decoder, a machine's engine or a rule, as a session's record names it."""

    kind: Kind
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


def current_versions(engines: Iterable[EngineName]) -> dict[str, str]:
    """Return each engine's version on this PC, such as {"decoder default": "2"}."""
    return {
        str(engine): _version(engine, _BUILT_IN[engine.kind].get(engine.name), {})
        for engine in engines
    }


def first_versions(engines: Iterable[EngineName], packages: Mapping[str, str]) -> dict[str, str]:
    """Return the versions behind a record of format 1, which lists only its `packages`."""
    return {str(engine): _version(engine, 1, packages) for engine in engines}


def _version(engine: EngineName, number: int | None, packages: Mapping[str, str]) -> str:
    """A plugin's version is that of cyborg's part in it, followed by its package's."""
    text, kind = str(number or _OF_PLUGINS[engine.kind]), _PLUGINS[engine.kind]
    if engine.name not in kind.installed():
        return text
    package, installed = kind.package(engine.name)
    return f"{text} with {package} {packages.get(package, installed)}"


class EngineVersions(BaseModel):
    """A session has one of these, and one more for each `resume` that followed an upgrade."""

    model_config = ConfigDict(frozen=True)

    after_trial: int | None = None
    """They made the trials after this one; None means from the start."""
    versions: dict[str, str]


def engines_of(protocol: Protocol) -> list[EngineName]:
    """Return every engine that a protocol names."""
    rules = (*protocol.fusion.rules, protocol.fusion.announce)
    engines = [EngineName("decoder", protocol.decoder.engine)]
    engines += [EngineName("machine", machine.engine) for machine in protocol.machines]
    return list(dict.fromkeys(engines + [EngineName("rule", r) for r in rules if r != "auto"]))


@dataclass(frozen=True)
class EngineHistory:
    """A session's versions in order, beside those of this PC."""

    recorded: Sequence[EngineVersions]
    current: dict[str, str]

    def versions(self, engine: EngineName | str) -> list[str]:
        """Return each version of an engine that made any of the session's numbers."""
        found = (each.versions.get(str(engine)) for each in self.recorded)
        return [version for version in dict.fromkeys(found) if version]

    def changed(self, engine: EngineName, trial: int | None = None) -> bool:
        """Whether another version than this PC's made that trial, or any trial if it is None."""
        made = self.recorded
        if trial is not None:
            made = [e for e in made if e.after_trial is None or e.after_trial < trial][-1:]
        name = str(engine)
        return any(each.versions.get(name) != self.current.get(name) for each in made)

    def continued(self, after_trial: int | None) -> tuple[EngineVersions, ...]:
        """Return the history of a session that this PC resumes after that trial."""
        kept = [each for each in self.recorded if each.after_trial != after_trial]
        if kept and kept[-1].versions == self.current:
            return tuple(kept)
        return (*kept, EngineVersions(after_trial=after_trial, versions=self.current))
