"""Compares notes that are alike: it merges duplicates and raises contradictions, or suggests that."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

from canon.markdown.document import Document
from canon.store import Change
from canon.text import escape
from pulse.language.differences import NEGATION, adds_particulars, days, is_negated, numbers
from pulse.tend import thresholds
from pulse.tend.library import NoteIndex
from pulse.tend.note import RELATED, VaultNote, file_name, plain, terms, with_link
from pulse.tend.restating import restated, sureness
from pulse.tend.steps import Action, Advice, LogItem, NoAnswerError, PassContext

_COMPARED_NEIGHBOURS = 3
_SAME_WORDS = 0.6
_MIN_TERMS = 3
_REPEATED_SHARE = 0.7
"""How much of the longer of two duplicates the shorter must say."""
_ASK_FOR_RELATION = """\
Say whether the two notes are duplicates, contradict each other, or are merely different. For a contradiction, give \
the number of the sentence in each that cannot both be true. Otherwise give 0 for both."""


class _Relation(Advice):
    relation: Literal["duplicates", "contradiction", "different"]
    first_sentence: int
    second_sentence: int


class _Comparison(NamedTuple):
    """What two notes' words show without a language model."""

    key: str
    """That of the verdict on them."""
    are_copies: bool
    are_reworded: bool
    differ_in_particulars: bool
    clash: tuple[str, str] | None


def compare_notes(context: PassContext) -> Iterator[Action]:
    """Look for duplicates and contradictions among similar notes, the most alike first."""
    notes = context.index.notes
    for (path, other), likeness in sorted(_pairs(context.index).items(), key=lambda item: (-item[1], item[0])):
        first, second = notes[path], notes[other]
        name, stamp = f"beside {second.record.number}", f"{first.gist} {second.gist}"
        if found := context.memos.recall(first.record.number, name, stamp, partial(_read, first, second, likeness)):
            yield from _settle(context, first, second, _Comparison(*found))


def _pairs(index: NoteIndex) -> dict[tuple[str, str], float]:
    """Return the paths of notes that are worth comparing, with their likeness."""
    comparable = {note.path: note for note in index.likeness.notes if not note.is_hub and note.is_prose}
    pairs = {
        (min(path, other.path), max(path, other.path)): likeness
        for path in comparable
        for other, likeness in index.likeness.neighbours[path][:_COMPARED_NEIGHBOURS]
        if likeness >= thresholds.COMPARED and other.path in comparable
    }
    # Titles are part of the vectors, so copies under other titles need not be neighbours.
    first_with: dict[str, str] = {}
    for path, note in comparable.items():
        if (first := first_with.setdefault(note.summary.words, path)) != path:
            pairs[first, path] = 1
    return pairs


def _read(first: VaultNote, second: VaultNote, likeness: float) -> _Comparison | None:
    """Compare two notes' words. None stands for nothing to do or to ask."""
    titles = first.record.title, second.record.title
    has_other_title = _differ(*map(numbers, titles)) or _differ(*map(days, titles))
    if first.summary.words == second.summary.words:
        # Three copies make pairs that only their paths tell apart.
        key = PassContext.verdict_key("pair", first.words, second.words, first.path, second.path)
        return None if has_other_title else _Comparison(key, True, False, False, None)
    clash = _clashing_sentences(first, second)
    differ = has_other_title or bool(clash) or (_adds_to(first, second) and _adds_to(second, first))
    are_reworded = not differ and _are_reworded(first, second)
    if not (clash or are_reworded or likeness >= thresholds.ASKED):
        return None
    return _Comparison(PassContext.verdict_key("pair", first.words, second.words), False, are_reworded, differ, clash)


def _differ(some: set[str], others: set[str]) -> bool:
    return bool(some - others and others - some)


def _adds_to(note: VaultNote, other: VaultNote) -> bool:
    known = f"{other.record.title} {other.words}"
    return any(adds_particulars(sentence, known) for sentence in note.sentences)


def _are_reworded(first: VaultNote, second: VaultNote) -> bool:
    """Tell whether the one note says nothing that the other lacks, and most of what that says."""
    for shorter, longer in ((first.sentences, second.sentences), (second.sentences, first.sentences)):
        if sureness(shorter, longer) >= thresholds.RESTATED:
            least = thresholds.RESTATED - thresholds.WEAKEST_SENTENCE
            scored = zip(longer, restated(longer, shorter), strict=True)
            repeated = sum(len(sentence) for sentence, likeness in scored if likeness >= least)
            if repeated >= _REPEATED_SHARE * sum(map(len, longer)):
                return True
    return False


def _settle(context: PassContext, first: VaultNote, second: VaultNote, found: _Comparison) -> Iterator[Action]:
    are_ours = first.by_ai and second.by_ai
    can_act = are_ours if found.are_copies else context.advisor.can_ask
    if can_act and not context.verdict(found.key):
        one, other = context.current(first.path), context.current(second.path)
        if not (one and other and (one.gist, other.gist) == (first.gist, second.gist)):
            return  # One was merged just now. The next round compares what is left.
        with suppress(NoAnswerError):
            yield _merge(context, one, other, found.key) if found.are_copies else _ask(context, one, other, found)
    verdict = context.verdict(found.key)
    both = f"{context.index.link(first.path)} and {context.index.link(second.path)}"
    if verdict == "duplicates" or (not verdict and (found.are_copies or found.are_reworded)):
        context.suggest("Merge", f"{both} seem to say the same")
    elif not verdict and found.clash:
        context.suggest("Check", f"{both} may disagree: “{escape(found.clash[0])}” and “{escape(found.clash[1])}”")


def _ask(context: PassContext, first: VaultNote, second: VaultNote, found: _Comparison) -> Action:
    """Return what follows from the model's view of two notes. Raises NoAnswerError."""
    key = found.key
    sentences = {note: dict(enumerate(note.sentences)) for note in (first, second)}
    shown = [{"title": note.record.title, "sentences": numbered} for note, numbered in sentences.items()]
    answer = context.advisor.ask(_ASK_FOR_RELATION, {"first": shown[0], "second": shown[1]}, _Relation)
    if answer and answer.relation == "duplicates":
        if first.by_ai and second.by_ai and not found.differ_in_particulars:
            return _merge(context, first, second, key)
        return Action(remember={key: "duplicates"})
    if answer and answer.relation == "contradiction":
        claim = sentences[first].get(answer.first_sentence)
        counterclaim = sentences[second].get(answer.second_sentence)
        if claim and counterclaim and claim != counterclaim:
            return _raise_question(context, {first: claim, second: counterclaim}, key)
    return Action(remember={key: "different"})


def _merge(context: PassContext, first: VaultNote, second: VaultNote, key: str) -> Action:
    """Give the note with more links to it every paragraph that it lacks. The other keeps its text."""
    index = context.index
    ranks = {note: (-len(index.inbound(note.path)), context.library.created(note)) for note in (first, second)}
    kept, old = sorted(ranks, key=lambda note: (ranks[note], len(note.path)))
    known = set(kept.words.casefold().split("\n"))
    lacking = (paragraph.text for paragraph in old.paragraphs if plain(paragraph.text).casefold() not in known)
    added = "".join(f"\n\n{text}" for text in lacking).replace("\r\n", "\n").replace("\n", kept.document.newline)
    end = kept.paragraphs[-1].end  # Before the related notes.
    merged = Document(kept.text[:end] + added + kept.text[end:])
    merged = merged.with_bullet(RELATED, f"Merged from {index.link(old.path)}")
    changes = [kept.change(merged), old.change(with_link(old.document, "superseded_by", index.link(kept.path)))]
    return Action([LogItem("Merged", f"{old.name} into {kept.name}")], changes, {key: "merged"})


def _raise_question(context: PassContext, claims: dict[VaultNote, str], key: str) -> Action:
    title = f"Which holds, {' or '.join(note.name for note in claims)}?"
    body = "\n\n".join(f"{context.index.link(note.path)} says: “{escape(claim)}”" for note, claim in claims.items())
    path = context.index.free_path(context.layout.notes, file_name(title))
    document = context.new_note(title, {"type": "question", "status": "open"}, body)
    return Action([LogItem("Raised", title)], [Change(path, 0, document.text)], {key: "raised"})


def _clashing_sentences(first: VaultNote, second: VaultNote) -> tuple[str, str] | None:
    """Return a sentence of each note with nearly the same words, of which only one is negated."""
    for denying, affirming in ((first, second), (second, first)):
        denials = [sentence for sentence in denying.sentences if is_negated(sentence)]
        claims = {claim: set(terms(claim)) for claim in affirming.sentences if denials and not is_negated(claim)}
        for denial in denials:
            denied = set(terms(NEGATION.sub(" ", re.sub(r"\b(?:does|did|doesn|didn|don|ne)\b", "", denial))))
            for claim, claimed in claims.items():
                is_same = len(denied & claimed) >= max(_MIN_TERMS, _SAME_WORDS * len(denied | claimed))
                if is_same and denial not in affirming.sentences and claim not in denying.sentences:
                    return (denial, claim) if denying is first else (claim, denial)
    return None
