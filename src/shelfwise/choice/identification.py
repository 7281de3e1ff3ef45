"""Whether the panel can tell the terms of the utility apart."""

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.choice.model import ChoiceModel
from shelfwise.errors import InputError

_CLEAR_RESPONSE = -2.0  # the pooled price coefficient, in standard errors
_NOTHING_LEFT = 1e-6  # of a standardised column's sum of squares, for each trip


def check_columns(model: ChoiceModel) -> None:
    """Refuse a price or an attribute that the terms before it already explain."""
    products = _cross_products(model)
    floor = _NOTHING_LEFT * len(model.choices.bought)
    for term in model.terms:
        row = products[term.place]
        if row[term.place] > floor:
            products = products - np.outer(row, row) / row[term.place]
        elif term.name == "price":
            raise InputError(
                "Prices never vary against one another on the trips to be fitted, so the panel "
                "cannot show how buyers respond to them. It needs each trip's shelf prices, over "
                "a period in which some of them changed."
            )
        elif term.name in model.specification.attributes:
            raise InputError(
                f"The attribute {term.name!r} adds nothing to the model: it is the same for all "
                "products on a trip, or fixed for each product, or follows from the price and "
                "other attributes. Leave it out, or use --no-intercepts if it stands for a product."
            )


def _cross_products(model: ChoiceModel) -> Floats:
    """Of the products' indicators and the features, each centred within its trip."""
    features, available = model.choices.features, model.choices.available
    shelves = available.T @ (available / available.sum(axis=1, keepdims=True))
    totals = features.sum(axis=0, dtype=float)
    among_features = np.einsum("tfp,tgp->fg", features, features, dtype=float)
    return np.block(
        [[np.diag(available.sum(axis=0)) - shelves, totals.T], [totals, among_features]]
    )


def doubt_about_price(pooled_z_score: float) -> str | None:
    """Why the fit says nothing about a change of price, if it does not.

    A log-normal coefficient is negative whatever the data say, so ask the pooled model.
    """
    if pooled_z_score > -_CLEAR_RESPONSE:
        reason = "The data say that higher prices sell more (check the price columns)"
    elif pooled_z_score > _CLEAR_RESPONSE:
        reason = "The data do not show clearly that lower prices sell more"
    else:
        return None
    return f"{reason}, so there are no elasticities, and a promotion gets no verdict."
