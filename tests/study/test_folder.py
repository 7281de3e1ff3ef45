import errno
import os

import pytest
from analyses import CASES

PRICE = CASES["price"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def command(shelfwise, tmp_path):
    """One that has already written its folder."""
    arguments = "price", PRICE.saved(tmp_path), *PRICE.flags, "--out", tmp_path / "out"
    shelfwise(*arguments, "--explain", "item-1")
    return arguments


def test_a_rerun_replaces_its_own_files_and_no_others(shelfwise, command, tmp_path):
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert {"report.html", "result.json", "fit.nc", "appraisals.csv", "steps.csv"} <= set(
        contents(tmp_path / "out")
    )
    shelfwise(*command)
    assert "steps.csv" not in contents(tmp_path / "out")
    assert contents(tmp_path / "out")["notes.txt"] == b"mine"

    (tmp_path / "out" / "steps.csv").write_text("mine too")
    before = contents(tmp_path / "out")
    assert "not from an earlier run" in shelfwise(*command, "--explain", "item-1", status=2)
    assert contents(tmp_path / "out") == before


def test_no_output_overwrites_an_input(shelfwise, command, tmp_path):
    out = tmp_path / "out"
    before = contents(out)
    (tmp_path / "link").symlink_to(out)
    for arguments in (
        ("price", out / "fit.nc"),
        ("price", out / "appraisals.csv", "--price", "price", "--linear"),
        ("run", out / "study.toml"),
    ):
        assert "overwrite an input" in shelfwise(*arguments, "--out", tmp_path / "link", status=2)
    assert contents(out) == before


def test_a_full_disk_leaves_the_earlier_results(shelfwise, command, tmp_path, monkeypatch):
    before, written = contents(tmp_path / "out"), []

    def fill_up(descriptor):
        written.append(descriptor)
        if len(written) == 4:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_up)
    assert "No space left" in shelfwise(*command, "--seed", "2", status=2)
    assert contents(tmp_path / "out") == before
