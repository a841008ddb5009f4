"""The registry of resolvers (lookups in services). It adds validation, deadline, budget, cache and log."""

import datetime
import hashlib
import json
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from functools import cached_property
from typing import Any, NamedTuple

from vaultkit.checks.view import View
from vaultkit.disk.machine import machine_file
from vaultkit.errors import VaultError
from vaultkit.markdown.names import suggestion
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers import records, router
from vaultkit.resolvers.budget import MILLION, Budget, micros, money
from vaultkit.resolvers.config import check_services, load_allowed_hosts, load_caps, load_service
from vaultkit.resolvers.contract import (
    VAULT,
    Answer,
    Call,
    Question,
    Resolution,
    Resolver,
    Service,
    compact_json,
)
from vaultkit.resolvers.errors import (
    BlockedError,
    BudgetError,
    DeadlineError,
    ResolverError,
    UnavailableError,
)
from vaultkit.resolvers.plugins.discovery import Discovered, discover
from vaultkit.resolvers.state import ResolverState
from vaultkit.schema import Json, validation_error
from vaultkit.storage import Storage

FALLBACK_CONFIDENCE = 0.6  # below what any repair takes as sure
GRACE_SECONDS = 0.5  # for a resolver to notice the deadline by itself


class ListedResolver(NamedTuple):
    """One row of `vault resolvers`."""

    id: str
    cost: str
    backend: str
    available: bool
    needs: tuple[str, ...]
    description: str


class CallOptions(NamedTuple):
    """A caller's options for one call."""

    entity: str = ""  # the page that it is for, whose cap it counts against
    private: bool = False  # whether the request holds words of a private page
    at_most: float | None = None  # US dollars
    fresh: bool = False  # whether to pass over the cache


class ResolverRegistry:
    """Finds the installed resolvers and runs them."""

    def __init__(self, storage: Storage, view: Callable[[], View]) -> None:
        self._storage, self._root, self._view = storage, storage.root, view
        repo = storage.repository
        self.state = ResolverState(
            repo.own_state("resolvers").with_suffix(".sqlite")
            if repo
            else storage.index.file.with_suffix(".resolvers")
        )
        self.budget = Budget(self.state, lambda: load_caps(self._root, self._paid))

    def _paid(self) -> list[str]:
        return [
            name
            for name, one in self._discovered.resolvers.items()
            if (one.cost_at(self.service(name)) if one.backend.self_hosted else one.cost) == "paid"
        ]

    @cached_property
    def _discovered(self) -> Discovered:
        return discover(machine_file().parent / "resolvers")

    @property
    def problems(self) -> Mapping[str, str]:
        """The error of each plugin that failed to load."""
        return self._discovered.problems

    def register(self, resolver: Resolver) -> None:
        """Add a resolver for as long as the vault is open."""
        self._discovered.add(resolver)

    def get(self, name: str) -> Resolver:
        """Return the resolver with this id, or raise VaultError."""
        if name not in self._discovered.resolvers:
            hint = "`vault resolvers` lists them, and any broken plugin"
            hint = suggestion(name, self._discovered.resolvers, otherwise=hint)
            raise VaultError(f"no resolver is named {name[:80]!r}; {hint}")
        return self._discovered.resolvers[name]

    def service(self, name: str) -> Service:
        """Return a resolver's service, as this machine configures it."""
        check_services(self._root, self._discovered.backends, all_known=not self.problems)
        return load_service(self._root, self.get(name).backend)

    def available(self, name: str) -> bool:
        """Return whether a resolver has the keys and settings that it needs."""
        return self.get(name).available(self.service(name))

    def listed(self) -> list[ListedResolver]:
        """Return a summary of every resolver, sorted by id."""
        rows = []
        for name, resolver in sorted(self._discovered.resolvers.items()):
            service = self.service(name)
            state = resolver.available(service), tuple(resolver.missing(service))
            cost = resolver.cost_at(service)
            rows.append(ListedResolver(name, cost, resolver.backend.name, *state, resolver.description))
        return rows

    def usage(self) -> list[records.Usage]:
        """Return each resolver's call statistics."""
        with self.state.opened() as db:
            return records.usage(db)

    @property
    def models(self) -> router.Models | None:
        """The configured language models, if any."""
        return router.load_models(self._root)

    def ask(self, question: Question, **options: Any) -> Resolution:
        """Ask a language model for JSON that fits the question's schema. The options are `run`'s."""
        if not (models := self.models):
            raise UnavailableError(f"no model is set; name a provider under `models` in {machine_file()}")
        fields = question._asdict() | {"model": router.choose(question, models), "task": None}
        request = {key: value for key, value in fields.items() if value is not None}
        return self.run(models.resolver, request, **options)

    def run(
        self,
        name: str,
        request: Json,
        *,
        entity: str = "",
        private: bool = False,
        at_most: float | None = None,
        fresh: bool = False,
    ) -> Resolution:
        """Run a resolver. The cost counts against the page `entity`; `private` forbids hosted services."""
        resolver, options = self.get(name), CallOptions(entity, private, at_most, fresh)
        request = _checked(request, resolver)
        found = self._direct(resolver, request, options)
        if found.value is None and resolver.fallback and self.models:
            left = None if at_most is None else at_most - found.cost
            return self._fall_back(resolver, request, found, options._replace(at_most=left))
        return found

    def call(self, name: str) -> Call:
        """Return a resolver's `Call`. Used directly, as by a health check, it skips cache and budget."""
        allowed = load_allowed_hosts(self._root)
        return Call(self.get(name), self.service(name), self.state, allowed, self._view)

    def _direct(self, resolver: Resolver, request: Json, options: CallOptions) -> Resolution:
        call = self.call(resolver.id)
        service = call.service
        _require_usable(resolver, request, service, options)
        # Variables are a part of it, since they say whose mail or calendar is meant.
        parts = resolver.id, service.url, service.options, service.variables, resolver.fingerprint(request)
        key = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
        with self.state.opened() as db:
            if not options.fresh and (found := records.cached(db, key)):
                records.log(db, resolver.id, "cached", "answered")
                return found
        call.is_paid = resolver.cost_at(service, request) == "paid"
        worst = _worst_case(resolver, request, service) if call.is_paid else 0.0
        reservation = self._reserve(resolver, worst, options) if call.is_paid else 0
        started = time.monotonic()
        call.deadline = started + resolver.deadline_seconds  # pricing and reserving don't count against it
        outcome = _outcome_of(resolver, request, call)
        cost = micros(worst if call.spent is None else call.spent) / MILLION if reservation else 0.0
        with self.state.opened(durable=bool(reservation)) as db:  # so an answer is never paid for and lost
            self.budget.settle(db, reservation, cost)
            records.log(db, resolver.id, "direct", _outcome_name(outcome), time.monotonic() - started)
            if isinstance(outcome, Answer):
                now = datetime.datetime.now().astimezone().replace(microsecond=0)
                source = outcome.source or resolver.backend.name
                found = Resolution(
                    resolver.id, outcome.value, outcome.confidence, source, now, cost, outcome.raw
                )
                if outcome.cacheable and resolver.cache_seconds and resolver.backend is not VAULT:
                    records.keep(db, key, found, resolver.cache_seconds)
                return found
        outcome.cost = cost
        raise outcome

    def _reserve(self, resolver: Resolver, worst: float, options: CallOptions) -> int:
        """Reserve the maximum cost, and return the reservation's id."""
        if options.at_most is not None and micros(worst) > micros(options.at_most):
            allowed = money(max(options.at_most, 0))
            raise BudgetError(f"{resolver.id} may cost {money(worst)}, and only {allowed} may be spent here")
        self._storage.require_repository()  # the cache folder is no place for a ledger
        return self.budget.reserve(resolver.id, options.entity, worst)

    def _fall_back(
        self, resolver: Resolver, request: Json, direct: Resolution, options: CallOptions
    ) -> Resolution:
        outcome = "failed"
        try:
            question = resolver.question(request)._replace(model=router.override() or resolver.fallback)
            found = self.ask(question, **options._asdict())
            value = resolver.from_model(request, found.value)
            if value is not None and (problem := validation_error(value, resolver.output_schema)):
                raise ResolverError(f"{resolver.id}: the model's answer is not valid: {problem}")
            outcome = "unanswered" if value is None else "answered"
        except BlockedError:  # private words stay here, so the direct answer stands
            outcome = "blocked"
            return direct
        finally:
            with self.state.opened() as db:
                records.log(db, resolver.id, "fallback", outcome)
        return found._replace(
            resolver=resolver.id,
            value=value,
            confidence=min(found.confidence, FALLBACK_CONFIDENCE),
            cost=direct.cost + found.cost,
            path="fallback",
        )


def _outcome_name(outcome: Answer | ResolverError) -> str:
    if isinstance(outcome, ResolverError):
        return "failed"
    return "empty" if outcome.value is None else "answered"


def _checked(request: object, resolver: Resolver) -> Json:
    try:
        plain: Json = json.loads(json.dumps(request, allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise VaultError(f"{resolver.id}: the request cannot be read as JSON: {error}") from None
    if problem := validation_error(plain, resolver.input_schema):
        raise VaultError(redact(f"{resolver.id}: {problem}; see `vault resolvers show {resolver.id}`"))
    return plain


def _worst_case(resolver: Resolver, request: Json, service: Service) -> float:
    try:
        worst = resolver.worst_case(request, service)
    except KeyError as error:
        raise ResolverError(
            f"{resolver.id} is paid, and has no price named {error}; tell its author"
        ) from None
    if not 0 <= worst < 1e6:
        raise ResolverError(f"{resolver.id} names an impossible worst case; tell its author")
    return worst


def _require_usable(resolver: Resolver, request: Json, service: Service, options: CallOptions) -> None:
    if options.private and resolver.is_hosted(request, service):
        raise BlockedError(
            f"{resolver.id} uses a hosted service, and words of a private page never go to one"
        )
    if not resolver.available(service):
        needs = ", ".join(resolver.missing(service)) or "something that it does not name"
        raise UnavailableError(f"{resolver.id} needs {needs}; `vault resolvers` says where to set that")


def _outcome_of(resolver: Resolver, request: Json, call: Call) -> Answer | ResolverError:
    """Run a resolver, which may hang or crash. Return its valid answer or an error, without secrets."""
    try:
        return _valid(_in_time(resolver, request, call), resolver, call)
    except ResolverError as error:
        failure = type(error)(str(error), status=error.status)
    except VaultError as error:
        failure = ResolverError(str(error))
    except Exception as error:  # most often a reply that lacks what the service's contract promises
        failure = ResolverError(
            f"cannot use the reply ({type(error).__name__}: {call.scrubbed(str(error))[:200]})"
        )
    failure.cause = redact(call.scrubbed(str(failure)))
    failure.args = (f"{resolver.id}: {failure.cause}",)
    return failure


def _in_time(resolver: Resolver, request: Json, call: Call) -> Answer:
    """Run a resolver in a thread. One that is abandoned can send nothing more: its deadline has passed."""
    future = Future[Answer]()

    def work() -> None:
        try:
            future.set_result(call.retrying(lambda: resolver.resolve(request, call)))
        except Exception as error:
            future.set_exception(error)

    if resolver.backend is VAULT:  # the index belongs to this thread
        work()
    else:
        threading.Thread(target=work, daemon=True).start()
    if not wait([future], max(call.deadline - time.monotonic(), 0) + GRACE_SECONDS).done:
        raise DeadlineError(f"no answer within {resolver.deadline_seconds:g} seconds; try again later")
    return future.result()


def _valid(answer: Answer, resolver: Resolver, call: Call) -> Answer:
    value, source, raw = call.scrubbed(json.loads(compact_json([answer.value, answer.source, answer.raw])))
    if value is not None and (problem := validation_error(value, resolver.output_schema)):
        raise ResolverError(f"the answer does not fit its schema: {problem}")
    if not 0 <= answer.confidence <= 1:
        raise ResolverError("the answer's confidence is not between 0 and 1")
    return answer._replace(value=value, source=source, raw=raw)
