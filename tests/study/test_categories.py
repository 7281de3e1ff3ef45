"""--by, on a real `dask scheduler` and workers, and on the cluster that it starts itself."""

import json
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import polars as pl
import psutil
import pytest
from analyses import CASES, findings

import shelfwise as sw
from shelfwise.cli.main import run_command
from shelfwise.study import cluster
from shelfwise.study.categories import run_by

PRICE = CASES["price"]
MARKUP = "</script><img src=x onerror=alert(1)>"


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Dask:
    """Its processes run in a folder of their own, where no relative path of ours leads anywhere."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.start("scheduler", "--port", "0", "--scheduler-file", "address.json")
        file = folder / "address.json"
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def start(self, *arguments):
        loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def add_worker(self):
        return self.start("worker", self.address, "--no-nanny", "--nthreads", "2")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    dask = Dask(tmp_path_factory.mktemp("dask"))
    try:
        dask.add_worker()
        yield dask
        dask.client.close()
    finally:
        for process in dask.processes:
            process.kill()
            process.wait()


@pytest.fixture
def by(dask, capsys, tmp_path, monkeypatch):
    """Run a case on data with a column `market`. Gives the status, the JSON and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(case, data, *more):
        capsys.readouterr()
        split = "--by", "market", "--scheduler", dask.address, "--json"
        status = run_command(
            [case.command, str(case.saved(Path(), data)), *case.flags, *split, *more]
        )
        output = capsys.readouterr()
        return status, json.loads(output.out or "null"), output.err

    return run


def in_markets(case, *names):
    """Each market has all the case's ids or households, but other rows."""
    copies = [
        case.data[10 * place :].with_columns(market=pl.lit(name, pl.String))
        for place, name in enumerate(names)
    ]
    return pl.concat(copies)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_result_is_that_of_a_single_run(case, by, shelfwise, tmp_path):
    data = in_markets(case, "North", "South")
    status, results, _ = by(case, data)
    alone = case.saved(tmp_path, data.filter(market="South"))
    single = shelfwise(case.command, alone, *case.flags, "--json")
    assert (status, list(results)) == (0, ["North", "South"])
    assert findings(results["South"]) == findings(single) != findings(results["North"])
    assert results["South"]["rows"] == single["rows"]


def test_a_failure_costs_the_others_nothing_and_a_rerun_does_only_what_changed(by, tab, tmp_path):
    data, out = in_markets(PRICE, MARKUP, "=1+1", None), tmp_path / "out"
    slip = data.with_columns(pl.col("price").cast(pl.String))
    slip[100, "price"] = "ask"
    status, results, said = by(PRICE, slip, "--out", "out")
    assert status == 2
    assert "data.csv, row 102, column 'price' ('ask')" in results["=1+1"]["error"]
    assert results["=1+1"]["error"] in said
    assert results == json.loads((out / "result.json").read_text())
    summary = pl.read_csv(out / "summary.csv")
    assert summary.select("category", "status", "rows_read").rows() == [
        ("(blank)", "ok", 70),
        (MARKUP, "ok", 90),
        ("'=1+1", "failed", 80),
    ]

    status, mended, said = by(PRICE, data, "--out", "out")
    assert status == 0
    assert said.splitlines() == ["Already done, and unchanged: 2 of 3.", "[1/1] =1+1: ok"]
    assert mended[MARKUP] == results[MARKUP]

    (out / summary["folder"][1] / "fit.nc").write_bytes(b"damaged")
    (out / summary["folder"][0] / "notes.txt").write_text("mine")
    _, fewer, said = by(PRICE, data.drop_nulls("market"), "--out", "out")
    assert said.splitlines() == ["Already done, and unchanged: 1 of 2.", f"[1/1] {MARKUP}: ok"]
    assert list(fewer) == [MARKUP, "=1+1"]
    assert [path.name for path in (out / summary["folder"][0]).iterdir()] == ["notes.txt"]

    page = tab.open(out / "index.html")
    assert page.locator("dt").all_inner_texts() == [MARKUP, "=1+1"]
    link = page.get_by_role("link", name=MARKUP).get_attribute("href")
    assert (out / link).is_file()


def test_a_mistake_that_all_share_is_said_once(by, tmp_path):
    status, results, said = by(
        PRICE, in_markets(PRICE, "A", "B"), "--group", "brnd", "--out", "out"
    )
    assert (status, results, said.count("Did you mean 'brand'")) == (2, None, 1)
    assert not (tmp_path / "out").exists()


def test_python_and_study_files(dask, shelfwise, tmp_path):
    data = in_markets(PRICE, "North", "South")
    options = {"price": "price", "size": "size", "id": "id", "linear": True}
    new = data[[0, -1]]
    markets = run_by("price", data, "market", scheduler=dask.address, appraise=new, **options)
    assert markets.summary["appraised"].to_list() == [1, 1]
    fair = markets.fit("South").appraise(new[1])["fair_price"].item()
    assert markets.to_dict()["South"]["appraisals"][0]["fair_price"]["median"] == fair

    PRICE.saved(tmp_path, data)
    new.write_csv(tmp_path / "new.csv")
    study = {"analysis": "price", "data": "data.csv", "appraise": "new.csv", "by": "market"}
    lines = [f"{key} = {json.dumps(value)}" for key, value in (study | options).items()]
    (tmp_path / "study.toml").write_text("\n".join(lines))
    more = "--scheduler", dask.address, "--out", tmp_path / "out", "--json"
    results = shelfwise("run", tmp_path / "study.toml", *more)
    assert findings(results["South"]) == findings(markets.to_dict()["South"])
    again = sw.run_study(tmp_path / "study.toml", tmp_path / "out")  # with nothing left to fit
    assert again.to_dict() == results
    assert again.fit("North").rows_used == 90
    assert 'by = "market"' in (tmp_path / "out" / "study.toml").read_text()


def test_each_categorys_warnings_reach_the_screen_and_the_index(dask, shelfwise, tmp_path):
    in_markets(PRICE, "East", "West").with_columns(kind=pl.lit("one")).write_csv(tmp_path / "a.csv")
    flags = "--price=price", "--attribute=kind", "--linear", "--by=market", f"--out={tmp_path}/out"
    screen = shelfwise("price", tmp_path / "a.csv", *flags, "--scheduler", dask.address)
    assert "Note: (East, West) kind is left out" in screen
    assert "kind is left out" in (tmp_path / "out" / "index.html").read_text()


def test_items_with_no_id_keep_their_place_in_the_file(dask):
    data = in_markets(PRICE, "North", "South")
    markets = run_by("price", data, "market", scheduler=dask.address, price="price", linear=True)
    assert markets.to_dict()["South"]["appraisals"][0]["id"] == "91"


def test_a_killed_workers_category_is_retried(dask):
    data, options = in_markets(PRICE, "North"), {"price": "price", "linear": True}
    expected = run_by("price", data, "market", scheduler=dask.address, **options).to_dict()
    until(lambda: not any(dask.client.processing().values()))
    worker = dask.processes[-1]
    worker.send_signal(signal.SIGSTOP)  # so that it cannot finish before it is killed
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_by, "price", data, "market", scheduler=dask.address, **options)
        try:
            until(lambda: any(dask.client.processing().values()))
        finally:
            worker.kill()
            dask.add_worker()
        assert findings(running.result().to_dict()["North"]) == findings(expected["North"])


def test_its_own_cluster_is_private_and_ctrl_c_keeps_what_is_done(tmp_path):
    data = PRICE.saved(tmp_path, in_markets(PRICE, *"ABCDEFG"))
    arguments = "price", data, *PRICE.flags, "--by", "market", "--out", tmp_path / "out"
    with psutil.Popen(
        [sys.executable, "-m", "shelfwise", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as command:
        done = next(line for line in command.stderr if line.startswith("[1/7]")).split()[1][0]
        family = [command, *command.children(recursive=True)]
        ports = [one.laddr for each in family for one in each.net_connections()]
        shares = [one.cpu_affinity() for one in family[1:] if one.net_connections()]
        for process in family:  # as a terminal does
            process.send_signal(signal.SIGINT)
        said = command.stderr.read()
    assert {port.ip for port in ports} == {"127.0.0.1"}
    assert 8787 not in {port.port for port in ports}
    cores = [core for share in shares for core in share]
    assert sorted(cores) == psutil.Process().cpu_affinity()  # each has one worker
    assert command.returncode == 130
    assert [line for line in said.splitlines() if not line.startswith("[")] == ["Stopped."]
    assert (tmp_path / "out" / done / "report.html").is_file()
    until(lambda: not any(one.is_running() and one.status() != "zombie" for one in family))


def test_bad_options_are_explained(shelfwise, tmp_path, monkeypatch):
    command = "price", PRICE.saved(tmp_path), *PRICE.flags
    assert "needs --by" in shelfwise(*command, "--scheduler", "127.0.0.1:1", status=2)
    assert "Did you mean 'brand'" in shelfwise(*command, "--by", "brnd", status=2)
    assert "is a fit" in shelfwise("price", "fit.nc", "--by", "brand", status=2)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        split = "--by", "brand", "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "No Dask scheduler answers" in shelfwise(*command, *split, status=2)

    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, cluster.__name__)
    monkeypatch.delattr("shelfwise.study.cluster")
    assert "shelfwise[cluster]" in shelfwise(*command, "--by", "brand", status=2)
