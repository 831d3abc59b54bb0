"""`pulse demo`, `init` with its guide, and `register`."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from adapters.channels.mail import SMTP_HOSTS
from adapters.channels.ntfy import PUBLIC_SERVER
from adapters.http import THIS_HOST
from adapters.models.servers import discover
from adapters.sources import KINDS, source_class
from canon.errors import CanonError
from pulse import schedule
from pulse.admin.channels import (
    HOW_TO_SUBSCRIBE,
    channel_lacks_login,
    log_in_channel,
    remove_channel,
    save_channel,
    subscription,
    try_channel,
)
from pulse.admin.settings import WHAT_IS_SENT, choose_model, destination, try_model
from pulse.admin.setup import VAULT_FILES, add_goal, chosen_config, create_home, register
from pulse.admin.sources import check_source, is_complete, log_in_source, remove_source, save_source
from pulse.cli.judgment import rehearse
from pulse.cli.shared import AsJson, ask_secret, echo, echo_prose, opened, output, print_json, progress, warn
from pulse.errors import IdentityError, PulseError, UsageError
from pulse.home import Home
from pulse.llm import has_model
from pulse.sources import secret_of

app = typer.Typer()
_PASSWORD_HINT = "Gmail, iCloud and Fastmail need an app password, which you make in the account's security settings."
_CALDAV_PRESETS = ("icloud", "fastmail")
_CHANNEL_NAMES = {"telegram": "phone", "ntfy": "phone", "desktop": "desktop", "mail": "mail"}


@app.command()
def demo(as_json: AsJson = False) -> None:
    """Watch real wakes run over two days of invented mail, chat and calendar. Nothing of yours is touched."""
    from pulse.demo import run_demo

    with progress("Waking every 30 minutes for two days"):
        story = run_demo()
    shown = {"vault": story.home.config.vault, "home": story.home.path, "conversation": story.conversation}
    output(as_json, shown, *story.lines)


@app.command()
def init(
    vault: Annotated[Path | None, typer.Option(help="A new folder, or an existing Markdown or Obsidian vault.")] = None,
    owner: Annotated[str | None, typer.Option(help="Your name, as people write it.")] = None,
    address: Annotated[list[str] | None, typer.Option(help="One of your mail addresses. Repeat it for more.")] = None,
    timezone: Annotated[str | None, typer.Option(help="As in Europe/Brussels. The default is this machine's.")] = None,
    guided: Annotated[
        bool, typer.Option("--guide/--no-guide", help="On a terminal, go on to sources and the schedule.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Create the home, create or adopt a vault, and register as its resident."""
    home = Home.locate()
    if home.config_path.exists():
        vault = vault or home.config.vault
        owner = owner or home.config.owner.name
        address = address or list(home.config.owner.addresses)
        timezone = timezone or home.config.owner.timezone
    if vault is None or owner is None:
        if not sys.stdin.isatty():
            raise UsageError('Give --vault and --owner, as in `pulse init --vault ~/Pulse --owner "Sam Rivera"`.')
        vault = vault or Path(typer.prompt("Folder for your vault", default="~/Pulse"))
        owner = owner or typer.prompt("Your name")
        address = address or _ask("Your mail addresses").replace(",", " ").split()
    config = chosen_config(home, vault, str(owner), address or [], timezone)
    adding = [path for path in VAULT_FILES if not (config.vault / path).exists()]
    adopting = config.vault.is_dir() and any(config.vault.iterdir())
    if adopting and adding and not as_json:
        echo(f"Adding to your vault: {', '.join(adding)}. Tasks will go in tasks/, and WorkThreads in threads/.")
    home = create_home(home, config)
    refusal = None
    try:
        with home.open() as canon, progress("Reading the vault"):
            register(home, canon)
    except IdentityError as error:  # The vault has another resident.
        refusal = str(error)
    if as_json:
        added = [] if refusal else adding
        print_json({"home": home.path, "vault": config.vault, "registered": not refusal, "added": added})
        return
    echo(f"Vault: {config.vault}", f"Home:  {home.path}", f"Owner: {config.owner.name}, in {config.owner.timezone}")
    if not config.owner.addresses:
        echo("Pulse tells your mail from other people's by your addresses. Add them with `pulse init --address A`.")
    if refusal:
        echo(refusal)
    elif not home.config.sources:
        if guided and sys.stdin.isatty():
            _guide(home)
        else:
            echo("Next, connect a source, as in `pulse source add mail maildir path=~/Maildir`.")


@app.command("register")
def register_command(
    takeover: Annotated[bool, typer.Option("--takeover", help="Replace another host as the resident.")] = False,
    restore: Annotated[
        bool, typer.Option("--restore", help="Write a lost vault again from this home's history.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Set up or repair the binding between this host and the vault. It is safe to run again."""
    with opened(sync=False) as (home, canon):
        restored = canon.restore_vault() if restore else 0
        resident, conversation = register(home, canon, takeover=takeover)
    scheduled = bool(schedule.installed(home))
    if as_json:
        print_json({"resident": resident, "conversation": conversation, "scheduled": scheduled, "restored": restored})
        return
    if restore:
        echo(f"Wrote {restored} files back from history.")
    echo(f"This host is the resident of {home.config.vault}.")
    echo("Both identities are proved, and a write to the vault was read back.")
    echo("A schedule is installed." if scheduled else schedule.NOT_INSTALLED)


def _guide(home: Home) -> None:
    """Lead a newcomer from an empty home to a schedule. A step that fails does not stop the next."""
    echo_prose("\nA few questions follow. Press Enter to skip any; all can be done later.")
    for step in (_add_local, _add_mail, _add_calendar, _add_goals, _rehearse, _add_model, _add_channel, _add_schedule):
        with _errors_as_warnings():
            step(home.reloaded())
    echo_prose("\nThat is all. `pulse status` shows what is up, and `pulse chat` what Pulse has said.")


def _add_local(home: Home) -> None:
    """Offer each source that is found on this machine."""
    for kind in KINDS:
        for settings in source_class(kind).discover():
            where = "".join(f" at {place}" for place in settings.values())
            if typer.confirm(f"\nFound {kind}{where}. Read it?", default=True):
                with _errors_as_warnings():
                    _connect(home.reloaded(), "mail" if kind == "maildir" else kind, {"kind": kind, **settings})


def _add_mail(home: Home) -> None:
    topic = "More mail" if "mail" in home.config.sources else "Mail"
    echo_prose(f"\n{topic}: give an address to read over IMAP, or the path of a Maildir or mbox. {_PASSWORD_HINT}")
    answer = _ask("Address or path")
    path = Path(os.path.expanduser(answer))  # noqa: PTH111 - Path raises on a mistyped `~Maildir`.
    if answer and path.exists():
        _connect(home, "mail", {"kind": "maildir" if path.is_dir() else "mbox", "path": answer})
    elif "@" in answer:
        settings = {"kind": "imap", "user": answer}
        if not is_complete(settings):
            settings["host"] = _ask("IMAP server", f"imap.{answer.rpartition('@')[2]}")
        _connect(home, "mail", settings)
    elif answer:
        warn(f"{answer} is neither an address nor a path that exists. Add mail later with `pulse source add`.")


def _add_calendar(home: Home) -> None:
    echo_prose(
        "\nCalendar: give an .ics file, a private iCal address, `icloud`, `fastmail`, or `caldav` for another server."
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


def _add_goals(home: Home) -> None:
    echo_prose("\nWhat do you want to get done this week? Briefs put what serves it first.")
    while goal := _ask("A goal"):
        add_goal(home, goal, why="a goal")


def _rehearse(home: Home) -> None:
    if home.config.sources and typer.confirm("\nSee what Pulse would have done with your last 14 days?", default=True):
        rehearse(days=14)


def _add_model(home: Home) -> None:
    found = {} if has_model(home) else {settings.kind: settings for settings in discover()}
    if not found:
        return
    echo("")
    echo_prose(f"A language model can judge in place of the embedded judge. {WHAT_IS_SENT} would go to it:")
    for kind, settings in found.items():
        label = f"{kind} ({settings.model})" if settings.model else kind
        if urlsplit(settings.address or "").hostname in THIS_HOST:
            echo_prose(f"  {label}: nothing leaves this machine.")
        else:
            echo_prose(f"  {label}: they leave this machine, for {destination(settings)}.")
    while (kind := _ask("Model, or Enter for none").lower()) not in ("", *found):
        warn(f"Type {' or '.join(found)}, or nothing. `pulse model set` has more kinds.")
    if not kind:
        return
    try:
        with progress("Asking"):
            try_model(choose_model(home, kind, found[kind].model_dump(include={"model", "url"}, exclude_none=True)))
    except PulseError as error:
        choose_model(home.reloaded(), "embedded", {})
        warn(f"{error} The embedded judge stays. Try again later with `pulse model set {kind}`.")
    else:
        echo_prose(f"{kind} answers, and judges from now on. `pulse model set embedded` goes back.")


def _add_channel(home: Home) -> None:
    if home.config.channels:
        return
    echo_prose(
        "\nWhere should Pulse reach you? `telegram` takes replies, `ntfy` needs no account; or `desktop`, or `mail`."
    )
    while (kind := _ask("Channel").lower()) not in ("", *_CHANNEL_NAMES):
        warn(f"Type one of {', '.join(_CHANNEL_NAMES)}, or nothing. `pulse channel add` has more kinds.")
    if not kind:
        return
    name = _CHANNEL_NAMES[kind]
    home = save_channel(home, name, {"kind": kind, **_channel_settings(home, kind)})
    if channel_lacks_login(home, name):
        home = log_in_channel(home, name, ask_secret, echo)
    if address := subscription(home, name):
        echo(HOW_TO_SUBSCRIBE, f"  {address}")
    with progress("Sending a test"):
        test = try_channel(home, name)
    echo_prose(test.summary)
    if not test.works and not typer.confirm(f"Keep {name} anyway?", default=False):
        remove_channel(home, name)


def _add_schedule(home: Home) -> None:
    if typer.confirm("\nWake Pulse every 30 minutes from now on?", default=False):
        scheduler = schedule.choose(None)
        schedule.install(home, scheduler)
        echo_prose(f"{scheduler.name} now wakes Pulse. {scheduler.remark}")
    else:
        echo_prose("`pulse schedule install` does that when you are ready.")


def _connect(home: Home, wanted: str, settings: Mapping[str, str], secret: str | None = None) -> None:
    """Add a source under the wanted name or the next free one, sign in, and check that it works."""
    names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    name = next(name for name in names if name not in home.config.sources)
    save_source(home, name, settings)
    home = home.reloaded()
    if secret:
        secret_of(home, name).store(secret)
    signs_in = "user" in settings
    while True:
        if signs_in:
            log_in_source(home, name, ask_secret, echo)
        with home.open() as canon, progress("Checking"):
            check = check_source(home, canon, name)
        if check.works:
            echo_prose(" ".join([f"Added {name}, and it works.", *check.missing]))
            return
        warn(f"{name} cannot be read: {check.cause}. {check.fix}")
        if not (signs_in and check.outcome == "auth_failed" and typer.confirm("Try another password?", default=True)):
            break
    if not typer.confirm(f"Keep {name} anyway?", default=False):
        remove_source(home, name)


def _channel_settings(home: Home, kind: str) -> dict[str, str]:
    if kind == "ntfy":
        echo_prose("Pulse makes up a topic that nobody can guess. The server can read what is sent to it.")
        return {"url": _ask("ntfy server", PUBLIC_SERVER)}
    if kind == "mail":
        user = _ask("Account to send from", next(iter(home.config.owner.addresses), ""))
        domain = user.rpartition("@")[2].lower()
        return {"user": user, "host": _ask("SMTP server", SMTP_HOSTS.get(domain, f"smtp.{domain}"))}
    if kind == "telegram":
        echo_prose("In Telegram, send /newbot to @BotFather. It answers with a token.")
    return {}


def _ask(question: str, default: str = "") -> str:
    return str(typer.prompt(question, default=default, show_default=bool(default))).strip()


@contextmanager
def _errors_as_warnings() -> Iterator[None]:
    try:
        yield
    except (PulseError, CanonError) as error:
        warn(str(error))
