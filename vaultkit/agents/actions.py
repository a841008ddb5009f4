"""The table of everything that an agent can ask for.

The MCP tools, the HTTP routes, OpenAPI, the policy's action names, the validation of requests and the
manual's table of tools all come from `ACTIONS`. To offer something new, add one entry to it.
"""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from vaultkit.agents.holds import warn_of_holds
from vaultkit.agents.replies import HIT, RECEIPT, fitting, part_of_list, part_of_text, receipt_reply, reply_of
from vaultkit.agents.request import Request
from vaultkit.agents.state import save_state
from vaultkit.errors import VaultError
from vaultkit.features.imports import document
from vaultkit.features.intake import adding
from vaultkit.features.intake.observations import observe
from vaultkit.schema import FLAG, INTEGER, OBJECT, TEXT, TEXTS, Json, described, listing, record, validate
from vaultkit.search import MODES
from vaultkit.serialize import as_json
from vaultkit.writer import requests
from vaultkit.writer.changeset import Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.transaction import BrainWriter

MAX_TITLE = 500  # characters


class Caller(NamedTuple):
    """The context of a request: the agent, its channel and the vault."""

    vault: Any  # an open Vault, whose class cannot be imported here because it is built on this package
    agent: str
    channel: str


class Action(NamedTuple):
    """An action that agents can request. A read sets `answer`, a write `write`, and a fetch both."""

    description: str  # for a model or a programmer
    schema: Json  # of the arguments
    command: str = ""  # its twin in the terminal, for the manual
    bounds: str = ""  # on the size of its reply, for the manual
    tool: bool = True  # whether MCP offers it
    route: str = ""  # its HTTP path, if it has one
    returns: Json = RECEIPT  # the schema of that route's reply
    answer: Callable[..., Json] | None = None  # takes the Caller and the arguments
    write: Callable[[TransactionManager, str, Json], Result] | None = None  # takes the agent and the payload
    check: Callable[[Json], Json] | None = None  # validates the arguments in place of `schema`
    payload: Callable[..., Json] = dict  # turns the arguments into the payload that is fingerprinted and kept
    payload_schema: Json | None = None  # by default `schema`, with no field required
    can_wait: bool = True  # whether the policy may hold the write for approval
    destructive: bool = False  # whether it can remove text

    @property
    def kind(self) -> Literal["read", "write", "fetch"]:
        return "read" if self.write is None else "write" if self.answer is None else "fetch"

    def arguments(self, given: Json) -> Json:
        """Validate a call's arguments and add the defaults. Models send null for what they leave out."""
        found = {key: value for key, value in given.items() if value is not None}
        if self.check:
            return self.check(found)
        fields = self.schema["properties"]
        validate(found, self.schema, "request", f"correct it (fields: {', '.join(fields) or 'none'})")
        whole = {key: int(value) for key, value in found.items() if isinstance(value, float)}  # 5.0 is valid
        found = {key: field["default"] for key, field in fields.items() if "default" in field} | found | whole
        return {key: found[key] for key in fields if key in found}  # a draft's properties keep this order


def call(caller: Caller, name: str, given: Json) -> Json:
    """Validate the arguments of an MCP or HTTP call, pass it through the policy, and return the reply."""
    action, gateway = ACTIONS[name], caller.vault.requests
    arguments = action.arguments(given)
    if action.answer is None:
        payload = action.payload(**arguments)
        return receipt_reply(gateway.submit(caller.agent, name, payload, channel=caller.channel))
    if action.kind == "read":  # a fetch asks the policy itself
        gateway.admit(caller.agent, channel=caller.channel)
    return action.answer(caller, **arguments)


def perform(manager: TransactionManager, request: Request) -> Result:
    """Validate the payload of a write request and carry it out. The caller has asked the policy."""
    if (action := ACTIONS[request.action]).write is None:
        writes = ", ".join(name for name, one in ACTIONS.items() if one.write)
        raise VaultError(f"`{request.action}` writes nothing; use one of: {writes}")
    validate(request.payload, action.payload_schema or {**action.schema, "required": []}, request.action)
    return action.write(manager, request.agent, request.payload)


def _search(caller: Caller, query: str, **options: Any) -> Json:
    found = caller.vault.search(query, agent=caller.agent, **options)
    return {"results": fitting(found), "notes": found.notes}


def _list(caller: Caller, sort: str, offset: int, limit: int, folder: str = "", where: str = "") -> Json:
    found = caller.vault.pages(folder or (), where=where or (), sort=sort, agent=caller.agent)
    return part_of_list("pages", found, offset, limit) | {"notes": found.notes}


def _links(caller: Caller, page: str, direction: str, offset: int, limit: int) -> Json:
    if direction == "in":
        return part_of_list("links", caller.vault.backlinks(page, agent=caller.agent), offset, limit)
    found = caller.vault.links(page, agent=caller.agent)
    return part_of_list("links", found, offset, limit) | {"notes": found.notes}


def _draft_payload(title: str, text: str = "", force: bool = False, **properties: Any) -> Json:
    given = {key: value for key, value in properties.items() if value}
    return {"title": title, "text": text, "properties": given, "force": force or None}


def _add(manager: TransactionManager, agent: str, given: Json) -> Result:
    title, text, properties = given.get("title", ""), given.get("text", ""), given.get("properties", {})
    return adding.add(manager, title, text, properties, agent=agent, force=given.get("force", False))


def _observe(manager: TransactionManager, agent: str, given: Json) -> Result:
    text, category = given.get("text", ""), given.get("category", "gap")
    return observe(manager, text, category, given.get("involves", ()), agent=agent)


def _check_operations(request: Json) -> Json:
    """Validate a request's operations one by one, so that an error names the one that is wrong."""
    try:
        return requests.validate_request(request)
    except VaultError as error:
        if error.code != "invalid-request":
            raise
        raise VaultError(error.cause, code=error.code, hint="see the tool's input schema") from None


def _apply(manager: TransactionManager, agent: str, given: Json) -> Result:
    request = {"ops": [], **given}  # a payload has no empty field
    return BrainWriter(manager, warn_of_holds).apply(request, agent=agent)


def _save_state(manager: TransactionManager, agent: str, given: Json) -> Result:
    return save_state(manager, agent, given.get("text", ""), given.get("status"), given.get("revision"))


def _fetch(caller: Caller, url: str) -> Json:
    from vaultkit.resolvers.errors import ResolverError
    from vaultkit.resolvers.network.guard import web_url

    try:
        web_url(url.strip())
    except ResolverError as error:  # the sender's fault, and no site's
        raise VaultError(f"url: {error}") from None
    return receipt_reply(caller.vault.imports.url(url, agent=caller.agent, channel=caller.channel))


def _import(manager: TransactionManager, agent: str, given: Json) -> Result:
    """Write fetched documents. Only vaultkit's importers build this payload, never a remote caller."""
    from vaultkit.features.imports.writing import write

    documents = [document.ImportedDocument.from_json(one) for one in given.get("documents", ())]
    return write(manager, agent, documents, by_owner=given.get("by_owner", False))


def _takes(*required: str, **fields: Json) -> Json:
    return record({}, fields) | {"required": [*required]}


def _count(description: str, default: int, most: int) -> Json:
    return described(INTEGER, description, default=default, minimum=1, maximum=most)


_PAGE = "A path, or any name that a wikilink would resolve."
_OFFSET = described(INTEGER, "The last reply's next_offset.", default=0, minimum=0)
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

ACTIONS: Mapping[str, Action] = {
    "search": Action(
        "Find pages, best first, each with its path, description and a snippet. Search before you write, "
        "to learn whether a page exists and what it is called.",
        _takes("query", **_QUESTION, limit=_count("How many pages.", 10, 50)),
        command="`vault search`",
        bounds="50 pages",
        route="/search",
        returns=reply_of(results=listing(HIT)),
        answer=_search,
    ),
    "context": Action(
        "Get the best sections on a subject, with their sources, inside a budget of tokens. "
        "Use it to answer a question in one call.",
        _takes(
            "query",
            **_QUESTION,
            tokens=_count("The budget.", 2000, 8000),
            light=described(FLAG, "Give only descriptions of pages."),
        ),
        command="`vault context`",
        bounds="8,000 tokens",
        answer=lambda caller, **arguments: as_json(caller.vault.context(**arguments, agent=caller.agent)),
    ),
    "read": Action(
        "Read a page's markdown, and the revision that `apply` needs to replace or delete text. "
        "A long page comes in parts: the last part's revision is that of the whole page.",
        _takes("page", page=described(TEXT, f"{_PAGE} Page#Heading gives one section."), offset=_OFFSET),
        command="`vault show`",
        bounds="in parts",
        answer=lambda caller, page, offset: part_of_text(caller.vault.read(page, agent=caller.agent), offset),
    ),
    "list": Action(
        "List pages with their properties, by folder or by a condition. To find pages by their text, search.",
        _takes(
            folder=described(TEXT, "By default, the whole vault."),
            where=described(
                TEXT,
                "A condition on properties, such as: type = person and completeness < 0.5. It takes and, "
                "or, not and parentheses, and dates as 2026-06-01, 2026-06 or today.",
            ),
            sort=described(TEXT, "A property; -KEY is descending.", default="path"),
            limit=_count("How many pages.", 50, 200),
            offset=_OFFSET,
        ),
        command="`vault list`",
        bounds="in parts, 200 pages",
        answer=_list,
    ),
    "links": Action(
        "List the links in a page, or those that lead to it. `resolved` is null where a link is broken.",
        _takes(
            "page",
            page=described(TEXT, _PAGE),
            direction=described(
                TEXT, "out for the page's links, in for back-links.", enum=["out", "in"], default="out"
            ),
            limit=_count("How many links.", 100, 200),
            offset=_OFFSET,
        ),
        command="`vault links`, `vault backlinks`",
        bounds="in parts, 200 links",
        answer=_links,
    ),
    "status": Action(
        "See the vault at a glance: what waits (your requests too), durable pages, and open tasks.",
        _takes(),
        command="`vault status`",
        answer=lambda caller: as_json(caller.vault.overview.status(agent=caller.agent)),
    ),
    "state": Action(
        "Read the note that you left with `save_state`, and your requests that still wait, each with any "
        "`problem` that keeps it from being committed. Call it when you start work.",
        _takes(offset=_OFFSET),
        command="`vault agent NAME`",
        bounds="in parts",
        answer=lambda caller, offset: part_of_text(caller.vault.agents.state(caller.agent), offset),
    ),
    "duplicates": Action(
        "Find the pages that already cover a title.",
        _takes("title", title=described(TEXT, "The title that a new page would have.", maxLength=MAX_TITLE)),
        tool=False,
        route="/duplicates",
        returns=reply_of(duplicates=TEXTS),
        answer=lambda caller, title: {
            "duplicates": fitting(caller.vault.intake.duplicates(title, agent=caller.agent))
        },
    ),
    "add": Action(
        "Keep new knowledge as a draft. It can become durable only with a type, a description and a source. "
        "It is refused if a page has this name already: change that page instead.",
        _takes(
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
            source_url=described(TEXT, "A URL that you have really seen."),
            source_date=described(TEXT, "YYYY-MM-DD."),
            tags=described(TEXTS, "Tags, without #."),
            force=described(FLAG, "Add it although a page on something else has this name."),
        ),
        command="`vault add`",
        route="/intake/structured",
        write=_add,
        payload=_draft_payload,
        payload_schema=record({}, {"title": TEXT, "text": TEXT, "properties": OBJECT, "force": FLAG}),
    ),
    "observe": Action(
        "Tell the owner something about the vault itself, such as a missing page or two that disagree.",
        _takes(
            "text",
            text=described(TEXT, "The remark, in Markdown."),
            category=described(TEXT, "gap (the default), contradiction, connection, friction or structural."),
            involves=described(TEXTS, "The pages that it is about."),
        ),
        command="`vault observe`",
        write=_observe,
    ),
    "apply": Action(
        "Change pages in one transaction: all operations become one commit, or none does. Text is Markdown. "
        "In a durable page, new text needs `sources` and may link only to pages that exist. To replace "
        "or delete text, pass the `revision` from `read`. A change to a durable page may wait for approval.",
        requests.schema(),
        command="`vault apply`, with the same schema",
        write=_apply,
        check=_check_operations,
        payload_schema=OBJECT,  # the writer checks the rest
        destructive=True,
    ),
    "save_state": Action(
        "Leave a note for your next start: what you were doing, and what is left. It replaces the last one.",
        _takes(
            text=described(TEXT, "Markdown. Without it, the old text stays."),
            status=described(TEXT, "Such as active or idle."),
            revision=described(
                TEXT, "From `state`. With it, what another run has saved since is not erased."
            ),
        ),
        command="`vault agent NAME --save`",
        write=_save_state,
        can_wait=False,  # it holds the time of its saving, so no approval would match its diff
        destructive=True,
    ),
    "import": Action(
        "Fetch a public URL, and keep what it holds as a draft.",
        _takes(
            "url",
            url=described(TEXT, "An http or https URL.", pattern="^[Hh][Tt][Tt][Pp][Ss]?://", maxLength=4000),
        ),
        tool=False,
        route="/intake",
        answer=_fetch,
        write=_import,
        payload_schema=record({}, {"documents": listing(document.SCHEMA), "by_owner": FLAG, "after": TEXT}),
    ),
}

TOOLS = {name: action for name, action in ACTIONS.items() if action.tool}
ROUTES = {action.route: name for name, action in ACTIONS.items() if action.route}
# What the machine's config may say of each write, and of `read`, which stands for every read.
DECISIONS = {
    name: ("allow", "approve", "deny") if action.write and action.can_wait else ("allow", "deny")
    for name, action in ACTIONS.items()
    if action.write or name == "read"
}
