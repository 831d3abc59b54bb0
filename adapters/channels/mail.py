"""Mail to the owner, over SMTP."""

import re
import smtplib
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from textwrap import shorten
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from adapters.channels import TITLE, Channel, ChannelError, ChannelSettings, Push
from adapters.http import THIS_HOST
from adapters.mail_login import gmail_password, tls_context
from adapters.sources.contract import AnyCase, LocalPath

SMTP_HOSTS = {
    **dict.fromkeys(("gmail.com", "googlemail.com"), "smtp.gmail.com"),
    **dict.fromkeys(("icloud.com", "me.com", "mac.com"), "smtp.mail.me.com"),
    **dict.fromkeys(("fastmail.com", "fastmail.fm"), "smtp.fastmail.com"),
}
_PORTS = {"tls": 465, "starttls": 587, "plain": 25}


def _one_address(typed: str) -> str:
    if not re.fullmatch(r"[\w.+=%'-]+@[\w.-]+", typed):
        raise ValueError("it must be one mail address, as in sam@example.org")
    return typed


def _only_a_host(typed: str) -> str:
    if not re.fullmatch(r"[\w-]{1,63}(?:\.[\w-]{1,63}){0,20}|::1", typed):
        raise ValueError("it must be the server's name alone, as in smtp.example.org, with any port in port=")
    return typed.lower()


Address = Annotated[str, AfterValidator(_one_address)]


class SmtpSettings(ChannelSettings):
    user: str = ""
    host: Annotated[str, AfterValidator(_only_a_host)] = ""
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    security: Annotated[Literal["tls", "starttls", "plain"] | None, AnyCase] = None
    ca_file: LocalPath | None = None
    to: Address | None = None
    sender: Address | None = None

    @model_validator(mode="after")
    def _names_a_safe_server(self) -> Self:
        if not self.server:
            raise ValueError("`host` is missing: name your SMTP server, unless user= is at Gmail, iCloud or Fastmail")
        if self.security == "plain" and self.server not in THIS_HOST:
            raise ValueError("security=plain would expose your mail, so it needs a host such as 127.0.0.1")
        return self

    @property
    def server(self) -> str:
        return self.host or self._users_server

    @property
    def is_gmail(self) -> bool:
        return SMTP_HOSTS["gmail.com"] in (self.host, self._users_server)

    @property
    def _users_server(self) -> str:
        return SMTP_HOSTS.get(self.user.partition("@")[2].lower(), "")

    @property
    def protection(self) -> str:
        return self.security or ("tls" if self.port == _PORTS["tls"] else "starttls")


class MailChannel(Channel[SmtpSettings]):
    settings_model = SmtpSettings
    secret_name = "password"

    @property
    def needs_secret(self) -> bool:
        return bool(self.settings.user)

    def send(self, push: Push) -> str:
        mail = self._mail(push)
        handed_over = False
        try:
            with closing(self._connect()) as server:
                self._sign_in(server)
                handed_over = True
                server.send_message(mail)
                with suppress(OSError):
                    server.quit()
        except OSError as error:  # SMTP's and TLS's errors are among these.
            raise self._failure(error, handed_over) from None
        return push.key

    def _mail(self, push: Push) -> EmailMessage:
        account = self.settings.user if "@" in self.settings.user else None
        if not (to := self.settings.to or self.call.owner_address or account):
            raise self.needs_setting("Pulse does not know your mail address", "to")
        mail = EmailMessage(SMTP.clone(cte_type="7bit"))
        mail["From"] = f"{TITLE} <{self.settings.sender or account or to}>"
        mail["To"] = to
        # A header decodes =?...?=, which in a title is only text.
        opening = push.text.partition("\n")[0].replace("=?", "= ?")
        mail["Subject"] = shorten(f"{TITLE}: {opening}", 100, placeholder="…").rstrip(":")
        mail["Date"] = formatdate(localtime=True)
        mail["Message-ID"] = f"<{push.key}@pulse.invalid>"
        mail["Auto-Submitted"] = "auto-generated"
        mail["X-Pulse-Key"] = push.key  # By this the mail sources know it as Pulse's own.
        mail.set_content(push.text)
        return mail

    def _connect(self) -> smtplib.SMTP:
        settings = self.settings
        # Named here, since smtplib would otherwise wait on a lookup of this machine's name, and then reveal it.
        place = settings.server, settings.port or _PORTS[settings.protection], "[127.0.0.1]"
        if settings.protection == "tls":
            return smtplib.SMTP_SSL(*place, timeout=self.call.seconds, context=self._tls())
        return smtplib.SMTP(*place, timeout=self.call.seconds)

    def _sign_in(self, server: smtplib.SMTP) -> None:
        if self.settings.protection == "starttls":
            server.ehlo()
            if not server.has_extn("starttls"):
                raise self.needs_setting("the mail server offers no encryption on that port", "port")
            server.starttls(context=self._tls())
        if self.settings.user:
            password = gmail_password(self.secret()) if self.settings.is_gmail else self.secret()
            if not (self.settings.user + password).isascii():
                raise self.needs_login("the user or password has letters outside ASCII, which cannot be sent")
            server.login(self.settings.user, password)

    def _tls(self) -> ssl.SSLContext:
        try:
            return tls_context(self.settings.ca_file)
        except OSError:
            raise self.needs_setting(f"{self.settings.ca_file} is not a PEM certificate file", "ca_file") from None

    def _failure(self, error: OSError, handed_over: bool) -> ChannelError:
        if isinstance(error, ssl.SSLCertVerificationError):
            fix = "Check host= and the clock. For an authority of your own, set ca_file=."
            return ChannelError("the mail server has a certificate that cannot be verified", fix)
        if isinstance(error, smtplib.SMTPNotSupportedError):
            fix = "Check user= and to=. A server that needs no login takes no user=."
            return ChannelError("the mail server takes no password, or no such address", fix, permanent=True)
        refusals = error.recipients.values() if isinstance(error, smtplib.SMTPRecipientsRefused) else ()
        code = max((code for code, _ in refusals), default=getattr(error, "smtp_code", 0))
        if code >= 500 and isinstance(error, smtplib.SMTPAuthenticationError):
            return self.needs_login("the mail server refused the password")
        refused = isinstance(error, smtplib.SMTPDataError)
        if code >= 500:
            fix = "Check user=, to= and sender=."
            return ChannelError(f"the mail server refused the mail ({code})", fix, permanent=True, refused=refused)
        if code >= 400:
            return ChannelError(f"the mail server put the mail off ({code})", refused=refused)
        if handed_over:
            return ChannelError("the mail server did not answer", uncertain=True)
        return ChannelError("there is no connection to the mail server", "Check the network, host= and port=.")
