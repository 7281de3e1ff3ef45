"""Studies as TOML, with paths relative to the file."""

import os
import tomllib
from pathlib import Path
from typing import Any

import pydantic_core
import tomli_w

from shelfwise.errors import InputError, nearest_match
from shelfwise.study.study import ANALYSES, STANDARD_INPUT, Study


def read_study(path: Path) -> tuple[Study, Path | None]:
    """The study, and the output folder if it names one."""
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None

    def located(key: str) -> Path:
        value = given.pop(key, None)
        if not isinstance(value, str) or "\0" in value:
            raise InputError(f'It needs a file\'s path, as {key} = "name".')
        return STANDARD_INPUT if Path(value) == STANDARD_INPUT else path.parent / value

    try:
        analysis = str(given.pop("analysis", ""))
        if analysis not in ANALYSES:
            hint = nearest_match(analysis, ANALYSES)
            raise InputError(f'It needs analysis = "…", one of {", ".join(ANALYSES)}.{hint}')
        data, out = located("data"), located("out") if "out" in given else None
        for name, field in ANALYSES[analysis].fields.items():
            for key in {name, name.replace("_", "-")} & set(given):
                if field.annotation == Path | None:
                    given[key] = located(key)
        return Study.of(analysis, data, given), out
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def study_text(study: Study, folder: Path) -> str:
    """The file that repeats a study from `folder`."""

    def plain(value: Any) -> Any:
        if isinstance(value, Path) and value != STANDARD_INPUT:
            return Path(os.path.relpath(value.resolve(), folder.resolve())).as_posix()
        return pydantic_core.to_jsonable_python(value, by_alias=False, exclude_none=True)

    question = {
        name: value for name, value in study.question if name in study.question.model_fields_set
    }
    given = {"analysis": study.analysis, "data": study.data, **study.options, **question}
    given["by"] = study.split.by  # but no scheduler: opening a folder's study must send no data
    return tomli_w.dumps({key: plain(value) for key, value in given.items() if value is not None})
