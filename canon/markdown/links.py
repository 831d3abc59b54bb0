"""Finds the links in a note, and the headings and block ids that links can point at. `graph` resolves them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import quote, unquote

from canon.errors import BadInputError
from canon.markdown.scanner import head, prose, scan
from canon.text import WORD, unescape

_BRACKETED = r"\[[^\[\]\r\n]*+\]"
_WIKILINK = rf"(?P<bang>!?)\[\[(?!{_BRACKETED}\]\])(?P<inner>(?:[^\[\]\r\n]|{_BRACKETED}(?=[^\]]|\]\]))++)\]\]"
_MARKDOWN_LINK = (
    rf"(?P<image>!?)\[(?P<label>(?:[^\[\]\r\n]|{_BRACKETED})*+)\]\([ \t]*+"
    r"(?:<(?P<angled>[^<>\r\n]++)>|(?P<bare>(?:[^\s()\\]|\\.|\([^\s()]*+\))++))"
    r"""(?:[ \t]++(?:"[^"\r\n]*+"|'[^'\r\n]*+'))?[ \t]*+\)"""
)
_IN_BODY = re.compile(rf"\\[\\\[!]|{_WIKILINK}|{_MARKDOWN_LINK}")
_IN_FRONTMATTER = re.compile(rf"^[ \t]*+#[^\n]*|{_WIKILINK}", re.MULTILINE)
_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*+:|//|www\.")
_UNDERLINED_OR_BLOCK_ID = re.compile(
    r"^\w[^\r\n]*+(?=\r?\n(?:=++|-++)[ \t\r]*+$)|(?:(?<!\S)|(?<=\]\]))\^[A-Za-z0-9-]++(?=[ \t\r]*+$)", re.MULTILINE
)
_QUOTED = {"'": "''", '"': '\\"'}
_UNLINKABLE = re.compile(r"[#|\r\n]|\[\[|\]\]")
WIKILINK = re.compile(r"\[\[([^\[\]|#\n]*+)[^\[\]\n]*+\]\]")


@dataclass(frozen=True, slots=True)
class Link:
    target: str
    """A file's name or path, as it was meant. Empty for a link within the note."""
    fragment: str
    """A heading, `^block` or nothing."""
    label: str
    embed: bool
    markdown: bool
    """Written as `[label](target)`."""
    span: tuple[int, int]
    target_span: tuple[int, int]
    quote: str = ""
    """The quotation mark of the YAML string that holds it."""


def links_in(text: str) -> list[Link]:
    """Return every link to a file of the vault, in order, but none in code or comments."""
    if "[[" not in text and "](" not in text:
        return []
    start = head(text).end()
    found = [_wikilink(match, text, _quote_at(match)) for match in _IN_FRONTMATTER.finditer(text, 0, start)]
    for match in _IN_BODY.finditer(prose(text), start):
        found.append(_wikilink(match, text) if match["inner"] else _markdown_link(match, text))
    return [link for link in found if link and (link.target or link.fragment)]


def retarget(text: str, new_target: Callable[[Link], str | None]) -> str:
    """Point links elsewhere, and keep their fragments, labels and every other byte. None leaves a link as it is."""
    pieces, position = [], 0
    for link in links_in(text):
        target = new_target(link)
        if target is not None and target != link.target:
            pieces += [text[position : link.target_span[0]], _spelled(target, link)]
            position = link.target_span[1]
    return "".join([*pieces, text[position:]])


def anchors_in(text: str) -> Iterator[str]:
    """Yield the note's headings and block ids, each as `anchor` spells it."""
    yield from (anchor(block.after_marker(comments=True)) for block in scan(text) if block.level)
    yield from (anchor(text[match.start() : match.end()]) for match in _UNDERLINED_OR_BLOCK_ID.finditer(prose(text)))


def anchor(name: str) -> str:
    """Spell a heading or block id for comparison. Letter case and punctuation do not tell headings apart."""
    name = name.strip().casefold()
    return name if name.startswith("^") else " ".join(WORD.findall(name))


def _wikilink(match: re.Match[str], text: str, mark: str = "") -> Link | None:
    if not match["inner"]:
        return None
    start, end = match.span("inner")
    address, pipe, label = text[start:end].partition("|")
    # In a table the pipe is escaped.
    written, _, fragment = (address.removesuffix("\\") if pipe else address).partition("#")
    start += len(written) - len(written.lstrip())
    target = written.strip()
    span = start, start + len(target)
    if mark:
        target, fragment, label = (part.replace(_QUOTED[mark], mark) for part in (target, fragment, label))
    return Link(target, fragment.strip(), label.strip(), bool(match["bang"]), False, match.span(), span, mark)


def _markdown_link(match: re.Match[str], text: str) -> Link | None:
    start, end = match.span("angled" if match["angled"] else "bare")
    if start < 0 or _ELSEWHERE.match(text, start, end):
        return None
    written, _, fragment = text[start:end].partition("#")
    target, label = unquote(unescape(written)), text[slice(*match.span("label"))]
    span = start, start + len(written)
    return Link(target, unquote(fragment), label, bool(match["image"]), True, match.span(), span)


def _quote_at(match: re.Match[str]) -> str:
    beside = match.string[match.start() - 1], match.string[match.end() : match.end() + 1]
    return next((mark for mark in beside if mark in _QUOTED), "")


def _spelled(target: str, link: Link) -> str:
    if link.markdown:
        return re.sub(r"[\s%#()<>\\|:]", lambda char: quote(char[0]), target)
    if _UNLINKABLE.search(target):
        raise BadInputError(f"No wikilink can name {target!r}. Choose a name without #, | or double brackets.")
    return target.replace(link.quote, _QUOTED[link.quote]) if link.quote else target


def link_targets(text: str) -> list[str]:
    """Return the notes that a text links to, without folder, heading or label."""
    return [target.rstrip("\\").rpartition("/")[2].removesuffix(".md").strip() for target in WIKILINK.findall(text)]
