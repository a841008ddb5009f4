import json
import random
import shlex
from itertools import combinations

import pytest
from support import draft, durable, every_bit, files_in, git, page, write
from support import vault as run

from vaultkit import RefusedError, VaultError
from vaultkit.checks.clusters import clusters
from vaultkit.checks.runner import check
from vaultkit.features.check.staged import staged_findings
from vaultkit.writer.hubs.updating import update_hubs

STRUCTURE = "domains/tea/_STRUCTURE.md"
DECLARED = page("", types="[Utensil]", required_utensil="[maker]", allowed_era="[Edo, Momoyama]")
BOWL = "domains/tea/utensils/bowl.md"
WABI = "atlas/concepts/wabi.md"


def topic(name, size, chance=1.0, **properties):
    dice, links = random.Random(size), {number: [] for number in range(size)}
    for a, b in combinations(range(size), 2):
        if a + 1 == b or dice.random() < chance:
            links[a].append(f"- [[{name}-{b}]]\n")
    return {f"atlas/concepts/{name}-{n}.md": durable("".join(to), **properties) for n, to in links.items()}


def flaws(vault):
    view = vault._manager.view()
    return [(one.path, one.message) for one in check(view, view.pages()) if one.rule == "schema"]


def hook_refuses(vault, files):
    write(vault.root, files)
    git(vault.root, "add", "-A")
    return any(finding.severity == "error" for finding in staged_findings(vault._manager.storage))


def test_clusters_ignore_generated_links(vault_of):
    bridge = durable("<!-- vault:backlinks -->\n- [[tea-1]]\n<!-- /vault:backlinks -->\n")
    view = vault_of(topic("tea", 4) | topic("zen", 5) | {WABI: bridge})._manager.view()
    assert clusters(view, view.pages()) == [sorted(topic("zen", 5)), sorted(topic("tea", 4)), [WABI]]


def test_a_proposal_has_its_evidence_and_its_command_works(vault_of):
    files = topic("tea", 16, tags="[chanoyu]") | topic("zen", 8)
    files["atlas/concepts/zen-7.md"] += "- [[tea-3]]\n"
    files[WABI] = durable("- [[tea-1]]\n", sensitivity="confidential")
    vault = vault_of(files)
    (found,) = json.loads(run(vault.root, "graduate", "--json").stdout)["proposals"]
    assert found["pages"] == sorted(topic("tea", 16))
    assert (found["name"], found["tags"]) == ("chanoyu", {"chanoyu": 16})
    assert (found["links_inside"], found["links_outside"]) == (120, 1)
    assert run(vault.root, *shlex.split(found["command"])[1:]).returncode == 0
    assert len(list((vault.root / "domains/chanoyu/concepts").iterdir())) == 16
    assert vault.domains.proposals() == []


@pytest.mark.parametrize(("size", "chance"), [(15, 0.2), (20, 0.1), (40, 0.3)])
def test_a_topic_that_is_the_whole_atlas_is_proposed_whole(vault_of, size, chance):
    assert [one.size for one in vault_of(topic("tea", size, chance)).domains.proposals()] == [size]


def test_graduation_is_one_commit_that_keeps_old_errors_and_is_undone_whole(vault_of):
    vault = vault_of(
        {
            WABI: durable(
                "It is an old claim that nobody has a source for. See [[nowhere]].\n", status="odd"
            ),
            "atlas/people/monks/rikyu.md": durable(type="Person"),
            "atlas/concepts/stays.md": durable(),
            "atlas/odd/bare.md": "No properties",
            ".raw/atlas/concepts/wabi/web.json": "{}",
            "note.md": "[[atlas/concepts/wabi]]",
        }
    )
    with vault._manager.begin("doctor") as changeset:
        update_hubs(changeset)
    before = files_in(vault.root)
    vault.domains.graduate("tea", ["wabi", "rikyu", "bare", WABI])
    after = files_in(vault.root)
    assert git(vault.root, "rev-list", "--count", "HEAD") == "3\n"
    assert after["domains/tea/concepts/wabi.md"] == before[WABI]
    assert {STRUCTURE, "domains/tea/people/monks/rikyu.md", "domains/tea/odd/bare.md"} < after.keys()
    assert ".raw/domains/tea/concepts/wabi/web.json" in after
    assert after["note.md"] == b"[[domains/tea/concepts/wabi|atlas/concepts/wabi]]"
    assert b"wabi" in after["domains/tea/concepts/_index.md"]
    assert b"wabi" not in after["atlas/concepts/_index.md"]
    assert STRUCTURE not in dict(flaws(vault))
    vault.undo()
    assert files_in(vault.root) == before


def test_a_page_must_fit_the_domain_that_it_joins(vault_of):
    vault = vault_of({STRUCTURE: page("Mine", required="era"), WABI: durable()})
    before = every_bit(vault.root)
    with pytest.raises(RefusedError, match="'era' is missing"):
        vault.domains.graduate("tea", ["wabi"])
    assert every_bit(vault.root) == before
    assert vault.domains.graduate("Tea", ["wabi"], strict=False).changed == (
        WABI,
        "domains/tea/concepts/wabi.md",
    )


@pytest.mark.parametrize(
    ("name", "pages", "why"),
    [
        ("../out", [WABI], "cannot be a domain's name"),
        ("what?", [WABI], "cannot be a domain's name"),
        ("tea", [], "no page"),
        ("tea", ["nothing"], "nothing is named"),
        ("tea", ["sabi"], "promote"),
        ("tea", [WABI, "atlas/Wabi.md"], "would both become"),
    ],
)
def test_bad_requests_change_nothing(vault_of, name, pages, why):
    vault = vault_of({WABI: durable(), "atlas/Wabi.md": durable(), "intake/sabi.md": draft("Sabi")})
    before = every_bit(vault.root)
    with pytest.raises(VaultError, match=why):
        vault.domains.graduate(name, pages)
    assert every_bit(vault.root) == before


def test_the_schema_holds_behind_all_three_doors(vault_of):
    vault = vault_of({STRUCTURE: DECLARED, BOWL: durable(type="utensil", maker="Raku", era='["[[edo]]"]')})
    assert flaws(vault) == []
    with pytest.raises(RefusedError, match="era cannot be 'Meiji'"), vault.writer.transaction() as tx:
        tx.set_frontmatter_field("bowl", "era", ["Edo", "Meiji"])
    assert hook_refuses(vault, {BOWL: durable(type="utensil")})
    write(vault.root, {WABI: durable(type="utensil", era="Meiji")})
    assert flaws(vault) == [(WABI, "type cannot be 'utensil'"), (BOWL, "the property 'maker' is missing")]


def test_tightening_or_renaming_a_domain_introduces_nothing(vault_of):
    vault = vault_of({STRUCTURE: page("", types="[utensil]"), BOWL: durable(type="utensil")})
    with vault.writer.transaction() as tx:
        tx.set_frontmatter_field(STRUCTURE, "required", ["era"])
        tx.set_frontmatter_field("bowl", "tags", ["clay"])
    with vault.writer.transaction() as tx:
        tx.move("domains/tea", "domains/chanoyu")
    files = {STRUCTURE: page("", required="[era, kiln]"), BOWL: durable(type="utensil", tags="[glaze]")}
    assert not hook_refuses(vault, {path.replace("tea", "chanoyu"): text for path, text in files.items()})
    told = [message for _, message in flaws(vault)]
    assert told == ["the properties 'era' and 'kiln' are missing", "type cannot be 'utensil'"]


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"types": "{utensil: [maker]}"}, "types is not a plain list"),
        ({"types": "[utensil, ../up]"}, "can't be a folder's name"),
        ({"types": "[utensil, meeting]"}, "temporal"),
        ({"types": "utensil", "required_utensl": "[maker]"}, "neither `types` nor the vault"),
        ({"types": "utensil", "allowed": "[a]"}, "names no property"),
        ({"types": "utensil"} | {f"allowed_{n}": "[a]" for n in range(100)}, "at most"),
    ],
)
def test_a_malformed_structure_gets_the_one_finding(vault_of, declared, message):
    ((path, said),) = flaws(vault_of({STRUCTURE: page("", **declared), BOWL: durable(type="utensil")}))
    assert path == STRUCTURE
    assert message in said


def test_a_structure_counts_as_people_type_it(vault_of):
    typed = "\ufeff---\r\nTypes: Tea Bowl, scoop,\r\nRequired tea bowl:\r\n  - Maker\r\n  -\r\n---\r\n"
    vault = vault_of({"domains/tea/_structure.md": typed, BOWL: durable(type="tea-bowl")})
    assert flaws(vault) == [(BOWL, "the property 'Maker' is missing")]


def test_new_pages_of_a_domains_own_type_go_there(vault_of):
    scoop = draft("Scoop", type="utensil", maker="Rikyu")
    vault = vault_of(
        {STRUCTURE: DECLARED, BOWL: durable(type="utensil", maker="Raku"), "intake/scoop.md": scoop}
    )
    assert flaws(vault) == []
    (held,) = vault.intake.triage().held
    assert held.gates == ("promotable-type",)
    assert "domains/tea/utensils/scoop.md" in vault.intake.promote("scoop").changed
    with vault.writer.transaction() as tx:
        whisk = tx.create_entity(type="utensil", title="Whisk", description="Of bamboo")
        tx.set_frontmatter_field(whisk, "maker", "Tanimura")
    assert whisk == "domains/tea/utensils/whisk.md"
    write(vault.root, {"domains/kitchen/_STRUCTURE.md": DECLARED})
    with pytest.raises(RefusedError, match="both have the type"), vault.writer.transaction() as tx:
        tx.create_entity(type="utensil", title="Ladle", description="For water")


def test_a_page_from_an_adopted_folder_takes_along_what_the_folder_supplied(vault_of):
    pages = {"Games/Go.md": page("", type="board game"), "Games/Ur.md": page("", status="archived")}
    vault = vault_of({"vault.yaml": "adopted:\n  Games: {type: reference}\n", **pages})
    vault.domains.graduate("games", pages)
    go, ur = (files_in(vault.root)[f"domains/games/references/{name}.md"].decode() for name in ("Go", "Ur"))
    assert go == page("", type="reference", description="Go", original_type="board game", status="final")
    assert ur == page("", status="archived", description="Ur", type="reference")
