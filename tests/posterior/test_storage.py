import json
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pytest
import xarray as xr
from analyses import CASES, PROMOTION
from arviz_stats.base import array_stats
from stored_fits import probe

import shelfwise as sw
from shelfwise.posterior.storage import FORMAT_VERSION

STORED = sorted(Path(__file__).with_name("stored").glob("format-*/*.nc"))


@pytest.fixture(scope="module")
def fit():
    data = CASES["price"].data.with_columns(
        name=pl.when(pl.col("premium") == 1).then(pl.lit("日本茶"))
    )
    return sw.fit_prices(
        data, price="price", name="name", size="size", groups="brand/premium", time="day"
    )


@pytest.fixture
def saved(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def test_a_loaded_fit_gives_the_same_answers(fit, saved):
    loaded, new = sw.load(saved), CASES["price"].data.head(3)
    assert loaded.options == fit.options
    assert loaded.data.equals(fit.data)
    assert loaded.answer(new).to_json() == fit.answer(new).to_json()


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_saved_fit_stands_in_for_the_data(case, shelfwise, tmp_path):
    data = case.saved(tmp_path)
    direct = shelfwise(case.command, data, *case.flags, "--json", "--out", tmp_path / "out")
    data.unlink()
    question = PROMOTION if case.command == "promo" else ()
    assert shelfwise(case.command, tmp_path / "out" / "fit.nc", *question, "--json") == direct


def test_arviz_reads_the_file(fit, saved):
    with xr.open_datatree(saved, engine="h5netcdf") as tree:
        draws = tree["posterior"]["parameters"]
        assert draws["parameter"].to_numpy().tolist() == list(fit.posterior.names)
        ess = array_stats.ess(draws.sel(parameter="log(size)").to_numpy())
        assert "Café / 0" in tree["effects"]["brand%2Fpremium level"].to_numpy()
    assert ess == pytest.approx(fit.parameters.filter(name="log(size)")["ess"].item(), rel=0.01)


def test_the_energy_is_where_arviz_looks_for_it(fit, tmp_path):
    panel = sw.simulate_choices(40, 6, 3)
    choices = sw.fit_choices(panel.data, **panel.options)
    choices.save(tmp_path / "choices.nc")
    energy = sw.load(tmp_path / "choices.nc").to_arviz()["sample_stats"]["energy"]
    assert energy.dims == ("chain", "draw")
    np.testing.assert_array_equal(energy, choices.posterior.energy)
    # The fraction of missing information is 1 for a Gaussian, and 2 for unrelated numbers.
    missing = (np.diff(energy) ** 2).mean() / float(energy.var())
    assert 0.4 < missing < 1.4
    assert "sample_stats" not in fit.to_arviz()


def test_files_that_are_not_whole_fits_are_refused(saved, tmp_path):
    whole = saved.read_bytes()
    xr.Dataset({"x": np.arange(3)}).to_netcdf(tmp_path / "foreign.nc", engine="h5netcdf")
    for content in (
        b"",
        b"a,b\n1,2\n",
        whole[:500],
        whole[:-100],
        (tmp_path / "foreign.nc").read_bytes(),
    ):
        (tmp_path / "bad.nc").write_bytes(content)
        with pytest.raises(sw.InputError, match="not a whole shelfwise fit"):
            sw.load(tmp_path / "bad.nc")
    with h5py.File(saved, "r+") as file:
        file.attrs["shelfwise_format"] = FORMAT_VERSION + 1
    with pytest.raises(sw.InputError, match="newer shelfwise"):
        sw.load(saved)


def test_the_current_format_has_a_stored_fit_of_each_kind():
    kinds = {path.stem for path in STORED if path.parent.name == f"format-{FORMAT_VERSION}"}
    assert kinds == {"price", "ratings", "choice"}


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_stored_fits_give_the_answers_that_they_gave(path):
    assert probe(sw.load(path)) == pytest.approx(
        json.loads(path.with_suffix(".json").read_text()), rel=1e-4
    )
