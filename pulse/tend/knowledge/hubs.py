"""Replaces what a hub merely repeats of another note by an embed of that note."""

import re
from collections.abc import Iterator

from canon.document import Document
from pulse.tend.advisor import Advice, NoAnswerError
from pulse.tend.knowledge.study import KnowledgePass, question_key
from pulse.tend.note import BLOCK_ID, VaultNote, plain, terms
from pulse.tend.steps import Action, LogItem

_TASK = "Say whether the paragraph only repeats the note, so that nothing is lost if the note stands in its place."
_LEAST_TERMS, _REPEATED = 5, 0.7


class _Verdict(Advice):
    only_repeats: bool


def embed_in_hubs(study: KnowledgePass) -> Iterator[Action]:
    for path in [path for path, note in study.shelf.notes.items() if note.is_a("hub", "moc")]:
        hub = study.current(path)
        sources = [note for other in study.shelf.graph.outbound(path) if (note := study.current(other))]
        for paragraph in hub.paragraphs if hub else ():
            source = _repeated(paragraph, sources)
            if source and (hub := study.current(path)):
                yield from _embed(study, hub, paragraph, source)


def _repeated(paragraph: str, sources: list[VaultNote]) -> VaultNote | None:
    """The note that has most of its words, and all of its numbers and addresses."""
    words, facts = set(terms(plain(paragraph))), re.findall(r"https?://\S+|\d+", plain(paragraph))
    if len(words) < _LEAST_TERMS or paragraph.startswith(("#", "!", "-", "*", "|", "`")) or BLOCK_ID.search(paragraph):
        return None
    source = max(sources, key=lambda note: len(words & note.terms.keys()), default=None)
    if not source or source.is_a("hub", "moc") or len(words & source.terms.keys()) < _REPEATED * len(words):
        return None
    return source if all(fact in source.words for fact in facts) else None


def _embed(study: KnowledgePass, hub: VaultNote, paragraph: str, source: VaultNote) -> Iterator[Action]:
    key, link = question_key("hub", plain(paragraph), source.words), study.shelf.link(source.path)
    if study.verdict(key) or paragraph not in hub.paragraphs:
        return
    verbatim = plain(paragraph) in source.words
    try:
        if not hub.by_ai:
            raise NoAnswerError
        material = {"paragraph": paragraph, "note": source.words}
        verdict = _Verdict(only_repeats=True) if verbatim else study.tending.advisor.ask(_TASK, material, _Verdict)
    except NoAnswerError:
        study.suggest("Embed", f"{study.shelf.link(hub.path)} repeats {link}")
        return
    if not verdict or not verdict.only_repeats:
        yield Action([], (), {key: "asked"})
        return
    start, end = hub.blocks[hub.paragraphs.index(paragraph)]
    # The other wording stays in the file, as a comment that Obsidian does not show.
    kept = "" if verbatim else f"{hub.document.newline}%% {plain(paragraph).replace('%%', '% %')} %%"
    document = Document(f"{hub.text[:start]}!{link}{kept}{hub.text[end:]}")
    yield Action([LogItem("Linked up", hub.name)], [hub.change(document)], {key: "asked"})
