"""Tells an issue or a pull request as a conversation, in words that a judge of plain English can act on.

A notification's `reason` sticks, so it never says what is new. The timeline does, and names who did it.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from adapters.sources.contract import Owner
from adapters.sources.github.api import GHOST, GitHubUser, IssueThread, TimelineEntry
from adapters.sources.items import Message, Person, cut_text, digest

_MENTION = re.compile(r"(?<![\w/`@])@([A-Za-z\d][\w-]{0,38}+(?:/[\w-]+)?)", re.ASCII)
_COPYING = re.compile(r"(?i)(?<!\w)(?:cc|fyi):?(?:[ ,]+(?:and +)?@[\w/-]+)+")
_CHECKBOX = re.compile(r"\[[ xX]\] ")
_PARSER = MarkdownIt("commonmark")


class _CommentText(NamedTuple):
    text: str
    called: tuple[str, ...]
    """Logins and teams, in lower case. Not those that are merely copied."""


class _Duty(NamedTuple):
    """Something that GitHub lets a person ask with a button. `{}` stands for the issue or pull request."""

    name: str
    asked: str
    done: str
    withdrawn: str


REVIEW = _Duty("review", "Please review {}.", "I reviewed {}.", "Never mind, no need to review {}.")
WORK = _Duty("work", "Please resolve {}.", "I resolved {}.", "Never mind, no need to resolve {}.")
CHANGES = _Duty("changes", "Please update {}.", "I updated {}.", "Never mind, no need to update {}.")


def thread_messages(thread: IssueThread, me: GitHubUser, owner: Owner) -> list[Message]:
    """Return a thread's messages, oldest first. Each person's name is still their login."""
    issue = thread.issue
    story = _ThreadStory(thread, me, owner, issue.user or GHOST)
    story.say(TimelineEntry(event="opened", id=0, user=story.author, body=issue.body), issue.created_at)
    for at, entry in _in_order(thread.entries):
        story.follow(entry, at)
    return story.messages


@dataclass
class _ThreadStory:
    thread: IssueThread
    me: GitHubUser
    owner: Owner
    author: GitHubUser
    messages: list[Message] = field(default_factory=list)
    owed: list[tuple[_Duty, GitHubUser]] = field(default_factory=list)
    """What the owner has been asked, and by whom."""
    speakers: dict[int | None, list[GitHubUser]] = field(default_factory=dict)
    """In the conversation (None), and under each comment on a line of code."""

    def follow(self, event: TimelineEntry, at: datetime) -> None:
        mine = self._is_me(event.by)
        match event.event:
            case "review_requested" if self._is_me(event.requested_reviewer):
                self._ask(REVIEW, event, at)
            case "review_requested" if mine:
                self._end(CHANGES, event, at, only=event.requested_reviewer)
            case "review_requested" if event.requested_team:
                text = f"A review of {self._thing} is wanted from the team {event.requested_team}."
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

    def say(self, event: TimelineEntry, at: datetime) -> None:
        words = _read_comment(event.body, self.me.handle, "".join(self.owner.name.split()[:1]) or self.me.login)
        under = (event.in_reply_to_id or event.id) if event.event == "line" else None
        speakers = self.speakers.setdefault(under, [])
        others = [user for user in speakers if not self._is_me(user)]
        if words.text and self._is_me(event.by):
            to = [GitHubUser(login=login) for login in words.called if "/" not in login] or others[-1:]
            alone = len({user.handle for user in others + to}) == 1
            self._add(event, at, "", self.me, words.text, direct=alone or len(words.called) == 1, to=to)
        elif words.text:
            self._add(event, at, "", event.by, words.text, direct=self._is_for_me(event, words, speakers))
        if not event.by.is_bot:
            speakers.append(event.by)

    def _is_for_me(self, event: TimelineEntry, words: _CommentText, speakers: list[GitHubUser]) -> bool:
        if words.called:
            return self.me.handle in words.called
        if event.event == "line" or (event.state or "").lower() == "changes_requested":
            return False  # The review asks once for all its remarks.
        return self._is_me(self.author) or {user.handle for user in speakers} - {event.by.handle} == {self.me.handle}

    def _review(self, event: TimelineEntry, at: datetime) -> None:
        state = (event.state or "").lower()
        if self._is_me(event.by):
            self._end(REVIEW, event, at)
        elif state == "changes_requested" and self._is_me(self.author):
            self._ask(CHANGES, event, at)
        elif state == "approved":
            self._end(CHANGES, event, at, done=False, only=event.by)
        self.say(event, at)

    def _ask(self, duty: _Duty, event: TimelineEntry, at: datetime) -> None:
        # A bot that picks reviewers speaks for the pull request's author.
        asker = self.author if event.by.is_bot and duty is REVIEW else event.by
        asked = [who for owed, who in self.owed if owed is duty]
        if self._is_me(asker) or asked:
            return
        if not asker.is_bot:
            self.owed.append((duty, asker))
            self.speakers.setdefault(None, []).append(asker)
        self._add(event, at, duty.name, asker, duty.asked.format(self._thing), direct=True)

    def _end(
        self, duty: _Duty, event: TimelineEntry, at: datetime, *, done: bool = True, only: GitHubUser | None = None
    ) -> None:
        """End a duty. Only the asker can withdraw an ask, so one that lapses is told in their name."""
        for owed, asker in list(self.owed):
            if owed is duty and (only is None or only.handle == asker.handle):
                self.owed.remove((owed, asker))
                if done:
                    self._add(event, at, duty.name, self.me, duty.done.format(self._thing), direct=True, to=[asker])
                else:
                    self._add(event, at, duty.name, asker, duty.withdrawn.format(self._thing), direct=True)

    def _add(
        self,
        event: TimelineEntry,
        at: datetime,
        part: str,
        by: GitHubUser,
        text: str,
        direct: bool,
        to: list[GitHubUser] | None = None,
    ) -> None:
        place, issue = self.thread.place, self.thread.issue
        name = f"{event.event}{event.id}-{part}" if part else f"{event.event}{event.id}"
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

    def _is_me(self, user: GitHubUser | None) -> bool:
        return user is not None and user.handle == self.me.handle


def _in_order(entries: list[TimelineEntry]) -> list[tuple[datetime, TimelineEntry]]:
    """Return the public entries, oldest first, each with the time at which it became public."""
    # A comment in a review is public from when the review is submitted. A pending review has no time.
    reviews = {entry.id: entry.submitted_at for entry in entries if entry.event == "reviewed"}
    timed = []
    for entry in entries:
        if at := reviews.get(entry.pull_request_review_id or 0, entry.submitted_at or entry.created_at):
            timed.append((at, entry))
    return sorted(timed, key=lambda pair: pair[0])


def _read_comment(markdown: str | None, login: str, name: str) -> _CommentText:
    """Return the writer's own words, without quotes, code or a template's parts, and with `name` for `login`."""
    paragraphs: list[str] = []
    called: list[str] = []
    depth = 0
    for token in _PARSER.parse(cut_text(markdown or "")):
        if token.tag == "blockquote":
            depth += token.nesting
        if token.type == "inline" and not depth and not _CHECKBOX.match(token.content):
            parts = token.children or []
            paragraphs.append("".join(_shown(part, login, name) for part in parts).strip())
            prose = " ".join(part.content for part in parts if part.type == "text")
            called += [found.lower() for found in _MENTION.findall(_COPYING.sub("", prose))]
    return _CommentText(cut_text("\n\n".join(filter(None, paragraphs))), tuple(dict.fromkeys(called)))


def _shown(part: Token, login: str, name: str) -> str:
    if part.type == "text":  # A judge knows the owner only by name.
        return _MENTION.sub(lambda found: f"@{name}" if found[1].lower() == login else found[0], part.content)
    return {"code_inline": part.content, "softbreak": "\n", "hardbreak": "\n"}.get(part.type, "")


def _person(user: GitHubUser) -> Person:
    return Person(user.login, user.handle)
