"""The report in headless Chromium, which is given files only and can resolve no host."""

import os
import shutil
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from support import durable, page, write

from vaultkit import Vault

FLAGS = (
    "--headless",
    "--no-sandbox",  # it can't start as root otherwise
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        stop = pytest.fail if os.environ.get("VAULTKIT_TEST_BROWSER") else pytest.skip
        stop("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS:
        options.add_argument(flag)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
            yield chromium


@pytest.fixture
def show(browser):
    """Loads a vault's report. A script error or a breach of the policy fails the test."""

    def show(root, width=1200, scheme="light"):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
        with Vault.open(root) as vault:
            browser.get(Path(vault.overview.report().file).as_uri())

    yield show
    assert browser.get_log("browser") == []


def each(browser, selector, expression="e.textContent"):
    script = f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})"
    return browser.execute_script(script, selector)


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def fits(browser):
    return each(browser, "html", "e.scrollWidth <= e.clientWidth") == [True]


def test_the_demo_shows_every_part_in_light_and_dark_and_on_a_phone(browser, show, tmp_path):
    Vault.init(tmp_path / "demo", demo=True)
    with Vault.open(tmp_path / "demo") as vault:
        vault.intake.triage()
        status = vault.overview.status()
    papers = []
    for width, scheme in [(1200, "light"), (340, "dark")]:
        show(vault.root, width, scheme)
        gates = ["Descriptions", "Properties", "Sources", "Privacy", "Freshness", "Backlog", "Links"]
        assert each(browser, "#gates b") == gates
        assert each(browser, "#growth .value") == [str(status.atlas.pages)]
        assert each(browser, "#queue .value") == [str(status.queue.pages)]
        assert len(each(browser, "#graph circle")) == status.atlas.pages
        each(browser, "details", "e.open = true")
        assert fits(browser) and not {"undefined", "NaN", "null"} & set(
            each(browser, "main", "e.innerText")[0].split()
        )
        papers += each(browser, "body", "+getComputedStyle(e).backgroundColor.match(/\\d+/)[0]")
    assert papers[0] > 200 and papers[1] < 50


def test_page_text_stays_text_and_links_open_obsidian(browser, show, tmp_path):
    title = "</script><img src=x onerror=alert(1)><!-- $data"
    path = "atlas/茶 & 100% a+b='c'.md"
    files = {
        path: durable(title=f'"{title}"', description=f'"{title}"'),
        "intake/d.md": page("", title=f'"{title}"'),
    }
    show(write(tmp_path / "My notes & more", files))
    browser.find_element("css selector", "#listing button").click()
    assert each(browser, "#listing small") == each(browser, "#queue li a") == [title]
    assert each(browser, "img") == []
    [address] = set(each(browser, "#listing a, #graph a", "e.getAttribute('href')"))
    assert address.startswith("obsidian://open?vault=My%20notes%20%26%20more&file=atlas%2F")
    assert parse_qs(urlsplit(address).query)["file"] == [path]


def test_the_policy_lets_nothing_load(browser, show, tmp_path):
    show(write(tmp_path, {"a.md": "", "cup.svg": "<svg xmlns='http://www.w3.org/2000/svg'/>"}))
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    script = """const [source, done] = arguments, image = new Image();
        image.onload = () => done("loaded");
        addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective));
        image.src = source;"""
    assert browser.execute_async_script(script, (tmp_path / "cup.svg").as_uri()) == "img-src"
    browser.get_log("browser")


def test_a_large_vault_opens_a_cluster_at_a_time_by_keyboard(browser, show, tmp_path):
    sizes = {"tea": 130, "clay": 20, "ink": 10}
    files = {f"{name}-{n}.md": f"[[{name}-0]]" for name, size in sizes.items() for n in range(size)}
    show(write(tmp_path, files))
    assert each(browser, "#graph text") == ["tea-0", "clay-0", "ink-0"]
    press(browser, Keys.TAB * 9, Keys.ENTER)  # seven gates, the filter, the first cluster
    assert (len(each(browser, "#graph circle")), len(each(browser, "#listing a"))) == (60, 100)
    picture = each(browser, "#graph", "e.innerHTML")
    each(browser, "#listing > button", "e.click()")
    assert len(each(browser, "#listing a")) == 130
    press(browser, Keys.ESCAPE, Keys.ENTER)
    assert each(browser, "#graph", "e.innerHTML") == picture
    press(browser, Keys.ESCAPE)
    browser.find_element("id", "filter").send_keys("INK 7")
    assert each(browser, "#graph text") == ["ink-7"]
    press(browser, "x")
    assert each(browser, "#caption") == ["No page matches."]


def test_an_empty_vault_says_so(browser, show, tmp_path):
    show(tmp_path)
    assert each(browser, "#caption") == ["There are no pages yet."]


def test_a_real_vault_is_drawn_with_few_elements(browser, show, real_copy):
    show(real_copy, 380)
    assert each(browser, "#graph circle") and len(each(browser, "*", "1")) < 2000 and fits(browser)
