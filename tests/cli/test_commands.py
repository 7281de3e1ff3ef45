import os
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
from analyses import CASES, PROMOTION, findings

import shelfwise as sw
from shelfwise.sampling import chains, convergence

PRICE = CASES["price"]
INTERVAL = {"median", "low", "high"}


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, check=True, **options
    )


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_result_has_the_shared_keys(case, shelfwise, tmp_path):
    result = shelfwise(case.command, case.saved(tmp_path), *case.flags, "--json")
    assert set(result["rows"]) == {"read", "used", "dropped"}
    assert {"converged", "max_rhat", "min_ess", "divergences", "sampling_cpu_seconds"} <= set(
        result["diagnostics"]
    )
    assert {"name", "mean", "sd", "low", "high"} <= set(result["parameters"][0])
    assert isinstance(result["warnings"], list)
    own = {
        "price": lambda: [result["appraisals"][0]["fair_price"]],
        "ratings": lambda: [result["items"][0]["rating"], result["items"][0]["rank"]],
        "promo": lambda: [result["profit"], result["share_gain"], result["products"][0]["share"]],
    }
    assert all(set(interval) == INTERVAL for interval in own[case.command]())


def test_where_and_derive_reach_the_appraised_file_too(shelfwise, tmp_path):
    data, new = PRICE.saved(tmp_path), tmp_path / "new.csv"
    PRICE.data.head(2).drop("id").write_csv(new)
    flags = "--price", "price", "--linear", "--appraise", new, "--json"
    derived = shelfwise(
        "price",
        data,
        *flags,
        "--size",
        "half",
        "--derive",
        "half=size / 2",
        "--where",
        "premium = 0",
    )
    direct = shelfwise(
        "price", PRICE.saved(tmp_path, PRICE.data.filter(premium=0)), *flags, "--size", "size"
    )
    assert derived["rows"]["dropped"] == {"excluded by --where": PRICE.data["premium"].sum()}
    assert derived["appraisals"][1]["fair_price"] == pytest.approx(
        direct["appraisals"][1]["fair_price"]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["price", "DATA"], "'price' is required"),
        (["price", "DATA", "--price", "prize"], "Did you mean 'price'"),
        (["price", "DATA", "--price", "price", "--grup", "brand"], "--group"),
        (["price", "DATA", "--price", "price", "--seed", "-3"], "seed"),
        (["price", "DATA", "--price", "price", "--size", "premium"], "above 0"),
        (["price", "DATA", "--price", "price", "--where", "size >"], "--where"),
        (["price", "DATA", "--price", "price", "--deflator", "DATA"], "needs --time"),
        (["price", "DATA", "--price", "price", "--appraise", "absent.csv"], "no file absent.csv"),
        (["price", "absent.csv", "--price", "price"], "no file absent.csv"),
        (["ratings", "DATA"], "--counts"),
        (["ratings", "DATA", "--counts", "price", "--counts", "size"], "whole number"),
        (["promo", "DATA", "--household", "id", "--choice", "brand"], "'own' is required"),
        (["example", "lego"], "lego-price"),
        (["compare"], "at least two"),
        (["prise"], "price"),
    ],
)
def test_bad_input_exits_with_2(shelfwise, tmp_path, arguments, message):
    data = PRICE.saved(tmp_path)
    assert message in shelfwise(*(data if word == "DATA" else word for word in arguments), status=2)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_without_convergence_there_is_output_but_no_verdict(case, shelfwise, tmp_path, monkeypatch):
    monkeypatch.setattr(convergence, "MAX_RHAT", 0.9)
    monkeypatch.setattr(chains, "MOST_DRAWS", 100)
    command = case.command, case.saved(tmp_path), *case.flags
    result = shelfwise(*command, "--json", "--out", tmp_path / "out", status=3)
    assert "did not converge" in result["warnings"][0]
    assert {row.get("verdict") for row in [result, *result.get("appraisals", [])]} == {None}
    assert "No verdict" in (tmp_path / "out" / "report.html").read_text()
    assert shelfwise(*command, status=3).startswith("No verdict")


def test_saved_fits_answer_new_questions_and_are_compared(shelfwise, tmp_path):
    data, full, bare = PRICE.saved(tmp_path), tmp_path / "full", tmp_path / "bare"
    direct = shelfwise("price", data, *PRICE.flags, "--appraise", data, "--json", "--out", full)
    shelfwise("price", data, "--price", "price", "--linear", "--out", bare)
    assert findings(shelfwise("price", full / "fit.nc", "--appraise", data, "--json")) == findings(
        direct
    )
    assert "cannot change now" in shelfwise("price", full / "fit.nc", "--size", "premium", status=2)
    assert "needs a choice fit" in shelfwise("promo", full / "fit.nc", *PROMOTION, status=2)
    assert shelfwise("compare", bare / "fit.nc", full / "fit.nc").startswith(
        f"{full / 'fit.nc'} predicts best"
    )

    shelfwise("price", data, *PRICE.flags, "--where", "premium = 0", "--out", bare)
    assert "same outcomes" in shelfwise("compare", bare / "fit.nc", full / "fit.nc", status=2)


def test_choice_fits_are_compared_on_held_out_purchases(shelfwise, tmp_path):
    sw.simulate_choices(300, 8, 3).data.write_csv(panel := tmp_path / "panel.csv")
    command = "choice", panel, "--household", "household", "--choice", "choice", "--holdout", "last"
    shelfwise(*command, "--out", tmp_path / "a")
    shelfwise(*command, "--pooled", "--no-loyalty", "--out", tmp_path / "b")
    fits = tmp_path / "b" / "fit.nc", tmp_path / "a" / "fit.nc"
    best, worst = shelfwise("compare", *fits, "--json")["models"]
    assert (best["model"], best["method"]) == (str(fits[1]), "held-out")
    assert worst["difference"] < -2 * worst["difference_se"]


def test_names_stay_text(shelfwise, tmp_path):
    names = [
        "</script><img src=x onerror=alert(1)>",
        "[red]x",
        "=1+1",
        "日本茶",
        "\x1b[2J\uffff" + "🧀" * 80,
    ]
    new = tmp_path / "new.csv"
    PRICE.data.head(5).with_columns(id=pl.Series(names)).write_csv(new)
    out = tmp_path / "out"
    terminal = shelfwise(
        "price", PRICE.saved(tmp_path), *PRICE.flags, "--appraise", new, "--out", out
    )
    assert all(name in terminal for name in names[1:4])
    assert "\x1b" not in terminal
    page = (out / "report.html").read_text()
    assert "<img src=x" not in page
    assert "&lt;/script&gt;&lt;img src=x" in page
    assert pl.read_csv(out / "appraisals.csv")["id"].to_list()[1:4] == ["[red]x", "'=1+1", "日本茶"]


def test_help_and_import_load_nothing_heavy():
    script = (
        "import sys, shelfwise; from shelfwise.cli.main import run_command;"
        "run_command(['price', '--help']);"
        "print({'numba', 'numpy', 'polars'} & set(sys.modules))"
    )
    output = python("-c", script).stdout
    assert "--attribute" in output
    assert output.endswith("set()\n")


def test_two_first_runs_at_once_share_a_cache_that_later_runs_use(tmp_path):
    command = [sys.executable, "-m", "shelfwise", "price", PRICE.saved(tmp_path), *PRICE.flags]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    streams = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
        "env": environment,
    }
    firsts = [run.communicate() for run in [subprocess.Popen(command, **streams) for _ in range(2)]]
    later = python(*command[1:], env=environment)
    assert any("Compiling" in errors for _, errors in firsts)
    assert later.stderr == ""
    assert {output.splitlines()[0] for output, _ in firsts} == {later.stdout.splitlines()[0]}


def test_ctrl_c_stops_sampling_and_leaves_earlier_results(shelfwise, tmp_path):
    command = "price", PRICE.saved(tmp_path), *PRICE.flags, "--out", tmp_path / "out"
    shelfwise(*command)
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    endless = (
        "from shelfwise.sampling import chains; from shelfwise.cli.main import main;"
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "sample = chains.Runner.sample;"
        "chains.Runner.sample = lambda runner, some, *_, **__: print(flush=True) or "
        "sample(runner, some, 10**9);"
        "main()"
    )
    with subprocess.Popen([sys.executable, "-c", endless, *command], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        time.sleep(0.3)
        run.send_signal(signal.SIGINT)
        try:
            assert run.wait(20) == 130
        finally:
            run.kill()
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before
