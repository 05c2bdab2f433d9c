"""A protocol as named facts, so that two can be compared setting by setting."""

import json
from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any

import yaml

from cyborg.protocol.protocol import AS_IN_FORMAT_1, Protocol
from cyborg.protocol.section import Settings

# Where things are does not matter; what is in them does.
_PLACES = ("stimuli", "simulation", "prior", "votes", "weights")
_MOST_SHOWN = 12
_FORMAT_2 = yaml.safe_load(files(__package__).joinpath("format_2.yaml").read_bytes())


def protocol_facts(protocol: Protocol) -> dict[str, str]:
    """Return each setting's value by its dotted name. A later format alone is no difference."""
    settings = stated(protocol, "protocol") | {"version": min(protocol.version, 2)}
    return dict(_settings("", settings))


def stated(settings: Settings, section: str) -> Any:
    """Return the settings as JSON, without those newer than format 2 that are at their default.

    So a release that adds a setting changes no study's register or fingerprint. A new setting's
    default must therefore do what was done without it.
    """

    def kept(whole: Any, changed: Any, section: str) -> Any:
        if isinstance(whole, list):
            pairs = zip(whole, changed or [None] * len(whole), strict=True)
            return [kept(*pair, section) for pair in pairs]
        if not isinstance(whole, dict):
            return whole
        changed = changed or {}
        names = (name for name in whole if name in changed or name in _FORMAT_2.get(section, ()))
        return {name: kept(whole[name], changed.get(name), name) for name in names}

    changed = settings.model_dump(mode="json", exclude_defaults=True)
    return kept(settings.model_dump(mode="json"), changed, section)


def _settings(path: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            if name not in _PLACES:
                yield from _settings(f"{path}.{name}".lstrip("."), inner)
    elif isinstance(value, list) and value and isinstance(value[0], dict) and "name" in value[0]:
        for inner in value:
            yield from _settings(f"{path}.{inner['name']}", inner)
    else:
        yield path, json.dumps(value, ensure_ascii=False)


def completed(before: Mapping[str, str], facts: Mapping[str, str]) -> dict[str, str]:
    """Return earlier facts with the settings that have come since, as things were done then."""
    then = protocol_facts(Protocol.model_validate(AS_IN_FORMAT_1))
    new = (name for name, value in facts.items() if name in then or value == "null")
    # Where the published words are now left to cyborg, texts.as_published says so for them all.
    worded = (n for n, value in facts.items() if n.startswith("texts.") and value == "null")
    same = {name: "null" for name in worded if before.get(name) == then.get(name)}
    return {name: then.get(name, "null") for name in new} | dict(before) | same


def changes(before: Mapping[str, str], facts: Mapping[str, str]) -> list[str]:
    """Return a line for each fact that differs, up to a dozen."""
    lines = [
        f"{name}: was {before.get(name, 'not there')}, is {facts.get(name, 'gone')}"
        for name in {**before, **facts}
        if before.get(name) != facts.get(name)
    ]
    more = len(lines) - _MOST_SHOWN
    return [*lines[:_MOST_SHOWN], f"and {more} more"] if more > 0 else lines
