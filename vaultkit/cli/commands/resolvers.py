"""Commands for resolvers and their budget."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
import yaml

from vaultkit.cli.common import JsonFlag, opened, piped
from vaultkit.cli.terminal import Table, cut
from vaultkit.disk.machine import machine_file
from vaultkit.errors import VaultError
from vaultkit.wording import counted

if TYPE_CHECKING:
    from vaultkit.resolvers.budget import Spending
    from vaultkit.resolvers.conformance import ContractResult
    from vaultkit.resolvers.registry import ListedResolver

MAX_REQUEST = 1024 * 1024


IdArgument = Annotated[str, typer.Argument(metavar="RESOLVER", help="An id, as `vault resolvers` lists it.")]


def resolvers(context: typer.Context, as_json: JsonFlag = False) -> None:
    """List the look-ups, and what each one needs. Exits 1 if a plugin or a cap is broken.

    vault resolvers
    """
    if context.invoked_subcommand and as_json:
        context.fail(f"Put --json after `{context.invoked_subcommand}`.")
    if context.invoked_subcommand:
        return
    with opened(context, as_json) as (vault, output):
        rows, problems, is_capped = vault.resolvers.listed(), [*vault.resolvers.problems().values()], True
        try:
            is_capped = vault.resolvers.budget().cap is not None
        except VaultError as error:
            problems.append(str(error))
        lines = [*_listing(rows, is_capped), *(f"\nerror: {problem}" for problem in problems)]
        output.show({"resolvers": rows, "problems": problems}, lines)
    raise typer.Exit(int(bool(problems)))


def _listing(rows: Sequence["ListedResolver"], is_capped: bool) -> Iterator[object]:
    yield Table(
        [
            (row.id, row.cost, row.backend, "ready" if row.available else f"needs {', '.join(row.needs)}")
            for row in rows
        ]
    )
    if not all(row.available for row in rows):
        yield "\nSet a name in capitals as an environment variable, or put its value in"
        yield f"{machine_file()}. `vault resolvers show ID` prints the lines for that."
    if not is_capped:
        yield "\nPaid resolvers spend nothing until you set a cap; `vault budget` says how."


def _config_lines(root: Path, section: dict[str, Any]) -> Iterator[str]:
    """Yield one section of the machine's config, ready to paste."""
    file = machine_file()
    yield f"{'Merge this into' if file.exists() else 'Put this in'} {file}:\n"
    yield yaml.safe_dump({"vaults": {str(root): section}}, allow_unicode=True, sort_keys=False).rstrip()


def show(context: typer.Context, name: IdArgument, as_json: JsonFlag = False) -> None:
    """Show a resolver's schemas, examples and prices.

    vault resolvers show brain_slug_lookup
    """
    with opened(context, as_json) as (vault, output):
        resolver, service = vault.resolvers.get(name), vault.resolvers.service(name)
        backend, needs = resolver.backend, resolver.missing(service)
        facts = {
            "id": name,
            "description": resolver.description,
            "cost": resolver.cost_at(service),
            "backend": backend.name,
            "available": resolver.available(service),
            "needs": needs,
            "url": service.url,
            "endpoints": service.endpoints,
            "hosted": service.hosted,
            "variables": backend.secrets,
            "options": service.options,
            "prices": service.prices,
            "fallback": resolver.fallback,
            "cache_seconds": resolver.cache_seconds,
            "deadline_seconds": resolver.deadline_seconds,
            "input_schema": resolver.input_schema,
            "output_schema": resolver.output_schema,
            "examples": resolver.examples,
        }
        shown = {key: fact for key, fact in facts.items() if fact or isinstance(fact, int)}
        plain = json.loads(json.dumps(shown, default=dict))
        lines = [yaml.safe_dump(plain, allow_unicode=True, sort_keys=False, default_flow_style=None).rstrip()]
        blanks: dict[str, Any] = {"keys": ["..."]} if backend.key in needs else {}
        if variables := {one: "..." for one in backend.variables if one in needs}:
            blanks["variables"] = variables
        if f"services.{backend.name}.url" in needs:
            blanks["url"] = "..."
        if blanks:
            lines += ["\nA name in capitals may be an environment variable instead."]
            lines += _config_lines(vault.root, {"services": {backend.name: blanks}})
        output.show(facts, lines)


def run(
    context: typer.Context,
    name: IdArgument,
    request: Annotated[str, typer.Argument(metavar="JSON", help="By default, standard input.")] = "-",
    again: Annotated[bool, typer.Option("--again", help="Ask again, though the answer is cached.")] = False,
    private: Annotated[bool, typer.Option("--private", help="Refuse to ask a hosted service.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="The output is JSON in any case.")] = False,
) -> None:
    """Run a resolver: JSON in, and one JSON object out, also when it fails.

    vault resolvers run brain_slug_lookup '{"name": "Wabi"}'
    """
    with opened(context, as_json=True) as (vault, output):
        vault.resolvers.get(name)
        asked = _request(piped(MAX_REQUEST) if request == "-" else os.fsencode(request))
        output.show(vault.resolvers.run(name, asked, again=again, private=private), [])


def _request(data: bytes) -> Any:
    if len(data) > MAX_REQUEST:
        raise VaultError("the request is over the limit of 1 MB; send less")
    try:
        return json.loads(data) if data.strip() else {}
    except (ValueError, RecursionError) as error:
        raise VaultError(
            f"""the request is not valid JSON ({error}); write it like '{{"field": "value"}}'"""
        ) from None


def log(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Show how often each resolver was asked, answered from the cache, needed a model or failed.

    vault resolvers log
    """
    from vaultkit.resolvers.records import LOG_DAYS

    with opened(context, as_json) as (vault, output):
        rows = vault.resolvers.usage()
        head = f"last {LOG_DAYS} days", "direct", "cached", "fallback", "empty", "failed", "median"
        table = Table([(*row[:-1], f"{row.median_seconds:.2f} s") for row in rows], head)
        output.show({"days": LOG_DAYS, "resolvers": rows}, [table if rows else "No calls are logged."])


def test(
    context: typer.Context,
    name: Annotated[
        str | None, typer.Argument(metavar="RESOLVER", help="By default, every resolver.")
    ] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Send nothing.")] = False,
    paid: Annotated[bool, typer.Option("--paid", help="Run paid examples too, within the budget.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Test resolvers against their contract, and run their examples. Exits 1 if a check fails.

    vault resolvers test --offline
    """
    with opened(context, as_json) as (vault, output):
        checks = vault.resolvers.test(name, offline=offline, paid=paid)
        output.show({"checks": checks}, _verdict_lines(checks))
    raise typer.Exit(int(any(check.status == "failed" for check in checks)))


def _verdict_lines(checks: Sequence["ContractResult"]) -> Iterator[str]:
    for name in dict.fromkeys(check.resolver for check in checks):
        own = [check for check in checks if check.resolver == name]
        yield f"{name}: {_tally(own)}"
        for status, reason in dict.fromkeys(check[2:] for check in own if check.status != "passed"):
            which = ", ".join(check.check for check in own if check[2:] == (status, reason))
            yield f"  {status} {which}: {reason}"
    yield f"{counted(len(checks), 'check')}: {_tally(checks)}"


def _tally(checks: Sequence["ContractResult"]) -> str:
    return ", ".join(f"{count} {status}" for status, count in Counter(one.status for one in checks).items())


def budget(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Show today's spending against the caps.

    vault budget
    """
    with opened(context, as_json) as (vault, output):
        today = vault.resolvers.budget()
        lines = [*_spending_lines(today)]
        if today.cap is None:
            lines += ["No cap is set for the day, so paid resolvers are refused. Caps are US dollars a day."]
            lines += _config_lines(vault.root, {"budget": {"day": 1.0, "entity": 0.1}})
        output.show(today, lines)


def _spending_lines(today: "Spending") -> Iterator[object]:
    from vaultkit.resolvers.budget import money

    def against(spent: float, cap: float | None) -> str:
        return money(spent) + ("" if cap is None else f" of {money(cap)}")

    yield f"{today.date} ({today.timezone}): spent {against(today.spent, today.cap)}"
    if today.unsettled:
        yield f"{money(today.unsettled)} of that is reserved by calls that still run, or were killed."
    for title, accounts in (("By resolver", today.resolvers), ("By page", today.entities)):
        if accounts:
            yield f"{title}:"
            yield from cut(
                str(Table([("", key, against(*one)) for key, one in accounts.items()])).split("\n")
            )
