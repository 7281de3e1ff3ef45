"""A purchase panel as checked arrays, with the trips to fit and the trips to score."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.choice import limits
from shelfwise.choice.cells import read_attribute, read_prices
from shelfwise.choice.demographics import Demographics, read_demographics
from shelfwise.choice.history import RECEIPTS_ONLY, read_history
from shelfwise.choice.layouts import lay_out
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.pricing import Pricing
from shelfwise.choice.shelf import Shelf, codes
from shelfwise.choice.variables import Variable
from shelfwise.errors import InputError, nearest_match
from shelfwise.tables.table import Source, Table, read_table

_TRIPS_TO_HOLD_OUT = 3
_BUY_EVERYTHING = 0.8  # share of the choices


@dataclass(frozen=True)
class Panel:
    """Every choice that --where keeps, by household and then in order of time."""

    options: ChoiceOptions  # `replace` them to get the same panel for another model
    shelf: Shelf
    purchases: pl.DataFrame  # household, trip, bought; with those that --where removes
    products: list[str]  # the choice of none, if there is one, is last
    households: list[str]
    demographics: Demographics
    attributes: tuple[Variable, ...]
    household: Ints  # trip
    trip: Ints  # its number within the household, from 1
    bought: Ints
    prices: Floats  # trip, product; NaN if not available
    values: dict[str, Floats]  # of each attribute: trip, product without none
    whole_regular: Floats | None = None  # in a sample, the regular prices of the whole panel

    @cached_property
    def available(self) -> Bools:
        return ~np.isnan(self.prices)

    @cached_property
    def pricing(self) -> Pricing:
        regular = self.whole_regular
        if regular is None:
            regular = np.nanmedian(self.prices, axis=0)
            regular[len(self.shelf.products) :] = np.nan
        return Pricing(self.options.price_response, regular, self.options.memory)

    @cached_property
    def remembered(self) -> tuple[Floats, Floats]:
        """Prices before each trip, and after each household's last."""
        return self.pricing.recall(self.prices, self.household, self._visit)

    @cached_property
    def previous(self) -> Bools:
        """(trip, product): bought on the latest earlier trip on which anything was."""
        return self._bought_before(self.household, self.trip)

    @cached_property
    def latest(self) -> Bools:
        """(household, product): the same, for the trip after its last."""
        return self._bought_before(np.arange(len(self.households)), self.trip[self._ends] + 1)

    @cached_property
    def initial(self) -> Floats:
        """(household, product): what it had bought when its fitted trips begin. Rows sum to 1."""
        state = self.latest.astype(float)
        later = np.flatnonzero(~self._first)
        households, at = np.unique(self.household[later], return_index=True)
        state[households] = self.previous[later[at]]
        if self.options.none is not None:
            state[:, -1] = ~state.any(axis=1)
        return state / state.sum(axis=1, keepdims=True).clip(min=1)

    @cached_property
    def held_out(self) -> Bools:
        last = self._visit[self._ends][self.household]
        held_out = (self._visit == last) & (last + 1 >= _TRIPS_TO_HOLD_OUT) & ~self._no_rival
        held_out &= self.options.holdout is not None
        if self.options.holdout and not held_out.any():
            raise InputError(
                f"No household in {self.shelf.source.name} has {_TRIPS_TO_HOLD_OUT} trips, so "
                "there is nothing to hold out. Leave out --holdout, and any comparison of models."
            )
        return held_out

    @cached_property
    def fitted(self) -> Bools:
        name = self.shelf.source.name
        if self._no_rival.all():
            raise InputError(f"Each trip in {name} has one product. {RECEIPTS_ONLY}")
        fitted = ~(self._skipped | self.held_out | self._no_rival)
        if not fitted.any():
            raise InputError(
                f"No trips of {name} are left once each household's first is set aside. "
                "Check --household, or use --no-loyalty if each one chose only once."
            )
        return fitted

    @cached_property
    def table(self) -> Table:
        """The rows that are fitted."""
        shelf = self.shelf
        table = shelf.without(self._skipped, shelf.source, "a household's first trip")
        table = shelf.without(self.held_out, table, "held out")
        return shelf.without(self._no_rival, table, "only one product on the shelf")

    @property
    def trips(self) -> Ints:
        """Of each household."""
        return self._visit[self._ends] + 1

    def columns(self, trips: Bools) -> dict[str, Floats]:
        """What multiplies each slope on some trips; NaN for a product that is not available."""
        pricing, prices, available = self.pricing, self.prices[trips], self.available[trips]
        if pricing.form == "log":
            self.shelf.refuse(
                self.prices[:, : len(self.shelf.products)] == 0,
                self.options.price,
                "is a price of 0, which has no logarithm. Correct it, leave the trip out with "
                "--where, or use another --price-response.",
            )
        columns = pricing.columns(
            prices, self.remembered[0][trips] if pricing.remembers else prices
        )
        for attribute in self.attributes:
            for term, values in attribute.columns(self.values[attribute.name][trips]).items():
                columns[term] = np.where(available, self.with_none(values), np.nan)
        if self.options.loyalty:
            columns["loyalty"] = np.where(available, self.previous[trips], np.nan)
        return columns

    def with_none(self, values: Floats) -> Floats:
        """Add a 0 for the choice of none, if there is one, to the last axis."""
        extra = len(self.products) - len(self.shelf.products)
        return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, extra)])

    def shuffled(self, rng: np.random.Generator) -> Self:
        """With each household's trips, prices and all, in a random order."""
        starts = np.append(0, self.trips.cumsum())[self.household]
        chance = rng.random(self.trips.sum())[starts + self._visit]
        order = np.lexsort((chance, self.household))
        rows = self.shelf.trips[order].select(
            "household", trip=pl.lit(pl.Series(chance[order])), bought="bought"
        )
        rows = rows.with_columns(pl.col("trip").rank("dense").over("household"))
        shelf = replace(
            self.shelf,
            trips=rows,
            positions=self.shelf.positions[order],
            trip_of_row=np.argsort(order)[self.shelf.trip_of_row],
        )
        return replace(
            self,
            shelf=shelf,
            purchases=rows.unique(),
            trip=rows["trip"].to_numpy().astype(int),
            bought=self.bought[order],
            prices=self.prices[order],
            values={name: values[order] for name, values in self.values.items()},
        )

    @cached_property
    def _ends(self) -> Ints:
        return np.bincount(self.household).cumsum() - 1

    @cached_property
    def _visit(self) -> Ints:
        """The trip's place among those of its household that are in use, from 0."""
        rows = pl.DataFrame({"household": self.household, "trip": self.trip})
        places = rows.select(pl.col("trip").rank("dense").over("household"))
        return places.to_series().to_numpy().astype(int) - 1

    @cached_property
    def _first(self) -> Bools:
        starts = self._purchases.group_by("household").agg(pl.col("trip").min()).sort("household")
        return self.trip == starts["trip"].to_numpy()[self.household]

    @property
    def _skipped(self) -> Bools:
        return self._first & (self.options.loyalty or self.options.skip_first_trips)

    @cached_property
    def _no_rival(self) -> Bools:
        return self.available.sum(axis=1) < 2

    @cached_property
    def _purchases(self) -> pl.DataFrame:
        numbered = self.purchases.with_columns(
            pl.col("trip").cast(pl.Int64),
            household=codes(self.purchases["household"], self.households),
            product=codes(self.purchases["bought"], self.products),
        )
        return numbered.filter(pl.col("household") >= 0).sort("trip")

    def _bought_before(self, household: Ints, trip: Ints) -> Bools:
        purchases = self._purchases.filter(pl.col("bought").ne_missing(self.options.none))
        wanted = pl.DataFrame({"household": household, "now": trip}).with_row_index("row")
        found = (
            wanted.sort("now")
            .join_asof(
                purchases.select("household", "trip"),
                left_on="now",
                right_on="trip",
                by="household",
                allow_exact_matches=False,
                check_sortedness=False,
            )
            .join(purchases.filter(pl.col("product") >= 0), on=["household", "trip"])
        )
        state = np.zeros((len(household), len(self.products)), bool)
        state[found["row"].to_numpy(), found["product"].to_numpy()] = True
        return state


def read_panel(data: Source, options: ChoiceOptions) -> Panel:
    named = options.household, options.choice, options.trip, options.product, *options.stems
    history = read_history(read_table(data, options, [name for name in named if name]), options)
    shelf = lay_out(history, options)
    products = _products(shelf, options.none)
    bought = codes(shelf.trips["bought"], products)
    prices = read_prices(shelf, options, bought)
    read = [read_attribute(shelf, name, ~np.isnan(prices), options) for name in options.attributes]
    limits.check_cells(len(bought), len(products), sum(len(one.terms) for one, _ in read))
    if options.none is not None:
        nothing = np.where(shelf.offers_none, np.zeros(len(prices)), np.nan)
        prices = np.column_stack([prices, nothing])
    if shelf.table is not shelf.source:
        shelf.source.notes.extend(shelf.table.notes)

    purchases = history.purchases
    if options.shelf_prices is not None:  # receipts hold other categories too
        purchases = purchases.filter(pl.col("bought").is_in(products))

    households = shelf.trips["household"].unique(maintain_order=True).to_list()
    household = shelf.trips["household"].rle_id().to_numpy().astype(int)
    panel = Panel(
        options=options,
        shelf=shelf,
        purchases=purchases,
        products=products,
        households=households,
        demographics=read_demographics(
            shelf.source, household[shelf.trip_of_row], households, options
        ),
        attributes=tuple(attribute for attribute, _ in read),
        household=household,
        trip=shelf.trips["trip"].to_numpy().astype(int),
        bought=bought,
        prices=prices,
        values={attribute.name: values for attribute, values in read},
    )
    _refuse_sales_totals(panel)
    _ = panel.fitted  # refuses a panel with nothing to fit
    return panel


def _refuse_sales_totals(panel: Panel) -> None:
    """Totals by store and week, read as receipts, buy everything on the shelf."""
    rows = panel.shelf.trips.select(pl.col("bought").n_unique().over("household", "trip"))
    bought = rows.to_series().to_numpy()
    if np.mean((bought > 1) & (bought >= panel.available.sum(axis=1))) > _BUY_EVERYTHING:
        raise InputError(
            f"Nearly every trip in {panel.shelf.source.name} buys every product, as sales totals "
            f"would. Check --household and --trip. {RECEIPTS_ONLY}"
        )


def _products(shelf: Shelf, none: str | None) -> list[str]:
    name, choices = shelf.source.name, shelf.trips["bought"]
    if none is not None and none not in choices:
        raise InputError(
            f"No choice in {name} is {none!r}, which --none names."
            f"{nearest_match(none, shelf.products)}"
        )
    products = shelf.products if none is None else [*shelf.products, none]
    if len(products) < 2:
        raise InputError(
            f"Every choice in {name} is {products[0]!r}. A choice model needs purchases of at "
            "least two products, rivals' included."
        )
    return products
