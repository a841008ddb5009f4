"""The `set_task` operation."""

from datetime import date
from functools import partial

from vaultkit.checks.tasks import best_matches, is_open, only_match, refuse_no_match, task_of
from vaultkit.errors import RefusedError
from vaultkit.markdown.editing.ticking import with_task_set
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.tasks import checkboxes
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import PageName, Revision, Text
from vaultkit.writer.operations.rights import editable


def _set_task(
    changeset: Changeset,
    page: PageName,
    task: Text,
    done: bool = True,
    *,
    line: int | None = None,
    revision: Revision = None,
) -> str:
    """Tick or clear the one task with these words. `line` chooses among tasks that read alike."""
    data, settings = changeset.content(page), changeset.view.settings.obsidian.tasks
    boxes = list(checkboxes(read_body(data)))
    shown = changeset.actor.shown(changeset.view, page, data)  # words are sought only in what the caller sees
    seen = boxes if shown == data else list(checkboxes(read_body(shown)))
    if len(seen) != len(boxes):
        raise RefusedError(f"{page} has a task that {changeset.actor.label} cannot see; ask the owner")
    offsets = {task_of(page, box): at for (box, _), (_, at) in zip(seen, boxes, strict=True)}
    if not (matches := best_matches([one for one in offsets if line in (None, one.line)], task)):
        refuse_no_match([*offsets], task, f"task in {page}" + (f", line {line}," if line is not None else ""))
    still_open = [one for one in matches if is_open(one.status, settings)]
    ticked = [one for one in matches if one.status in settings.done]
    to_change, already = (still_open, ticked) if done else (ticked, still_open)
    if to_change or not already:  # with neither, the matches are cancelled tasks or the like
        at = offsets[only_match(to_change or matches, task, "the `line`")]
        done_on = date.today() if done else None
        changeset.edit(page, partial(with_task_set, at=at, settings=settings, done_on=done_on))
    return page


set_task = Operation(
    _set_task, rights=editable, sets=lambda given: f"task {fold(given['task'])} {given.get('line')}"
)
