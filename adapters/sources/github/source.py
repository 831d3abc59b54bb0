"""The `github` source: reviews, assignments and mentions, found through the owner's notifications."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, ValidationError

from adapters.http import checked_address
from adapters.sources.contract import (
    CONTEXT_SIZE,
    Batch,
    Checkpoint,
    Dialogue,
    Outcome,
    Settings,
    Source,
    SourceError,
    Visit,
    matches,
)
from adapters.sources.github.shapes import Place, User
from adapters.sources.items import Message, Person
from adapters.sources.people import display_name
from adapters.sources.web import login_fix

if TYPE_CHECKING:
    from adapters.sources.github.api import Api, Thread
    from adapters.sources.github.poll import Window

_PUBLIC_API = "https://api.github.com/"


def _api_address(typed: str) -> str:
    """From the address of the site or of its API."""
    parts = urlsplit(checked_address(typed, instead_of_password="Give the token to `pulse source login`"))
    host = (parts.hostname or "").removeprefix("www.").removeprefix("api.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}/"
    if parts.netloc.startswith("api."):
        return f"{parts.scheme}://{parts.netloc}/"
    return f"{parts.scheme}://{parts.netloc}/api/v3/"


class GitHubSettings(Settings):
    url: Annotated[str, AfterValidator(_api_address)] = _PUBLIC_API


class _Token(BaseModel, defer_build=True):
    """One that never expires is stored bare."""

    token: str = Field(repr=False)
    expires_at: AwareDatetime | None = None


class GitHubSource(Source[GitHubSettings]):
    settings_model = GitHubSettings
    secret_name = "classic personal access token"

    def __init__(self, settings: GitHubSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._user: User | None = None
        self._window: Window | None = None
        self._names: dict[str, str] = {}
        self._stories: dict[str, list[Message]] = {}

    def login(self, dialogue: Dialogue) -> None:
        site = self.settings.url.removesuffix("api/v3/").replace("://api.", "://")
        dialogue.tell(f"Make a classic token at {site}settings/tokens/new?scopes=repo&description=Pulse")
        token = dialogue.ask_secret(self.secret_name).strip()
        with self._api(token) as api:
            self._user, expires_at = api.me()
        # A token's expiry never changes, so a wake need not write beside it.
        kept = _Token(token=token, expires_at=expires_at).model_dump_json() if expires_at else token
        self.visit.credential.store(kept)

    def credential_expires_at(self) -> datetime | None:
        with suppress(SourceError):
            return self._token().expires_at
        return None

    def account(self) -> str:
        with self._api() as api:
            return f"{urlsplit(self.settings.url).hostname} {self._me(api).id}"

    def poll(self, checkpoint: Checkpoint) -> Batch:
        from adapters.sources.github.poll import Poll, Window

        def is_excluded(repository: str) -> bool:
            return matches(self.settings.exclude_folders, repository)

        self._window = self._window or Window()
        with self._api() as api:
            batch = Poll(api, self.visit, checkpoint, self._window, partial(self._tell, api), is_excluded).batch()
            return replace(batch, messages=self._named(api, list(batch.messages)))

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        return self._up_to(message.id, CONTEXT_SIZE + 1)[:-1]

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        self._stories.pop(message_id.rpartition(":")[0], None)
        return next(iter(self._up_to(message_id, 1)), None)

    def _up_to(self, message_id: str, count: int) -> list[Message]:
        from adapters.sources.github.api import UnreadableThreadError

        place = Place.from_id(message_id.rpartition(":")[0])
        if place is None:
            return []
        if place.id not in self._stories:
            with self._api() as api, suppress(UnreadableThreadError):
                if thread := api.thread(place):
                    self._named(api, _ending_with(message_id, self._tell(api, thread), count))
        return [self._renamed(one) for one in _ending_with(message_id, self._stories.get(place.id, []), count)]

    def _tell(self, api: "Api", thread: "Thread") -> list[Message]:
        from adapters.sources.github.story import tell

        story = self._stories[thread.place.id] = tell(thread, self._me(api), self.visit.owner)
        return story

    def _named(self, api: "Api", messages: list[Message]) -> list[Message]:
        """A name costs a request, so only those who speak with the owner get theirs."""
        people = [person for one in messages if one.direct and not one.bulk for person in (one.sender, *one.to)]
        for person in people:
            if person.handle not in self._names and api.has_time:
                self._names[person.handle] = display_name(api.name_of(person.handle) or "") or person.name
        return list(map(self._renamed, messages))

    def _renamed(self, message: Message) -> Message:
        sender, *to = (
            Person(self._names.get(one.handle, one.name), one.handle) for one in (message.sender, *message.to)
        )
        return replace(message, sender=sender, to=tuple(to))

    def _me(self, api: "Api") -> User:
        self._user = self._user or api.me()[0]
        self._names[self._user.handle] = self.visit.owner.name
        return self._user

    def _api(self, token: str | None = None) -> "Api":
        from adapters.sources.github.api import Api

        return Api(self.visit, self.settings.url, self._token().token if token is None else token)

    def _token(self) -> _Token:
        stored = (self.visit.credential.read() or "").strip()
        if not stored:
            raise SourceError(Outcome.AUTH_FAILED, "no token is stored", login_fix(self.visit.source_name))
        try:
            return _Token.model_validate_json(stored)
        except ValidationError:
            return _Token(token=stored)


def _ending_with(message_id: str, story: list[Message], count: int) -> list[Message]:
    ids = [message.id for message in story]
    return story[: ids.index(message_id) + 1][-count:] if message_id in ids else []
