"""Which facts of a note still hold, and which of them matter most now."""

import re
from datetime import date, timedelta

from canon.kinds import file_stem
from canon.markdown.links import link_targets
from canon.markdown.note import Bullet, Note
from canon.records import Record
from canon.store import Canon
from pulse.notes.index import entities_named
from pulse.notes.loops import has_passed, is_closed, is_deal
from pulse.tasks.facts import is_blocker

_FRESH_FOR = timedelta(days=30)
_MOST_LINKED = 20
_MOST_DEALS = 2


def topic_of(bullet: Bullet) -> str:
    """Return a key without its number: `preference_2` is a preference too."""
    return re.sub(r"^(away|preference|decision|blocker|plan|news)_\d+$", r"\1", bullet.key)


def on_topic(note: Note, topic: str) -> list[Bullet]:
    """Return the bullets of one topic, the latest first."""
    bullets = [bullet for bullet in reversed(note.state.values()) if topic_of(bullet) == topic and bullet.value]
    return sorted(bullets, key=lambda bullet: bullet.day or date.min, reverse=True)


def is_settled(bullet: Bullet, today: date) -> bool:
    """Whether it is a blocker that is resolved, or an absence that names only days gone by."""
    topic = topic_of(bullet)
    return (topic == "blocker" and not is_blocker(bullet)) or (topic == "away" and has_passed(bullet, today))


def is_stale(bullet: Bullet, today: date) -> bool:
    return today - (bullet.day or today) > _FRESH_FOR


def deal_news(canon: Canon, person: Record, today: date) -> list[tuple[str, Bullet]]:
    """Return the name and the latest news of the open deals that link to someone, or that their note links to."""
    names = list(dict.fromkeys(link_targets(canon.records.text(person))))[:_MOST_LINKED]
    linked = [note for name in names for note in entities_named(canon, name, ["*"])[:1]]
    linked += canon.index.entities_linking_to(file_stem(person.path), _MOST_LINKED)
    deals = {note.number: note for note in linked if _is_open_deal(note)}
    news = [
        (file_stem(deal.path), bullet)
        for deal in deals.values()
        for bullet in on_topic(Note(canon.records.text(deal)), "news")[:1]
        if not is_stale(bullet, today)
    ]
    return sorted(news, key=lambda found: found[1].day or date.min, reverse=True)[:_MOST_DEALS]


def _is_open_deal(note: Record) -> bool:
    return not note.problem and is_deal(note.fields.get("types", [])) and not is_closed(note.fields.get("stage", ""))
