"""`vault integrity`, with local servers for X, the Wayback Machine and every site."""

import json
import subprocess
import threading
import time
from types import SimpleNamespace

import pytest
from services.wayback import Wayback
from services.x import TOKEN, X
from serving import in_turn
from support import VAULT, configure, durable, every_bit, git, until, write
from support import vault as command
from tweet_corpus import evaluate

from vaultkit import Vault
from vaultkit.disk.progress import listening
from vaultkit.features.integrity.reviewing import RepairReview
from vaultkit.schedule.tasks import TaskInput
from vaultkit.watch.tasks import integrity

PAGE, REVIEW = "atlas/people/potter.md", "_review/integrity.md"
SAID = "Our studio will fire 1200 bowls next spring"
SURE = "She tweeted that the studio would fire 1,200 bowls next spring."
LOOSE = "She tweeted that the studio would bake 1,200 bowls next spring."


def person(body, handle="potter", **properties):
    return durable(body, type="person", x_handle=handle, **properties)


def cited(url, date="2024-03-05"):
    return f"[Source: [X/@{url.split('/')[3]}, {date}]({url})]"


def archived(copy):
    return f"[(archived 2020-01-02)]({copy})"


@pytest.fixture
def world(vault_of, serve, monkeypatch):
    """The site answers a path such as /404/a with that status."""
    world = SimpleNamespace(x=X(), wayback=Wayback())
    world.api, world.archive = serve(world.x), serve(world.wayback)
    world.site = serve(lambda request: (int(request.path.split("/")[1]), b""))
    world.hosts = [world.site.host]
    monkeypatch.setattr("vaultkit.features.integrity.urls.PAUSE_SECONDS", 0)

    def set_budget(**budget):
        services = {
            "x": {"url": f"{world.api.url}/2", "keys": [TOKEN]},
            "wayback": {"url": world.archive.url},
        }
        configure(world.root, services=services, budget=budget, allow_hosts=world.hosts)

    def start(files):
        world.vault = vault_of(files)
        world.root = world.vault.root
        set_budget(day=5)
        for name in ("x_handle_to_tweet", "wayback_snapshot"):
            monkeypatch.setattr(world.vault.resolvers.get(name), "interval_seconds", 0)
        return world.vault.integrity

    def tick(label, path=REVIEW):
        write(world.root, {path: world.text(REVIEW).replace(f"[ ] {label}", f"[x] {label}", 1)})

    world.start, world.set_budget, world.tick = start, set_budget, tick
    world.text = lambda path=PAGE: (world.root / path).read_bytes().decode()
    world.carry_out = lambda: RepairReview(world.vault._manager, world.vault._manager.view()).run()
    return world


def statuses(outcome):
    return [problem.status for problem in outcome.problems]


def test_a_sure_tweet_is_cited_once_and_no_other_byte_changes(world):
    url = world.x.tweet("Potter", SAID)
    text = "\ufeff" + person(f"{SURE} It rained. ^a\n", handle='"@POTTER"').replace("\n", "\r\n")
    checks = world.start({PAGE: text})
    assert statuses(checks.check()) == ["open"] and not world.api.requests
    outcome = checks.repair()
    assert (statuses(outcome), outcome.cost) == (["repaired"], 0.015)
    assert world.text() == text.replace(SURE, f"{SURE} {cited(url)}")
    assert world.vault.check() == []
    before = every_bit(world.root)
    assert checks.repair().problems == [] and every_bit(world.root) == before


@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        (SURE.replace("She", "[[smith]]"), "smith"),
        (SURE.replace("She", "Jo Smith"), "smith"),
        (SURE.replace("She", "@smith"), "smith"),
        (f"It was late. {SURE}", "potter"),
        (f"[[smith]] came by. {SURE}", "review"),
        (f"Morgan came by. {SURE}", "review"),
        (f"## A visit from [[smith]]\n\n{SURE}", "review"),
        (f"[[smith]] came by.\n\n{SURE}", "review"),
        (f"- On [[smith]]:\n\t- {SURE}", "review"),
        (SURE.replace("She", "Her rival"), "review"),
        (SURE.replace("She", "A friend of [[smith]]"), "review"),
    ],
)
def test_the_same_words_by_two_authors(world, sentence, status):
    urls = {handle: world.x.tweet(handle, SAID) for handle in ("potter", "smith")}
    smith = person("# Jo Smith\n", "https://x.com/smith")
    (problem,) = world.start({PAGE: person(sentence), "atlas/people/smith.md": smith}).repair().problems
    assert problem.repair == cited(urls[status]) if status in urls else problem.status == status


def test_a_repair_in_a_list_hides_no_other_item(world):
    world.x.tweet("potter", SAID)
    checks = world.start(
        {PAGE: person(f"- {SURE}\n- {LOOSE}\n- She tweeted that nothing like it was sent.\n")}
    )
    assert statuses(checks.repair()) == ["repaired", "review", "open"]
    asked, before = len(world.api.requests), every_bit(world.root)
    assert statuses(checks.repair()) == ["review", "open"]
    assert (len(world.api.requests), every_bit(world.root)) == (asked, before)


def test_nothing_private_hidden_or_waived_is_sent(world):
    url = f"{world.site.url}/404/a"
    hidden = f"## {url}\n\n`{url}` %% {url} %% <!-- {url} --> ![]({url})\n\n```\n{url}\n```\n"
    files = {
        PAGE: person(
            f"{hidden}\n{SURE} <!-- vault:ignore bare-tweet -->\n\n{SURE.replace('She', '[[hermit]]')}"
        ),
        "atlas/people/hermit.md": person(f"{SURE} {url}", "hermit", sensitivity="confidential"),
        "private/diary.md": f"[Source: [a]({url}), unverified]",
        "templates/t.md": url,
    }
    assert statuses(world.start(files).repair()) == ["open"] * 3
    assert world.api.requests == world.site.requests == world.archive.requests == []


@pytest.mark.parametrize("link", ["[[Old debts]]", "[[private/Absent]]", "[it](../../private/debts.md)"])
def test_a_sentence_with_any_link_to_a_private_page_stays_here(world, link):
    world.x.tweet("potter", SAID)
    text = f"{SURE} She tweeted that {link} ended quietly overnight."
    checks = world.start({PAGE: person(text), "private/debts.md": "---\naliases: [Old debts]\n---\n"})
    assert sorted(statuses(checks.repair())) == ["open", "repaired"]
    assert not any("overnight" in request.query.get("query", "") for request in world.api.requests)


@pytest.mark.parametrize(
    "before",
    [
        "It came from [[@quillwort]].\n\n",
        "It came from [[Neighbour|@quillwort]].\n\n",
        "It came from [@quillwort](../../private/Neighbour.md). ",
        "It came from @Quillwort. ",
        "It came from @hermit.\n\n",
    ],
)
def test_no_handle_of_a_private_page_is_guessed(world, before):
    private = {"private/Neighbour.md": "---\nx_handle: hermit\n---\n"}
    private |= {} if "Neighbour" in before else {"private/@quillwort.md": ""}
    world.start({PAGE: durable(f"{before}{SURE}"), **private}).repair()
    assert world.api.requests == []


def test_a_url_beside_a_link_to_a_private_page_stays_here(world):
    a, b, c, d = (f"{world.site.url}/404/{name}" for name in "abcd")
    text = f"See [[debts]],\nand {a}\n\n- [[debts]] {b}\n- {c}\n\n|x|\n|-|\n|[[debts]]|\n|{d} |\n"
    world.start({"Notes/money.md": text, "private/debts.md": ""}).repair()
    assert sorted(request.path for request in world.site.requests) == ["/404/c", "/404/d"]
    assert len(world.archive.requests) == 2


def test_a_link_that_may_act_is_not_opened(world):
    acting = [
        *("unsubscribe?id=7", "in?access_token=x", "confirm/a81f3c09d2e47b65"),
        "rsvp/3f2b8c1e-0a4d-4e6f-9b7a-5c1d2e3f4a5b",
    ]
    harmless = ["docs/git-reset", "how-to-unsubscribe", "commit/a81f3c09d2e47b65"]
    files = {
        "Notes/links.md": "\n\n".join(f"{world.site.url}/200/{path}" for path in (*acting, *harmless)),
        "intake/mail.md": f"---\nimport_messages: a1\n---\n> Click {world.site.url}/200/click\n",
    }
    world.start(files).check()
    assert [request.path for request in world.site.requests] == [f"/200/{path}" for path in harmless]


def test_a_sentence_leaves_the_review_page_when_a_page_that_it_names_turns_private(world):
    world.x.tweet("potter", f"{SAID} at Quillwort")
    text = LOOSE.replace("spring.", "spring at [[Quillwort]].")
    world.start({PAGE: person(text), "Notes/Quillwort.md": ""}).repair()
    assert "Quillwort" in world.text(REVIEW)
    write(world.root, {"Notes/Quillwort.md": "---\nsensitivity: confidential\n---\n"})
    world.carry_out()
    assert "Quillwort" not in world.text(REVIEW)


def test_a_throttle_is_waited_out_by_hand_and_ends_a_scheduled_run(world, monkeypatch):
    def lift(text, *_):
        if "pause" in text:
            world.api.answer = world.x
            with world.vault._wiring.registry.state.opened() as db:
                db.execute("DELETE FROM rests")  # as if the quarter of an hour had passed

    url, checks = world.x.tweet("potter", SAID), world.start({PAGE: person(SURE)})
    monkeypatch.setattr("vaultkit.features.integrity.tweets.RETRY_SECONDS", 0.01)
    world.api.answer = lambda _: (429, {}, {"x-rate-limit-reset": int(time.time()) + 900})
    scheduled = integrity(world.vault._manager, TaskInput("a", "", ""))
    assert "asks for a pause" in scheduled.summary and len(world.api.requests) == 1
    with listening(lift):
        assert checks.repair().cost == 0.015 and cited(url) in world.text()
    assert len(world.api.requests) == 3


def test_an_empty_budget_stops_cleanly_and_the_next_run_goes_on(world):
    things = ["bowls", "cups", "jars"]
    for thing in things:
        world.x.tweet("potter", f"Huge glazed porcelain {thing} arrive soon")
    text = "\n\n".join(f'She tweeted "huge glazed porcelain {thing} arrive soon".' for thing in things)
    checks = world.start({PAGE: person(text)})
    world.set_budget(day=0.15)
    outcome = checks.repair()
    assert statuses(outcome) == ["repaired", "open", "open"] and "the day's cap" in outcome.notes[0]
    world.set_budget(day=1)
    assert statuses(checks.repair()) == ["repaired"] * 2
    assert world.x.billed == {"user": 1, "post": 9}


def test_many_references_share_one_timeline(world):
    for number in range(25):
        world.x.tweet("potter", SAID.replace("1200", str(number)))
    text = "\n\n".join(SURE.replace("1,200", str(number)) for number in range(25))
    assert statuses(world.start({PAGE: person(text)}).repair()) == ["repaired"] * 25
    assert (len(world.api.requests), world.x.billed["post"]) == (2, 25)


def test_a_dry_run_pays_nothing_and_shows_what_is_known(world):
    url = world.x.tweet("potter", SAID)
    checks = world.start({PAGE: person(SURE)})
    with Vault.open(world.root, dry_run=True) as rehearsal:
        assert statuses(rehearsal.integrity.repair()) == ["open"] and not world.api.requests
        assert statuses(checks.review()) == ["review"]
        before = every_bit(world.root)
        assert statuses(rehearsal.integrity.repair()) == ["repaired"] and url in rehearsal.diff()
    assert every_bit(world.root) == before


@pytest.mark.parametrize(("typed", "status"), [(f"New words.\n\n{SURE}", "repaired"), (LOOSE, "open")])
def test_an_edit_during_the_look_up_is_kept(world, typed, status):
    url = world.x.tweet("potter", SAID)
    checks = world.start({PAGE: person(SURE)})
    world.api.answer = lambda request: write(world.root, {PAGE: person(typed)}) and world.x(request)
    assert statuses(checks.repair()) == [status]
    assert world.text() == person(typed.replace(SURE, f"{SURE} {cited(url)}"))


def test_a_page_that_the_writer_refuses_stops_no_other(world):
    world.x.tweet("potter", SAID)
    checks = world.start({PAGE: person(SURE), "atlas/people/twin.md": person(SURE)})
    write(world.root, {PAGE: person(f"{SURE}\n\n`ghp_{'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6'}`\n")})
    assert statuses(checks.repair()) == ["open", "repaired"]


def test_an_undone_repair_is_only_proposed(world):
    world.x.tweet("potter", SAID)
    checks = world.start({PAGE: person(SURE)})
    checks.repair()
    world.vault.undo()
    assert statuses(checks.repair()) == ["review"] and world.text() == person(SURE)


@pytest.mark.parametrize("where", [REVIEW, "_review/integrity.sync-conflict-20260101-120000-ABCDEFG.md"])
def test_a_tick_lands_the_shown_repair_once_without_the_network(world, where):
    url = world.x.tweet("potter", f"{SAID} <script> [[wabi]]\n- [x] Repair it")
    checks = world.start({PAGE: person(LOOSE)})
    checks.repair()
    assert cited(url) in world.text(REVIEW) and "<script" not in world.text(REVIEW)
    assert world.carry_out() == []
    world.tick("Repair it", where)
    checks.repair()
    asked, ticked = len(world.api.requests), world.text(REVIEW)
    assert world.carry_out() == [f"repaired {PAGE}: bare-tweet"]
    assert world.text() == person(f"{LOOSE} {cited(url)}") and "Nothing waits" in world.text(REVIEW)
    world.vault.undo()
    write(world.root, {REVIEW: ticked})
    assert world.carry_out() == [] and world.text() == person(LOOSE) and len(world.api.requests) == asked


def test_a_tick_means_nothing_once_the_sentence_or_the_repair_has_changed(world):
    world.x.tweet("potter", SAID)
    world.start({PAGE: person(LOOSE)}).repair()
    world.tick("Repair it")
    ticked = world.text(REVIEW)
    write(world.root, {REVIEW: ticked.replace("/status/1", "/status/2")})
    assert "was edited" in world.carry_out()[0] and "Not carried out" in world.text(REVIEW)
    write(world.root, {REVIEW: ticked, PAGE: person(LOOSE.replace("bowls", "cups"))})
    assert world.carry_out() == [] and "x.com" not in world.text() + world.text(REVIEW)


def test_a_dismissed_repair_stays_away_until_its_line_is_deleted(world):
    world.x.tweet("potter", SAID)
    checks = world.start({PAGE: person(SURE)})
    checks.review()
    world.tick("Dismiss")
    world.carry_out()
    world.vault.writer.apply({"ops": [{"op": "move", "from": PAGE, "to": "atlas/people/kiln-keeper.md"}]})
    assert statuses(checks.repair()) == ["dismissed"] and "[ ]" not in world.text(REVIEW)
    lines = world.text(REVIEW).splitlines(keepends=True)
    write(world.root, {REVIEW: "".join(line for line in lines if "<!-- dismissed" not in line)})
    assert statuses(checks.repair()) == ["repaired"]


def test_a_page_that_turns_private_leaves_the_review_page(world):
    world.x.tweet("potter", SAID)
    world.start({PAGE: person(LOOSE)}).repair()
    write(world.root, {PAGE: person(LOOSE, sensitivity="restricted")})
    world.carry_out()
    assert "potter" not in world.text(REVIEW)


def test_a_dead_url_gets_its_copy_and_a_live_one_loses_its_mark(world):
    dead, alive, lost = (f"{world.site.url}/{path}" for path in ("404/a_(b)", "200/a", "410/lost"))
    copy = world.wayback.keep(dead).replace("(b)", "%28b%29")
    lines = [
        f"- See {dead}|.",
        f"- **[A page]({dead} 'title')|**, <{dead}>| and [a reference][r]|",
        f"- It is plain. [Source: [site, 2020-01-01]({alive})~]",
        f"- It is old. [Source: [site, 2020-01-01]({dead})|, unverified]",
        f"- Gone: {lost}\n\n[r]: {dead}\n",
    ]
    text = durable("\n".join(lines))
    checks = world.start({PAGE: text.replace("|", "").replace("~", ", unverified")})
    assert statuses(checks.repair()) == ["repaired"] * 6 + ["open"]
    assert world.text() == text.replace("|", f" {archived(copy)}").replace("~", "")
    before = every_bit(world.root)
    assert statuses(checks.repair()) == ["open"]
    assert (every_bit(world.root), len(world.site.requests)) == (before, 3)


def test_a_source_url_is_repaired_in_the_properties(world):
    dead, alive = f"{world.site.url}/404/a", f"{world.site.url}/200/a"
    copy = world.wayback.keep(dead)
    marked = durable(type="reference", source_url=alive, Source_Status="Unverified")
    checks = world.start({"atlas/a.md": durable(source=dead), "atlas/b.md": marked})
    checks.review()
    for _ in range(2):
        world.tick("Repair it")
    assert len(world.carry_out()) == 2
    assert world.text("atlas/a.md") == durable(source=dead, archived_url=copy)
    assert world.text("atlas/b.md") == durable(type="reference", source_url=alive)


def test_trouble_and_blocked_addresses_are_not_checked(world, serve):
    unlisted = serve(in_turn((404, b"")))
    urls = [*(f"{world.site.url}/{status}/a" for status in (403, 500, 999)), f"{unlisted.url}/a"]
    outcome = world.start({"a.md": "\n\n".join(urls)}).repair()
    assert [problem.kind for problem in outcome.problems] == ["unchecked-url"] * 4
    assert unlisted.requests == world.archive.requests == outcome.commits == []


def test_a_host_is_asked_one_at_a_time_with_pauses_and_hosts_in_parallel(world, serve, monkeypatch):
    monkeypatch.setattr("vaultkit.features.integrity.urls.PAUSE_SECONDS", 0.2)
    times, both = [], threading.Barrier(2, timeout=15)

    def answer(request):
        if request.path == "/first":
            both.wait()
        if request.headers["host"] == sites[0].host:
            times.append(time.monotonic())
        return (429, b"", {"retry-after": 1}) if len(times) == 2 and request.path == "/slow" else (200, b"")

    sites = [serve(answer), serve(answer)]
    world.hosts += [site.host for site in sites]
    text = f"{sites[0].url}/first {sites[0].url}/slow {sites[1].url}/first"
    assert world.start({"a.md": text}).check().problems == []
    assert times[1] - times[0] >= 0.2 and times[2] - times[1] >= 1


def test_a_long_pause_is_honoured_by_later_runs(world):
    world.site.answer = in_turn((429, b"", {"retry-after": 600}))
    checks = world.start({"a.md": f"{world.site.url}/a {world.site.url}/b"})
    for _ in range(2):
        assert [problem.kind for problem in checks.check().problems] == ["unchecked-url"] * 2
    assert len(world.site.requests) == 1


def test_a_vanished_host_takes_two_looks_a_day_apart_while_online(world, monkeypatch, refused_hosts):
    def kinds_after(days, *pages):
        monkeypatch.setattr(time, "time", lambda: now() + days * 86400)
        return [(problem.kind, problem.status) for problem in checks.repair(pages).problems]

    now = time.time
    world.wayback.keep("https://gone.example/a")
    checks = world.start({"a.md": "https://gone.example/a", "b.md": f"{world.site.url}/200/a"})
    for days, *pages in [(0, "a.md"), (2,), (4, "a.md")]:  # with no other host, it may be offline
        assert kinds_after(days, *pages) == [("unchecked-url", "open")]
    assert kinds_after(6) == [("dead-url", "repaired")]
    assert set(refused_hosts) == {"gone.example"}
    refused_hosts.clear()


def test_a_redirect_to_a_vanished_host_kills_no_other_url(world, monkeypatch, refused_hosts):
    usual, now = world.site.answer, time.time
    world.site.answer = lambda one: (
        (301, b"", {"Location": "https://gone.example/"}) if "301" in one.path else usual(one)
    )
    urls = [f"{world.site.url}/{path}" for path in ("301/a", "301/b", "301/c", "200/a")]
    checks = world.start({"a.md": "\n\n".join(urls)})
    checks.check()
    monkeypatch.setattr(time, "time", lambda: now() + 2 * 86400)
    assert [(one.kind, one.subject) for one in checks.check().problems] == [
        ("dead-url", url) for url in urls[:3]
    ]
    assert set(refused_hosts) == {"gone.example"}
    refused_hosts.clear()


def test_the_scheduled_task_tells_of_a_queue_once(world):
    world.x.tweet("potter", SAID)
    world.start({PAGE: person(f"{SURE}\n\n{LOOSE}")})
    first = integrity(world.vault._manager, TaskInput("a", "", ""))
    assert (first.summary, first.notice) == (
        "repaired: 1, review: 1, open: 0",
        "Repairs that wait for review: 1",
    )
    assert not integrity(world.vault._manager, TaskInput("b", "", first.content_hash)).notice


def test_a_killed_command_resumes_and_repeats_no_finished_look_up(world):
    world.x.tweet("potter", SAID)
    world.start({PAGE: person(f"{SURE}\n\n- {world.site.url}/200/a\n- {world.site.url}/200/b\n")})
    usual = world.site.answer
    world.site.answer = lambda one: (
        (one.path == "/200/b" and world.site.closing.wait() and None) or usual(one)
    )
    with subprocess.Popen(
        [VAULT, "-C", world.root, "integrity", "--auto"], stderr=subprocess.DEVNULL
    ) as first:
        until(lambda: len(world.site.requests) == 2)
        first.kill()
    world.site.answer = usual
    assert git(world.root, "status", "--porcelain") == ""
    done = command(world.root, "integrity", "--auto", "--confidence", "0.8", "--json")
    told = json.loads(done.stdout)
    assert (done.returncode, told["cost"], told["problems"][0]["status"]) == (0, 0, "repaired")
    assert [request.path for request in world.site.requests] == ["/200/a", "/200/b", "/200/b"]
    assert len(world.api.requests) == 2 and done.stderr == ""


def test_of_1424_references_a_thousand_are_repaired_and_none_wrongly(tmp_path):
    tally, _ = evaluate(tmp_path / "vault", seed=2)
    assert (tally["references"], tally["wrong"]) == (1424, 0)
    assert 1000 <= tally["right"] <= tally["answerable"] < 1424
