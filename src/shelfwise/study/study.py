"""One analysis of one file, with its options: what a command and a study file both come to."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import model_validator

from shelfwise.choice.options import ChoiceOptions, ChoiceQuestion
from shelfwise.errors import InputError, nearest_match
from shelfwise.options import Options
from shelfwise.posterior.options import FitOptions
from shelfwise.price.options import PriceOptions, PriceQuestion
from shelfwise.promotion.options import Promotion
from shelfwise.ratings.options import RatingsOptions, RatingsQuestion

SAVED_FIT_SUFFIX = ".nc"
STANDARD_INPUT = Path("-")


class Analysis(NamedTuple):
    summary: str
    model: str  # the kind of fit that answers it
    options: type[FitOptions]
    question: type[Options]

    @property
    def fields(self) -> dict[str, Any]:
        return self.options.model_fields | self.question.model_fields | Split.model_fields


ANALYSES = {
    "price": Analysis("Is this price fair?", "price", PriceOptions, PriceQuestion),
    "ratings": Analysis("How good is it really?", "ratings", RatingsOptions, RatingsQuestion),
    "choice": Analysis("How do households choose?", "choice", ChoiceOptions, ChoiceQuestion),
    "promo": Analysis("Will this promotion pay?", "choice", ChoiceOptions, Promotion),
}


class Split(Options):
    """How to run one analysis on many categories."""

    by: str | None = None
    """Fit each value of this column, such as each category or market, on its own."""
    scheduler: str | None = None
    """With --by, the address of a Dask scheduler to use. By default this machine's cores are."""

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.scheduler is not None and self.by is None:
            raise ValueError("--scheduler shares out categories, so it needs --by COLUMN.")
        return self


@dataclass(frozen=True)
class Study:
    analysis: str
    data: Any  # a path; under `split`, also a frame from Python or one category's rows
    options: Mapping[str, Any]  # those given for the fit, by field name
    question: Options
    split: Split

    @classmethod
    def of(cls, analysis: str, data: Any, given: Mapping[str, Any]) -> "Study":
        """Sort options, under either of their names, into the fit's and the question's."""
        kind = ANALYSES[analysis]
        names = {field.alias or name: name for name, field in kind.fields.items()}
        names |= {name: name for name in kind.fields}
        options, question, split = dict[str, Any](), dict[str, Any](), dict[str, Any]()
        for key, value in given.items():
            name = names.get(key.replace("-", "_"))
            if name is None:
                raise InputError(f"{analysis} has no option {key!r}.{nearest_match(key, names)}")
            if name in options or name in question:
                raise InputError(f"The option {key!r} is given twice.")
            if name in Split.model_fields:
                split[name] = value
            else:
                (question if name in kind.question.model_fields else options)[name] = value
        if isinstance(data, Path) and (data / "fit.nc").is_file():  # a folder that --out wrote
            data = data / "fit.nc"
        if not _is_saved_fit(data):
            checked = kind.options(**options)
            options = {name: getattr(checked, name) for name in options}
        elif split.get("by") is not None:
            raise InputError(f"--by splits rows of data, and {data} is a fit. Give it the data.")
        return cls(analysis, data, options, kind.question(**question), Split(**split))

    @property
    def from_saved_fit(self) -> bool:
        return _is_saved_fit(self.data)

    @property
    def inputs(self) -> list[Path]:
        values = [self.data, *self.options.values(), *dict(self.question).values()]
        return [value for value in values if isinstance(value, Path)]


def _is_saved_fit(data: Any) -> bool:
    return isinstance(data, Path) and data.suffix.lower() == SAVED_FIT_SUFFIX
