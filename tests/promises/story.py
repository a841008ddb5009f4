"""A day's work by real commands, which leaves every kind of state behind."""

import json
import subprocess
import sys
from unittest import mock

from services import anthropic, onyx, perplexity, x
from support import draft, durable, git, page, write

from vaultkit import Vault

PENDING, DISAGREEMENTS = "_review/pending.md", "_review/disagreements.md"
TOKEN = "vaultkit_not-a-real-token"
CITED = "[Source: meeting, 2026-02-26]"
SOURCES = [{"label": "meeting", "date": "2026-02-26"}]

SETTINGS = """\
format: 1
hook: warn
naming: slug
trusted_agents: [manual, curator]
folders: {journal: days}
types: {concept: concepts, person: people, organization: organizations, reference: references}
schemas:
  durable: {required: [type, description, status], values: {language: [en, ja]}}
rules: {file-name: "off"}
folder_rules:
  days: {broken-link: error}
health: {verified_days: 30}
half_lives: {concept: 100}
"""
CONFIG = f"""\
format: 1
vaults:
  ~/notes:
    agents:
      scout:
        write: [atlas/people]
        propose: [atlas]
        private: false
        outbox: ~/outbox
        actions: {{import: deny}}
        handles: ["email:scout@example.org"]
    allow_hosts: [wiki.example]
    budget: {{day: 1.00, entity: 0.50, resolvers: {{perplexity_query: 0.25}}, timezone: UTC}}
    evidence: {{model: none}}
    export:
      properties: [type, description, status]
      out: ~/shared
      onyx: {{url: "http://onyx.example", connector: 7, prefix: tea, key: {onyx.KEY}}}
    models: {{provider: anthropic}}
    notices: {{urls: ["json://notices.example"]}}
    schedule:
      timezone: UTC
      jobs:
        check: {{cron: "30 3 * * *", retries: 0, when_quiet: skip}}
        fix: {{every: 6h}}
    services:
      anthropic: {{url: "http://anthropic.example", keys: [{anthropic.KEY}]}}
      perplexity: {{url: "http://perplexity.example/v1", keys: [{perplexity.KEY}]}}
      x: {{url: "http://x.example/2", keys: [{x.TOKEN}], prices: {{post: 0.005}}}}
      glossary: {{keys: [first-key, second-key]}}
  ~/studio:
    evidence: {{model: none}}
  ~/project/docs:
    schedule:
      timezone: UTC
      jobs:
        fix: {{every: 1d}}
"""
GLOSSARY = """\
format: 1
id: glossary
description: What a word of the tea room means
cost: free
url: http://glossary.example
key: GLOSSARY_KEY
request:
  path: /terms/$term
  headers: {X-Api-Key: $GLOSSARY_KEY}
reply:
  value: /text
input_schema:
  properties:
    term: {type: string}
  required: [term]
output_schema: {type: string}
examples:
  - {term: wabi}
"""
PAGES = {
    "vault.yaml": SETTINGS,
    "atlas/concepts/wabi.md": durable(f"# Wabi\n\nIt is found in raku ware and in the tea garden. {CITED}\n"),
    "atlas/concepts/raku.md": durable(f"# Raku ware\n\nBowls shaped by hand. {CITED}\n"),
    "atlas/concepts/tea-garden.md": durable(f"# Tea garden\n\nA path to the room. {CITED}\n"),
    "atlas/concepts/roji.md": durable("# Roji\n"),
    "atlas/concepts/chashitsu.md": durable("# Chashitsu\n\n- [[tea-garden]]\n"),
    "atlas/concepts/chasen.md": durable("# Chasen\n"),
    "atlas/people/rikyu.md": durable("# Sen no Rikyu\n", type="person", description="A tea master"),
    "atlas/people/oribe.md": durable("# Oribe\n", type="person", description="A warrior"),
    "atlas/people/chojiro.md": durable("# Chojiro\n", type="person", description="A maker of tiles"),
    "atlas/people/potter.md": durable(
        "# Potter\n\nShe tweeted that the studio would fire 1,200 bowls next spring.\n",
        type="person",
        x_handle="potter",
    ),
    "books/茶の本.md": "\ufeff# 茶の本\r\n\r\nOn [[wabi]].\r\n",
    "private/diary.md": "---\nmood: calm\n---\nNobody else reads this.\n",
}
STUDIO = {
    "vault.yaml": "format: 1\nrelations:\n  tutors: [gives lessons to]\n",
    "People/Mina Sato.md": page("She gives lessons to [[Ken Ito]].\n", categories="People"),
    "People/Ken Ito.md": page("Ken Ito was born in 1970.\n", categories="People"),
    "People/Ken Abe.md": page("Ken Abe was born in 1981.\n", categories="People"),
    "People/Aya Mori.md": page("A glazer.\n", categories="People"),
    "People/Aya Kato.md": page("A weaver.\n", categories="People"),
    "Firing.md": "- [ ] Stack the shelves\n",
    "private/costs.md": "Mine.\n",
}
MEETING = page(
    "# Kiln meeting\n\nMina Sato moved to Seto in May.\n\n"
    "Ken joined Mino Kilns in April.\n\nAya founded Seto Glazes in March.\n",
    date="2026-05-28",
)
# Dies once the files and the index are in place, and the branch is not.
CRASH = """
import contextlib, os, sys
from vaultkit import Vault
from vaultkit.git import commit
commit.guarded = contextlib.nullcontext  # as in a power cut, which leaves no process to recover
replace = os.replace
os.replace = lambda old, new: os._exit(9) if os.path.basename(new) == "main" else replace(old, new)
change = {"op": "set_frontmatter_field", "page": "raku", "key": "lost", "value": 1}
Vault.open(sys.argv[1]).writer.apply({"ops": [change]})
"""


def evidence(summary):
    entry = {"page": "raku", "date": "2026-02-26", "summary": summary, "sources": SOURCES}
    return {"ops": [{"op": "append_timeline", **entry}]}


def submit(world, request):
    with Vault.open(world.root) as vault:
        return vault.requests.submit("scout", "apply", request)


def one_round_only():
    """Presses Ctrl-C when a watcher has done its first round, and would send its notices."""
    return mock.patch("vaultkit.schedule.notices.Notices.flush", side_effect=KeyboardInterrupt)


def watch_once(world):
    with one_round_only():
        return world.attempt("triage --watch --settle 0")


def live(world):
    write(
        world.home,
        {"config/vaultkit/config.yaml": CONFIG, "config/vaultkit/resolvers/glossary.yaml": GLOSSARY},
    )
    for chapter in (_below_the_root, _writing, _outside, _reviewing, _sharing, _scheduling, _studio):
        chapter(world)
    assert subprocess.run([sys.executable, "-c", CRASH, world.root]).returncode == 9


def _below_the_root(world):
    project = write(
        world.home / "project",
        {f"docs/atlas/{name}.md": durable(f"# {name}\n") for name in ("kilns", "clay")},
    )
    git(project, "init", "-q", "-b", "main")
    git(project, "add", "-A")
    git(project, "commit", "-q", "-m", "Start")
    docs = write(project / "docs", {"private/plan.md": "Mine.\n"})
    world.vault("export --out ~/theirs", docs)
    world.vault("set plan rank 1", docs)
    world.vault("schedule pause fix", docs)


def _start(world, pages):
    """Write some pages, and commit those that are not private."""
    git(write(world.root, pages), "init", "-q", "-b", "main")
    git(world.root, "add", "--", *(path for path in pages if not path.startswith("private/")))
    git(world.root, "commit", "-q", "-m", "Start")


def _writing(world):
    _start(world, PAGES)
    world.vault("init ~/notes")
    world.vault("adopt books --type reference")
    world.vault("mv raku atlas/concepts/raku-ware.md")
    world.vault("mv raku-ware atlas/concepts/raku.md")
    world.vault("check --fix")
    world.vault("set diary mood stormy")
    world.write("atlas/concepts/roji.md", durable("# Roji\n\n## Typed by hand\n"))
    world.vault("set roji language fr --no-strict")
    world.vault("graduate chanoyu chasen")
    world.vault("observe 'Nothing covers kettles.' --category gap --agent scout")
    world.vault("agent scout --save --text 'Reading about kilns.'")
    write(
        world.root,
        {"days/2026-05-31.md": "Saw [[nowhere]].\n\n[[never]] <!-- vault:ignore broken-link -->\n"},
    )
    git(world.root, "add", "days")
    git(world.root, "commit", "-q", "-m", "A day with an error")


def _outside(world):
    world.vault("import ~/theirs")
    world.vault("discard kilns")
    world.vault("enrich rikyu")
    world.vault("enrich oribe")
    world.vault("undo")
    with mock.patch.dict(world.services, perplexity=lambda _: (400, {})):
        world.attempt("enrich chojiro")
    world.x.tweet("potter", "Our studio will fire 1200 bowls next spring")
    world.vault("integrity --review")
    throttled = 429, {}, {"Retry-After": 86400}
    answer = world.services["glossary"]
    world.services["glossary"] = lambda one: (
        throttled if one.headers["X-Api-Key"] == "first-key" else answer(one)
    )
    world.vault("""resolvers run glossary '{"term": "wabi"}'""")


def _reviewing(world):
    drafts = {name: draft(name.title(), agent="stranger") for name in ("kettle", "scoop")}
    write(
        world.root, {f"intake/{name}.md": text for name, text in (drafts | {"sabi": draft("Sabi")}).items()}
    )
    world.vault("triage")
    world.write("intake/sabi.md", draft("Sabi"))  # from a device that had not heard of the promotion
    world.vault("sync merge")
    world.tick(PENDING, "Discard", below="scoop")
    write(world.home, {"stale-pending.md": world.read(PENDING)})
    world.vault("triage")
    world.vault(f"undo {git(world.root, 'log', '-1', '--format=%H', '--grep=^Vault-Tick:')}")
    world.vault("reweave --all --review --limit 2")
    world.tick("_review/reweave.md", "Dismiss", below="[[raku")
    for summary, label in (("It was swept.", "Approve"), ("It was paved.", "Reject")):
        submit(world, evidence(summary))
        world.tick(PENDING, label)
        world.vault("triage")
    submit(world, evidence("It was watered."))
    world.vault("status --note")


def _sharing(world):
    world.vault("export --out ~/shared")
    world.vault("export --onyx")
    write(world.home, {"onyx.json": json.dumps(world.onyx.held(7), indent=1)})
    with mock.patch("secrets.token_urlsafe", return_value=TOKEN.removeprefix("vaultkit_")):
        world.vault("token scout")


def _scheduling(world):
    world.vault("watch --install")
    watch_once(world)
    world.vault("schedule run fix")
    world.vault("schedule pause fix")
    world.services["notices"] = lambda _: (500, {})
    world.attempt("schedule run check")


def _studio(world):
    """What 0.2.0 added, in a vault of its own."""
    world = world.at("studio")
    _start(world, STUDIO)
    world.vault("init ~/studio")
    world.vault("adopt --where 'categories = People' --type person")
    world.vault("grant scout People")
    world.vault("claim Firing --task shelves --agent scout --run nightly --minutes 600")
    world.vault("set costs rank 1")
    world.vault("set Firing cone 9")
    world.vault("undo")
    world.vault("triage")

    world.write("Visit.md", "[[Ken Ito]] was born in 1975.\n\n[[Ken Abe]] was born in 1984.\n")
    world.vault("triage")
    world.tick(DISAGREEMENTS, "Dismiss", below="1970")
    world.vault("triage")

    world.write("Kiln meeting.md", MEETING)
    world.vault("absorb 'Kiln meeting' --apply")
    world.tick(PENDING, "[[Aya Mori")
    world.vault("triage")
    write(world.home, {"cursor.txt": world.vault("changes")["cursor"]})
