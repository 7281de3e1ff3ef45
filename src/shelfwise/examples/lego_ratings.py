"""Austin Rochford, "A Bayesian Model of Lego Set Ratings" (2021)."""

from typing import Any

import polars as pl

import shelfwise as sw
from shelfwise.examples.downloads import fetch
from shelfwise.examples.figures import beside_published
from shelfwise.examples.lego import PIECES, YEAR, set_options

SETS = "brickset_19800101_20210922.csv.gz"
COLLECTION = "Brickset-MySets-owned-20211002.csv"
FALCON, SHUTTLE = "75192-1", "10283-1"
STARS = ["✭" * stars for stars in range(1, 6)]


def _fit(**options: Any) -> sw.RatingsFit:
    return sw.fit_ratings(fetch("lego", SETS), counts=STARS, **set_options("RRP$"), **options)


def fit_published(full: bool = True, seed: int = 1) -> sw.RatingsFit:
    """The time model has a curve in the year and set effects; the full one adds all the rest."""
    coefficient, scale, logs = sw.Normal(sd=2.5), sw.HalfNormal(sd=4.15), (PIECES, "log(RRP$)")
    slopes = [sw.Slope(column=column, prior=coefficient) for column in logs if full]
    groups = [
        sw.GroupEffect(group=group, sd=scale, centre_on=logs, coefficient_sd=2.5)
        for group in ("Theme", "Subtheme")
        if full
    ]
    specification = sw.Specification(
        terms=(*slopes, sw.Curve(column=YEAR, step=0.1), *groups, sw.ItemEffect(sd=scale)),
        likelihood=sw.OrderedLogit(cutpoints=coefficient),
    )
    return _fit(specification=specification, exact_labels=True, seed=seed)


def ask(fit: sw.RatingsFit) -> sw.Answer:
    """Two famous sets, a collection, and the sets that nobody has rated yet."""
    sets = pl.read_csv(fetch("lego", SETS), infer_schema=False).with_row_index("row", offset=2)
    unrated = fit.dropped_rows.filter(pl.col("reason") == "no ratings")
    return fit.answer(
        predict=sets.join(unrated, on="row", how="semi", maintain_order="left").reverse(),
        versus=[FALCON, SHUTTLE],
        explain=[FALCON],
        collection=fetch("lego", COLLECTION),
    )


def run(published: bool, seed: int) -> sw.Answer:
    if not published:
        return ask(_fit(groups=["Theme", "Theme/Subtheme"], seed=seed))

    full, time = fit_published(seed=seed), fit_published(full=False, seed=seed)
    figures = [
        (
            "elpd, full model (published by PSIS, which flatters it)",
            -50_610,
            full.elpd_loo["estimate"],
        ),
        ("elpd, time model (likewise)", -51_276, time.elpd_loo["estimate"]),
    ]
    fits = {"full model": full, "time model": time}
    return full.answer(explain=[FALCON], collection=fetch("lego", COLLECTION)).adding(
        comparison=sw.compare(fits),
        scales=sw.compare_scales(fits),
        published=beside_published(figures),
    )
