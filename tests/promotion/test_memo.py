import pytest

import shelfwise as sw
from shelfwise.report.chart import Chart
from shelfwise.report.promotion import tell

DEAL = sw.Promotion(own=["Alder", "Cedar"], margins="*r=0.9", cut="Alder=15%", volume=1e4)


@pytest.mark.parametrize(
    ("changes", "headline"),
    [
        ({}, "Do not run: 15% off Alder loses about"),
        ({"own": "Alder", "margins": "Alder=2", "cut": "Alder=5%"}, "Run: 5% off Alder gains"),
        ({"cut": "Alder=0"}, "Do not run: a cut of 0 on Alder changes nothing."),
        ({"cut": "*r=12.5%", "promoted_trips": 2}, "12.5% off Alder and Cedar for 2 trips"),
        ({"cut": "Alder=50%"}, "The panel has not seen such a price."),
        ({"cut": {}, "rise": "Alder=5%"}, "5% more for Alder"),
        ({"cut": {}, "off_shelf": "*r"}, "taking Alder and Cedar off the shelf loses"),
        ({"support": "display", "rival_match": "Elm"}, "with display (matched by Elm) loses"),
        ({"own": "*", "margins": "*=1", "carry_over": 0}, "across Alder, Birch, Cedar and Elm"),
    ],
)
def test_every_kind_of_promotion_is_told(full_fit, changes, headline):
    result = sw.evaluate(DEAL.replace(**changes), full_fit)
    for brief in True, False:
        story = tell(result.answer(brief))
        assert headline in story.headline
        parts = [part for section in vars(story.sections()).values() for part in section]
        words = [part.title if isinstance(part, Chart) else str(part) for part in parts]
        text = " ".join([*words, *story.sentences, str(story.listings)])
        assert not any(slip in text for slip in ("nan", "None", "e+", "-0.0'"))


def test_each_answer_has_its_chart(full_fit):
    assert set(sw.evaluate(DEAL, full_fit).charts()) >= {
        *("profit", "breakdown", "carry_over", "chance_by_margin", "depth", "share_for_cost"),
        *("targeting", "models", "price_history", "price_bands"),
    }


def test_the_funding_that_the_memo_asks_for_is_enough(full_fit):
    sentence = tell(sw.evaluate(DEAL, full_fit).answer(brief=True)).sentences[0]
    funding = sentence.partition("paying at least ")[2].split()[0]
    chance = sw.evaluate(DEAL.replace(retailer_funding=funding), full_fit).probability_pays
    assert 0.8 <= chance < 0.82
