"""Whether the panel can tell the terms of the utility apart."""

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.choice.terms import Term
from shelfwise.errors import InputError
from shelfwise.sampling.choice.likelihood import Choices

CLEAR_RESPONSE = -2.0  # the pooled price coefficient, in standard errors
_NOTHING_LEFT = 1e-6  # of a standardised column's sum of squares, for each trip
_PROBLEMS = {
    "price": "Prices never vary against one another on the trips to be fitted, so the panel cannot "
    "show how buyers respond to them. It needs each trip's shelf prices, over a period in which "
    "some of them changed.",
    "bend": "Prices vary too little to tell the term {name!r} from the price itself. Use another "
    "--price-response.",
    "attribute": "The attribute {name!r} adds nothing to the model: it is the same for all "
    "products on a trip, or fixed for each product, or follows from the price and other "
    "attributes. Leave it out, or use --no-intercepts if it stands for a product.",
}


def identified(terms: list[Term], choices: Choices, labelled: bool) -> list[Term]:
    """Refuse a slope that the terms before it already explain.

    Unlabelled alternatives have one intercept at most, for the choice of none. It is left out if
    the attributes stand in for it, as a full set of brands does.
    """
    products, spare = _cross_products(choices), []
    floor = _NOTHING_LEFT * len(choices.bought)
    for term in terms if labelled else sorted(terms, key=lambda term: term.role == "intercept"):
        row = products[term.place]
        if row[term.place] > floor:
            products = products - np.outer(row, row) / row[term.place]
        elif term.role in _PROBLEMS:
            raise InputError(_PROBLEMS[term.role].format(name=term.name))
        elif term.role == "intercept" and not labelled:
            spare.append(term)
    return [term for term in terms if term not in spare]


def _cross_products(choices: Choices) -> Floats:
    """Of the products' indicators and the features, each centred within its trip."""
    features, available = choices.features, choices.available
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
    if pooled_z_score > -CLEAR_RESPONSE:
        reason = "The data say that higher prices sell more (check the price columns)"
    elif pooled_z_score > CLEAR_RESPONSE:
        reason = "The data do not show clearly that lower prices sell more"
    else:
        return None
    return f"{reason}, so there are no elasticities, and a promotion gets no verdict."
