"""The OpenAPI description of the HTTP server, made from the table of actions."""

from importlib.metadata import version

from vaultkit.schema import OBJECT, Json
from vaultkit.server.actions import ACTIONS, ROUTES
from vaultkit.server.actions.declaration import Action
from vaultkit.server.guard import HEALTH
from vaultkit.server.replies import ERROR, reply_of

MCP, OPENAPI = "/mcp", "/openapi.json"
WRITTEN = {"done": 201, "repeated": 200, "undone": 200, "waiting": 202}

_ERROR = {"$ref": "#/components/schemas/Error"}
_ACKNOWLEDGED = {
    "201": "Committed.",
    "200": "Done before, and perhaps undone.",
    "202": "Kept until the owner decides.",
}
_FAILURES = {
    "400": "The request is malformed, or names something that cannot be found or read.",
    "401": "The token is missing, wrong or revoked.",
    "403": "The policy denies it, or it comes from a web page or by an unknown host name.",
    "429": "Too many requests. Retry-After gives the seconds to wait.",
    "500": "A fault in vaultkit.",
    "503": "The vault cannot do it now. The server's log says why.",
}
_WRITE_FAILURES = {
    "408": "The body came too slowly.",
    "409": "A file changed meanwhile. Send it again.",
    "413": "The body is over 1 MB.",
    "415": "The body is not application/json.",
    "422": "Refused: it is a duplicate, or fails a check.",
}


def method_of(action: Action) -> str:
    return "GET" if action.kind == "read" else "POST"


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _responses(meanings: dict[str, str], schema: Json) -> dict[str, Json]:
    return {status: {"description": meaning, **_content(schema)} for status, meaning in meanings.items()}


def _operation(name: str) -> Json:
    action = ACTIONS[name]
    if action.kind == "read":
        fields = [
            {"name": key, "in": "query", "required": key in action.schema["required"], "schema": field}
            for key, field in action.schema["properties"].items()
        ]
        takes: Json = {"parameters": fields}
        successes, failures = {"200": "What was found."}, _FAILURES
    else:
        takes = {"requestBody": {"required": True, **_content(action.schema)}}
        successes = _ACKNOWLEDGED if "status" in action.returns["required"] else {"200": "Done."}
        failures = _FAILURES | _WRITE_FAILURES
    if action.kind == "fetch":
        failures = failures | {"502": "The site gave no answer that could be read."}
    responses = _responses(successes, action.returns) | _responses(failures, _ERROR)
    operation = {"operationId": name, "description": action.description, **takes, "responses": responses}
    return {method_of(action).lower(): operation}


def openapi() -> Json:
    rejected = {status: _FAILURES[status] for status in ("401", "403", "429", "503")}
    described = _responses({"200": "This description."}, OBJECT) | _responses(rejected, _ERROR)
    health = _responses({"200": "The vault and its settings can be read."}, reply_of(status={"const": "ok"}))
    health |= _responses({"403": _FAILURES["403"], "503": "They cannot be read."}, _ERROR)
    paths = {path: _operation(name) for path, name in ROUTES.items()}
    paths[HEALTH] = {"get": {"security": [], "responses": health}}
    paths[OPENAPI] = {"get": {"responses": described}}
    paths[MCP] = {
        "post": {
            "description": "The Model Context Protocol, as stateless Streamable HTTP.",
            "requestBody": {"required": True, **_content(OBJECT)},
            "responses": {"default": {"description": "As the protocol defines."}},
        }
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "vaultkit", "version": version("vaultkit-md")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": {"Error": ERROR},
        },
    }
