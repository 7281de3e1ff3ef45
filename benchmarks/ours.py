"""Our fits of the published models, with their draws in the peers' names and units."""

import numpy as np
from peers.data import PRODUCTS

from shelfwise.examples import lego_price, lego_ratings, margarine
from shelfwise.examples.lego import PIECES

GROUPS = {"theme": "Theme", "sub": "Subtheme"}


def by_name(fit) -> dict[str, np.ndarray]:
    return dict(zip(fit.posterior.names, fit.posterior.draws.transpose(2, 0, 1), strict=True))


def _price(seed: int):
    fit = lego_price.fit_published(seed=seed)
    ours, size = by_name(fit), fit.coding.numbers[PIECES]
    sigma = ours["sd(residual)"]
    draws = {
        "sigma": sigma,
        "intercept": ours["intercept"] + ours[PIECES] * size.mean + sigma**2 / 2,
        "slope": ours[PIECES] * size.sd,
    }
    for term, suffix, unit in [("intercept", "", 1), ("slope", f":{PIECES}", size.sd)]:
        draws[f"no_sub_{term}"] = ours[f"Subtheme[(blank)]{suffix}"] * unit
        for short, group in GROUPS.items():
            draws[f"sd_{short}_{term}"] = ours[f"sd({group}{suffix})"] * unit
            draws[f"{short}_mean_{term}"] = (
                ours[f"mean({PIECES} by {group}){suffix}"] * unit * size.sd
            )
    return draws, fit


def _ratings(seed: int):
    fit = lego_ratings.fit_published(seed=seed)
    ours, centre = by_name(fit), 0
    draws = {
        f"sd_{short}": ours[f"sd({name})"] for short, name in (GROUPS | {"set": "item"}).items()
    }
    for term, column in {"pieces": PIECES, "price": "log(RRP$)"}.items():
        number = fit.coding.numbers[column]
        centre = centre + ours[column] * number.mean
        draws[f"b[{term}]"] = ours[column] * number.sd
        for short, group in GROUPS.items():
            draws[f"b[{short}_{term}]"] = ours[f"mean({column} by {group})"] * number.sd
    return draws | {f"cut[{k}]": ours[f"cutpoint[{k + 1}]"] - centre for k in range(4)}, fit


def _choice(seed: int):
    fit = margarine.fit_published(seed=seed)
    ours = by_name(fit)
    tastes = [*(f"intercept[{product}]" for product in PRODUCTS[1:]), "price"]
    draws = {f"alpha[{product}]": ours[f"intercept[{product}]"] for product in PRODUCTS[1:]}
    draws |= {"log_sensitivity": np.log(-ours["price"]), "lag": ours["loyalty"]}
    draws |= {f"sd[{place}]": ours[f"sd({taste})"] for place, taste in enumerate(tastes)}
    for place, pair in enumerate(zip(*np.tril_indices(len(tastes), -1), strict=True)):
        one, other = (tastes[index] for index in pair)
        draws[f"corr[{place}]"] = ours.get(
            f"corr({one}, {other})", ours.get(f"corr({other}, {one})")
        )
    return draws, fit


PUBLISHED = {"price": _price, "ratings": _ratings, "choice": _choice}
