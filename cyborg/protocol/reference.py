"""The JSON Schemas and the reference page, both made from the settings' own definitions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Rig
from cyborg.protocol.section import Settings

_FILES: dict[str, type[Settings]] = {"protocol": Protocol, "rig": Rig}
_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
_INTRODUCTION = """# Settings

`cyborg schema` writes this page from the settings' definitions. A setting that a file leaves out
has its default; the task's defaults are the published experiment's. Names may be in any letter
case, and a file may be up to 200 kB. An engine or rule may be a
[plugin](../how-to/plugins.md).
"""


def config_folder() -> Path:
    """Return the shipped files: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


def schemas() -> dict[str, str]:
    """Return each schema by its file name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | model.model_json_schema(), indent=1) + "\n"
        for name, model in _FILES.items()
    }


def stale_schema(folder: Path) -> str | None:
    """Return a remark if a study's folder has an earlier cyborg's schemas."""
    for name, text in schemas().items() if any(folder.glob("*.schema.json")) else ():
        if (folder / name).is_file() and (
            folder / name
        ).read_bytes().split() != text.encode().split():
            return (
                f"Note: {name} is another cyborg's, so your editor does not know today's settings. "
                f'Renew it with: cyborg schema --out "{folder}"'
            )
    return None


def reference_page() -> str:
    """Return the manual's page of all settings, as Markdown."""
    lines = [_INTRODUCTION]
    for name, model in _FILES.items():
        schema = model.model_json_schema()
        lines += _section(f"## {name}.yaml", "", schema, dict(schema["$defs"]))
    return "\n".join(lines)


def _section(title: str, path: str, schema: Any, definitions: Any) -> Iterator[str]:
    """A section that stands in several places is taken from `definitions` at the first."""
    yield f"{title}\n\n{schema['description']}\n"
    if any("description" in setting for setting in schema["properties"].values()):
        yield "| Setting | Default | Values | Meaning |\n| --- | --- | --- | --- |"
    inner = {}
    for name, setting in schema["properties"].items():
        options = setting.get("anyOf", [setting])
        references = [_innermost(each).get("$ref") for each in options]
        if reference := next(filter(None, references), None):
            inner[path + name] = reference.rpartition("/")[2]
        if "description" in setting:
            default = _default(setting) if "default" in setting else "required"
            default = "as below" if reference and setting.get("default") else default
            where = "below" if inner.get(path + name) in definitions else "above"
            values = f"see {where}" if reference else _values(options[0])
            yield f"| `{name}` | {default} | {values} | {setting['description']} |"
    yield ""
    for name, kind in inner.items():
        if section := definitions.pop(kind, None):
            yield from _section(f"### {name}", f"{name}.", section, definitions)


def _innermost(option: Any) -> Any:
    """Return the schema of a list's entries, or of a mapping's values."""
    inner = option.get("items") or option.get("additionalProperties")
    inner = inner or next(iter(option.get("patternProperties", {}).values()), None)
    return _innermost(inner) if isinstance(inner, dict) else option


def _default(setting: Any) -> str:
    default = setting["default"]
    return "empty" if default in (None, [], {}) else f"`{json.dumps(default)}`"


def _values(option: Any) -> str:
    option = option.get("anyOf", [option])[0]
    if option.get("type") == "array":
        return f"list of: {_values(option.get('items') or option['prefixItems'][0])}"
    if "enum" in option or "const" in option:
        return ", ".join(option.get("enum") or [option["const"]])
    kinds = {"string": "text", "boolean": "true, false", "object": "pairs"}
    bounds = [f"{sign} {option[key]:.10g}" for key, sign in _BOUNDS.items() if key in option]
    bounds = bounds[1:] if {"minimum", "exclusiveMinimum"} <= option.keys() else bounds
    return ", ".join([kinds.get(option["type"], option["type"]), *bounds])
