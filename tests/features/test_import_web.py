import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from services.mistral import Mistral, pdf
from support import configure, every_bit, git, page
from support import vault as command

from vaultkit import Vault
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown.origins import url_key
from vaultkit.markdown.parse import parse
from vaultkit.resolvers.errors import UnavailableError

PROSE = "Wabi is the beauty of plain and worn things, and the tea room was built around it. " * 4
TOKEN = "ghp_" + "k3Jd82LmQx7Vb1Zr9TnYw4Hs6Pc0Ae5UfGiO"


def html(body=PROSE, title="Wabi", head=""):
    article = f"<article><h1>{title}</h1><p>{body}</p></article>"
    return f"<html><head><title>{title}</title>{head}</head><body><nav>Menu</nav>{article}</body></html>"


def served(text, status=200):
    return status, text if isinstance(text, bytes) else text.encode(), {"Content-Type": "text/html"}


@pytest.fixture
def site(serve):
    pages = {"/wabi": served(html()), "/short": (301, b"", {"Location": "/wabi?utm_source=short"})}
    server = serve(lambda request: pages.get(request.path, served("Not here", 404)))
    server.pages = pages
    return server


@pytest.fixture
def vault(vault_of, site):
    vault = vault_of({".gitignore": "private/\n"})
    configure(vault.root, allow_hosts=[site.host])
    return vault


def test_a_page_becomes_a_held_draft_whose_source_is_verified(vault, site):
    head = '<meta property="article:published_time" content="2026-02-26">'
    site.pages["/wabi"] = served(html(f'{PROSE} See <a href="/sabi">sabi</a>.', head=head))
    receipt = vault.imports.url(f"{site.url}/wabi?utm_medium=mail#top")
    assert (receipt.status, receipt.changed) == (
        "done",
        (".raw/intake/wabi/url-fetch.json", "intake/wabi.md"),
    )
    text = vault.read("wabi").text
    properties = parse(text.encode()).properties
    assert (properties["source_url"], properties["source_date"]) == (f"{site.url}/wabi", "2026-02-26")
    assert text.count("# Wabi") == 1 and f"[sabi]({site.url}/sabi)" in text and "Menu" not in text
    assert [held.gates for held in vault.intake.triage().held] == [("trusted-agent",)]
    vault.intake.promote("wabi", as_type="concept")
    assert (
        "[Source: [via 127.0.0.1" in vault.read("wabi").text and "unverified" not in vault.read("wabi").text
    )


def test_the_character_set_that_the_server_names_is_used(vault, site):
    body = html(f"{PROSE} À côté.", "Thé").encode("cp1252")
    site.pages["/wabi"] = 200, body, {"Content-Type": "Text/HTML; charset=ISO-8859-1"}
    vault.imports.url(f"{site.url}/wabi")
    assert "À côté." in vault.read("thé").text


def test_an_agent_cannot_vouch_for_its_own_url(vault):
    forged = {"source_url": "https://example.org/a", "Source_Status": "verified", "import_id": ["abc"]}
    vault.intake.add("Sabi", "Patina.", properties=forged, agent="curator")
    vault.intake.promote("sabi")
    assert "source_status: unverified" in vault.read("sabi").text and "abc" not in vault.read("sabi").text


@pytest.mark.parametrize("key", ["import_id", "Merged_Import_Id"])
def test_an_agent_cannot_make_a_source_seem_known(vault, site, key):
    url = f"{site.url}/wabi"
    vault.intake.add("Sabi", "Patina.", properties={key: url_key(url)}, agent="curator")
    with pytest.raises(RefusedError, match="stamped"), vault.writer.transaction("Set", agent="curator") as tx:
        tx.set_frontmatter_field("sabi", key, url_key(url))
    assert vault.imports.url(url).status == "done"


def test_the_same_page_is_imported_once(vault, site):
    vault.imports.url(f"{site.url}/wabi")
    vault.intake.promote("wabi")
    before = every_bit(vault.root)
    for path in ("/wabi/", "/wabi?fbclid=1&utm_source=x", "/wabi#part", "/w%61bi", "/short"):
        receipt = vault.imports.url(site.url + path)
        assert (receipt.status, receipt.changed) == ("repeated", ("atlas/references/wabi.md",))
    assert every_bit(vault.root) == before
    assert [request.path for request in site.requests] == ["/wabi", "/short", "/wabi"]
    site.pages["/wabi"] = served(html(title="Another"))
    assert vault.imports.url(f"{site.url}/wabi?id=2").status == "done"


def test_two_callers_at_once_make_one_page(vault, site):
    def send(agent):
        with Vault.open(vault.root) as own:
            return own.imports.url(f"{site.url}/wabi", agent=agent).status

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(send, ["scout", "clerk", "scout"])) == ["done", "repeated", "repeated"]
    assert len(list(vault.root.glob("intake/*.md"))) == 1


def test_a_clip_counts_and_a_page_that_only_cites_does_not(vault, site):
    (vault.root / "Cites.md").write_text(page("", type="concept", source_url=f"{site.url}/wabi?a=1"))
    (vault.root / "Clip.md").write_text(page("Clipped.", source=f'"{site.url}/wabi?utm_source=feed"'))
    assert vault.imports.url(f"{site.url}/wabi").changed == ("Clip.md",)
    assert vault.imports.url(f"{site.url}/wabi?a=1").status == "done"


def test_an_agent_hears_the_same_whether_or_not_a_private_page_has_it(vault, site):
    site.pages["/wabi"] = served(html(f"{PROSE} [[wabi]] ![[wabi]]"))
    with Vault.open(vault.root, dry_run=True) as rehearsal:
        alone = rehearsal.imports.url(f"{site.url}/wabi", agent="scout")
    vault.imports.url(f"{site.url}/wabi")
    vault.writer.apply({"ops": [{"op": "move", "from": "wabi", "to": "private/wabi.md"}]})
    assert vault.imports.url(f"{site.url}/wabi").changed == ("private/wabi.md",)
    assert vault.imports.url(f"{site.url}/wabi", agent="scout")._replace(commit=None) == alone


def test_the_owner_can_bring_a_page_back_and_an_agent_cannot(vault, site):
    for _ in range(3):
        assert vault.imports.url(f"{site.url}/wabi").status == "done"
        vault.undo()
    receipt = vault.imports.url(f"{site.url}/wabi", agent="curator", channel="http")
    properties = parse((vault.root / receipt.changed[-1]).read_bytes()).properties
    assert (properties["agent"], properties["imported_by"]) == ("import", "curator")
    vault.undo()
    site.pages["/wabi"] = served(html(f"{PROSE} It has changed."))
    again = vault.imports.url(f"{site.url}/wabi", agent="curator")
    assert (again.status, again.changed) == ("undone", ())


def test_the_policy_is_asked_before_anything_is_fetched(vault, site):
    agents = {"scout": {"actions": {"import": "deny"}}, "clerk": {"actions": {"import": "approve"}}}
    configure(vault.root, allow_hosts=[site.host], agents=agents)
    with pytest.raises(RefusedError, match="denies"):
        vault.imports.url(f"{site.url}/wabi", agent="scout")
    assert not site.requests
    assert vault.imports.url(f"{site.url}/wabi", agent="clerk").status == "waiting"
    (request,) = vault.requests.waiting()
    assert (
        vault.requests.approve(request.fingerprint, request.revision).changed[-1].startswith("intake/wabi-")
    )


def test_nothing_in_a_page_acts_and_no_secret_enters_git(vault, site):
    acts = f"&lt;% tp.x %&gt; &lt;iframe src=x&gt; ![a]({site.url}/a.png) [[plan]] [b](plan.md) {TOKEN}"
    site.pages["/wabi"] = served(html(f"{PROSE} {acts}", title="[[plan]] &lt;% y %&gt;"))
    text = (vault.root / vault.imports.url(f"{site.url}/wabi").changed[-1]).read_text()
    assert not parse(text.encode()).links and "secret" in text
    assert not any(markup in text for markup in ("<%", "<iframe", "![a]("))
    assert TOKEN[4:] not in git(vault.root, "log", "-p")


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (served("Sign in", 403), "answered 403, so it wants a login"),
        ((302, b"", {"Location": "/account/login?next=1"}), "leads to a login page"),
        (served("Gone", 404), "answered 404; check the address"),
        (served(""), "it is empty"),
        (served("<html><body><div id=app></div><script>x()</script></body></html>"), "it has no text"),
        ((200, b"\x89PNG", {"Content-Type": "image/png"}), "serves image/png"),
        (served(b"%PDF-1.4 and no more"), "damaged"),
        (served(pdf("")), "set MISTRAL_API_KEY"),
    ],
)
def test_what_cannot_be_read_says_why(vault, site, reply, told):
    site.pages |= {"/wabi": reply, "/account/login": served(html(title="Log in"))}
    before = every_bit(vault.root)
    with pytest.raises(VaultError, match=told):
        vault.imports.url(f"{site.url}/wabi")
    assert every_bit(vault.root) == before


def test_only_allowed_web_addresses_are_read(vault, site, tmp_path):
    (file := tmp_path / "a.html").write_text(html())
    for given in (str(file), file.as_uri()):
        with pytest.raises(VaultError, match="not a web address"):
            vault.imports.url(given)
    configure(vault.root)
    with pytest.raises(RefusedError, match="allow_hosts"):
        vault.imports.url(f"{site.url}/wabi")
    assert not site.requests


def test_the_missing_extra_is_named(vault, site, monkeypatch):
    monkeypatch.setitem(sys.modules, "turbohtml", None)
    with pytest.raises(UnavailableError, match=r"vaultkit-md\[web\]"):
        vault.imports.url(f"{site.url}/wabi")


def test_a_pdf_at_two_addresses_is_paid_for_once(vault, site, serve, monkeypatch):
    monkeypatch.setenv("MISTRAL_API_KEY", "mistral-key")
    ocr = serve(mistral := Mistral("mistral-key"))
    configure(vault.root, allow_hosts=[site.host], services={"mistral": {"url": ocr.url}}, budget={"day": 1})
    site.pages["/a.pdf"] = site.pages["/b"] = served(pdf("", "", title="Tea"))
    assert vault.imports.url(f"{site.url}/a.pdf").status == "done"
    assert vault.imports.url(f"{site.url}/b").changed == ("intake/tea.md",)
    raw = json.loads((vault.root / ".raw/intake/tea/mistral-ocr-pdf.json").read_text())
    assert mistral.billed == raw["usage_info"]["pages_processed"] == 2
    assert "Scanned words of page 1.\n\nScanned words of page 2." in vault.read("tea").text


def test_an_agent_imports_a_url_by_command_but_no_file(vault, site, tmp_path):
    (letter := tmp_path / "letter.txt").write_text("Not for agents.")
    done = command(vault.root, "import", f"{site.url}/wabi", letter, "--agent", "scout", "--json")
    assert (done.returncode, json.loads(done.stdout)["code"]) == (1, "denied") and not vault.pages()
    assert command(vault.root, "import", f"{site.url}/wabi", "--agent", "scout").returncode == 0
    assert parse(vault.read("wabi").text.encode()).properties["imported_by"] == "scout"
    vault.intake.discard("wabi")
    (item,) = vault.imports.run(f"{site.url}/wabi", again=True, agent="scout").items
    assert item.status == "discarded"
