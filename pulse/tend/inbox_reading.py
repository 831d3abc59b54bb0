"""Tells what an inbox item is (the owner's words or a clipping; a to-do, preference or link)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from canon.history import OWNER
from canon.markdown.links import links_in
from canon.markdown.scanner import LIST_MARKER, SPACE, blanked, prose
from canon.store import Canon
from pulse.language.english import AUXILIARIES
from pulse.language.phrasing import capitalised
from pulse.language.to_dos import is_to_do
from pulse.language.tokens import split_words
from pulse.tend.instructions import are_instructions
from pulse.tend.note import VaultNote, is_heading_or_tags, plain, terms
from pulse.tend.preferences import states_preferences

_IDEA = re.compile(r"(?:idea|note|thought|quote|til|insight|question)\s*:\s*", re.IGNORECASE)
_UNTICKED = (" ", "\xa0", "\u202f", "\u3000")
_TO_DO_OPENING = (
    r"(?:to-?do|task)\s*:\s*|(?:remind me|remember|don['’]t forget|(?:I )?need|I have|I['’]ve got) to\s+|I must\s+"
)
_TO_DO = re.compile(
    rf"^(?:{LIST_MARKER}{SPACE})?(?:{_TO_DO_OPENING.replace(' ', SPACE)})(?P<line>\S[^\r\n]*)",
    re.MULTILINE | re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[a-z]{3}[.!?])\s")
_CLIPPED_BELOW = re.compile(
    r"^[ *_-]*(?:(?:source|from|via|url)[*_]*:[*_ ]*(?:<?https?://|\[.*\]\(https?://|.*\w@\w)|clipped (?:from|on)\b"
    r"|(?:begin )?forwarded message|original message)",
    re.MULTILINE | re.IGNORECASE,
)
_LONE_LINK = re.compile(r"<?(https?://[^\s<>]+)>?|\[[^\]]*\]\((https?://[^\s<>]+)\)")
_MIN_TERMS = 3
_VAGUE_IN_A_NOTE = set(terms("thing stuff something maybe later remember hmm"))


class Capture(NamedTuple):
    """A line that the owner jotted down to be dealt with."""

    line: str
    details: str = ""
    box: int | None = None  # Where the tick goes in the note's text.


def is_capture_list(note: VaultNote) -> bool:
    """Tell whether a note is a standing list, which stays in the inbox."""
    return bool(re.fullmatch(r"[\W\d_]*(?:quick[ _-]?)?(?:captures?|inbox)|quick[ _-]?notes", note.name, re.IGNORECASE))


def is_owners(canon: Canon, note: VaultNote) -> bool:
    """Tell whether the owner wrote a note, and did not clip it. A standing list is theirs, even if an agent made it."""
    has_address = any("://" in value for value in note.values("source", "url", "link"))
    if has_address or _is_labelled_a_clipping(note) or note.fields.keys() & {"published", "from"}:
        return False
    return is_capture_list(note) or not (note.by_ai or canon.history.was_edited_by(note.record.number, "agent"))


def may_be_owners(canon: Canon, note: VaultNote) -> bool:
    """Tell whether a note may hold the owner's words. Theirs can name a source too, or be added to by an agent."""
    if note.by_ai or _is_labelled_a_clipping(note):
        return False
    return canon.history.was_edited_by(note.record.number, OWNER)


def captures(note: VaultNote) -> Iterator[Capture]:
    """Yield the unchecked boxes outside quotes, code and comments. The lines indented under one are its details."""
    text = prose(note.text)
    start, end = 0, len(_own_words(note))
    for item in note.document.blocks:
        if item.checkbox in _UNTICKED and item.text and start <= item.start < end:
            indent = item.raw[: item.raw.index(item.marker)]
            details = re.compile(rf"(?:\r?\n{indent}{SPACE}+\S[^\r\n]*)*").match(text, item.end)
            start = details.end() if details else item.end
            yield Capture(item.text, note.text[item.end : start], item.start + item.raw.index("[") + 1)


def worded_to_dos(note: VaultNote) -> list[Capture]:
    """Return the to-dos that have no checkbox: lines such as "TODO: call Ana", or a note that is one short order."""
    visible = blanked(note.text)
    lines = [visible[match.start("line") : match.end("line")] for match in _TO_DO.finditer(_own_words(note))]
    said = "\n".join(filter(None, (plain(visible[paragraph.start : paragraph.end]) for paragraph in note.paragraphs)))
    if not note.words and not note.name.casefold().startswith("untitled"):
        said = note.record.title
    headed = note.words and note.record.title != note.name  # Under a heading an order is advice, as in a recipe.
    if not lines and not headed and _is_short_order(said) and not note.recall(states_preferences):
        lines = [] if note.words and are_instructions(note.record.title, said) else [said]
    sentences = (_SENTENCE_END.split(line.strip())[0].rstrip(".") for line in lines)
    return [Capture(capitalised(sentence)) for sentence in sentences if sentence]


def says_more_than_to_dos(note: VaultNote, worded: list[Capture]) -> bool:
    if [capture.line.casefold() for capture in worded] == [note.words.rstrip(".").casefold()]:
        return False
    others = (block for block in note.document.blocks if block.checkbox not in (*_UNTICKED, "x", "X"))
    text = "".join(block.raw for block in others if block.visible and not is_heading_or_tags(block))
    text = _TO_DO.sub(lambda match: "".join(_SENTENCE_END.split(match["line"], maxsplit=1)[1:]), text)
    return len(terms(plain(text))) >= _MIN_TERMS


def is_clear(note: VaultNote) -> bool:
    """Tell whether a note says enough to be filed."""
    if not note.words:
        return False
    if "://" in note.text or links_in(note.document.body) or note.values("type"):
        return True
    said = note.words if note.record.title == note.name else f"{note.words} {note.record.title}"
    return len(terms(said).keys() - _VAGUE_IN_A_NOTE) >= _MIN_TERMS or note.recall(states_preferences)


def idea_in(line: str) -> str:
    """Return what follows a label such as "Idea:", or nothing."""
    match = _IDEA.match(line)
    return line[match.end() :] if match else ""


def lone_link(text: str) -> str | None:
    """Return the address of a text that is nothing but a link to the web."""
    if match := _LONE_LINK.fullmatch(text.strip()):
        return match[1] or match[2]
    return None


def _is_labelled_a_clipping(note: VaultNote) -> bool:
    return "clipped" in note.fields or any(re.search(r"\b(?:web)?clip", label) for label in note.values("tags", "type"))


def _is_short_order(text: str) -> bool:
    words = split_words(text.lower(), compounds=True)
    if "\n" in text or not 1 < len(words) <= 16:
        return False
    return is_to_do(text, may_be_title=False) and words[1] not in ("notes", "ideas") and not AUXILIARIES & set(words)


def _own_words(note: VaultNote) -> str:
    """Return a note's text with its code masked, up to a line such as "Source: https://…" that opens a clipping."""
    text = prose(note.text)
    clipped = _CLIPPED_BELOW.search(text)
    if not clipped or is_capture_list(note):
        return text
    is_footer = not text[clipped.end() :].partition("\n")[2].strip()  # Then the clipping is what stands above it.
    return "" if is_footer else text[: clipped.start()]
