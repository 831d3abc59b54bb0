"""Finds the deal or project that someone's news belongs to."""

import re

from canon.kinds import file_stem
from canon.markdown.links import link_targets
from canon.markdown.note import Note
from canon.records import Record
from canon.store import Canon
from canon.text import name_key, slug_words
from pulse.language.differences import names
from pulse.notes.index import entities_named, known_in, named_in
from pulse.notes.loops import is_closed, is_deal
from pulse.tasks.facts import Statement

_MOST = 20
_ANY_TYPE = ("*",)
_ANY_DEAL = re.compile(
    r"\b(?:contra[ct]|deal|offer|quot|propos|order|agreement|bid|PO\b|budget|terms|pric|compet|vendor|supplier|offre|devis"
    r"|commande|accord|prix|concurr|overeenkomst|akkoord|prijs|opdracht|vertrag|angebot|auftrag|preis|oferta|presupuesto"
    r"|pedido|acuerdo|precio)",
    re.IGNORECASE,
)
"""Without one of these, what was signed or lost may as well be a flat or a match."""


def matters_of(canon: Canon, person_path: str, note: Note) -> list[Record]:
    """Return the notes of the deals, projects and firms that link to a person, or that their State links to."""
    canon.records.finish_indexing()
    targets = link_targets(" ".join([str(note.document.fields), *(bullet.value for bullet in note.bullets)]))
    linked = [other for name in targets[:_MOST] for other in canon.records.linked("name", name_key(name))]
    notes = {one.path: one for one in (*canon.index.entities_linking_to(file_stem(person_path), _MOST), *linked)}
    return [one for one in notes.values() if "person" not in one.fields.get("types", ["person"]) and not one.problem]


def matter_meant(statement: Statement, matters: list[Record]) -> Record | None:
    """Return the one that the conversation names. If it names none, a deal's news is of the person's only open deal."""
    told = statement.told
    named = [note for note in matters if file_stem(note.path) in told.about and "org" not in note.fields["types"]]
    if named or told.topic != "deal":
        return named[0] if len(named) == 1 else None
    deals = list(filter(is_open_deal, matters))
    own_names = {word for note in matters for name in note.fields["names"] for word in slug_words(name)}
    is_of_another = set(told.about) - {file_stem(note.path) for note in matters} or names(statement.words) - own_names
    return deals[0] if len(deals) == 1 and _ANY_DEAL.search(statement.words) and not is_of_another else None


def is_open_deal(note: Record) -> bool:
    return is_deal(note.fields["types"]) and not is_closed(note.fields.get("stage", ""))


def matters_named_in(canon: Canon, text: str) -> list[str]:
    """Return the names of the notes that a text names, but for people's."""
    named = named_in(text, known_in(canon, text, _ANY_TYPE))[:_MOST]
    notes = (note for name in named for note in entities_named(canon, name, _ANY_TYPE)[:1])
    return [file_stem(note.path) for note in notes if "person" not in note.fields["types"]]
