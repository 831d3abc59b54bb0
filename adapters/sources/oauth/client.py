"""A *client* is the app that the owner registered with a provider. A *grant* is what a sign-in leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from pydantic import AwareDatetime, Field

from adapters.sources.web import Shape

DOCS = "docs/sources/google-and-microsoft.md"


@dataclass(frozen=True, slots=True, kw_only=True)
class Client:
    provider: str
    id: str
    secret: str | None = field(default=None, repr=False)
    scopes: tuple[str, ...]
    """Each must be granted."""
    unreported_scopes: tuple[str, ...] = ()
    """Asked for too, but not always listed among those granted."""
    authorize_url: str
    authorize_params: Mapping[str, str]
    redirect_host: str
    token_url: str
    device_url: str | None = None
    """Given if the owner signs in with a code on another device."""
    refresh_token_life: timedelta | None = None
    """For a reply that states none."""

    @property
    def scope(self) -> str:
        return " ".join(self.scopes + self.unreported_scopes)


class Tokens(Shape):
    """A token endpoint's reply."""

    access_token: str = Field(min_length=1, repr=False)
    refresh_token: str | None = Field(default=None, repr=False)
    refresh_token_expires_in: int | None = Field(default=None, lt=10**10)
    scope: str | None = None
    """None means that all was granted as asked."""


class Grant(Shape):
    """The stored credential. An access token would hardly outlive the time between wakes, so none is kept."""

    refresh_token: str = Field(min_length=1, repr=False)
    issued_at: AwareDatetime
    expires_at: AwareDatetime | None = None
