"""Promotes fleeting notes that others lean on, and lists those that were forgotten."""

import re
from collections.abc import Iterator
from itertools import chain

from pulse.language.english import AUXILIARIES
from pulse.language.tokens import split_words
from pulse.tend.knowledge_map import MAP
from pulse.tend.note import RELATED, VaultNote
from pulse.tend.pages import page_path
from pulse.tend.steps import Action, PassContext

KEEP_OR_ARCHIVE = "Keep or archive"
_PROMOTE_DAYS = 7
_FORGOTTEN_DAYS = 30
_PROMOTED_LINKS = 2
_CLAIMING_VERB = re.compile(r"(?:beat|make|turn|need|help|create|matter|require|lead|come|take|give)s?")


def promote_notes(context: PassContext) -> Iterator[Action]:
    """Make Pulse's fleeting notes permanent once others link to them. For the owner's notes, only suggest it."""
    index = context.index
    for path, note in index.notes.items():
        fleeting = note.is_a("fleeting")
        inbound = index.inbound(path)
        if not fleeting and (len(inbound) < 2 or not _may_be_evergreen(note)):
            continue
        age = (context.today - context.library.created(note)).days
        if fleeting and age > _PROMOTE_DAYS and inbound and note.by_ai:
            if current := context.current(path):
                yield _promote(context, current, inbound)
        elif fleeting and age > _PROMOTE_DAYS and inbound:
            context.suggest("Promote", f"{index.link(path)} is fleeting, but other notes lean on it")
        elif fleeting and age > _FORGOTTEN_DAYS:
            context.suggest(KEEP_OR_ARCHIVE, f"{index.link(path)} is fleeting, and nothing links to it")
        elif not fleeting and age >= _PROMOTE_DAYS:
            context.suggest("Promote", f"{index.link(path)} could be an evergreen note")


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
    # Notes that are like it first, then those that link to it, then those that they link to beside it.
    alike = (other.path for other, _ in index.likeness.neighbours.get(note.path, ()))
    beside = (path for source in inbound for path in index.graph.outbound(source))
    nearby = dict.fromkeys(chain(alike, inbound, beside))
    added = [path for path in nearby if path != note.path and path not in linked and context.current(path)][:lacking]
    # With too few of those, it is linked to where it is mentioned, and to the map.
    fallbacks = [path for path in (*inbound, page_path(context, MAP)) if path not in index.notes]
    document = note.document.with_fields({"type": "permanent", "promoted": context.today})
    for path in (added + fallbacks)[:lacking]:
        document = document.with_bullet(RELATED, index.link(path))
    changes = [note.change(document)]
    for other in map(context.current, added + linked[:_PROMOTED_LINKS]):
        if other and other.by_ai and other.path not in inbound and index.link(note.path) not in other.text:
            changes.append(other.change(other.document.with_bullet(RELATED, index.link(note.path))))
    return Action.of("Promoted", note.name, *changes)
