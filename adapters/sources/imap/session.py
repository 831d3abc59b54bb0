"""Connects to an IMAP server, logs in, and sends the few commands that Pulse needs. None can change a mailbox.

A server's own text is never passed on in an error, since it may quote a login or a mail.
"""

import re
import socket
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from imaplib import IMAP4
from typing import Any

from imapclient import IMAPClient  # type: ignore[import-untyped]
from tenacity import Retrying, retry_if_exception, stop_after_attempt

from adapters.mail_login import gmail_password, tls_context
from adapters.sources.contract import Outcome, SourceError, Visit
from adapters.sources.imap import MICROSOFT_HINT, FolderListing, ImapFolder, ImapSettings
from adapters.sources.local import reading

FetchReply = dict[bytes, Any]
"""The fetched items of one mail. It is empty if the server refused to give them."""

_STATUS = ("UIDVALIDITY", "UIDNEXT")
_GMAIL = b"X-GM-EXT-1"
_UIDS_PER_COMMAND = 250
_MAX_REFUSALS = 20
_GOODBYE_SECONDS = 1

RETRIED = "Pulse tries again by itself."

_THROTTLED = re.compile(
    r"\[(?:UNAVAILABLE|LIMIT|THROTTLED|OVERQUOTA)\]|too many|throttl|rate.?limit|limits? exceeded|bandwidth", re.I
)
_TEMPORARY = re.compile(r"\[(?:INUSE|SERVERBUG)\]|temporar|try again later|(?:internal|system) (?:server )?error", re.I)
_MICROSOFT_REFUSAL = re.compile(r"^(?:b')?(?:LOGIN|AUTHENTICATE) failed\.'?$|BasicAuthBlocked")


class Session:
    def __init__(self, connect: Callable[[], Any], seconds: float) -> None:
        self._ends = time.monotonic() + seconds
        self._connect = connect
        self._client = connect()
        self._seconds = seconds
        self._open: ImapFolder | None = None
        self._refusals = 0
        self._inbox_status: FetchReply | None = None
        self.validities: dict[ImapFolder, int] = {}
        """The UIDVALIDITY under which the caller learned its UIDs."""

    @property
    def client(self) -> Any:
        """The client, set to wait no longer than the call may last."""
        left = self._ends - time.monotonic()
        if left <= 0:
            raise TimeoutError
        self._client.socket().settimeout(left)
        return self._client

    @property
    def is_gmail(self) -> bool:
        """Whether the server has Gmail's labels and threads, whatever its name."""
        return _GMAIL in self.client.capabilities()

    @property
    def half_spent(self) -> bool:
        return self._ends - time.monotonic() < self._seconds / 2

    def log_out(self) -> None:
        with suppress(IMAP4.error, OSError):
            self._client.socket().settimeout(_GOODBYE_SECONDS)
            self._client.logout()

    def close(self) -> None:
        _hang_up(self._client)

    def listing(self) -> FolderListing:
        # Asked first: once it has listed the folders, Dovecot's answer takes longer the larger the inbox is.
        self._inbox_status = self.client.folder_status("INBOX", _STATUS)
        return list(self.client.list_folders())

    def status(self, folder: ImapFolder) -> tuple[int, int]:
        """Return a folder's UIDVALIDITY, and a UID above all that it holds. The server need not open the folder."""
        known = self._inbox_status if folder.on_server.upper() == "INBOX" else None
        status = known or self.client.folder_status(folder.on_server, _STATUS)
        return status[b"UIDVALIDITY"], status.get(b"UIDNEXT") or max(self.search(folder, "UID", "*"), default=0) + 1

    def search(self, folder: ImapFolder, *criteria: object) -> list[int]:
        self._examine(folder)
        return sorted(self.client.search([*criteria, "UNDELETED", "UNDRAFT"]))

    def fetch(self, folder: ImapFolder, uids: Sequence[int], items: Sequence[str]) -> dict[int, FetchReply]:
        """Fetch these items of each mail. One that is gone is left out."""
        replies: dict[int, FetchReply] = {}
        for start in range(0, len(uids), _UIDS_PER_COMMAND):
            replies |= self._fetch(folder, uids[start : start + _UIDS_PER_COMMAND], items)
        return replies

    def _fetch(self, folder: ImapFolder, uids: Sequence[int], items: Sequence[str]) -> dict[int, FetchReply]:
        """Fetch in one command. A damaged mail makes a server refuse it all, so it is then halved to find that mail."""
        self._examine(folder)
        try:
            replies: dict[int, FetchReply] = self.client.fetch(uids, items)
        except IMAP4.error as error:
            if len(uids) == 1:
                self._refusals += 1
            if not _is_about_a_mail(error) or self._refusals > _MAX_REFUSALS:
                raise
            if isinstance(error, IMAP4.abort):
                self.close()
                self._client = self._connect()
                self._open = None
            if len(uids) == 1:
                return {uids[0]: {}}
            middle = len(uids) // 2
            return self._fetch(folder, uids[:middle], items) | self._fetch(folder, uids[middle:], items)
        # A server also tells, unasked, of flags that another program changed.
        return {uid: reply for uid, reply in replies.items() if any(name.startswith(b"BODY") for name in reply)}

    def _examine(self, folder: ImapFolder) -> None:
        if folder != self._open:
            self._open = None
            validity = self.client.select_folder(folder.on_server, readonly=True).get(b"UIDVALIDITY")
            if validity != self.validities.get(folder, validity):
                raise SourceError(Outcome.PROVIDER_FAILED, "the server renumbered a folder while it was read", RETRIED)
            self._open = folder


@contextmanager
def connected(settings: ImapSettings, visit: Visit) -> Iterator[Session]:
    """Open a session for one call. Whatever the network or the server does wrong in it is raised as SourceError."""
    tls = _tls_context(settings)
    password = visit.credential.read()
    if not password:
        raise SourceError(Outcome.AUTH_FAILED, "no password is stored", _login_fix(settings, visit.source_name))
    # A refusal stops all logins until the owner acts, so one is not believed.
    refused = retry_if_exception(lambda error: isinstance(error, SourceError) and error.outcome is Outcome.AUTH_FAILED)
    confirmed = Retrying(stop=stop_after_attempt(2), retry=refused, reraise=True)
    try:
        session = Session(lambda: confirmed(_signed_in, settings, visit, tls, password), visit.timeout)
        with closing(session):
            yield session
            session.log_out()
    except (IMAP4.error, OSError) as error:
        if isinstance(error, IMAP4.error) and _THROTTLED.search(str(error)):
            cause = f"{settings.server} is busy or is limiting this account"
            raise SourceError(Outcome.RATE_LIMITED, cause, RETRIED) from None
        raise SourceError(Outcome.PROVIDER_FAILED, *_cause_and_fix(error, settings)) from None


def section(reply: FetchReply, name: str) -> bytes:
    """Return the bytes of a fetched section, by how its name starts: servers differ in how they repeat the rest."""
    value = next((value for key, value in reply.items() if key.startswith(f"BODY[{name}".encode())), None)
    return value if isinstance(value, bytes) else b""


def _tls_context(settings: ImapSettings) -> ssl.SSLContext | None:
    if settings.protection == "plain":
        return None
    if settings.ca_file is None:
        return tls_context(None)
    with reading(settings.ca_file, "ca_file"):
        try:
            return tls_context(settings.ca_file)
        except ssl.SSLError:
            fix = "Set ca_file= to a PEM file, which has a BEGIN CERTIFICATE line."
            raise SourceError(Outcome.TOOL_ABSENT, f"{settings.ca_file} holds no certificate", fix) from None


def _signed_in(settings: ImapSettings, visit: Visit, tls: ssl.SSLContext | None, password: str) -> IMAPClient:
    implicit = settings.protection == "tls"
    # Half the time, so that a silent port is reported as that before the call is abandoned.
    client = IMAPClient(settings.server, settings.server_port, ssl=implicit, ssl_context=tls, timeout=visit.timeout / 2)
    client.normalise_times = False
    with ExitStack() as on_failure:
        on_failure.callback(_hang_up, client)
        if settings.protection == "starttls":
            if not client.has_capability("STARTTLS"):
                cause = f"{settings.server} does not offer STARTTLS, so no password was sent"
                raise SourceError(Outcome.PROVIDER_FAILED, cause, "Try security=tls with port=993.")
            client.starttls(tls)
        _log_in(client, settings, password, visit.source_name)
        on_failure.pop_all()
    return client


def _log_in(client: IMAPClient, settings: ImapSettings, password: str, source_name: str) -> None:
    offered = client.capabilities()
    if settings.is_gmail or _GMAIL in offered:
        password = gmail_password(password)
    written = settings.user + password
    try:
        if b"AUTH=PLAIN" in offered:  # Unlike LOGIN, it carries any character.
            client.plain_login(settings.user, password)
        elif b"LOGINDISABLED" in offered:
            fix = "Set security=starttls." if settings.protection == "plain" else f"{MICROSOFT_HINT}."
            raise SourceError(Outcome.AUTH_FAILED, f"{settings.server} takes no password on this connection", fix)
        elif written.isascii() and written.isprintable():
            client.login(settings.user, password)
        else:
            cause = f"{settings.server} takes only ASCII in a user name or password"
            raise SourceError(Outcome.AUTH_FAILED, cause, _login_fix(settings, source_name))
    except IMAP4.error as error:
        if not _is_refusal(error):
            raise
        fix = _login_fix(settings, source_name)
        if _MICROSOFT_REFUSAL.search(str(error)) and not settings.password_hint:
            fix = f"{MICROSOFT_HINT}. For another server, run `pulse source login {source_name}`."
        raise SourceError(Outcome.AUTH_FAILED, f"{settings.server} refused the user name or password", fix) from None


def _login_fix(settings: ImapSettings, source_name: str) -> str:
    hint = settings.password_hint
    return f"Run `pulse source login {source_name}`." + (f" {hint}." if hint else "")


def _hang_up(client: Any) -> None:
    with suppress(IMAP4.error, OSError):
        client.shutdown()


def _is_refusal(error: BaseException) -> bool:
    """Whether the server said no to this very request, as opposed to being busy, broken or gone."""
    text = str(error)
    return not (_hung_up(error) or _THROTTLED.search(text) or _TEMPORARY.search(text))


def _is_about_a_mail(error: BaseException) -> bool:
    """Whether a failed FETCH may be the fault of one mail. Dovecot hangs up on a mail that it cannot read."""
    text = str(error)
    return _is_refusal(error) or (_hung_up(error) and "FETCH failed:" in text and not _THROTTLED.search(text))


def _cause_and_fix(error: Exception, settings: ImapSettings) -> tuple[str, str]:
    host = settings.server
    place = f"port {settings.server_port} of {host}"
    if isinstance(error, ssl.SSLCertVerificationError):
        # Not left waiting for the owner: a hotel's sign-in page causes this too, and only for a while.
        cause = f"the certificate of {host} is not trusted ({error.verify_message.rstrip('.')})"
        return cause, "Check host=. If a private authority signed it, set ca_file= to that authority's certificate."
    if isinstance(error, ssl.SSLError) and error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return f"{place} does not start with TLS", "Check port=, or set security=starttls."
    if isinstance(error, socket.gaierror):
        return f"the name {host} could not be looked up", "Check the network and host=."
    if isinstance(error, TimeoutError):
        return f"{place} did not answer in time", f"{RETRIED} If it never worked, check port= and security=."
    if isinstance(error, OSError):
        return f"the connection to {place} failed ({error.strerror})", "Check the network, host= and port=."
    if _hung_up(error):
        return f"{host} ended the connection", RETRIED
    return f"{host} answered with an error", RETRIED


def _hung_up(error: BaseException) -> bool:
    # The client wraps whatever happens during a login in an error of its own.
    return isinstance(error, IMAP4.abort) or isinstance(error.__context__, IMAP4.abort) or "* BYE" in str(error)
