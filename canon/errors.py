"""What can go wrong in canon. Each message is fit to show, and names the next step where there is one."""


class CanonError(Exception):
    """The base of canon's errors."""


class BadInputError(CanonError):
    """A path, text or value that canon cannot take."""


class NotFoundError(BadInputError):
    """A path, name or id fits nothing, or more than one thing."""


class ConflictError(CanonError):
    """A write expected a revision that is no longer the current one."""

    def __init__(self, path: str, expected: int, current: int) -> None:
        super().__init__(f"{path} is at revision {current}, not {expected}. Read it again, then repeat the change.")
        self.path = path
        self.current = current


class AcknowledgementError(CanonError):
    """A signal's acknowledgement does not hold."""


class StorageError(CanonError):
    """The vault or the database cannot be used as it is."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause or message
        """The message without its path, so that one fault is one incident, whichever file met it."""
