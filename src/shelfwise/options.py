"""The base of every set of options. It imports nothing heavy, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    ValidationError,
    WrapValidator,
)

from shelfwise.errors import InputError, nearest_match

Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)
]

# From Python it may be a frame, which is saved as no path at all.
SideFile = Annotated[
    Path | None,
    WrapValidator(lambda value, check: value if hasattr(value, "columns") else check(value)),
    PlainSerializer(lambda value: str(value) if isinstance(value, Path) else None),
]


class Options(BaseModel):
    """One declaration serves Python, the command line, study files and saved fits.

    A field's docstring is its help. Its alias, if it has one, is its command-line name.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        validate_by_name=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(self._explain(error)) from None

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        sentences = []
        for problem in error.errors():
            name = ".".join(str(part) for part in problem["loc"])
            if problem["type"] == "extra_forbidden":
                hint = nearest_match(name, cls.model_fields)
                sentences.append(f"There is no option {name!r}.{hint}")
            elif problem["type"] == "missing":
                sentences.append(f"The option {name!r} is required.")
            elif problem["type"] == "value_error":
                sentences.append(str(problem["ctx"]["error"]))
            else:
                sentences.append(f"Option {name!r}: {problem['msg']}, not {problem['input']!r}.")
        return " ".join(sentences)

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some options changed."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return type(self)(**(given | changes))
