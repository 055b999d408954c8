"""The page at /, in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = "<img src=x onerror=alert(1)> & Co"


@pytest.fixture
def page():
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if not program:
        pytest.skip("no Chromium: install it, or set CHROMIUM")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    expect.set_options(timeout=60000)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=[offline])
        opened = browser.new_page(viewport={"width": 360, "height": 740})
        errors = []
        opened.on("pageerror", lambda error: errors.append(error))
        yield opened
        assert errors == []


def test_a_visitor_searches_rates_and_sees_the_list_change(auto, page):
    auto("POST", "/api/item", {"ItemId": "odd", "Labels": {"title": MARKUP}})
    page.goto(auto.url)
    titles = page.locator("#list .title")
    expect(titles).to_have_count(10)
    expect(page.locator("#choices li")).to_have_count(6)
    before = titles.all_inner_texts()

    page.fill("#search", "crooked starship")
    expect(page.locator("#choices li")).to_have_count(1)
    page.locator("#choices").get_by_label("The Crooked Starship: 5").click()
    expect(page.locator("#list")).to_contain_text("because you liked The Crooked Starship")
    profile = {"Feedback": [{"FeedbackType": "rating", "ItemId": "b2", "Value": 5}]}
    expected = [entry["Title"] for entry in auto("POST", "/api/profile/recommend", profile)]
    assert titles.all_inner_texts() == expected != before

    page.fill("#search", "onerror")
    expect(page.locator("#choices .title")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("#rated button").click()
    expect(titles).to_have_text(before)
    assert auto.get("/api/status")["Writes"] == 1


def test_the_page_asks_for_the_key_and_suits_events(start, thaw, page):
    thaw("train", "-", "--model", "popular", "-o", "m.thaw", input="user,item\nu,i\nu,j\n")
    page.goto(start(key="s3cret").url)
    for key, shown in [("wrong", "#trouble"), ("s3cret", "main")]:
        page.fill("#key", key)
        page.press("#key", "Enter")
        expect(page.locator(shown)).to_be_visible()
    page.locator("#list").get_by_label("i: like").click()
    expect(page.locator("#list .title")).to_have_text(["j"])
