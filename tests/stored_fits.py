"""Store a small fit of each kind in the current format, with figures that it must keep giving."""

import json
from pathlib import Path

import polars as pl

import shelfwise as sw
from shelfwise.posterior.storage import FORMAT_VERSION
from shelfwise.sampling import chains

NEW_ITEM = {"id": "new", "brand": "Brand 1", "size": 120, "premium": 1, "year": 2011, "price": 30}
DEAL = {"own": "Birch", "margins": {"Birch": "40%"}, "cut": {"Birch": "15%"}, "volume": 1000}


def probe(fit):
    """Figures that need the draws, the coding of columns and the stored rows."""
    answer = fit.answer().to_dict()
    figures = [answer["rows"]["used"], answer["parameters"][0]["mean"]]
    if fit.analysis == "choice":
        return [*figures, sw.evaluate(sw.Promotion(**DEAL), fit).profit.median]
    if fit.analysis == "ratings":
        return [*figures, fit.predict(pl.DataFrame([NEW_ITEM]))["rating"].item()]
    return [
        *figures,
        *fit.appraise(pl.DataFrame([NEW_ITEM])).select("fair_price", "percentile").row(0),
    ]


def main():
    chains.KEPT_DRAWS = 25  # keeps the files small
    folder = Path(__file__).parent / "posterior" / "stored" / f"format-{FORMAT_VERSION}"
    index = pl.DataFrame({"year": [2010, 2011], "index": [100, 103]})
    for fit_to, simulation, more in (
        (sw.fit_prices, sw.simulate_prices(30, 3, 2), {"deflator": index}),
        (sw.fit_ratings, sw.simulate_ratings(40, 3, 2, votes=30), {"size": None}),
        (sw.fit_choices, sw.simulate_choices(40, 6, 2), {"holdout": "last"}),
    ):
        fit = fit_to(simulation.data, **simulation.options | more)
        assert fit.converged
        fit.save(folder / f"{fit.analysis}.nc")
        (folder / f"{fit.analysis}.json").write_text(json.dumps(probe(fit)) + "\n")


if __name__ == "__main__":
    main()
