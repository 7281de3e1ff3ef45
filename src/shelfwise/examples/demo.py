"""All three analyses on simulated data."""

from collections.abc import Iterator

import shelfwise as sw


def demo_answers(seed: int) -> Iterator[tuple[str, sw.Answer]]:
    """Each answer with a heading, as soon as it is ready."""
    catalogue = sw.simulate_prices(seed=seed)
    known, new = catalogue.data.head(-1), catalogue.data.tail(1)
    prices = sw.fit_prices(known, seed=seed, **catalogue.options)
    yield "Is this price fair? (simulated data)", _marked(prices.answer(new))

    votes = sw.simulate_ratings(seed=seed)
    ratings = sw.fit_ratings(votes.data, seed=seed, **votes.options)
    yield "How good is it really? (simulated data)", _marked(ratings.answer())

    panel = sw.simulate_choices(seed=seed)
    deal = sw.Promotion(
        own=("Birch",), margins={"Birch": "40%"}, cut={"Birch": "15%"}, volume=50_000
    )
    result = sw.fit_and_evaluate(deal, panel.data, seed=seed, **panel.options)
    yield "Will this promotion pay? (simulated data)", _marked(result.answer())


def _marked(answer: sw.Answer) -> sw.Answer:
    return answer.noting("The data are simulated: no real product or household is in them.")
