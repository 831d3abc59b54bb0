"""Which facts of a note still hold, and which of them matter most now."""

import re
from datetime import date, timedelta

from canon.kinds import file_stem
from canon.markdown.note import Bullet, Note
from canon.records import Record
from canon.store import Canon
from pulse.notes.loops import has_passed
from pulse.tasks.deals import is_open_deal, matters_of
from pulse.tasks.facts import is_blocker

_FRESH_FOR = timedelta(days=30)
_MOST_DEALS = 2


def unnumbered(bullet: Bullet) -> str:
    """Return a key without its number: `preference_2` is a preference too."""
    return re.sub(r"^(away|preference|decision|blocker|plan|news|diet|role|health)_\d+$", r"\1", bullet.key)


def on_topic(note: Note, topic: str) -> list[Bullet]:
    """Return the bullets of one topic, the latest first."""
    bullets = [bullet for bullet in reversed(note.state.values()) if unnumbered(bullet) == topic and bullet.value]
    return sorted(bullets, key=lambda bullet: bullet.day or date.min, reverse=True)


def is_settled(bullet: Bullet, today: date) -> bool:
    """Whether it is a blocker that is resolved, or an absence that names only days gone by."""
    topic = unnumbered(bullet)
    return (topic == "blocker" and not is_blocker(bullet)) or (topic == "away" and has_passed(bullet, today))


def is_stale(bullet: Bullet, today: date) -> bool:
    return today - (bullet.day or today) > _FRESH_FOR


def deal_news(canon: Canon, person: Record, today: date) -> list[tuple[str, Bullet]]:
    """Return the name and the latest news of the open deals that link to someone, or that their note links to."""
    matters = matters_of(canon, person.path, Note(canon.records.text(person)))
    news = [
        (file_stem(deal.path), bullet)
        for deal in filter(is_open_deal, matters)
        for bullet in on_topic(Note(canon.records.text(deal)), "news")[:1]
        if not is_stale(bullet, today)
    ]
    return sorted(news, key=lambda found: found[1].day or date.min, reverse=True)[:_MOST_DEALS]
