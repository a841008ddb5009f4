"""Reading a source as its caller may see it, and making its plan."""

from datetime import date
from functools import cached_property

from vaultkit.checks.sources import why_no_source
from vaultkit.errors import RefusedError
from vaultkit.evidence.source import Source
from vaultkit.features.absorb.meeting import Statement, read_meeting
from vaultkit.features.absorb.names import Names
from vaultkit.features.absorb.planning import Plan, plan
from vaultkit.git.agent_text import AgentText
from vaultkit.markdown import fields
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import conflict_original, is_markdown
from vaultkit.markdown.turns import write_turn
from vaultkit.privacy.redaction import names_private, redact_links
from vaultkit.search.common_words import CommonWords
from vaultkit.writer.changeset import Changeset


class Reading:
    """One source, read through a changeset that is not committed."""

    def __init__(self, scratch: Changeset, path: str, words: CommonWords) -> None:
        self._scratch, self.path, self._words, view = scratch, path, words, scratch.view
        if not is_markdown(path) or conflict_original(path) or fields.is_plugin_data(path, view.page(path)):
            raise RefusedError(f"{path} is not a note; to absorb a file, `vault import` it first")
        if reason := why_no_source(view, path, "", is_accepted=True):
            raise RefusedError(f"{reason}, so it can't be absorbed")
        self.data = scratch.content(path)
        if not self.data.strip():
            raise RefusedError(f"{path} is empty, so there is nothing to absorb")
        self._lines = self.data.split(b"\n")
        self._shared = redact_links(view, path, self.data, read=scratch.peek).split(b"\n")
        self._names_private = self._shared != self._lines
        shown = scratch.actor.shown(view, path, self.data, scratch.peek)
        self._page = view.page(path) if shown == self.data else parse(shown)
        self._text = AgentText(scratch.repository).left_out(path, shown).decode()

    @cached_property
    def plan(self) -> Plan:
        scratch, path = self._scratch, self.path
        file = scratch.root / path
        saved = date.fromtimestamp(file.stat().st_mtime) if file.exists() else date.today()
        meeting = read_meeting(path, self._page, self._text, saved)
        names = Names(scratch.actor.visible(scratch.view), meeting, self._words)
        return plan(meeting, names, lambda one: scratch.actor.sees_private or self.is_shared(one))

    def is_shared(self, statement: Statement) -> bool:
        """Whether a sentence is fit for a shared page: its source is shared, and it names no private page."""
        remark, view = statement.remark, self._scratch.view
        lines = slice(remark.line - 1, remark.line + remark.quote.count("\n"))
        if view.is_private(self.path) or self._shared[lines] != self._lines[lines]:
            return False
        return self.may_name(f"{remark.speaker} {remark.text}")

    def cited_text(self, statement: Statement) -> Source:
        """Return the text that a sentence's citation leads to: its turn, if that has an id, or the page."""
        turn = statement.remark.turn
        return Source(write_turn(turn), self._whole.title) if turn and turn.block else self._whole

    @cached_property
    def _whole(self) -> Source:
        return Source(self._text, fields.title(self.path, self._scratch.view.page(self.path)))

    def may_name(self, words: str) -> bool:
        """Whether some of the source's words are free of the names of private pages that it links to."""
        return not self._names_private or not names_private(
            self._scratch.view, self.path, words, data=self.data
        )
