"""The largest panels that are fitted. Each is checked before the memory is taken."""

from shelfwise.choice.options import ChoiceOptions
from shelfwise.errors import InputError

MOST_PRODUCTS = 200
MOST_TASTES = 60  # coefficients that vary by household; their correlations grow as the square
MOST_CELLS = 100_000_000  # trips × products × (attributes + 2)
MOST_HOUSEHOLD_TASTES = 600_000  # each takes about 12 kB of draws


def check_products(products: int, file: str, column: str) -> None:
    if products > MOST_PRODUCTS:
        raise InputError(
            f"{file} has {products:,} products in column {column!r}, and the limit is "
            f"{MOST_PRODUCTS}. Merge the rare ones, or keep one category with --where."
        )


def check_cells(trips: int, products: int, options: ChoiceOptions) -> None:
    cells = trips * products * (len(options.attributes) + 2)
    if cells > MOST_CELLS:
        raise InputError(
            f"Trips × products × (attributes + 2) comes to {cells:,}, and the limit is "
            f"{MOST_CELLS:,}. Keep a sample of the households with --where."
        )


def check_tastes(tastes: int, households: int) -> None:
    if tastes > MOST_TASTES:
        raise InputError(
            f"Each household would have {tastes} tastes (one for each product and attribute), and "
            f"the limit is {MOST_TASTES}. Merge the rare products, or use --pooled."
        )
    if tastes * households > MOST_HOUSEHOLD_TASTES:
        raise InputError(
            f"{households:,} households with {tastes} tastes each pass the limit of "
            f"{MOST_HOUSEHOLD_TASTES:,} in all. Keep a sample of the households with --where."
        )
