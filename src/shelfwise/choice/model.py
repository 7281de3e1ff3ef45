"""From a panel to what the sampler needs, and from its draws to named parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.choice import limits
from shelfwise.choice.identification import identified
from shelfwise.choice.panel import Panel
from shelfwise.choice.shifts import first_purchase_shifts, trait_shifts
from shelfwise.choice.terms import fill_in, terms_of
from shelfwise.errors import InputError
from shelfwise.posterior.draws import Effects, Posterior
from shelfwise.sampling.choice.likelihood import Choices, pack
from shelfwise.sampling.choice.population import Prior
from shelfwise.sampling.choice.sampler import sample_choices
from shelfwise.sampling.choice.start import pooled_mode


class ChoiceModel:
    def __init__(self, panel: Panel) -> None:
        self._panel, options = panel, panel.options
        choices, units = _choices(panel)
        self.specification = filled = fill_in(panel, units)
        self.terms = identified(terms_of(panel, filled, units), choices, options.intercepts)
        self._tastes = [term for term in self.terms if term.varies]
        if options.pooled and self._tastes:
            raise InputError(
                f"The specification gives {self._tastes[0].name} a spread between households, but "
                "the model is pooled. Leave out one or the other."
            )
        self._first = first_purchase_shifts(panel, self.terms, filled)
        self._shifts = [*trait_shifts(panel, self.terms, filled), *self._first]
        moved = {name for shift in self._shifts for name in shift.moves}
        self._personal = [term for term in self.terms if term.varies or term.name in moved]
        limits.check_tastes(len(self._personal), len(panel.households))

        # A household's last taste is placed first and the others given it. Price mixes best there.
        self._sampled = sorted(
            self.terms,
            key=lambda term: (not term.varies, term not in self._personal, term.role == "price"),
        )
        self._at = {term.name: index for index, term in enumerate(self._sampled)}
        self._pairs = np.tril_indices(0 if options.independent else len(self._tastes), -1)
        covariates = [
            sign * shift.covariate for shift in self._shifts for sign in shift.moves.values()
        ]
        self._choices = replace(choices, covariates=np.array(covariates).T if covariates else None)

    def sample(self, watched: Sequence[Mapping[str, float]] = ()) -> tuple[Posterior, float]:
        """Also gives the z-score of price in a pooled model with no bend.

        Given `watched` weighted sums of parameters, only those must converge, and the posterior's
        `convergence` is theirs.
        """
        options, sources = self._panel.options, self._sources()
        order, units = (np.array(values) for values in zip(*sources.values(), strict=True))
        weights = np.array([[one.get(name, 0.0) for one in watched] for name in sources])
        samples, z_scores = sample_choices(
            self._choices,
            self._prior(),
            options.seed,
            options.draws,
            restate=lambda draws: self._with_first_purchases(draws).take(order, axis=1) / units,
            watched=weights if watched else None,
        )
        straight = [term for term in self._sampled if term.role != "bend"]
        if len(straight) < len(self._sampled):
            places = np.array([term.place for term in straight])
            z_scores = np.divide(*pooled_mode(pack(self._choices)[0], places))

        effects = {}
        if own := self._personal:
            households = self._panel.households
            values = samples.effects.reshape(*samples.effects.shape[:2], len(households), len(own))
            for chain in values:  # in place, since these draws are most of the memory
                chain[...] = chain[..., [self._at[term.name] for term in own]]
                chain /= np.array([term.unit for term in own], np.float32)
            labels = {"household": households, "taste": [term.name for term in own]}
            effects["tastes"] = Effects(values, labels)
        price = [term.role for term in straight].index("price")
        return Posterior.of(samples, list(sources), effects), float(z_scores[price])

    def _prior(self) -> Prior:
        """In the sampler's units and order."""
        terms = self._sampled
        stretch = np.array([term.stretch for term in terms])
        offset = np.array([math.log(term.unit) if term.logged else 0 for term in terms], float)
        spread = np.array([term.prior.spread for term in terms if term.varies], float)
        links = [
            (index, self._at[name])
            for index, shift in enumerate(self._shifts)
            for name in shift.moves
        ]
        return Prior(
            terms=np.array([term.place for term in terms]),
            mean=np.array([term.prior.mean for term in terms]) * stretch + offset,
            sd=np.array([term.prior.sd for term in terms]) * stretch,
            spread=spread * stretch[: len(spread)],
            lkj=float(self.specification.lkj),
            logged=next((index for index, term in enumerate(terms) if term.logged), -1),
            correlated=not self._panel.options.independent,
            shift_sd=np.array([shift.sd for shift in self._shifts], float),
            links=np.array(links, int).reshape(-1, 2),
        )

    def _sources(self) -> dict[str, tuple[int, float]]:
        """For each parameter: its place in the sampler's draws, and what to divide that by."""
        at, size, tastes = self._at, len(self.terms), len(self._tastes)
        sources = {term.name: (at[term.name], term.unit) for term in self.terms}
        for term in self._tastes:
            sources[f"sd({term.name})"] = size + at[term.name], term.stretch
        for one, other in combinations([] if self._panel.options.independent else self._tastes, 2):
            column, row = sorted([at[one.name], at[other.name]])
            index = size + tastes + row * (row - 1) // 2 + column
            sources[f"corr({one.name}, {other.name})"] = index, 1
        for index, shift in enumerate(self._shifts, size + tastes + len(self._pairs[0])):
            sources[shift.name] = index, shift.unit
        return sources

    def _with_first_purchases(self, draws: Floats) -> Floats:
        """Make sds and correlations those of all households, not of those that began alike."""
        if not self._first:
            return draws
        size, tastes, (rows, columns) = len(self.terms), len(self._tastes), self._pairs
        sds, correlations = slice(size, size + tastes), size + tastes + np.arange(len(rows))
        names = [term.name for term in self._sampled[:tastes]]
        moves = np.array([[shift.moves.get(name, 0) for name in names] for shift in self._first])
        covariates = np.array([shift.covariate for shift in self._first])
        loadings = draws[:, -len(self._first) :, None] * moves
        between = loadings.mT @ (covariates @ covariates.T / covariates.shape[1]) @ loadings

        within = draws[:, sds]
        total = np.sqrt(within**2 + between.diagonal(axis1=1, axis2=2))
        shared = draws[:, correlations] * within[:, rows] * within[:, columns]
        restated = draws.copy()
        restated[:, sds] = total
        restated[:, correlations] = (shared + between[:, rows, columns]) / (
            total[:, rows] * total[:, columns]
        )
        return restated


def _choices(panel: Panel) -> tuple[Choices, dict[str, float]]:
    """The fitted trips, and the unit of each slope's column."""
    columns, units = panel.columns(panel.fitted), {}
    features = np.empty((panel.fitted.sum(), len(columns), len(panel.products)), np.float32)
    for index, name in enumerate(list(columns)):
        features[:, index], units[name] = _standardise(columns.pop(name), name)
    choices = Choices(
        features=features,
        available=panel.available[panel.fitted],
        bought=panel.bought[panel.fitted],
        household=panel.household[panel.fitted],
        households=len(panel.households),
    )
    return choices, units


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
