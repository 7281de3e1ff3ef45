import numpy as np
import pytest
from numpy.testing import assert_allclose

from shelfwise.errors import InputError
from shelfwise.promotion.options import Promotion
from shelfwise.promotion.reading import read_terms

GIVEN = {"own": "Acme*", "margins": ["Acme*=40%"], "cut": ["Acme Tub=20%"], "volume": 100}


def terms(**changes):
    names = ["Acme Tub", "Acme [XL]", "Rival=1"]
    return read_terms(Promotion(**GIVEN | changes), names, np.array([2.0, 4.0, 3.0]), (), {})


def test_percent_is_a_share_and_a_bare_number_is_money():
    assert_allclose(terms().cuts, [0.4, 0, 0])
    assert_allclose(terms(cut={"Acme Tub": 0.2}).cuts, [0.2, 0, 0])
    assert_allclose(terms(cut="acme  tub = 0.5 %").cuts, [0.01, 0, 0])


def test_a_name_overrides_a_pattern_and_is_never_read_as_one():
    assert_allclose(terms(margins=["Acme [XL]=1", "ACME*=50%"]).margins, [1, 1, 0])
    assert_allclose(terms(own="Rival=1", margins="Rival=1=1", cut="Rival=1=10%").cuts, [0, 0, 0.3])


def test_options_survive_json():
    promotion = Promotion(own="A", margin=["A=25%"], cut={"A": 0.1}, volume=5, confidence="90%")
    assert promotion.confidence == 0.9
    assert Promotion.model_validate_json(promotion.model_dump_json()) == promotion


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"own": "Acme Tob"}, "Did you mean 'Acme Tub'"),
        ({"own": "Z*"}, "The products are"),
        ({"own": []}, "own"),
        ({"margins": "Acme Tub=1"}, r"'Acme \[XL\]' is one of your own products but has no margin"),
        ({"own": "Acme Tub"}, "not one of your own"),
        ({"cut": "Rival=1=5%"}, "not one of your own"),
        ({"margins": "Acme*=25"}, "larger than its regular price"),
        ({"margins": ["Acme*=1", "*Tub=2"]}, "two amounts"),
        ({"cut": ["Acme Tub=1", "Acme Tub=1.5"]}, "two values"),
        ({"cut": "Acme Tub=20"}, "less than its regular price"),
        ({"cut": "Acme Tub=100%"}, "less than its regular price"),
        ({"cut": "Acme Tub=-5%"}, "0 or more"),
        ({"cut": "Acme Tub=0.01"}, "cents and dollars"),
        ({"cut": "20%"}, "has no name"),
        ({"cut": "Acme Tub=lots"}, "not an amount"),
        ({"cut": "Acme Tub=nan"}, "not an amount"),
        ({"cut": {"Acme Tub": None}}, "not an amount"),
        ({"confidence": 80}, "such as 80%"),
        ({"cut": "Acme Tub=-5%"}, "use --rise"),
        ({"cut": {}}, "'cut' is required"),
        ({"rise": "Acme Tub=5%"}, "more than one of"),
        ({"off_shelf": "Acme Tub"}, "more than one of"),
        ({"cut": {}, "rise": "Acme Tub=20"}, "at most its regular price"),
        ({"cut": {}, "rise": "Acme Tub=-5%"}, "use --cut"),
        ({"cut": {}, "off_shelf": "*"}, "every product"),
        ({"cut": {}, "off_shelf": "R*", "support": "display"}, "need a --cut"),
        ({"retailer_funding": 30}, "such as 80%"),
        ({"pass_through": 0}, "above 0"),
        ({"cut": "Acme Tub=60%", "pass_through": "200%"}, "price of 0 or less"),
        ({"rival_match": "Acme Tub"}, "only rivals"),
        ({"rival_match": "R*=0.25"}, "with a % sign"),
        ({"regular_prices": "Acme Tub=199"}, "median is 2"),
        ({"regular_prices": "Acme Tub=90%"}, "must be a price"),
        ({"support": "display"}, "--attribute"),
        ({"fixed_cost": -1}, "fixed_cost"),
        ({"volume": 0}, "volume"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        terms(**changes)
