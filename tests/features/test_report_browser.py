"""The report in headless Chromium, which is given files only and can resolve no host."""

import os
import shutil
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import durable, git, page, write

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
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
        browser.get("about:blank")
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": width < 500})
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


def titles(browser, within="#listing"):
    return each(browser, f"{within} li i + span")


def wait_for(browser, selector, texts):
    WebDriverWait(browser, 10, 0.02).until(lambda _: each(browser, selector) == texts)


def middle(browser, selector):
    """Scroll to an element, and return the point in its middle."""
    script = """const element = document.querySelector(arguments[0]);
        element.scrollIntoView({ block: "center" });
        const { x, y, width, height } = element.getBoundingClientRect();
        return { x: x + width / 2, y: y + height / 2 };"""
    return browser.execute_script(script, selector)


def click(browser, point, count=1):
    for kind in ("mousePressed", "mouseReleased"):
        event = {"type": kind, "button": "left", "clickCount": count, **point}
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)


def tap(browser, point):
    for kind, points in [("touchStart", [point]), ("touchEnd", [])]:
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def find(browser, query):
    each(browser, "#filter", "(e.focus(), e.select())")
    browser.execute_cdp_cmd("Input.insertText", {"text": query})
    return titles(browser)


@pytest.fixture
def large(tmp_path):
    """A vault of three clusters, with more pages than one picture holds."""
    sizes = {"tea": 130, "clay": 20, "ink": 10}
    return write(
        tmp_path, {f"{name}-{n}.md": f"[[{name}-0]]" for name, size in sizes.items() for n in range(size)}
    )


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
        assert each(browser, "#priorities h3")[0] == "Review the drafts"
        assert each(browser, "#priorities p")[0] == f"{status.queue.pages} drafts wait for review"
        assert each(browser, "#priorities .step", "e.getBoundingClientRect().top < innerHeight") == [True] * 3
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
        path: durable(title=f'"{title}"', description=f'"{title}"', aliases=f'["{title}"]'),
        "intake/d.md": page("", title=f'"{title}"'),
    }
    show(write(tmp_path / "My notes & more", files))
    browser.find_element("css selector", "#listing button").click()
    assert each(browser, "#listing small") == each(browser, "#queue li a") == [title]
    press(browser, Keys.ENTER)
    assert each(browser, "#selected > *")[:3] == [title, title, f"{path} · also {title}"]
    assert each(browser, "img") == []
    [address] = each(browser, "#selected a", "e.getAttribute('href')")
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


def test_a_failure_of_the_installation_comes_first(browser, show, vault_of):
    root = vault_of({"intake/d.md": "A draft.", "private/diary.md": ""}).root
    git(root, "add", "-f", "private/diary.md")
    show(root)
    assert each(browser, "#priorities h3")[:2] == ["Put git in order", "Review the drafts"]
    assert each(browser, "#priorities code")[0].startswith("git rm -r --cached")
    assert each(browser, "#installation b") == ["Git", "Hook", "Syncthing", "Jobs", "Commits"]
    assert each(browser, "#installation .FAIL + b") == ["Git"]


def test_a_large_vault_opens_a_cluster_at_a_time_by_keyboard(browser, show, large):
    show(large)
    assert each(browser, "#graph text") == ["tea-0", "clay-0", "ink-0"]
    browser.find_element("id", "filter").send_keys(Keys.TAB, Keys.ENTER)
    assert (len(each(browser, "#graph circle")), len(titles(browser))) == (60, 100)
    picture = each(browser, "#graph", "e.innerHTML")
    each(browser, ".show-more", "e.click()")
    assert len(titles(browser)) == 130
    press(browser, Keys.ENTER)
    chosen = each(browser, "#selected h3")
    press(browser, Keys.ESCAPE)
    assert each(browser, ":focus i + span") == chosen == titles(browser)[100:101]
    press(browser, Keys.ESCAPE, Keys.ENTER)
    assert each(browser, "#graph", "e.innerHTML") == picture


def test_a_selected_page_lists_its_relations(browser, show, tmp_path):
    show(write(tmp_path, {"Mina.md": "Joined [[Acme]] in 2019. Advises [[<b>No page]].", "Acme.md": ""}))
    browser.find_element("id", "filter").send_keys("Mina", Keys.ENTER)
    wait_for(browser, "#selected h3", ["Mina"])
    assert titles(browser, "#relations") == ["Mina advises <b>No page", "Mina works at Acme"]
    assert "since 2019" in browser.find_element("id", "relations").text
    browser.find_elements("css selector", "#relations li button")[1].send_keys(Keys.ENTER)
    wait_for(browser, "#selected h3", ["Acme"])


@pytest.mark.parametrize("means", ["mouse", "keyboard", "touch"])
def test_a_selected_page_lists_its_links_both_ways(browser, show, tmp_path, means):
    files = {"tea.md": "[[cup]] [[pot]]", "cup.md": "", "pot.md": "[[tea]]", "2026-01-05.md": "[[tea]]"}
    show(write(tmp_path, files), 380 if means == "touch" else 1200)
    if means == "keyboard":
        browser.find_element("id", "filter").send_keys(Keys.TAB, Keys.ENTER, Keys.ENTER)
    elif means == "mouse":
        click(browser, middle(browser, "#graph circle"))
    else:
        point = middle(browser, "#graph circle")
        tap(browser, point | {"y": point["y"] - 25})  # a finger misses a little
    wait_for(browser, "#selected h3", ["tea"])
    assert titles(browser, "#outgoing") == ["cup", "pot"]
    assert titles(browser, "#incoming") == ["2026-01-05", "pot"]
    if means == "keyboard":
        press(browser, Keys.TAB, Keys.ENTER)
    else:
        (click if means == "mouse" else tap)(browser, middle(browser, "#outgoing .count"))
    wait_for(browser, "#listing :is(h3, h4)", ["cup", "Links to 0 pages", "Linked from 1 page"])
    assert each(browser, ":focus") == ["Open in Obsidian"]
    browser.back()
    wait_for(browser, "#selected h3", ["tea"])


def test_the_filter_searches_the_whole_vault_with_exact_titles_first(browser, show, large):
    files = {
        "Tea.md": "",
        "Camellia.md": page("", aliases="[tea, Chá]"),
        "intake/Sen no Rikyū.md": "",
        "Søren Straße.md": "",
        "ガス.md": "",
    }
    show(write(large, files))
    click(browser, middle(browser, "#listing li:nth-child(2)"))
    assert titles(browser)[0] == "clay-0"
    assert find(browser, "tea")[:3] == ["Tea", "Camellia", "tea-0"]
    assert find(browser, "cha") == ["Camellia"] and each(browser, "#listing small") == ["also Chá"]
    assert find(browser, "soren strasse") == ["Søren Straße"]
    assert find(browser, "INK 7") == ["ink-7"]
    assert find(browser, "カス") == [] and each(browser, "#caption") == ["No page matches."]
    assert find(browser, "")[0] == "clay-0"
    press(browser, "rikyu", Keys.ENTER)
    assert each(browser, "#selected h3") == ["Sen no Rikyū"]


def test_on_a_phone_the_way_out_of_a_cluster_stays_in_view_and_back_leaves_it(browser, show, large):
    show(large, 380)
    tap(browser, middle(browser, "#graph circle"))
    wait_for(browser, "#caption", ["tea-0 · 30 of its 130 pages."])
    middle(browser, "#listing li:last-child")
    on_top = "(({ x, y }) => document.elementFromPoint(x + 9, y + 9) === e)(e.getBoundingClientRect())"
    assert each(browser, "#back", on_top) == [True] and fits(browser)
    browser.back()
    wait_for(browser, "#graph text", ["tea-0", "clay-0", "ink-0"])


def test_a_double_click_does_what_one_click_does(browser, show, large):
    show(large)
    for target, caption in [
        ("#listing li:nth-child(2)", "clay-0 · 20 pages."),
        ("#listing li:nth-child(4)", "clay-11 and its 1 neighbour."),
    ]:
        point = middle(browser, target)
        click(browser, point)
        click(browser, point, 2)
        assert each(browser, "#caption") == [caption]


def test_a_clusters_picture_joins_its_pages_by_their_own_links(browser, show, tmp_path):
    # The makers are the best linked pages after the two lists, and none links to a list or to another maker.
    files = {f"work-{n}.md": "[[list-a]] [[list-b]]" for n in range(300)} | {"list-a.md": "", "list-b.md": ""}
    files |= {f"maker-{n}.md": " ".join(f"[[work-{4 * n + k}]]" for k in range(4)) for n in range(60)}
    files |= {f"other-{n}.md": " ".join(f"[[other-{k}]]" for k in range(n)) for n in range(80)}
    show(write(tmp_path, files), 380)
    each(browser, "#listing li button", "e.textContent.startsWith('list-') && e.isConnected && e.click()")
    ends = each(browser, "#graph line", "[e.getAttribute('x1'), e.getAttribute('x2')]")
    nodes = each(browser, "#graph circle", "e.getAttribute('cx')")
    assert len(nodes) == 30 and set(nodes) == {end for line in ends for end in line}
    assert not any(label.startswith("other") for label in each(browser, "#graph text"))


def test_the_page_counts_add_up(browser, show, vault_of):
    names = ["note.md", "journal/2026-01-05.md", "intake/d.md", "private/p.md"]
    root = vault_of({"atlas/a.md": durable()} | dict.fromkeys(names, "Words.")).root
    show(write(root, {"atlas/b.md": durable()}))
    assert each(browser, "#page-counts") == [
        "The vault has 6 pages: 2 durable pages, 1 ordinary note, 1 draft, 1 other (daily notes, hubs, "
        "guides and the like), 1 private or unreadable, which only the gates count. "
        "The clusters hold the durable pages and ordinary notes."
    ]
    assert each(browser, "#gates b + span")[1].startswith("6 pages")
    assert each(browser, "#links-note") == ["3 pages · 0 clusters · 3 in none"]
    assert each(browser, "#growth-note") == ["no new pages yet · 1 not in git"]


def test_an_empty_vault_says_so(browser, show, tmp_path):
    show(tmp_path)
    assert each(browser, "#caption") == ["There are no pages yet."]


def test_a_real_vault_is_drawn_with_few_elements(browser, show, real_copy):
    show(real_copy, 380)
    assert each(browser, "#graph circle") and len(each(browser, "*", "1")) < 2000 and fits(browser)
