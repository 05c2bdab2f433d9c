"""A protocol as named facts, so that two can be compared setting by setting."""

import json
from collections.abc import Iterator, Mapping

from cyborg.protocol.protocol import Protocol

# Where things are does not matter; what is in them does.
_PLACES = ("stimuli", "simulation", "prior", "votes", "weights")
_MOST_SHOWN = 12


def protocol_facts(protocol: Protocol) -> dict[str, str]:
    return dict(_settings("", protocol.model_dump(mode="json")))


def _settings(path: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            if name not in _PLACES:
                yield from _settings(f"{path}.{name}".lstrip("."), inner)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for inner in value:
            yield from _settings(f"{path}.{inner['name']}", inner)
    else:
        yield path, json.dumps(value, ensure_ascii=False)


def changes(before: Mapping[str, str], facts: Mapping[str, str]) -> list[str]:
    lines = [
        f"{name}: was {before.get(name, 'not there')}, is {facts.get(name, 'gone')}"
        for name in {**before, **facts}
        if before.get(name) != facts.get(name)
    ]
    more = len(lines) - _MOST_SHOWN
    return [*lines[:_MOST_SHOWN], f"and {more} more"] if more > 0 else lines
