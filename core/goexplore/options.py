"""The base of every settings model, and the value types they share."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from goexplore.errors import InvalidInputError, unknown_name, validation_message

MAX_COUNT = 10**15
MAX_NAME_LENGTH = 200
_MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}
_COUNT = re.compile(
    r"((?:[1-9]\d{0,2}(?:[, ]\d{3})+|\d[\d_]*|(?=\.\d))(?:\.\d+)?(?:e\+?\d{1,2})?) ?([kmbg]?)"
)


def parse_count(text: str) -> int:
    """Read a count written as 2000000, 2e6, 2_000_000, 2,000,000 or 2M."""
    if match := _COUNT.fullmatch(unicodedata.normalize("NFKC", text).strip().lower()):
        count = Decimal(re.sub("[_, ]", "", match[1])) * _MULTIPLIERS[match[2]]
        if count == int(count) and 0 < count <= MAX_COUNT:
            return int(count)
    raise InvalidInputError(f"{text!r} is not a whole number from 1 to 1e15, such as 2000000, 2e6 or 2M.")


def clean_name(text: str) -> str:
    """One spelling for a name, however its accents and spaces were typed."""
    name = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InvalidInputError(f"A name needs 1 to {MAX_NAME_LENGTH} characters and no control characters.")
    return name


Count = Annotated[
    int,
    Field(gt=0, le=MAX_COUNT),
    BeforeValidator(lambda value: parse_count(value) if isinstance(value, str) else value),
]
Name = Annotated[str, AfterValidator(clean_name)]
ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Preset = Annotated[Literal["default", "paper"], ANY_CASE]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Options(BaseModel):
    """Typed, immutable settings. A field's docstring is its help text; a misspelt field is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _match_names(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        values = {str(name).replace("-", "_"): value for name, value in values.items()}
        for name in values.keys() - cls.model_fields.keys():
            raise InvalidInputError(unknown_name("setting", name, cls.model_fields))
        return values

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate `values`, or raise an `InvalidInputError` that names the bad one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InvalidInputError(validation_message(error.errors())) from None
