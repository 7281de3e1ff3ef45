"""Pages, and the pieces of them that change with a scenario, as HTML."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from shelfwise.app.form import Scenario
from shelfwise.app.page import Page, View
from shelfwise.report.bundle import asset, vega_bundle
from shelfwise.report.chart import Chart
from shelfwise.report.page import templates


@cache
def _templates() -> jinja2.Environment:
    shared = templates()
    loaders = [jinja2.PackageLoader("shelfwise.app"), *filter(None, [shared.loader])]
    own = shared.overlay(loader=jinja2.ChoiceLoader(loaders))
    own.filters = own.filters | {"kind": lambda part: type(part).__name__}
    return own


def _own_asset(name: str) -> str:
    return files("shelfwise.app").joinpath("templates", name).read_text("utf-8")


@cache
def script() -> str:
    """The block keeps our names apart from the bundle's."""
    return f"{vega_bundle()}\n{{\n{asset('charts.js')}{_own_asset('app.js')}}}"


@cache
def stylesheet() -> str:
    return asset("report.css") + _own_asset("app.css")


def pieces(view: View, scenario: Scenario) -> dict[str, Any]:
    """What a page swaps in: HTML by the id of its place, and Vega-Lite by each chart's name."""
    html = {"answer": _templates().get_template("answer.html").render(view=view)}
    if view.form:
        ranking = _templates().get_template("ranking.html")
        html["ranking"] = ranking.render(view.form, chosen=scenario.all("compare"))
    charts = {part.name: part.spec() for part in view.parts if isinstance(part, Chart)}
    return {"html": html, "charts": charts}


def render_home(pages: Mapping[str, Page]) -> str:
    return _templates().get_template("home.html").render(pages=pages, name=None)


def render_scenario(
    pages: Mapping[str, Page],
    name: str,
    scenario: Scenario,
    view: View | None,
    errors: Mapping[str, str],
) -> str:
    return (
        _templates()
        .get_template(f"{pages[name].analysis}.html")
        .render(
            pages=pages,
            name=name,
            page=pages[name],
            scenario=scenario,
            errors=errors,
            pieces={"html": {}, "charts": {}} if view is None else pieces(view, scenario),
        )
    )
