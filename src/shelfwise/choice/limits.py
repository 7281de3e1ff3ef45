"""The largest panels that are fitted. Each is checked before the memory is taken."""

from shelfwise.errors import InputError
from shelfwise.memory import require_memory
from shelfwise.sampling.chains import kept_bytes

MOST_PRODUCTS = 200
MOST_TASTES = 60  # coefficients that vary by household; their correlations grow as the square
MOST_CELLS = 100_000_000  # trips × products × (attributes + 2)
MOST_HOUSEHOLD_TASTES = 600_000
MOST_LEVELS = 30  # of a categorical attribute or trait
MOST_SHIFTS = 400  # coefficients × the columns of the households' traits
_BYTES_A_CELL = 50  # over all its copies
_BYTES_A_PAIR = 60  # of one household's tastes: its curvature, over all the copies
_SAMPLE = "Keep a sample of the households with --where."


def check_products(products: int, file: str, column: str) -> None:
    if products > MOST_PRODUCTS:
        raise InputError(
            f"{file} has {products:,} products in column {column!r}, and the limit is "
            f"{MOST_PRODUCTS}. Merge the rare ones, or keep one category with --where."
        )


def check_cells(trips: int, products: int, attributes: int) -> None:
    cells = trips * products * (attributes + 2)
    if cells > MOST_CELLS:
        raise InputError(
            f"Trips × products × (attributes + 2) comes to {cells:,}, and the limit is "
            f"{MOST_CELLS:,}. {_SAMPLE}"
        )
    require_memory(_BYTES_A_CELL * cells, _SAMPLE)


def check_levels(levels: int, file: str, column: str) -> None:
    if levels > MOST_LEVELS:
        raise InputError(
            f"{column!r} in {file} has {levels:,} different labels, and the limit is "
            f"{MOST_LEVELS}. Merge the rare ones, or leave it out of --attribute and --trait."
        )


def check_shifts(coefficients: int, traits: int) -> None:
    if coefficients * traits > MOST_SHIFTS:
        raise InputError(
            f"{traits} columns of traits would each shift {coefficients} coefficients, and the "
            f"limit is {MOST_SHIFTS} in all. Choose fewer with --trait."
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
            f"{MOST_HOUSEHOLD_TASTES:,} in all. {_SAMPLE}"
        )
    sampler = _BYTES_A_PAIR * tastes**2 * households
    require_memory(sampler + 2 * kept_bytes(tastes * households), _SAMPLE)  # saving copies them
