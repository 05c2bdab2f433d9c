"""The plan of a study's analysis, which is fixed before its first session."""

from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, WrapValidator, model_validator

from cyborg.protocol.parts import Visit
from cyborg.protocol.section import Duration, Names, SettingError, Settings

PEOPLE, BEST_MEMBER = "people", "best_member"
FORM = "form:"
"""With a form's name, the outcome that is its score."""
OutcomeName = Literal[
    "accuracy", "d_prime", "bias", "rating", "missing", "answered_accuracy", "rt_ms", "confidence",
    "switched", "gain", "first_accuracy", "first_d_prime", "first_bias", "first_rating",
    "rating_auc", "confidence_auc", "eeg_auc", "brier", "m_ratio", "slope", "rating_gap",
    "eeg_rating_auc",
]  # fmt: skip
OF_ANYONE = (
    "accuracy", "d_prime", "bias", "missing", "answered_accuracy", "gain", "first_accuracy",
    "first_d_prime", "first_bias", "brier", "slope",
)  # fmt: skip
"""The outcomes that a machine or a rule can have too."""
FEWEST_RATINGS = 50  # for m_ratio
_OF_A_BEST_MEMBER = ("accuracy", "d_prime", "slope")
CHANCE = {
    "d_prime": 0,
    "first_d_prime": 0,
    "gain": 0,
    "rating_auc": 0.5,
    "confidence_auc": 0.5,
    "eeg_auc": 0.5,
    "eeg_rating_auc": 0.5,
}


def _own_words_in_any_case(value: object) -> object:
    """A machine's name keeps its capitals."""
    word = str(value).lower()
    return word if word in (BEST_MEMBER, "chance") else value


def _outcome_or_form(value: object, known: Callable[[object], str]) -> str:
    word = str(value).lower().replace(" ", "")
    return word if word.startswith(FORM) else known(word)


def visit_name(number: int) -> str:
    """Return what a contrast calls a visit."""
    return f"visit {number}"


class Primary(Settings):
    """The one test that answers the study's question."""

    outcome: Annotated[
        OutcomeName,
        WrapValidator(
            _outcome_or_form,
            json_schema_input_type=OutcomeName | Annotated[str, Field(pattern=f"^{FORM}")],
        ),
        PlainSerializer(str),
    ] = Field(
        "accuracy",
        description="Of a trial's last answer; with first_, of its first. rt_ms, the decoded "
        "confidence, the AUCs, brier, m_ratio and rating_gap are always of the first. switched is "
        "the share of answers that were changed, and gain the accuracy that this added. form:NAME "
        "is a form's score.",
    )
    of: str = Field(PEOPLE, description="people, a machine's name, a rule, or joint.")
    contrast: Names = Field(
        (), description="Two conditions. The difference is the first less the second."
    )
    visits: tuple[Visit, Visit] | None = Field(
        None, description="Instead of contrast: two visits of the same people, as [2, 1]."
    )
    against: Annotated[str, BeforeValidator(_own_words_in_any_case)] | None = Field(
        None,
        description="Instead of contrast, over all trials: a rule, a machine's name or people; "
        "best_member for accuracy, d_prime or slope; or chance for d_prime, gain or an AUC.",
    )

    @property
    def sides(self) -> tuple[str, str]:
        """What the difference is between."""
        if self.visits:
            return visit_name(self.visits[0]), visit_name(self.visits[1])
        return (self.of, self.against) if self.against else (self.contrast[0], self.contrast[1])

    @model_validator(mode="after")
    def _two_sides(self) -> Self:
        if self.visits:
            if self.contrast or self.against or self.visits[0] == self.visits[1]:
                raise SettingError(
                    "name two different visits, and no contrast or against", "visits"
                )
        elif self.against is None:
            if len(self.contrast) != 2 or len(set(self.contrast)) != 2:
                raise SettingError(
                    "name two different conditions, as [informed, alone]", "contrast"
                )
        elif self.contrast:
            raise SettingError("contrast and against exclude each other; remove one", "against")
        elif self.against == BEST_MEMBER and self.outcome not in _OF_A_BEST_MEMBER:
            listed = ", ".join(_OF_A_BEST_MEMBER)
            raise SettingError(f"the best member is compared by {listed}; name one", "outcome")
        elif self.against == "chance" and self.outcome not in CHANCE:
            raise SettingError(f"chance is known only for {', '.join(CHANCE)}; name one", "outcome")
        return self


class Exclude(Settings):
    """What is left out. A group's decision goes wherever one of its people's answers does."""

    fastest_ms: Duration | None = Field(
        None, description="Leave out a person's trial if their first answer was quicker than this."
    )
    slowest_sds: float | None = Field(
        None,
        gt=0,
        description="The same if it was slower than their median by this many robust SDs (log).",
    )
    late_flips: bool = Field(False, description="The same if the scene's timing is in doubt.")
    most_missing_share: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="Leave out a person who gave no first answer in more than this share of their "
        "trials.",
    )
    at_chance: bool = Field(False, description="Leave out a person whose d' is 0 or less.")


class Analysis(Settings):
    """The plan of the analysis. The report leads with it, and calls all else exploratory."""

    primary: Primary | None = None
    exclude: Exclude = Exclude()
    level: str | None = Field(
        None,
        description="The manifest's column with the stimulus's strength, such as contrast, where 0 "
        "is none. Psychometric slopes are over it.",
    )
