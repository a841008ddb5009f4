"""The actions that only read."""

from typing import Any

from vaultkit.agents.orientation import Orientation
from vaultkit.agents.state import AgentState
from vaultkit.checks.tasks import Task
from vaultkit.errors import VaultError
from vaultkit.evidence.pages import JudgedClaim
from vaultkit.features.answers.answer import Answer
from vaultkit.features.health.status import Status
from vaultkit.features.history.changes import Changes
from vaultkit.features.reading.links import ResolvedLink
from vaultkit.features.reading.listing import ListedPage, TagCount
from vaultkit.features.reading.neighbours import DIRECTIONS, MAX_DEPTH, Neighbour
from vaultkit.features.reading.text import PageText
from vaultkit.relations.history import Relation
from vaultkit.schema import FLAG, INTEGER, TEXT, TEXTS, Json, described
from vaultkit.search import MODES
from vaultkit.search.context import Context
from vaultkit.search.results import Hit
from vaultkit.serialize import as_json
from vaultkit.server.actions.declaration import MAX_TITLE, OFFSET, PAGE, Action, Caller, count, takes
from vaultkit.server.replies import NEXT, fitting, list_of, part_of_list, part_of_text, reply_of, shape_of

MAX_PATHS = 2000  # in one reply

FIRST_RELATIONS = 10  # that come with a page's links


def _search(caller: Caller, query: str, **options: Any) -> Json:
    found = caller.vault.search(query, agent=caller.agent, **options)
    return {"results": fitting(found), "notes": found.notes}


def _ask(caller: Caller, question: str, as_of: str = "") -> Json:
    found = caller.vault.ask(question, as_of=as_of or None, agent=caller.agent)
    return {**as_json(found), "pages": fitting(found.pages), "passages": fitting(found.passages)}


def _list(caller: Caller, offset: int, limit: int, folder: str = "", where: str = "", **options: Any) -> Json:
    found = caller.vault.pages(folder or (), where=where or (), agent=caller.agent, **options)
    return part_of_list("pages", found, offset, limit) | {"notes": found.notes}


def _paths(caller: Caller, offset: int) -> Json:
    paths = [page.path for page in caller.vault.pages(agent=caller.agent)]
    end = offset + MAX_PATHS
    return {"paths": paths[offset:end], "next_offset": end if end < len(paths) else None}


def _links(
    caller: Caller, offset: int, limit: int, page: str | None = None, broken: bool = False, **how: Any
) -> Json:
    vault, agent, direction = caller.vault, caller.agent, how.get("direction", "out")
    as_of = how.pop("as_of", None)
    if how.pop("relations", False) or as_of:
        return part_of_list("relations", vault.relations(page, as_of=as_of, agent=agent), offset, limit)
    if broken:
        return part_of_list("links", vault.links(page, broken=True, agent=agent), offset, limit)
    if page is None:
        raise VaultError("request: name a `page`, or ask for the `broken` links", code="invalid-request")
    if "depth" in how or direction == "both":
        return part_of_list("neighbours", vault.neighbours(page, **how, agent=agent), offset, limit)
    if direction == "in":
        return part_of_list("links", vault.backlinks(page, agent=agent), offset, limit)
    found = vault.links(page, agent=agent)
    reply = part_of_list("links", found, offset, limit) | {"notes": found.notes}
    if not offset and len({link.path for link in found}) < 2:
        reply["relations"] = fitting(vault.relations(page, agent=agent)[:FIRST_RELATIONS])
    return reply


def _status(caller: Caller) -> Json:
    figures = caller.vault.overview.status(agent=caller.agent)
    return {**as_json(figures), "orientation": as_json(caller.vault.agents.orientation(caller.agent))}


def _changes(caller: Caller, limit: int, page: str | None = None, since: str | None = None) -> Json:
    found = caller.vault.changes(page, since=since, limit=limit, agent=caller.agent)
    room = len(fitting(found.changes))
    # The cursor must resume just where the reply ends, so a list that is too long is asked for again.
    return as_json(found) if room == len(found.changes) else _changes(caller, room, page, since)


def _tasks(caller: Caller, offset: int, limit: int, due: str = "", path: str = "") -> Json:
    found = caller.vault.tasks(path or (), due=due or None, agent=caller.agent)
    return part_of_list("tasks", found, offset, limit) | {"notes": found.notes}


def _evidence(caller: Caller, path: str, offset: int, limit: int) -> Json:
    found = caller.vault.evidence(path, agent=caller.agent)
    return part_of_list("claims", found.claims, offset, limit) | {"ok": found.ok, "notes": found.notes}


_QUESTION = {
    "query": described(
        TEXT, 'Words or a sentence, "a phrase", -excluded; tag:, path: and file: filter.', maxLength=2000
    ),
    "mode": described(
        TEXT, "vector and deep also match by meaning, but are slower.", enum=[*MODES], default="keyword"
    ),
    "collection": described(TEXT, "Only atlas, domains, intake, journal, or one domain by its name."),
    "folder": described(TEXT, "Only pages below this folder."),
    "type": described(TEXT, "Only pages of this type, such as person."),
    "tags": described(TEXTS, "Only pages with these tags."),
}

READS = {
    "search": Action(
        "Find pages, best first, each with its path, description and a snippet. Search before you write, "
        "to learn whether a page exists and what it is called.",
        takes("query", **_QUESTION, limit=count("How many pages.", 10, 50)),
        command="`vault search`",
        bounds="50 pages",
        returns=reply_of(results=list_of(Hit), notes=TEXTS),
        answer=_search,
    ),
    "ask": Action(
        "Answer a question with verbatim quotes. It reads dates, follows relations such as who works where, "
        "and lists `disagreements`. The answer rests on the `cited` passages. If `found` is false, the "
        "passages are only the nearest.",
        takes(
            "question",
            question=described(TEXT, "One question, in plain words, with names.", maxLength=2000),
            as_of=described(TEXT, "Answer for this past day, as YYYY-MM-DD."),
        ),
        command="`vault ask`",
        bounds="about 4,000 characters of quotes",
        returns=shape_of(Answer),
        answer=_ask,
    ),
    "context": Action(
        "Get the best sections on a subject, with their sources, inside a budget of tokens. "
        "Use it to read up on a subject in one call.",
        takes(
            "query",
            **_QUESTION,
            tokens=count("The budget.", 2000, 8000),
            light=described(FLAG, "Give only descriptions of pages."),
        ),
        command="`vault context`",
        bounds="8,000 tokens",
        returns=shape_of(Context),
        answer=lambda caller, **arguments: as_json(caller.vault.context(**arguments, agent=caller.agent)),
    ),
    "read": Action(
        "Read a page's markdown, and the revision that `apply` needs to replace or delete text. "
        "A long page comes in parts: the last part's revision is that of the whole page.",
        takes("page", page=described(TEXT, f"{PAGE} Page#Heading gives one section."), offset=OFFSET),
        command="`vault show`",
        bounds="in parts",
        returns=shape_of(PageText, next_offset=NEXT),
        answer=lambda caller, page, offset: part_of_text(caller.vault.read(page, agent=caller.agent), offset),
    ),
    "list": Action(
        "List pages with their properties, by folder or by a condition. To find pages by their text, search.",
        takes(
            folder=described(TEXT, "By default, the whole vault."),
            where=described(
                TEXT,
                "A condition on properties, such as: type = person and completeness < 0.5. It takes and, "
                "or, not and parentheses, and dates as 2026-06-01, 2026-06 or today.",
            ),
            sort=described(TEXT, "A property; -KEY is descending.", default="path"),
            orphans=described(FLAG, "Only pages with no link in or out."),
            unused=described(FLAG, "List the attachments that nothing uses."),
            limit=count("How many pages.", 50, 200),
            offset=OFFSET,
        ),
        command="`vault list`",
        bounds="in parts, 200 pages",
        returns=reply_of(pages=list_of(ListedPage), total=INTEGER, next_offset=NEXT, notes=TEXTS),
        answer=_list,
    ),
    "links": Action(
        "List the links in a page, or those that lead to it. `resolved` is null where a link is broken. "
        "With a `depth`, list its neighbours instead: the pages that are up to so many links away.",
        takes(
            page=described(TEXT, PAGE),
            direction=described(
                TEXT,
                "out (the default), in for back-links, or both (the default with a depth).",
                enum=[*DIRECTIONS],
            ),
            depth=described(INTEGER, "How many links away.", minimum=1, maximum=MAX_DEPTH),
            broken=described(FLAG, "Only broken links; without a page, in the whole vault."),
            relations=described(FLAG, "Only relations, such as works_at, and all of them."),
            as_of=described(TEXT, "Only the relations that held on this date."),
            limit=count("How many links.", 100, 200),
            offset=OFFSET,
        ),
        command="`vault links`, `vault backlinks`",
        bounds="in parts, 200 links",
        returns={
            **reply_of(
                links=list_of(ResolvedLink),
                relations=list_of(Relation),
                neighbours=list_of(Neighbour),
                total=INTEGER,
                next_offset=NEXT,
            ),
            "required": ["total", "next_offset"],
        },
        answer=_links,
    ),
    "tasks": Action(
        "List the open tasks, soonest due first. Tick one with `edit`'s set_task. Pass over one that is "
        "`claimed_by` another run.",
        takes(
            due=described(TEXT, "Only those due by this day: today, tomorrow or YYYY-MM-DD."),
            path=described(TEXT, "Only those in this page or folder, such as daily:today."),
            limit=count("How many tasks.", 100, 200),
            offset=OFFSET,
        ),
        command="`vault tasks`",
        bounds="in parts, 200 tasks",
        returns=reply_of(tasks=list_of(Task), total=INTEGER, next_offset=NEXT, notes=TEXTS),
        answer=_tasks,
    ),
    "evidence": Action(
        "Check whether each claim's cited source says it, with the source's words. Correct a draft of "
        "yours that has a contradicted or unsupported claim. A verdict is no proof.",
        takes(
            "path",
            path=described(TEXT, "A page or a folder.", minLength=1),
            limit=count("How many claims.", 50, 200),
            offset=OFFSET,
        ),
        command="`vault evidence`",
        bounds="in parts, 200 claims",
        returns=reply_of(claims=list_of(JudgedClaim), total=INTEGER, next_offset=NEXT, ok=FLAG, notes=TEXTS),
        answer=_evidence,
    ),
    "status": Action(
        "Start here in a vault that you don't know. Its `orientation` has the folders and what you may do "
        "in each, the usual properties, tags and types, the main pages and today's daily note. The rest "
        "counts what waits (your requests too), durable pages, and open tasks.",
        takes(),
        command="`vault status`",
        returns=shape_of(Status, orientation=shape_of(Orientation)),
        answer=_status,
    ),
    "changes": Action(
        "Learn which files were added, changed, moved or removed, when and by whom, oldest first, or a "
        "page's history. Pass `cursor` back as `since` for what came next: at once if `more`, or on your "
        "next run.",
        takes(
            page=described(TEXT, "Only this page, through its renames."),
            since=described(
                TEXT, "A cursor, or a time such as 2026-03-01 or 2h. By default 7 days, or all of a page."
            ),
            limit=count("How many changes.", 50, 200),
        ),
        command="`vault changes`",
        bounds="in parts, 200 changes",
        returns=shape_of(Changes),
        answer=_changes,
    ),
    "state": Action(
        "Read the note that you left with `save_state`, and your requests that still wait, each with any "
        "`problem` that keeps it from being committed. `decided` and `drafts` say what became of your "
        "other requests and your drafts, and why. Call it when you start work.",
        takes(offset=OFFSET),
        command="`vault agent NAME`",
        bounds="in parts",
        returns=shape_of(AgentState, next_offset=NEXT),
        answer=lambda caller, offset: part_of_text(caller.vault.agents.state(caller.agent), offset),
    ),
    "paths": Action(
        "List the paths of all pages.",
        takes(offset=OFFSET),
        tool=False,
        returns=reply_of(paths=TEXTS, next_offset=NEXT),
        answer=_paths,
    ),
    "tags": Action(
        "List the tags, the most used first.",
        takes(limit=count("How many tags.", 200, 1000), offset=OFFSET),
        tool=False,
        returns=reply_of(tags=list_of(TagCount), total=INTEGER, next_offset=NEXT),
        answer=lambda caller, **part: part_of_list("tags", caller.vault.tags(agent=caller.agent), **part),
    ),
    "duplicates": Action(
        "Find the pages that already cover a title.",
        takes("title", title=described(TEXT, "The title that a new page would have.", maxLength=MAX_TITLE)),
        tool=False,
        returns=reply_of(duplicates=TEXTS),
        answer=lambda caller, title: {
            "duplicates": fitting(caller.vault.intake.duplicates(title, agent=caller.agent))
        },
    ),
}
