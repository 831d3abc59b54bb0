"""The one shape of a failure outside Pulse: what went wrong, what to do about it, and whether to try again."""

from typing import Self


class AdapterError(Exception):
    """A source, channel, model or secret cannot be used. The owner is shown both texts, so neither holds content."""

    retry_now = False
    """Another try within the same call may work. Other transient failures wait for a later wake."""

    def __init__(self, cause: str, fix: str, *, permanent: bool = False, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        """A clause, as in "there is no Maildir at /srv/mail"."""
        self.fix = fix
        """A sentence with the smallest next move."""
        self.permanent = permanent
        """It will not pass by itself, as a refused key or a missing program will not."""
        self.retry_after = retry_after
        """Seconds that the provider asked to be left alone."""

    def retryable(self) -> Self:
        """Mark this error `retry_now`, and return it."""
        self.retry_now = True
        return self
