"""Pulse's own errors. Each message names the cause and the next step."""


class PulseError(Exception):
    """A failure that is told to the owner in words, without a traceback."""


class UsageError(PulseError):
    """An argument, setting or file that the owner must correct."""


class IdentityError(PulseError):
    """This run cannot prove that it is the vault's resident."""

    def __init__(self, cause: str, repair: str) -> None:
        super().__init__(f"{cause} {repair}")
