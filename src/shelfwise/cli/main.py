"""The commands. Each imports its work when it runs, so that `--help` is quick."""

import atexit
import gc
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, CycloptsError, Parameter

from shelfwise.cli.flags import flags_of
from shelfwise.cli.output import (
    BAD_INPUT,
    INTERRUPTED,
    print_error,
    print_json,
    show_answer,
    show_categories,
)
from shelfwise.errors import InputError, printable
from shelfwise.study.study import ANALYSES, Split, Study

Json = Annotated[bool, Parameter(negative=(), help="Print the result as JSON, and nothing else.")]
Out = Annotated[Path | None, Parameter(help="A folder for the report, JSON, tables and saved fit.")]
Seed = Annotated[int, Parameter(help="Seed of the random numbers.")]
Data = Annotated[
    Path,
    Parameter(help="A table, - for standard input, or a saved fit.", allow_leading_hyphen=True),
]

app = App(
    name="shelfwise",
    help="Fair prices, true ratings and promotion odds from your own spreadsheet.",
    help_format="plaintext",
    result_action="return_value",
    exit_on_error=False,
    print_error=False,
    suppress_keyboard_interrupt=False,
)


def _run(study: Study, json: bool, out: Path | None, study_file: Path | None = None) -> int:
    if study.split.by is None:
        from shelfwise.study.run import run

        return show_answer(run(study, out, study_file), json)
    from shelfwise.study.categories import run_categories

    return show_categories(run_categories(study, out, study_file), json)


def _analysis_command(analysis: str) -> Callable[..., int]:
    def command(data: Data, /, *, json: Json = False, out: Out = None, **flags: Any) -> int:
        given = {name: value for name, value in flags.items() if value is not None}
        return _run(Study.of(analysis, data, given), json, out)

    common = list(inspect.signature(command).parameters.values())[:-1]
    parameters = [*common, *flags_of(ANALYSES[analysis])]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


for _place, (_name, _analysis) in enumerate(ANALYSES.items()):
    app.command(_analysis_command(_name), name=_name, help=_analysis.summary, sort_key=_place)


@app.command
def run(
    study: Path,
    /,
    *,
    json: Json = False,
    out: Out = None,
    scheduler: Annotated[
        str | None, Parameter(help=Split.model_fields["scheduler"].description)
    ] = None,
) -> int:
    """Run the analysis that a TOML file describes."""
    from shelfwise.study.study_file import read_study

    described, named = read_study(study)
    if scheduler is not None:
        described = replace(described, split=described.split.replace(scheduler=scheduler))
    return _run(described, json, out or named, study)


@app.command
def compare(*fits: Path, json: Json = False) -> int:
    """Say which of several saved fits predicts best."""
    import shelfwise
    from shelfwise.report.terminal import show_comparison

    loaded = {str(path): shelfwise.load(path) for path in fits}
    models, scales = shelfwise.compare(loaded), shelfwise.compare_scales(loaded)
    if json:
        print_json(f'{{"models": {models.write_json()}, "scales": {scales.write_json()}}}')
    else:
        show_comparison(models, scales)
    return 0


@app.command
def example(
    name: Literal["lego-price", "lego-ratings", "margarine"],
    /,
    *,
    published: Annotated[
        bool, Parameter(negative=(), help="Fit the published models, and compare the figures.")
    ] = False,
    seed: Seed = 1,
    json: Json = False,
    out: Out = None,
) -> int:
    """Run an analysis of public data, which is downloaded once."""
    from shelfwise.examples.catalogue import EXAMPLES
    from shelfwise.study.folder import check_folder, write_folder

    if out is not None:
        check_folder(out, ())
    answer = EXAMPLES[name](published, seed)
    if out is not None:
        write_folder(answer, out)
    return show_answer(answer, json)


@app.command
def demo(*, seed: Seed = 1, out: Out = None) -> int:
    """Run all three analyses on simulated data, offline."""
    from shelfwise.examples.demo import demo_answers
    from shelfwise.report.terminal import show_heading
    from shelfwise.study.folder import write_folder

    status = 0
    for heading, answer in demo_answers(seed):
        show_heading(heading)
        status = max(status, show_answer(answer, json=False))
        if out is not None:
            write_folder(answer, out / answer.analysis)
            print(f"Report: {printable(str(out / answer.analysis / 'report.html'))}")
    return status


@app.command
def serve(
    *fits: Path,
    port: Annotated[int, Parameter(help="The port on 127.0.0.1; 0 takes any free one.")] = 8765,
    currency: Annotated[
        str | None, Parameter(help="The symbol to show with money, in place of the fits' own.")
    ] = None,
    browser: Annotated[
        bool, Parameter(name="--open", negative=(), help="Open the pages in your browser.")
    ] = False,
) -> int:
    """Try what-ifs on saved fits, in the browser."""
    from shelfwise.study.extras import needing_extra

    with needing_extra("app", "serve"):
        from shelfwise.app.serving import serve
    serve(fits, port, currency, browser)
    return 0


def run_command(arguments: Sequence[str]) -> int:
    """The exit status."""
    try:
        return app(arguments) or 0
    except (InputError, CycloptsError) as error:
        print_error(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return INTERRUPTED


def main() -> None:
    # Idle BLAS threads spin, and the chains use the cores better.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' objects for garbage would take a sixth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        sys.exit(run_command(sys.argv[1:]))
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
