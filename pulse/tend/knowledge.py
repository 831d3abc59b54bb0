"""Keeps the notes in order: duplicates, contradictions, fleeting notes and the map, in passes until nothing changes."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Literal

from canon.kinds import Kind
from canon.markdown.document import Document
from canon.store import Change
from canon.text import escape
from pulse.home.starters import AGENTS, with_pulse_block
from pulse.language.english import AUXILIARIES
from pulse.language.phrasing import counted
from pulse.language.tokens import split_words
from pulse.tend.layout import folder_of, within
from pulse.tend.library import WORTH_LINKING, NoteIndex
from pulse.tend.note import RELATED, VaultNote, file_name, is_heading_or_tags, plain, terms, with_link
from pulse.tend.pages import MAX_SUGGESTIONS, keep_indexes, keep_page, page_path, section
from pulse.tend.rewriting import add_block_ids, embed_in_hubs, link_mentions, split_notes
from pulse.tend.steps import Action, Advice, LogItem, NoAnswerError, OwnerQuestion, PassContext, StepOutput, TendContext

_SUGGESTIONS = "Suggestions"
_MAP = "Knowledge map"
_KEEP_OR_ARCHIVE = "Keep or archive"
_MIN_NOTES = 5
_MAX_ROUNDS = 6
_WORTH_COMPARING, _WORTH_ASKING, _DUPLICATE = 0.25, 0.45, 0.75  # Degrees of likeness between two notes.
_SAME_SENTENCE = 0.6
_MIN_TERMS = 3
_MAX_SENTENCES = 60
_PROMOTE_DAYS = 7
_FORGOTTEN_DAYS = 30
_PROMOTED_LINKS = 2
_ASK_FOR_RELATION = """\
Say whether the two notes are duplicates, contradict each other, or are merely different. For a contradiction, give \
the number of the sentence in each that cannot both be true. Otherwise give 0 for both."""
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_CLAIMING_VERB = re.compile(r"(?:beat|make|turn|need|help|create|matter|require|lead|come|take|give)s?")


class _Relation(Advice):
    relation: Literal["duplicates", "contradiction", "different"]
    first_sentence: int
    second_sentence: int


def consolidate(shared: TendContext) -> Iterator[StepOutput]:
    """Run the passes over the notes, then bring the pages up to date and ask about what is left to the owner."""
    if len(shared.library.index().notes) < _MIN_NOTES:
        return
    # One pass makes work for another, as a new link gets a note promoted. The next run must find none.
    for _ in range(_MAX_ROUNDS):
        context = PassContext(**vars(shared), index=shared.library.index())
        for run_pass in (split_notes, _compare_notes, embed_in_hubs, link_mentions, _promote_notes, add_block_ids):
            yield from run_pass(context)
        if context.library.index() is context.index:
            break
    suggestions = sorted(context.suggestions.items())
    lines = [line for heading, found in suggestions for line in section(heading, found, MAX_SUGGESTIONS)]
    yield from keep_page(context, _SUGGESTIONS, lines, empty="There are none.")
    yield from keep_page(context, _MAP, _map_lines(context.index, context.layout.meta), empty="")
    yield from keep_indexes(context, set())
    yield from _keep_guidance(context)
    yield from _questions(context)


def _map_lines(index: NoteIndex, meta: str) -> list[str]:
    sizes = sorted(Counter(folder_of(path) or "/" for path in index.notes).items())
    inbound = {path: len(index.inbound(path)) for path in index.notes}
    central = heapq.nsmallest(MAX_SUGGESTIONS, inbound, key=lambda path: (-inbound[path], path))
    most_linked = [f"{index.link(path)}, from {inbound[path]} notes" for path in central if inbound[path] > 1]
    return [
        *section("Folders", [f"{escape(folder)}: {counted(size, 'note')}" for folder, size in sizes], 50),
        *section("Hubs", [index.link(path) for path, note in index.notes.items() if note.is_a("hub", "moc")], 50),
        *section("Most linked", most_linked),
        *section("Open questions", [index.link(path) for path in _open_questions(index)], 50),
        *section("About you", [index.link(path) for path in index.notes if within(path, meta)]),
    ]


def _keep_guidance(context: TendContext) -> Iterator[Action]:
    note = context.library.at(AGENTS)
    if note and (text := with_pulse_block(note.text)) != note.text:
        yield Action.of("Updated", AGENTS, note.change(Document(text)))
    elif not context.canon.records.at(AGENTS):  # Not again, once the owner has deleted it.
        yield Action.of("Updated", AGENTS, Change(AGENTS, 0, with_pulse_block("---\ncreated-by: ai\n---\n")))


def _questions(context: PassContext) -> Iterator[OwnerQuestion]:
    index = context.library.index()
    page = index.link(page_path(context, _SUGGESTIONS))
    others = [line for heading, lines in context.suggestions.items() if heading != _KEEP_OR_ARCHIVE for line in lines]
    if forgotten := context.suggestions.get(_KEEP_OR_ARCHIVE):
        text = f"Keep or archive {counted(len(forgotten), 'fleeting note')}, listed in {page}"
        yield OwnerQuestion("fleeting", text, forgotten)
    if others:
        yield OwnerQuestion("suggestions", f"Look at {counted(len(others), 'suggestion')} in {page}", others)
    if questions := _open_questions(index):
        text = f"Settle {counted(len(questions), 'contradiction')}, first {index.link(questions[0])}"
        yield OwnerQuestion("contradictions", text, questions)


def _open_questions(index: NoteIndex) -> list[str]:
    return [path for path, note in index.notes.items() if note.is_a("question") and note.values("status") == ["open"]]


def _compare_notes(context: PassContext) -> Iterator[Action]:
    """Look for duplicates and contradictions among similar notes, the most alike first."""
    pairs = {
        (min(path, other), max(path, other)): likeness
        for path in context.index.notes
        for other, likeness in context.index.likeness.like_note(path)[:3]
        if likeness >= _WORTH_COMPARING
    }
    for paths in sorted(pairs, key=lambda paths: (-pairs[paths], paths)):
        first, second = map(context.current, paths)
        if first and second and _is_comparable(first) and _is_comparable(second):
            yield from _compare(context, first, second, pairs[paths])


def _is_comparable(note: VaultNote) -> bool:
    is_plain_note = note.record.kind is Kind.NOTE and not note.is_a("hub", "moc", "question", "proxy")
    return is_plain_note and len(note.words.split()) > _MIN_TERMS


def _compare(context: PassContext, first: VaultNote, second: VaultNote, likeness: float) -> Iterator[Action]:
    both = f"{context.index.link(first.path)} and {context.index.link(second.path)}"
    copies = first.words.casefold() == second.words.casefold()
    paths = [first.path, second.path] if copies else []  # Three copies make pairs that only their paths tell apart.
    key = context.verdict_key("pair", first.words, second.words, *paths)
    clash = None if copies else _clashing_sentences(first, second)
    suggest_merge = copies and not (first.by_ai and second.by_ai)
    if not suggest_merge and not context.verdict(key) and (clash or likeness >= _WORTH_ASKING):
        try:
            yield _merge(context, first, second, key) if copies else _ask_for_relation(context, first, second, key)
        except NoAnswerError:
            suggest_merge = not clash and likeness >= _DUPLICATE
            if clash:
                context.suggest("Check", f"{both} may disagree: “{escape(clash[0])}” and “{escape(clash[1])}”")
    if suggest_merge or context.verdict(key) == "duplicates":
        context.suggest("Merge", f"{both} seem to say the same")


def _ask_for_relation(context: PassContext, first: VaultNote, second: VaultNote, key: str) -> Action:
    """Return what follows from the model's view of two notes. Raises NoAnswerError."""
    sentences = {note: dict(enumerate(_sentences(note))) for note in (first, second)}
    shown = [{"title": note.record.title, "sentences": numbered} for note, numbered in sentences.items()]
    answer = context.advisor.ask(_ASK_FOR_RELATION, {"first": shown[0], "second": shown[1]}, _Relation)
    if answer and answer.relation == "duplicates":
        if first.by_ai and second.by_ai:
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


def _sentences(note: VaultNote) -> list[str]:
    texts = (paragraph.text for paragraph in note.paragraphs if not all(map(is_heading_or_tags, paragraph.blocks)))
    sentences = re.split(r"(?<=[.!?])\s+|\n", "\n".join(map(plain, texts)))
    return [sentence[:300] for sentence in sentences if sentence][:_MAX_SENTENCES]


def _clashing_sentences(first: VaultNote, second: VaultNote) -> tuple[str, str] | None:
    """Return a sentence of each note with nearly the same words, of which only one is negated."""
    for denying, affirming in ((first, second), (second, first)):
        if not _NEGATION.search(denying.words):
            continue
        claims = [claim for claim in _sentences(affirming) if not _NEGATION.search(claim)]
        for denial in filter(_NEGATION.search, _sentences(denying)):
            denied = set(terms(_NEGATION.sub(" ", re.sub(r"\b(?:does|did|doesn|didn|don)\b", "", denial))))
            for claim in claims:
                claimed = set(terms(claim))
                if len(denied & claimed) >= max(_MIN_TERMS, _SAME_SENTENCE * len(denied | claimed)):
                    return (denial, claim) if denying is first else (claim, denial)
    return None


def _promote_notes(context: PassContext) -> Iterator[Action]:
    """Make Pulse's fleeting notes permanent once others link to them. For the owner's notes, only suggest it."""
    for path, indexed in context.index.notes.items():
        fleeting = indexed.is_a("fleeting")
        if not (fleeting or _may_be_evergreen(indexed)) or not (note := context.current(path)):
            continue
        age = (context.today - context.library.created(note)).days
        inbound = context.index.inbound(path)
        link = context.index.link(path)
        if fleeting and age > _PROMOTE_DAYS and inbound and note.by_ai:
            yield _promote(context, note, inbound)
        elif fleeting and age > _PROMOTE_DAYS and inbound:
            context.suggest("Promote", f"{link} is fleeting, but other notes lean on it")
        elif fleeting and age > _FORGOTTEN_DAYS:
            context.suggest(_KEEP_OR_ARCHIVE, f"{link} is fleeting, and nothing links to it")
        elif not fleeting and age >= _PROMOTE_DAYS and len(inbound) >= 2:
            context.suggest("Promote", f"{link} could be an evergreen note")


def _may_be_evergreen(note: VaultNote) -> bool:
    """Tell whether a note is the owner's, has a sentence for its title, and is not called evergreen already."""
    words = split_words(note.name.lower(), compounds=True)
    has_verb = any(word in AUXILIARIES or _CLAIMING_VERB.fullmatch(word) for word in words[1:])
    in_sentence_case = len(words) >= 4 and note.name[1:].islower()
    is_sentence = len(words) >= 3 and not words[0].isdigit() and (has_verb or in_sentence_case)
    labels = " ".join(note.values("type", "tags", "categories", "status"))
    return not note.by_ai and is_sentence and not re.search("evergreen|permanent|🌲", labels)


def _promote(context: PassContext, note: VaultNote, inbound: list[str]) -> Action:
    """Make a note permanent, give it enough links to others, and link back to it from those that are Pulse's."""
    index = context.index
    linked = [path for path in index.graph.outbound(note.path) if path in index.notes]
    lacking = max(_PROMOTED_LINKS - len(linked), 0)
    # Notes with its words first, then those that link to it, then those that they link to beside it.
    alike = (path for path, likeness in index.likeness.like_note(note.path) if likeness >= WORTH_LINKING)
    beside = (path for source in inbound for path in index.graph.outbound(source))
    nearby = dict.fromkeys(chain(alike, inbound, beside))
    added = [path for path in nearby if path != note.path and path not in linked and context.current(path)][:lacking]
    # With too few of those, it is linked to where it is mentioned, and to the map.
    fallbacks = [path for path in (*inbound, page_path(context, _MAP)) if path not in index.notes]
    document = note.document.with_fields({"type": "permanent", "promoted": context.today})
    for path in (added + fallbacks)[:lacking]:
        document = document.with_bullet(RELATED, index.link(path))
    changes = [note.change(document)]
    for other in map(context.current, added + linked[:_PROMOTED_LINKS]):
        if other and other.by_ai and other.path not in inbound and index.link(note.path) not in other.text:
            changes.append(other.change(other.document.with_bullet(RELATED, index.link(note.path))))
    return Action.of("Promoted", note.name, *changes)
