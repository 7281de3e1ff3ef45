"""A fitted choice model, and the questions that it answers."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl

from shelfwise.choice import demand, observed, offers, tastes
from shelfwise.choice.checks import Comparisons, loyalty_verdict
from shelfwise.choice.coefficients import Coefficients
from shelfwise.choice.companions import Companions, fit_companions
from shelfwise.choice.estimation import estimate
from shelfwise.choice.identification import CLEAR_RESPONSE, doubt_about_price
from shelfwise.choice.market import Market, Offer
from shelfwise.choice.options import ChoiceOptions, ChoiceQuestion
from shelfwise.choice.panel import Panel, read_panel
from shelfwise.choice.pricing import Pricing
from shelfwise.choice.replicas import misfit_notes, replicate
from shelfwise.choice.shelf import codes
from shelfwise.choice.specification import ChoiceSpecification
from shelfwise.choice.terms import intercept_name
from shelfwise.choice.variables import Variable
from shelfwise.errors import InputError, nearest_match
from shelfwise.posterior.answer import Answer
from shelfwise.posterior.fit import Fit
from shelfwise.tables.table import Source

Values = Mapping[str, str | float] | Sequence[str] | str  # by name, or as 'NAME=VALUE'
_STRANGERS = 32  # new households for each draw


class ChoiceFit(Fit):
    analysis: ClassVar[str] = "choice"
    scored_by: ClassVar[str] = "held-out"

    options: ChoiceOptions
    specification: ChoiceSpecification  # the priors used
    shelf: pl.DataFrame  # name, purchases, regular_price, lowest_price, highest_price; none last
    attributes: tuple[Variable, ...]
    regular_attributes: dict[str, tuple[float, ...]]  # see `Variable.typical`
    traits: tuple[Variable, ...]
    trait_means: dict[str, float]
    households: pl.DataFrame  # household, trips, weight
    latest: pl.DataFrame  # household, product: what it bought last time
    remembered: pl.DataFrame | None  # household, product, price: the reference prices
    held_out: pl.DataFrame | None  # see `scores`
    price_z_score: float  # in a pooled model with no bend
    loyalty_check: pl.DataFrame | None = None
    price_responses: pl.DataFrame | None = None
    prices_seen: pl.DataFrame  # see `observed`
    price_bands: pl.DataFrame
    attributes_seen: pl.DataFrame | None = None
    segments: pl.DataFrame | None = None  # a row a household, a column a trait
    replicas: pl.DataFrame | None = None  # see `replicate`; it needs the panel, which is not kept
    companions: Companions | None = None
    companion_draws: pl.DataFrame | None = None  # see `Companions.markets`

    @property
    def pooled(self) -> bool:
        return not any(name.startswith("sd(") for name in self.posterior.names)

    @property
    def responds_to_price(self) -> bool:
        """Whether the data show that lower prices sell more."""
        return self.price_z_score <= CLEAR_RESPONSE

    def market(self, equal_weights: bool = False) -> Market:
        """With `equal_weights` the panel is the whole market. Any --weight still counts."""
        names, households = self.shelf["name"].to_list(), self.households["household"].to_list()
        regular = self.shelf["regular_price"].to_numpy()
        latest = np.zeros((len(households), len(names)))
        latest[
            codes(self.latest["household"], households), codes(self.latest["product"], names)
        ] = 1
        remembered = np.broadcast_to(regular, latest.shape)
        if self.remembered is not None:
            remembered = self.remembered["price"].to_numpy().reshape(latest.shape)
        return Market(
            coefficients=Coefficients.fitted(self.posterior, names),
            pricing=Pricing(self.options.price_response, regular, self.options.memory),
            households=np.arange(len(households)),
            latest=latest,
            remembered=remembered,
            weights=self.households["weight"].to_numpy(),
            seed=None if equal_weights else self.options.seed,
        )

    def offer(self, at: Values = (), scenario: Source | None = None) -> Offer:
        """The regular shelf, with any changes. See `ChoiceQuestion`."""
        asked = ChoiceQuestion.model_validate({"at": at}).at
        offer = offers.make_offer(
            self.shelf, self.attributes, self.regular_attributes, self.options, asked, scenario
        )
        moved = np.abs(offer.prices - self.shelf["regular_price"].to_numpy()) > 0
        if moved.any():
            self._needs_price_response()
        return offer

    @property
    def products(self) -> pl.DataFrame:
        """Each product's share and own-price elasticity on the next trip, at regular prices."""
        return self._products(self._regular)

    def products_at(self, regular: Offer) -> pl.DataFrame:
        """The same, on another regular shelf."""
        return self._products(demand.Demand.of(self.market(), regular))

    def _products(self, regular: demand.Demand) -> pl.DataFrame:
        own = regular.own_elasticities
        return demand.interval_table(
            {"name": regular.names, "regular_price": regular.prices},
            share=regular.shares,
            elasticity=own if self.responds_to_price else own * np.nan,
        )

    @cached_property
    def _regular(self) -> demand.Demand:  # a public cache would be saved as if it were a field
        return demand.Demand.of(self.market(), self.offer())

    def shares(self, at: Values = (), scenario: Source | None = None) -> pl.DataFrame:
        """Each product's `share` of the next trip on another shelf, and its `share_change`."""
        offer = self.offer(at, scenario)
        shares = self.market().shares(offer)
        prices = np.where(self.shelf["regular_price"].is_null(), np.nan, offer.prices)
        keys = {"name": self.shelf["name"], "price": prices}
        return demand.interval_table(keys, share=shares, share_change=shares - self._regular.shares)

    def elasticities(self, at: Values = (), scenario: Source | None = None) -> pl.DataFrame:
        """For each pair of products: the `elasticity`, the `diversion` and its `lift`."""
        self._needs_price_response()
        if not at and scenario is None:
            return self._regular.elasticities()
        return demand.Demand.of(self.market(), self.offer(at, scenario)).elasticities()

    def predict(
        self, households: str | Sequence[Any], at: Values = (), scenario: Source | None = None
    ) -> pl.DataFrame:
        """What households in the panel will buy next, given their histories."""
        known = self.households["household"].to_list()
        asked = [str(one).strip() for one in np.atleast_1d(households)]
        places = codes(pl.Series(asked, dtype=pl.String), known)
        for stranger in (asked[place] for place in np.flatnonzero(places < 0)):
            raise InputError(
                f"Household {stranger!r} is not in the panel.{nearest_match(stranger, known)} "
                "For one that is new, use --new-household."
            )
        return demand.predictions(self.market().only(places), self.offer(at, scenario), asked)

    def predict_new(
        self, profile: Values = (), at: Values = (), scenario: Source | None = None
    ) -> pl.DataFrame:
        """What a household with no history will buy. A trait that is not given is the average."""
        given = ChoiceQuestion.model_validate({"profile": profile}).profile
        market, price = self.market(), self.specification.price
        strangers = market.coefficients.of_strangers(
            _STRANGERS,
            offers.read_profile(given, self.traits, self.trait_means),
            market.pricing.term if price and price.lognormal else None,
            np.random.default_rng(self.options.seed),
        )
        offer = self.offer(at, scenario)
        return demand.predictions(market.of_strangers(strangers, _STRANGERS), offer, None)

    def household_coefficients(self) -> pl.DataFrame:
        if not self._personal:
            raise InputError("All households share one set of coefficients. Leave out --pooled.")
        return tastes.household_coefficients(self.market().coefficients, self.households[:, 0])

    def correlations(self) -> pl.DataFrame:
        """Which tastes go together. With a log-normal price, positive means more sensitive."""
        return tastes.correlations(self.posterior, self._personal)

    def trait_effects(self) -> pl.DataFrame:
        """What one unit of each trait adds to the mean of each taste."""
        return tastes.trait_effects(self.posterior, self._personal, list(self.trait_means))

    def willingness_to_pay(self) -> pl.DataFrame:
        """For a unit of each attribute, and for each product over the base."""
        if self.price_z_score > -CLEAR_RESPONSE:
            self._needs_price_response()
        if not self._valued:
            raise InputError("The model has no attribute or intercept to put a price on.")
        highest = float(np.nanmax(self.shelf["highest_price"].to_numpy()))
        return tastes.willingness_to_pay(self.market(), self._valued, highest)

    def scores(self) -> pl.DataFrame:
        """household, trip (its number within the household), choice and log_density."""
        if self.held_out is None:
            raise InputError("This fit held no purchases out. Fit it again with --holdout last.")
        return self.held_out

    def answer(self, **question: Any) -> Answer:
        """See `ChoiceQuestion`."""
        asked = ChoiceQuestion(**question)
        at, scenario = asked.at, asked.scenario
        values: dict[str, Any] = {"products": self.products, "households": self.households.height}
        notes = offers.extrapolations(self.shelf, self.offer(at, scenario).prices)
        if at or scenario is not None:
            values["scenario"] = self.shares(at, scenario)
        if asked.predict:
            values["predictions"] = self.predict(asked.predict, at, scenario)
        if asked.new_household or asked.profile:
            values["new_household"] = self.predict_new(asked.profile, at, scenario)
        if asked.each_household:
            values["household_coefficients"] = self.household_coefficients()
        if self.responds_to_price:
            values["elasticities"] = self.elasticities(at, scenario)
        if self._valued and self.price_z_score <= -CLEAR_RESPONSE:
            values["willingness_to_pay"] = self.willingness_to_pay()
            if not self.responds_to_price or values["willingness_to_pay"]["capped"].any():
                notes.append(
                    "Where the response to price is weak, willingness to pay says little. It is "
                    f"capped at {tastes.PAYMENT_CAP} times the highest price in the panel."
                )
        tables = {
            "correlations": self.correlations(),
            "trait_effects": self.trait_effects(),
            "price_responses": self.price_responses,
            "loyalty_check": self.loyalty_check,
        }
        values |= {key: table for key, table in tables.items() if table is not None and len(table)}
        if self.loyalty_check is not None:
            values["loyalty_verdict"] = loyalty_verdict(self.loyalty_check)
        if self.held_out is not None:
            scores = self.held_out["log_density"].to_numpy()
            values["held_out"] = {
                "purchases": len(scores),
                "estimate": float(scores.sum()),
                "se": float(scores.std() * math.sqrt(len(scores))),
            }
        values["specification"] = self.specification.model_dump()
        return Answer("choice", self, values, tuple(notes))

    @property
    def _personal(self) -> Sequence[str]:
        effects = self.posterior.effects
        return effects["tastes"].labels["taste"] if effects else []

    @property
    def _valued(self) -> list[str]:
        names = [term for attribute in self.attributes for term in attribute.terms]
        names += map(intercept_name, self.shelf.drop_nulls("regular_price")["name"])
        return [name for name in names if name in self.posterior.names]

    def _needs_price_response(self) -> None:
        if doubt := doubt_about_price(self.price_z_score):
            raise InputError(f"{doubt} Nor can other prices be tried.")


def fit_choices(data: Source, **options: Any) -> ChoiceFit:
    """Fit a logit model of which product each household buys. See `ChoiceOptions`."""
    return fit_panel(read_panel(data, ChoiceOptions(**options)))


def fit_panel(panel: Panel) -> ChoiceFit:
    options, seen = panel.options, observed.tables(panel)
    fields = estimate(panel) | seen
    fields["replicas"] = replicate(panel, fields["posterior"])
    fields["notes"] += (*misfit_notes(fields["replicas"]),)
    comparisons = Comparisons(panel, lambda other: ChoiceFit(**estimate(other) | seen))
    if options.check_loyalty:
        fields["loyalty_check"] = comparisons.loyalty()
    if options.compare_responses:
        fields["price_responses"] = comparisons.price_responses()
    fit = ChoiceFit(**fields | {"notes": (*fields["notes"], *comparisons.notes)})
    if not (options.companions and fit.converged and fit.responds_to_price):
        return fit
    companions, draws = fit_companions(panel)
    return fit.model_copy(update={"companions": companions, "companion_draws": draws})
