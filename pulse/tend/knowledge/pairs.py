"""Looks at notes that are alike: merges duplicates, and raises contradictions as questions."""

import re
from collections.abc import Iterator
from typing import Literal

from canon.store import Change
from canon.text import escape
from pulse.tend.advisor import Advice, NoAnswerError
from pulse.tend.knowledge.study import KnowledgePass, question_key
from pulse.tend.note import RELATED, VaultNote, file_name, new_note, plain, terms, with_link
from pulse.tend.steps import Action, LogItem

_TASK = """\
Say whether the two notes are duplicates, contradict each other, or are merely different. For a contradiction, give \
the number of the sentence in each that cannot both be true. Otherwise give 0 for both."""
_RELATED, _WORTH_ASKING, _DUPLICATE = 0.25, 0.45, 0.75
_SAME_SENTENCE, _LEAST_TERMS, _SENTENCES = 0.6, 3, 60
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)


class _Relation(Advice):
    relation: Literal["duplicates", "contradiction", "different"]
    first_sentence: int
    second_sentence: int


def compare_notes(study: KnowledgePass) -> Iterator[Action]:
    likeness = study.shelf.likeness
    pairs = {
        (min(path, other), max(path, other)): score
        for path in study.shelf.notes
        for other, score in likeness.like_note(path)[:3]
        if score >= _RELATED
    }
    for paths, score in sorted(pairs.items(), key=lambda pair: (-pair[1], pair[0])):
        one, other = map(study.current, paths)
        if one and other and _is_comparable(one) and _is_comparable(other):
            yield from _compare(study, one, other, score)


def _is_comparable(note: VaultNote) -> bool:
    return (
        note.record.kind == "note"
        and not note.is_a("hub", "moc", "question", "proxy")
        and len(note.words.split()) > _LEAST_TERMS
    )


def _compare(study: KnowledgePass, one: VaultNote, other: VaultNote, score: float) -> Iterator[Action]:
    both = f"{study.shelf.link(one.path)} and {study.shelf.link(other.path)}"
    copies = one.words.casefold() == other.words.casefold()
    key = question_key("pair", *((one.path, other.path) if copies else ()), one.words, other.words)
    clash = None if copies else _clash(one, other)
    alike = copies and not (one.by_ai and other.by_ai)
    if not alike and not study.verdict(key) and (clash or score >= _WORTH_ASKING):
        try:
            action = _merged(study, one, other, key) if copies else _as_the_model_says(study, one, other, key)
        except NoAnswerError:
            alike = not clash and score >= _DUPLICATE
            if clash:
                study.suggest("Check", f"{both} may disagree: “{escape(clash[0])}” and “{escape(clash[1])}”")
        else:
            yield action
    if alike or study.verdict(key) == "duplicates":
        study.suggest("Merge", f"{both} seem to say the same")


def _as_the_model_says(study: KnowledgePass, one: VaultNote, other: VaultNote, key: str) -> Action:
    first, second = _sentences(one), _sentences(other)
    material = {
        name: {"title": note.record.title, "sentences": dict(enumerate(sentences))}
        for name, note, sentences in (("first", one, first), ("second", other, second))
    }
    found = study.tending.advisor.ask(_TASK, material, _Relation)
    if found and found.relation == "duplicates":
        return _merged(study, one, other, key) if one.by_ai and other.by_ai else Action([], (), {key: "duplicates"})
    if found and found.relation == "contradiction":
        claims = dict(enumerate(first)).get(found.first_sentence), dict(enumerate(second)).get(found.second_sentence)
        if claims[0] and claims[1] and claims[0] != claims[1]:
            return _question(study, {one: claims[0], other: claims[1]}, key)
    return Action([], (), {key: "different"})


def _merged(study: KnowledgePass, one: VaultNote, other: VaultNote, key: str) -> Action:
    """The note with more links to it takes in every paragraph that it lacks. The other keeps its text."""
    shelf, library = study.shelf, study.tending.library
    keeper, gone = sorted(
        (one, other), key=lambda note: (-len(shelf.inbound(note.path)), library.created(note), len(note.path))
    )
    known = {plain(paragraph).casefold() for paragraph in keeper.paragraphs}
    lacking = [
        paragraph.replace("\r\n", "\n") for paragraph in gone.paragraphs if plain(paragraph).casefold() not in known
    ]
    document = keeper.with_paragraphs(lacking).with_bullet(RELATED, f"Merged from {shelf.link(gone.path)}")
    superseded = with_link(gone.document, "superseded_by", shelf.link(keeper.path))
    return Action(
        [LogItem("Merged", f"{gone.name} into {keeper.name}")],
        [keeper.change(document), gone.change(superseded)],
        {key: "merged"},
    )


def _question(study: KnowledgePass, claims: dict[VaultNote, str], key: str) -> Action:
    tending = study.tending
    title = f"Which holds, {' or '.join(note.name for note in claims)}?"
    body = "\n\n".join(f"{study.shelf.link(note.path)} says: “{escape(claim)}”" for note, claim in claims.items())
    path = study.shelf.free_path(tending.layout.notes, file_name(title))
    text = new_note(title, {"type": "question", "status": "open"}, body, tending.today)
    return Action([LogItem("Raised", title)], [Change(path, 0, text)], {key: "raised"})


def _sentences(note: VaultNote) -> list[str]:
    found = re.split(r"(?<=[.!?])\s+|\n", note.words)
    return [sentence[:300] for sentence in found if sentence and not sentence.startswith("#")][:_SENTENCES]


def _clash(one: VaultNote, other: VaultNote) -> tuple[str, str] | None:
    """Two sentences with nearly the same words, of which only one is denied."""
    for denying, affirming in ((one, other), (other, one)):
        for denial in filter(_NEGATION.search, _sentences(denying)) if _NEGATION.search(denying.words) else ():
            words = set(terms(_NEGATION.sub(" ", re.sub(r"\b(?:does|did|doesn|didn|don)\b", "", denial))))
            for claim in (claim for claim in _sentences(affirming) if not _NEGATION.search(claim)):
                said = set(terms(claim))
                if len(words & said) >= max(_LEAST_TERMS, _SAME_SENTENCE * len(words | said)):
                    return (denial, claim) if denying is one else (claim, denial)
    return None
