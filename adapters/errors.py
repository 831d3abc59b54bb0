"""The one shape of a failure outside Pulse: what went wrong, what to do about it, and whether to try again."""


class AdapterError(Exception):
    """A source, channel, model or secret cannot be used. The owner is shown both texts, so neither holds content."""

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
