"""Each question asked of one simulated catalogue, whose truth is known."""

import numpy as np
import polars as pl
import pytest

import shelfwise as sw
from shelfwise.report.telling import tell

RATED = 400


@pytest.fixture(scope="module")
def simulation():
    simulation = sw.simulate_ratings(RATED + 300, brands=20, votes=40, spread_sd=0.2)
    noise = np.random.default_rng(0).lognormal(0, 0.3, RATED + 300)
    data = simulation.data.with_columns(cost=pl.col("size") * noise)
    return sw.Simulation(data, simulation.truth, simulation.options | {"price": "cost"})


@pytest.fixture(scope="module")
def data(simulation):
    return simulation.data.head(RATED)


@pytest.fixture(scope="module")
def fit(simulation):
    votes = pl.col(simulation.options["counts"]) * (pl.int_range(pl.len()) < RATED)
    return sw.fit_ratings(simulation.data.with_columns(votes), **simulation.options)


def test_shares_add_up_to_the_rating(fit):
    shares = fit.items.select(f"share_{level}" for level in range(1, 6)).to_numpy()
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=0.04)  # medians need not add exactly
    np.testing.assert_allclose(shares @ np.arange(1, 6), fit.items["rating"], atol=0.12)


def test_chances_of_the_top_add_up_and_are_calibrated(fit, data):
    chance = fit.top(100)["chance_top"].to_numpy()
    truly = (data["true_rating"].rank(descending=True) <= 100).to_numpy()
    assert chance.sum() == pytest.approx(100)
    for band in (chance < 0.2, (chance >= 0.2) & (chance < 0.8), chance >= 0.8):
        error = np.sqrt(np.sum(chance[band] * (1 - chance[band])))
        assert abs(truly[band].sum() - chance[band].sum()) < 3.5 * error
    assert (fit.top(10_000)["chance_top"] - 1).abs().max() < 1e-6


def test_head_to_head_follows_the_truth(fit, data):
    pairs = fit.versus(*data["id"].head(60))
    truth = dict(data.select("id", "true_rating").iter_rows())
    gap = np.array([truth[one] - truth[other] for one, other in pairs["id", "other"].iter_rows()])
    assert np.mean(gap[pairs["chance_better"].to_numpy() > 0.95] > 0) > 0.95
    inside = pl.Series(gap).is_between(pairs["difference_low"], pairs["difference_high"])
    assert 0.8 < inside.mean() < 0.98
    answer = fit.answer(versus=["item-1", "item-2"])
    assert tell(answer).headline.startswith("The chance that item-1 is better than item-2")


def test_unrated_items_are_counted_and_predicted(fit, simulation):
    assert fit.dropped == {"no ratings": 300}
    assert any("--predict" in warning for warning in fit.answer().warnings)
    new = simulation.data.tail(300)
    predicted = fit.predict(new.drop(simulation.options["counts"]))
    inside = new["true_rating"].is_between(predicted["rating_low"], predicted["rating_high"])
    assert inside.mean() == pytest.approx(0.9, abs=0.06)


def test_steps_lead_from_a_typical_item_to_the_items_own_rating(fit, data):
    largest = data["size"].arg_max()
    steps = fit.explain(data["id"][largest])
    names = ["typical item", "size", "cost", "premium", "brand", "year", "the item itself"]
    assert steps["step"].to_list() == names
    assert steps["rating"][0] == pytest.approx(data["true_rating"].mean(), abs=0.08)
    assert steps["rating"][-1] == pytest.approx(fit.items["rating"][largest], abs=1e-6)
    assert steps["change"][1] + steps["change"][2] > 0.2
    assert steps["value"][4] == data["brand"][largest]


def test_groups_attributes_and_trend_are_in_stars(fit, data):
    brands = data.group_by(level="brand").agg(pl.mean("true_rating"), pl.len())
    both = fit.groups.join(brands, on="level")
    assert (both["items"] == both["len"]).all()
    assert np.corrcoef(both["effect"], both["true_rating"])[0, 1] > 0.7
    premium = fit.attributes.row(by_predicate=pl.col("attribute") == "premium", named=True)
    assert premium["effect"] == pytest.approx(0.4 * 0.6, abs=0.1)  # about 0.6 stars a logit
    assert np.corrcoef(fit.trend["typical"], np.sin(0.3 * np.arange(10)))[0, 1] > 0.7
    by_year = fit.items.group_by(data["year"]).agg(pl.mean("observed")).sort("year")
    np.testing.assert_allclose(fit.trend["observed"], by_year["observed"])


def test_observed_shares_lie_where_the_model_puts_them(fit, data, simulation):
    values = fit.answer().values
    counts, shares = data.select(simulation.options["counts"]).to_numpy(), values["star_shares"]
    np.testing.assert_allclose(shares["observed"], (counts.T / counts.sum(axis=1)).mean(axis=1))
    assert (
        (shares["observed"] - shares["fitted"]).abs() < shares["fitted_high"] - shares["fitted_low"]
    ).all()
    totals = values["bands"].group_by("by").agg(pl.sum("items", "votes"))
    assert set(totals.rows()) == {(by, RATED, counts.sum()) for by in ("votes", "size", "cost")}
    assert values["misfits"] <= 2


def test_value_for_money_is_the_rating_beyond_the_usual_at_that_price(fit, data):
    table = data.join(fit.value_for_money, on="id")
    log_price, truth = np.log(table["cost"].to_numpy()), table["true_rating"].to_numpy()
    beyond = pl.Series(truth - np.polyval(np.polyfit(log_price, truth, 3), log_price))
    inside = beyond.is_between(table["above_usual_low"], table["above_usual_high"])
    assert inside.mean() == pytest.approx(0.9, abs=0.055)
    assert fit.value_for_money["above_usual"].is_sorted(descending=True)


def test_a_collection(fit, data):
    chosen = data.filter(pl.col("premium") == 1)
    listed = pl.DataFrame({"id": [*chosen["id"], "lost-1"]})
    summary = fit.answer(collection=listed).values["collection"]
    assert (summary["items"], summary["not_found"]) == (chosen.height, ["lost-1"])
    assert summary["rating"].median == pytest.approx(chosen["true_rating"].mean(), abs=0.05)
    assert summary["above_others"].low > 0
    percentile = (data["true_rating"].rank() - 0.5).filter(data["premium"] == 1).mean() / RATED
    assert summary["percentile"].median == pytest.approx(percentile, abs=0.04)


def test_an_outside_score_for_items_recovers_its_true_correlation(fit, data):
    noise = np.random.default_rng(1).normal(0, 0.5, RATED)
    scores = data.select("id", critics=pl.col("true_rating") + noise)
    found = fit.answer(outside=scores).values["outside"]
    interval, truth = (
        found["correlation"],
        np.corrcoef(scores["critics"], data["true_rating"])[0, 1],
    )
    # The draws know nothing of the critics, so their own noise dilutes the correlation a little.
    assert truth - 0.12 < interval.median < truth
    assert found["correlation_in_general"].low < interval.low < interval.high


def test_an_outside_score_for_groups(fit):
    ours = fit.groups.select(
        pl.col("level").str.to_uppercase().alias("Brand"), score=-pl.col("effect")
    )
    scores = pl.concat([ours, pl.DataFrame({"Brand": ["Other"], "score": [1.0]})])
    found = fit.answer(outside=scores).values["outside"]
    assert (found["of"], found["matched"], found["not_found"]) == ("brand", ours.height, ["Other"])
    assert -1 < found["correlation"].median < -0.7


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"versus": ["item-1"]}, "2 to 100"),
        ({"explain": ["iten-1"]}, "None of the items.*item-1"),
        ({"top": 0}, "at least one"),
        ({"outside_score": "x"}, "--outside"),
        ({"outside": pl.DataFrame({"film": ["a"], "x": [1]})}, "'id' or 'brand'"),
        ({"outside": pl.DataFrame({"id": ["item-1"], "x": [1], "y": [2]})}, "--outside-score"),
        ({"outside": pl.DataFrame({"id": ["item-1"], "x": [1.5]})}, "at least 4"),
    ],
)
def test_a_bad_question_is_refused(fit, question, message):
    with pytest.raises(sw.InputError, match=message):
        fit.answer(**question)


def test_a_loaded_fit_gives_the_same_answers_and_report(fit, simulation, data, tmp_path):
    question = {
        "predict": simulation.data.tail(5),
        "top": 3,
        "versus": ["item-1", "item-2", "item-3"],
        "explain": ["item-4"],
        "collection": data.head(9).select("id"),
        "outside": data.select("id", "true_rating"),
    }
    fit.save(tmp_path / "fit.nc")
    answer = sw.load(tmp_path / "fit.nc").answer(**question)
    assert answer.to_json() == fit.answer(**question).to_json()
    sw.write_report(answer, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for words in ("Head to head", "Step by step", "divisive", "over time", "not causal"):
        assert words in page
