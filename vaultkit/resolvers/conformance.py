"""The conformance checks of `vault resolvers test`, for built-in, installed and YAML resolvers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from vaultkit.errors import VaultError
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.contract import Resolver, Service
from vaultkit.resolvers.errors import BudgetError
from vaultkit.resolvers.registry import ResolverRegistry
from vaultkit.schema import Json, schema_error, validation_error

MOST_DOLLARS = 100  # for one example; more is a price in the wrong unit


class ContractResult(NamedTuple):
    """The outcome of one check of one resolver."""

    resolver: str
    check: str
    status: Literal["passed", "failed", "skipped"]
    reason: str = ""


class _SkipError(Exception):
    """The check cannot be made here."""


def check_contract(
    registry: ResolverRegistry, name: str, *, offline: bool = False, paid: bool = False
) -> list[ContractResult]:
    """Run all the checks on a resolver. `offline` sends nothing, and only `paid` spends money."""
    resolver, service = registry.get(name), registry.service(name)
    checks: dict[str, Callable[[], None]] = {
        "schemas": partial(_schemas, resolver),
        "examples": partial(_examples, resolver),
        "bad input": partial(_bad_input, resolver),
        "availability": partial(_availability, resolver, service),
        "worst case": partial(_worst_case, resolver, service),
    }
    if not offline:
        checks["health"] = partial(_health, registry, resolver)
        for number, example in enumerate(resolver.examples, 1):
            checks[f"example {number}"] = partial(_run, registry, resolver, example, paid)
    return [_verdict(name, check, work) for check, work in checks.items()]


def _verdict(name: str, check: str, work: Callable[[], None]) -> ContractResult:
    try:
        work()
    except (_SkipError, BudgetError) as reason:
        return ContractResult(name, check, "skipped", str(reason))
    except Exception as error:  # a plugin's own code runs here
        message = str(error) if isinstance(error, VaultError) else f"{type(error).__name__}: {error}"
        return ContractResult(name, check, "failed", redact(message.removeprefix(f"{name}: ")))
    return ContractResult(name, check, "passed")


def _schemas(resolver: Resolver) -> None:
    for end, schema in (("input", resolver.input_schema), ("output", resolver.output_schema)):
        if error := schema_error(schema):
            raise VaultError(f"the {end} schema is not valid at {error.json_path}: {error.message}")


def _examples(resolver: Resolver) -> None:
    if not resolver.description.strip() or not resolver.examples:
        raise VaultError("it needs a description and at least one example")
    for number, example in enumerate(resolver.examples, 1):
        if problem := validation_error(example, resolver.input_schema):
            raise VaultError(f"example {number} does not fit the input schema: {problem}")


def _bad_requests(resolver: Resolver) -> Iterator[tuple[str, object]]:
    yield from (("null", None), ("a list", []), ("text", "text"))
    for example in resolver.examples:
        yield "a field that it does not know", {**example, "no such field": 1}


def _bad_input(resolver: Resolver) -> None:
    for what, request in _bad_requests(resolver):
        if not validation_error(request, resolver.input_schema):
            raise VaultError(
                f"the input schema accepts {what}; give it `type: object` and `additionalProperties: false`"
            )


def _availability(resolver: Resolver, service: Service) -> None:
    bare = service._replace(keys=(), variables={})
    full = service._replace(keys=("key",), variables=dict.fromkeys(resolver.backend.variables, "value"))
    for one in (service, bare, full):
        if resolver.available(one) == bool(resolver.missing(one)):
            raise VaultError("`available` and `missing` disagree, so a user can't learn what it needs")
    if asked := set(resolver.missing(full)) & set(resolver.backend.secrets):
        raise VaultError(f"it still asks for {min(asked)} when that is set")


def _worst_case(resolver: Resolver, service: Service) -> None:
    if resolver.cost_at(service) != "paid":
        if "call" in resolver.backend.prices and service.prices["call"]:
            raise VaultError("it has a price for a call, and its cost is not `paid`, so no cap would bind it")
        return
    for example in resolver.examples:
        try:
            worst = resolver.worst_case(example, service)
        except (VaultError, OSError) as error:  # the example names a file or a model that is not here
            raise _SkipError(str(error)) from None
        if not 0 < worst <= MOST_DOLLARS:
            raise VaultError(
                f"an example's worst case is {worst}; it should be above 0, up to {MOST_DOLLARS}"
            )


def _require_available(registry: ResolverRegistry, resolver: Resolver) -> None:
    if not registry.available(resolver.id):
        raise _SkipError(f"needs {', '.join(resolver.missing(registry.service(resolver.id)))}")


def _health(registry: ResolverRegistry, resolver: Resolver) -> None:
    _require_available(registry, resolver)
    if not resolver.health:
        raise _SkipError("it has no health check")
    call = registry.call(resolver.id)
    try:
        call.request("GET", resolver.health)
    except Exception as error:
        raise VaultError(call.scrubbed(str(error))) from None


def _run(registry: ResolverRegistry, resolver: Resolver, example: Json, paid: bool) -> None:
    """Run an example. The registry validates the answer, and `at_most` stops a fallback from spending."""
    _require_available(registry, resolver)
    if resolver.cost_at(registry.service(resolver.id), example) == "paid" and not paid:
        raise _SkipError("it costs money; add --paid to run it")
    if registry.run(resolver.id, example, fresh=True, at_most=None if paid else 0).value is None:
        raise _SkipError("it ran and found nothing, so the output schema was not tried")
