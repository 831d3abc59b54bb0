"""Tells an issue or a pull request as a conversation, in words that a judge of plain English can act on.

A notification's `reason` sticks, so it never says what is new. The timeline does, and names who did it.
"""

from dataclasses import dataclass, field
from datetime import datetime

from adapters.sources.contract import Owner
from adapters.sources.github.api import Thread
from adapters.sources.github.shapes import GHOST, Happening, User
from adapters.sources.github.words import Words, read_words
from adapters.sources.items import Message, Person, digest


@dataclass(frozen=True, slots=True)
class Duty:
    """Something that GitHub lets a person ask with a button. `{}` stands for the issue or pull request."""

    name: str
    asked: str
    done: str
    withdrawn: str


REVIEW = Duty("review", "Please review {}.", "I reviewed {}.", "Never mind, no need to review {}.")
WORK = Duty("work", "Please resolve {}.", "I resolved {}.", "Never mind, no need to resolve {}.")
CHANGES = Duty("changes", "Please update {}.", "I updated {}.", "Never mind, no need to update {}.")


def tell(thread: Thread, me: User, owner: Owner) -> list[Message]:
    """Oldest first. Each person's name is still their login."""
    issue = thread.issue
    story = _Story(thread, me, owner, issue.user or GHOST)
    story.say(Happening(event="opened", id=0, user=story.author, body=issue.body), issue.created_at)
    for at, happening in _in_order(thread.happenings):
        story.follow(happening, at)
    return story.messages


def _in_order(happenings: list[Happening]) -> list[tuple[datetime, Happening]]:
    """A comment in a review is public from when the review is submitted. A pending review has no time."""
    reviews = {one.id: one.submitted_at for one in happenings if one.event == "reviewed"}
    timed = [
        (reviews.get(one.pull_request_review_id or 0, one.submitted_at or one.created_at), one) for one in happenings
    ]
    return sorted(((at, one) for at, one in timed if at), key=lambda pair: pair[0])


@dataclass
class _Story:
    thread: Thread
    me: User
    owner: Owner
    author: User
    messages: list[Message] = field(default_factory=list)
    owed: list[tuple[Duty, User]] = field(default_factory=list)
    """What the owner has been asked, and by whom."""
    speakers: dict[int | None, list[User]] = field(default_factory=dict)
    """In the conversation (None), and under each comment on a line of code."""

    def follow(self, event: Happening, at: datetime) -> None:
        mine = self._is_me(event.by)
        match event.event:
            case "review_requested" if self._is_me(event.requested_reviewer):
                self._ask(REVIEW, event, at)
            case "review_requested" if mine:
                self._end(CHANGES, event, at, only=event.requested_reviewer)
            case "review_requested" if event.requested_team:
                text = f"A review of {self._thing} is wanted from the team {event.requested_team.name}."
                self._add(event, at, "team", event.by, text, direct=False)
            case "review_request_removed" if self._is_me(event.requested_reviewer):
                self._end(REVIEW, event, at, done=False)
            case "assigned" if self._is_me(event.assignee):
                self._ask(WORK, event, at)
            case "unassigned" if self._is_me(event.assignee):
                self._end(WORK, event, at, done=False)
            case "closed" | "merged":
                for duty in (REVIEW, WORK, CHANGES):
                    self._end(duty, event, at, done=mine and (duty is not REVIEW or event.event == "merged"))
            case "reviewed":
                self._review(event, at)
            case "commented" | "line":
                self.say(event, at)

    def say(self, event: Happening, at: datetime) -> None:
        words = read_words(event.body, self.me.handle, "".join(self.owner.name.split()[:1]) or self.me.login)
        speakers = self.speakers.setdefault((event.in_reply_to_id or event.id) if event.event == "line" else None, [])
        others = [one for one in speakers if not self._is_me(one)]
        if words.text and self._is_me(event.by):
            to = [User(login=login) for login in words.called if "/" not in login] or others[-1:]
            alone = len({one.handle for one in others + to}) == 1
            self._add(event, at, "", self.me, words.text, direct=alone or len(words.called) == 1, to=to)
        elif words.text:
            self._add(event, at, "", event.by, words.text, direct=self._is_for_me(event, words, speakers))
        if not event.by.is_bot:
            speakers.append(event.by)

    def _is_for_me(self, event: Happening, words: Words, speakers: list[User]) -> bool:
        if words.called:
            return self.me.handle in words.called
        if event.event == "line" or (event.state or "").lower() == "changes_requested":
            return False  # The review asks once for all its remarks.
        return self._is_me(self.author) or {one.handle for one in speakers} - {event.by.handle} == {self.me.handle}

    def _review(self, event: Happening, at: datetime) -> None:
        state = (event.state or "").lower()
        if self._is_me(event.by):
            self._end(REVIEW, event, at)
        elif state == "changes_requested" and self._is_me(self.author):
            self._ask(CHANGES, event, at)
        elif state == "approved":
            self._end(CHANGES, event, at, done=False, only=event.by)
        self.say(event, at)

    def _ask(self, duty: Duty, event: Happening, at: datetime) -> None:
        # A bot that picks reviewers speaks for the pull request's author.
        asker = self.author if event.by.is_bot and duty is REVIEW else event.by
        asked = [who for owed, who in self.owed if owed is duty]
        if self._is_me(asker) or asked:
            return
        if not asker.is_bot:
            self.owed.append((duty, asker))
            self.speakers.setdefault(None, []).append(asker)
        self._add(event, at, duty.name, asker, duty.asked.format(self._thing), direct=True)

    def _end(self, duty: Duty, event: Happening, at: datetime, *, done: bool = True, only: User | None = None) -> None:
        """Only the asker can withdraw an ask, so one that lapses is told in their name, whoever ended it."""
        for owed, asker in list(self.owed):
            if owed is duty and (only is None or only.handle == asker.handle):
                self.owed.remove((owed, asker))
                text = (duty.done if done else duty.withdrawn).format(self._thing)
                self._add(event, at, duty.name, self.me if done else asker, text, direct=True, to=[asker] * done)

    def _add(
        self, event: Happening, at: datetime, part: str, by: User, text: str, direct: bool, to: list[User] | None = None
    ) -> None:
        place, issue = self.thread.place, self.thread.issue
        name = f"{event.event}{event.id}" + (part and f"-{part}")
        self.messages.append(
            Message(
                id=f"{place.id}:{name}",
                key=digest("github", issue.node_id, name),
                thread=digest("github", issue.node_id),
                at=at,
                medium="chat",
                sender=_person(by),
                text=text,
                # What is said for an event names its thing in full, and a judge would take the title for that.
                subject="" if self._thing in text else issue.title,
                to=tuple(map(_person, to or ())) if direct else (),
                from_owner=self._is_me(by),
                direct=direct,
                bulk=by.is_bot and not self._is_me(by),
                chat=str(place),
                folder=place.full_name,
            )
        )

    @property
    def _thing(self) -> str:
        kind = "issue" if self.thread.issue.pull_request is None else "pull request"
        return f"{kind} {self.thread.place}"

    def _is_me(self, user: User | None) -> bool:
        return user is not None and user.handle == self.me.handle


def _person(user: User) -> Person:
    return Person(user.login, user.handle)
