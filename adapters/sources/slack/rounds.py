"""A wake's round of the Slack conversations, one batch at a time.

Slack does not say which conversations have news, and answers about 50 requests a minute. So a round must read those
that are *due*, and reads the *spare* ones only for as long as that takes no waiting.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter

from pydantic import AwareDatetime, BaseModel

from adapters.http import parse_json
from adapters.sources.contract import BATCH_SIZE, Batch, Checkpoint, Outcome, SetAside, SourceError, matches
from adapters.sources.items import Message, digest
from adapters.sources.slack.api import OutOfTimeError, SlackApi
from adapters.sources.slack.audience import Addressed
from adapters.sources.slack.failures import ClosedToUsError, MissingScopeError
from adapters.sources.slack.progress import QUIET_READ_EVERY, SlackProgress
from adapters.sources.slack.reading import Turn
from adapters.sources.slack.shapes import SlackConversation

_NEVER = datetime.min.replace(tzinfo=UTC)


class _Round(BaseModel, defer_build=True):
    """The cursor: the ids of the conversations that a wake has still to read."""

    began: AwareDatetime | None = None
    due: list[str] = []
    spare: list[str] = []


@dataclass
class SlackPoll:
    """Gathers one batch."""

    api: SlackApi
    checkpoint: Checkpoint
    excluded_chats: tuple[str, ...]
    addressed: dict[str, Addressed] = field(default_factory=dict)
    """Each message of the batch in its place, by id."""
    _messages: list[Message] = field(default_factory=list)
    _marks: dict[str, str] = field(default_factory=dict)
    _set_aside: list[SetAside] = field(default_factory=list)
    _failures: dict[str, SourceError] = field(default_factory=dict)
    _has_moved: bool = False

    def batch(self) -> Batch:
        """Return what could be read. A failure waits for the next poll if this one has something to hand over."""
        self.api.me()
        conversations = self.api.conversations()
        queue = parse_json(_Round, self.checkpoint.cursor) or _Round()
        if queue.began != self.api.visit.now or not (queue.due or queue.spare):
            queue = self._new_round(conversations, queue.began)
        pages = self.api.downloads.pages
        for finished in pages.keys() - {*queue.due, *queue.spare}:
            del pages[finished]
        self.api.may_pause = True
        failures = self._read_until_paused(queue, conversations)
        if failures and not self._has_moved:
            raise failures[0]
        # With nothing to hand over first, `pulse source check` must not take a lacking scope for a source that works.
        lacking = [failure for failure in failures if isinstance(failure, MissingScopeError)]
        if lacking and not (self._messages or queue.due):
            raise lacking[0]
        queue.due += self._failures
        return Batch(
            cursor=queue.model_dump_json(),
            marks=self._marks,
            messages=sorted(self._messages, key=attrgetter("at")),
            set_aside=self._set_aside,
            more=bool(queue.due or queue.spare),
        )

    def _new_round(self, conversations: Mapping[str, SlackConversation], last_began: datetime | None) -> _Round:
        """Line the conversations up, the longest due first, so that wakes which are cut short still reach them all."""
        now, waiting = self.api.visit.now, []
        for conversation in conversations.values():
            progress = self._progress_of(conversation)
            if not (self._is_excluded(conversation) or progress.has_ended(conversation)):
                waiting.append((progress.due_at(now) or _NEVER, conversation.is_channel, conversation.id))
        waiting.sort()
        due = [name for due_at, _, name in waiting if due_at <= now]
        spare = [name for due_at, _, name in waiting if due_at > now]
        # Each wake takes its share of the quiet ones early. Otherwise they would all fall to one very long wake.
        share = max(int(len(spare) * ((now - (last_began or now)) / QUIET_READ_EVERY)), 0)
        return _Round(began=now, due=due + spare[:share], spare=spare[share:])

    def _is_excluded(self, conversation: SlackConversation) -> bool:
        sign = "#" if conversation.is_channel else ""
        names = conversation.id, conversation.name, conversation.title, sign + conversation.title
        return matches(self.excluded_chats, *names)

    def _read_until_paused(self, queue: _Round, conversations: Mapping[str, SlackConversation]) -> list[SourceError]:
        """Read until the batch is full, time is up or Slack asks for a pause. Return what keeps the round open."""
        limits = []
        try:
            self._read(queue, conversations)
            return list(self._failures.values())
        except OutOfTimeError:
            pass
        except SourceError as error:
            if error.outcome is not Outcome.RATE_LIMITED:
                raise
            limits.append(error)
        if not queue.due:
            queue.spare, limits = [], []
        return [*self._failures.values(), *limits]

    def _read(self, queue: _Round, conversations: Mapping[str, SlackConversation]) -> None:
        while (line := queue.due or queue.spare) and len(self._messages) < BATCH_SIZE:
            name = line[0]
            try:
                finished = name not in conversations or self._take_turn(conversations[name])
            except (OutOfTimeError, SourceError):
                if name in self._marks:  # It has news, so it is due now, though after the others.
                    queue.due.append(line.pop(0))
                raise
            del line[0]
            if not finished and name not in self._failures:
                queue.due.append(name)

    def _take_turn(self, conversation: SlackConversation) -> bool:
        """Read some of a conversation, and return whether it is done for this round."""
        progress = self._progress_of(conversation)
        before = progress.model_dump_json()
        turn = Turn(self.api, conversation, progress, BATCH_SIZE - len(self._messages))
        finished = False
        try:
            finished = turn.take()
            progress.refusal = ""
            progress.is_closed = finished and conversation.is_closed
        except ClosedToUsError as error:
            finished = True
            self._tell_refusal(conversation, progress, error)
        except MissingScopeError as error:
            self._failures[conversation.id] = error
            self._put_aside(SetAside(conversation.place, error.cause), "")
        except SourceError as error:
            if error.outcome is not Outcome.PROVIDER_FAILED:
                raise
            self._failures[conversation.id] = error
        finally:
            if finished or progress.model_dump_json() != before:
                self._keep(turn, finished)
        return finished

    def _keep(self, turn: Turn, finished: bool) -> None:
        conversation, progress = turn.conversation, turn.progress
        progress.read_at, progress.is_unfinished = self.api.visit.now, not finished
        self._marks[conversation.id] = progress.model_dump_json(exclude_defaults=True)
        self._has_moved = True
        for message, addressed in turn.messages:
            self._messages.append(message)
            self.addressed[message.id] = addressed
        for entry in turn.broken:
            self._put_aside(SetAside(f"a message in {conversation.place}", "it is not in Slack's usual form"), entry)

    def _tell_refusal(self, conversation: SlackConversation, progress: SlackProgress, error: SourceError) -> None:
        if progress.refusal != error.cause:
            self._set_aside.append(SetAside(conversation.place, error.cause))
        progress.refusal = error.cause

    def _put_aside(self, item: SetAside, entry: str) -> None:
        mark = digest(item.place, item.cause, entry)
        if mark not in self._marks and mark not in self.checkpoint.marks:
            self._marks[mark] = ""
            self._set_aside.append(item)

    def _progress_of(self, conversation: SlackConversation) -> SlackProgress:
        stored = self._marks.get(conversation.id) or self.checkpoint.marks.get(conversation.id)
        return parse_json(SlackProgress, stored) or SlackProgress.starting_at(self.api.visit.list_from)
