"""What stands within one line of a State + Log note: keys, dates, sources and wikilinks."""

import re
from datetime import date
from unicodedata import normalize

from canon.dates import parse_written_date
from canon.text import one_line, unescape

WIKILINK = re.compile(r"\[\[([^\[\]|#\n]*+)[^\[\]\n]*+\]\]")

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = re.compile(
    rf"""(?<![\w./]) (?: (?P<year>\d{{4}}) [-/.\u2010-\u2013] (?P<month>\d\d?) [-/.\u2010-\u2013] (?P<day>\d\d?)
                       | \d\d?[-/.]\d\d?[-/.]\d{{4}} | \d\d?/\d\d?/\d\d
                       | (?:{_DAY}[\s-]{_MONTH} | {_MONTH}\s{_DAY}) ,?[\s-]\d{{4}} ) (?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
MONTH_AND_DAY = re.compile(rf"\b(?:{_DAY} {_MONTH}|{_MONTH} {_DAY}\b)", re.IGNORECASE)
_DATE_OPENER = re.compile(r"[\[*_ ]*+(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*+,? )?", re.IGNORECASE)
_SOURCE = re.compile(
    r"`([^`\n]++)`|(?<![\w+.-])([a-z][\w+.-]*+://[^\s`]*[^\s`,;)>]|\[\[[^\[\]\n]++\]\]|frontmatter\b)", re.IGNORECASE
)


def key_name(label: str) -> str:
    """`Last contact`, `last-contact` and `last_contact` are one key."""
    return re.sub(r"[\s-]+", "_", unescape(label).strip().casefold())


def name_key(name: str) -> str:
    """The spelling by which a name is looked up. macOS stores accents decomposed, and mail has them composed."""
    return normalize("NFC", one_line(name)).casefold()


def day_of(found: re.Match[str] | None) -> date | None:
    """The day that a match of DATE means, unless it is none or could be two."""
    try:
        if found and found["year"]:
            day = date(int(found["year"]), int(found["month"]), int(found["day"]))
            return day if 1900 <= day.year < 3000 else None
        return date.fromisoformat(parse_written_date(found[0]).isoformat()[:10]) if found else None
    except ValueError:
        return None


def first_day(text: str) -> date | None:
    return day_of(DATE.search(text))


def leading_date(text: str) -> re.Match[str] | None:
    opener = _DATE_OPENER.match(text)
    return DATE.match(text[opener.end() if opener else 0 :])


def sources_in(text: str) -> tuple[str, ...]:
    return tuple(source for quoted, bare in _SOURCE.findall(text) if (source := (quoted or bare).strip()))


def without_sources(text: str) -> str:
    return _SOURCE.sub("", text)


def cited(sources: tuple[str, ...]) -> str:
    return " + ".join(f"`{source}`" for source in sources)


def link_targets(text: str) -> list[str]:
    """The notes that a text links to, without folder, heading or label."""
    return [target.rstrip("\\").rpartition("/")[2].removesuffix(".md").strip() for target in WIKILINK.findall(text)]


def mirror(value: str) -> str:
    """What the frontmatter keeps of a State value."""
    return unescape(one_line(value).partition(" — ")[0]).strip()
