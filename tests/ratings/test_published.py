"""The published Lego analysis, and R's ordinal package, on the public data."""

import numpy as np
import polars as pl
import pytest

import shelfwise as sw
from shelfwise.examples import lego_ratings


@pytest.fixture(scope="module")
def full(real_data):
    return lego_ratings.fit_published()


def test_the_published_parameters(full):
    assert full.converged
    assert full.items.height == 4907
    mean = dict(full.parameters.select("name", "mean").iter_rows())
    assert mean["sd(Theme)"] == pytest.approx(0.281, abs=0.01)
    assert mean["sd(Subtheme)"] == pytest.approx(0.183, abs=0.005)
    assert mean["sd(item)"] == pytest.approx(0.314, abs=0.003)
    gaps = np.diff([mean[f"cutpoint[{level}]"] for level in range(1, 5)])
    assert gaps == pytest.approx([1.204, 1.229, 1.303], abs=0.01)
    assert mean["log(Pieces)"] == pytest.approx(0.288, abs=0.01)
    assert mean["log(RRP$)"] == pytest.approx(0.127, abs=0.01)


def test_the_published_ratings(full):
    rating = dict(full.items.select("id", "rating").iter_rows())
    found = [rating[name] for name in ("75192-1", "10283-1", "21312-1", "75302-1")]
    assert found == pytest.approx([4.69, 4.74, 4.11, 3.66], abs=0.025)


def test_the_full_model_predicts_better_than_the_time_model(full):
    assert full.elpd_loo["estimate"] == pytest.approx(-51_590, abs=20)
    table = sw.compare({"time": lego_ratings.fit_published(full=False), "full": full})
    assert table["model"].to_list() == ["full", "time"]
    assert table["difference"][1] < -10 * table["difference_se"][1]


def test_the_example_predicts_just_the_unrated_sets(full):
    values = lego_ratings.ask(full).values
    assert values["predictions"].height == 6420 - 4907
    assert set(values["predictions"]["id"]).isdisjoint(full.items["id"])
    assert values["collection"]["items"] + len(values["collection"]["not_found"]) > 80


WINE = {"rating": "rating", "attributes": ["temp", "contact"]}
NAMES = {"tempwarm": "temp[warm]", "contactyes": "contact[yes]", "judge": "sd(judge)"}
NAMES |= {f"{level}|{level + 1}": f"cutpoint[{level}]" for level in range(1, 5)}


@pytest.mark.parametrize(
    ("file", "model", "options"),
    [
        ("wine.csv", "clm_logit", WINE),
        ("wine.csv", "clmm_logit", WINE | {"rater": "judge"}),
        ("wine.csv", "clmm_probit", WINE | {"rater": "judge", "link": "probit"}),
        ("insteval.csv.gz", "clm_logit", {"rating": "y", "attributes": ["service"]}),
    ],
)
def test_linear_fits_match_clm_and_clmm(real_data, file, model, options):
    fit = sw.fit_ratings(real_data / "ratings" / file, linear=True, **options)
    assert fit.converged
    ours = {row["name"]: row for row in fit.parameters.iter_rows(named=True)}
    peers = pl.read_csv(real_data / "peer_fits.csv").filter(
        pl.col("kind") != "fit", file=f"ratings/{file.split('.')[0]}", model=model
    )
    assert peers.height == len(ours)
    for kind, term, estimate, se in peers.select("kind", "term", "estimate", "se").iter_rows():
        row = ours.get(NAMES.get(term, term)) or ours["contact"]
        if kind == "sd":
            assert row["low"] < estimate < row["high"]
        else:
            assert abs(row["mean"] - estimate) < se / 2, term


def test_books_with_millions_of_votes_get_their_observed_means(real_data):
    books = real_data / "ratings" / "goodbooks.csv.gz"
    options = {"counts": [f"ratings_{n}" for n in range(1, 6)], "where": "book_id <= 400"}
    fit = sw.fit_ratings(books, **options)
    assert fit.converged
    items = fit.items
    error = (items["spread"] / items["count"].sqrt()).to_numpy()
    assert np.abs((items["rating"] - items["observed"]).to_numpy() / error).max() < 0.3
    widths = (items["rating_high"] - items["rating_low"]).to_numpy() / (2 * 1.645 * error)
    assert widths.mean() == pytest.approx(1, abs=0.03)
    assert fit.answer().values["misfits"] == 0

    naive = sw.fit_ratings(books, linear=True, **options)
    assert any("cannot fit" in warning for warning in naive.answer().warnings)
    assert sw.compare({"naive": naive, "default": fit})["model"][0] == "default"
