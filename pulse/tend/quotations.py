"""Finds whom a quotation is attributed to, so that the name can link to that person's note."""

import re
from collections.abc import Iterator

from canon.markdown.links import links_in
from canon.markdown.scanner import prose
from pulse.language.sentences import Extent
from pulse.tend.note import VaultNote

_DASH = r"(?:[—–―~]|--?)[ \t]*"
_NAME = r"[*_]*(?P<name>[^\W\d_](?:[\w.'’-]| (?=[^\W\d_])){1,60})"
_IN_A_BLOCK = re.compile(
    rf"^>[ \t]*(?:\[!(?:quote|cite)\][+-]?[ \t]+|{_DASH}|<cite>(?:{_DASH})?|.*[.!?”\"»*_][ \t]+{_DASH}){_NAME}",
    re.MULTILINE | re.IGNORECASE,
)
_UNDER_A_BLOCK = re.compile(rf"^>.*\n(?:[ \t\r]*\n)?(?:\^[\w-]+\s+)?[ \t]*{_DASH}{_NAME}", re.MULTILINE)
_AFTER_MARKS = re.compile(rf"[”\"»“][*_]*\.?[ \t]+(?:{_DASH}|\(){_NAME}")


def attributions(note: VaultNote) -> Iterator[Extent]:
    """Yield the places of the words that follow a quotation's dash, unless they are in a link. A name opens them."""
    text = prose(note.text)
    spans = [Extent(*link.span) for link in links_in(note.text)]
    start = note.document.body_start
    matches = (match for form in (_IN_A_BLOCK, _UNDER_A_BLOCK, _AFTER_MARKS) for match in form.finditer(text, start))
    for place in sorted({Extent(*match.span("name")) for match in matches}):
        if not any(map(place.overlaps, spans)):
            yield place
