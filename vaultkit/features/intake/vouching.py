"""What an agent's draft claims for itself. A file that is saved in intake has passed no filter."""

from functools import partial
from itertools import takewhile

from vaultkit.config import OWNER
from vaultkit.git import history
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.markdown import fields
from vaultkit.markdown.editing.properties import unset_property
from vaultkit.markdown.merging.comments import property_comments, with_comments
from vaultkit.markdown.paths import fold
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.reporting import SET_ASIDE, warn

_IMPORT = "import"  # the `agent` of a page that vaultkit fetched itself
_LEAVING = ("promote", "merge", "discard")  # after these, a file at the same path is another draft
_VOUCHING = ("verify", "set_frontmatter_field")


def set_claims_aside(changeset: Changeset, path: str, reported_at: str) -> None:
    """Rename what says that an agent's draft or its URL was verified, unless the owner set that."""
    page = changeset.view.page(path)
    agent = fold(fields.text(page, "agent"))
    claims = ["last_verified"] * fields.has(page, "last_verified")
    if fields.word(page, "source_status") == "verified" and agent != _IMPORT:
        claims.append("source_status")
    is_agents_draft = agent not in ("", OWNER) and changeset.view.settings.tier(path) == "intake"
    if not (claims and is_agents_draft) or _owner_vouched(changeset, path):
        return
    comments = property_comments(changeset.content(path))
    for key in claims:
        changeset.set_property(path, original := fields.key_for_original(page, key), fields.value(page, key))
        changeset.edit(path, partial(unset_property, key=fields.spelling(page, key)))
        message = f"`{key}` is kept as `{original}`: an agent cannot vouch for its own draft"
        warn(changeset, reported_at, SET_ASIDE, message, "check the page, then run `vault verify PAGE`")
    changeset.edit(path, partial(with_comments, comments=comments))


def _owner_vouched(changeset: Changeset, path: str) -> bool:
    trailers = (
        (commit.trailers for commit in history.log(changeset.repository, path))
        if changeset.repository
        else ()
    )
    own = takewhile(lambda one: one.get(OPERATION) not in _LEAVING, trailers)
    return any(one.get(AGENT) == OWNER and one.get(OPERATION) in _VOUCHING for one in own)
