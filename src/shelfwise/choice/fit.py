"""Fit a choice model to a purchase panel."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy.special import log_softmax

from shelfwise.choice.identification import check_columns, doubt_about_price
from shelfwise.choice.market import Coefficients, Shoppers, shoppers
from shelfwise.choice.model import ChoiceModel
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.panel import Panel, read_panel
from shelfwise.choice.specification import ChoiceSpecification
from shelfwise.errors import InputError
from shelfwise.posterior.answer import Answer
from shelfwise.posterior.draws import Posterior
from shelfwise.posterior.fit import Fit
from shelfwise.posterior.intervals import central, interval_columns
from shelfwise.sampling.choice.sampler import sample_choices
from shelfwise.tables.table import Source

_MOST_DIVERGENT = 0.01  # share of the draws


class ChoiceFit(Fit):
    analysis: ClassVar[str] = "choice"
    scored_by: ClassVar[str] = "held-out"

    options: ChoiceOptions
    specification: ChoiceSpecification  # the priors used
    shelf: pl.DataFrame  # name, purchases, regular_price, lowest_price, highest_price
    regular_attributes: dict[str, tuple[float, ...]]  # each product's median
    households: pl.DataFrame  # household, trips, latest (product bought)
    held_out: pl.DataFrame | None  # see `scores`
    responds_to_price: bool  # whether the data show that lower prices sell more

    @property
    def pooled(self) -> bool:
        return "tastes" not in self.posterior.effects

    @property
    def products(self) -> pl.DataFrame:
        """Each product's share and own-price elasticity on the next trip, at regular prices."""
        return self._products

    @cached_property
    def _products(self) -> pl.DataFrame:  # a public cache would be saved as if it were a field
        prices = self.shelf["regular_price"].to_numpy()
        shares, slopes = [], []
        for batch in self.shoppers():
            chances = batch.next_trip()
            shares.append(batch.average(chances))
            slopes.append(batch.average(batch.price * chances * (1 - chances)))
        share = np.concatenate(shares)
        with np.errstate(invalid="ignore"):
            elasticity = central(prices * np.concatenate(slopes) / share)
        if not self.responds_to_price:
            elasticity[:] = np.nan
        intervals = interval_columns("share", central(share))
        intervals |= interval_columns("elasticity", elasticity)
        return self.shelf.select("name", "regular_price").hstack(
            pl.DataFrame(intervals, nan_to_null=True)
        )

    def shoppers(self, equal_weights: bool = False) -> Iterator[Shoppers]:
        """The kept draws of every household, a few at a time."""
        names = self.shelf["name"].to_list()
        return shoppers(
            Coefficients(self.posterior, names),
            {"price": self.shelf["regular_price"].to_list(), **self.regular_attributes},
            self.households["latest"].cast(pl.Enum(names)).to_physical().to_numpy(),
            None if equal_weights else np.random.default_rng(self.options.seed),
        )

    def scores(self) -> pl.DataFrame:
        """household, trip (its number within the household), choice and log_density."""
        if self.held_out is None:
            raise InputError("This fit held no purchases out. Fit it again with --holdout last.")
        return self.held_out

    def answer(self) -> Answer:
        values: dict[str, Any] = {"products": self.products, "households": self.households.height}
        if self.held_out is not None:
            scores = self.held_out["log_density"].to_numpy()
            values["held_out"] = {
                "purchases": len(scores),
                "estimate": float(scores.sum()),
                "se": float(scores.std() * math.sqrt(len(scores))),
            }
        values["specification"] = self.specification.model_dump()
        return Answer("choice", self, values)


def fit_choices(data: Source, **options: Any) -> ChoiceFit:
    """Fit a logit model of which product each household buys. See `ChoiceOptions`."""
    settings = ChoiceOptions(**options)
    panel = read_panel(data, settings)
    model = ChoiceModel(panel, settings)
    check_columns(model)
    samples, z_scores = sample_choices(model.choices, model.prior(), settings.seed, settings.draws)
    posterior = model.label(samples)

    price = [term.name for term in model.sampled].index("price")
    doubt = doubt_about_price(z_scores[price])
    prices = panel.columns["price"]
    trips = np.bincount(panel.household)
    return ChoiceFit(
        options=settings,
        posterior=posterior,
        rows_read=panel.table.rows_read,
        dropped_rows=panel.table.dropped,
        notes=(*filter(None, [doubt]), *_cautions(panel, posterior), *panel.table.notes),
        specification=model.specification,
        shelf=pl.DataFrame(
            {
                "name": panel.products,
                "purchases": np.bincount(panel.bought),
                "regular_price": np.nanmedian(prices, axis=0),
                "lowest_price": np.nanmin(prices, axis=0),
                "highest_price": np.nanmax(prices, axis=0),
            }
        ),
        regular_attributes={
            name: tuple(np.nanmedian(panel.columns[name], axis=0).tolist())
            for name in settings.attributes
        },
        households=pl.DataFrame(
            {
                "household": panel.households,
                "trips": trips,
                "latest": pl.Series(panel.products)[panel.bought[trips.cumsum() - 1]],
            }
        ),
        held_out=_score(panel, posterior) if settings.holdout else None,
        responds_to_price=doubt is None,
    )


def _cautions(panel: Panel, posterior: Posterior) -> Iterator[str]:
    if not posterior.effects and "loyalty" in posterior.names:
        yield (
            "This model gives all households the same tastes, so it mistakes a lasting taste for "
            "loyalty. Compare it with the fit without --pooled."
        )
    if posterior.effects and np.bincount(panel.household[panel.fitted]).max() < 2:
        yield (
            "No household has two fitted trips, so the differences between households come mostly "
            "from the prior. Check --household, or use --pooled."
        )
    if posterior.divergences > _MOST_DIVERGENT * posterior.draws[:, :, 0].size:
        yield (
            f"The sampler diverged {posterior.divergences:,} times, so the intervals may be too "
            "narrow. That happens when the panel says little about the households' tastes."
        )


def _score(panel: Panel, posterior: Posterior) -> pl.DataFrame:
    """The log of each held-out purchase's chance, averaged over the draws."""
    trips = panel.held_out
    household, bought = panel.household[trips], panel.bought[trips]
    columns = {name: panel.feature(name, trips).T for name in (*panel.columns, "loyalty")}
    coefficients = Coefficients(posterior, panel.products)
    total = np.full(len(bought), -np.inf)
    for draws in coefficients.batches(len(bought)):
        utility = coefficients.utility(columns, draws, household)
        utility = np.where(panel.available[trips].T[:, None], utility, -np.inf)
        logs = log_softmax(utility, axis=0)[bought, :, np.arange(len(bought))]
        total = np.logaddexp(total, np.logaddexp.reduce(logs, axis=1))
    return pl.DataFrame(
        {
            "household": pl.Series(panel.households)[household],
            "trip": panel.trip[trips],
            "choice": pl.Series(panel.products)[bought],
            "log_density": total - math.log(coefficients.draws),
        }
    )
