"""Puts measured lags into a lab's rig file, and changes not a character of the rest.

Libraries that keep comments, such as ruamel.yaml, still write the file anew in their own layout.
"""

import codecs
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import yaml

from cyborg.protocol.loading import load
from cyborg.protocol.rig import Rig
from cyborg.protocol.yaml_tree import Location
from cyborg.util.errors import InputError, refusal
from cyborg.util.files.drafts import write_whole

_ALIAS = "alias"
_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def with_lags(file: Path, seat: str, lags_ms: Mapping[str, float]) -> bytes:
    """Return the file's content with a seat's `lag_ms` set in these sections, monitor or eeg."""
    wanted, content = load(Rig, file).model_dump(), file.read_bytes()
    places = [index for index, each in enumerate(wanted["seats"]) if each["name"] == seat]
    for index in places:
        for section, lag_ms in lags_ms.items():
            content = with_number(content, ("seats", index, section, "lag_ms"), lag_ms)
            wanted["seats"][index][section]["lag_ms"] = lag_ms
    # A seat that shares this one's settings through an anchor keeps the lags that it had.
    for index, each in enumerate(wanted["seats"]):
        for section in (name for name in lags_ms if each[name]):
            now = _meaning(content, file).model_dump()["seats"][index][section]
            if now["lag_ms"] != (lag_ms := each[section]["lag_ms"]):
                content = with_number(content, ("seats", index, section, "lag_ms"), lag_ms)
    if not places or _meaning(content, file).model_dump() != wanted:
        raise refusal(
            f"the lags of {seat} cannot be put here without changing other settings, so nothing "
            "was stored; write that seat out in full, or add them yourself",
            file,
        )
    return content


def store(file: Path, content: bytes) -> None:
    """The file stays whole, readable by the same people, and behind any link that led to it."""
    if not os.access(file, os.W_OK):
        raise refusal("this is read-only, so nothing was stored; add the lags yourself", file)
    mode = file.stat().st_mode
    write_whole(file.resolve(), content)
    file.chmod(mode)


def _meaning(content: bytes, file: Path) -> Rig:
    with tempfile.TemporaryDirectory() as folder:
        (draft := Path(folder) / file.name).write_bytes(content)
        try:
            return load(Rig, draft)
        except InputError as error:
            message = f"nothing was stored, since it would not load: {error.faults[0].message}"
            raise refusal(message, file) from error


class _AsWritten(yaml.SafeLoader):
    """Leaves an alias where it stands, instead of putting its anchor's node there."""

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if not self.check_event(yaml.AliasEvent):
            return super().compose_node(parent, index)
        event = self.get_event()  # type: ignore[no-untyped-call]
        return yaml.ScalarNode(_ALIAS, event.anchor, event.start_mark, event.end_mark)


def with_number(content: bytes, location: Location, number: float) -> bytes:
    """Set or add a setting. Through anchors this can change others too, so load it to check."""
    encoding = _MARKS.get(content[:2], "utf-8")
    text = content.decode(encoding)
    root = yaml.compose(text, _AsWritten)
    assert root is not None
    begin, end, new = _edit(text, root, location, f"{number + 0:g}")
    return (text[:begin] + new + text[end:]).encode(encoding)


def with_remark(content: bytes, remark: str) -> bytes:
    """Put a comment on the first line."""
    encoding = _MARKS.get(content[:2], "utf-8")
    text = content.decode(encoding)
    begin = text.startswith("\ufeff")
    return f"{text[:begin]}# {remark}{_newline(text)}{text[begin:]}".encode(encoding)


def _edit(text: str, node: yaml.Node, location: Location, value: str) -> tuple[int, int, str]:
    """Return a span of the text and what is to stand there."""
    begin, end = node.start_mark.index, node.end_mark.index
    if isinstance(node, yaml.SequenceNode):
        return _edit(text, node.value[location[0]], location[1:], value)
    if isinstance(node, yaml.ScalarNode):
        if location:
            inherited = f"<<: *{node.value}, " if node.tag == _ALIAS else ""
            value = f"{{{inherited}{_pair(location, value)}}}"
        elif text[begin:end].startswith("&"):
            value = f"{text[begin:end].split()[0]} {value}"
        return begin, end, value if begin < end else f" {value}"
    for key, child in node.value:
        if key.value.strip().lower() == location[0]:
            return _edit(text, child, location[1:], value)
    pair = _pair(location, value)
    if not node.value:
        return end - 1, end - 1, pair
    after = _end_of(node.value[-1][1])
    if isinstance(node, yaml.MappingNode) and node.flow_style:
        return after, after, f", {pair}"
    after += len((text[after:].splitlines() or [""])[0])  # past any comment on that line
    return after, after, _newline(text) + " " * node.value[0][0].start_mark.column + pair


def _pair(location: Location, value: str) -> str:
    inner = f"{{{_pair(location[1:], value)}}}" if location[1:] else value
    return f"{location[0]}: {inner}"


def _end_of(node: yaml.Node) -> int:
    """A block's own end lies beyond the comments after it, which are about what comes next."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
