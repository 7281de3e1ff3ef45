"""Find each product's column in a wide file: price_Acme, price.acme, Acme Price or price1."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from shelfwise.errors import InputError
from shelfwise.tables.labels import fold

_GAPS = re.compile(r"[\s._:()\[\]-]+")


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return _GAPS.sub(" ", fold([name]).item()).strip()


def _beside(columns: Iterable[str], part: str) -> dict[str, list[str]]:
    """The columns that start or end with `part`, by the rest of their name."""
    part, found = _plain(part), defaultdict(list)
    for column in columns:
        name = _plain(column)
        for rest in dict.fromkeys([name.removeprefix(part), name.removesuffix(part)]):
            if rest and rest != name:
                found[rest.strip()].append(column)
    return found


def stem_columns(columns: Sequence[str], stem: str) -> list[str]:
    """Every column that has the stem, in file order."""
    found = {column for group in _beside(columns, stem).values() for column in group}
    return [column for column in columns if column in found]


def product_columns(
    columns: Sequence[str], stem: str, products: Sequence[str]
) -> dict[str, str | None]:
    """Each product's column, found by name and never by position."""
    candidates = _beside(columns, stem)
    owners: dict[str, str] = {}
    result: dict[str, str | None] = {}
    for product in products:
        found = candidates.get(_plain(product), [])
        if len(found) > 1:
            found = [name for name in found if product in name] or found
        if len(found) > 1:
            raise InputError(
                f"Columns {found[0]!r} and {found[1]!r} could each hold the {stem!r} of "
                f"{product!r}. Rename or remove one."
            )
        if found and owners.setdefault(found[0], product) != product:
            raise InputError(
                f"Products {owners[found[0]]!r} and {product!r} both match the column "
                f"{found[0]!r}. Spell them alike if they are one product, or rename one."
            )
        result[product] = found[0] if found else None
    return result


def stems_of(columns: Sequence[str], products: Sequence[str]) -> list[str]:
    """The stems that have a column for at least two products."""
    counts: dict[str, int] = defaultdict(int)
    for product in products:
        for stem in _beside(columns, product):
            counts[stem] += 1
    return [stem for stem, count in counts.items() if count > 1]
