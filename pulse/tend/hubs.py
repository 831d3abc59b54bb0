"""Replaces a hub's paragraph that only repeats a note by an embed of it, or suggests that in the owner's hubs."""

from collections.abc import Iterator
from functools import partial

from adapters.sources.items import digest
from canon.kinds import Kind
from canon.markdown.document import Document
from canon.markdown.links import links_in
from canon.markdown.scanner import BlockKind
from pulse.tend import thresholds
from pulse.tend.note import BLOCK_ID, Paragraph, VaultNote, is_heading_or_tags, plain, sentences_in, terms
from pulse.tend.restating import sureness
from pulse.tend.steps import Action, Advice, LogItem, NoAnswerError, PassContext
from pulse.tend.topics import packed, unpacked, vector_of

_ASK_IF_REPEATED = (
    "Say whether the paragraph only repeats the note, so that nothing is lost if the note stands in its place."
)
_MIN_TERMS = 4
_CANDIDATES = 3
_PHRASE_WORDS = 12

_Repeat = tuple[str, str, float]
"""A paragraph, the path of the note that it repeats, and how surely."""


class _Verdict(Advice):
    only_repeats: bool


def embed_in_hubs(context: PassContext) -> Iterator[Action]:
    index = context.index
    for path in index.hubs:
        hub = index.notes[path]
        stamp = f"{hub.record.revision} {index.gist}"
        for text, source, likeness in context.memos.recall(
            hub.record.number, "repeats", stamp, partial(_repeats, context, hub)
        ):
            if (current := context.current(path)) and (note := context.current(source)):
                yield from _embed(context, current, text, note, likeness)


def _repeats(context: PassContext, hub: VaultNote) -> list[_Repeat]:
    found = []
    for number, paragraph in enumerate(filter(_may_be_a_repeat, hub.paragraphs)):
        words = plain(paragraph.text)
        scored = []
        for note in _candidates(context, hub, number, paragraph):
            name, stamp = f"repeats {number} {note.record.number}", digest(words, note.gist)
            scored.append((context.memos.recall(hub.record.number, name, stamp, partial(_sureness, words, note)), note))
        likeness, source = max(scored, key=lambda pair: pair[0], default=(0, hub))
        if likeness >= thresholds.RESTATED:
            found.append((paragraph.text, source.path, likeness))
    return found


def _may_be_a_repeat(paragraph: Paragraph) -> bool:
    is_prose = paragraph.blocks[0].kind is BlockKind.PROSE and not is_heading_or_tags(paragraph.blocks[0])
    if not is_prose or paragraph.text.startswith(("!", "|")) or BLOCK_ID.search(paragraph.text):
        return False
    return len(terms(plain(paragraph.text))) >= _MIN_TERMS


def _candidates(context: PassContext, hub: VaultNote, number: int, paragraph: Paragraph) -> list[VaultNote]:
    """Return the notes that a paragraph links to, those that have its first words, and those nearest in meaning."""
    index, words = context.index, plain(paragraph.text)
    name = f"vector {number}"
    vector = context.memos.recall(hub.record.number, name, digest(words), lambda: packed(vector_of(words)))
    alike = index.likeness.nearest(unpacked(vector), 4 * _CANDIDATES)
    linked = index.graph.outbound(hub.path)
    paths = [
        *(index.graph.resolve(link.target, hub.path) for link in links_in(paragraph.text)),
        *context.canon.index.with_phrase(" ".join(words.split()[:_PHRASE_WORDS]), 2 * _CANDIDATES).values(),
        *(note.path for place, (note, _) in enumerate(alike) if place <= _CANDIDATES or note.path in linked),
    ]
    notes = (index.notes[path] for path in dict.fromkeys(paths) if path in index.notes)
    plain_notes = (note for note in notes if note.record.kind is Kind.NOTE and not note.is_hub and note.is_prose)
    return [note for note in plain_notes if f"![[{hub.name}" not in note.text]  # Embeds must not go round in a circle.


def _sureness(words: str, note: VaultNote) -> float:
    if _is_verbatim(words, note):
        return 1
    return sureness(sentences_in(words.removeprefix(f"{note.name}:")), [f"{note.record.title}.", *note.sentences])


def _is_verbatim(words: str, note: VaultNote) -> bool:
    """Tell whether a note has all these sentences, whole: "Salt helps" is not in "It is false that salt helps"."""
    known = {sentence.casefold() for sentence in sentences_in(note.words)}
    return all(sentence.casefold() in known for sentence in sentences_in(words))


def _embed(context: PassContext, hub: VaultNote, text: str, source: VaultNote, likeness: float) -> Iterator[Action]:
    words = plain(text)
    key = context.verdict_key("hub", words, source.words)
    paragraph = next((paragraph for paragraph in hub.paragraphs if paragraph.text == text), None)
    if context.verdict(key) or not paragraph:
        return
    link = context.index.link(source.path)
    is_verbatim = _is_verbatim(words, source)
    only_repeats = (is_verbatim or _only_repeats(context, text, source, likeness)) if hub.by_ai else None
    if only_repeats is None:
        context.suggest("Embed", f"{context.index.link(hub.path)} repeats {link}")
    elif not only_repeats:
        yield Action(remember={key: "asked"})
    else:
        lines = [] if f"!{link}" in hub.text else [f"!{link}"]
        if not is_verbatim:  # The other wording stays in the file, as a comment that Obsidian does not show.
            lines.append(f"%% {words.replace('%%', '% %')} %%")
        before = hub.text[: paragraph.start] if lines else hub.text[: paragraph.start].rstrip()
        document = Document(before + hub.document.newline.join(lines) + hub.text[paragraph.end :])
        yield Action([LogItem("Linked up", hub.name)], [hub.change(document)], {key: "asked"})


def _only_repeats(context: PassContext, text: str, source: VaultNote, likeness: float) -> bool | None:
    """Return the language model's word. Without one, return True if the likeness leaves no doubt, and else None."""
    try:
        verdict = context.advisor.ask(_ASK_IF_REPEATED, {"paragraph": text, "note": source.words}, _Verdict)
    except NoAnswerError:
        return True if likeness >= thresholds.SURELY_RESTATED else None
    return bool(verdict and verdict.only_repeats)
