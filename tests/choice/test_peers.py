"""Public panels, and mlogit's estimates on them."""

import polars as pl
import pytest

from shelfwise.choice.fit import fit_choices

UNLABELLED = {"intercepts": False, "loyalty": False}
PEER_NAMES = {
    "pf": "price",
    "sd.pf": "sd(price)",
    "cost": "price",
    "asc_train": "intercept[TRAIN]",
    "asc_car": "intercept[CAR]",
}
PANELS = {
    "cracker.csv": {"attributes": ["feat", "disp"], "specification": {"base": "sunshine"}},
    "yogurt.csv": {"attributes": ["feat"], "specification": {"base": "dannon"}},
    "electricity.csv": UNLABELLED
    | {"price": "pf", "attributes": ["cl", "loc", "wk", "tod", "seas"]},
    "swissmetro.csv.gz": {
        "where": "PURPOSE IN (1, 3) AND CHOICE != 0",
        "codes": {1: "TRAIN", 2: "SM", 3: "CAR"},
        "derive": [
            *(f"{mode}_cost={mode}_CO * (1 - GA) / 100.0" for mode in ("TRAIN", "SM")),
            "CAR_cost=CAR_CO / 100.0",
            *(f"{mode}_time={mode}_TT / 100.0" for mode in ("TRAIN", "SM", "CAR")),
        ],
        "price": "cost",
        "attributes": "time",
        "available": "AV",
        "loyalty": False,
    },
    "camera.csv.gz": UNLABELLED
    | {
        "product": "alt",
        "trip": "task",
        "none": 5,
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
    assert set(fit.dropped) <= {"excluded by --where"}
    estimates = peer.filter(kind="coef").select(
        pl.col("term").str.replace(r"\(Intercept\):(.*)", "intercept[$1]").replace(PEER_NAMES),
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


def test_independent_normal_tastes_match_the_mixed_logit(real_data):
    # Many draws, since sd(tod) lies 1.9 standard errors away.
    fit = fit_file(real_data, "electricity.csv", independent=True, price_taste="normal", draws=8000)
    peer = pl.read_csv(real_data / "peer_fits.csv").filter(
        pl.col("spec").str.contains("600 draws"), pl.col("kind") != "fit", file="choice/electricity"
    )
    names = peer["term"].replace(PEER_NAMES).str.replace(r"^sd\.(.*)", "sd($1)")
    assert fit.converged
    assert set(names) == set(fit.posterior.names)
    for name, estimate, error in zip(names, peer["estimate"], peer["se"], strict=True):
        assert fit.posterior[name].mean() == pytest.approx(estimate, abs=2 * error), name
