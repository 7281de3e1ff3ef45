import polars as pl
import pytest

from shelfwise.choice.fit import fit_choices
from shelfwise.choice.simulate import simulate_choices


@pytest.fixture(scope="session")
def panel():
    """Displays go with purchases. Alder has one on most trips, and Elm never."""
    data = simulate_choices(100, 8, loyalty=0.8).data

    def display(name, tenths):
        luck = pl.int_range(pl.len()).shuffle(tenths) % 10
        return (luck < tenths + 2 * (pl.col("choice") == name)) * 1

    on = {"Alder": 7, "Birch": 3, "Cedar": 2}
    columns = {f"display_{name}": display(name, tenths) for name, tenths in on.items()}
    return data.with_columns(**columns, display_Elm=0)


@pytest.fixture(scope="session")
def full_fit(panel):
    """With an attribute, traits and companions. Households make from four to eight trips."""
    homes = pl.DataFrame({"household": range(1, 101)}).with_columns(
        income=pl.col("household") * 7 % 50,
        region=pl.when(pl.col("household") % 2 == 0).then(pl.lit("East")).otherwise(pl.lit("West")),
    )
    return fit_choices(
        panel.filter(pl.col("trip") <= 4 + pl.col("household") % 5),
        household="household",
        choice="choice",
        attributes="display",
        demographics=homes,
        companions=True,
    )
