"""`--html`, in headless Chromium."""

import contextlib

import pytest
from explained_program import PROGRAM
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from toolchain import gcc, ltolink, need, run

from ldplugin.api import parse_command, run_link
from ldplugin.report import page
from ldplugin.report.why import explain_symbol


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    for argument in ("--headless", "--no-sandbox", "--disable-background-networking", "--window-size=1280,1000"):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(need("chromedriver"))) as driver:
        yield driver


def visit(browser, path):
    browser.get(path.as_uri())
    WebDriverWait(browser, 60, 0.05).until(lambda _: text_of(browser, "summary") != "Loading…")
    assert browser.find_element(By.TAG_NAME, "body").get_attribute("data-ready"), text_of(browser, "summary")


def text_of(browser, identifier):
    return browser.find_element(By.ID, identifier).get_property("textContent")


def search(browser, query):
    box = browser.find_element(By.ID, "search")
    box.clear()
    box.send_keys(query)
    return explanation(browser)


def explanation(browser):
    shown = browser.find_element(By.ID, "explanation")
    WebDriverWait(browser, 60, 0.02).until(lambda _: shown.get_attribute("aria-busy") == "false")
    return shown.get_property("textContent")


def point(browser, identifier, across, down):
    """Moves to a place on a canvas, given as fractions of its size."""
    canvas = browser.find_element(By.ID, identifier)
    offsets = (across - 0.5) * canvas.size["width"], (down - 0.5) * canvas.size["height"]
    return webdriver.ActionChains(browser, duration=0).move_to_element_with_offset(canvas, *map(int, offsets))


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    command = PROGRAM.build(folder, 12)
    ltolink("--emit=plan", "--html=page.html", "--", *command, cwd=folder)
    with contextlib.chdir(folder):
        yield folder, run_link(parse_command(["--", *command]))


def test_the_search_shows_the_text_of_why(browser, linked):
    folder, link = linked
    visit(browser, folder / "page.html")
    for name in ("sales", "shop::price(long)", "_ZN4shop5priceEi"):
        assert search(browser, name) == explain_symbol(link, name)
    browser.find_element(By.LINK_TEXT, "main").click()
    assert explanation(browser) == explain_symbol(link, "main")
    search(browser, "shop*price")
    assert text_of(browser, "count") == "2 symbols"
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_the_pictures(browser, linked):
    visit(browser, linked[0] / "page.html")
    point(browser, "matrix", 0.55, 0.2).perform()
    assert text_of(browser, "matrix-note") == "1 edge from 0 to 1"
    point(browser, "treemap", 0.05, 0.3).click().perform()
    assert "partition 1 \u203a shop.o \u203a twin(int)" in text_of(browser, "treemap-note")
    assert "shop.cc:4" in explanation(browser)
    point(browser, "treemap", 0.05, 0.02).click().perform()
    back = browser.find_element(By.ID, "back")
    back.click()
    assert not back.is_displayed()


def test_names_stay_text(browser, tmp_path):
    name, file = "</script><img src=x onerror=alert(1)>{data}", "<b>&amp;\udcff.o"
    (tmp_path / "a.c").write_text(f'int odd(void) __asm__("{name}"); int main(void) {{ return odd(); }}')
    run(gcc(12), "-flto", "-c", "a.c", cwd=tmp_path)
    (tmp_path / "a.o").rename(tmp_path / file)
    result = ltolink("--emit=plan", "--html=page.html", "-e", "main", file, "-o", "<i>", cwd=tmp_path, check=False)
    assert result.returncode == 1
    visit(browser, tmp_path / "page.html")
    assert f"undefined symbol '{name}': needed by 'main' in <b>&amp;" in text_of(browser, "diagnostics")
    assert (browser.title, search(browser, "<img").startswith(name)) == ("Link of <i>", True)
    assert browser.find_elements(By.CSS_SELECTOR, "img, i") == []


def test_a_link_without_a_plan_has_a_page(browser, linked):
    run(need("ar"), "rcS", "bare.a", "audit.o", cwd=linked[0])
    ltolink("--html=res.html", "main.o", "bare.a", cwd=linked[0], check=False)
    visit(browser, linked[0] / "res.html")
    assert "bare.a: the archive has no index" in text_of(browser, "diagnostics")
    assert not browser.find_element(By.ID, "pictures").is_displayed()


def test_a_hundred_thousand_symbols(browser, linked, tmp_path, monkeypatch):
    count = 100_000
    data = page.page_data(linked[1])[0] | {
        "names": [f"function_{n}" for n in range(count)],
        "mangled": [""] * count,
        "symbols": [(n, n % 3, [n % 500], n % 97) for n in range(count)],
        "partitions": [1000] * 500,
    }
    monkeypatch.setattr(page, "page_data", lambda _: (data, [f"\0{n}\0: function\n" for n in range(count)]))
    (tmp_path / "large.html").write_bytes(page.format_page(linked[1]))
    visit(browser, tmp_path / "large.html")
    assert search(browser, "function_99999") == "function_99999: function\n"
    search(browser, "f")
    assert text_of(browser, "count") == "100,000 symbols, largest first"
    assert browser.execute_script("return document.querySelectorAll('*').length") < 1000


def test_the_page_overwrites_no_input(linked):
    before = (linked[0] / "main.o").read_bytes()
    assert ltolink("--emit=plan", "--html=main.o", "main.o", cwd=linked[0], check=False).returncode == 2
    assert (linked[0] / "main.o").read_bytes() == before
