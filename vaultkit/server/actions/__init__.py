"""The table of everything that an agent can ask for.

The MCP tools, the HTTP routes, OpenAPI, the validation of requests and the manual's table of tools all come
from `ACTIONS`. To offer something new, add one entry to reading.py or writing.py.
"""

from vaultkit.schema import Json
from vaultkit.server.actions.declaration import Caller
from vaultkit.server.actions.reading import READS
from vaultkit.server.actions.writing import SUBMISSIONS

ACTIONS = READS | SUBMISSIONS
TOOLS = {name: action for name, action in ACTIONS.items() if action.tool}
ROUTES = {action.route or f"/{name}": name for name, action in ACTIONS.items()}


def call(caller: Caller, name: str, given: Json) -> Json:
    """Validate the arguments of an MCP or HTTP call, pass it through the policy, and return the reply."""
    action = ACTIONS[name]
    arguments = action.arguments(given)
    if action.kind == "read":  # the others ask the policy themselves
        caller.vault.requests.admit(caller.agent, channel=caller.channel)
    return action.answer(caller, **arguments)
