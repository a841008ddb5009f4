"""The routines that the MCP server offers as prompts."""

from typing import NamedTuple

from mcp import MCPError, types


class Routine(NamedTuple):
    """A task that an agent does again and again, as the owner would ask for it."""

    description: str
    text: str
    argument: str = ""  # what the owner supplies, if anything; it follows the text


_WAITING = "If a change is `waiting`, tell me that it needs my tick on the review page."

ROUTINES = {
    "start": Routine(
        "Get to know the vault, and resume earlier work.",
        "Call `status` to learn how my vault is laid out, and read any page under its `instructions`. Then "
        "call `state`. Tell me in a few lines where you left off, what became of your drafts and requests, "
        "and what you would do next.",
    ),
    "answer": Routine(
        "Answer a question from the vault's pages.",
        "Answer the question below from my vault. Start with `ask`, and use `context` and `read` where "
        "that is not enough. Name the page behind each statement. If the vault does not say, say so.",
        "question",
    ),
    "remember": Routine(
        "Keep a fact, on the page where it belongs.",
        "Keep the fact below in my vault. `search` for its subject first. If a page covers it, `read` that "
        f"page and change it with `edit`. Otherwise `add` a draft. Give the fact's source. {_WAITING}",
        "fact",
    ),
    "meeting": Routine(
        "Carry a meeting's news and tasks to the pages that they concern.",
        "`read` the meeting note named below. For each person, organization or project that it has news of, "
        "`search` for the page. In one `apply`, give each a dated entry with `append_timeline`, citing the "
        f"note. `add` a draft for each that has no page. Then list who promised what. {_WAITING}",
        "page",
    ),
    "morning": Routine(
        "Plan the day from what is due and what changed.",
        "Call `tasks` for what is due by today, and `changes` for what happened since yesterday. Give me a "
        "short plan for the day, naming the pages. Offer to add it to `daily:today` with `edit`.",
    ),
    "weekly-review": Routine(
        "Sum up the week, and find what was left undone.",
        "Call `changes` for the last 7 days, and `read` the pages that changed most. Sum up the week by "
        "subject, naming the pages. List the overdue `tasks`. `observe` any gap or contradiction.",
    ),
    "finish": Routine(
        "Leave a note for the next session.",
        "Call `state`, then `save_state` with its revision. Keep what still holds, and add what you did, "
        "what is left as open tasks, and which of your changes wait for me.",
    ),
}


async def list_prompts(*_: object) -> types.ListPromptsResult:
    prompts = [
        types.Prompt(
            name=name,
            description=one.description,
            arguments=[types.PromptArgument(name=one.argument, required=True)] if one.argument else [],
        )
        for name, one in ROUTINES.items()
    ]
    return types.ListPromptsResult(prompts=prompts)


async def get_prompt(_: object, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if (routine := ROUTINES.get(params.name)) is None:
        raise MCPError(types.INVALID_PARAMS, f"there is no such prompt; use one of: {', '.join(ROUTINES)}")
    given = (params.arguments or {}).get(routine.argument, "").strip()
    if routine.argument and not given:
        raise MCPError(types.INVALID_PARAMS, f"give the argument `{routine.argument}`")
    text = types.TextContent(type="text", text=f"{routine.text}\n\n{given}".strip())
    message = types.PromptMessage(role="user", content=text)
    return types.GetPromptResult(description=routine.description, messages=[message])
