"""Settings that name a rule, a decoder or a vision engine: cyborg's own, or a plugin's."""

import re
from typing import Any

from pydantic import GetCoreSchemaHandler, ValidationInfo
from pydantic_core import CoreSchema, core_schema

from cyborg.util.plugins import NAME_PATTERN, Kind

TO_RUN = "to_run"


class NameOf:
    """Annotates a text. It must be installed only where the validation's context is TO_RUN.

    So a session's frozen protocol loads on a PC that lacks its plugins.
    """

    def __init__(self, kind: Kind, *also: str) -> None:
        self._kind, self._also = kind, also

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.with_info_after_validator_function(self._checked, handler(source))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: Any) -> dict[str, Any]:
        own = {"enum": [*self._also, *self._kind.built_in], "type": "string"}
        return {"anyOf": [own, {"pattern": NAME_PATTERN, "type": "string"}]}

    def _checked(self, text: str, info: ValidationInfo) -> str:
        name = text.strip().lower()
        plausible = re.fullmatch(NAME_PATTERN, name) and self._kind.is_plugin(name)
        if (info.context == TO_RUN or not plausible) and (
            reason := self._kind.why_not(name, self._also)
        ):
            raise ValueError(reason)
        return name
