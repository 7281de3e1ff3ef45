import numpy as np
import polars as pl
import pytest
from monte_carlo import assert_same_distribution
from numpy.testing import assert_allclose
from scipy.special import softmax

from shelfwise.choice.fit import ChoiceFit, fit_choices
from shelfwise.choice.simulate import simulate_choices
from shelfwise.choice.specification import ChoiceSpecification, PriceTaste, Taste
from shelfwise.errors import InputError
from shelfwise.posterior.storage import read_fit

PANEL = simulate_choices(120, 8, 3)
NAMES = ["Alder", "Birch", "Cedar"]
DISPLAYED = PANEL.data.with_columns(
    pl.Series(f"display_{name}", np.random.default_rng(seed).integers(2, size=PANEL.data.height))
    for seed, name in enumerate(NAMES)
)


def fit_panel(data=PANEL.data, **options):
    return fit_choices(data, **PANEL.options | options)


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"households": 500, "trips": 3, "products": 3},
        {"households": 60, "trips": 100},
        {"taste_sd": 0.0, "price_sd": 0.0},
        {"households": 100, "products": 30, "taste_sd": 1.0},
    ],
    ids=["default", "3 trips", "100 trips", "sds of 0", "30 products"],
)
def test_recovers_simulated_truth(shape):
    panel = simulate_choices(**shape)
    fit = fit_choices(panel.data, **panel.options)
    assert fit.converged
    assert {name for name in fit.posterior.names if "first_purchase" not in name} == set(
        panel.truth
    )
    for name, truth in panel.truth.items():
        draws = fit.posterior[name]
        assert abs(draws.mean() - truth) < 4 * draws.std(), name


def test_units_only_rescale_the_answer():
    usual = fit_panel(DISPLAYED, attributes="display")
    rescaled = DISPLAYED.with_columns(pl.col("^price_.*$") * 100, pl.col("^display_.*$") / 1000)
    other = fit_panel(rescaled, attributes="display", seed=2)
    factors = {"price": 100, "display": 1e-3, "sd(display)": 1e-3}
    back = [factors.get(name, 1) for name in other.posterior.names]
    assert_same_distribution(other.posterior.draws * back, usual.posterior.draws)


def test_a_fit_shows_a_specification_that_reproduces_it():
    fit = fit_panel(DISPLAYED, attributes="display")
    shown = fit.answer().to_dict()["specification"]
    again = fit_panel(DISPLAYED, attributes="display", specification=shown)
    assert_allclose(again.posterior.draws, fit.posterior.draws)


def test_priors_are_in_the_files_units():
    specification = ChoiceSpecification(
        base="Cedar",
        price=PriceTaste(mean=np.log(2), sd=0.001, lognormal=True),
        attributes={"display": Taste(mean=0.3, sd=0.001, spread=0.002)},
    )
    posterior = fit_panel(DISPLAYED, attributes="display", specification=specification).posterior
    assert not {"intercept[Cedar]", "sd(price)"} & set(posterior.names)
    for name, mean, sd in ("price", -2, 0.002), ("display", 0.3, 0.001):
        assert posterior[name].mean() == pytest.approx(mean, abs=0.3 * sd)
        assert posterior[name].std() == pytest.approx(sd, rel=0.15)
    assert posterior["sd(display)"].mean() == pytest.approx(0.002 * np.sqrt(2 / np.pi), rel=0.15)


def test_shares_elasticities_and_scores_agree_with_plain_sums():
    fit = fit_panel(pooled=True, loyalty=False, holdout="last")
    names = fit.posterior.names
    liking = np.column_stack(
        [
            fit.posterior.at_kept(term) if term in names else 0 * fit.posterior.at_kept("price")
            for term in (f"intercept[{name}]" for name in NAMES)
        ]
    )

    def shares(prices):
        return softmax(liking + fit.posterior.at_kept("price")[:, None] * prices, axis=1)

    regular = np.median(PANEL.data[:, 3:].to_numpy(), axis=0)
    assert_allclose(fit.products["share"], np.median(shares(regular), axis=0))
    for product, nudge in enumerate(1e-6 * np.eye(3)):
        change = np.log(shares(regular * (1 + nudge)) / shares(regular))[:, product] / 1e-6
        assert fit.products["elasticity"][product] == pytest.approx(np.median(change), rel=1e-4)

    scores = {row[:3]: row[3] for row in fit.scores().iter_rows()}
    assert len(scores) == 120
    for household, trip, choice, *prices in PANEL.data.filter(trip=8).iter_rows():
        chance = shares(np.array(prices))[:, NAMES.index(choice)].mean()
        assert scores[str(household), trip, choice] == pytest.approx(np.log(chance))


@pytest.mark.parametrize("options", [{"holdout": "last"}, {"pooled": True}])
def test_a_saved_fit_gives_the_same_answer(tmp_path, options):
    fit = fit_panel(DISPLAYED, attributes="display", **options)
    expected = fit.answer().to_dict()
    fit.save(tmp_path / "fit.nc")
    assert read_fit(tmp_path / "fit.nc", [ChoiceFit]).answer().to_dict() == expected


def test_scores_need_a_holdout():
    with pytest.raises(InputError, match="--holdout last"):
        fit_panel(pooled=True).scores()


@pytest.mark.parametrize(
    "column", [lambda name: pl.lit(1), lambda name: pl.lit(NAMES.index(name)), "price_{}".format]
)
def test_an_attribute_that_adds_nothing_is_refused(column):
    data = PANEL.data.with_columns(**{f"size_{name}": column(name) for name in NAMES})
    with pytest.raises(InputError, match="'size' adds nothing"):
        fit_panel(data, attributes="size")


def test_prices_that_never_vary_are_refused_unless_one_does():
    with pytest.raises(InputError, match="Prices never vary"):
        fit_panel(PANEL.data.with_columns(pl.col("^price_.*$").median()))
    assert fit_panel(PANEL.data.with_columns(pl.col("price_Birch").median())).converged


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"specification": {"base": "Aldre"}}, "Did you mean 'Alder'"),
        ({"specification": {"attributes": {"feat": {"sd": 1}}}}, "not among the attributes"),
        ({"specification": {"price": {"sd": 1, "spread": 1}}, "pooled": True}, "model is pooled"),
        ({"specification": {"price": {"sd": 0}}}, "greater than 0"),
        ({"attributes": ["Price"]}, "already has a term"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        fit_panel(**options)


@pytest.mark.parametrize(("products", "message"), [(70, "limit is 60"), (220, "limit is 200")])
def test_too_many_products(products, message):
    with pytest.raises(InputError, match=message):
        fit_panel(simulate_choices(1000, 5, products).data)
