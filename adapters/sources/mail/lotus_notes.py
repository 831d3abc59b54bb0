"""Finds the mail that Lotus Notes pastes under a reply. Its heading has To, cc and Subject, but no From label.

The author and the time stand above To, or before it on one line, or in a column beside the labels.
"""

import re

_LINE_CHARS = 5000
"""One layout has the whole heading on a line, with every addressee."""
_AUTHOR_CHARS = 200
_HEADING_LINES = 12
"""Above To, blank ones included."""
_INDENT = 4


def _label(words: str) -> re.Pattern[str]:
    """A label begins a line or a column. Notes 6 writes no colon, and puts the value on the next line."""
    return re.compile(rf"(?:^ ?|(?<=\s\s)|(?<=\t))(?:{words})(?: ?:|\s*$)")


_TO = _label("To|An|Pour|A|À|Aan|Para|Per")
_COPY = _label("cc|Cc|CC|Kopie|Copie|Copia")
_SUBJECT = _label("Subject|Thema|Betreff|Objet|Onderwerp|Asunto|Assunto|Oggetto")
_ASIDE = re.compile(
    r"sent by|please respond to|gesendet von|bitte antworten an|envoyé par|veuillez répondre|verzonden door|"
    r"antwoord a\.u\.b|enviado por|por favor, responda",
    re.IGNORECASE,
)
_DAY = r"(?<!\d)\d{1,4}[./-]\d\d?[./-]\d{2,4}"
_STAMP = re.compile(rf"{_DAY}\s+\d\d?[:.]\d\d(?::\d\d)?(?:\s*[AP]M)?(?:\s+[A-Z]{{2,4}}\d?)?(?=\s*$)")
_DAY_IN_COLUMN = re.compile(rf"\s*{_DAY}")
_AROUND_AUTHOR = re.compile(r"^(?:.*\s\s)?(?:From|Von|De|Van) ?:| (?:on|am|le|sur|op|el|con fecha)$")
_ROUTING = re.compile(r"@|\w/\w")
_NOT_NAME = re.compile(r'"[^"]*"|<[^<>]*>?|\([^()]*\)|\b(?:de|du|la|van|von|der|den|da|of|and|the)\b')
_BANNER = re.compile(
    r"-{4,40} ?(?:(?:Forwarded by|Weitergeleitet von|(?:Transféré|Réacheminé) par|Doorgestuurd door|"
    r"(?:Remitido|Reenviado) por|Inoltrato da) (?=.*(?:\d|\w/\w|@))|"
    r".{3,200} (?:wrote|schrieb|a écrit|schreef|escribió) ?: ?-{4})"
)


def is_notes_banner(line: str) -> bool:
    """Whether it reads like "----- Forwarded by Ana Silva/Acme on". The time and the closing dashes may wrap."""
    return bool(_BANNER.match(line))


def notes_heading_start(lines: list[str], index: int) -> int | None:
    """The first line of the heading whose To label is on this line, or None if there is no such heading."""
    to = _TO.search(lines[index][:_LINE_CHARS].rstrip())
    if not to or not (block := _down_to_subject(lines, index)):
        return None
    copy = next(filter(None, map(_COPY.search, block)), None)
    beside = block[0][: to.start()].strip()
    if beside and _STAMP.search(beside[-_AUTHOR_CHARS:]) and _is_author_line(beside):
        return index
    if beside or to.start() >= 4 * _INDENT or any(map(_DAY_IN_COLUMN.match, block[1:])):
        return _column_top(lines, index) if copy else None
    start = _stamped_start(lines, index)
    if start is not None:
        # An announcement may have a time, To and Subject too, but has no cc and no address above them.
        return start if copy or "@" in lines[start] else None
    # A reply may have lost the author and the time. Only Notes writes "cc" in lower case.
    return _bare_start(lines, index) if copy and copy[0].startswith("cc") else None


def _down_to_subject(lines: list[str], start: int) -> list[str]:
    """The lines from To to Subject, or none if running text comes first. Another To ends it, so none is read twice."""
    block: list[str] = []
    for index in range(start, len(lines)):
        line = lines[index][:_LINE_CHARS].rstrip()
        block.append(line)
        if _SUBJECT.search(line):
            return block
        if index == start or not line or _COPY.search(line):
            continue
        opens_paragraph = not block[-2] and not _is_indented(line) and not _ROUTING.search(line)
        if _TO.search(line) or (opens_paragraph and not line.lower().startswith("bcc")):
            break
    return []


def _column_top(lines: list[str], index: int) -> int:
    """The column with the author is indented, and may begin some lines above To."""
    start = index
    while start > max(index - _HEADING_LINES, 0) and _is_in_column(lines[start - 1]):
        start -= 1
    return start


def _is_in_column(line: str) -> bool:
    return _is_indented(line) and len(line.split()) <= 4 and not line.rstrip().endswith(("?", "!"))


def _stamped_start(lines: list[str], index: int) -> int | None:
    """Where the author and the time begin that stand above To, with at most a "Sent by" or the like in between."""
    above = [place for place in range(max(index - _HEADING_LINES, 0), index) if lines[place].strip()]
    texts = [lines[place].strip()[:_AUTHOR_CHARS] for place in above]
    end = next((place for place, text in enumerate(texts) if _ASIDE.match(text)), len(texts))
    for first in range(end - 1, max(end - 3, -1), -1):  # The time may wrap.
        text = " ".join(texts[first:end])
        if not (stamp := _STAMP.search(text)):
            continue
        if stamp.start() and not _is_author_line(text):
            return None
        lacks_name = not stamp.start() or text.startswith("<")
        if first and lacks_name and _is_author_above(lines, above[first - 1]):
            return above[first - 1]
        return above[first]
    return None


def _bare_start(lines: list[str], index: int) -> int | None:
    """With nothing above it, it heads the sender's own memo. After a colon, it is something that they dictate."""
    start = index - 1 if index and _ASIDE.match(lines[index - 1].strip()) else index
    above = [line.strip() for line in lines[max(start - _HEADING_LINES, 0) : start]]
    words = [line for line in above if line]
    return start if words and not above[-1] and not words[-1].endswith(":") else None


def _is_author_line(line: str) -> bool:
    return _is_author(_STAMP.sub("", line[-2 * _AUTHOR_CHARS :]))


def _is_author_above(lines: list[str], index: int) -> bool:
    """Whether this line above a time is the quoted author's name, and not the end of the sender's own words."""
    line = lines[index][:_AUTHOR_CHARS]
    if not _is_author(line) or line.rstrip().endswith((",", ".")):
        return False
    if _ROUTING.search(line) or _is_indented(line):
        return True
    return bool(lines[index + 1].strip()) and (index == 0 or not lines[index - 1].strip())


def _is_author(text: str) -> bool:
    words = _NOT_NAME.sub(" ", _AROUND_AUTHOR.sub("", text.strip())).split()
    plain_words = [word for word in words if not _ROUTING.search(word)]
    return len(plain_words) <= 6 and not any(word.islower() or word.endswith((":", "?", "!")) for word in plain_words)


def _is_indented(line: str) -> bool:
    return line.startswith(("\t", " " * _INDENT)) and not line.isspace()
