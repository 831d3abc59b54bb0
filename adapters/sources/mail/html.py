"""HTML mail as the plain text that a mail program would have sent with it.

Quotes and history are turned into their plain-text marks, so that `own_words` treats both forms alike.
"""

import re
from collections.abc import Mapping
from itertools import islice

from inscriptis.css_profiles import CSS_PROFILES  # type: ignore[import-untyped]
from inscriptis.html_engine import Inscriptis  # type: ignore[import-untyped]
from inscriptis.model.config import ParserConfig  # type: ignore[import-untyped]
from lxml import etree  # type: ignore[import-untyped]

_DEPTH = 200
_ELEMENTS = 30_000
_KEPT = ("style", "class", "id", "hidden", "type", "data-email-protection")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_QUOTE_MARK = ">"
_HISTORY_MARK = "-----Original Message-----"
_UNSHOWN_TAGS = {"head", "title", "style", "script", "template"}
_TABLE_TAGS = {"table": "div", "tr": "div", "td": "span", "th": "span"}
_QUOTE_CLASSES = {"gmail_quote", "yahoo_quoted", "protonmail_quote", "moz-forward-container"}
_HISTORY_IDS = ("divRplyFwdMsg", "stopSpelling", "OLK_SRC_BODY_SECTION", "mail-editor-reference-message-container")
_ALIAS_BANNER = re.compile(r"addy-banner|relay-email-(?:header|footer)|duckduckgo-email-protection-(?:banner|preview)")
_HIDDEN = re.compile(
    r";(?:display:none|visibility:hidden|mso-hide:all|opacity:0(?:\.0)?[;!]|max-height:0[a-z]{0,2}[;!])"
)
_TINY_FONT = re.compile(r";font-size:(?:0[a-z%]{0,3}|1p[xt])[;!]")


def html_text(html: str) -> str:
    """Lay HTML out as plain text, without what is hidden."""
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=_BoundedTree())
    root = etree.fromstring(b"<html>" + html.encode(errors="replace"), parser)
    _simplify(root)
    text = Inscriptis(root, ParserConfig(css=CSS_PROFILES["strict"])).get_text()
    return "\n".join(line.lstrip().replace("\xa0", " ") for line in text.splitlines())


class _BoundedTree:
    """Builds a tree of limited size and depth, with only the attributes that matter here.

    lxml's own builder takes quadratic time over the attributes of a tag, and inscriptis recurses.
    """

    def __init__(self) -> None:
        self._builder = etree.TreeBuilder()
        self._builder.start("div", {})
        self._open: list[str | None] = []
        self._elements = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._elements += 1
        name = None
        if len(self._open) < _DEPTH and self._elements <= _ELEMENTS:
            name = tag if tag.isascii() and tag.isalnum() else "span"
            self._builder.start(name, {key: _NOT_XML.sub(" ", attributes[key]) for key in _KEPT if key in attributes})
        self._open.append(name)

    def end(self, tag: str) -> None:
        if name := self._open.pop():
            self._builder.end(name)

    def data(self, text: str) -> None:
        if self._elements <= _ELEMENTS:
            self._builder.data(_NOT_XML.sub(" ", text))

    def close(self) -> etree._Element:
        while self._open:
            self.end("")
        return self._builder.end("div")


def _simplify(root: etree._Element) -> None:
    pending = [root]
    while pending:
        element = pending.pop()
        # Styles are dropped once read: inscriptis would turn a huge margin into as many spaces.
        style = ";" + "".join(str(element.attrib.pop("style", "")).lower().split()) + ";"
        if _is_hidden(element, style) or any(map(_ALIAS_BANNER.fullmatch, element.values())):
            _replace(element, "span", "")
        elif _is_quote(element, style):
            _replace(element, "div", _QUOTE_MARK)
        elif element.get("id", "").endswith(_HISTORY_IDS):
            _replace(element, "div", _HISTORY_MARK)
        elif element.tag in _TABLE_TAGS:
            # Mail uses tables for layout, and inscriptis would set their cells side by side, line by line.
            element.tag = _TABLE_TAGS[element.tag]
            element.tail = f" {element.tail or ''}"
        pending.extend(element)


def _is_hidden(element: etree._Element, style: str) -> bool:
    if element.tag in _UNSHOWN_TAGS or "hidden" in element.attrib or _HIDDEN.search(style):
        return True
    # Layouts set a size of zero on a wrapper, and a real size again inside it.
    return bool(_TINY_FONT.search(style)) and not any(
        "font" in inner.get("style", "").lower() for inner in islice(element.iterdescendants(), 500)
    )


def _is_quote(element: etree._Element, style: str) -> bool:
    if element.tag == "blockquote":
        is_gmail_indent = ";border:none" in style and "40px" in style and not element.get("type")
        return not is_gmail_indent
    # Inline answers lie between the blockquotes of such a wrapper.
    return bool(_QUOTE_CLASSES & set(element.get("class", "").split())) and element.find("blockquote") is None


def _replace(element: etree._Element, tag: str, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = tag, text
