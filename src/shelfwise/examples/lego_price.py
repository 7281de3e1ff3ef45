"""Austin Rochford, "A Fair Price for the Republic Gunship?" (2021)."""

from collections.abc import Sequence

import polars as pl

import shelfwise as sw
from shelfwise.examples.downloads import fetch
from shelfwise.examples.figures import beside_published
from shelfwise.examples.lego import PIECES, YEAR, set_options

SETS = "brickset_01011980_06012021.csv.gz"
COLLECTION = "Brickset-MySets-owned-20210602.csv"
GUNSHIP = {
    "Set number": "75309-1",
    "Name": "Republic Gunship",
    "Theme": "Star Wars",
    "Subtheme": "Ultimate Collector Series",
    "Pieces": 3292,
    YEAR: 2021,
    "RRP": 349.99,
}


def fit_published(groups: Sequence[str] = ("Theme", "Subtheme"), seed: int = 1) -> sw.PriceFit:
    """Each group has its own line in log pieces."""
    coefficient = sw.Normal(sd=2.5)
    lines = [
        sw.GroupEffect(
            group=group,
            slope=slope,
            sd=sw.HalfNormal(sd=2.5),
            centre_on=(PIECES,),
            blank="fixed",
            coefficient_sd=2.5,
        )
        for group in groups
        for slope in (None, PIECES)
    ]
    specification = sw.Specification(
        terms=(
            sw.Intercept(prior=coefficient),
            sw.Slope(column=PIECES, prior=coefficient),
            sw.Walk(step=0.1),
            *lines,
        ),
        likelihood=sw.NormalErrors(sd=sw.HalfNormal(sd=5), intercept_prior_on="mean"),
    )
    options = set_options("RRP") | {"exact_labels": True, "seed": seed}
    return sw.fit_prices(fetch("lego", SETS), specification=specification, **options)


def run(published: bool, seed: int) -> sw.Answer:
    gunship = pl.DataFrame([GUNSHIP])
    if not published:
        groups = ["Theme", "Theme/Subtheme"]
        fit = sw.fit_prices(fetch("lego", SETS), groups=groups, seed=seed, **set_options("RRP"))
        return fit.answer(gunship, collection=fetch("lego", COLLECTION))

    full, baseline = fit_published(seed=seed), fit_published(["Theme"], seed)
    fits = {"subtheme model": full, "baseline": baseline}
    figures = [
        (
            "elpd, subtheme model (published by PSIS; ours exact)",
            -1142.9,
            full.elpd_loo["estimate"],
        ),
        (
            "elpd, baseline (published without a shared slope)",
            -2062.8,
            baseline.elpd_loo["estimate"],
        ),
        (
            "gunship's percentile, subtheme model (published: a little low)",
            None,
            full.appraise(gunship)["percentile"][0],
        ),
        (
            "gunship's percentile, baseline (published: a little high)",
            None,
            baseline.appraise(gunship)["percentile"][0],
        ),
    ]
    return full.answer(gunship).adding(
        comparison=sw.compare(fits),
        scales=sw.compare_scales(fits),
        published=beside_published(figures),
    )
