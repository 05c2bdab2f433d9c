"""Reads a protocol or a rig, and words every fault for the person who typed it."""

import difflib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar, get_args

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cyborg.protocol.names import TO_RUN
from cyborg.protocol.section import CODE_HINT, CODE_PATTERN, SettingError, Settings
from cyborg.protocol.yaml_tree import Location, Tree, read_tree
from cyborg.util.errors import Fault, InputError

S = TypeVar("S", bound=Settings)

_MOST_FAULTS = 50
_NUMBER = "write a plain number, without a unit and with a point for decimals"
_REMEDIES = {
    "float_parsing": _NUMBER,
    "float_type": _NUMBER,
    "finite_number": _NUMBER,
    "int_parsing": "write a whole number",
    "int_type": "write a whole number",
    "bool_parsing": "write true or false",
    "bool_type": "write true or false",
    "string_type": 'write a text, in quotes if it starts with a brace; "" is an empty one',
    "model_type": "put its settings below it, indented, each as name: value",
    "dict_type": "write pairs, each as name: value",
    "tuple_type": "write a list, as [a, b] or with a dash before each entry",
    "greater_than": "it must be above {gt}",
    "greater_than_equal": "it must be at least {ge}",
    "less_than": "it must be below {lt}",
    "less_than_equal": "it must be at most {le}",
    "literal_error": "write {expected}",
    "too_short": "list at least {min_length}",
    "too_long": "list at most {max_length}",
}
_STEPS_FOR = {
    "delay": "a delay is a step under trial.steps, as in `blank: {ms: 1750}`",
    "mask": "a mask is a step under trial.steps, as in `scene: {image: mask, ms: 100}`",
    "jitter": "give a step under trial.steps a range, as in `fixation: {ms: [800, 1200]}`",
}
_UNITS = {"ms", "s", "sec", "msec", "hz", "deg", "cm", "px", "uv", "percent", "duration", "time"}


def load(model: type[S], file: Path) -> S:
    """Read settings whose plugins need not be installed, such as a session's frozen ones."""
    return validate(model, read_tree(file), to_run=False)


def validate(model: type[S], tree: Tree, to_run: bool = True) -> S:
    """Return the settings, or raise an InputError with all of the file's faults."""
    faults, more = tree.faults[:_MOST_FAULTS], len(tree.faults[_MOST_FAULTS:])
    try:
        settings = model.model_validate(tree.data, context=TO_RUN if to_run else None)
        if not faults:
            return settings
    except ValidationError as error:
        details = error.errors()
        more += len(details[_MOST_FAULTS:])
        del details[_MOST_FAULTS:]
        faults += [_word(each, model, tree) for each in details if not _is_echo(each, details)]
    rest = [Fault(f"and {more} more faults", tree.file)] if more else []
    raise InputError(*sorted(dict.fromkeys(faults), key=lambda fault: fault.line or 0), *rest)


def dump(settings: Settings) -> str:
    """Return YAML with every default written out, so that it means the same in any version."""
    return yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def walk(model: type[Settings], path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Yield the path of every section and setting."""
    for name, field in model.model_fields.items():
        yield (*path, field.alias or name)
        for kind in _sections_in(field.annotation):
            yield from walk(kind, (*path, name))


def _sections_in(kind: object) -> Iterator[type[Settings]]:
    if isinstance(kind, type) and issubclass(kind, Settings):
        yield kind
    for inner in get_args(kind):
        yield from _sections_in(inner)


def _is_echo(detail: ErrorDetails, details: list[ErrorDetails]) -> bool:
    """A list is not too short just because its entries have faults of their own."""
    place = detail["loc"]
    return detail["type"] == "too_short" and any(
        other is not detail and other["loc"][: len(place)] == place for other in details
    )


def _word(detail: ErrorDetails, model: type[Settings], tree: Tree) -> Fault:
    context = detail.get("ctx", {})
    cause = context.get("error")
    location: Location = (*detail["loc"], *(cause.path if isinstance(cause, SettingError) else ()))
    names = tuple(part for part in location if isinstance(part, str))
    name = names[-1] if names else "the file"
    if detail["type"] == "extra_forbidden":
        return tree.fault(location, f"{name} is not a setting{_suggest(names, model)}")
    if detail["type"] == "missing":
        extra = ", or write eeg: none for a seat without EEG" if name == "eeg" else ""
        return tree.fault(location, f"{name} is missing; add it{extra}")
    if cause is not None:
        return tree.fault(location, f"{name}: {cause}")
    if location == ("version",):
        newest = model.model_fields["version"].default
        return tree.fault(
            location, f"this cyborg reads version {newest}; write that, or upgrade it"
        )
    if detail["type"] == "string_pattern_mismatch":
        remedy = f"use {CODE_HINT}" if context["pattern"] == CODE_PATTERN else "write a host name"
    else:
        template = _REMEDIES.get(detail["type"])
        remedy = template.format(**context) if template else detail["msg"].lower()
    value = detail["input"]
    found = "empty" if value is None else repr(value[:40]) if isinstance(value, str) else "as it is"
    return tree.fault(location, f"{name} cannot be {found}; {remedy}")


def _suggest(names: tuple[str, ...], model: type[Settings]) -> str:
    paths = list(walk(model))
    elsewhere = [path for path in paths if path[-1] == names[-1]]
    siblings = [path[-1] for path in paths if path[:-1] == names[:-1]]
    near = _meant(names[-1], siblings, cutoff=0.6)
    if elsewhere:
        places = " or ".join(".".join(path[:-1]) or "the top level" for path in elsewhere)
        return f" here; it belongs under {places}" + (f", or did you mean {near}?" if near else "")
    if ideas := [remedy for word, remedy in _STEPS_FOR.items() if word in names[-1].split("_")]:
        return f"; {ideas[0]}"
    if near:
        return f"; did you mean {near}?"
    others = {path[-1]: ".".join(path) for path in paths}
    if near := _meant(names[-1], others, cutoff=0.75):
        return f"; did you mean {others[near]}?"
    return f"; the settings here are {', '.join(siblings)}"


def _meant(typed: str, names: Iterable[str], cutoff: float) -> str | None:
    """Two names can be alike in their letters through the words that they share, and yet mean
    different things. So the words in which they differ must be alike too."""

    def is_slip(name: str) -> bool:
        ours, theirs = typed.split("_"), name.split("_")
        same = _UNITS | set(ours) & set(theirs)
        a, b = ("".join(word for word in each if word not in same) for each in (ours, theirs))
        return b.startswith(a) or difflib.SequenceMatcher(None, a, b).ratio() > 0.7

    return next(filter(is_slip, difflib.get_close_matches(typed, names, cutoff=cutoff)), None)
