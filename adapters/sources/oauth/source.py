"""The base class of the sources that sign in with OAuth: their tokens and account."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from typing import ClassVar

from adapters.http import parse_json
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
from adapters.sources.oauth import Grant, OAuthAccount, OAuthClient, OAuthTokens, SignInService
from adapters.sources.web import Web, WebReply, needs_login


class OAuthSource(Source[SettingsT]):
    secret_name = "sign-in"
    scope: ClassVar[str]
    """The one that lets it read."""
    headers: ClassVar[Mapping[str, str]] = {}

    def __init__(self, settings: SettingsT, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._access_token: str | None = None
        self._rotation: tuple[Grant, Grant] | None = None
        self._account: OAuthAccount | None = None

    @abstractmethod
    def registration(self) -> OAuthClient:
        """Return the owner's client. Raises TOOL_ABSENT if they have given none that can be used."""

    @abstractmethod
    def api_url(self) -> str:
        """Return the API's address. It comes from the code alone, so that no setting can send a token elsewhere."""

    @abstractmethod
    def classify(self, reply: WebReply) -> SourceError | None:
        """Return what a failed reply means, where its status does not say."""

    @abstractmethod
    def identify(self, web: Web) -> OAuthAccount: ...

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

        tokens = sign_in(SignInService(client, self.visit.source_name, self.visit.timeout), dialogue)
        self.visit.credential.store(self._grant_from(tokens).model_dump_json())
        self._access_token = self._rotation = self._account = None

    def credential_expires_at(self) -> datetime | None:
        try:
            grant = self._stored_grant()
            life = self.registration().refresh_token_life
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

    def signed_in(self, web: Web) -> OAuthAccount:
        self._account = self._account or self.identify(web)
        return self._account

    def owner(self, web: Web) -> Owner:
        return self.visit.owner.also_at(*self.signed_in(web).addresses)

    def _client(self) -> OAuthClient:
        if find_spec("authlib") is None:
            fix = "Install Pulse again with '.[all]' or '.[oauth]', as its README says."
            raise SourceError(Outcome.TOOL_ABSENT, "the oauth extra is not installed", fix)
        return self.registration()

    def _authorization(self, client: OAuthClient, seconds: float) -> str:
        if self._access_token is None:
            grant = self._stored_grant()
            service = SignInService(client, self.visit.source_name, seconds)
            tokens = service.tokens("refresh_token", refresh_token=grant.refresh_token)
            self._access_token = tokens.access_token
            if tokens.refresh_token and tokens.refresh_token != grant.refresh_token:
                self._rotation = grant, self._grant_from(tokens)
        return f"Bearer {self._access_token}"

    def _drop_access_token(self) -> None:
        self._access_token = None

    def _keep_rotation(self) -> None:
        """Store a renewed refresh token, but only after a whole read. The old one stays valid until its deadline.

        Storing looks like a new sign-in, and so would have a failing source tried again on every wake.
        """
        if self._rotation:
            used, fresh = self._rotation
            self._rotation = None
            with suppress(SourceError):  # The old token still works, and the brief tells when it will not.
                if self._stored_grant() == used:  # Else the owner has signed in meanwhile.
                    self.visit.credential.store(fresh.model_dump_json())

    def _grant_from(self, tokens: OAuthTokens) -> Grant:
        now = self.visit.now.astimezone(UTC)
        seconds = tokens.refresh_token_expires_in
        expires_at = now + timedelta(seconds=seconds) if seconds else None
        return Grant(refresh_token=tokens.refresh_token or "", issued_at=now, expires_at=expires_at)

    def _stored_grant(self) -> Grant:
        stored = self.visit.credential.read()
        if grant := parse_json(Grant, stored):
            return grant
        cause = "its stored sign-in cannot be read" if stored else "it has not been signed in"
        raise needs_login(cause, self.visit.source_name)
