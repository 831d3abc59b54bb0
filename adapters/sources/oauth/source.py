"""A source that signs in with OAuth: its login, its tokens, and whose account it is."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from typing import TYPE_CHECKING, ClassVar

from pydantic import ValidationError

from adapters.sources.contract import (
    Batch,
    Checkpoint,
    Dialogue,
    Outcome,
    Owner,
    SettingsT,
    Source,
    SourceError,
    Visit,
)
from adapters.sources.items import digest
from adapters.sources.oauth.client import Client, Grant, Tokens
from adapters.sources.web import WebReply, login_fix

if TYPE_CHECKING:
    from adapters.sources.web import Web


@dataclass(frozen=True, slots=True)
class Account:
    id: str
    addresses: frozenset[str]
    """In lower case."""


class OAuthSource(Source[SettingsT]):
    secret_name = "sign-in"
    scope: ClassVar[str]
    """The one that lets it read."""
    headers: ClassVar[Mapping[str, str]] = {}

    def __init__(self, settings: SettingsT, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._access_token: str | None = None
        self._rotation: tuple[Grant, Grant] | None = None
        self._account: Account | None = None

    @abstractmethod
    def registration(self) -> Client:
        """Raises TOOL_ABSENT if the owner has given none that can be used."""

    @abstractmethod
    def api_url(self) -> str:
        """It comes from the code alone, so that no setting can send a token elsewhere."""

    @abstractmethod
    def classify(self, reply: WebReply) -> SourceError | None:
        """What a failed reply means, where its status does not say."""

    @abstractmethod
    def identify(self, web: Web) -> Account: ...

    @abstractmethod
    def read(self, web: Web, checkpoint: Checkpoint) -> Batch: ...

    def condition(self) -> str:
        try:
            client = self._client()
        except SourceError as error:
            return digest(error.cause)
        return digest(client.id, client.secret)

    def login(self, dialogue: Dialogue) -> None:
        client = self._client()
        from adapters.sources.oauth.consent import sign_in
        from adapters.sources.oauth.tokens import Authority

        tokens = sign_in(Authority(client, self.visit.source_name, self.visit.timeout), dialogue)
        self.visit.credential.store(self._grant_from(tokens).model_dump_json())
        self._access_token = self._rotation = self._account = None

    def credential_expires_at(self) -> datetime | None:
        try:
            grant, life = self._stored_grant(), self.registration().refresh_token_life
        except SourceError:
            return None
        return grant.expires_at or (grant.issued_at + life if life else None)

    def account(self) -> str:
        with self.web() as web:
            return self.signed_in(web).id

    def poll(self, checkpoint: Checkpoint) -> Batch:
        with self.web() as web:
            batch = self.read(web, checkpoint)
        if not batch.more:
            self._keep_rotation()
        return batch

    def web(self) -> Web:
        client = self._client()
        from adapters.sources.web import Web

        web: Web = Web(
            self.visit,
            client.provider,
            self.api_url(),
            authorization=lambda: self._authorization(client, web.seconds_left),
            renew=self._drop_access_token,
            classify=self.classify,
            headers=self.headers,
        )
        return web

    def signed_in(self, web: Web) -> Account:
        self._account = self._account or self.identify(web)
        return self._account

    def owner(self, web: Web) -> Owner:
        return self.visit.owner.also_at(*self.signed_in(web).addresses)

    def _client(self) -> Client:
        if find_spec("authlib") is None:
            fix = "Install Pulse again from its folder, as in `pipx install --force '.[oauth]'`."
            raise SourceError(Outcome.TOOL_ABSENT, "the oauth extra is not installed", fix)
        return self.registration()

    def _authorization(self, client: Client, seconds: float) -> str:
        if self._access_token is None:
            grant = self._stored_grant()
            from adapters.sources.oauth.tokens import Authority

            tokens = Authority(client, self.visit.source_name, seconds).tokens(
                "refresh_token", refresh_token=grant.refresh_token
            )
            self._access_token = tokens.access_token
            if tokens.refresh_token and tokens.refresh_token != grant.refresh_token:
                self._rotation = grant, self._grant_from(tokens)
        return f"Bearer {self._access_token}"

    def _drop_access_token(self) -> None:
        self._access_token = None

    def _keep_rotation(self) -> None:
        """Only after a whole read: storing looks like a cure, and would have a failing source tried on every wake.

        Waiting is safe, because the old token stays valid until its own deadline.
        """
        if self._rotation:
            (used, fresh), self._rotation = self._rotation, None
            with suppress(SourceError):  # The old token still works, and the brief tells when it will not.
                if self._stored_grant() == used:  # Else the owner has signed in meanwhile.
                    self.visit.credential.store(fresh.model_dump_json())

    def _grant_from(self, tokens: Tokens) -> Grant:
        now, seconds = self.visit.now.astimezone(UTC), tokens.refresh_token_expires_in
        expires_at = now + timedelta(seconds=seconds) if seconds else None
        return Grant(refresh_token=tokens.refresh_token or "", issued_at=now, expires_at=expires_at)

    def _stored_grant(self) -> Grant:
        stored = self.visit.credential.read()
        try:
            return Grant.model_validate_json(stored or "")
        except ValidationError:
            cause = "its stored sign-in cannot be read" if stored else "it has not been signed in"
            raise SourceError(Outcome.AUTH_FAILED, cause, login_fix(self.visit.source_name)) from None
