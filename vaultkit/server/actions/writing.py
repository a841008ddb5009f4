"""The actions that change something: writes, which go to the gateway, and claims."""

from functools import partial
from typing import Any

from vaultkit.agents.claims import MAX_MINUTES, Claim
from vaultkit.errors import VaultError
from vaultkit.features.absorb.results import Decision, Draft, Entry, NewTask, Question
from vaultkit.features.intake.quotes import quoting
from vaultkit.schema import FLAG, TEXT, TEXTS, Json, described
from vaultkit.serialize import as_json
from vaultkit.server.actions.declaration import MAX_TITLE, PAGE, Action, Caller, count, takes
from vaultkit.server.actions.operations import check_operation, check_request, edit_schema, short_schema
from vaultkit.server.replies import RECEIPT, fitting, list_of, receipt_reply, reply_of, shape_of


def _submit(action: str, caller: Caller, /, **payload: Any) -> Json:
    return receipt_reply(caller.vault.requests.submit(caller.agent, action, payload, channel=caller.channel))


def _add(caller: Caller, title: str, text: str = "", force: bool = False, **properties: Any) -> Json:
    cited = quoting(properties.pop("page", None), properties.pop("quote", None))
    given = {key: value for key, value in properties.items() if value} | cited
    return _submit("add", caller, title=title, text=text, properties=given, force=force or None)


def _absorb(caller: Caller, pages: list[str], apply: bool = False) -> Json:
    vault, agent = caller.vault, caller.agent
    vault.requests.admit(agent, channel=caller.channel)
    found = vault.absorb(pages, agent=agent)
    reply = {key: fitting(getattr(found, key)) for key in _ABSORBED}
    if not apply:
        return {**reply, "commit": None}
    revisions = [vault.read(page, agent=agent).revision for page in pages]
    receipt = _submit("absorb", caller, pages=pages, revisions=revisions)
    daily = {one["path"] for one in (*reply["tasks"], *reply["decisions"]) if one["path"] != one["source"]}
    if receipt["status"] == "done" and daily - {*receipt["changed"]}:
        note = "you may not write the daily note, so the tasks and decisions are left to the owner"
        reply |= {"tasks": [], "decisions": [], "notes": [*reply["notes"], note]}
    return {**reply, **receipt}


def _claim(
    caller: Caller, minutes: int, page: str | None = None, release: bool = False, **which: str
) -> Json:
    caller.vault.requests.admit(caller.agent, channel=caller.channel)
    agents, agent = caller.vault.agents, caller.agent
    made = None if release or page is None else agents.claim(agent, page, minutes=minutes, **which)
    if which.get("task") and not (made or release):
        raise VaultError("give the `page` that holds the task", code="invalid-request")
    ended = agents.release(agent, page, **which) if release else []
    return {"claim": as_json(made), "released": fitting(ended), "claims": fitting(agents.claims(agent=agent))}


def _save_state(caller: Caller, claim: Json | None = None, **state: str) -> Json:
    claimed = _claim(caller, **SUBMISSIONS["claim"].arguments(claim)) if claim is not None else {}
    return claimed if claimed and not state else {**_submit("save_state", caller, **state), **claimed}


def _fetch(caller: Caller, url: str) -> Json:
    from vaultkit.resolvers.errors import ResolverError
    from vaultkit.resolvers.network.guard import web_url

    try:
        web_url(url.strip())
    except ResolverError as error:  # the sender's fault, and no site's
        raise VaultError(f"url: {error}") from None
    return receipt_reply(caller.vault.imports.url(url, agent=caller.agent, channel=caller.channel))


_ABSORBED = {
    "entries": list_of(Entry),
    "tasks": list_of(NewTask),
    "decisions": list_of(Decision),
    "drafts": list_of(Draft),
    "questions": list_of(Question),
    "notes": TEXTS,
}
_CLAIM = takes(
    page=described(TEXT, PAGE),
    task=described(TEXT, "Words of one open task in the page, to claim only that.", maxLength=500),
    run=described(TEXT, "The `run` of your first claim. Without it, you count as a new run."),
    minutes=count("When the claim lapses.", 30, MAX_MINUTES),
    release=described(FLAG, "End the run's claims, or those on the page or task."),
)
_CLAIM_HELP = (
    "Claim a page or a task before long work, so that other runs pass it over. If that is refused as "
    "`claimed`, pass it over yourself. Claim again to renew. With no fields, list all runs' claims."
)
_CLAIM_REPLY = reply_of(claim=shape_of(Claim | None), released=list_of(Claim), claims=list_of(Claim))

SUBMISSIONS: dict[str, Action] = {
    "add": Action(
        "Keep new knowledge as a draft. It can become durable only with a type, a description and a source. "
        "It is refused if a page has this name already: change that page instead.",
        takes(
            "title",
            title=described(TEXT, "The subject's name.", maxLength=MAX_TITLE),
            text=described(
                TEXT, "Markdown, with [[links]] to pages that exist. What could run or load is defused."
            ),
            type=described(
                TEXT, "Usually concept, person, organization, reference, idea or meeting-extract."
            ),
            description=described(TEXT, "About 150 characters on why one would search for this page."),
            source=described(TEXT, "Where you learned it, such as meeting."),
            page=described(TEXT, "The page or PDF in the vault that says it."),
            quote=described(TEXT, "Its words, copied exactly. They are checked."),
            source_url=described(TEXT, "A URL that you have really seen."),
            source_date=described(TEXT, "YYYY-MM-DD."),
            tags=described(TEXTS, "Tags, without #."),
            force=described(FLAG, "Add it although a page on something else has this name."),
        ),
        command="`vault add`",
        route="/intake/structured",
        kind="write",
        answer=_add,
    ),
    "observe": Action(
        "Tell the owner something about the vault itself, such as a missing page or two that disagree.",
        takes(
            "text",
            text=described(TEXT, "The remark, in Markdown."),
            category=described(TEXT, "gap (the default), contradiction, connection, friction or structural."),
            involves=described(TEXTS, "The pages that it is about."),
        ),
        command="`vault observe`",
        kind="write",
        answer=partial(_submit, "observe"),
    ),
    "edit": Action(
        "Make one everyday change to any note: fix a sentence, add to a section or to daily:today, tick a "
        "task, or make a note. It may wait for the owner's approval. For several changes, use `apply`.",
        edit_schema(),
        command="`vault edit`, `append`, `new`, `tasks --done`",
        kind="write",
        answer=lambda caller, **operation: _submit("apply", caller, ops=[operation]),
        check=check_operation,
        destructive=True,
    ),
    "apply": Action(
        "Change pages in one transaction: all operations become one commit, or none does. Text is Markdown. "
        "In a durable page, new text needs `sources` and may link only to pages that exist. To replace "
        "or delete text, pass the `revision` from `read`. A change may wait for approval.",
        short_schema(),
        command="`vault apply`",
        kind="write",
        answer=partial(_submit, "apply"),
        check=check_request,
        destructive=True,
    ),
    "absorb": Action(
        "Quote a meeting note, transcript, thread or clip in the timeline of each page that it speaks of, "
        "and note its tasks and decisions. It only adds, and may wait for approval.",
        takes(
            "pages",
            pages=described(TEXTS, "The sources, by path or name.", minItems=1, maxItems=20),
            apply=described(FLAG, "Write it. Without this, only see what it would add."),
        ),
        command="`vault absorb`",
        kind="write",
        returns={**reply_of(**RECEIPT["properties"], **_ABSORBED), "required": ["commit", *_ABSORBED]},
        answer=_absorb,
    ),
    "save_state": Action(
        "Leave a note for your next start: what you were doing, and what is left. It replaces the last one. "
        "A long one is compacted, and keeps its open `- [ ]` tasks. With `claim` alone, it only tells other "
        "runs what you work on.",
        takes(
            text=described(TEXT, "Markdown. Without it, the old text stays."),
            status=described(TEXT, "Such as active or idle."),
            revision=described(
                TEXT, "From `state`. With it, what another run has saved since is not erased."
            ),
            claim=described(_CLAIM, _CLAIM_HELP),
        ),
        command="`vault agent NAME --save`, `vault claim`",
        kind="write",
        returns={**reply_of(**RECEIPT["properties"], **_CLAIM_REPLY["properties"]), "required": []},
        answer=_save_state,
        destructive=True,
    ),
    "claim": Action(_CLAIM_HELP, _CLAIM, tool=False, kind="write", returns=_CLAIM_REPLY, answer=_claim),
    "import": Action(
        "Fetch a public URL, and keep what it holds as a draft.",
        takes(
            "url",
            url=described(TEXT, "An http or https URL.", pattern="^[Hh][Tt][Tt][Pp][Ss]?://", maxLength=4000),
        ),
        tool=False,
        route="/intake",
        kind="fetch",
        answer=_fetch,
    ),
}
