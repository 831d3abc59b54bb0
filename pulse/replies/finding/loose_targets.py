"""The loose ends that a reply can be about: messages with no reply, those that could not be read, and notices."""

from dataclasses import dataclass
from datetime import timedelta

from canon.loose_ends import LooseMessage
from pulse.language.deeds import without_preposition
from pulse.language.names import short_name
from pulse.language.tokens import plain_words, stem, stems
from pulse.replies.context import Subject
from pulse.voice.deadlines import near_notices, notice_line
from pulse.voice.orientation import Orientation
from pulse.voice.unanswered import Unanswered, awaiting_reply, by_weight, unanswered_line, unread

_FILLER = {"message", "mail", "email", "question", "notice", "one", "s"}


@dataclass(frozen=True, slots=True)
class LooseTarget:
    message: LooseMessage
    line: str
    title: str
    """For a Task that is made of it."""
    repeats: tuple[LooseMessage, ...]
    """The messages that are settled with it, itself among them."""

    @property
    def subject(self) -> Subject:
        return Subject(kind="loose", id=self.message.key)


def loose_targets(view: Orientation) -> list[LooseTarget]:
    conversations = [*by_weight(view, awaiting_reply(view)), *unread(view)]
    days = (view.today, view.today + timedelta(days=1))  # The evening's brief is about tomorrow.
    notices = {one.key: one for day in days for one in near_notices(view, day)}.values()
    return [*(_of_conversation(view, entry) for entry in conversations), *(_of_notice(view, one) for one in notices)]


def match_loose(view: Orientation, text: str) -> list[Subject]:
    """Return those whose sender and subject have all of the words."""
    wanted = {stem(word) for word in plain_words(text) if word not in _FILLER}
    return [target.subject for target in loose_targets(view) if wanted and wanted <= stems(target.line)]


def _of_conversation(view: Orientation, entry: Unanswered) -> LooseTarget:
    whom = short_name(entry.first.end.person) or entry.first.end.firm or "the sender"
    title = f"Answer {whom} about {without_preposition(entry.subject)}" if entry.subject else f"Answer {whom}"
    return LooseTarget(entry.first, unanswered_line(view, entry), title, entry.messages)


def _of_notice(view: Orientation, notice: LooseMessage) -> LooseTarget:
    end = notice.end
    same = (end.kind, end.person, end.topic, end.due)
    repeats = [one for one in view.loose_ends if (one.end.kind, one.end.person, one.end.topic, one.end.due) == same]
    title = f"{end.person}: {end.subject}" if end.person else end.subject
    return LooseTarget(notice, notice_line(view, notice), title, (notice, *repeats))
