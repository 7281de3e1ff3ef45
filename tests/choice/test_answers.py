import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from shelfwise.choice.fit import ChoiceFit, fit_choices
from shelfwise.choice.simulate import simulate_choices
from shelfwise.errors import InputError
from shelfwise.posterior.storage import read_fit
from shelfwise.report.telling import tell

PANEL = simulate_choices(90, 8, 3, bends={"deal": 1.0}, none=0.0)
NAMES = ["Alder", "Birch", "Cedar"]
RNG = np.random.default_rng(0)
DATA = PANEL.data.with_columns(
    pl.Series(f"spot_{name}", RNG.choice(["aisle", "end"], PANEL.data.height, p=[0.8, 0.2]))
    for name in NAMES
)
HOMES = pl.DataFrame({"household": range(1, 91), "size": RNG.integers(1, 6, 90)})
HOMES = HOMES.with_columns(weight=1.0 * (pl.col("household") == 7))


def fit_with(**options):
    return fit_choices(DATA, **PANEL.options | {"attributes": "spot"} | options)


@pytest.fixture(scope="module")
def fit():
    return fit_with(price_response="linear")


def own(fit):
    effects = fit.posterior.effects["tastes"]
    return dict(zip(effects.labels["taste"], effects.flat.astype(float).T, strict=True))


@pytest.mark.parametrize("form", ["linear", "log", "deal", "reference"])
def test_elasticities_are_the_slopes_of_the_shares(form):
    fit = fit_with(price_response=form)
    for at in {}, {"Birch": "-12%", "Cedar": "+7%"}:
        table, offer = fit.elasticities(at), fit.offer(at)
        shares = fit.market().shares(offer)
        for place, name in enumerate(NAMES):
            dearer = dict(zip(NAMES, offer.prices, strict=False))
            dearer[name] *= 1 + 1e-7
            change = fit.market().shares(fit.offer(dearer)) - shares
            rows = table.filter(price_of=name)
            assert_allclose(rows["elasticity"], np.median(change / shares, 0) / 1e-7, rtol=1e-3)
            diversion = np.delete(-change / change[:, [place]], place, axis=1)
            size = np.delete(shares / (1 - shares[:, [place]]), place, axis=1)
            assert_allclose(rows["diversion"].drop_nulls(), np.median(diversion, 0), rtol=1e-3)
            assert_allclose(rows["lift"].drop_nulls(), np.median(diversion / size, 0), rtol=1e-3)


def test_a_known_household_uses_its_own_tastes_and_last_purchase(fit):
    seat = fit.households["household"].index_of("7")
    tastes = {name: draws[seat] for name, draws in own(fit).items()}
    latest = DATA.filter(pl.col("choice") != "Nothing", household=7)["choice"][-1]
    shelf = pl.DataFrame(
        {"product": ["birch", "Alder"], "price": [2.0, 2.1], "spot": ["End", None]}
    )
    extra = {"Alder": 2.1 * tastes["price"], "Birch": 2 * tastes["price"] + tastes["spot[end]"]}
    utility = [
        tastes.get(f"intercept[{name}]", 0)
        + extra.get(name, 0)
        + (name == latest) * fit.posterior.at_kept("loyalty")
        for name in ("Alder", "Birch", "Nothing")
    ]
    chances = np.insert(softmax(utility, axis=0), 2, 0, axis=0)
    predicted = fit.predict([3, 7], scenario=shelf).filter(household="7")
    assert_allclose(predicted["expected"], chances.mean(axis=1))
    assert_allclose(predicted["chance_high"], np.quantile(chances, 0.95, axis=1))
    row = fit.household_coefficients().filter(household="7", taste="price")
    assert row["coefficient"].item() == pytest.approx(np.median(tastes["price"]))


def test_new_households_are_like_those_of_the_panel():
    fit = fit_with(price_response="linear", loyalty=False)
    new, market = fit.predict_new(), fit.products
    assert_allclose(new["expected"], market["share"], atol=0.015)
    assert (
        new["chance_high"] - new["chance_low"] > market["share_high"] - market["share_low"]
    ).all()


def test_weights_say_who_the_market_is():
    fit = fit_with(demographics=HOMES, weight="weight")
    assert_allclose(fit.products["share"], fit.predict("7")["chance"])


def test_willingness_to_pay_is_a_quantile_over_households(fit):
    tastes = own(fit)
    amounts = -tastes["spot[end]"] / tastes["price"]
    table = fit.willingness_to_pay().filter(term="spot[end]")
    expected = np.median(np.quantile(amounts, table["quantile"], axis=0), axis=1)
    assert_allclose(table["amount"], expected, atol=0.05 * np.ptp(expected))
    assert not table["capped"].any()


def test_willingness_to_pay_stays_finite_when_price_hardly_matters():
    panel = simulate_choices(100, 6, 3, price=-0.01)
    answer = fit_choices(panel.data, **panel.options, price_taste="normal").answer()
    table = answer.values["willingness_to_pay"]
    assert np.abs(table.select("^amount.*$").to_numpy()).max() <= 30
    assert table["capped"].any()
    assert "says little" in answer.warnings[-1]
    with pytest.raises(InputError, match="Nor can other prices be tried"):
        answer.fit.shares({"Alder": "-10%"})


def test_a_saved_fit_answers_everything_alike(tmp_path):
    fit = fit_with(
        price_response="reference", demographics=HOMES, traits="size", check_loyalty=True
    )
    question = {"at": "Alder=-60%", "predict": "7", "profile": "size=2", "each_household": True}
    answer = fit.answer(**question)
    fit.save(tmp_path / "fit.nc")
    loaded = read_fit(tmp_path / "fit.nc", [ChoiceFit])
    assert loaded.answer(**question).to_dict() == answer.to_dict()
    assert any("extrapolation" in warning for warning in answer.warnings)
    story = tell(answer)
    assert "% of trips" in story.headline
    assert {len(row) - len(one.header) for one in story.listings for row in one.rows} == {0}


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"at": "Aldre=2"}, "Did you mean 'Alder'"),
        ({"at": "Nothing=2"}, "matches no product"),
        ({"at": "Alder=10%"}, "a rise or a cut"),
        ({"at": "Alder=199"}, "cents and dollars"),
        ({"at": "Alder=-100"}, "above 0"),
        ({"predict": "1000"}, "--new-household"),
        ({"profile": "size=2"}, "--demographics"),
        ({"scenario": pl.DataFrame({"product": ["Oak"]})}, "row 1.*none of the products"),
        ({"scenario": pl.DataFrame({"product": NAMES, "cost": 2})}, "not in the model"),
        ({"scenario": pl.DataFrame({"product": NAMES, "spot": "roof"})}, "row 1.*not one of"),
    ],
)
def test_refusals(fit, question, message):
    with pytest.raises(InputError, match=message):
        fit.answer(**question)
