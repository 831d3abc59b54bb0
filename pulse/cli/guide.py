"""The guided part of `pulse init`: sources, goals, a rehearsal, a model, a channel, the schedule."""

import contextlib
import os
import secrets
from collections.abc import Iterator, Mapping
from operator import methodcaller
from pathlib import Path
from urllib.parse import urlsplit

import typer

from adapters.channels.mail import SMTP_HOSTS
from adapters.models.discovery import discover
from adapters.sources import KINDS, source_class
from adapters.web import THIS_HOST
from canon.errors import CanonError
from canon.kinds import DIRECTION
from canon.records import OWNER
from canon.text import escape
from pulse import schedule
from pulse.channels import admin as channel_admin
from pulse.cli.channel import show_now, trial_text
from pulse.cli.judgment import show_rehearsal
from pulse.cli.model import WHAT_IS_SENT, choose_model, destination, try_model
from pulse.cli.shared import ask_secret, progress, tell, warn
from pulse.cli.source import log_in
from pulse.errors import PulseError
from pulse.home import Home
from pulse.sources import admin as source_admin
from pulse.sources import secret_of

_PRESET_HINT = "Gmail, iCloud and Fastmail need an app password, which you make in the account's security settings."
_CALDAV_PRESETS = ("icloud", "fastmail")
_CHANNEL_NAMES = {"telegram": "phone", "ntfy": "phone", "desktop": "desktop", "mail": "mail"}


def guide(home: Home) -> None:
    tell("", "A few questions follow. Press Enter to skip any; all can be done later.")
    for step in (_local_sources, _mail, _calendar, _goals, _rehearsal, _model, _channel, _schedule):
        with _carrying_on():
            step(home.reloaded())
    tell("", "That is all. `pulse status` shows what is up, and `pulse chat` what Pulse has said.")


@contextlib.contextmanager
def _carrying_on() -> Iterator[None]:
    try:
        yield
    except (PulseError, CanonError) as error:
        warn(str(error))


def _ask(question: str, default: str = "") -> str:
    return str(typer.prompt(question, default=default, show_default=bool(default))).strip()


def _local_sources(home: Home) -> None:
    for kind in KINDS:
        for settings in source_class(kind).discover():
            if typer.confirm(
                f"\nFound {kind}{''.join(f' at {place}' for place in settings.values())}. Read it?", default=True
            ):
                with _carrying_on():
                    _connect(home.reloaded(), "mail" if kind == "maildir" else kind, {"kind": kind, **settings})


def _mail(home: Home) -> None:
    topic = "More mail" if "mail" in home.config.sources else "Mail"
    tell("", f"{topic}: give an address to read over IMAP, or the path of a Maildir or mbox. {_PRESET_HINT}")
    answer = _ask("Address or path")
    path = Path(os.path.expanduser(answer))  # noqa: PTH111 - Path raises on a mistyped `~Maildir`.
    if answer and path.exists():
        _connect(home, "mail", {"kind": "maildir" if path.is_dir() else "mbox", "path": answer})
    elif "@" in answer:
        settings = {"kind": "imap", "user": answer}
        if not source_admin.is_complete(settings):
            settings["host"] = _ask("IMAP server", f"imap.{answer.rpartition('@')[2]}")
        _connect(home, "mail", settings)
    elif answer:
        warn(f"{answer} is neither an address nor a path that exists. Add mail later with `pulse source add`.")


def _calendar(home: Home) -> None:
    tell(
        "", "Calendar: give an .ics file, a private iCal address, `icloud`, `fastmail`, or `caldav` for another server."
    )
    answer = _ask("File, address or provider")
    if answer.lower() in _CALDAV_PRESETS:
        _connect(home, "calendar", {"kind": "caldav", "preset": answer.lower(), "user": _ask("User")})
    elif answer.lower() == "caldav":
        _connect(home, "calendar", {"kind": "caldav", "url": _ask("Server address"), "user": _ask("User")})
    elif "://" in answer:
        _connect(home, "calendar", {"kind": "ics"}, secret=answer)  # Whoever has that address can read the calendar.
    elif answer:
        _connect(home, "calendar", {"kind": "ics", "path": answer})


def _connect(home: Home, wanted: str, settings: Mapping[str, str], secret: str | None = None) -> None:
    name = next(one for n in range(1, 100) if (one := wanted if n == 1 else f"{wanted}-{n}") not in home.config.sources)
    source_admin.save_source(home, name, settings)
    home = home.reloaded()
    if secret:
        secret_of(home, name).store(secret)
    while True:
        if signs_in := "user" in settings:
            log_in(home, name)
        with home.open() as canon, progress("Checking"):
            _, failure = source_admin.check_source(home, canon, name)
        if failure is None:
            tell(f"Added {name}, and it works.")
            return
        warn(f"{name} cannot be read: {failure.cause}. {failure.fix}")
        if not (signs_in and failure.outcome == "auth_failed" and typer.confirm("Try another password?", default=True)):
            break
    if not typer.confirm(f"Keep {name} anyway?", default=False):
        source_admin.remove_source(home, name)


def _goals(home: Home) -> None:
    tell("", "What do you want to get done this week? Briefs put what serves it first.")
    while goal := _ask("A goal"):
        with home.open() as canon:
            add = methodcaller("with_bullet", "This week", escape(goal))
            canon.edit(canon.get(DIRECTION), add, author=OWNER, why="a goal")


def _rehearsal(home: Home) -> None:
    if home.config.sources and typer.confirm("\nSee what Pulse would have done with your last 14 days?", default=True):
        show_rehearsal(home, 14)


def _model(home: Home) -> None:
    found = {settings.kind: settings for settings in discover()} if home.config.judge.kind == "embedded" else {}
    if not found:
        return
    tell("", f"A language model can judge in place of the embedded judge. {WHAT_IS_SENT} would go to it, unscrubbed:")
    for kind, settings in found.items():
        stays = urlsplit(settings.address or "").hostname in THIS_HOST
        where = "nothing leaves this machine" if stays else f"they leave this machine, for {destination(settings)}"
        tell(f"  {kind}{f' ({settings.model})' if settings.model else ''}: {where}.")
    while (kind := _ask("Model, or Enter for none").lower()) not in ("", *found):
        warn(f"Type {' or '.join(found)}, or nothing. `pulse model set` has more kinds.")
    if not kind:
        return
    try:
        try_model(choose_model(kind, found[kind].model_dump(include={"model", "url"}, exclude_none=True)))
    except PulseError as error:
        choose_model("embedded", {})
        warn(f"{error} The embedded judge stays. Try again later with `pulse model set {kind}`.")
    else:
        tell(f"{kind} answers, and judges from now on. `pulse model set embedded` goes back.")


def _channel(home: Home) -> None:
    if home.config.channels:
        return
    tell(
        "", "Where should Pulse reach you? `telegram` takes replies, `ntfy` needs no account; or `desktop`, or `mail`."
    )
    while (kind := _ask("Channel").lower()) not in ("", *_CHANNEL_NAMES):
        warn(f"Type one of {', '.join(_CHANNEL_NAMES)}, or nothing. `pulse channel add` has more kinds.")
    if not kind:
        return
    name = _CHANNEL_NAMES[kind]
    home = channel_admin.save_channel(home, name, {"kind": kind, **_channel_settings(home, kind)})
    if channel_admin.lacks_login(home, name):
        home = channel_admin.log_in(home, name, ask_secret, show_now)
    with progress("Sending a test"):
        trial = channel_admin.try_channel(home, name)
    tell(trial_text(trial))
    if not trial.works and not typer.confirm(f"Keep {name} anyway?", default=False):
        channel_admin.remove_channel(home, name)


def _channel_settings(home: Home, kind: str) -> dict[str, str]:
    if kind == "ntfy":
        tell("Subscribe to this topic in the ntfy app. Its server, and anyone who knows the name, can read it.")
        return {"url": _ask("Topic address", f"https://ntfy.sh/pulse-{secrets.token_hex(10)}")}
    if kind == "mail":
        user = _ask("Account to send from", next(iter(home.config.owner.addresses), ""))
        domain = user.rpartition("@")[2].lower()
        return {"user": user, "host": _ask("SMTP server", SMTP_HOSTS.get(domain, f"smtp.{domain}"))}
    if kind == "telegram":
        tell("In Telegram, send /newbot to @BotFather. It answers with a token.")
    return {}


def _schedule(home: Home) -> None:
    if typer.confirm("\nWake Pulse every 30 minutes from now on?", default=False):
        scheduler = schedule.choose(None)
        schedule.install(home, scheduler)
        tell(f"{scheduler.name} now wakes Pulse. {scheduler.remark}")
    else:
        tell("`pulse schedule install` does that when you are ready.")
