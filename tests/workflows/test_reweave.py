import datetime

import pytest
from support import durable, git

TODAY = datetime.date.today()
TARGETS = {
    "atlas/wabi.md": durable("# Wabi\n", aliases="[侘び, Rikyū's ideal]", promoted_date=TODAY),
    "atlas/京都.md": durable(aliases="[교토]", promoted_date=TODAY),
    "atlas/raku.md": durable("# Raku\n", aliases="[ART]", promoted_date=TODAY),
    "atlas/raku-ware.md": durable("# Raku ware\n", promoted_date=TODAY - datetime.timedelta(31)),
    "atlas/Merger.md": durable(promoted_date=TODAY, sensitivity="confidential"),
}


@pytest.mark.parametrize(
    ("text", "woven"),
    [
        ("Wabi is wabi.", "[[wabi|Wabi]] is wabi."),
        ("\ufeffÉté: wabi\r\n", "\ufeffÉté: [[wabi]]\r\n"),
        ("茶の湯は侘びを重んじ、京都で育った。", "茶の湯は[[wabi|侘び]]を重んじ、[[京都]]で育った。"),
        ("他住在京都附近。", "他住在[[京都]]附近。"),
        ("교토에서 왔다.", "[[京都|교토]]에서 왔다."),
        ("On rikyū's ideal", "On [[wabi|rikyū's ideal]]"),
        ("| a |\n| - |\n| Wabi |\n", "| a |\n| - |\n| [[wabi\\|Wabi]] |\n"),
    ],
)
def test_the_first_mention_is_linked_and_keeps_its_words(vault_of, text, woven):
    vault = vault_of(TARGETS | {"note.md": text})
    assert vault.weave(vault.reweave()).changed == ("note.md",)
    assert vault.read("note").text == woven
    assert vault.reweave() == []


@pytest.mark.parametrize(
    "text",
    [
        "---\nabout: Wabi\n---\n# On wabi\n\n`wabi` [wabi](https://example.org/wabi) #wabi\n\n```\nwabi\n```",
        "Wabi, as in [[wabi]].",
        "wabi-sabi, Swabian, wabi.example.org",
        "東京都に住む。",
        "Raku ware is an art.",
        "The Merger.",
    ],
)
def test_what_is_no_mention_is_left(vault_of, text):
    assert vault_of(TARGETS | {"note.md": text, "templates/t.md": "Wabi"}).reweave() == []


def test_all_takes_in_old_and_ordinary_pages(vault_of):
    vault = vault_of(TARGETS | {"note.md": "Raku ware needs a kiln.", "Kiln.md": ""})
    assert [one.target for one in vault.reweave(all=True)] == ["atlas/raku-ware.md", "Kiln.md"]
    assert len(vault.reweave(all=True, per_page=1)) == 1


def test_weaving_durable_pages_pays_back_links_in_the_same_commit(vault_of):
    vault = vault_of(TARGETS | {"atlas/a.md": durable("Wabi is prized in the tea room.\n")})
    assert vault.weave(vault.reweave()).changed == ("atlas/a.md", "atlas/wabi.md")
    assert git(vault.root, "log", "--format=%s") == "Link 1 mention\nStart\n"
