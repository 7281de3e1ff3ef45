"""Fits of simulated and degenerate data."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit

import shelfwise as sw

STARS = [f"stars_{level}" for level in range(1, 6)]


def fit_counts(counts, **options):
    data = pl.from_numpy(np.array(counts), orient="row")
    return sw.fit_ratings(data, counts=data.columns, **options)


def coverage(table, name, truth):
    return np.mean(
        (table[f"{name}_low"].to_numpy() <= truth) & (truth <= table[f"{name}_high"].to_numpy())
    )


@pytest.mark.parametrize("votes", [6, 20_000])
def test_the_truth_is_found_and_intervals_cover_it(votes):
    simulation = sw.simulate_ratings(600, votes=votes, spread_sd=0.25)
    fit = sw.fit_ratings(simulation.data, **simulation.options)
    assert fit.converged
    for name, truth in simulation.truth.items():
        assert abs(fit.posterior[name].mean() - truth) < 4 * fit.posterior[name].std(), name
    truth = simulation.data["true_rating"]
    margin = 3.5 * np.sqrt(0.09 / 600)
    assert coverage(fit.items, "rating", truth.to_numpy()) == pytest.approx(0.9, abs=margin)
    assert coverage(fit.items, "rank", truth.rank(descending=True).to_numpy()) > 0.9 - margin


def test_two_items_with_one_mean_differ_in_spread():
    fit = fit_counts([[50, 0, 0, 0, 50], [0, 0, 100, 0, 0]])
    assert fit.converged
    divisive, bland = fit.items.iter_rows(named=True)
    assert divisive["rating_low"] < 3 < divisive["rating_high"]
    assert bland["rating"] == pytest.approx(3, abs=0.03)
    assert divisive["spread_low"] > 1.8
    assert bland["spread_high"] < 0.5
    assert divisive["divisiveness_low"] > bland["divisiveness_high"]
    assert divisive["share_3_high"] < 0.1 < 0.9 < bland["share_3_low"]


def test_a_divisive_item_stands_out_among_ordinary_ones():
    ordinary = np.random.default_rng(0).multinomial(60, [0.1, 0.2, 0.4, 0.2, 0.1], 200)
    fit = fit_counts([[50, 0, 0, 0, 50], [0, 0, 100, 0, 0], *ordinary])
    assert fit.converged
    assert (fit.items["spread"].arg_max(), fit.items["spread"].arg_min()) == (0, 1)


def test_two_perfect_votes_do_not_beat_hundreds_of_nearly_perfect_ones():
    simulation = sw.simulate_ratings(100)
    fit = fit_counts([[0, 0, 0, 0, 2], [2, 3, 10, 60, 400], *simulation.data.select(STARS).rows()])
    assert fit.versus("2", "1")["chance_better"][0] > 0.9


@pytest.mark.parametrize(
    ("levels", "link"), [(2, "logit"), (3, "probit"), (5, "logit"), (11, "logit")]
)
def test_shares_of_any_shape_are_matched_given_a_million_votes(levels, link):
    shares = np.random.default_rng(levels).dirichlet(np.full(levels, 4), 15)
    fit = fit_counts(np.round(1e6 * shares), link=link)
    assert fit.converged
    items = fit.items
    assert (items["rating"] - items["observed"]).abs().max() < 1e-4 * levels
    assert (items["rating_high"] - items["rating_low"]).max() < 0.002 * levels
    found = items.select(f"share_{level + 1}" for level in range(levels))
    np.testing.assert_allclose(found, shares, atol=1e-4)


@pytest.mark.parametrize("empty", [[0], [2], [0, 1, 2]])
def test_levels_that_nobody_chose_get_next_to_no_share(empty):
    counts = sw.simulate_ratings(60, votes=30).data.select(STARS).to_numpy(writable=True)
    counts[:, empty] = 0
    fit = fit_counts(counts)
    assert fit.converged
    assert all(fit.items[f"share_{level + 1}"].max() < 0.02 for level in empty)


def test_single_ratings_give_what_their_counts_give():
    data = sw.simulate_ratings(40).data
    long = data.unpivot(STARS, index=["id", "brand"]).sort("id", maintain_order=True)
    long = long.select(pl.all().repeat_by("value")).filter(pl.col("value").list.len() > 0)
    long = long.explode(pl.all())
    options = {"id": "id", "groups": ["brand"]}
    single = sw.fit_ratings(long, rating="variable", levels=STARS, **options)
    counted = sw.fit_ratings(data.sort("id"), counts=STARS, **options)
    assert single.data.height == 40
    assert_frame_equal(single.items, counted.items)
    assert_frame_equal(single.groups, counted.groups)
    assert single.elpd_loo == counted.elpd_loo


def test_harsh_raters_are_allowed_for(tmp_path):
    rng, cutpoints = np.random.default_rng(0), np.array([-2, -0.7, 0.5, 1.8])
    quality, leniency = rng.normal(0, 0.6, 60), np.sort(rng.normal(0, 1.2, 120))
    item = np.arange(60).repeat(40)
    rater = (2 * item + rng.integers(50, size=len(item))) % 120  # each item meets its own crowd
    latent = quality[item] + leniency[rater] + rng.logistic(size=len(item))
    data = pl.DataFrame(
        {"item": item, "who": rater, "stars": np.searchsorted(cutpoints, latent) + 1}
    )
    fit = sw.fit_ratings(data, rating="stars", id="item", rater="who")
    assert fit.converged
    truth = 1 + expit(quality[:, None, None] + leniency[:, None] - cutpoints).sum(2).mean(1)
    errors = [np.mean((fit.items[name].to_numpy() - truth) ** 2) for name in ("rating", "observed")]
    assert errors[0] < errors[1] / 3
    assert coverage(fit.items, "rating", truth) > 0.75
    raters = fit.answer().values["raters"]
    assert np.corrcoef(raters["effect"], leniency[raters["level"].cast(int)])[0, 1] > 0.85
    again = fit.predict(pl.DataFrame({"item": [0, 999]}))  # no rater is needed
    assert again["rating"][0] == pytest.approx(fit.items["rating"][0], abs=1e-5)
    fit.save(tmp_path / "fit.nc")
    assert sw.load(tmp_path / "fit.nc").answer().to_json() == fit.answer().to_json()


def test_an_item_rated_in_two_settings_gets_the_mean_of_its_votes():
    counts = np.array([[9, 1, 1], [1, 2, 30], [5, 5, 2], [2, 3, 9], [1, 8, 1], [1, 4, 4]]) * 10_000
    data = pl.from_numpy(counts).with_columns(id=np.arange(6) // 2, gift=np.arange(6) % 2)
    fit = sw.fit_ratings(data, counts=data.columns[:3], id="id", attributes=["gift"])
    assert fit.items["count"].to_list() == [440_000, 260_000, 190_000]
    np.testing.assert_allclose(fit.items["rating"], fit.items["observed"], atol=0.02)


def test_items_that_nothing_tells_apart_tie():
    fit = sw.fit_ratings(pl.DataFrame({"stars": [1, 2, 3, 3, 2, 3, 1]}), rating="stars")
    top = fit.top(2)
    assert top["rank"].to_list() == [4] * 7
    np.testing.assert_allclose(top["chance_top"], 2 / 7, rtol=1e-5)
    assert fit.versus("1", "3")["chance_better"][0] == 0.5


def test_a_specification_may_give_the_spread_terms_of_its_own():
    rng, wide = np.random.default_rng(0), np.arange(100) % 2
    below = expit(np.array([-1.5, -0.5, 0.5, 1.5]) / np.exp(0.5 * wide[:, None]))
    counts = rng.multinomial(40, np.diff(below, prepend=0, append=1))
    spread = sw.Slope(column="wide", prior=sw.Normal(sd=1))
    specification = sw.Specification(
        terms=(sw.ItemEffect(sd=sw.HalfNormal(sd=1)),),
        likelihood=sw.OrderedLogit(cutpoints=sw.Normal(sd=5), spread=(spread,)),
    )
    data = pl.from_numpy(counts, STARS).with_columns(wide=wide)
    draws = sw.fit_ratings(data, counts=STARS, specification=specification).posterior["spread:wide"]
    assert abs(draws.mean() - 0.5) < 4 * draws.std() < 0.25


@pytest.mark.parametrize("cheap_effects", [10_000, 0], ids=["from the start", "after a misfit"])
def test_intervals_cover_shares_of_any_shape_given_a_hundred_votes(cheap_effects, monkeypatch):
    monkeypatch.setattr("shelfwise.ratings.model._CHEAP_EFFECTS", cheap_effects)
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([3, 2, 4, 9, 15], 300)
    items = fit_counts(rng.multinomial(100, shares)).items
    covered = [coverage(items, f"share_{level + 1}", shares[:, level]) for level in range(5)]
    assert covered == pytest.approx([0.9] * 5, abs=3.5 * np.sqrt(0.09 / 300))
