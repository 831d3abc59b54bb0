"""Recognises the owner's preferences, and asks about each that contradicts a rule in an `AGENTS.md`."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from adapters.sources.items import digest
from canon.markdown.document import Document
from canon.markdown.scanner import BlockKind, find_marked
from canon.text import escape, fold
from pulse.home.starters import AGENTS, BEGIN, END
from pulse.judge.embedded.memory import Meaning, shared_memory
from pulse.language.phrasing import shortened
from pulse.language.to_dos import is_to_do
from pulse.tend.layout import is_guide, within
from pulse.tend.note import VaultNote, is_heading_or_tags, plain, sentences_in
from pulse.tend.stances import contradicted
from pulse.tend.steps import OwnerQuestion, TendContext

_SAYS_SO = re.compile(
    r"(?:pr[eé]f[eé]rence|voorkeur|präferenz|preferencia) ?:|I(?:['’]d| would)? prefer\b", re.IGNORECASE
)
_FIRST_PERSON = re.compile(r"\b(?:i|me|my|ik|mij|mijn|ich|mich|mir|mein\w*|je|j|moi|mon|mes|yo|mis?|prefiero)\b")
_INSTRUCTS = re.compile(
    r"\b(?:always|never|should|must|please|prefer\w*|from now on|altijd|nooit|voortaan|graag|liever|moet\w*|immer|nie"
    r"|niemals|bitte|lieber|soll\w*|toujours|jamais|desormais|doi(?:t|vent)|siempre|nunca|por favor|deben?)\b|\w/(?!\w)"
    r"|^(?:do not|don|no|use|keep|avoid|stop|only|name|tag|link|store|save|gebruik|verwende|benutze"
    r"|utilise[rz]?|usar?)\b"
)
_MAX_SENTENCES = 6
"""A longer note is no preference, unless it is labelled as one."""
_MAX_RULES = 300
_QUOTED_CHARS = 120


def is_preference(sentence: str) -> bool:
    """Tell whether a sentence is a lasting wish of its writer's, or a standing instruction. Raises ModelError."""
    if _SAYS_SO.match(sentence):
        return True
    # The head was trained on messages. Among notes it also takes a plain claim for a rule, and a recipe for a diet.
    words = fold(sentence)
    if _FIRST_PERSON.search(words):
        return shared_memory().read(sentence).means(Meaning.PREFERENCE, Meaning.RULE, Meaning.DIET)
    instructs = _INSTRUCTS.search(words) or is_to_do(sentence, may_be_title=False)
    return bool(instructs) and _reads_as_a_wish(sentence)


def states_preferences(note: VaultNote) -> bool:
    """Tell whether a note is labelled as preferences, or is a few sentences of which at least half are."""
    if _is_labelled(note):
        return True
    sentences = note.sentences
    return 0 < len(sentences) <= _MAX_SENTENCES and 2 * sum(map(is_preference, sentences)) >= len(sentences)


def check_preferences(context: TendContext) -> Iterator[OwnerQuestion]:
    """Ask once about each preference that a rule contradicts. The card goes when either is changed."""
    library, index = context.library, context.library.index()
    records = (record for record in context.canon.index.ending_in(AGENTS) if is_guide(record.path))
    guides = [library.read(record) for record in records if not record.problem]
    rules = {rule: guide.path for guide in guides for rule in guide.recall(_rules_in)}
    asked = set()
    for path, note in index.notes.items():
        if not rules or not (within(path, context.layout.meta) or note.is_a("preference")):
            continue
        stamp = digest(note.record.revision, *rules)
        conflicts = context.memos.recall(note.record.number, "conflicts", stamp, partial(_conflicts, note, list(rules)))
        for wish, rule in conflicts:
            if (key := digest(wish.casefold().rstrip("."), rule)[:8]) not in asked:
                asked.add(key)
                sides = f"{_quoted(wish)} in {index.link(path)} contradicts {_quoted(rule)} in "
                yield OwnerQuestion(f"rule-{key}", f"Decide which holds: {sides}{index.link(rules[rule], rules[rule])}")


def _reads_as_a_wish(sentence: str) -> bool:
    return bool(_SAYS_SO.match(sentence)) or shared_memory().read(sentence).means(Meaning.PREFERENCE, Meaning.RULE)


def _is_labelled(note: VaultNote) -> bool:
    labels = (*note.values("type", "tags"), note.name.casefold())
    return any(re.match("pr[eé]f[eé]renc|voorkeur|präferenz", label) for label in labels)


def _conflicts(note: VaultNote, rules: Sequence[str]) -> list[tuple[str, str]]:
    sentences = note.sentences or [note.record.title]
    wishes = sentences if _is_labelled(note) else filter(_reads_as_a_wish, sentences)
    return [(wish, rule) for wish in wishes if (rule := contradicted(wish, rules[:_MAX_RULES]))]


def _rules_in(guide: VaultNote) -> list[str]:
    """Return a guide's sentences and the rows of its tables, without Pulse's own block."""
    text = guide.text
    if ours := find_marked(text, BEGIN, END):
        text = text[: ours.start()] + text[ours.end() :]
    passages: list[str] = []
    goes_on = False
    for block in Document(text).blocks:
        if block.kind not in (BlockKind.PROSE, BlockKind.ITEM) or is_heading_or_tags(block):
            goes_on = False
            continue
        words = plain(block.after_marker(comments=False))
        if "|" in words:
            cells = [cell.strip() for cell in words.split("|") if cell.strip(" :-")]
            passages += [": ".join(cells)] if any("/" in cell for cell in cells) else []
        elif goes_on and block.kind is BlockKind.PROSE:
            passages[-1] += f" {words}"
        else:
            passages.append(words)
        goes_on = "|" not in words
    sentences = (sentence.replace("`", "").replace("**", "") for words in passages for sentence in sentences_in(words))
    return [sentence for sentence in sentences if " " in sentence]


def _quoted(sentence: str) -> str:
    return f"“{escape(shortened(sentence, _QUOTED_CHARS))}”"
