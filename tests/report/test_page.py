"""Reports in a real browser. The `tab` fixture fails a test on any error or outside request."""

import pytest

import shelfwise as sw
from shelfwise.report import bundle
from shelfwise.report.page import render_page

KINDS = ["range", "one price", "some prices", "ratings", "choice", "promo"]


@pytest.fixture
def opened(tab, answers, tmp_path):
    def open_report(kind, width=1100):
        sw.write_report(answers[kind], tmp_path / "report.html")
        tab.page.set_viewport_size({"width": width, "height": 900})
        page = tab.open(tmp_path / "report.html")
        page.wait_for_selector("body[data-ready]", timeout=120_000)
        return page

    return open_report


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


@pytest.mark.parametrize("kind", KINDS)
def test_every_report_draws_its_charts_and_keeps_names_as_text(kind, opened, answers, names):
    page = opened(kind, width=375 if kind in ("range", "ratings") else 1100)
    marks = page.locator("figure").evaluate_all(
        "all => all.map(one => one.querySelectorAll('.role-mark :is(path, line)').length)"
    )
    assert len(marks) == len(answers[kind].charts()) >= 5
    assert min(marks) > 0
    assert page.locator("svg [d*=NaN], svg [transform*=NaN], img").count() == 0
    assert page.locator("h2").all_inner_texts() == [
        "Why",
        "How far to trust it",
        "What the data looked like",
        "Method and diagnostics",
    ]
    drawn = page.locator("svg text").all_text_contents()
    for name in names[:4]:
        assert any(name in label for label in drawn)
    assert "€" in page.locator("main").inner_text()
    assert overflow(page) <= 0


def test_a_long_table_is_searched_and_sorted(opened, answers, names):
    table = opened("range").locator(".listing", has_text="Every item")
    prices = answers["range"].values["appraisals"]["price"].sort()

    def column(place):
        return table.locator(f"tbody td:nth-child({place})").all_inner_texts()

    assert len(column(1)) == 10
    table.get_by_role("button", name="Show more").click()
    assert "Showing 50 of 236 rows." in table.inner_text()
    for expected in (prices, prices.reverse()):  # as text, €100 would come before €20
        table.locator("th button").nth(2).click()
        shown = [float(cell.strip("€").replace(",", "")) for cell in column(3)]
        assert shown == pytest.approx(expected.head(50).to_list(), abs=0.5)
    for name in names:
        table.get_by_role("searchbox").fill(name.upper())
        assert column(1) == [name]
    table.get_by_role("searchbox").fill("no such thing")
    assert "No row matches." in table.inner_text()


def test_charts_follow_the_window_and_print(opened):
    page = opened("choice")
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function(
        "() => [...document.querySelectorAll('.chart svg')]"
        ".every(one => one.getAttribute('width') < 360)"
    )
    assert overflow(page) <= 0
    page.emulate_media(media="print")
    assert not page.locator("nav").is_visible()
    assert page.pdf().startswith(b"%PDF")


def test_the_answer_can_be_read_where_scripts_do_not_run(browser, answers):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.set_content(render_page(answers["one price"]))
        text = page.locator("body").inner_text()
    assert "Nine in ten such items cost €" in text
    assert "Open the file in a browser" in text
    assert "sd(residual)" in text


def test_the_bundle_is_built_once_and_needs_no_cache(tmp_path, monkeypatch):
    built = []
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda: built.append(1) or "script")
    (tmp_path / "file").touch()
    for folder, builds in (("cache", 1), ("cache", 1), ("file/cache", 2)):
        monkeypatch.setattr("platformdirs.user_cache_path", lambda _, at=folder: tmp_path / at)
        assert bundle.vega_bundle.__wrapped__() == "script"
        assert len(built) == builds
