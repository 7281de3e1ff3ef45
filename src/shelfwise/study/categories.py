"""One analysis of each category in a file, and their results together."""

import sys
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
import pydantic_core

from shelfwise.errors import InputError, nearest_match, printable
from shelfwise.report.index import Entry, Index, render_index
from shelfwise.study.category import Job, Outcome, run_category
from shelfwise.study.category_folders import CategoryFolders, fingerprint
from shelfwise.study.division import Division
from shelfwise.study.folder import check_folder, replace_contents, to_csv
from shelfwise.study.saved import load
from shelfwise.study.study import ANALYSES, Study
from shelfwise.study.study_file import study_text
from shelfwise.tables.table import Source

_FILES = ("index.html", "summary.csv", "result.json", "dropped_rows.csv", "study.toml")


@dataclass(frozen=True, repr=False)
class Categories:
    """The results of one analysis on each category."""

    index: Index
    errors: Mapping[str, Exception]  # of the categories with no result
    dropped_rows: pl.DataFrame  # row, reason: those that are in no category
    _outcomes: Mapping[str, Outcome]
    _out: Path | None

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each category, with its status and main figures."""
        return self.index.summary()

    @property
    def converged(self) -> bool:
        return all(outcome.entry.status == "ok" for outcome in self._outcomes.values())

    def fit(self, category: str) -> Any:
        """One category's fit, for further questions."""
        if category in self.errors:
            raise InputError(f"{category!r} has no fit. {self.index.entries[category].answer}")
        if category not in self._outcomes:
            hint = nearest_match(category, self._outcomes)
            raise InputError(f"There is no category {category!r}.{hint}")
        if self._out is None:
            return self._outcomes[category].fit
        return load(self._out / self.index.folders[category] / "fit.nc")

    def to_dict(self) -> dict[str, Any]:
        """Each category's result, or `{"error": message}`."""
        return {name: self._result(name) for name in self.index.entries}

    def to_json(self) -> str:
        # One at a time: as Python objects, a million appraisals would take gigabytes.
        each = (
            pydantic_core.to_json({name: self._result(name)}, indent=1)
            for name in self.index.entries
        )
        return "{\n" + ",\n".join(one[2:-2].decode() for one in each) + "\n}"

    def _result(self, name: str) -> dict[str, Any]:
        if name in self.errors:
            return {"error": self.index.entries[name].answer}
        result = pydantic_core.from_json(self._outcomes[name].result)
        return result | {"warnings": [*result["warnings"], *self.index.notes]}

    def __repr__(self) -> str:
        return f"<Categories: {self.index.headline}>"


def run_by(
    analysis: str,
    data: Source,
    by: str,
    *,
    out: str | PathLike[str] | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Categories:
    """Run "price", "ratings", "choice" or "promo" on each value of the column `by`.

    The options are those of the analysis's fit and of its question.
    """
    if analysis not in ANALYSES:
        raise InputError(f"The analysis must be one of {', '.join(ANALYSES)}, not {analysis!r}.")
    source = Path(data) if isinstance(data, str | PathLike) else data
    study = Study.of(analysis, source, options | {"by": by, "scheduler": scheduler})
    return run_categories(study, None if out is None else Path(out), keep_fits=True)


def run_categories(
    study: Study, out: Path | None, study_file: Path | None = None, keep_fits: bool = False
) -> Categories:
    from shelfwise.study import cluster  # an extra, and slow to import

    inputs = [*study.inputs, *filter(None, [study_file])]
    if out is not None:
        check_folder(out, inputs, _FILES)
    division = Division(study)
    folders = None if out is None else CategoryFolders(out, division.names, inputs)
    errors: dict[str, Exception] = {name: InputError(why) for name, why in division.refused.items()}
    outcomes, fingerprints, sizes = dict[str, Outcome](), dict[str, str](), dict[str, int]()

    def job_for(name: str) -> Job:
        own, notes = division.study(name)
        return Job(own, tuple(notes), out is not None, keep_fits and out is None)

    for name in (name for name in division.names if name not in errors):
        job = job_for(name)
        if folders is not None:
            fingerprints[name] = fingerprint(job)
            if earlier := folders.finished(name, fingerprints[name]):
                outcomes[name] = earlier
                continue
        sizes[name] = len(job.study.data.row_numbers)
    if outcomes:
        _say(f"Already done, and unchanged: {len(outcomes):,} of {len(division.names):,}.")

    def finish() -> Generator[tuple[str, Outcome | Exception]]:
        # The largest first, so that no worker is left with a long one at the end.
        jobs = ((name, job_for(name)) for name in sorted(sizes, key=lambda name: -sizes[name]))
        with cluster.connected(study.split.scheduler, len(sizes)) as client:
            yield from cluster.run_jobs(client, run_category, jobs, _say)

    if sizes:
        with closing(finish()) as results:
            for count, (name, result) in enumerate(results, 1):
                if isinstance(result, Exception):
                    errors[name] = result
                else:
                    if out is not None and folders is not None:
                        replace_contents(out, {}, inputs)  # the earlier summary is no longer true
                        folders.write(name, result, fingerprints[name])
                    outcomes[name] = replace(result, files={})
                state = "failed" if isinstance(result, Exception) else result.entry.status
                _say(f"[{count}/{len(sizes)}] {name}: {state}")

    if not outcomes:
        _refuse_common_mistake(errors)
    index = _index(study, division, outcomes, errors, folders)
    in_order = {name: errors[name] for name in division.names if name in errors}
    categories = Categories(index, in_order, division.dropped_rows, outcomes, out)
    if out is not None and folders is not None:
        replace_contents(out, _contents(categories, study, out), inputs)
        folders.keep_only(outcomes)
    return categories


def _say(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr, flush=True)


def _refuse_common_mistake(errors: Mapping[str, Exception]) -> None:
    """A mistyped option is one error, not many, and should not cost the earlier results."""
    first = next(iter(errors.values()))
    if isinstance(first, InputError) and all(str(error) == str(first) for error in errors.values()):
        raise InputError(str(first))


def _index(
    study: Study,
    division: Division,
    outcomes: Mapping[str, Outcome],
    errors: Mapping[str, Exception],
    folders: CategoryFolders | None,
) -> Index:
    def entry(name: str) -> Entry:
        if name in outcomes:
            return outcomes[name].entry
        error = errors[name]
        is_ours = type(error).__module__.startswith("shelfwise.")
        message = str(error) if is_ours else f"{type(error).__name__}: {error}"
        return Entry("failed", message, division.rows_in(name))

    return Index(
        ANALYSES[study.analysis].summary,
        division.column,
        {name: entry(name) for name in division.names},
        {} if folders is None else {name: folders.names[name] for name in outcomes},
        division.notes,
    )


def _contents(categories: Categories, study: Study, out: Path) -> dict[str, bytes]:
    contents = {
        "index.html": render_index(categories.index).encode(),
        "summary.csv": to_csv(categories.summary),
        "result.json": categories.to_json().encode(),
        "dropped_rows.csv": to_csv(categories.dropped_rows),
    }
    values = [study.data, *study.options.values(), *dict(study.question).values()]
    if not any(hasattr(value, "columns") for value in values):  # a frame has no path to record
        contents["study.toml"] = study_text(study, out).encode()
    return contents
