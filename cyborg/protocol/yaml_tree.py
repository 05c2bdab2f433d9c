"""YAML as plain data that remembers its line numbers.

Scalars stay the text that was typed, and each setting's own type reads them. So `010` and `off`
remain words where a word is wanted, and `1e-3` is a number where a number is.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from cyborg.util.errors import Fault, refusal

MOST_BYTES = 200_000
MOST_VALUES = 20_000  # counted with aliases expanded, which can multiply a small file
MOST_CHARACTERS = 1_000_000  # likewise
DEEPEST = 12
_NO_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_HIDDEN_SPACE = re.compile(rb"^ *(?:-|[\w-]+:)?\xc2\xa0", re.MULTILINE)  # where a space has meaning
_BACKSLASH = "in double quotes a backslash begins a special character; write a path with /"
Location = tuple[str | int, ...]


@dataclass
class Tree:
    """A YAML file's data, with the line on which each value stands."""

    file: Path
    data: object = None
    lines: dict[Location, int] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    _values: int = 0
    _characters: int = 0

    def fault(self, location: Location, message: str) -> Fault:
        """Return a fault at the location's line, or at that of the nearest section around it."""
        while location and location not in self.lines:
            location = location[:-1]
        return Fault(message, self.file, self.lines.get(location, 1))

    def _convert(self, node: yaml.Node, location: Location) -> object:
        self._values += 1
        if self._values > MOST_VALUES or len(location) > DEEPEST:
            raise refusal("too many or too deeply nested values for a settings file", self.file)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location)
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                self.lines[(*location, index)] = item.start_mark.line + 1
            return [self._convert(item, (*location, i)) for i, item in enumerate(node.value)]
        return None if node.tag.endswith(":null") else self._text(node)

    def _text(self, node: yaml.Node) -> str:
        self._characters += len(node.value) + 1
        if self._characters > MOST_CHARACTERS:
            raise refusal("too much text for a settings file, with its aliases expanded", self.file)
        if _NO_TEXT.search(node.value):
            raise refusal(_BACKSLASH, self.file, node.start_mark.line + 1)
        return str(node.value)

    def _mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, object]:
        values: dict[str, object] = {}
        for key, value in node.value:
            if key.tag.endswith(":merge"):
                merged = self._convert(value, location)
                for inherited in reversed(merged) if isinstance(merged, list) else [merged]:
                    values |= inherited if isinstance(inherited, dict) else {"<<": inherited}
        own_lines: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            name = self._text(key).strip().lower() if isinstance(key, yaml.ScalarNode) else "{...}"
            if name in own_lines:
                message = f"{name} is set twice, on lines {own_lines[name]} and {line}; keep one"
                self.faults.append(Fault(message, self.file, line))
            elif not key.tag.endswith(":merge"):
                own_lines[name] = self.lines[(*location, name)] = line
                values[name] = self._convert(value, (*location, name))
        return values


def read_tree(file: Path) -> Tree:
    """Read a YAML file, or refuse it with the line at fault."""
    try:
        with file.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise refusal(f"cannot be read: {error.strerror}", file) from error
    if len(content) > MOST_BYTES:
        raise refusal(f"is over {MOST_BYTES // 1000} kB, too large for a settings file", file)
    tree = Tree(file)
    try:
        root = yaml.compose(content, Loader=yaml.SafeLoader)
        if root is None:
            raise refusal("is empty; `cyborg init` writes files to start from", file, 1)
        tree.data = tree._convert(root, ())
    except yaml.MarkedYAMLError as error:
        if hidden := _HIDDEN_SPACE.search(content):
            message = "this line has a no-break space, as text from a web page may; type it again"
            raise refusal(message, file, content.count(b"\n", 0, hidden.end()) + 1) from error
        mark = error.problem_mark or error.context_mark
        begun = error.context_mark
        within = f" ({error.context}, from line {begun.line + 1})" if begun else ""
        raise refusal(
            f"not valid YAML: {error.problem}{within}; indent with spaces, not tabs, and put "
            "quotes round a text that holds a colon or starts with a brace",
            file,
            mark.line + 1 if mark else None,
        ) from error
    except yaml.reader.ReaderError as error:
        message = f"byte {error.position} is not text ({error.reason}); save the file as UTF-8"
        raise refusal(message, file) from error
    except (ValueError, OverflowError) as error:  # PyYAML's, for a code that is no character's
        raise refusal(_BACKSLASH, file) from error
    except RecursionError as error:
        raise refusal("too deeply nested for a settings file", file) from error
    return tree
