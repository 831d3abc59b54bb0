"""Finds the Task that a signing service reports as settled, in a mail that it sends in its own name."""

from canon.store import Canon
from canon.tasks import Scope, Task
from pulse.language.names import name_words
from pulse.language.tokens import plain_words, word_keys
from pulse.tasks.bindings import BINDINGS


def task_to_sign(canon: Canon, service: str, document: str) -> tuple[Task, str] | None:
    """Return the only open Task that came through this service for this document, and the key of whoever asked."""
    found = []
    for task in canon.tasks.with_title_like(plain_words(document), Scope.OPEN):
        entries = canon.ledger.cited_by(task.record.number) if _is_about(task.title, document) else []
        asker = entries[0].person if entries else None
        if asker and _came_through(canon, asker, service):
            found.append((task, asker))
    return found[0] if len(found) == 1 else None


def _came_through(canon: Canon, key: str, service: str) -> bool:
    binding = canon.state.get(BINDINGS, key)
    return bool(binding and binding.via and name_words(binding.via) & (name_words(service) - {"sign"}))


def _is_about(title: str, document: str) -> bool:
    """Whether a title has all of a document's name, and besides that only a verb and small words."""
    named, words = word_keys(document), word_keys(title.partition(" (via ")[0])
    others = [key for key, is_telling in words.items() if is_telling and key not in named]
    return named.keys() <= words.keys() and len(others) <= 1
