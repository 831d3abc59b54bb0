"""Addresses from which only a machine writes."""

import re

_MACHINE_NAME = re.compile(
    r"(?:^|[._+-])(?:no[._-]?reply|do[._-]?not[._-]?reply|mailer-daemon|postmaster|bounces?|newsletters?|"
    r"notifications?|ne[._-]?pas[._-]?repondre)(?:$|[._+\d-])"
)
_NOTE_TAKERS = {
    "gemini-notes@google.com",
    "fred@fireflies.ai",
    "hello@otter.ai",
    "hello@tldv.io",
    "team@grain.com",
}
"""Whole addresses, as people work at these domains too. Fathom, Zoom and Teams write from no-reply."""
_SENDING_DOMAINS = {"e.read.ai", "teams.mail.microsoft", "teams.mail.microsoft.com"}


def is_robot(address: str) -> bool:
    name, _, domain = address.partition("@")
    return bool(_MACHINE_NAME.search(name)) or address in _NOTE_TAKERS or domain in _SENDING_DOMAINS
