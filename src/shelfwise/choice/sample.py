"""Some of a panel's households."""

from dataclasses import replace

import numpy as np

from shelfwise.arrays import Ints
from shelfwise.choice.panel import Panel


def sample_of(panel: Panel, households: Ints) -> Panel:
    """To be sampled, not reported: its `table` is still the whole file. `households` are sorted."""
    trips, shelf, known = np.isin(panel.household, households), panel.shelf, panel.demographics
    return replace(
        panel,
        shelf=replace(shelf, trips=shelf.trips.filter(trips), positions=shelf.positions[trips]),
        households=[panel.households[place] for place in households],
        demographics=replace(
            known,
            weights=known.weights[households],
            columns={
                term: cells[households]
                for term, cells in known.columns.items()
                if np.ptp(cells[households]) > 0
            },
        ),
        household=np.searchsorted(households, panel.household[trips]),
        trip=panel.trip[trips],
        bought=panel.bought[trips],
        prices=panel.prices[trips],
        values={name: values[trips] for name, values in panel.values.items()},
        whole_regular=panel.pricing.regular,
    )
