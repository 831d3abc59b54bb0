"""Answers "what exactly did Ana ask?". Pulse keeps no message's words, so it reads them again from their source."""

from canon.ledger import LedgerEntry
from canon.records import Record
from pulse.clock import in_zone
from pulse.errors import PulseError
from pulse.language.phrasing import sentence
from pulse.language.privacy import claim_line
from pulse.language.privacy.inert import inert
from pulse.language.privacy.secrets import secrets_of
from pulse.language.sentences import split_sentences
from pulse.language.tokens import shared_ratio
from pulse.replies.context import Command, ReplyContext, Subject
from pulse.replies.questions.dealings import dealings_with, names_of, people_meant
from pulse.replies.questions.lists import RowGroup, show_sections
from pulse.replies.questions.tasks import records_meant
from pulse.replies.questions.wording import on_day, source_line, title_of
from pulse.tasks.why import fetch_message

_MOST_QUOTED = 5
"""Each is a call to a source, which the owner waits for."""
_QUOTE_CHARS = 240
_READ_CHARS = 10_000


def asked(context: ReplyContext, command: Command) -> str:
    if command.person and not command.target:
        people = people_meant(context, command)
        dealings = dealings_with(context, people)
        records = dealings.owed or dealings.awaited
        if not records:
            context.speak_of()
            return f"Nothing that {names_of(people)} asked is open."
    else:
        records = records_meant(context, command)
    failed: set[str] = set()
    rows = [(_quoted(context, record, failed), Subject.of(record)) for record in records[:_MOST_QUOTED]]
    if len(records) > 1:
        return show_sections(context, RowGroup("", rows, len(records)))
    context.speak_of(rows[0][1])
    return rows[0][0]


def _quoted(context: ReplyContext, record: Record, failed: set[str]) -> str:
    """Return the ask with its writer and source, all on one line, so that `pulse forget` takes it as one."""
    entry = next(iter(context.canon.ledger.cited_by(record.number)), None)
    if not entry:
        return f"“{title_of(record)}” is from no message that I have read. {source_line(context, record)}"
    words, problem = None, "that message is no longer there"
    if entry.source not in failed:  # One that is down is not waited for again.
        try:
            words = _ask_in(context, entry, record)
        except PulseError:
            failed.add(entry.source)
    if entry.source in failed:
        problem = "its source cannot be read now"
    if not words:
        return f"I have only “{title_of(record)}”, since {problem}. {source_line(context, record)}"
    writer = "you" if entry.from_owner else record.person or "someone"
    when = on_day(context, in_zone(entry.at, context.config.zone))
    return sentence(f"{writer} wrote {when}: “{words}” ({entry.ref})")


def _ask_in(context: ReplyContext, entry: LedgerEntry, record: Record) -> str | None:
    """Return the one sentence that the title was made of. An answer is stored, so it has no more, and no secret."""
    if not (message := fetch_message(context.home, context.canon, entry.ref)):
        return None
    text = message.text[:_READ_CHARS]
    candidates = [*(extent.of(text) for extent in split_sentences(text)), message.subject]
    likeness = {words: shared_ratio(record.title, words, *record.people) for words in candidates}
    best = max(candidates, key=lambda words: (likeness[words], words.endswith("?")))
    if not likeness[best] and not best.endswith("?") and len(candidates) > 2:
        return None
    return inert(claim_line(secrets_of(message, None).hide_in(best), _QUOTE_CHARS))
