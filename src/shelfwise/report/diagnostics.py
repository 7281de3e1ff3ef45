"""What every report says of its rows and of its sampler."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from shelfwise.posterior import mixing
from shelfwise.posterior.draws import Posterior
from shelfwise.posterior.fit import Fit
from shelfwise.report import charts
from shelfwise.report.chart import BLUE, ORANGE, Axis, Chart, fitted
from shelfwise.report.story import Listing, Part, listing_of
from shelfwise.report.wording import counted, number, whole
from shelfwise.sampling.convergence import MAX_RHAT, MIN_ESS

_RUNS = 8  # of consecutive rows, named for each reason


def rows_sentence(fit: Fit) -> str:
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in fit.dropped.items())
    used = f"Used {fit.rows_used:,} of {counted(fit.rows_read, 'row')}."
    return f"{used} Left out: {reasons}." if reasons else used


def left_out(fit: Fit) -> Iterator[Part]:
    if not fit.dropped:
        yield f"All {counted(fit.rows_read, 'row')} were used."
        return
    yield f"Of {counted(fit.rows_read, 'row')} read, {fit.rows_used:,} were used."
    cells = [
        [str(reason), _runs(rows["row"].sort().to_numpy()), whole(rows.height)]
        for (reason,), rows in fit.dropped_rows.group_by("reason", maintain_order=True)
    ]
    note = "With --out, dropped_rows.csv lists every one."
    yield Listing("Rows left out", ["Reason", "Which rows", "Count"], cells, 2, note)


def _runs(rows: np.ndarray) -> str:
    """As '2–5, 9 and 40 more'."""
    lasts = np.append(np.flatnonzero(np.diff(rows) > 1), len(rows) - 1)[:_RUNS]
    ends = zip(rows[np.append(0, lasts[:-1] + 1)], rows[lasts], strict=True)
    named = ", ".join(f"{first}–{last}" if first < last else str(first) for first, last in ends)
    return named + (f" and {more:,} more" if (more := len(rows) - lasts[-1] - 1) else "")


def sampling_sentence(fit: Fit) -> str:
    diagnostics = fit.posterior.diagnostics()
    return (
        f"{'Converged' if fit.converged else 'Not converged'}: R-hat at most "
        f"{diagnostics['max_rhat']:.3f}, at least {whole(diagnostics['min_ess'])} effective draws, "
        f"{counted(diagnostics['divergences'], 'divergence')}, "
        f"{diagnostics['sampling_cpu_seconds']:.1f} CPU seconds."
    )


def parameter_listing(fit: Fit) -> Listing:
    columns = {
        "Name": lambda row: row["name"],
        "Mean": lambda row: number(row["mean"]),
        "sd": lambda row: number(row["sd"], 2),
        "90% interval": lambda row: f"{number(row['low'])} to {number(row['high'])}",
        "R-hat": lambda row: f"{row['rhat']:.3f}",
        "Bulk ESS": lambda row: whole(row["ess"]),
        "Tail ESS": lambda row: whole(row["tail_ess"]),
    }
    return listing_of("Parameters", fit.parameters, columns, most=2_000)


def sampler(fit: Fit) -> Iterator[Part]:
    posterior = fit.posterior
    chains, draws, _ = posterior.draws.shape
    yield (
        f"The posterior was sampled by {counted(chains, 'Markov chain')} of {draws:,} draws each. "
        + sampling_sentence(fit)
    )
    yield _convergence(fit)
    if posterior.energy is not None:
        yield _energy(posterior.energy)
    slowest = mixing.slowest(posterior, 2)
    yield _trace(posterior, slowest[-1])
    for place in slowest[: 2 if posterior.energy is None else 1]:
        yield _ranks(posterior, place, "ranks" if place == slowest[0] else "ranks_of_slowest")
    yield parameter_listing(fit)


def _convergence(fit: Fit) -> Chart:
    passes = (pl.col("y") <= MAX_RHAT) & (pl.col("x") >= MIN_ESS)
    points = fit.parameters.select(x=pl.min_horizontal("ess", "tail_ess"), y="rhat", tip="name")
    points = points.with_columns(
        kind=pl.when(passes).then(pl.lit("passes")).otherwise(pl.lit("fails"))
    )
    return charts.scatter(
        "convergence",
        points,
        Axis("Effective draws (the lesser of bulk and tail)", zero=True),
        Axis("R-hat", form=".3f"),
        title=f"{points.filter(passes).height} of {counted(points.height, 'parameter')} converged",
        subtitle=f"Each needs an R-hat of at most {MAX_RHAT}, and {MIN_ESS} effective draws.",
        kinds={"passes": BLUE, "fails": ORANGE},
        level=MAX_RHAT,
    )


_CHAIN = pl.format("chain {}", "chain")


def _ranks(posterior: Posterior, place: int, name: str) -> Chart:
    rhat = posterior.convergence.rhat[place]
    shares = mixing.rank_shares(posterior.draws[:, :, place])
    return charts.lines(
        name,
        shares.select(x="rank", y="share", kind=_CHAIN),
        Axis("Rank among all draws", form=".0%"),
        Axis("Share of the chain’s draws", form="~%", zero=True),
        title=f"The chains {'agree' if rhat <= MAX_RHAT else 'disagree'} on "
        f"{fitted(posterior.names[place], 60)}: R-hat is {rhat:.3f}",
        subtitle="A rank plot of a parameter that mixes worst. Chains that agree stay level.",
        level=1 / mixing.RANK_BINS,
    )


def _trace(posterior: Posterior, place: int) -> Chart:
    name, found = posterior.names[place], posterior.convergence
    return charts.lines(
        "trace",
        mixing.trace(posterior.draws[:, :, place]).select(x="draw", y="value", kind=_CHAIN),
        Axis("Draw", form=",d"),
        Axis(name),
        title=f"{fitted(name, 60)} has {whole(found.bulk_ess[place])} effective draws",
        subtitle="A thinned trace of a slow parameter. The chains should overlap, with no drift.",
        stroke=0.8,
    )


def _energy(energy: np.ndarray) -> Chart:
    shares, least = mixing.energy_shares(energy), mixing.bfmi(energy).min()
    rows = pl.concat(
        shares.select(x="energy", y=column, kind=pl.lit(kind))
        for column, kind in (("share", "energy"), ("change", "change between draws"))
    )
    pace = "freely" if least >= mixing.LOW_BFMI else "slowly"
    return charts.lines(
        "energy",
        rows,
        Axis("Energy, about its mean (nats)"),
        Axis("Share of draws", form="~%", zero=True),
        title=f"The chains cross energy levels {pace}: the lowest BFMI is {least:.2f}",
        subtitle=f"Under {mixing.LOW_BFMI}, changes are much narrower than the energy itself.",
    )
