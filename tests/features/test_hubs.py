import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import durable, files_in, git, write

from vaultkit.markdown.names import why_not_portable
from vaultkit.markdown.paths import fold, hub_path, is_index
from vaultkit.writer.hubs.parts import MAX_LINKS, HubPart, split
from vaultkit.writer.hubs.updating import update_hubs

CONCEPTS = "atlas/concepts"
HUB = f"{CONCEPTS}/_index.md"


def updated(vault):
    with vault._manager.begin("doctor") as changeset:
        update_hubs(changeset)
    return changeset.result


def hubs(vault):
    """Each hub's text, without the checksums of its lines."""
    files = {path: data.decode() for path, data in files_in(vault.root).items() if is_index(path)}
    return {path: re.sub(r"<!-- written .*\n", "", text) for path, text in files.items()}


def many(count, **properties):
    return {f"{CONCEPTS}/{'aqz'[n % 3]}-{n}.md": durable(**properties) for n in range(count)}


def flat(part):
    found = {part.name: [item.name if isinstance(item, HubPart) else item for item in part.items]}
    for item in part.items:
        if isinstance(item, HubPart):
            found |= flat(item)
    return found


def assert_sound(names):
    parts = flat(split(names))
    assert max(map(len, parts.values())) <= MAX_LINKS
    assert sorted(one for items in parts.values() for one in items if one not in parts) == sorted(names)
    assert not any(why_not_portable(hub_path("atlas", name)) for name in parts)
    assert len(set(map(fold, parts))) == len(parts)


@pytest.mark.parametrize(
    "names",
    [
        [f"meeting notes {n}.md" for n in range(2000)],
        [f"{'long ' * 45}{n}.md" for n in range(2000)],
        [f"{chr(0x4E00 + 7 * n)}.md" for n in range(2000)],
        [f"{'!' * n}.md" for n in range(1, 100)],
        [f"folder {n}/" for n in range(100)] + ["folder 1.md"],
    ],
)
def test_every_name_is_listed_once_within_the_limit(names):
    assert_sound(names)


@given(st.sets(st.text(min_size=1, max_size=4), min_size=41, max_size=70))
def test_any_script_gives_portable_parts(stems):
    assert_sound([f"{stem}.md" for stem in stems])


def test_an_arrival_renames_no_part_and_mostly_changes_one():
    chance = random.Random(1)
    names = [f"meeting {n}.md" for n in range(60)]
    names += dict.fromkeys("".join(chance.choices("abmsz茶道é", k=5)) + ".md" for _ in range(300))
    parts, changed = {}, []
    for count in range(1, len(names)):
        before, parts = parts, flat(split(names[:count]))
        assert before.keys() <= parts.keys()
        changed.append(sum(parts[name] != items for name, items in before.items()))
    assert max(changed) == 1


def test_hubs_list_pages_and_folders_and_a_second_run_changes_nothing(vault_of):
    vault = vault_of(
        {
            f"{CONCEPTS}/wabi.md": durable("# Wabi\n", description='"Plain, as [[old|taught]] <b>"'),
            f"{CONCEPTS}/old.md": durable(status="archived", description="Gone by"),
            "journal/note.md": "Not durable",
        }
    )
    assert updated(vault).findings == ()
    assert hubs(vault) == {
        "atlas/_index.md": "<!-- vault:hub -->\n## atlas\n\n"
        "- [[atlas/concepts/_index|concepts/]]\n<!-- /vault:hub -->\n",
        HUB: "<!-- vault:hub -->\n## concepts\n\n- [[old]] (archived): Gone by\n"
        "- [[wabi|Wabi]]: Plain, as taught &lt;b>\n<!-- /vault:hub -->\n",
    }
    assert updated(vault).changed == ()
    assert [hit.path for hit in vault.search("concepts index", mode="keyword") if is_index(hit.path)] == []


def test_a_persons_text_is_kept_to_the_byte(vault_of):
    own = "\ufeff# Mine\r\n\r\nStart with the teapots.\r\n"
    vault = vault_of({f"{CONCEPTS}/_Index.md": own, f"{CONCEPTS}/wabi.md": durable()})
    updated(vault)
    assert hubs(vault)[f"{CONCEPTS}/_Index.md"].startswith(f"{own}\r\n<!-- vault:hub -->\r\n")
    assert [hit.path for hit in vault.search("teapots", mode="keyword")] == [f"{CONCEPTS}/_Index.md"]
    (vault.root / CONCEPTS / "wabi.md").unlink()
    updated(vault)
    assert hubs(vault) == {f"{CONCEPTS}/_Index.md": own}


def test_spare_parts_go_unless_a_person_wrote_in_one_or_links_to_it(vault_of):
    vault = vault_of(many(42))
    updated(vault)
    written, linked = (hub_path(CONCEPTS, part) for part in ("(a-e)", "(p-t)"))
    write(vault.root, {written: hubs(vault)[written] + "Mine.\n", "note.md": "[[_index--(p-t)]]"})
    for name in ("a-0", "a-3"):
        (vault.root / CONCEPTS / f"{name}.md").unlink()
    assert updated(vault).findings == ()
    assert hubs(vault).keys() == {"atlas/_index.md", HUB, written, linked}
    assert hubs(vault)[written] == "Mine.\n"
    assert updated(vault).changed == ()


def test_private_pages_leave_no_trace(vault_of):
    secret = {f"{CONCEPTS}/merger-{n}.md": durable(sensitivity="confidential") for n in range(50)}
    vault = vault_of(
        secret
        | {
            "atlas/merger/plan.md": durable(sensitivity="restricted"),
            f"{CONCEPTS}/a.md": durable(description='"About [[merger-1]]"'),
            f"{CONCEPTS}/b.md": durable("# On [[merger-2]]\n\nIt follows [[merger-2]].", description=None),
        }
    )
    updated(vault)
    assert hubs(vault).keys() == {"atlas/_index.md", HUB}
    assert "merger" not in str(hubs(vault))


@pytest.mark.parametrize(
    "leave",
    [
        lambda tx: tx.set_frontmatter_field("wabi", "sensitivity", "confidential"),
        lambda tx: tx.move("wabi", "private/wabi.md"),
        lambda tx: tx.delete("wabi"),
    ],
)
def test_a_page_leaves_its_hub_in_the_commit_that_hides_it(vault_of, leave):
    vault = vault_of({f"{CONCEPTS}/wabi.md": durable(), f"{CONCEPTS}/sabi.md": durable()})
    updated(vault)
    with vault.writer.transaction() as tx:
        leave(tx)
    assert "wabi" not in hubs(vault)[HUB]
    assert updated(vault).changed == ()


def test_a_new_hub_captures_no_link(vault_of):
    vault = vault_of({"my/own/notes/_index.md": "Mine", "a.md": "[[_index]]", "atlas/wabi.md": durable()})
    updated(vault)
    assert (vault.root / "a.md").read_text() == "[[my/own/notes/_index]]"


def test_nested_repositories_are_neither_written_nor_led_astray(vault_of):
    vault = vault_of({"my/own/notes/_index.md": "Mine", "atlas/wabi.md": durable()})
    write(vault.root, {"atlas/clone/a.md": durable("[[_index]]")})
    git(vault.root / "atlas/clone", "init", "-q")
    assert updated(vault).changed == ()


def test_what_cannot_be_linked_or_read_is_safe(vault_of):
    broken = "---\n[: x\n---\nMine"
    files = {"atlas/C# [1].md": durable(), "atlas/a#b/c.md": durable(), "atlas/$5.md": durable()}
    vault = vault_of(files | {"atlas/x/_index.md": broken, "atlas/x/y.md": durable()})
    assert updated(vault).findings == ()
    assert hubs(vault).keys() == {"atlas/_index.md", "atlas/x/_index.md"}
    assert hubs(vault)["atlas/x/_index.md"] == broken
    assert "- C# &#91;1&#93;: Something" in hubs(vault)["atlas/_index.md"]
    assert updated(vault).changed == ()


@pytest.mark.parametrize("asked", [False, True])
def test_an_adopted_folder_gets_hubs_with_its_backlinks(vault_of, asked):
    settings = f"format: 1\nadopted:\n  Notes: {{type: concept, backlinks: {asked}}}\n"
    vault = vault_of({"vault.yaml": settings, "Notes/a.md": "One thing."})
    assert updated(vault).changed == (("Notes/_index.md",) if asked else ())


def test_an_archived_page_is_marked_in_an_adopted_folder(vault_of):
    settings = "adopted:\n  Notes: {type: concept, backlinks: true}\n"
    vault = vault_of({"vault.yaml": settings, "Notes/a.md": "---\nstatus: archived\n---\n"})
    updated(vault)
    assert "- [[a]] (archived)\n" in (vault.root / "Notes/_index.md").read_text()
