"""A mail's header block, read leniently.

Only the few headers that Pulse needs are decoded. That is many times faster than `email.policy.default`, and a
malformed header that nobody needs cannot cost the mail.
"""

import re
from datetime import datetime, tzinfo
from email.headerregistry import HeaderRegistry
from email.parser import HeaderParser
from email.utils import getaddresses, parsedate_to_datetime

from adapters.sources.items import Person
from adapters.sources.mail.limits import MAX_HEADER_BYTES, UnreadableMailError

_TEXT_CHARS = 1000
_ADDRESS_LIST_CHARS = 50_000
_BLANK_LINE = re.compile(rb"\n\r?\n")
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]{0,8}(?:>?From (?! *:)[^\n]{0,1000}\n)?")
_USUAL_HEADERS = {"to", "date", "subject", "message-id", "received"}
_ADDRESS = re.compile(r"(?<![\w.+'=%-])[\w.+'=%-]{1,64}@[\w.-]{1,255}")
_ARCHIVED_ADDRESS = re.compile(r"^([\w.+-]{1,64}) at ([\w-]{1,63}\.[\w.-]{1,200})(?= \(|$)")
_MESSAGE_ID = re.compile(r"<([^<>]{1,500})>")
_SUFFIX = re.compile(r"jr|sr|ii|iii|iv|md|phd|esq|cpa|mba|inc|ltd|llc|llp|gmbh", re.IGNORECASE)
_REGISTRY = HeaderRegistry()


def without_preamble(raw: bytes) -> bytes:
    """Drop the byte order mark and the mbox "From " line that saved mail may start with."""
    preamble = _PREAMBLE.match(raw)
    return raw[preamble.end() :] if preamble else raw


class Headers:
    """Raises UnreadableMailError if the bytes do not start like a mail."""

    def __init__(self, raw: bytes) -> None:
        if not raw or raw.isspace():
            raise UnreadableMailError("it is empty")
        mail = without_preamble(raw)
        blank = _BLANK_LINE.search(mail, 0, MAX_HEADER_BYTES)
        block = mail[: blank.end() if blank else MAX_HEADER_BYTES]
        self.body_start = len(raw) - len(mail) + len(block)
        self._values: dict[str, list[str]] = {}
        for name, value in HeaderParser().parsestr(block.decode(errors="replace")).items():
            self._values.setdefault(name.lower(), []).append(" ".join(value.split()))
        if "from" not in self and len(_USUAL_HEADERS & self._values.keys()) < 2:
            raise UnreadableMailError("it is not a mail: it has no mail headers")
        if not blank and len(mail) > MAX_HEADER_BYTES:
            raise UnreadableMailError(f"its headers are larger than {MAX_HEADER_BYTES // 1024} KB")

    def __contains__(self, name: str) -> bool:
        """Names are given in lower case, here and below."""
        return name in self._values

    def names(self) -> list[str]:
        return list(self._values)

    def all(self, name: str) -> list[str]:
        return [value[:_TEXT_CHARS] for value in self._values.get(name, [])]

    def first(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def text(self, name: str) -> str:
        return _decoded(self.first(name))

    def message_ids(self, name: str) -> list[str]:
        value = self.first(name)
        found = [inner.replace(" ", "") for inner in _MESSAGE_ID.findall(value)]
        return found or ([value] if " " not in value and value.strip("<>") else [])

    def date(self, zone: tzinfo) -> datetime | None:
        """The Date header, if it makes sense. One that names no zone is taken to be in `zone`."""
        return _moment(self.first("date"), zone)

    def received_at(self, zone: tzinfo) -> datetime | None:
        """When the last server took delivery, which outlasts the copying that resets a file's time."""
        return _moment(self.first("received").rpartition(";")[2], zone)

    def people(self, name: str) -> list[Person]:
        return [Person(plain_name(written), address) for written, address in self.mailboxes(name)]

    def mailboxes(self, name: str) -> list[tuple[str, str]]:
        """Each display name as it was written, with its address in lower case."""
        value = ", ".join(self._values.get(name, []))[:_ADDRESS_LIST_CHARS]
        value = _ARCHIVED_ADDRESS.sub(r"\1@\2", value)
        found = []
        surname = ""
        for display_name, address in getaddresses([value]) if value else ():
            if "@" in address:
                # An unquoted "Silva, Ana <ana@...>" comes out as two entries, the first with no address.
                full_name = f"{surname}, {display_name}" if surname and display_name else display_name
                found.append((_decoded(full_name[:_TEXT_CHARS]), address.lower()))
            surname = "" if "@" in address else address
        # Newer Pythons refuse a whole list for one stray comma or bracket in it.
        return found or [("", address.lower()) for address in _ADDRESS.findall(value)]


def _decoded(value: str) -> str:
    return " ".join(str(_REGISTRY("subject", value)).split()) if "=?" in value else value


def plain_name(written: str) -> str:
    """A display name with the first name first, or nothing if it holds an address."""
    name = written.strip("'\" ")
    if "@" in name:
        return ""
    last, _, first = (part.strip() for part in name.partition(","))
    first, bracket, remark = first.partition(" (")
    if not first or "," in first or len(first.split()) > 2 or _SUFFIX.fullmatch(first.replace(".", "")):
        return name
    # "Ana Silva, Acme" is a name and a firm, where "van der Berg, Ana" is one name.
    if sum(word[0].isupper() for word in last.split()) > 1:
        return name
    return f"{first} {last}{bracket}{remark}"


def _moment(value: str, zone: tzinfo) -> datetime | None:
    try:
        moment = parsedate_to_datetime(value.replace(" -0000", " +0000"))  # Python reads -0000, which is UTC, as naive.
    except (ValueError, OverflowError, IndexError):
        return None
    if not 1971 <= moment.year < 9999:  # A clock that was never set, or a year that no zone can be applied to.
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
