"""Running a resolver's own code, which may hang, crash or answer nonsense."""

import json
import threading
import time
from concurrent.futures import Future, wait

from vaultkit.errors import VaultError
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.contract import VAULT, Answer, Call, Resolver, compact_json
from vaultkit.resolvers.errors import DeadlineError, ResolverError
from vaultkit.schema import Json, validation_error

GRACE_SECONDS = 0.5  # for a resolver to notice the deadline by itself


def outcome_of(resolver: Resolver, request: Json, call: Call) -> Answer | ResolverError:
    """A valid answer or the reason for none, in time, and in either case without the service's secrets."""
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
    failure.args = (f"{resolver.id}: {redact(call.scrubbed(str(failure)))}",)
    return failure


def _in_time(resolver: Resolver, request: Json, call: Call) -> Answer:
    """A thread that is given up on can send nothing more, since its call has passed the deadline."""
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
