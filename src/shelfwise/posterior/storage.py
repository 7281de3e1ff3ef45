"""A fit as a NetCDF tree: draws with labelled dimensions, its tables, and the rest as JSON."""

import io
import json
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl
import xarray as xr

from shelfwise.errors import InputError
from shelfwise.files import write_atomically
from shelfwise.posterior.draws import Effects, Posterior
from shelfwise.posterior.fit import Fit
from shelfwise.sampling.convergence import Convergence

FORMAT_VERSION = 1


def _escaped(name: str) -> str:
    """A slash would start a new group."""
    return name.replace("%", "%25").replace("/", "%2F")


def to_tree(fit: Fit) -> xr.DataTree:
    posterior = fit.posterior
    fields = {name: getattr(fit, name) for name in type(fit).model_fields}
    tables = {name: value for name, value in fields.items() if isinstance(value, pl.DataFrame)}
    chains, draws, _ = posterior.draws.shape
    chain = np.arange(chains)
    attributes = {
        "shelfwise_format": FORMAT_VERSION,
        "shelfwise_version": version("shelfwise"),
        "analysis": fit.analysis,
        "divergences": posterior.divergences,
        "sampling_cpu_seconds": posterior.cpu_seconds,
        "fields": fit.model_dump_json(exclude={"posterior", *tables}),
    }
    effects = {
        _escaped(name): xr.DataArray(
            value.values,
            {"chain": chain, "draw": posterior.kept}
            | {_escaped(axis): np.array(labels, object) for axis, labels in value.labels.items()},
        )
        for name, value in posterior.effects.items()
    }
    parameter = {"parameter": np.array(posterior.names, object)}
    every_draw = {"chain": chain, "draw": np.arange(draws)}
    statistics = {}
    if posterior.energy is not None:
        energy = {"energy": (("chain", "draw"), posterior.energy)}
        statistics["sample_stats"] = xr.Dataset(energy, every_draw)
    return xr.DataTree.from_dict(
        {
            "/": xr.Dataset(attrs=attributes),
            "posterior": xr.Dataset(
                {"parameters": (("chain", "draw", "parameter"), posterior.draws)},
                every_draw | parameter,
            ),
            **statistics,
            "effects": xr.Dataset(effects, {"chain": chain, "draw": posterior.kept}),
            "convergence": xr.Dataset(
                {key: ("parameter", value) for key, value in vars(posterior.convergence).items()},
                parameter,
            ),
            **{f"tables/{name}": _dataset(table) for name, table in tables.items()},
        }
    )


def _dataset(table: pl.DataFrame) -> xr.Dataset:
    """NetCDF has no null, so a column that holds one gets a mask beside it."""
    variables: dict[str, Any] = {}
    dated = []
    for column in table:
        if (
            column.dtype == pl.Datetime
        ):  # microseconds, since xarray's dates span only five centuries
            dated.append(column.name)
            column = column.dt.epoch("us")
        blank = "" if column.dtype == pl.String else False if column.dtype == pl.Boolean else 0
        values = column.fill_null(blank).to_numpy()
        values = values.astype(str) if column.dtype == pl.String and column.is_empty() else values
        variables[_escaped(column.name)] = ("index", values)
        if column.has_nulls():
            variables[f"{_escaped(column.name)} is null"] = ("index", column.is_null().to_numpy())
    return xr.Dataset(
        variables, attrs={"columns": json.dumps(table.columns), "dated": json.dumps(dated)}
    )


def _table(dataset: xr.DataTree) -> pl.DataFrame:
    columns = []
    for name in json.loads(dataset.attrs["columns"]):
        values = dataset[_escaped(name)].to_numpy()
        is_text = values.dtype.kind in "OU"
        column = pl.Series(name, values.tolist(), pl.String) if is_text else pl.Series(name, values)
        if (mask := f"{_escaped(name)} is null") in dataset:
            column = column.scatter(np.flatnonzero(dataset[mask].to_numpy()), None)
        columns.append(column)
    dated = json.loads(dataset.attrs["dated"])
    return pl.DataFrame(columns).cast(dict.fromkeys(dated, pl.Datetime("us")))


def to_bytes(fit: Fit) -> bytes:
    file = io.BytesIO()  # hands its bytes over without a copy, which a memoryview cannot
    to_tree(fit).to_netcdf(file, engine="h5netcdf")
    return file.getvalue()


def write_fit(fit: Fit, path: Path) -> None:
    write_atomically(path, to_bytes(fit))


def read_fit(path: Path, kinds: Iterable[type[Fit]]) -> Fit:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with xr.open_datatree(path, engine="h5netcdf", phony_dims="sort") as tree:
            written = tree.attrs["shelfwise_format"]
            if written <= FORMAT_VERSION:
                kind = {kind.analysis: kind for kind in kinds}[tree.attrs["analysis"]]
                tables = {name: _table(node) for name, node in tree["tables"].children.items()}
                fields = json.loads(tree.attrs["fields"])
                return kind(**fields, **tables, posterior=_posterior(tree))
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{path} is not a whole shelfwise fit: it is another kind of file, or was cut short."
        ) from error
    raise InputError(
        f"{path} was saved by a newer shelfwise (format {written}; this one reads up to "
        f"{FORMAT_VERSION}). Upgrade shelfwise to open it."
    )


def _posterior(tree: Any) -> Posterior:
    draws, convergence = tree["posterior"]["parameters"], tree["convergence"].data_vars
    effects = {
        unquote(name): Effects(
            value.to_numpy(),
            {unquote(axis): value[axis].to_numpy().tolist() for axis in value.dims[2:]},
        )
        for name, value in tree["effects"].data_vars.items()
    }
    return Posterior(
        names=tuple(draws["parameter"].to_numpy().tolist()),
        draws=draws.to_numpy(),
        effects=effects,
        kept=tree["effects"]["draw"].to_numpy(),
        convergence=Convergence(**{key: value.to_numpy() for key, value in convergence.items()}),
        divergences=int(tree.attrs["divergences"]),
        cpu_seconds=float(tree.attrs["sampling_cpu_seconds"]),
        energy=tree["sample_stats"]["energy"].to_numpy() if "sample_stats" in tree else None,
    )
