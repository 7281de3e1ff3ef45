"""Each option of the model, against simulated truth or an equivalent model."""

import numpy as np
import polars as pl
import pytest
from monte_carlo import assert_same_distribution
from numpy.testing import assert_allclose, assert_array_equal

from shelfwise.choice.fit import fit_choices
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.panel import read_panel
from shelfwise.choice.simulate import simulate_choices
from shelfwise.errors import InputError

SMALL = simulate_choices(80, 6, 3)
PRICES = pl.col("^price_.*$")


def assert_recovers(fit, truth):
    assert fit.converged
    for name, value in truth.items():
        draws = fit.posterior[name]
        assert abs(draws.mean() - value) < 3.5 * draws.std(), name


def survey(seed=0, people=300, tasks=10):
    """Three unlabelled cameras and none. Income raises price sensitivity; the young like red."""
    rng = np.random.default_rng(seed)
    income, young = rng.normal(50, 15, people), rng.random(people) < 0.4
    slope = -np.exp(0.02 * (income - income.mean()) + rng.normal(0, 0.3, people))
    red = 0.5 + 1.0 * (young - young.mean()) + rng.normal(0, 0.5, people)
    shape = people, tasks, 4
    price = rng.choice([1.0, 2.0, 3.0], shape)
    colour = rng.choice(["black", "red", "white"], shape, p=[0.4, 0.3, 0.3])
    utility = slope[:, None, None] * price + red[:, None, None] * (colour == "red")
    utility -= 0.7 * (colour == "white")
    utility[..., 3] = -2
    best = (utility + rng.gumbel(size=shape)).argmax(axis=2)
    person, task, card = np.indices(shape).reshape(3, -1)
    columns = {"person": person, "task": task, "card": card, "price": price.ravel()}
    data = pl.DataFrame(columns | {"colour": colour.ravel(), "picked": card == best[person, task]})
    ages = np.where(young, "young", "old")
    return data, pl.DataFrame({"person": range(people), "income": income, "age": ages})


SURVEY, PEOPLE = survey()
ASKED = {
    "household": "person",
    "trip": "task",
    "product": "card",
    "choice": "picked",
    "none": 3,
    "attributes": "colour",
    "intercepts": False,
    "loyalty": False,
}


@pytest.mark.parametrize(
    "shape", [{"bends": {"deal": 2.0}}, {"bends": {"gain": 0.5, "loss": -2.0}}, {"none": 0.5}]
)
def test_recovers_bends_and_the_choice_of_none(shape):
    panel = simulate_choices(400, 10, 3, **shape)
    assert_recovers(fit_choices(panel.data, **panel.options), panel.truth)


def test_a_logarithm_is_a_line_through_logged_prices():
    options = SMALL.options | {"pooled": True}
    logged = fit_choices(SMALL.data, **options, price_response="log")
    by_hand = fit_choices(SMALL.data.with_columns(PRICES.log()), **options)
    assert logged.posterior.names[2] == "log(price)"
    assert_same_distribution(logged.posterior.draws, by_hand.posterior.draws)
    free = SMALL.data.with_columns(SMALL.data["price_Birch"].clone().scatter(6, 0))
    with pytest.raises(InputError, match=r"row 7.*price_Birch.*no logarithm"):
        fit_choices(free, **options, price_response="log")


@pytest.mark.parametrize("form", ["log", "deal", "reference"])
def test_cents_give_the_same_shares_as_dollars(form):
    panel = simulate_choices(80, 6, 3, none=0.0, bends={"deal": 1.0})
    options = panel.options | {"price_response": form}
    dollars = fit_choices(panel.data, **options).products
    cents = fit_choices(panel.data.with_columns(PRICES * 100), **options).products
    for name in "share", "elasticity":
        width = dollars[f"{name}_high"] - dollars[f"{name}_low"]
        assert ((cents[name] - dollars[name]).abs() < 0.1 * width).all()


@pytest.mark.parametrize("loyalty", [0.0, 0.5])
def test_the_first_purchase_is_kept_from_passing_for_loyalty(loyalty):
    panel = simulate_choices(1500, 5, loyalty=loyalty, taste_sd=2.0)
    assert_recovers(fit_choices(panel.data, **panel.options), panel.truth)
    naive = fit_choices(panel.data, **panel.options, first_purchase=False).posterior["loyalty"]
    assert naive.mean() - loyalty > 3.5 * naive.std()


def test_a_first_purchase_that_says_nothing_does_no_harm():
    panel = simulate_choices(500, 5, unseen_trips=0)
    assert_recovers(fit_choices(panel.data, **panel.options), panel.truth)


@pytest.mark.parametrize(("loyalty", "verdict"), [(0.0, "not shown"), (1.0, "real")])
def test_the_placebo_tells_loyalty_from_taste(loyalty, verdict):
    panel = simulate_choices(200, 10, 3, loyalty=loyalty, taste_sd=2.0)
    answer = fit_choices(panel.data, **panel.options, check_loyalty=True).answer().to_dict()
    models = {row["model"]: row for row in answer["loyalty_check"]}
    assert answer["loyalty_verdict"] == verdict
    assert len(models) == 4
    assert models["pooled + loyalty"]["placebo"]["low"] > 0.4
    assert abs(models["hierarchical + loyalty"]["placebo"]["median"]) < 0.25
    assert models["pooled"]["difference"] < -2 * models["pooled"]["difference_se"]


def test_held_out_purchases_find_the_true_response():
    panel = simulate_choices(600, 5, 3, bends={"deal": 12.0}, price=-1.0, taste_sd=0, price_sd=0)
    data = panel.data.with_columns(panel.data["price_Birch"].clone().scatter(0, 0))
    options = panel.options | {"price_response": "linear", "pooled": True}
    fit = fit_choices(data, **options, compare_responses=True)
    assert fit.price_responses["model"][0] == "deal"
    assert fit.price_responses.height == 3
    assert "'log' could not be compared" in fit.warnings[-1]
    assert fit.rows_used == 600 * 4


def test_a_survey_with_levels_none_and_demographics():
    fit = fit_choices(SURVEY, **ASKED, demographics=PEOPLE.reverse())
    truth = {"price": -1, "sd(price)": 0.3, "price:income": 0.02, "price:age[young]": 0}
    truth |= {"colour[red]": 0.5, "sd(colour[red])": 0.5, "colour[red]:age[young]": 1.0}
    assert_recovers(fit, truth | {"colour[white]": -0.7, "intercept[3]": -2})
    assert fit.posterior["price:income"].std() < 0.004
    assert fit.trait_effects().height == 4 * 2

    assert fit.products["share"][:3].n_unique() == 1  # a card's position means nothing

    def chance_of_none(income):
        return fit.predict_new({"income": income, "age": "Young"})["expected"][-1]

    assert chance_of_none(80) > chance_of_none(20) + 0.2


def test_pooled_traits_are_interactions():
    options = ASKED | {"pooled": True, "attributes": (), "draws": 10_000}
    shifted = fit_choices(SURVEY.join(PEOPLE, on="person"), **options, traits="income").posterior
    centred = pl.col("income") - PEOPLE["income"].mean()
    data = SURVEY.join(PEOPLE, on="person").with_columns(
        cost=pl.col("price") * centred, any=-centred
    )
    by_hand = fit_choices(data, **options | {"attributes": ["any", "cost"]}).posterior
    assert shifted.names == ("intercept[3]", "price", "intercept[3]:income", "price:income")
    assert_same_distribution(shifted.draws, by_hand.draws)


def test_shared_and_independent_tastes():
    names = fit_choices(SURVEY, **ASKED, shared="colour", independent=True).posterior.names
    assert [name for name in names if "(" in name] == ["sd(intercept[3])", "sd(price)"]


def test_none_may_be_a_row_or_an_unmarked_trip_and_keeps_loyalty():
    options = ChoiceOptions(**ASKED | {"loyalty": True})
    listed, unmarked = read_panel(SURVEY, options), read_panel(SURVEY.remove(card=3), options)
    for field in "products", "bought", "prices", "previous", "fitted":
        assert_array_equal(getattr(listed, field), getattr(unmarked, field))
    after_none = np.flatnonzero((listed.bought[:-1] == 3) & (np.diff(listed.household) == 0))
    assert_array_equal(listed.previous[after_none + 1], listed.previous[after_none])
    assert not listed.previous[:, 3].any()


def test_levels_are_merged_across_wide_columns():
    sizes = {"size_Alder": ["S", "L"], "size_Birch": ["l", "l"], "size_Cedar": ["M", "s"]}
    data = SMALL.data.with_columns(pl.Series(name, pair * 240) for name, pair in sizes.items())
    panel = read_panel(data, ChoiceOptions(**SMALL.options, attributes="size"))
    assert panel.attributes[0].levels == ("L", "S", "M")
    assert panel.columns(panel.fitted)["size[S]"][:2].tolist() == [[0, 0, 1], [1, 0, 0]]


def test_gaps_in_demographics_are_average_and_reported():
    people = PEOPLE.with_columns(PEOPLE["income"].clone().scatter(1, None), planet=1)[:-1]
    panel = read_panel(SURVEY, ChoiceOptions(**ASKED, demographics=people))
    income = dict(zip(panel.households, panel.demographics.columns["income"], strict=True))
    assert_allclose([income["1"], income["299"]], people["income"].mean())
    assert income["20"] == people["income"][20]
    notes = " ".join(panel.table.notes)
    for part in "no row for 1 of the 300", "'income' for 2, 'age' for 1", "'planet' is left out":
        assert part in notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"demographics": PEOPLE.with_columns(pl.col("person") + 999)}, "none of the households"),
        ({"demographics": PEOPLE.with_columns(pl.col("person") // 2)}, "row 2.*differs from"),
        ({"demographics": PEOPLE.with_columns(name="P" + pl.col("person").cast(str))}, "--trait"),
        ({"demographics": PEOPLE[1:], "weight": "income"}, "no weight for household '0'"),
        ({"demographics": PEOPLE.with_columns(w=-1), "weight": "w"}, "row 1.*negative weight"),
        ({"weight": "task"}, "row 5.*differs from"),
        ({"shared": "color"}, "--shared takes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        fit_choices(SURVEY, **ASKED | options)
