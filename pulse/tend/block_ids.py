"""Gives the quotations and claims in Pulse's notes a block id, so that other notes can link to them."""

import re
from collections.abc import Iterator

from adapters.sources.items import digest
from canon.markdown.document import Document
from pulse.tend.note import BLOCK_ID, Paragraph, VaultNote, is_heading_or_tags
from pulse.tend.steps import Action, PassContext

_CLAIM = re.compile(r"[*_]*(?:claim|thesis|key (?:point|insight)|takeaway)[*_]*:", re.IGNORECASE)
_QUOTATION = re.compile(r">(?!\s*\[!(?!quote|cite))")  # Other callouts are none.


def add_block_ids(context: PassContext) -> Iterator[Action]:
    for path, indexed in context.index.notes.items():
        if indexed.by_ai and indexed.recall(_lacks_ids) and (note := context.current(path)) and _lacks_ids(note):
            yield Action.of("Linked up", note.name, note.change(Document(_with_ids(note))))


def _lacks_ids(note: VaultNote) -> bool:
    return _with_ids(note) != note.text


def _with_ids(note: VaultNote) -> str:
    text = note.text
    for paragraph in reversed(note.paragraphs):
        is_quotation = _QUOTATION.match(paragraph.text)
        if (is_quotation or _is_claim(note, paragraph)) and not BLOCK_ID.search(paragraph.text):
            gap = note.document.newline * 2 if is_quotation else " "  # Obsidian wants that id on its own line.
            block_id = digest(paragraph.text, paragraph.end)[:6]
            text = f"{text[: paragraph.end]}{gap}^{block_id}{text[paragraph.end :]}"
    return text


def _is_claim(note: VaultNote, paragraph: Paragraph) -> bool:
    """Tell whether a paragraph is labelled as a claim, or is the one line that opens a note of a claim."""
    opening = next((other for other in note.paragraphs if not is_heading_or_tags(other.blocks[0])), None)
    is_one_line = paragraph.text[0].isalpha() and "\n" not in paragraph.text
    opens_a_claim = paragraph is opening and is_one_line and note.is_a("atom", "permanent", "claim")
    return opens_a_claim or bool(_CLAIM.match(paragraph.text))
