import json
from types import SimpleNamespace

import pytest
import support
from services.perplexity import KEY, claim, completed, knowing, perplexity
from support import configure, durable, every_bit, files_in, git, write

from vaultkit.errors import ConflictError
from vaultkit.evidence.excerpts import excerpt_path
from vaultkit.schedule.tasks import TaskInput
from vaultkit.watch import tasks

RIKYU, ORIBE = "atlas/people/sen-no-rikyu.md", "atlas/people/furuta-oribe.md"
TAUGHT = claim("Sen no Rikyu taught Furuta Oribe the way of tea.", "1582", person=["Furuta Oribe"])
BUILT = claim("Sen no Rikyu built the Taian tea room.", "1582-06-13", "https://example.org/b")
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0iL3oR5"


def person(name, body="", **properties):
    return durable(f"# {name}\n{body}", **{"type": "person", "description": "A tea master"} | properties)


@pytest.fixture
def setting(vault_of, serve, tmp_path):
    def start(answer, files=(), budget=None, prices=None, dry_run=False, **properties):
        vault = vault_of({RIKYU: person("Sen no Rikyu", **properties), **dict(files)}, dry_run=dry_run)
        server, root = serve(perplexity(answer if callable(answer) else knowing(answer))), tmp_path / "vault"
        service = {"url": f"{server.url}/v1", "keys": [KEY], "prices": prices or {}}
        configure(root, services={"perplexity": service}, budget={"day": 5} if budget is None else budget)
        return SimpleNamespace(
            vault=vault,
            root=root,
            requests=server.requests,
            run=lambda page=RIKYU, **options: vault.enrich(page, **options).pages,
            text=lambda path=RIKYU: (root / path).read_bytes().decode(),
            asked=lambda: [one.json["input"].partition(" (")[0] for one in server.requests],
        )

    return start


def test_all_of_it_lands_in_one_commit(setting):
    facts = [claim("Tea master", kind="role"), claim("Daitoku-ji", kind="organization")]
    here = setting({"Sen no Rikyu": [TAUGHT, *facts]})
    (one,) = here.run()
    assert (one.status, one.tier, one.cost, one.added) == ("enriched", "low", 0.003, 3)
    assert one.before < one.after == here.vault.lifecycle.score(RIKYU).completeness
    pages = RIKYU, ORIBE, "atlas/organizations/daitoku-ji.md"
    assert set(git(here.root, "show", "--name-only", "--format=").split()) == {
        *pages,
        *(excerpt_path(page, "https://example.org/a", private=False) for page in pages),
        ".raw/atlas/people/sen-no-rikyu/perplexity-query.json",
    }
    assert f"role: Tea master\norganization: Daitoku-ji\ncompleteness: {one.after}\n" in here.text()
    assert (
        "- **1582** | Sen no Rikyu taught Furuta Oribe the way of tea. "
        "[Source: [example.org, 2026-03-01](https://example.org/a)]\n"
    ) in here.text()
    assert "## Referenced by\n\n- [[sen-no-rikyu]]" in here.text(ORIBE)
    assert here.vault.log()[0].agent == "enrich"
    assert not git(here.root, "status", "--porcelain")
    assert KEY.encode() not in b"".join(files_in(here.root).values())
    assert support.vault(here.root, "check").returncode == 0


def test_what_a_source_said_is_kept_and_claims_are_judged_against_it(setting):
    said = "Sen no Rikyu taught Furuta Oribe the way of tea. Sen no Rikyu was born in Sakai in 1522."
    wrong, more = (
        claim("Sen no Rikyu was born in Sakai in 1622.", "1622"),
        claim("He owned 14 boats.", "1560"),
    )
    answer = json.dumps({"sure": True, "claims": [TAUGHT | {"names": []}, wrong, more]})
    here = setting(lambda request: completed(answer, ["https://example.org/a"], snippet=said))
    (one,) = here.run()
    assert (one.added, one.dropped) == (2, 1)
    here.vault.writer.apply({"ops": [{"op": "move", "from": RIKYU, "to": "atlas/people/rikyu.md"}]})
    for agent in (None, "bot"):
        judged = {one.text: one for one in here.vault.evidence("rikyu", agent=agent).claims}
        assert (judged[TAUGHT["text"]].verdict, judged[more["text"]].verdict) == ("supported", "unsupported")
    assert judged[TAUGHT["text"]].quotes[0] in here.text(judged[TAUGHT["text"]].source)


def test_a_bad_claim_costs_only_itself(setting):
    bad = [
        claim("He was born in Sakai.", url="https://invented.example/x"),
        claim("See https://example.org/a for more."),
        claim("He met [[Nobody]]."),
        claim("He wrote <% tp.file %> and <script>."),
        claim("He left.\n# Heading"),
        claim(f"His key was {TOKEN}."),
        claim("He tweeted that tea is good."),
        claim("He paid with 4539 1488 0343 6467."),
        claim("He broke \ud800 it."),
        *(claim("He moved away.", date) for date in ("2023-02-30", "2999", "03/04/2020", "", "2020-13")),
        claim("He had a password.", url="https://me:hunter2pass" + "@example.org/@//example.org/"),
        claim("Its site", kind="website"),
        {"text": "No source at all"},
    ]
    here = setting({"Sen no Rikyu": [*bad, BUILT | {"text": BUILT["text"] + " [web:1]"}]})
    (one,) = here.run()
    assert (one.status, one.added, one.dropped) == ("enriched", 1, len(bad)), one.reason
    assert "tea room. [Source" in here.text()
    assert TOKEN not in git(here.root, "log", "-p")


@pytest.mark.parametrize(
    ("reply", "status", "said"),
    [
        (completed({"sure": False, "claims": [BUILT]}, [BUILT["url"]]), "skipped", "not sure who"),
        (completed({"sure": True, "claims": [BUILT]}), "skipped", "nothing new"),
        (completed(""), "skipped", "nothing new"),
        (completed("I cannot help."), "failed", "not the JSON"),
    ],
)
def test_an_answer_that_yields_nothing_is_paid_for_once(setting, reply, status, said):
    here = setting(lambda _: reply)
    before = every_bit(here.root)
    (one,) = here.run()
    assert (one.status, one.cost) == (status, 0.003)
    assert said in one.reason
    assert sum(one.cost for _ in range(3) for one in here.run() + here.run(None)) == 0
    assert (here.run(None), len(here.requests), every_bit(here.root)) == ([], 1, before)


def test_a_repeat_adds_nothing_twice(setting):
    claims = {"Sen no Rikyu": [BUILT, claim("Tea master", kind="role")]}
    here = setting(claims)
    here.run()
    before = every_bit(here.root)
    claims["Sen no Rikyu"] = [
        claim("The Taian, a tea room, was built by Rikyu.", "1582", "https://example.org/c"),
        claim("Two mats made up his hut at Yamazaki.", BUILT["date"], BUILT["url"] + "/"),
        claim("Merchant", kind="role"),
    ]
    assert here.run(again=True)[0].reason == "nothing new with a source was found"
    assert (len(here.requests), every_bit(here.root)) == (2, before)
    claims["Sen no Rikyu"] = [BUILT | {"date": "1587"}, claim("He served Hideyoshi.", "1582")]
    assert here.run(again=True)[0].added == 2


def test_the_owners_bytes_stay_even_if_typed_during_the_call(setting):
    typed = "\ufeff" + person("Sen no Rikyu", "\nHalf a senten", Occupation="Merchant").replace("\n", "\r\n")

    def answer(body):
        write(here.root, {RIKYU: typed})
        return knowing({"Sen no Rikyu": [BUILT, claim("Tea master", kind="role")]})(body)

    here = setting(answer)
    assert here.run()[0].added == 1
    assert "Occupation: Merchant\r\n" in here.text()
    assert "role" not in here.text()
    assert "\n" not in here.text().replace("\r\n", "")
    here.vault.undo()
    assert here.text() == typed


@pytest.mark.parametrize("change", [{"sensitivity": "restricted"}, {"description": "A racehorse"}])
def test_a_page_that_turns_private_or_into_another_during_the_call_is_left(setting, change):
    def answer(body):
        write(here.root, {RIKYU: person("Sen no Rikyu", **change)})
        return knowing({"Sen no Rikyu": [BUILT]})(body)

    here = setting(answer)
    assert (here.run()[0].status, here.text()) == ("skipped", person("Sen no Rikyu", **change))


def test_an_undone_enrichment_comes_back_only_when_asked_for(setting):
    here = setting({"Sen no Rikyu": [TAUGHT]})
    here.run()
    here.vault.undo()
    here.vault._wiring.registry.state.file.unlink()
    assert here.run(None) == []
    assert "undone" in here.run()[0].reason
    assert here.run(again=True)[0].stubs == (ORIBE,)


@pytest.mark.parametrize(
    ("properties", "said"),
    [
        ({"sensitivity": "Confidential"}, "private"),
        ({"importance": "None"}, "importance"),
        ({"status": "archived"}, "archived"),
        ({"description": "The husband of Lady Soon"}, "namesake"),
        ({"description": None, "body": "\nWe quarrelled over dinner last week."}, "namesake"),
        (
            {
                "role": "Tea master",
                "company": "Daitoku-ji",
                "body": "\n---\n\n## Timeline\n\n- **1522** | Born. [Source: [a](https://example.org/a)]\n",
            },
            "complete",
        ),
    ],
)
def test_pages_that_are_never_asked_about(setting, properties, said):
    here = setting({}, {"private/lady-soon.md": "Notes"}, **properties)
    assert said in here.run()[0].reason
    assert (here.run(None), here.requests) == ([], [])


def test_private_pages_are_neither_told_nor_named_nor_duplicated(setting):
    claims = [
        claim("He married Lady Soon.", "1578"),
        claim("He met Soon Lady.", "1570", person=["Soon Lady"]),
        claim("Hidden Guild", kind="organization"),
        BUILT,
    ]
    files = {
        "private/lady-soon.md": "Notes",
        "atlas/organizations/guild.md": durable(aliases="Hidden Guild", sensitivity="restricted"),
        ORIBE: person("Furuta Oribe"),
    }
    description = '"Teacher of [[furuta-oribe]], wed to [[lady-soon|Okame]], in [the club](guild.md)"'
    here = setting({"Sen no Rikyu": claims}, files, description=description, body="\nUnsent words.\n")
    (one,) = here.run()
    assert (one.added, one.dropped, one.stubs) == (1, 3, ())
    assert here.requests[0].json["input"] == "Sen no Rikyu (person): Teacher of Furuta Oribe, wed to …, in …"


@pytest.mark.parametrize("link", ["[[lady-soon|Okame]]", "[[Okame]]", "[[private/absent]]"])
def test_a_private_link_in_the_heading_is_not_sent(setting, link):
    private = {"private/lady-soon.md": "---\naliases: [Okame]\n---\n"}
    here = setting({}, {RIKYU: person(f"Rikyu and {link}"), **private})
    here.run()
    assert here.asked() == ["sen-no-rikyu"]


def test_a_stub_does_not_gain_again_the_claim_that_made_it(setting):
    facts = [claim("Tea master", kind="role"), claim("The Toyotomi court", kind="organization")]
    here = setting({"Sen no Rikyu": [TAUGHT], "Furuta Oribe": [TAUGHT, *facts]}, importance="medium")
    stub = here.run()[1]
    assert (stub.path, stub.added, here.vault.lifecycle.score(ORIBE).evidence.repeats) == (ORIBE, 2, 0)
    assert stub.after == 0.9


def test_a_stub_that_the_vaults_schema_refuses_is_left_out(setting):
    settings = "format: 1\nschemas:\n  durable:\n    required: [type, description, status, tags]\n"
    here = setting({"Sen no Rikyu": [TAUGHT]}, {"vault.yaml": settings}, tags="tea")
    (one,) = here.run()
    assert (one.status, one.added, one.stubs) == ("enriched", 1, ())


def test_a_name_that_is_taken_or_nearly_so_gets_no_stub(setting):
    names = ["Furuta Oribe", "Ukon Takayama", "Imai Sokyu", "Sen no Rikyu", "Absent Name"]
    met = claim("Sen no Rikyu met Furuta Oribe, Ukon Takayama and Imai Sokyu.", person=names)
    files = {ORIBE: person("Furuta Oribe"), "atlas/people/u.md": person("Takayama Ukon")}
    here = setting({"Sen no Rikyu": [met]}, files | {"notes/imai-sokyu.md": "A merchant"})
    assert here.run()[0].stubs == ()
    assert "## Related\n\n- [[furuta-oribe]]\n\n---" in here.text()


RING = {
    "Sen no Rikyu": [TAUGHT],
    "Furuta Oribe": [claim("Furuta Oribe taught Kobori Enshu.", person=["Kobori Enshu"]), TAUGHT],
    "Kobori Enshu": [
        claim("He admired Sen no Rikyu and Katagiri Sekishu.", person=["Sen no Rikyu", "Katagiri Sekishu"])
    ],
}


@pytest.mark.parametrize(
    ("links", "importance", "tier", "reached"),
    [
        (2, None, "low", 1),
        (3, 7, "medium", 2),
        (8, None, "high", 3),
        (0, "High", "high", 3),
        (8, "low", "low", 1),
    ],
)
def test_importance_sets_how_far_the_cascade_goes(setting, links, importance, tier, reached):
    files = {f"notes/{number}.md": "[[sen-no-rikyu]] [[sen-no-rikyu]]" for number in range(links)}
    here = setting(RING, files | {"private/n.md": "[[sen-no-rikyu]]"}, importance=importance)
    pages = here.run()
    assert (pages[0].tier, here.asked()) == (tier, [*RING][:reached])
    assert [one.trigger for one in pages] == ["hand", "cascade", "cascade"][:reached]
    assert not (here.root / "atlas/people/katagiri-sekishu.md").exists()


def test_the_cascade_ends_with_the_allowance_of_the_first_page(setting):
    pupils = ["Furuta Oribe", "Hosokawa Sansai", "Gamo Ujisato", "Takayama Ukon", "Seta Kamon"]
    claims = {"Sen no Rikyu": [claim(f"He taught {', '.join(pupils)}.", person=pupils)]}
    here = setting(knowing(claims, cost=0.004), importance="medium")
    report = here.vault.enrich(RIKYU)
    assert [one.status for one in report.pages] == ["enriched", *["skipped"] * 3, *["budget-exhausted"] * 2]
    assert (report.cost, report.ok) == (0.016, True)


def test_the_lowest_tier_affords_the_longest_question(setting):
    here = setting({}, title="茶" * 200, description="湯" * 900, type="organization")
    assert here.run()[0].cost == 0.003


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"prices": {"search": 0.005}}, "only $0.005 may be spent"),
        ({"budget": {}}, "until you set a cap"),
        ({"budget": {"day": 5, "entity": 0.001}, "importance": "high"}, "this page's cap"),
    ],
)
def test_a_call_that_cannot_be_afforded_is_not_made(setting, options, said):
    here = setting(RING, **options)
    (one,) = here.run()
    assert (one.status, one.cost, here.requests) == ("budget-exhausted", 0, [])
    assert said in one.reason


def test_a_page_that_keeps_failing_rests(setting):
    here = setting(lambda _: completed("{") | {"status": "incomplete"})
    assert [[one.status for one in here.run(None)] for _ in range(4)] == [["failed"]] * 3 + [[]]


def test_two_runs_do_not_pay_for_one_page(setting):
    def answer(body):
        with pytest.raises(ConflictError, match="another enrichment"):
            here.run()
        return knowing(RING)(body)

    here = setting(answer)
    assert (here.run()[0].status, len(here.requests)) == ("enriched", 1)


def test_the_scheduled_task_begins_with_mentions_and_new_pages(setting):
    here = setting({}, {"notes/a.md": "[[sen-no-rikyu]]", ORIBE: person("Furuta Oribe")}, importance="high")
    start = git(here.root, "rev-parse", "HEAD").strip()
    write(
        here.root, {"notes/a.md": "[[sen-no-rikyu]] [[furuta-oribe]]", "atlas/people/z.md": person("Zeami")}
    )
    git(here.root, "add", "-A")
    git(here.root, "commit", "-qm", "Write")
    done = tasks.enrich(here.vault._manager, TaskInput("1", start, ""))
    assert here.asked() == ["Furuta Oribe", "Zeami", "Sen no Rikyu"]
    assert done.summary == "3 skipped; spent $0.009"
    again = tasks.enrich(here.vault._manager, TaskInput("2", done.watermark, ""))
    assert again.summary == "nothing is due; spent $0.00"


def test_the_command_rehearses_for_nothing_and_then_enriches(setting):
    here = setting(RING, importance="medium")
    before = every_bit(here.root)
    rehearsed = support.vault(here.root, "enrich", "--dry-run").stdout
    assert "would ask about: Sen no Rikyu (person): A tea master\nIt could cost $0.02," in rehearsed
    assert (here.requests, every_bit(here.root)) == ([], before)
    done = support.vault(here.root, "enrich", "sen-no-rikyu", "--json")
    assert (done.returncode, json.loads(done.stdout)["cost"]) == (0, 0.006)
