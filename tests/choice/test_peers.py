"""Public panels, and mlogit's estimates on them."""

import polars as pl
import pytest

from shelfwise.choice.fit import fit_choices

UNLABELLED = {"intercepts": False, "loyalty": False}
PANELS = {
    "cracker.csv": {"attributes": ["feat", "disp"], "specification": {"base": "sunshine"}},
    "yogurt.csv": {"attributes": ["feat"], "specification": {"base": "dannon"}},
    "electricity.csv": UNLABELLED
    | {"price": "pf", "attributes": ["cl", "loc", "wk", "tod", "seas"]},
    "camera.csv.gz": UNLABELLED
    | {
        "product": "alt",
        "trip": "task",
        "attributes": [
            *["canon", "sony", "nikon", "panasonic"],
            *["pixels", "zoom", "video", "swivel", "wifi"],
        ],
    },
}


def fit_file(real_data, file, **options):
    path = real_data / "choice" / file
    return fit_choices(path, household="id", choice="choice", **PANELS[file] | options)


@pytest.mark.parametrize("file", PANELS)
def test_pooled_estimates_match_mlogit(real_data, file):
    fit = fit_file(real_data, file, pooled=True, loyalty=False)
    peer = pl.read_csv(real_data / "peer_fits.csv").filter(
        pl.col("origin").str.starts_with("R "), file=f"choice/{file.split('.')[0]}", model="mnl"
    )
    assert fit.households["trips"].sum() == peer.filter(term="n")["estimate"].item()
    assert fit.dropped_rows.is_empty()
    estimates = peer.filter(kind="coef").select(
        pl.col("term").str.replace(r"\(Intercept\):(.*)", "intercept[$1]").replace("pf", "price"),
        "estimate",
        "se",
    )
    assert set(estimates["term"]) == set(fit.posterior.names)
    for name, estimate, error in estimates.iter_rows():
        assert fit.posterior[name].mean() == pytest.approx(estimate, abs=error / 4), name
        assert fit.posterior[name].std() == pytest.approx(error, rel=0.12), name


@pytest.mark.parametrize("file", PANELS)
def test_the_hierarchical_model_converges_and_predicts_better(real_data, file):
    fits = [fit_file(real_data, file, holdout="last", pooled=pooled) for pooled in (False, True)]
    assert fits[0].converged
    assert fits[0].scores()["log_density"].sum() > fits[1].scores()["log_density"].sum()
