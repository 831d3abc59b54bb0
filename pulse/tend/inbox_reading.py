"""Tells what something in the inbox is: the owner's own words or a clipping, a to-do, a preference or a link."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from adapters.http import HttpError, HttpResponse, classify_status, send
from canon.markdown.scanner import LIST_MARKER, blanked, prose
from canon.store import Canon
from canon.text import escape
from pulse.language.english import AUXILIARIES, TASK_VERBS
from pulse.language.tokens import split_words
from pulse.tend.note import VaultNote, plain
from pulse.tend.steps import TendContext

_UNTICKED = (" ", "\xa0")
_ANNOUNCED = (
    r"(?:to-?do|task)\s*:\s*|(?:remind me|remember|don['’]t forget|(?:I )?need|I have|I['’]ve got) to\s+|I must\s+"
)
_SPOKEN_TO_DO = re.compile(rf"^(?:{LIST_MARKER} )?(?:{_ANNOUNCED})(?P<line>\S[^\r\n]*)", re.MULTILINE | re.IGNORECASE)
_CLIPPED_BELOW = re.compile(
    r"^[ *_-]*(?:(?:source|from|via|url)[*_]*:[*_ ]*(?:<?https?://|\[.*\]\(https?://|.*\w@\w)|clipped (?:from|on)\b"
    r"|(?:begin )?forwarded message|original message)",
    re.MULTILINE | re.IGNORECASE,
)
_PREFERENCE = re.compile(
    r"preference\s*:|I(?:['’]d| would)? (?:prefer|rather)\b"
    r"|I (?:always|never|like|dislike|hate|(?:do not|don['’]t) (?:like|want))\b"
    r"|(?:please )?(?:always|never) (?:use|write|send|schedule|book|call|ask|remind|show|keep)\b",
    re.IGNORECASE,
)
_IDEA = re.compile(r"(?:idea|note|thought|quote|til|insight|question)\s*:\s*", re.IGNORECASE)
_LONE_LINK = re.compile(r"<?(https?://[^\s<>]+)>?|\[[^\]]*\]\((https?://[^\s<>]+)\)")
_SECONDS, _REDIRECTS = 20, 5
_READ_BYTES, _KEPT_CHARS = 2_000_000, 20_000
_NOT_FETCHED = "The page could not be fetched."


@dataclass(frozen=True, slots=True)
class Capture:
    line: str
    details: str = ""
    box: int | None = None
    """Where the tick goes in the note's text."""


def is_capture_list(note: VaultNote) -> bool:
    """A standing list, which stays in the inbox."""
    return bool(re.fullmatch(r"[\W\d_]*(?:quick[ _-]?)?(?:captures?|inbox)|quick[ _-]?notes", note.name, re.IGNORECASE))


def is_owners(canon: Canon, note: VaultNote) -> bool:
    """Not so for a clipping, or for what an agent wrote. A standing list is theirs, whoever made it."""
    origin = " ".join(value for key in ("source", "url", "link") for value in note.values(key))
    kinds = {*note.values("tags"), *note.values("type")}
    clipped = (
        "://" in origin or note.fields.keys() & {"clipped", "published", "from"} or any("clip" in one for one in kinds)
    )
    by_agent = note.by_ai or canon.history.was_edited_by(note.record.number, "agent")
    return not clipped and (is_capture_list(note) or not by_agent)


def captures(note: VaultNote) -> Iterator[Capture]:
    """Yield the unchecked boxes outside quotes, code and comments. The lines indented under one are its details."""
    text, limit, done = prose(note.text), len(_own_words(note)), 0
    for item in note.document.blocks:
        if item.checkbox in _UNTICKED and item.text and done <= item.start < limit:
            indent = item.raw[: item.raw.index(item.marker)]
            deeper = re.compile(rf"(?:\r?\n{indent}[ \t]+\S[^\r\n]*)*").match(text, item.end)
            done = deeper.end() if deeper else item.end
            yield Capture(item.text, note.text[item.end : done], item.start + item.raw.index("[") + 1)


def spoken_to_dos(note: VaultNote) -> list[Capture]:
    """Lines such as "TODO: call Ana", or a note that is nothing but one short order."""
    visible = blanked(note.text)
    lines = [visible[slice(*match.span("line"))] for match in _SPOKEN_TO_DO.finditer(_own_words(note))]
    said = "\n".join(filter(None, (plain(visible[start:end]) for start, end in note.blocks)))
    if not note.words and not note.name.casefold().startswith("untitled"):
        said = note.record.title
    words = split_words(said.lower(), compounds=True)
    order = 1 < len(words) <= 16 and words[0] in TASK_VERBS and not AUXILIARIES & set(words) and "\n" not in said
    headed = bool(note.words) and note.record.title != note.name  # Under a heading it is advice, as in a recipe.
    lines = lines or [said] * (order and not headed and words[1] not in ("of", "notes", "ideas"))
    sentences = (re.split(r"(?<=[a-z]{3}[.!?])\s", line.strip())[0].rstrip(".") for line in lines)
    return [Capture(line[:1].upper() + line[1:]) for line in sentences if line]


def without_to_dos(note: VaultNote) -> str:
    """What else it says."""
    others = (block for block in note.document.blocks if block.checkbox not in (*_UNTICKED, "x", "X"))
    text = "".join(block.raw for block in others if block.visible and block.raw[0] != "#")
    text = _SPOKEN_TO_DO.sub(
        lambda match: "".join(re.split(r"(?<=[a-z]{3}[.!?])\s", match["line"], maxsplit=1)[1:]), text
    )
    return plain(text)


def is_preference(text: str) -> bool:
    return bool(_PREFERENCE.match(text.lstrip("-*+ ")))


def idea_in(line: str) -> str | None:
    return line[match.end() :] or None if (match := _IDEA.match(line)) else None


def lone_link(text: str) -> str | None:
    match = _LONE_LINK.fullmatch(text.strip())
    return match[1] or match[2] if match else None


def _own_words(note: VaultNote) -> str:
    """The text at its own length, without code and without what follows a line such as "Source: https://…"."""
    text = prose(note.text)
    pasted = _CLIPPED_BELOW.search(text)
    if not pasted or is_capture_list(note):
        return text
    is_footer = not text[pasted.end() :].partition("\n")[2].strip()
    return "" if is_footer else text[: pasted.start()]


def quoted_page(tending: TendContext, url: str) -> str:
    """The page's text as a quotation, in which nothing is a link or a checkbox. Empty if fetching is off."""
    if not tending.home.config.tend.fetch_links or tending.dry:
        return ""
    try:
        return _fetch(url)
    except (HttpError, ValueError, LookupError):
        return _NOT_FETCHED


def _fetch(url: str) -> str:
    deadline = time.monotonic() + _SECONDS
    for _ in range(_REDIRECTS):
        response = send("the site", "GET", url, deadline - time.monotonic(), _READ_BYTES, truncate=True)
        if not response.redirect:
            return _quoted(response) if classify_status(response.status) == "success" else _NOT_FETCHED
        url = response.redirect
        if _site(url) != _site(response.url):  # The owner chose this site, and no other that it may point to.
            break
    return "The page was not fetched, because it leads elsewhere."


def _site(url: str) -> tuple[str, int | None]:
    parts = urlsplit(url)
    return (parts.hostname or "").removeprefix("www."), parts.port


def _quoted(response: HttpResponse) -> str:
    from adapters.sources.mail.html import html_text

    kind = response.headers.get("content-type", "").lower()
    if not kind.startswith(("text/", "application/xhtml")) or response.headers.get("content-encoding"):
        return "The page was not kept, because it is not text."
    text = response.content.decode(response.charset, errors="replace")
    lines = (html_text(text) if "html" in kind else text)[:_KEPT_CHARS].splitlines()
    return "\n>\n".join(f"> {escape(line)}" for line in lines if line.strip())
