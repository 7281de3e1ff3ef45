"""From a study to its answer."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shelfwise.choice.fit import fit_choices
from shelfwise.errors import InputError
from shelfwise.posterior.answer import Answer
from shelfwise.price.fit import fit_prices
from shelfwise.promotion.evaluate import evaluate
from shelfwise.promotion.from_data import fit_and_evaluate
from shelfwise.promotion.options import Promotion
from shelfwise.ratings.fit import fit_ratings
from shelfwise.study.folder import check_folder, write_folder
from shelfwise.study.saved import load
from shelfwise.study.study import ANALYSES, Study
from shelfwise.study.study_file import read_study, study_text

if TYPE_CHECKING:
    from shelfwise.study.categories import Categories

_FITTERS: dict[str, Callable[..., Any]] = {
    "price": fit_prices,
    "ratings": fit_ratings,
    "choice": fit_choices,
}
# These also serve side files, scenarios and reports.
_FREE_AFTER_FITTING = {"seed", "decimal", "date_order", "currency"}


def run(study: Study, out: Path | None = None, study_file: Path | None = None) -> Answer:
    inputs = [*study.inputs, *filter(None, [study_file])]
    for path in study.inputs:  # before the fit, not after it
        if str(path) != "-" and not path.exists():
            raise InputError(f"There is no file {path}.")
    if out is not None:
        check_folder(out, inputs)
    answer = _answer(study)
    if out is not None:
        write_folder(answer, out, inputs, study_text(study, out))
    return answer


def run_study(
    path: str | PathLike[str], out: str | PathLike[str] | None = None
) -> "Answer | Categories":
    """Run a study file. `out` takes the place of the folder that it names.

    A study that has `by` gives `Categories`.
    """
    study, named = read_study(Path(path))
    folder = named if out is None else Path(out)
    if study.split.by is None:
        return run(study, folder, Path(path))
    from shelfwise.study.categories import run_categories  # which calls `run` for each

    return run_categories(study, folder, Path(path), keep_fits=True)


def _answer(study: Study) -> Answer:
    model, question = ANALYSES[study.analysis].model, study.question
    if study.from_saved_fit:
        fit = _reopen(study, model)
    elif isinstance(question, Promotion):
        return fit_and_evaluate(question, study.data, **study.options).answer()
    else:
        fit = _FITTERS[model](study.data, **study.options)
    if isinstance(question, Promotion):
        return evaluate(question, fit).answer()
    return fit.answer(**dict(question))


def _reopen(study: Study, model: str) -> Any:
    fit = load(study.data)
    if fit.analysis != model:
        raise InputError(
            f"{study.data} is a {fit.analysis} fit, and {study.analysis} needs a {model} fit."
        )
    if study.options.get("companions") is False:
        without = fit.options.replace(companions=False)
        fit = fit.model_copy(update={"options": without, "companions": None})
    options = fit.options.replace(**study.options)
    for name in set(study.options) - _FREE_AFTER_FITTING:
        if getattr(options, name) != getattr(fit.options, name):
            raise InputError(
                f"{study.data} was fitted with {name} = {getattr(fit.options, name)!r}, and that "
                "cannot change now. Leave the option out, or fit the data again."
            )
    return fit.model_copy(update={"options": options})
