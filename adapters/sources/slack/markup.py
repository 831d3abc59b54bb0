"""Reads Slack's markup: the sender's own words as plain text, and whom they call on."""

import re
from collections.abc import Callable
from typing import NamedTuple

from adapters.sources.chat_words import chat_words

_CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)
_QUOTE_TO_THE_END = re.compile(r"^[ \t]*&gt;&gt;&gt;.*", re.MULTILINE | re.DOTALL)
_QUOTED_LINE = re.compile(r"^[ \t]*&gt;(?![\d=]).*\n?", re.MULTILINE)  # ">10 people" is no quote.
_STYLED = r"(?<![^\s(\"“*_~]){0}(?=\S)([^{0}\n]{{1,1000}})(?<=\S){0}(?![^\s.,;:!?)\"”*_~])"
_STRUCK_OUT = re.compile(_STYLED.format("~") + " ?")
_EMPHASES = [re.compile(_STYLED.format(mark)) for mark in (r"\*", "_", "`")]

_SPECIAL = re.compile(r"<([^<>|\s][^<>|]*)(?:\|([^<>]*))?>")
_USER = r"<@(\w+)(?:\|[^<>]*)?>"
_MENTION = re.compile(_USER)
_CROWD = re.compile(r"<!(?:channel|here|everyone|group|subteam\^)")
_COPIED = re.compile(rf"(?i)(?<!\w)(?:cc|fyi):?(?:[ ,]*(?:and +)?{_USER})++(?=[ .)]*$)", re.MULTILINE)
_OPENS_WITH_MENTION = re.compile(r"^\W{0,9}(?:\w+[ ,]+)?<@", re.MULTILINE)  # "@Bo, can you" or "Thanks @Bo".
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}  # Slack escapes no others.
_ENTITY = re.compile("|".join(_ENTITIES))

_EMOJI_NAME = re.compile(r":([a-z_+\d-]{2,30}):(?::skin-tone-\d:)?")
_EMOJI = {
    "+1": "👍",
    "thumbsup": "👍",
    "-1": "👎",
    "ok_hand": "👌",
    "pray": "🙏",
    "raised_hands": "🙌",
    "clap": "👏",
    "wave": "👋",
    "white_check_mark": "✅",
    "heavy_check_mark": "✔️",
    "tada": "🎉",
    "heart": "❤️",
    "eyes": "👀",
    "smile": "😄",
    "blush": "😊",
    "joy": "😂",
    "slightly_smiling_face": "🙂",
    "question": "❓",
}
"""Those that often stand for a whole answer, which their names would not show."""


class Calls(NamedTuple):
    """Whom a message mentions, by user id."""

    called: tuple[str, ...]
    copied: tuple[str, ...]
    """Those after a closing "cc" or "fyi"."""
    is_aimed: bool
    """It turns to those it mentions, or to a crowd, and so away from whoever spoke before."""


def calls_in(markup: str) -> Calls:
    if "<" not in markup:
        return Calls((), (), False)
    words = _own_words(markup)
    uncopied = _COPIED.sub("", words)
    called = tuple(dict.fromkeys(_MENTION.findall(uncopied)))
    copied = tuple(user for user in _MENTION.findall(words) if user not in called)
    return Calls(called, copied, bool(_OPENS_WITH_MENTION.search(uncopied) or _CROWD.search(words)))


def plain_text(markup: str, name_of: Callable[[str], str]) -> str:
    """Return the sender's own words. `name_of` gives a user's name, or nothing."""
    words = _own_words(markup)
    for emphasis in _EMPHASES:
        words = emphasis.sub(r"\1", words)
    words = _EMOJI_NAME.sub(lambda found: _EMOJI.get(found[1], found[0]), words)
    words = _SPECIAL.sub(lambda found: _as_shown(found[1], found[2] or "", name_of), words)
    return _ENTITY.sub(lambda found: _ENTITIES[found[0]], words)


def _own_words(markup: str) -> str:
    """Cut what was pasted, quoted, forwarded or struck out."""
    for others in (_CODE_BLOCK, _QUOTE_TO_THE_END, _QUOTED_LINE, _STRUCK_OUT):
        markup = others.sub("", markup)
    return chat_words(markup)


def _as_shown(target: str, label: str, name_of: Callable[[str], str]) -> str:
    sign, name = target[0], target[1:]
    if sign == "@":
        return f"@{name_of(name) or label.removeprefix('@') or 'someone'}"
    if sign == "#":
        return f"#{label or 'channel'}"
    if sign != "!":
        return label or target.removeprefix("mailto:").removeprefix("tel:")
    if name.startswith("date^"):
        return label
    command = name.partition("^")[0].replace("subteam", "team")
    return f"@{label.removeprefix('@') or command}"
