"""Chooses the texts of a record that get a vector: its title with its opening, and each sentence of its claims."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from canon.excerpts import Excerpt, excerpts_of
from canon.kinds import DATED, OBLIGATION_KINDS, Kind
from canon.markdown.document import Document
from canon.markdown.links import links_in
from canon.markdown.scanner import BlockKind, find_marked
from canon.records import Record
from canon.text import one_line
from pulse.judge.embedded.topics import MAX_WORDS, opening
from pulse.language.sentences import split_sentences

MAX_PASSAGES = 5000
_RELATED = "Related"
_PULSES_BLOCK = r"<!-- pulse:[\w-]+ -->", r"<!-- /pulse:[\w-]+ -->"
_NOT_PROSE = (BlockKind.CODE, BlockKind.COMMENT, BlockKind.FORMULA)
_MARKUP = re.compile(
    r"""(?<!\S)\S*?://\S*+ | ^\[.\]\  | \[![\w-]++\] | (?<!\S)\^[\w-]++$ | </?\w[^<>]*+> | [*`~=\#>|_]++
      | \(forgotten\)""",
    re.VERBOSE,
)
_LETTERS = re.compile(r"[^\W\d_]{2}")
_FEWEST_WORDS = 4
"""A shorter sentence says too little without the one before it."""


class RecordPassage(NamedTuple):
    text: str
    """What the encoder reads."""
    claim: Excerpt | None
    """None for one that stands for the whole record."""


def passages_of(record: Record, text: str) -> list[RecordPassage]:
    """Return a record's passages. The first is its title with its opening."""
    claims = [(claim, _words(_said(record, claim))) for claim in excerpts_of(record, _own_prose(text))]
    claims = [(claim, words) for claim, words in claims if claim.key not in DATED and _LETTERS.search(words)]
    title = _words(record.title)
    body = [words for claim, words in sorted(claims, key=lambda pair: pair[0].line)[:MAX_WORDS] if words != title]
    passages = [RecordPassage(opening(f"{title}: {' '.join(body)}" if body else title), None)]
    if record.kind is Kind.NOTE and _LETTERS.search(title):
        passages.append(RecordPassage(opening(title), None))
    sentences = (RecordPassage(part, claim) for claim, words in claims for part in _sentences(words))
    return [*passages, *islice(sentences, MAX_PASSAGES)]


def _own_prose(text: str) -> str:
    """Return a text without code, comments and the lists that Pulse keeps in it. Each line keeps its number."""
    while found := find_marked(text, *_PULSES_BLOCK):
        text = text[: found.start()] + "\n" * found[0].count("\n") + text[found.end() :]
    document = Document(text)
    related = {block.start for block in document.section(_RELATED) if block.kind is not BlockKind.PROSE}
    pieces = []
    for block in document.blocks:
        kept = block.raw if block.kind is BlockKind.FRONTMATTER else block.visible
        if block.kind in _NOT_PROSE or block.start in related:
            kept = ""
        pieces.append(kept + "\n" * (block.raw.count("\n") - kept.count("\n")))
    return "".join(pieces)


def _said(record: Record, claim: Excerpt) -> str:
    """Return a claim's text. A Task's status and due date change often, and are no part of its topic."""
    if record.kind in OBLIGATION_KINDS and claim.sums_up:
        return ": ".join(filter(None, [record.title, record.fields.get("summary")]))
    return claim.text


def _words(markdown: str) -> str:
    """Return Markdown as it is read aloud: links by their labels, and no embeds, addresses or signs of markup."""
    pieces, position = [], 0
    for link in links_in(markdown):
        said = "" if link.embed else link.label or link.target.rpartition("/")[2]
        pieces += [markdown[position : link.span[0]], said]
        position = link.span[1]
    text = re.sub(r"\[([^\[\]]*+)\]\([^()\s]*+\)", r"\1", "".join([*pieces, markdown[position:]]))
    return re.sub(r" (?=[,.:;])", "", one_line(_MARKUP.sub(" ", text)))


def _sentences(text: str) -> Iterator[str]:
    held = ""
    for sentence in (extent.of(text) for extent in split_sentences(text)):
        if min(len(held.split()), len(sentence.split())) >= _FEWEST_WORDS or len(held.split()) >= MAX_WORDS // 2:
            yield opening(held)
            held = ""
        held = f"{held} {sentence}".strip()
    yield opening(held)
