"""Pages as MCP resources. They are listed and read by the same actions as the tools use."""

from collections.abc import Awaitable, Callable
from urllib.parse import quote, unquote

from mcp import MCPError, types

from vaultkit.markdown.paths import stem_of
from vaultkit.schema import Json
from vaultkit.server.failures import Reply

Call = Callable[[str, Json], Awaitable[Reply]]  # runs an action as the client's agent

_SCHEME, _MARKDOWN = "vault:///", "text/markdown"

TEMPLATE = types.ResourceTemplate(
    name="page",
    uri_template=f"{_SCHEME}{{+page}}",
    description="A page by its path or name, or one section as Page#Heading.",
    mime_type=_MARKDOWN,
)


async def list_pages(call: Call, cursor: str | None) -> types.ListResourcesResult:
    """Return one part of the list of pages. A cursor is an offset."""
    offset = int(cursor) if cursor and cursor.isdecimal() and len(cursor) < 10 else cursor
    part = _body(await call("paths", {"offset": offset}))
    pages = [
        types.Resource(uri=_SCHEME + quote(path), name=path, title=stem_of(path), mime_type=_MARKDOWN)
        for path in part["paths"]
    ]
    following = part["next_offset"]
    return types.ListResourcesResult(resources=pages, next_cursor=str(following) if following else None)


async def read_page(call: Call, uri: str) -> types.ReadResourceResult:
    """Return the whole text of the page or section that a URI names."""
    if not uri.startswith(_SCHEME):
        raise MCPError(types.INVALID_PARAMS, f"a page's URI is like {_SCHEME}Notes/Tea.md")
    parts, offset = [], 0
    while offset is not None:
        part = _body(await call("read", {"page": unquote(uri.removeprefix(_SCHEME)), "offset": offset}))
        parts.append(part["text"])
        offset = part["next_offset"]
    text = types.TextResourceContents(uri=uri, mime_type=_MARKDOWN, text="".join(parts))
    return types.ReadResourceResult(contents=[text])


def _body(reply: Reply) -> Json:
    if reply.status >= 400:
        code = types.INTERNAL_ERROR if reply.status >= 500 else types.INVALID_PARAMS
        raise MCPError(code, reply.body["error"], {"code": reply.body["code"]})
    return reply.body
