import hashlib
import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

import shelfwise as sw
from shelfwise.examples import downloads


def test_the_demo_says_that_it_is_simulated_and_writes_offline_reports(shelfwise, tmp_path):
    output = shelfwise("demo", "--out", tmp_path)
    assert output.count("(simulated data)") == output.count("Converged") == 3
    for analysis in ("price", "ratings", "promo"):
        page = (tmp_path / analysis / "report.html").read_text()
        assert "The data are simulated" in page
        assert "R-hat" in page
        markup = page.split("<script")[0]
        assert set(re.findall(r'(?:src|href)="(#|\w*)', markup)) == {"data", "#"}


def test_the_gunship(real_data, shelfwise):
    result = shelfwise("example", "lego-price", "--published", "--json")
    assert result["rows"]["used"] == 6312
    assert [(row["id"], row["verdict"]) for row in result["appraisals"]] == [("75309-1", "fair")]
    assert [row["model"] for row in result["comparison"]] == ["subtheme model", "baseline"]


def test_the_rated_sets(real_data, shelfwise):
    result = shelfwise("example", "lego-ratings", "--published", "--json")
    assert result["rows"]["used"] == len(result["items"]) == 4907
    assert [row["model"] for row in result["comparison"]] == ["full model", "time model"]


def test_the_promotion(real_data, shelfwise):
    result = shelfwise("example", "margarine", "--published", "--json")
    assert (result["rows"]["used"], result["verdict"]) == (3498, "do not run")
    ours = {row["quantity"]: row["ours"] for row in result["published"]}
    assert result["profit"]["median"] == pytest.approx(-3299, abs=150)
    assert ours["profit, pooled + loyalty"] == pytest.approx(1355, abs=150)


def test_the_pinned_hashes_are_those_of_the_public_files(real_data):
    for name, digest in downloads._SHA256.items():
        (path,) = real_data.glob(f"*/{name}")
        assert hashlib.sha256(path.read_bytes()).hexdigest() == digest


def test_a_file_is_downloaded_once_and_checked(tmp_path, monkeypatch):
    (served := tmp_path / "served").mkdir()
    for name in ("good.csv", "changed.csv"):
        (served / name).write_text(name)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    digest = hashlib.sha256(b"good.csv").hexdigest()
    monkeypatch.delenv("SHELFWISE_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setattr(downloads, "_ORIGINS", {"set": f"http://127.0.0.1:{server.server_port}"})
    monkeypatch.setattr(
        downloads, "_SHA256", dict.fromkeys(["good.csv", "changed.csv", "gone.csv"], digest)
    )
    try:
        assert downloads.fetch("set", "good.csv").read_text() == "good.csv"
        (served / "good.csv").unlink()
        assert downloads.fetch("set", "good.csv").read_text() == "good.csv"
        with pytest.raises(sw.InputError, match="not the file"):
            downloads.fetch("set", "changed.csv")
        with pytest.raises(sw.InputError, match="SHELFWISE_DATA"):
            downloads.fetch("set", "gone.csv")
    finally:
        server.shutdown()
        server.server_close()
