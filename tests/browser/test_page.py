"""The HTML report in Chromium: what a reader sees, and can do with it."""
import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

import shapes
from browser.chromium import Chromium
from cli.test_report_shapes import random_run
from made_up import made_up, report


@pytest.fixture(scope="module")
def browser():
    chromium = Chromium()
    yield chromium
    chromium.driver.quit()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a run's page. Whatever the test then does must print nothing, and fetch nothing."""
    path = tmp_path / "report.html"

    def open_page(run, **conditions):
        path.write_text(report(run, "html"))
        browser.open(path, **conditions)
    yield open_page
    assert browser.console() == []
    assert browser.requests() == [path.as_uri()]


def column(browser, position):
    """The cells that can be seen in a column of the first table."""
    return browser.run("""return Array.from(document.querySelector("table").querySelectorAll("tbody tr"))
        .filter((row) => row.checkVisibility()).map((row) => row.cells[arguments[0]].textContent.trim())""", position)


def click_title(browser, title):
    browser.driver.find_element(By.XPATH, f"//th/button[normalize-space()='{title}']").click()


def type_filter(browser, words):
    browser.driver.find_element(By.CSS_SELECTOR, "input").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, words)


@pytest.mark.parametrize("shape", shapes.ORDINARY)
def test_labels_are_whole_and_apart_on_a_phone(browser, show, shape):
    show(shape(), width=360)
    assert browser.flaws() == []


@pytest.mark.parametrize("seed", range(12))
def test_labels_are_whole_and_apart_in_any_run(browser, show, seed):
    show(random_run(seed))
    assert browser.flaws() == []


def test_overlapping_labels_would_be_found(browser, show):
    show(shapes.pair())
    browser.run("const label = document.querySelector('.chart text'); label.after(label.cloneNode(true))")
    assert browser.flaws() == ["Change in wall: new against base: worse overlaps worse"]


def test_a_real_run(browser, assay):
    done = assay.run({"variants": {"a": {}, "b": {}}, "matrix": {"n": [1, 2, 4]}, "run": "seq {n}", "rounds": 8})
    browser.open(done.folder / "report.html")
    assert browser.flaws() == [] and browser.console() == []
    assert browser.requests() == [(done.folder / "report.html").as_uri()]
    assert "seq 4" in browser.run("return document.body.innerText")


def test_a_click_sorts_by_amount_then_reverses_then_restores(browser, show):
    levels = {"second": 1, "micro": 9e-6, "minute": 60, "milli": 0.02}
    show(made_up(lambda axes, *_: levels.get(axes["n"], {"status": "timeout"}), ["a"], {"n": ["none", *levels]},
                 rounds=1))
    for expected in ["micro milli second minute none", "minute second milli micro none",
                     "none second micro minute milli"]:
        click_title(browser, "wall")
        assert column(browser, 0) == expected.split()


def test_changes_sort_across_percentages_and_factors(browser, show):
    show(shapes.suite())
    click_title(browser, "change")
    assert column(browser, 0) == ["inflate", "render", "sort", "hash", "json", "parse"]


def test_the_filter_takes_words_and_exclusions(browser, show):
    show(shapes.grid_of_changes())
    type_filter(browser, "HALF worse")
    assert column(browser, 0) == ["type=half,n=1024", "type=half,n=4096"]
    type_filter(browser, "half -worse -n=16")
    assert column(browser, 0) == ["type=half,n=64", "type=half,n=256"]
    assert browser.driver.find_element(By.CSS_SELECTOR, ".tools span").text == "2 of 25 rows match"
    type_filter(browser, "")
    assert len(column(browser, 0)) == 25


def test_all_of_ten_thousand_cases_can_be_reached(browser, show):
    show(shapes.many_cases())
    assert len(column(browser, 0)) == 100 and column(browser, 0)[0] == "test-777"
    click_title(browser, "test")
    assert column(browser, 0)[8:12] == ["test-8", "test-9", "test-10", "test-11"]
    browser.driver.find_element(By.CSS_SELECTOR, "button.more").click()
    assert len(column(browser, 0)) == 1100
    type_filter(browser, "test-9999")
    assert column(browser, 0) == ["test-9999"]


def test_without_scripts_every_row_and_chart_shows(browser, show):
    show(shapes.many_cases(150), scripts=False)
    assert len(column(browser, 0)) == 150
    assert browser.driver.find_element(By.CSS_SELECTOR, ".chart").is_displayed()
    assert not browser.driver.find_elements(By.CSS_SELECTOR, "input, button")


def luminance(colour):
    channels = [float(part) / 255 for part in colour[4:-1].split(",")]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear))


@pytest.mark.parametrize("dark, media, is_dark",
                         [(False, "screen", False), (True, "screen", True), (True, "print", False)])
def test_text_stands_out_from_the_paper(browser, show, dark, media, is_dark):
    show(shapes.suite(), dark=dark, media=media)
    paper = luminance(browser.run("return getComputedStyle(document.body).backgroundColor"))
    inks = browser.run("""return Array.from(document.querySelectorAll("p, li, td, a, text"),
        (element) => getComputedStyle(element)[element.tagName === "text" ? "fill" : "color"])""")
    assert (paper < 0.5) == is_dark
    for ink in map(luminance, set(inks)):
        assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5


def test_print_opens_the_folds(browser, show):
    show(shapes.suite())
    is_shown = "return document.querySelector('details table').checkVisibility()"
    assert not browser.run(is_shown)
    browser.run("dispatchEvent(new Event('beforeprint'))")
    assert browser.run(is_shown)
    browser.run("dispatchEvent(new Event('afterprint'))")
    assert not browser.run(is_shown)


def test_names_stay_text(browser, show):
    show(shapes.hostile())
    assert browser.driver.title.startswith(shapes.HOSTILE[1])
    assert shapes.HOSTILE[0] in browser.run("return document.body.innerText")
    assert browser.run("return [document.scripts.length, document.images.length]") == [1, 0]


def test_the_policy_refuses_what_the_page_did_not_bring(browser, tmp_path):
    extras = "<script>document.title = 'ran'</script><script src='more.js'></script><img src='picture.svg'>"
    (tmp_path / "more.js").write_text("document.title = 'ran'")
    (tmp_path / "picture.svg").write_text("<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>")
    (tmp_path / "report.html").write_text(report(shapes.pair(), "html").replace("<main>", extras + "<main>"))
    browser.open(tmp_path / "report.html")
    assert browser.driver.title != "ran" and browser.run("return document.images[0].naturalWidth") == 0
    assert sum("Content Security Policy" in line for line in browser.console()) == 3
