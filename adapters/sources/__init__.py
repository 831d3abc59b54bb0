"""Read-only sources of messages and calendar events. `contract` says what each one promises."""

from importlib import import_module
from typing import Any

from adapters.sources.contract import Source

# Named, not imported: a wake loads only the kinds that it reads.
KINDS = {
    "jsonl": "adapters.sources.jsonl:JsonlSource",
    "maildir": "adapters.sources.mail.store:MaildirSource",
    "mbox": "adapters.sources.mail.mbox:MboxSource",
    "eml": "adapters.sources.mail.store:EmlSource",
    "imap": "adapters.sources.imap.source:ImapSource",
    "gmail": "adapters.sources.google.gmail:GmailSource",
    "outlook-mail": "adapters.sources.microsoft:OutlookMailSource",
    "whatsapp": "adapters.sources.whatsapp:WhatsAppSource",
    "whatsapp-export": "adapters.sources.whatsapp_export:WhatsAppExportSource",
    "imessage": "adapters.sources.imessage:IMessageSource",
    "telegram-export": "adapters.sources.telegram:TelegramExportSource",
    "signal": "adapters.sources.signal:SignalSource",
    "vadimgest": "adapters.sources.vadimgest:VadimgestSource",
    "slack": "adapters.sources.slack:SlackSource",
    "github": "adapters.sources.github:GitHubSource",
    "ics": "adapters.sources.calendar.ics:IcsSource",
    "caldav": "adapters.sources.calendar.caldav:CalDavSource",
    "gcal": "adapters.sources.google.calendar:GoogleCalendarSource",
    "outlook-calendar": "adapters.sources.microsoft:OutlookCalendarSource",
}
ENTRY_POINTS = "resident_pulse.sources"
"""The group in which another package offers a kind of its own."""


def all_kinds() -> dict[str, str]:
    """Return every kind, with those of installed packages. A package cannot replace one that Pulse has."""
    from importlib.metadata import entry_points

    return KINDS | {point.name: point.value for point in entry_points(group=ENTRY_POINTS) if point.name not in KINDS}


def source_class(kind: str) -> type[Source[Any]]:
    """The adapter for a kind. Raises KeyError for an unknown one."""
    module, _, name = (KINDS.get(kind) or all_kinds()[kind]).partition(":")
    found: type[Source[Any]] = getattr(import_module(module), name)
    return found
