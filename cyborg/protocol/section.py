"""What the protocol's and the rig's settings have in common."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_serializer,
    model_validator,
)


class SettingError(ValueError):
    """A setting that does not go with its neighbours. `path` leads to it from its section."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


class Settings(BaseModel):
    """A section of a YAML file. It is frozen, and refuses names that it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: Any) -> Any:
        return {} if value is None else value

    def changed(self, **settings: object) -> Self:
        """Return a copy with these settings, checked as a file's would be."""
        return self.model_validate(dict(iter(self)) | settings)


class NamedEntry(Settings):
    """One of a list, written as the name of its kind, or as that name with its settings."""

    @classmethod
    def of_one_kind(cls, entry: dict[str, Any]) -> dict[str, Any]:
        """Return it with defaults for a bare name. Raise ValueError unless it has one kind."""
        raise NotImplementedError

    @model_validator(mode="before")
    @classmethod
    def _named(cls, value: Any) -> Any:
        value = {value.strip().lower(): None} if isinstance(value, str) else value or {}
        return cls.of_one_kind(value) if isinstance(value, dict) else value

    @model_serializer(mode="wrap")
    def _without_other_kinds(self, serialise: Any) -> Any:
        return {name: own for name, own in serialise(self).items() if own is not None}

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> Any:
        schema = handler(core_schema)
        handler.resolve_ref_schema(schema)["type"] = ["object", "string"]
        return schema


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


NoneInWords = Literal["none", "off", "no"]


def none_in_words(value: Any) -> Any:
    """Return None for a word such as `none`, and any other value as it is."""
    return None if _lower(value) in get_args(NoneInWords) else value


AnyCase = BeforeValidator(_lower)
OneOrMore = BeforeValidator(_listed)
Names = Annotated[tuple[str, ...], OneOrMore]

HOUR_MS = 3_600_000
Duration = Annotated[float, Field(ge=0, le=HOUR_MS)]
Degrees = Annotated[float, Field(gt=0, le=120)]
Share = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


def some_of(words: Any) -> BeforeValidator:
    """For a tuple of a Literal's words: they may be in any case, one alone, or none."""

    def listed(value: Any) -> Any:
        value = _listed(value)
        return (
            [_lower(each) for each in value if none_in_words(each)]
            if isinstance(value, list)
            else value
        )

    return BeforeValidator(listed, json_schema_input_type=list[words] | words | NoneInWords)


CODE_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$"
CODE_HINT = "up to 32 letters, digits, - and _, starting with a letter or digit"
