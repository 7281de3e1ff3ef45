"""What moves a household's mean tastes: its traits, and the product that it first bought.

A household that likes a product is likely to have bought it first, and goes on buying it. A model
that takes the first purchase as given credits those repeats to loyalty. Letting the first purchase
shift the mean of its product's intercept removes most of that bias (Wooldridge 2005).
"""

from dataclasses import dataclass

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.choice import limits
from shelfwise.choice.panel import Panel
from shelfwise.choice.specification import ChoiceSpecification
from shelfwise.choice.terms import Term


@dataclass(frozen=True)
class Shift:
    name: str
    covariate: Floats  # household; centred, so that a term's own mean stays the population's
    moves: dict[str, float]  # by term: 1 or −1
    sd: float  # of its prior
    unit: float = 1.0  # what is reported is the sampler's value divided by this


def shift_name(term: str, trait: str) -> str:
    return f"{term}:{trait}"


def trait_shifts(panel: Panel, terms: list[Term], filled: ChoiceSpecification) -> list[Shift]:
    moved = [term for term in terms if term.role in ("intercept", "price", "attribute")]
    columns = panel.demographics.columns
    limits.check_shifts(len(moved), len(columns))
    return [
        Shift(
            shift_name(term.name, trait),
            (values - values.mean()) / values.std(),
            {term.name: 1},
            filled.trait_sd / (2 if term.logged else 1),
            float(values.std()) * term.stretch,
        )
        for term in moved
        for trait, values in columns.items()
    ]


def first_purchase_shifts(
    panel: Panel, terms: list[Term], filled: ChoiceSpecification
) -> list[Shift]:
    options = panel.options
    tastes = {term.place: term.name for term in terms if term.role == "intercept" and term.varies}
    if not (options.loyalty and options.first_purchase and options.intercepts and tastes):
        return []
    return [
        Shift(
            f"first_purchase[{product}]",
            bought - bought.mean(),
            # Liking the base more is liking every other product less.
            {tastes[place]: 1} if place in tastes else dict.fromkeys(tastes.values(), -1),
            filled.first_purchase_sd,
        )
        for place, (product, bought) in enumerate(zip(panel.products, panel.initial.T, strict=True))
        if np.ptp(bought) > 0
    ]
