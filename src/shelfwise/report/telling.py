"""The whole story of any answer, and the parts that all analyses share."""

from dataclasses import replace

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.posterior.fit import Fit
from shelfwise.report import choice, price, promotion, ratings
from shelfwise.report.story import Listing, Sections, Story
from shelfwise.report.wording import counted, number, whole

_TELLERS = {
    "price": price.tell,
    "ratings": ratings.tell,
    "choice": choice.tell,
    "promo": promotion.tell,
}


def tell(answer: Answer) -> Story:
    story = _TELLERS[answer.analysis](answer)
    listings = list(story.listings)
    if "comparison" in answer.values:
        listings.append(comparison_listing(answer.values["comparison"]))
    if "scales" in answer.values:
        listings.append(scales_listing(answer.values["scales"]))
    if "published" in answer.values:
        cells = [
            [quantity, number(published), number(ours)]
            for quantity, published, ours in answer.values["published"].iter_rows()
        ]
        listings.append(Listing("Beside the published figures", ["", "Published", "Ours"], cells))
    own, shared = story.sections, listings[len(story.listings) :]

    def sections() -> Sections:
        told, fit = own(), answer.fit
        return replace(
            told,
            trust=[*told.trust, *shared],
            data=[rows_sentence(fit), *told.data],
            method=[*told.method, sampling_sentence(fit), parameter_listing(fit)],
        )

    story = replace(story, sections=sections)
    if answer.converged:
        return replace(story, listings=listings)
    headline = "No verdict: the sampler did not converge, so the figures below are unreliable."
    return replace(story, headline=headline, listings=listings)


def comparison_sentence(comparison: pl.DataFrame) -> str:
    best, second = comparison.head(2).iter_rows(named=True)
    lead, error = -second["difference"], second["difference_se"]
    margin = f"{lead:,.1f} nats (se {error:,.1f})"
    if lead > max(2 * error, 4):  # smaller leads are within the noise of the se itself
        return f"{best['model']} predicts best, {margin} ahead of {second['model']}."
    return f"{best['model']} and {second['model']} predict about equally well: the gap is {margin}."


def comparison_listing(comparison: pl.DataFrame) -> Listing:
    cells = [
        [model, *(f"{value:,.1f}" for value in figures)]
        for model, *figures in comparison.drop("method").iter_rows()
    ]
    title = f"Models by {comparison['method'][0]} score"
    return Listing(title, ["Model", "elpd", "se", "Difference", "se"], cells)


def scales_listing(scales: pl.DataFrame) -> Listing:
    models, cells = scales["model"].unique(maintain_order=True).to_list(), []
    for (name,), rows in scales.group_by("name", maintain_order=True):
        means = dict(rows.select("model", "mean").iter_rows())
        cells.append([str(name), *(number(means.get(model)) for model in models)])
    return Listing("Standard deviations under each model", ["", *models], cells)


def rows_sentence(fit: Fit) -> str:
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in fit.dropped.items())
    used = f"Used {fit.rows_used:,} of {counted(fit.rows_read, 'row')}."
    return f"{used} Left out: {reasons}." if reasons else used


def sampling_sentence(fit: Fit) -> str:
    diagnostics = fit.posterior.diagnostics()
    return (
        f"{'Converged' if fit.converged else 'Not converged'}: R-hat at most "
        f"{diagnostics['max_rhat']:.3f}, at least {whole(diagnostics['min_ess'])} effective draws, "
        f"{counted(diagnostics['divergences'], 'divergence')}, "
        f"{diagnostics['sampling_cpu_seconds']:.1f} CPU seconds."
    )


def parameter_listing(fit: Fit) -> Listing:
    cells = [
        [
            name,
            number(mean),
            number(sd, 2),
            f"{number(low)} to {number(high)}",
            f"{rhat:.3f}",
            whole(ess),
        ]
        for name, mean, sd, low, high, rhat, ess, _ in fit.parameters.iter_rows()
    ]
    return Listing("Parameters", ["Name", "Mean", "sd", "90% interval", "R-hat", "ESS"], cells)
