"""The report in a real browser, with no network."""

import pytest
from made_runs import HOSTILE, small_run


@pytest.fixture(scope="module")
def report_file(tmp_path_factory):
    """The page alone, away from its folder, as a co-author would get it."""
    run = small_run("first", "second", note=HOSTILE, out=tmp_path_factory.mktemp("run"))
    return (run.folder / "report.html").rename(tmp_path_factory.mktemp("mail") / "report.html")


@pytest.mark.parametrize("width", [1280, 375], ids=["desktop", "phone"])
def test_the_page_works_offline_and_text_stays_text(browser, report_file, width):
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    problems, requests = [], []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report_file.as_uri())
    page.wait_for_selector("body[data-drawn]")

    page.locator('.drawing [aria-roledescription="circle"]').last.hover(force=True)
    tooltip = page.locator("#vg-tooltip-element.visible")
    assert HOSTILE in tooltip.inner_text()
    box = tooltip.bounding_box()
    assert 0 <= box["x"] <= width - box["width"]

    assert page.locator("details[open]").count() == 0
    assert page.locator("#claims .claim").is_visible()
    for fold in page.locator(".fold > summary").all():
        fold.click()
    for section in (".sentences >> nth=-1", "#answer figcaption", "#tables", "#record"):
        assert HOSTILE in page.locator(section).inner_text()
    assert page.evaluate("window.ran") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [report_file.as_uri()]


def test_figures_show_where_scripts_do_not_run(browser, report_file):
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.goto(report_file.as_uri())
    assert page.locator(".drawing img").bounding_box()["height"] > 200
