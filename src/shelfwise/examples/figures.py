"""Our figures beside the published ones."""

from collections.abc import Iterable

import polars as pl


def beside_published(rows: Iterable[tuple[str, float | None, float]]) -> pl.DataFrame:
    schema = {"quantity": pl.String, "published": pl.Float64, "ours": pl.Float64}
    return pl.DataFrame(list(rows), schema, orient="row")
