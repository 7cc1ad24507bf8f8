"""The page of `view`, in a real browser with no network."""

import xml.etree.ElementTree as ET

import pytest
from command_line import run_wuglab
from made_runs import HOSTILE
from plain import table

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
ITEMS = table(
    "The man {verb:gave} the dog a {object:zebrafish}.",
    "The man {verb:gave} the water a {object:king}.",
    "The girl {verb:saw} a {object:house}.",
    "The very old girl {verb:saw} a {object:child}.",
    item=[1, 1, 2, 2],
    condition=["usual", "odd"] * 2,
)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens some HTML, and afterwards checks that it made no error and no request."""
    page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
    problems, file = [], tmp_path / "page.html"
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: request.url == file.as_uri() or problems.append(request.url))

    def open_page(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert problems == []


def numbers(page, kind):
    """A list for each panel."""
    cells = [panel.locator(kind).all_text_contents() for panel in page.locator(".panel").all()]
    return [[float(cell.replace("−", "-")) for cell in panel] for panel in cells]


@pytest.mark.parametrize("kind", ["causal", "masked"])
def test_the_keyboard_reaches_the_numbers_of_attention_and_surprisal(kind, opened, request):
    model = request.getfixturevalue(kind)
    page = opened(wuglab.view(ITEMS, model).html)
    # On to the grid and head 1-2; then the last word but one; then back to the list of items.
    for key in [*["Tab"] * 4, "ArrowDown", "ArrowRight", "ArrowRight", "Tab", "End"]:
        page.keyboard.press(key)
    for key in [*["ArrowUp"] * (2 if kind == "masked" else 1), *["Shift+Tab"] * 3]:
        page.keyboard.press(key)
    assert page.locator("#head").inner_text() == "1-2"
    weights = wuglab.attention(ITEMS, model, head="1-2", source="object", target="verb")
    bits = wuglab.surprisal(ITEMS, model, by="role").query("role == 'object'")["surprisal"].tolist()
    verb = 3 if kind == "masked" else 2
    for first, places in [(0, [verb] * 3), (2, [verb, verb + 2, verb])]:
        usual, odd = weights["attention"][first : first + 2]
        shown = [panel[at] for panel, at in zip(numbers(page, ".weight"), places, strict=True)]
        assert shown == pytest.approx([usual, odd, usual - odd], abs=0.0051)
        shown = [panel[-2] for panel in numbers(page, ".bits")[:2]]
        assert shown == pytest.approx(bits[first : first + 2], abs=0.051)
        page.keyboard.press("ArrowDown")  # the next item keeps the head and the role
    assert "no counterpart" in page.locator("#picture").text_content()


def test_text_stays_text_in_a_notebook_and_in_the_saved_picture(masked, opened):
    sentences = [f"The {{noun:dog}} {HOSTILE} <!-- \x1b", "]]> &amp; 你好 שלום."]
    rows = table(*sentences, item=HOSTILE, condition=[HOSTILE, "<b>"])
    page = opened(wuglab.view(rows, masked, head="2-1,0-3", marks="as-typed")._repr_html_())
    frame = page.frames[1]
    frame.wait_for_selector("body[data-drawn]")
    assert frame.locator("#sentences b").all_inner_texts() == [HOSTILE, "<b>"]
    assert HOSTILE in frame.locator("#sentences p").first.inner_text()
    frame.locator("#sentences .role").click()
    assert frame.locator("#from option:checked").inner_text() == "dog (noun)"
    with page.expect_download() as download:
        frame.locator("#save").press("Enter")
    assert download.value.suggested_filename.endswith("-head-2-1.svg")
    picture = ET.parse(download.value.path()).getroot()
    assert picture.tag == "{http://www.w3.org/2000/svg}svg"
    tags = {node.tag.partition("}")[2] for node in picture.iter()}
    assert tags == {"svg", "g", "rect", "path", "text", "title"}
    assert "<b>" in picture.itertext()
    assert frame.evaluate("window.ran") is None


def test_sentences_without_items_show_alone_and_fit_a_phone(causal, opened):
    page = opened(wuglab.view(table("A dog left.", "It", context=["We saw it.", ""]), causal).html)
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.locator(".panel").count() == 1
    assert page.locator("#sentences .unscored").all_inner_texts() == ["We", "saw", "it", "."]
    assert page.locator("#first").is_hidden()
    page.click("#next")
    assert page.locator("#sentences p").inner_text() == "It"
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (table(*["A dog."] * 1001), "holds 1,000. Choose fewer rows"),
        (table(*["A dog."] * 17, item=1), "item 1 has 17 sentences"),
        (table("a " * 151), "151 words and punctuation marks"),
        (table(*["a " * 150] * 75, item=range(75)), "'item<=74', or fewer heads"),
    ],
)
def test_too_much_is_refused_before_anything_is_measured(causal_folder, rows, message):
    model = wuglab.load(causal_folder)
    model.network.get_input_embeddings().register_forward_hook(lambda *_: pytest.fail("measured"))
    with pytest.raises(wuglab.WuglabError, match=message):
        wuglab.view(rows, model)
    with pytest.raises(pytest.fail.Exception):
        wuglab.view(table("A dog."), model)


def test_the_command_replaces_only_a_page_that_was_named(causal_folder, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    ITEMS.to_csv("items.csv", index=False)
    command = ["view", "items.csv", "-m", causal_folder]
    endings = [[], [], ["-o", "view.html", "--head", "1-2"], ["-o", "items.csv"], ["-o", "a.svg"]]
    assert [run_wuglab([*command, *ending]) for ending in endings] == [0, 1, 0, 1, 1]
    assert '"heads": [[1, 2]]' in (tmp_path / "view.html").read_text(encoding="utf-8")
