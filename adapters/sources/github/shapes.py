"""The parts of GitHub's replies that Pulse reads."""

import re
from typing import Any, NamedTuple

from pydantic import AwareDatetime

from adapters.sources.web import Shape

_NAME = r"(?!\.+[/:])[\w.-]{1,100}"
_SUBJECT_URL = re.compile(rf"/repos/({_NAME})/({_NAME})/(?:issues|pulls)/(\d{{1,10}})$", re.ASCII)
_PLACE = re.compile(rf"({_NAME}):({_NAME}):(\d{{1,10}})", re.ASCII)


class Place(NamedTuple):
    """Where an issue or a pull request is."""

    account: str
    repository: str
    number: int

    @classmethod
    def from_url(cls, url: str | None) -> "Place | None":
        found = _SUBJECT_URL.search(url or "")
        return cls(found[1], found[2], int(found[3])) if found else None

    @classmethod
    def from_id(cls, text: str) -> "Place | None":
        found = _PLACE.fullmatch(text)
        return cls(found[1], found[2], int(found[3])) if found else None

    @property
    def id(self) -> str:
        return f"{self.account}:{self.repository}:{self.number}"

    @property
    def full_name(self) -> str:
        return f"{self.account}/{self.repository}"

    def __str__(self) -> str:
        return f"{self.full_name}#{self.number}"


class User(Shape):
    login: str
    id: int = 0
    type: str = "User"
    name: str | None = None

    @property
    def handle(self) -> str:
        return self.login.lower()

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or bool(re.search(r"\[bot\]$|[-_](ro)?bot$", self.handle))


GHOST = User(login="ghost")
"""What GitHub calls a deleted account."""


class Subject(Shape):
    type: str
    url: str | None = None


class Repository(Shape):
    full_name: str


class Notification(Shape):
    id: str
    reason: str
    updated_at: AwareDatetime
    subject: Subject
    repository: Repository


class Issue(Shape):
    node_id: str
    title: str
    state: str
    created_at: AwareDatetime
    body: str | None = None
    user: User | None = None
    pull_request: dict[str, Any] | None = None


class Team(Shape):
    name: str


class Happening(Shape):
    """An entry of a timeline, or a comment on a line of code."""

    event: str = "line"
    id: int
    created_at: AwareDatetime | None = None
    submitted_at: AwareDatetime | None = None
    actor: User | None = None
    user: User | None = None
    body: str | None = None
    state: str | None = None
    assignee: User | None = None
    review_requester: User | None = None
    requested_reviewer: User | None = None
    requested_team: Team | None = None
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None

    @property
    def by(self) -> User:
        return self.user or self.review_requester or self.actor or GHOST
