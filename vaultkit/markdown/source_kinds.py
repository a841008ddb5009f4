"""Which pages record something that was said or published: meetings, threads and clips."""

from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.origins import KEYS, MESSAGES, keys_in

_MEETING_TYPES = ("meeting-extract", "meeting", "meeting-note", "meeting-notes", "transcript")


def is_meeting(page: Page) -> bool:
    """Whether a page is a meeting's notes or transcript, or a thread."""
    is_typed = fields.word(page, "type") in _MEETING_TYPES
    return is_typed or any(fields.has(page, key) for key in ("attendees", "participants", MESSAGES))


def is_clip(page: Page) -> bool:
    """Whether a page is a copy of a web page or a document."""
    is_copy = fields.source_url(page) or keys_in(page, KEYS)
    return bool(is_copy) and fields.word(page, "type") in ("", "reference") and not is_meeting(page)
