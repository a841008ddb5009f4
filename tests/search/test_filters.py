"""To an agent, a right guess at a hidden word is answered like a wrong one."""

import pytest
from support import page, write

from vaultkit.search import corpus, finder
from vaultkit.search.candidates import POOL
from vaultkit.search.index import entry_of

RIGHT, WRONG = "oribeyaki", "shinoyaki"
PAGES = {
    "private/Oribeyaki.md": "Tea, and what oribeyaki owes.",
    "private/織部.md": "",
    "link.md": "Green tea with [[Oribeyaki]] at noon.",
    "label.md": "Tea by [[Oribeyaki|a friend]], [him](private/Oribeyaki.md) and <a href='Oribeyaki'>her</a>.",
    "code.md": "Tea in `[[Oribeyaki]]`.\n\n## Bowls of [[Oribeyaki]]\n\nGlazework.",
    "title.md": page("Tea.", title='"Tea [[Oribeyaki]]"', type='"[[Oribeyaki]]"'),
    "plain.md": "Tea and tea at noon.",
    "joined.md": "茶[[織部]]道",
    **{f"other/{number}.md": "Moss." for number in range(10)},
}


def answers(vault, query, **options):
    return vault.search(query, agent="scout", **options), vault.context(query, agent="scout")


def paths(vault, query, **options):
    return [hit.path for hit in vault.search(query, agent="scout", **options)]


def test_a_right_guess_gets_the_same_pages_scores_and_words_as_a_wrong_one(vault_of):
    vault = vault_of(PAGES)
    for query in (
        "{}",
        "tea {}",
        "moss {}",
        'tea "{}"',
        '"with {}"',
        '"{} at noon" tea',
        "tea -{}",
        'tea -"with {}"',
        'tea -"with at" -{}',
        "{}xx",  # by its beginning
        "tea {}xx",
        "glazeworker {}",  # a word's beginning counts only if no word is found
        "glazeworm {}",
    ):
        assert answers(vault, query.format(RIGHT)) == answers(vault, query.format(WRONG)), query
        assert vault.search(query.format(RIGHT)) != vault.search(query.format(WRONG)), query
    assert answers(vault, "茶道 織部") == answers(vault, "茶道 志野")
    assert vault.search("tea", type=RIGHT, agent="scout").notes == [f"no page has the type '{RIGHT}'"]
    assert [hit.path for hit in vault.search("tea", type=RIGHT)] == ["title.md"]


def test_what_is_in_sight_of_a_screened_page_is_still_searched(vault_of):
    vault = vault_of(PAGES)
    assert paths(vault, '"green teas"') == ["link.md"]
    assert paths(vault, '"a friend"') == ["label.md"]
    assert paths(vault, "glazeworm") == ["code.md"]
    assert sorted(paths(vault, "tea -noon -friends")) == ["code.md", "title.md"]


def test_a_guess_that_the_agent_has_planted_tells_no_more(vault_of):
    vault = vault_of(PAGES | {"mine.md": f"{RIGHT} {WRONG}"})
    for query in ("{}", "tea {}", 'tea "{}"', "tea -{}"):
        right, wrong = (
            {
                hit.path: hit.path == "mine.md" or hit
                for hit in vault.search(query.format(word), agent="scout")
            }
            for word in (RIGHT, WRONG)
        )
        assert right == wrong, query


def test_hidden_matches_take_no_page_its_place(vault_of):
    files = {f"day/{number}.md": "Tea [[Oribeyaki]] [[Oribeyaki]]" for number in range(POOL + 5)}
    files |= {f"other/{number}.md": "Moss." for number in range(POOL + 20)}
    vault = vault_of(files | {"private/Oribeyaki.md": "", "mine.md": f"{RIGHT} {WRONG} {'and so on ' * 50}"})
    assert paths(vault, RIGHT) == paths(vault, WRONG) == ["mine.md"]


def test_a_page_is_indexed_again_only_if_it_or_what_it_links_to_changes(vault_of, monkeypatch):
    vault = vault_of({"a.md": "Tea with [[Oribe]] and [[Enshu]].", "Enshu.md": "", "private/Oribe.md": ""})
    indexed = []
    monkeypatch.setattr(corpus, "entry_of", lambda job: indexed.append(job[0].path) or entry_of(job))
    assert paths(vault, '"and enshu"') == ["a.md"]
    indexed.clear()
    write(vault.root, {"b.md": "Moss."})
    assert (paths(vault, '"and enshu"'), indexed) == (["a.md"], ["b.md"])
    write(vault.root, {"Enshu.md": page("", sensitivity="restricted")})
    assert paths(vault, '"and enshu"') == []
    write(vault.root, {"a.md": "Coffee with [[Oribe]]."})
    assert (paths(vault, "coffee"), paths(vault, "tea oribe")) == (["a.md"], [])


@pytest.mark.parametrize("owner_first", [False, True])
def test_scores_do_not_depend_on_what_is_hidden(vault_of, owner_first):
    shared = {"a.md": "Tea and moss with [[Oribe]], says Oribe.", "b.md": "Tea.", "c.md": "Moss and bowls."}
    vault = vault_of(
        shared | {f"other/{number}.md": "Clay." for number in range(5)} | {"private/Oribe.md": ""}
    )
    if owner_first:
        vault.search("tea")
    before = answers(vault, "tea moss oribe")
    hidden = {f"private/{number}.md": "Moss, moss and oribe." for number in range(20)}
    write(
        vault.root, hidden | {"fees.md": page("Tea " * 99, sensitivity="confidential"), "agents/x.md": "Tea"}
    )
    assert before[0]
    assert answers(vault, "tea moss oribe") == before
    write(vault.root, {"a.md": shared["a.md"].replace("[[Oribe]]", "[[Oribe#Oribe tea]]")})
    assert answers(vault, "tea moss oribe")[0] == before[0]


def test_an_open_vault_follows_what_turns_private_and_back(vault_of):
    vault = vault_of({"a.md": "Tea with [[Oribe]].", "Oribe.md": ""})
    for text, found in (("", ["a.md"]), (page("", sensitivity="restricted"), []), ("Shared", ["a.md"])):
        write(vault.root, {"Oribe.md": text})
        assert paths(vault, '"with oribe"') == found


def test_a_link_that_is_saved_during_the_search_is_screened(vault_of, monkeypatch):
    vault = vault_of({"a.md": "Tea with a friend of ours.", "private/Oribe.md": ""})
    rank = finder.keywords.rank

    def saving(*given):
        ranked = rank(*given)
        write(vault.root, {"a.md": "Tea with [[Oribe]] today."})
        return ranked

    monkeypatch.setattr(finder.keywords, "rank", saving)
    assert [hit.snippet for hit in vault.search("tea", agent="scout")] == ["Tea with today."]
