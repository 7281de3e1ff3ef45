import re
import subprocess
import sys
from itertools import chain

import polars as pl
import pytest
from rich.console import Console

import shelfwise as sw
from shelfwise.report import choice_charts, terminal
from shelfwise.report.chart import Chart
from shelfwise.report.page import render_page
from shelfwise.report.story import Listing, listing_of
from shelfwise.report.telling import tell
from shelfwise.report.wording import money


def parts(answer, kind):
    found = chain(*vars(tell(answer).sections()).values())
    return {getattr(part, "name", part.title): part for part in found if isinstance(part, kind)}


@pytest.mark.parametrize(
    ("value", "currency", "text"),
    [
        (-3299.4, "$", "-$3,299"),
        (12.5, "EUR", "EUR 12.50"),
        (0.58, "Fr.", "Fr. 0.58"),
        (0.116, "£", "£0.116"),
        (999.999, "", "1,000"),
        (None, "$", "–"),
    ],
)
def test_money(value, currency, text):
    assert money(value, currency) == text


def test_no_currency_is_assumed(priced):
    data, fit = priced
    bare = fit.model_copy(update={"options": fit.options.replace(currency="")}).answer(data.head(1))
    text = render_page(bare).split("<body>")[1].split('<script type="module">')[0]
    assert not re.search("[$€£]", text)


def test_each_analysis_has_its_charts(answers):
    sampler = {"convergence", "trace", "ranks"}
    prices = {"size", "group_sizes:brand", "groups:brand", "residuals:size", "residuals:time"}
    prices |= {"calibration", "replicas", "price_index", "attributes", "all_items"}
    ratings = {"leaders", "laggards", "votes", "mean_by_period", "shares_by_period", "size"}
    ratings |= {"value_for_money", "shrinkage", "groups:brand", "collection", "outside", "versus"}
    wanted = {
        "range": prices | {"comparison", "scales", "collection", "bargains"},
        "one price": prices | {"fair_price", "steps", "peers:brand"},
        "ratings": ratings | {"predictions", "residuals", "replicas", "trend"},
        "choice": {"shares", "scenario", "elasticities", "diversion", "energy", "replicas"},
    }
    for kind, names in wanted.items():
        assert names | sampler <= set(answers[kind].charts())


def test_titles_state_what_the_result_holds(answers):
    answer = answers["one price"]
    row, charts = answer.values["appraisals"].row(0, named=True), parts(answer, Chart)
    assert (
        f"€{row['fair_price_low']:.2f} to €{row['fair_price_high']:.2f}"
        in charts["fair_price"].title
    )
    assert charts["steps"].rows["end"][-1] == pytest.approx(row["fair_price"])
    best = answer.fit.premiums.sort("premium")["level"]
    assert re.search(
        f"{re.escape(best[-1])} is highest.* {re.escape(best[0])} lowest",
        charts["groups:brand"].title,
    )


def test_the_page_names_the_rows_left_out(answers):
    dropped = answers["range"].fit.dropped_rows["row"]
    expected = f"{dropped[0]}–{dropped[2]}, {dropped[3]}"
    assert parts(answers["range"], Listing)["Rows left out"].rows == [["no price", expected, "4"]]


def test_a_huge_table_keeps_its_ends_and_says_so():
    table = pl.DataFrame({"n": range(100_000)})
    listing = listing_of("All", table, {"n": lambda row: str(row["n"])}, most=4)
    assert listing.rows == [["0"], ["1"], ["99998"], ["99999"]]
    assert "of 100,000 rows" in listing.note


def test_the_terminal_gives_the_headline_in_one_screen(
    answers, priced, rated, chosen, names, capsys
):
    plain = [fit.answer() for _, fit in (priced, rated, chosen)]
    for answer in (*plain, answers["one price"], answers["some prices"]):
        terminal.show(answer)
        lines = capsys.readouterr().out.splitlines()
        assert lines[0] == tell(answer).headline
        assert sum(1 + len(line) // 101 for line in lines) <= 40
    assert all(name in "".join(lines) for name in names)


def test_a_notebook_shows_tables_with_names_as_text(answers, priced):
    html = answers["some prices"]._repr_html_()
    assert "<td>&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;</td>" in html
    assert "<img" not in html
    assert "Best bargains" in priced[1]._repr_html_()


def test_charts_are_altair_objects_to_restyle_and_save(answers, tmp_path):
    import altair

    charts = answers["one price"].charts()
    for kind in ("range", "ratings", "choice"):  # looking one up checks it against the schema
        assert all(isinstance(one, altair.LayerChart) for one in answers[kind].charts().values())
    charts["fair_price"].properties(width=300, title="Mine").save(tmp_path / "chart.svg")
    assert ">Mine<" in (tmp_path / "chart.svg").read_text()
    charts["steps"].save(tmp_path / "chart.png")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(KeyError, match="Did you mean 'steps'"):
        charts["step"]


def test_a_page_needs_neither_altair_nor_a_renderer(priced, tmp_path):
    render_page(priced[1].answer())  # caches the bundle
    priced[1].save(tmp_path / "fit.nc")
    script = (
        "import sys, shelfwise as sw; sw.write_report(sw.load('fit.nc'), 'report.html');"
        "print({'altair', 'vl_convert'} & set(sys.modules))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout == "set()\n", run.stderr


@pytest.mark.parametrize("rows", [4, 12])
def test_tiny_and_bare_data_still_get_a_page(rows):
    data = sw.simulate_ratings(rows, 2, 1).data.with_columns(price=pl.int_range(rows) % 3 + 1.5)
    counts = [f"stars_{level}" for level in range(1, 6)]
    for fit in (sw.fit_prices(data, price="price"), sw.fit_ratings(data, counts=counts)):
        text = render_page(fit.answer()).split("<body>")[1].split('<script type="module">')[0]
        assert "R-hat" in text
        assert not re.search(r"\b(nan|None|inf)\b", text)


def test_the_choice_check_counts_what_it_fits():
    table = pl.DataFrame(
        {"offer": ["a", "b"], "offers": [10, 2000], "observed": [0.2, 0.9], "fitted": 0.2}
    ).with_columns(fitted_low=0.1, fitted_high=0.3)
    assert "for 1 of 2 kinds" in choice_charts.replicas(table).title


@pytest.mark.parametrize("width", [40, 60, 80])
def test_a_narrow_terminal_cuts_no_figure(width, capsys):
    row = ["A rather long name", "USD 1,115,240", "USD 803,922 to USD 1,547,116", "-USD 765,240"]
    terminal.show_listing(
        Console(width=width), Listing("Dear", ["Item", "Fair", "Range", "Gap"], [row])
    )
    shown = capsys.readouterr().out
    assert all(figure in shown for figure in ("1,115,240", "803,922", "1,547,116", "765,240"))


def test_a_free_alternative_does_not_set_the_headline():
    panel = sw.simulate_choices(60, 6, 3)
    fit = sw.fit_choices(panel.data, **panel.options | {"intercepts": False, "pooled": True})
    products = pl.DataFrame({"name": ["1", "2"], "regular_price": [0.0, 7.0], "share": [0.9, 0.1]})
    ends = {f"elasticity{end}": pl.Series([0, -4.3], dtype=float) for end in ("", "_low", "_high")}
    answer = fit.answer().adding(products=products.with_columns(**ends))
    assert "At 7.00, an alternative" in tell(answer).headline
    assert "elasticity of -4.30" in tell(answer).headline
