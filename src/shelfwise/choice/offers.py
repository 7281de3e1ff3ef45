"""The shelves and households that the user asks about."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.choice.amounts import matching, named, read_amount
from shelfwise.choice.history import product_names
from shelfwise.choice.market import Offer
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.shelf import codes, listing
from shelfwise.choice.variables import Variable
from shelfwise.errors import InputError, nearest_match
from shelfwise.tables.labels import match_labels
from shelfwise.tables.table import Source, read_table

_SLIP = 20  # times the regular price, or under it: likely a mix of cents and dollars


def make_offer(
    shelf: pl.DataFrame,
    attributes: Sequence[Variable],
    regular: Mapping[str, Sequence[float]],
    options: ChoiceOptions,
    at: Mapping[str, str],
    scenario: Source | None,
) -> Offer:
    """The regular shelf, changed by a scenario file and then by prices given by name."""
    sold = shelf.drop_nulls("regular_price")
    names, usual = sold["name"].to_list(), sold["regular_price"].to_numpy()
    prices, values = usual.copy(), {name: np.array(cells) for name, cells in regular.items()}
    if scenario is not None:
        _read_scenario(scenario, names, prices, attributes, values, options)
    for pattern in sorted(at, key=lambda pattern: bool(named(pattern, names))):
        number, is_share = read_amount(at[pattern])
        is_change = at[pattern].strip()[0] in "+-"
        if is_share and not is_change:
            raise InputError(
                f"--at {pattern}={at[pattern]} could be a rise or a cut. Write +{at[pattern]} or "
                f"-{at[pattern]}."
            )
        found = matching(pattern, names, "--at")
        prices[found] = (
            usual[found] * (1 + number) if is_share else usual[found] * is_change + number
        )
    for name, price, regular_price in zip(names, prices, usual, strict=True):
        _check_price(name, price, regular_price, options)

    none = (0, shelf.height - sold.height)
    columns = {
        term: np.pad(cells, none)
        for attribute in attributes
        for term, cells in attribute.columns(values[attribute.name]).items()
    }
    return Offer(np.pad(prices, none), columns)


def _check_price(name: str, price: float, regular: float, options: ChoiceOptions) -> None:
    if price < 0 or (price == 0 and options.price_response == "log"):
        raise InputError(f"The price to try for {name!r}, {price:g}, must be above 0.")
    if price > 0 and regular > 0 and not 1 / _SLIP < price / regular < _SLIP:
        raise InputError(
            f"The price to try for {name!r}, {price:g}, is far from its regular price of "
            f"{regular:g}, which looks like a mix of cents and dollars. Use the file's units."
        )


def _read_scenario(
    source: Source,
    names: list[str],
    prices: Floats,
    attributes: Sequence[Variable],
    values: Mapping[str, Floats],
    options: ChoiceOptions,
) -> None:
    """Write the file's cells over the regular ones. A product with no row is off the shelf."""
    table = read_table(source, options.for_side_file(), ["product", *options.stems])
    column = table.find(options.product or options.choice) or table.column("product")
    listed = match_labels(product_names(table, column, options), names, options.exact_labels)
    is_none = listed.is_not_null() & listed.eq_missing(options.none)
    table, listed = table.without(is_none.to_numpy(), "none"), listed.filter(~is_none)
    places = codes(listed, names)
    for position in np.flatnonzero(places < 0)[:1]:
        raise table.error(position, column, f"is none of the products: {listing(names)}.")
    for position in (~listed.is_first_distinct()).arg_true().head(1):
        raise table.error(position, column, "is listed twice. Keep one row for each product.")
    if len(places) + (options.none is not None) < 2:
        raise InputError(f"{table.name} needs a row for each product on the shelf, rivals too.")

    targets = [
        (Variable(name=options.price), prices),
        *((one, values[one.name]) for one in attributes),
    ]
    used = {column, *(table.find(variable.name) for variable, _ in targets)}
    for name in (name for name in table.columns if name not in used):
        known = [variable.name for variable, _ in targets]
        raise InputError(
            f"Column {name!r} of {table.name} is not in the model, which has {listing(known)}. "
            f"Rename or remove it.{nearest_match(name, known)}"
        )
    for variable, target in targets:
        if table.find(variable.name):
            cells = variable.values_in(table, variable.name)
            target[places] = np.where(np.isnan(cells), target[places], cells)
    prices[np.setdiff1d(np.arange(len(names)), places)] = np.nan


def extrapolations(shelf: pl.DataFrame, prices: Floats) -> list[str]:
    notes = []
    ranges = shelf.select("name", "lowest_price", "highest_price").iter_rows()
    for (name, lowest, highest), price in zip(ranges, prices, strict=True):
        if lowest is not None and (price < lowest * (1 - 1e-6) or price > highest * (1 + 1e-6)):
            notes.append(
                f"A price of {price:.4g} for {name!r} is outside those in the panel, {lowest:.4g} "
                f"to {highest:.4g} but for stray trips. The result is an extrapolation."
            )
    return notes


def read_profile(
    profile: Mapping[str, str], traits: Sequence[Variable], means: Mapping[str, float]
) -> dict[str, float]:
    """How far the household is from the average, in each column of the traits given."""
    names, differences = [trait.name for trait in traits], {}
    for name, text in profile.items():
        if not (found := named(name, names)):
            known = f"Its traits are {listing(names)}." if names else "See --demographics."
            raise InputError(f"--profile names {name!r}, which the model does not use. {known}")
        trait = traits[found[0]]
        for term, cell in trait.columns(np.array(trait.value_of(text))).items():
            differences[term] = float(cell) - means[term]
    return differences
