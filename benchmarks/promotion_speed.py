"""One scenario on the margarine fit, against plain NumPy with full transition matrices.

    python benchmarks/promotion_speed.py

It also times each part of a whole answer, and what the companion models add to the fit.
"""

import time

import numpy as np

import shelfwise as sw
from shelfwise.examples import margarine

DEAL = margarine.DEAL.replace(equal_weights=True)


def plain_profit(fit, cuts, margins):
    """One matrix of chances for each draw and household: from the last product to the next."""
    market, names = fit.market(), fit.shelf["name"].to_list()
    own, prices = market.coefficients.own, market.pricing.usual
    slope = own["price"].astype(float)[:, :, None, None]
    liking = np.stack([own.get(f"intercept[{name}]", 0 * own["price"]) for name in names], axis=2)
    pull = fit.posterior.at_kept("loyalty")[:, None, None, None] * np.eye(len(names))

    def transitions(shelf):
        odds = np.exp(liking[:, :, None, :] + slope * shelf + pull)
        return odds / odds.sum(axis=3, keepdims=True)

    usual, start = transitions(prices), market.latest[:, None, :]
    promoted, regular = start @ transitions(prices - cuts), start @ usual
    given_away, extra = promoted.mean(axis=(1, 2)) @ cuts, promoted - regular
    for _ in range(DEAL.carry_over):
        promoted, regular = promoted @ usual, regular @ usual
        extra += promoted - regular
    return DEAL.volume * (extra.mean(axis=(1, 2)) @ margins - given_away)


def timed(work, repeats=1):
    """The least CPU time, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def main():
    panel, columns = margarine.read_panel(), {"household": "hhid", "choice": "choice"}
    sw.evaluate(DEAL, sw.fit_choices(panel.head(500), **columns))  # compiles
    alone, _ = timed(lambda: sw.fit_choices(panel, **columns))
    together, fit = timed(lambda: sw.fit_choices(panel, **columns, companions=True))
    print(f"fit {alone:.1f} CPU s; with its companions {together:.1f}")

    ours, result = timed(lambda: sw.evaluate(DEAL, fit), 10)
    terms = result.accounts.terms
    plain, draws = timed(lambda: plain_profit(fit, terms.cuts, terms.margins), 3)
    np.testing.assert_allclose(result.profit_draws, draws, rtol=1e-9)
    print(f"scenario {1000 * ours:.0f} ms; plain {1000 * plain:.0f} ms; ratio {plain / ours:.0f}")
    for part in "depth_curve", "share_for_cost", "targeting", "robustness":
        print(f"{part} {1000 * timed(lambda part=part: getattr(result, part))[0]:.0f} ms")


if __name__ == "__main__":
    main()
