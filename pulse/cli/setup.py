"""`pulse demo`, `init` with its guide, and `register`."""

import contextlib
import os
import secrets
import sys
from collections.abc import Iterator, Mapping
from operator import methodcaller
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from adapters.channels.mail import SMTP_HOSTS
from adapters.http import THIS_HOST
from adapters.models.servers import discover
from adapters.sources import KINDS, source_class
from canon.errors import CanonError
from canon.history import OWNER
from canon.kinds import DIRECTION
from canon.text import escape
from pulse import schedule
from pulse.admin.channels import lacks_login, log_in_channel, remove_channel, save_channel, try_channel
from pulse.admin.setup import VAULT_FILES, chosen_config, create_home, register
from pulse.admin.sources import check_source, is_complete, remove_source, save_source
from pulse.cli.channel import show_now, trial_text
from pulse.cli.judgment import show_rehearsal
from pulse.cli.model import WHAT_IS_SENT, choose_model, destination, try_model
from pulse.cli.shared import AsJson, ask_secret, opened, print_json, progress, say, tell, warn
from pulse.cli.source import log_in
from pulse.errors import IdentityError, PulseError, UsageError
from pulse.home import Home
from pulse.sources import secret_of

app = typer.Typer()
_PRESET_HINT = "Gmail, iCloud and Fastmail need an app password, which you make in the account's security settings."
_CALDAV_PRESETS = ("icloud", "fastmail")
_CHANNEL_NAMES = {"telegram": "phone", "ntfy": "phone", "desktop": "desktop", "mail": "mail"}


@app.command()
def demo(as_json: AsJson = False) -> None:
    """Watch real wakes run over two days of invented mail, chat and calendar. Nothing of yours is touched."""
    from pulse.demo import run_demo

    with progress("Waking every 30 minutes for two days"):
        story = run_demo()
    if as_json:
        print_json({"vault": story.home.config.vault, "home": story.home.path, "conversation": story.conversation})
    else:
        say(*story.lines)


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
        known = home.config
        vault, owner = vault or known.vault, owner or known.owner.name
        address, timezone = address or list(known.owner.addresses), timezone or known.owner.timezone
    if vault is None or owner is None:
        if not sys.stdin.isatty():
            raise UsageError('Give --vault and --owner, as in `pulse init --vault ~/Pulse --owner "Sam Rivera"`.')
        vault = vault or Path(typer.prompt("Folder for your vault", default="~/Pulse"))
        owner = owner or typer.prompt("Your name")
        address = (
            address or typer.prompt("Your mail addresses", default="", show_default=False).replace(",", " ").split()
        )
    config = chosen_config(home, vault, str(owner), address or [], timezone)
    adding = [path for path in VAULT_FILES if not (config.vault / path).exists()]
    adopting = config.vault.is_dir() and any(config.vault.iterdir())
    if adopting and adding and not as_json:
        say(f"Adding to your vault: {', '.join(adding)}. Tasks will go in tasks/, and WorkThreads in threads/.")
    home = create_home(home, config)
    refusal = _try_to_register(home)
    if as_json:
        print_json(
            {"home": home.path, "vault": config.vault, "registered": not refusal, "added": [] if refusal else adding}
        )
        return
    say(f"Vault: {config.vault}", f"Home:  {home.path}", f"Owner: {config.owner.name}, in {config.owner.timezone}")
    if not config.owner.addresses:
        say("Pulse tells your mail from other people's by your addresses. Add them with `pulse init --address A`.")
    if guided and not refusal and not home.config.sources and sys.stdin.isatty():
        guide(home)
    elif refusal or not home.config.sources:
        say(refusal or "Next, connect a source, as in `pulse source add mail maildir path=~/Maildir`.")


def _try_to_register(home: Home) -> str | None:
    with home.open() as canon, progress("Reading the vault"):
        try:
            register(home, canon)
        except IdentityError as error:
            return str(error)
    return None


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
    say(
        *([f"Wrote {restored} files back from history."] if restore else []),
        f"This host is the resident of {home.config.vault}.",
        "Both identities are proved, and a write to the vault was read back.",
        "A schedule is installed." if scheduled else schedule.NOT_INSTALLED,
    )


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
        if not is_complete(settings):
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
    save_source(home, name, settings)
    home = home.reloaded()
    if secret:
        secret_of(home, name).store(secret)
    while True:
        if signs_in := "user" in settings:
            log_in(home, name)
        with home.open() as canon, progress("Checking"):
            _, failure = check_source(home, canon, name)
        if failure is None:
            tell(f"Added {name}, and it works.")
            return
        warn(f"{name} cannot be read: {failure.cause}. {failure.fix}")
        if not (signs_in and failure.outcome == "auth_failed" and typer.confirm("Try another password?", default=True)):
            break
    if not typer.confirm(f"Keep {name} anyway?", default=False):
        remove_source(home, name)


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
    home = save_channel(home, name, {"kind": kind, **_channel_settings(home, kind)})
    if lacks_login(home, name):
        home = log_in_channel(home, name, ask_secret, show_now)
    with progress("Sending a test"):
        trial = try_channel(home, name)
    tell(trial_text(trial))
    if not trial.works and not typer.confirm(f"Keep {name} anyway?", default=False):
        remove_channel(home, name)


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
