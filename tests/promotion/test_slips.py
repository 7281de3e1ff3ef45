"""Terms and panels that would otherwise lead to a confident wrong answer."""

import numpy as np
import polars as pl
import pytest

import shelfwise as sw
from shelfwise.choice.observed import price_range
from shelfwise.report.telling import tell

DEAL = sw.Promotion(own="Alder", margins="Alder=50%", cut="Alder=15%", volume=1e4)
OPTIONS = {"household": "household", "choice": "choice", "pooled": True, "loyalty": False}


@pytest.mark.parametrize("name", ["volume", "fixed_cost"])
def test_a_mark_between_thousands_is_never_read_as_a_decimal_point(name):
    for text in "8.000", "1.200.000", "100,000", "8,5":
        with pytest.raises(sw.InputError, match="two ways"):
            DEAL.replace(**{name: text})
    for text in "8000", "8.5", "0.125", "2e5":
        assert getattr(DEAL.replace(**{name: text}), name) == float(text)


def test_a_signed_price_is_a_change(full_fit):
    regular = full_fit.offer().prices[0]
    tried = [full_fit.offer(f"Alder={text}").prices[0] for text in ("+0.4", "-0.4", "0.4")]
    assert tried == pytest.approx([regular + 0.4, regular - 0.4, 0.4])


def test_prices_of_0_and_stray_ones_do_not_count_as_seen(panel):
    assert price_range(np.repeat([0.0, 0.1, 1.5, 2, 9, np.nan], [50, 2, 40, 500, 1, 9])) == (1.5, 2)
    strays = pl.when(pl.int_range(pl.len()) < 3).then(0.5).otherwise("price_Alder")
    fit = sw.fit_choices(panel.with_columns(price_Alder=strays), **OPTIONS)
    assert sw.evaluate(DEAL.replace(cut="Alder=60%"), fit).answer(brief=True).values["extrapolated"]


def test_a_rise_that_could_lose_no_buyer_is_refused(full_fit):
    rise = DEAL.replace(cut={}, rise="Alder=5%")
    assert any("would stop buying" in note for note in sw.evaluate(rise, full_fit).notes)
    for changes in {"own": "*", "margins": "*=50%"}, {"rival_match": ["Birch", "Cedar", "Elm"]}:
        with pytest.raises(sw.InputError, match="could lose no buyer"):
            sw.evaluate(rise.replace(**changes), full_fit)


def test_a_regular_price_ten_times_the_median_is_refused(full_fit):
    slip = {"Alder": 10 * full_fit.offer().prices[0]}
    with pytest.raises(sw.InputError, match="median"):
        sw.evaluate(DEAL.replace(regular_prices=slip), full_fit)


def test_a_margin_that_no_product_could_have_is_not_shown(full_fit):
    deal = DEAL.replace(cut={}, rise="Alder=10%", rival_match="[BCE]*=82%")
    result = sw.evaluate(deal, full_fit)
    assert result.break_even_margin.median > full_fit.offer().prices[0]
    story = tell(result.answer(brief=True))
    assert "margin" not in " ".join([*story.sentences, *(one.label for one in story.figures)])


def test_a_response_of_the_wrong_shape_gets_a_note():
    data = sw.simulate_choices(600, 12, bends={"deal": 3.0}, taste_sd=0, loyalty=0).data
    for response, misses in ("linear", True), ("deal", False):
        fit = sw.fit_choices(data, **OPTIONS, price_response=response)
        assert any("misses how often" in note for note in fit.warnings) == misses
