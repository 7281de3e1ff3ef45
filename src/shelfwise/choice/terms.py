"""The terms of the utility, and their priors."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shelfwise.choice.options import BENDS, bare_name
from shelfwise.choice.panel import Panel
from shelfwise.choice.specification import ChoiceSpecification, PriceTaste, Taste
from shelfwise.errors import InputError, nearest_match

_NEAR_FLAT = 20.0  # sd of a pooled coefficient's prior, in utility for each unit of its column


@dataclass(frozen=True)
class Term:
    name: str
    role: Literal["intercept", "price", "bend", "attribute", "loyalty"]
    prior: Taste
    place: int  # among the likelihood's coefficients
    unit: float = 1.0  # the sampler sees the column divided by this

    @property
    def varies(self) -> bool:
        return self.prior.spread is not None

    @property
    def logged(self) -> bool:
        return isinstance(self.prior, PriceTaste) and self.prior.lognormal

    @property
    def stretch(self) -> float:
        """From the file's units to the sampler's, for a difference between households."""
        return 1.0 if self.logged else self.unit


def intercept_name(product: str) -> str:
    return f"intercept[{product}]"


def terms_of(panel: Panel, filled: ChoiceSpecification, units: Mapping[str, float]) -> list[Term]:
    """`units` has the slopes in the likelihood's order."""
    options = panel.options
    terms = [
        Term(intercept_name(product), "intercept", filled.intercepts, place)
        for place, product in enumerate(panel.products)
        if filled.intercepts
        and (product != filled.base if options.intercepts else product == options.none)
    ]
    for place, (name, unit) in enumerate(units.items(), len(panel.products)):
        if name in filled.attributes:
            terms.append(Term(name, "attribute", filled.attributes[name], place, unit))
        elif name in filled.bends:
            terms.append(Term(name, "bend", filled.bends[name], place, unit))
        elif name == "loyalty" and filled.loyalty:
            terms.append(Term(name, "loyalty", filled.loyalty, place, unit))
        elif filled.price:
            terms.append(Term(name, "price", filled.price, place, unit))
    return terms


def fill_in(panel: Panel, units: Mapping[str, float]) -> ChoiceSpecification:
    """The user's priors for the terms in the model, and unit-free defaults for the others."""
    options = panel.options
    given = options.specification or ChoiceSpecification()
    owners = {term: attribute.name for attribute in panel.attributes for term in attribute.terms}
    bends = BENDS[options.price_response]
    _check_names(given, panel, [*owners, *owners.values()], bends)
    shared = set(map(bare_name, options.shared))

    def default(name: str, sd: float, spread: float | None, unit: float = 1.0) -> Taste:
        if options.pooled:
            return Taste(sd=_NEAR_FLAT / unit)
        return Taste(sd=sd / unit, spread=spread / unit if spread and name not in shared else None)

    unit = units[panel.pricing.term]
    price = PriceTaste(**dict(default("price", 2.5, 1, unit)))
    if options.price_taste == "lognormal" and not options.pooled:
        spread = None if "price" in shared else 1
        price = PriceTaste(mean=-math.log(unit), sd=1.5, spread=spread, lognormal=True)
    has_intercepts = options.intercepts or options.none is not None
    flat_traits = options.pooled and "trait_sd" not in given.model_fields_set
    return given.replace(
        base=(given.base or _most_bought(panel)) if options.intercepts else None,
        intercepts=(given.intercepts or default("intercepts", 10, 2.5)) if has_intercepts else None,
        price=given.price or price,
        bends={
            name: given.bends.get(name) or default(name, 1, None, units[name]) for name in bends
        },
        attributes={
            term: given.attributes.get(term)
            or given.attributes.get(name)
            or default(name, 2.5, 1, units[term])
            for term, name in owners.items()
        },
        loyalty=(given.loyalty or default("loyalty", 2, None)) if options.loyalty else None,
        trait_sd=_NEAR_FLAT if flat_traits else given.trait_sd,
    )


def _most_bought(panel: Panel) -> str:
    products = np.array(panel.shelf.products)
    purchases = np.bincount(panel.bought, minlength=len(products))[: len(products)]
    return min(products[purchases == purchases.max()].tolist())


def _check_names(
    given: ChoiceSpecification, panel: Panel, attributes: list[str], bends: tuple[str, ...]
) -> None:
    for priors, known, kind in (
        (given.attributes, attributes, "the attributes"),
        (given.bends, bends, "the terms of this price response"),
    ):
        for name in priors.keys() - set(known):
            raise InputError(
                f"The specification has a prior for {name!r}, which is not among {kind}."
                f"{nearest_match(name, known)}"
            )
    if given.base is not None and given.base not in panel.products:
        hint = nearest_match(given.base, panel.products)
        raise InputError(f"The specification's base, {given.base!r}, is not a product.{hint}")
