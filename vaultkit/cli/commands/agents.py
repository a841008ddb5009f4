"""Commands for agents: the servers that they call, their tokens and their state."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from vaultkit.cli.common import DryRunFlag, JsonFlag, opened, text_or_piped
from vaultkit.cli.output import note
from vaultkit.errors import VaultError
from vaultkit.vault import Vault
from vaultkit.wording import some
from vaultkit.writer.access import agent_name

if TYPE_CHECKING:
    from vaultkit.agents.claims import Claim
    from vaultkit.agents.orientation import Orientation
    from vaultkit.agents.state import AgentState, AgentSummary


def _require_ready(vault: Vault) -> None:
    if not all(map(find_spec, ("mcp", "starlette", "uvicorn"))):
        raise VaultError("the servers need an extra: run `pip install 'vaultkit-md[server]'`")
    from vaultkit.server.failures import check_settings

    check_settings(vault.root)


def mcp(
    context: typer.Context,
    agent: Annotated[str, typer.Option(metavar="NAME", help="Whom the client reads and writes as.")],
) -> None:
    """Serve the vault to one agent, by MCP on standard input and output.

    vault -C ~/notes mcp --agent curator
    """
    with opened(context, False) as (vault, output):
        output.progress.stop()
        _require_ready(vault)
        from vaultkit.server.mcp import serve_stdio

        serve_stdio(vault.root, agent_name(agent))


def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8765,
    rate: Annotated[int, typer.Option(metavar="N", min=1, help="Requests a minute, for each agent.")] = 600,
    server_name: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A host name that clients use.")
    ] = None,
) -> None:
    """Serve intake, search and MCP over HTTP, to those who have a token.

    vault serve --port 8765
    """
    from ipaddress import ip_address

    from vaultkit.server.tokens import TokenStore

    with opened(context, False) as (vault, output), suppress(KeyboardInterrupt):
        output.progress.stop()
        _require_ready(vault)
        holders, problems = TokenStore(vault.root).load_tokens()
        for problem in problems:
            note(f"warning: {problem}")
        if not holders:
            raise VaultError("nobody has a token for this vault; make one with `vault token NAME`")
        from vaultkit.server.http import listen, serve_http

        with listen(host, port) as listener:
            address, port = listener.getsockname()[:2]
            if not ip_address(address).is_loopback:
                note(
                    "warning: other machines can reach this, and tokens travel unencrypted. Put TLS in front."
                )
            note(f"Serving at http://{f'[{address}]' if ':' in address else address}:{port}")
            serve_http(vault.root, listener, rate=rate, names=[host, *(server_name or ())])


def token(
    context: typer.Context,
    agent: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The agent. Without one, list who has a token.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="End this agent's token, at once.")] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Make an agent's token for `vault serve`, and show it once.

    vault token curator
    """
    from vaultkit.server.tokens import TokenStore

    with opened(context, as_json, dry_run) as (vault, output):
        tokens = TokenStore(vault.root, dry_run=dry_run)
        if agent is None:
            if revoke:
                raise VaultError("say whose token to revoke: `vault token NAME --revoke`")
            holders, problems = tokens.load_tokens()
            for problem in problems:
                note(f"warning: {problem}")
            held = [{"agent": one.agent, "created": one.created} for one in holders]
            output.show(
                {"tokens": held}, [f"{one['created']}  {one['agent']}" for one in held] or ["No tokens."]
            )
        elif revoke:
            tokens.revoke(agent)
            output.show({"revoked": agent}, [f"{'Would revoke' if dry_run else 'Revoked'} {agent}'s token."])
        else:
            made = tokens.make(agent_name(agent))
            output.show({"agent": agent, "token": made}, [made or f"Would make a token for {agent}."])
            if made:
                note("Keep it now: it cannot be shown again.")


def grant(
    context: typer.Context,
    agent: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The agent. Without one, list the grants.")
    ] = None,
    folders: Annotated[
        list[str] | None, typer.Argument(metavar="FOLDER", help="A folder or a page; . is the whole vault.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take these folders back, or all.")] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Let an agent change a folder without asking, or take that back.

    vault grant claude Projects Daily
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if agent is None:
            if revoke:
                raise VaultError("say whose folders to take back: `vault grant NAME --revoke`")
            grants = vault.agents.grants()
            output.show(
                {"grants": grants},
                [f"{one.agent}: {', '.join(one.write)}" for one in grants] or ["No grants."],
            )
            return
        now = (vault.agents.revoke if revoke else vault.agents.grant)(agent, folders or ())
        may = "would be able to" if dry_run else "may"
        output.show(now, [f"{now.agent} {may} change without asking: {', '.join(now.write) or 'no folder'}"])
        for folder in (one for one in now.write if not (vault.root / one).exists()):
            note(f"note: {folder} does not exist yet.")


def agent(
    context: typer.Context,
    name: Annotated[
        str | None, typer.Argument(help="The agent. Without one, list who works on what.")
    ] = None,
    save: Annotated[bool, typer.Option("--save", help="Write the state, and count a session.")] = False,
    orient: Annotated[bool, typer.Option("--orient", help="Show the vault's layout, as it sees it.")] = False,
    text: Annotated[str | None, typer.Option(help="Markdown. By default, standard input.")] = None,
    status: Annotated[str | None, typer.Option(metavar="TEXT", help="Such as 'active' or 'idle'.")] = None,
    revision: Annotated[
        str | None, typer.Option(metavar="ID", help="Save only if the state is still as --json gave it.")
    ] = None,
    hand_to: Annotated[
        str | None, typer.Option(metavar="NAME", help="Move the saved text to this agent's state.")
    ] = None,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """List the agents and their claims, or show, save or hand over a state.

    vault agent
    vault agent curator --save --text "Half way through the kilns."
    vault agent curator --hand-to scout
    """
    writes = save or hand_to is not None
    with opened(context, as_json, dry_run) as (vault, output):
        if not save and (text, status, revision) != (None, None, None):
            raise VaultError("--text, --status and --revision are for writing the state; add --save")
        if (writes and name is None) or (save and hand_to is not None):
            raise VaultError("name the agent, and give either --save or --hand-to")
        if name is None:
            agents = vault.agents.listed()
            lines = [line for one in agents for line in _summary_lines(one)]
            output.show({"agents": agents}, lines or ["No agent has a state or a claim."])
        elif hand_to is not None:
            output.result(vault.agents.hand_over(name, hand_to))
        elif save:
            output.result(
                vault.agents.save_state(name, text_or_piped(text), status=status, revision=revision)
            )
        elif orient:
            found = vault.agents.orientation(name)
            output.show(found, _orientation_lines(found))
        else:
            state = vault.agents.state(name)
            output.show(state, _state_lines(state))


def claim(
    context: typer.Context,
    page: Annotated[str | None, typer.Argument(help="The page to claim or release.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Whose run it is.")] = None,
    task: Annotated[str | None, typer.Option(metavar="WORDS", help="Only this task in the page.")] = None,
    run: Annotated[str | None, typer.Option(metavar="ID", help="This run. By default, a new one.")] = None,
    minutes: Annotated[int, typer.Option(metavar="N", help="When the claim lapses.")] = 30,
    release: Annotated[
        bool, typer.Option("--release", help="End the run's claims. Without --agent, anybody's.")
    ] = False,
    dry_run: DryRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Claim a page or a task for a time, so that other runs pass it over.

    vault claim wabi --agent curator --run nightly
    vault claim --release --agent curator --run nightly
    """
    with opened(context, as_json, dry_run) as (vault, output):
        if release:
            ended = vault.agents.release(agent, page, task=task, run=run)
            lines = [f"Released: {_claim_line(one)}" for one in ended]
            output.show({"claim": None, "released": ended}, lines or ["No such claim."])
        elif page is None or agent is None:
            raise VaultError("give a page and --agent; `vault agent` lists the claims")
        else:
            made = vault.agents.claim(agent, page, task=task, run=run, minutes=minutes)
            output.show({"claim": made, "released": []}, [f"Claimed: {_claim_line(made)}"])


def _claim_line(held: "Claim") -> str:
    task = f": {held.task}" if held.task else ""
    return f"{held.path}{task}  (run {held.run}, until {held.until.astimezone():%H:%M})"


def _summary_lines(summary: "AgentSummary") -> Iterator[str]:
    saved = summary.last_active and f"saved {summary.last_active[:16].replace('T', ' ')}"
    facts = ("running" if summary.claims else "no claim", summary.status, saved)
    yield f"{summary.agent}: {', '.join(filter(None, facts))}"
    yield from (f"  {_claim_line(one)}" for one in summary.claims)


def _orientation_lines(found: "Orientation") -> list[str]:
    lists = {
        "Instructions": found.instructions,
        "Daily note": [found.daily_note],
        "Types": found.types,
        "Properties": [one.key for one in found.properties],
        "Tags": found.tags,
        "Most linked": found.most_linked,
        "Templates": found.templates,
    }
    folders = (f"{one.pages:6,}  {one.access:8} {one.path}/" for one in found.folders)
    return [*folders, *(f"{title}: {', '.join(names)}" for title, names in lists.items() if names)]


def _state_lines(state: "AgentState") -> list[str]:
    facts = {"status": state.status, "last active": state.last_active, "sessions": state.session_count}
    known = [f"{key}: {value}" for key, value in facts.items() if value]
    saved = [state.path, *known] if known or state.text else [f"{state.agent} has saved no state yet."]
    waiting = [
        f"{_request_name(one.fingerprint, one.pages)} "
        + (f"cannot be committed: {one.problem}" if one.problem else "; ".join(["waits", *one.warnings]))
        for one in state.requests
    ]
    waiting += (
        f"{_request_name(one.fingerprint, one.pages)} {one.status}: {one.reason}" for one in state.decided
    )
    waiting += (f"{one.page or one.path} {one.status}: {one.reason}" for one in state.drafts)
    return [*saved, *waiting, *(["", state.text] if state.text else [])]


def _request_name(fingerprint: str, pages: Sequence[str]) -> str:
    return f"request {fingerprint[:8]}" + (f" on {some(pages, 2)}" if pages else "")
