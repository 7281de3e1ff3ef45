"""The pages in Chromium. The `tab` fails a test on a console error or an outside request."""

import re

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=60_000)


@pytest.fixture
def visit(tab, address):
    def opened(path):
        page = tab.open(address + path)
        page.wait_for_selector("body[data-ready]")
        return page

    return opened


def settled(page):
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")
    assert page.locator(".chart svg").count() == page.locator(".chart").count() > 0
    return page.locator(".verdict").inner_text()


def test_a_slider_changes_the_verdict_and_the_address_keeps_the_scenario(tab, address, awkward):
    page = tab.open(address)
    page.get_by_role("link", name="Will this promotion pay?").click()
    page.wait_for_selector("body[data-ready]")
    expect(page.locator(".notes").first).to_contain_text("only the what-if page’s examples")
    page.get_by_label("Product", exact=True).select_option(awkward[0])
    page.get_by_label("Product", exact=True).select_option(awkward[1])
    page.get_by_label("Product", exact=True).select_option(awkward[0])
    expect(page.get_by_role("checkbox", name=awkward[0])).to_be_checked()
    expect(page.locator("input[name=own]:checked")).to_have_count(1)
    page.get_by_role("slider", name=f"for {awkward[0]}").fill("90")
    page.get_by_role("slider", name="Price cut").fill("50")
    page.get_by_role("slider", name="rivals match").fill("100")
    assert settled(page).startswith(f"Do not run: 50% off {awkward[0]}")
    charts = page.locator(".chart").all_inner_texts()

    page.get_by_role("slider", name="rivals match").press("Home")
    page.get_by_role("slider", name="retailer pays").press("End")
    verdict = settled(page)
    assert verdict.startswith("Run: 50% off")
    assert all(map(str.__ne__, charts, page.locator(".chart").all_inner_texts()))
    assert "Won from" in page.locator("[data-chart=breakdown]").inner_text()

    expect(page).to_have_url(re.compile("funding=100&match=0"))
    page.reload()
    assert page.locator(".verdict").inner_text() == verdict
    assert page.get_by_role("slider", name="Price cut").input_value() == "50"
    page.get_by_role("link", name="Open the full report").click(timeout=240_000)
    expect(page.locator("[data-chart] svg").first).to_be_visible()
    assert page.locator(".headline").inner_text().startswith(verdict)


def test_an_item_is_appraised_and_a_bad_value_is_explained_beside_its_field(visit, tab, awkward):
    page = visit("/fits/price")
    assert set(awkward) < set(
        page.get_by_label("brand", exact=True).locator("option").all_inner_texts()
    )
    page.get_by_label("brand", exact=True).select_option(awkward[3])
    page.get_by_label("Asking price").fill("1")
    assert "a bargain" in settled(page)
    assert "日本茶" in page.locator(".chart").last.inner_text()
    expect(page.locator(".listing tbody tr")).to_have_count(5)

    size = page.get_by_label("size", exact=True)
    size.fill("-3")
    expect(size).to_have_accessible_description(re.compile("above 0"))
    expect(size).to_have_attribute("aria-invalid", "true")
    expect(page.locator(".verdict")).to_be_hidden()  # it was another item's
    assert "422" in tab.errors.pop()  # Chromium logs every refusal

    expect(page).to_have_url(re.compile("size=-3"))
    page.reload()
    page.wait_for_selector("body[data-ready]")
    expect(size).to_have_accessible_description(re.compile("above 0"))
    size.fill("100")
    assert "a bargain" in settled(page)
    expect(size).to_have_attribute("aria-invalid", "false")


def test_two_items_are_found_and_compared_by_keyboard(visit, awkward):
    page = visit("/fits/ratings")
    page.get_by_role("button", name="Next").press("Enter")
    expect(page.locator(".pager")).to_contain_text("page 2 of 4")
    for name in awkward[:3]:
        page.get_by_label("Search the ranking").fill(name)
        settled(page)
        tick = page.get_by_role("checkbox", name=name)
        tick.press("Space")
        verdict = settled(page)
        expect(tick).to_be_focused()
        assert name in verdict
    assert verdict.startswith("The chance that")
    assert [name in verdict for name in awkward[:3]] == [False, True, True]


@pytest.mark.parametrize("name", ["price", "ratings", "promo"])
def test_a_page_fits_a_phone(visit, tab, name):
    tab.page.set_viewport_size({"width": 360, "height": 640})
    page = visit(f"/fits/{name}")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".chart svg").count() == page.locator(".chart").count() > 0
    # The answer stays in sight while the form fills the screen.
    expect(page.locator("#glance")).to_be_in_viewport(ratio=1)
    assert page.locator("#glance").bounding_box()["width"] == 360
    assert page.locator("#glance").text_content() == page.locator(".verdict").text_content()
