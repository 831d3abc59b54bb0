"""Tells the file names that mean something to an agent, to Pulse or to a system, so that nobody's words become one."""

import re
import unicodedata

from canon.kinds import DIRECTION, MIND, NOW, PORTFOLIO, RESIDENT_ID, file_stem
from canon.text import fold

_INSTRUCTIONS = re.compile(
    r"(?:agents?|claude|gemini|qwen|codex|crush|warp|iflow|skill|copilot-instructions)(?:\..*)?"
    r"|.*\.(?:instructions|prompt|agent|chatmode)"
)
_PULSES_OWN = {file_stem(name).casefold() for name in (NOW, MIND, DIRECTION, PORTFOLIO, RESIDENT_ID)}
_README_OR_DEVICE = re.compile(r"(?:readme|con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$) *(?:\..*)?")
# A link to "Budget.md" or "Scan.pdf" leads to that file, and not to a note that is named so.
_HIDDEN_OR_ANOTHER_FILE = re.compile(r"\..*|.*\.(?:md|canvas|base|excalidraw|pdf|png|jpe?g)")


def instructs_agents(stem: str) -> bool:
    """Whether a coding agent would load a Markdown file of this name as its instructions."""
    return bool(_INSTRUCTIONS.fullmatch(_laxest(stem)))


def is_special(stem: str) -> bool:
    """Whether a Markdown file of this name, in whatever folder, would be taken for more than a note."""
    name = _laxest(stem)
    patterns = (_INSTRUCTIONS, _README_OR_DEVICE, _HIDDEN_OR_ANOTHER_FILE)
    return name in _PULSES_OWN or any(pattern.fullmatch(name) for pattern in patterns)


def labelled(stem: str, label: str) -> str:
    """Return a name that is never special, nor like a sync tool's copy: "Claude (person)" for "Claude"."""
    return " ".join([*re.sub(r"[._()]", " ", stem).split(), f"({label})"])


def _laxest(stem: str) -> str:
    """Spell a name as the least exact disk compares it. HFS+ skips invisible marks, and Windows a last dot or space."""
    visible = "".join(char for char in stem if unicodedata.category(char) not in ("Cf", "Mn"))
    return fold(visible.upper()).lstrip().rstrip(". ")
