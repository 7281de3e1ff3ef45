"""From a panel and options to the terms of the utility, their priors, and labelled draws."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.choice import limits
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.panel import Panel
from shelfwise.choice.specification import ChoiceSpecification, PriceTaste, Taste
from shelfwise.errors import InputError, nearest_match
from shelfwise.posterior.draws import Effects, Posterior
from shelfwise.sampling.chains import Samples
from shelfwise.sampling.choice.likelihood import Choices
from shelfwise.sampling.choice.population import Prior
from shelfwise.sampling.convergence import Convergence

_NEAR_FLAT = 20.0  # sd of a pooled coefficient's prior, in utility for each unit of its column


@dataclass(frozen=True)
class Term:
    name: str
    prior: Taste
    place: int  # among the likelihood's coefficients
    unit: float = 1.0  # the sampler sees the column divided by this

    @property
    def varies(self) -> bool:
        return self.prior.spread is not None

    @property
    def logged(self) -> bool:
        return isinstance(self.prior, PriceTaste) and self.prior.lognormal


def intercept_name(product: str) -> str:
    return f"intercept[{product}]"


class ChoiceModel:
    def __init__(self, panel: Panel, options: ChoiceOptions) -> None:
        self._panel = panel
        names = [*panel.columns, *["loyalty"] * options.loyalty]
        features = np.empty((panel.fitted.sum(), len(names), len(panel.products)), np.float32)
        units = {}
        for index, name in enumerate(names):
            features[:, index], units[name] = _standardise(panel.feature(name, panel.fitted), name)
        self.choices = Choices(
            features=features,
            available=panel.available[panel.fitted],
            bought=panel.bought[panel.fitted],
            household=panel.household[panel.fitted],
            households=len(panel.households),
        )
        self.specification = filled = _fill_in(panel, options, units)

        priors = {"price": filled.price, **filled.attributes, "loyalty": filled.loyalty}
        self.terms = [
            Term(intercept_name(product), filled.intercepts, place)
            for place, product in enumerate(panel.products)
            if filled.intercepts and product != filled.base
        ] + [
            Term(name, prior, place, units[name])
            for place, name in enumerate(names, len(panel.products))
            if (prior := priors[name])
        ]
        self._tastes = [term for term in self.terms if term.varies]
        if options.pooled and self._tastes:
            raise InputError(
                f"The specification gives {self._tastes[0].name} a spread between households, but "
                "the model is pooled. Leave out one or the other."
            )
        limits.check_tastes(len(self._tastes), len(panel.households))
        # A household's last taste is placed first and the others given it. Price mixes best there.
        self.sampled = sorted(self.terms, key=lambda term: (not term.varies, term.name == "price"))

    def prior(self) -> Prior:
        """In the sampler's units and order."""
        terms = self.sampled
        stretch = np.array([1 if term.logged else term.unit for term in terms], float)
        shift = np.array([math.log(term.unit) if term.logged else 0 for term in terms], float)
        spread = np.array([term.prior.spread for term in terms if term.varies], float)
        return Prior(
            terms=np.array([term.place for term in terms]),
            mean=np.array([term.prior.mean for term in terms]) * stretch + shift,
            sd=np.array([term.prior.sd for term in terms]) * stretch,
            spread=spread * stretch[: len(spread)],
            lkj=float(self.specification.lkj),
            logged=next((index for index, term in enumerate(terms) if term.logged), -1),
        )

    def label(self, samples: Samples) -> Posterior:
        """The draws in the file's units, and in the order of `terms`."""
        at = {term.name: index for index, term in enumerate(self.sampled)}
        size, tastes = len(self.terms), len(self._tastes)
        sources = {term.name: (at[term.name], term.unit) for term in self.terms}
        for term in self._tastes:
            sources[f"sd({term.name})"] = size + at[term.name], 1 if term.logged else term.unit
        for one, other in combinations(self._tastes, 2):
            column, row = sorted([at[one.name], at[other.name]])
            index = size + tastes + row * (row - 1) // 2 + column
            sources[f"corr({one.name}, {other.name})"] = index, 1
        order, units = (np.array(values) for values in zip(*sources.values(), strict=True))

        effects = {}
        if tastes:
            households = self._panel.households
            values = samples.effects.reshape(*samples.effects.shape[:2], len(households), tastes)
            for chain in values:  # in place, since these draws are most of the memory
                chain[...] = chain[..., [at[term.name] for term in self._tastes]]
                chain /= np.array([term.unit for term in self._tastes], np.float32)
            labels = {"household": households, "taste": [term.name for term in self._tastes]}
            effects["tastes"] = Effects(values, labels)
        checks = samples.convergence
        samples = replace(
            samples,
            parameters=samples.parameters.take(order, axis=2) / units,
            convergence=Convergence(
                checks.rhat[order], checks.bulk_ess[order], checks.tail_ess[order]
            ),
        )
        return Posterior.of(samples, list(sources), effects)


def _standardise(values: Floats, name: str) -> tuple[Floats, float]:
    """Only differences within a trip matter, so centre on the trip. The unit is their sd."""
    differences = values - np.nanmean(values, axis=1, keepdims=True)
    size = math.sqrt(np.nanmean(values**2))
    unit = math.sqrt(np.nanmean(differences**2))
    if name == "loyalty":
        unit = 1.0
    elif unit <= 1e-9 * size:
        differences, unit = np.zeros_like(values), size or 1.0
    return np.nan_to_num(differences / unit), unit


def _fill_in(panel: Panel, options: ChoiceOptions, units: dict[str, float]) -> ChoiceSpecification:
    """The user's priors for the terms in the model, and unit-free defaults for the others."""
    given = options.specification or ChoiceSpecification()
    for name in given.attributes.keys() - set(options.attributes):
        raise InputError(
            f"The specification has a prior for {name!r}, which is not among the attributes."
            f"{nearest_match(name, options.attributes)}"
        )
    if given.base is not None and given.base not in panel.products:
        hint = nearest_match(given.base, panel.products)
        raise InputError(f"The specification's base, {given.base!r}, is not a product.{hint}")
    purchases = np.bincount(panel.bought)
    most_bought = min(np.array(panel.products)[purchases == purchases.max()].tolist())

    def default(sd: float, spread: float | None, unit: float = 1.0) -> Taste:
        if options.pooled:
            return Taste(sd=_NEAR_FLAT / unit)
        return Taste(sd=sd / unit, spread=spread and spread / unit)

    price = PriceTaste(mean=-math.log(units["price"]), sd=1.5, spread=1, lognormal=True)
    if options.pooled:
        price = PriceTaste(sd=_NEAR_FLAT / units["price"])
    return ChoiceSpecification(
        base=(given.base or most_bought) if options.intercepts else None,
        intercepts=(given.intercepts or default(10, 2.5)) if options.intercepts else None,
        price=given.price or price,
        attributes={
            name: given.attributes.get(name) or default(2.5, 1, units[name])
            for name in options.attributes
        },
        loyalty=(given.loyalty or default(2, None)) if options.loyalty else None,
        lkj=given.lkj,
    )
