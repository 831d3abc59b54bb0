"""Mends the filed copies of the owner's notes that carry `created-by: ai`."""

import re
from collections.abc import Iterator

from canon.markdown.links import links_in
from canon.store import Canon
from pulse.tend import inbox_reading as reading
from pulse.tend.note import VaultNote
from pulse.tend.steps import Action, TendContext


def give_copies_back(context: TendContext) -> Iterator[Action]:
    """Take `created-by: ai` off the copies of the owner's notes that tending once gave it, so that it edits none."""
    canon, index = context.canon, context.library.index()
    for copy in index.notes.values():
        if not copy.by_ai or "original" not in copy.fields:
            continue
        targets = (link.target for value in copy.values("original") for link in links_in(value))
        original = index.everything.get(index.graph.resolve(next(targets, ""), copy.path) or "")
        is_theirs = original and reading.may_be_owners(canon, original) and not reading.lone_link(original.words)
        if is_theirs and _was_marked_by_tending(canon, copy):
            yield Action.of("Marked as yours", copy.name, copy.change(copy.document.with_fields({"created_by": None})))


def _was_marked_by_tending(canon: Canon, note: VaultNote) -> bool:
    """Tell whether a note has had its `created-by: ai` ever since tending wrote it. The owner's own mark holds."""
    revisions = canon.history.of(note.record.number)
    return revisions[0].role == "tend" and all(re.search("created.by: ai", old.text) for old in revisions)
