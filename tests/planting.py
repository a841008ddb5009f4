"""A seeded vault whose private pages are full of marker words, and are linked to in every style."""

import json
import random
import re
import string
from typing import NamedTuple

from support import draft, durable, page, repository, write

from vaultkit import Vault
from vaultkit.writer.hubs.updating import update_hubs

MARKER = re.compile(r"zq[a-z]{8}", re.IGNORECASE)
CITED = "[Source: meeting, 2026-02-26]"

# Where a private page lies, and the line that makes it private.
WAYS = (
    ("private", ""),
    ("private/{folder}", "sensitivity: public"),
    ("atlas/concepts", "sensitivity: confidential"),
    ("atlas/people", "Sensitivity: Restricted"),
    ("atlas/concepts/{folder}", "sensitivity: family only"),
    ("domains/{folder}", "sensitivity: [confidential]"),
    ("atlas/concepts", "note: [never closed"),
    ("intake", "sensitivity: confidential"),
)
IN_TEXT = (
    "[[{name}]]",
    "[[{NAME}|a friend]]",
    "[[{stem}|{name}]]",
    "[[{name}|{title}]]",
    "[[{name}|{alias}]]",
    "[[{name}#{heading}]]",
    "[[{name}#{heading}|{heading}]]",
    "[[{name}#^{block}]]",
    "![[{name}]]",
    "[[{alias}]]",
    "[[old/{name}]]",
    "[[private/{gone}]]",
    "[gone](/private/{gone}.md)",
    "![[{picture}.png|300]]",
    "![{picture}](private/{picture}.png)",
    "[a friend]({path})",
    '[{name}](</{path}> "{title}")',
    "[*a friend*]({path}#{heading})",
    "[a friend][{name}]",
    "[{name}][]",
    "[{name}]",
    "`[[{name}]]`",
    "`[a friend]({path})`",
    "%% [[{name}]] %%",
    "<!-- [a friend]({path}) -->",
    '<a href="{path}">{title}</a>',
    "<img src='private/{picture}.png' alt='{picture}'>",
    "[a friend](obsidian://open?vault=notes&file={name})",
)
IN_BLOCKS = (
    "Tea is served by {link} at noon. " + CITED,
    "## Tea with {link}",
    "- [ ] tea with {link}",
    "> [!note] Tea\n> with {link}",
    "Tea has a note.[^1]\n\n[^1]: {link}",
)
IN_PROPERTIES = (
    'related: "[[{name}]]"',
    "related: [[{name}]]",
    'related: ["[[{name}#{heading}]]", "[[wabi]]"]',
    "related:\n  - '[[{name}|a: friend]]'",
    "related: >\n  tea with\n  [[{name}]]",
    'related: {{by: "[him]({path})"}}',
    "related: tea # [[{name}]]",
    'title: "Tea with [[{name}]]"',
    'source: "[[{name}]]"',
    "superseded_by: {name}",
    "cover: private/{picture}.png",
)


class Secret(NamedTuple):
    """One private page. Each field but the path is a marker."""

    path: str
    name: str
    folder: str
    title: str
    alias: str
    tag: str
    heading: str
    block: str
    value: str
    word: str
    picture: str
    gone: str

    def fill(self, style, **more):
        return style.format(**self._asdict(), NAME=self.name.upper(), stem=self.path[:-3], **more)


class Planted(NamedTuple):
    root: object
    secrets: list
    shared: list  # the paths of the pages that link to them


def marker(chance):
    return "zq" + "".join(chance.choices(string.ascii_lowercase, k=8))


def markers(text):
    return {found.lower() for found in MARKER.findall(text)}


def near_miss(marker):
    """A slip of the hand that is no marker itself."""
    return marker[:-1]


def plant(root, seed):
    """The last three pages turn private only after hubs, back-links and the review page have named them."""
    chance = random.Random(seed)
    ways = [*WAYS, ("atlas/concepts", ""), ("atlas/people/{folder}", ""), ("intake", "")]
    secrets = [_secret(chance, place) for place, _ in ways]
    files = {
        "vault.yaml": "format: 1\n",
        ".gitignore": "private/\n",
        "atlas/concepts/wabi.md": durable(f"# Wabi\n\nTea in a plain bowl. {CITED}\n"),
    }
    for secret, (_, line) in zip(secrets, ways, strict=True):
        files[secret.path] = _as_saved(chance, _private_page(secret, line))
        files[f"private/{secret.picture}.png"] = b"\x89PNG"
    shared = dict(_linking(chance, secrets))
    repository(root, files | shared)
    with Vault.open(root) as vault:
        vault.fix()
        with vault._manager.begin("hubs", strict=False) as changeset:
            update_hubs(changeset)
        vault.intake.triage()
    for secret in secrets[len(WAYS) :]:
        data = (root / secret.path).read_bytes()
        write(root, {secret.path: data.replace(b"status:", b"sensitivity: restricted\nstatus:", 1)})
    first = secrets[2]
    copy = first.path.replace(".md", ".sync-conflict-20260226-101500-ABCDEFG.md")
    write(root, {copy: _private_page(first, ""), "agents/other.md": f"Tea is {first.word}.\n"})
    return Planted(root, secrets, list(shared))


def _secret(chance, place):
    words = [marker(chance) for _ in Secret._fields[1:]]
    return Secret(f"{place.format(folder=words[1])}/{words[0]}.md", *words)


def _private_page(secret, line):
    return secret.fill(
        "---\ntype: concept\ndescription: Tea and {value}\nstatus: {status}\naliases: [{alias}]\n"
        "tags: [tea, {tag}]\n{value}: {value}\nemail: kept@example.org\n{line}\n---\n# {title}\n\n"
        "Tea is {word} with [[wabi]] and [[mine]]. {cited} ^{block}\n\n## {heading}\n\n- [ ] {word}\n",
        line=line,
        cited=CITED,
        status="draft" if secret.path.startswith("intake") else "final",
    )


def _linking(chance, secrets):
    """Every style is used at least once, each in a page of its own, so that no link covers for another."""
    # Nobody can know the aliases of a page whose properties are broken.
    readable = [one for one, (_, line) in zip(secrets, WAYS, strict=False) if "never closed" not in line]
    for number, style in enumerate(IN_TEXT):
        secret = chance.choice(readable if "alias" in style else secrets)
        body = chance.choice(IN_BLOCKS).format(link=secret.fill(style))
        if style.endswith(("[{name}]", "[]")) and not style.startswith("[["):
            body += secret.fill("\n\n[{name}]: {path}")
        yield f"atlas/concepts/text-{number}.md", _as_saved(chance, durable(f"{body}\n", description=None))
    for number, style in enumerate(IN_PROPERTIES):
        text = durable(f"Tea. {CITED}\n").replace("status:", chance.choice(secrets).fill(f"{style}\nstatus:"))
        yield f"atlas/concepts/property-{number}.md", _as_saved(chance, text)
    every = " ".join(secret.fill("[[{name}]]") for secret in secrets)
    late = secrets[len(WAYS)]
    yield "atlas/concepts/all.md", durable(f"Tea with {every}. {CITED}\n\n```\n{every}\n```\n")
    yield "atlas/people/quoted.md", durable(f"Tea. {CITED}\n", description=late.fill("Tea by [[{name}]]"))
    yield "atlas/people/html.md", durable(late.fill('Tea by <a href="{path}">{title}</a>.'), description=None)
    yield "notes/table.md", late.fill("| Tea |\n|---|\n| [[{name}\\|a friend]] |\n")
    yield "intake/mine.md", draft("Mine", f"Tea {every} {late.fill('[[private/{gone}]]')}", agent="scout")
    yield "intake/kept.md", draft("Kept", agent="scout", sensitivity="confidential")
    yield "agents/scout.md", page(f"Tea with {every}\n", status=late.fill('"on [[{name}]]"'))
    cards = [
        {"type": "file", "file": late.path, "subpath": f"#{late.heading}"},
        {"type": "text", "text": f"Tea\n{every}"},
    ]
    yield "notes/board.canvas", json.dumps({"nodes": cards, "edges": [{"label": every}]})


def _as_saved(chance, text):
    return chance.choice(["", "\ufeff"]) + text.replace("\n", chance.choice(["\n", "\r\n"]))
