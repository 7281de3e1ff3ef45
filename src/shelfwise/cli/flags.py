"""Command-line flags made from the option models, so that each option is declared once."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, get_origin

from cyclopts import Group, Parameter
from pydantic.fields import FieldInfo

from shelfwise.posterior.options import FitOptions
from shelfwise.study.study import Analysis, Split

_NOT_FLAGS = {"specification"}  # too deep for a command line; study files take it


def flags_of(analysis: Analysis) -> list[inspect.Parameter]:
    """Every flag is optional and arrives as text: the models check them, and know the defaults."""
    fields: Mapping[str, FieldInfo] = analysis.fields
    model, question, reading, split = (
        Group(title, sort_key=place)
        for place, title in enumerate(["Model", "Question", "Reading and sampling", "Many at once"])
    )
    # The most particular model's options come first.
    owners = [*analysis.options.__mro__, analysis.question, Split]
    names = [name for owner in owners for name in inspect.get_annotations(owner) if name in fields]
    groups = {
        **dict.fromkeys(analysis.question.model_fields, question),
        **dict.fromkeys(FitOptions.model_fields, reading),
        **dict.fromkeys(Split.model_fields, split),
    }
    return [
        _flag(name, fields[name], groups.get(name, model))
        for name in dict.fromkeys(names)
        if name not in _NOT_FLAGS
    ]


def _flag(name: str, field: FieldInfo, group: Group) -> inspect.Parameter:
    spelling = (field.alias or name).replace("_", "-")
    kind: Any = str
    negative: tuple[str, ...] = ()
    if field.annotation in (bool, bool | None):
        kind, negative = bool, () if field.default is False else (f"--no-{spelling}",)
    elif get_origin(field.annotation) in (tuple, dict):
        kind = list[str]
    elif field.annotation == Path | None:
        kind = Path
    settings = Parameter(
        name=f"--{spelling}",
        negative=negative,
        help=field.description,
        group=group,
        show_default=False,
        consume_multiple=kind == list[str],
        json_list=False,  # a column may be called "[a]"
    )
    annotation = Annotated[kind | None, settings]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
