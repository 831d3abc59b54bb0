"""Finds the sender's own new words: a plain-text body without its quotes, forwards and signature.

A *quote* is marked line by line, so new words may follow it. *History* is an earlier mail pasted in with no marks, so
it runs to the end. An *attribution* is the "On Monday, Ana wrote:" that leads to either.

A mail is a stranger's input, and a regular expression that backtracks cannot be interrupted. So these patterns only
ever see a bounded piece of text.
"""

import re
from itertools import takewhile

from adapters.sources.items import cut_text

# Quotes and history.
_LINE_CHARS = 400
"""No mail program writes a longer attribution or banner, and patterns look no further into a line."""
_WRAP_CHARS = 60
_BLOCK_LINES = 16

_INVISIBLE = {**dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\ufffc\0")), 0xA0: " ", 0x202F: " "}
_ADDRESS_WRAPPED_AT_BRACKET = re.compile(r"(<[^\s<>@]{1,64}@[^\s<>@]{1,100}) ?\n>")

_ADDRESS = re.compile(r"\w@[\w-]{1,63}\.\w")
_BRACKETED_ADDRESS = re.compile(r"[<(\[] ?[^\s<>@]{1,72}@[^\s<>@]{1,100} ?[<>)\]]")
_DATE = re.compile(r"(?<!\d)(?:(?:19|20)\d\d|\d\d?[./-]\d\d?[./-]\d\d)(?!\d)")
_TIME = re.compile(r"(?<![\d.])\d\d?[:.h]\d\d(?!\d)")
_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|écrit|escribió|escreveu|scritto|schreef|geschreven|skrev|kirjoitti|napisał\w?|"
    r"nap[ií]?sal\w?|napisao|írta|scris|yazdı|написал\w?|написав|пишет|έγραψε|כתב|كتب|menulis|viết)\b|写道|寫道|작성",
    re.IGNORECASE,
)
_FORWARDED = re.compile(
    r"forwarded|original (?:message|mail|appointment)|reply message|weitergeleitet|ursprüngliche nachricht|"
    r"original-?nachricht|transféré|réexpédié|message d.origine|reenviado|mensa[jg]em? original|encaminhada|"
    r"inoltrato|messaggio originale|doorgestuurd|oorspronkelijk bericht|videresendt|op+rin[dn]elig me|"
    r"vidarebefordrat|ursprungligt meddelande|välitetty|p[řr]epos[íl]|przekaz[ay][nw]|proslijeđen|továbbított|"
    r"redirecționat|[iİ]letilen|[iİ]leti başlangıcı|пересы?[ли]а|переадресован|исходное сообщение|転送|转发|原始邮件",
    re.IGNORECASE,
)
_BANNER = re.compile(r"[-_=*—]{2,40} ?([^\W\d_][^:\n]{3,90}?) ?[-_=*—]{2,}(.*)")
_RULE = re.compile(r"[-_=*—]{5,}")
_FIELD = re.compile(r"\*{0,2}([^\W\d_](?:[^\W\d_]|[ -]){0,19}?)\*{0,2} ?[:：](?!//)(.*)")
_FROM = re.compile(
    r"from|von|de|de la|da|van|fra|från|od|от|від|від кого|отправитель|lähettäjä|feladó|kimden|gönderen|šalje|"
    r"saatja|mittente|nadawca|expeditorul|από|מאת|من|差出人|送信元|发件人|寄件者|보낸 ?사람"
)
_SUBJECT = re.compile(
    r"subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|emne|ämne|aihe|temat|p[řr]edmě?e?t|tárgy|konu|"
    r"naslov|subiect(?:ul)?|тема|θέμα|נושא|الموضوع|件名|主题|主旨|제목"
)

# The heading that Lotus Notes pastes under a reply. It has To, cc and Subject, but no From label.
_NOTES_LINE_CHARS = 5000
"""One layout has the whole heading on a line, with every addressee."""
_AUTHOR_CHARS = 200
_HEADING_LINES = 12
"""Above To, blank ones included."""
_INDENT = 4

_NOTES_LABEL = r"(?:^ ?|(?<=\s\s)|(?<=\t))(?:{})(?: ?:|\s*$)"
"""A label begins a line or a column. Notes 6 writes no colon, and puts the value on the next line."""

_NOTES_TO = re.compile(_NOTES_LABEL.format("To|An|Pour|A|À|Aan|Para|Per"))
_NOTES_COPY = re.compile(_NOTES_LABEL.format("cc|Cc|CC|Kopie|Copie|Copia"))
_NOTES_SUBJECT = re.compile(_NOTES_LABEL.format("Subject|Thema|Betreff|Objet|Onderwerp|Asunto|Assunto|Oggetto"))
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
# As in "----- Forwarded by Ana Silva/Acme on". The time and the closing dashes may wrap.
_NOTES_BANNER = re.compile(
    r"-{4,40} ?(?:(?:Forwarded by|Weitergeleitet von|(?:Transféré|Réacheminé) par|Doorgestuurd door|"
    r"(?:Remitido|Reenviado) por|Inoltrato da) (?=.*(?:\d|\w/\w|@))|"
    r".{3,200} (?:wrote|schrieb|a écrit|schreef|escribió) ?: ?-{4})"
)

# Signatures. Dropping a real sentence can lose a request and a stray line seldom costs anything, so doubt keeps it.
_SIGNATURE_LINE_CHARS = 300
_CARD_LINES = 14
_PARAGRAPH_LINES = 15
_DISCLAIMER_CHARS = 120

_POSTSCRIPT = re.compile(r"(?:p\.? ?){1,3}s\b", re.IGNORECASE)
_SIGNATURE_RULE = re.compile(r"[-_=*~—]{2,}")
_SIGN_OFF = re.compile(
    r"(?:(?:with |very )?(?:best|kind|kindest|warm|warmest|many|thanks (?:and|&)) )?"
    r"(?:regards|wishes|thanks|thank you|thanks again|best|cheers|sincerely|warmly|br|rgds)|all the best|take care|"
    r"yours(?: sincerely| truly| faithfully)?|sincerely yours|talk soon|(?:mit )?(?:\w+ )?gr(?:ü|ue)(?:ß|ss)en?|"
    r"(?:bien )?cordialement|bien à vous|(?:met )?(?:vriendelijke )?groet(?:en|jes)?|(?:un )?saludos?|atentamente|"
    r"(?:cordiali )?saluti|atenciosamente|cumprimentos|(?:med \w+ )?(?:hilsen|hälsning(?:ar)?)|mvh|mvg|mfg|"
    r"pozdrawiam|с уважением",
    re.IGNORECASE,
)
_CONTACT = re.compile(r"\w@[\w-]{1,63}\.\w|https?://|www\.|(?:\d[ ().-]{0,2}){8}\d| [|·•] ")
_SPEAKS = re.compile(
    r"\?(?:\s|$)|[。？]|\b(?:I|[Ww]e|[Yy]ou|[Yy]our|me|[Pp]lease|[Pp]ls|[Aa]lso|btw|BTW|[Bb]y|[Nn]eed|[Dd]on.t|[Ll]et.s)\b"
)
_SETS_A_TIME = re.compile(r"\b(?:\w{3,6}day|tomorrow|tonight|deadline|due|asap)\b", re.IGNORECASE)
_LIST_ITEM = re.compile(r"(?:[-*•]|\d\d?[.)]|\[ ?\]) +[^\W\d_](?!.*\.\w{3,4}$)|\|")
"""Or a table's row. Some programs list the attached files under the card, and those do not count."""
_IN_NAMES_AND_TITLES = re.compile(r"of|and|for|at|d[aeiou]|del|dos|la|v[ao]n|[dt]e[nr]|und|et|y")
_DEVICE = re.compile(
    r"(?:sent (?:from|via|with|using) (?:my |the |an? )?(?:[\w&-]+ ){0,4}"
    r"(?:i(?:phone|pad|os)|android|blackberry|galaxy|pixel|(?:smart)?phone|mobile|device|tablet|windows|outlook|"
    r"g?mail|superhuman|spark)(?: [\w-]+){0,2}|"
    r"(?:get|télécharger|obtener) outlook \w+ (?:ios|android|mac)|von meinem [\w -]{3,30} gesendet|"
    r"(?:envoyé de(?:puis)? mon|enviado d\w+ m(?:i|eu)|inviato da|verstuurd vanaf mijn|verzonden vanaf mijn|"
    r"sendt fra min|skickat från min|wysłane z|отправлено с) [\w -]{0,20}(?:iphone|ipad|android|galaxy)\w?)"
    r"\.?(?: ?[<(]http\S+)?(?:[.,]? (?:please )?(?:excuse|pardon|forgive) [\w ]{3,40}\.?)?",
    re.IGNORECASE,
)
_FOOTER = re.compile(
    r"you(?: are|.re)? receiv(?:ed|ing) this (?:\w+ ){0,2}because|to unsubscribe(?: from (?:this|these)|[,:])|"
    r"reply to this email directly|[\w.-]{1,60} mailing list(?: -- \S+)?$|"
    r"please consider the environment before|this (?:e-?mail|message) (?:has been|was) (?:scanned|checked) for|"
    r"\W{0,2}(?:caution|warning|external(?: e-?mail)?)\W{1,3}this (?:e-?mail|message) (?:originated|came|is|was)"
    r"[\w ]{1,20}(?:outside|external)",
    re.IGNORECASE,
)
_LEGAL_OPENING = re.compile(
    r"\W{0,5}(?:(?:confidential(?:ity)?|legal|important|privileged)\b|disclaimer|notice|"
    r"(?:this|the (?:information|contents?)(?: \w+){0,3} this) (?:\w+ )?(?:e-?mail|message|communication|transmi)|"
    r"the information (?:transmitted|contained)|if you (?:are not the|have received this|received this)|"
    r"diese (?:e-?mail|nachricht)|ce (?:message|courriel)|dit (?:bericht|e-?mail)|este (?:mensaje|correo|e-?mail))",
    re.IGNORECASE,
)
_LEGAL_TERM = re.compile(
    r"confiden[tc]i[ae]l|privileged|intended (?:recipient|solely|only|for)|addressee|in error|by mistake|prohibited|"
    r"unauthori[sz]ed|notify (?:the sender|us)|vertraulich|irrtümlich|adressat|destinata|par erreur|por error|"
    r"vertrouwelijk|geadresseerde",
    re.IGNORECASE,
)


def own_words(text: str) -> str:
    """Return what the sender of a plain-text body wrote anew. Takes time linear in the text, which is cut first."""
    lines = _without_signature(unquoted_lines(cut_text(text)))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip()


def unquoted_lines(text: str) -> list[str]:
    """Return the lines outside quotes, attributions and history. A blank line stands where one was dropped."""
    text = _ADDRESS_WRAPPED_AT_BRACKET.sub(r"\1>", "\n".join(text.translate(_INVISIBLE).splitlines()))
    lines = _from_first_quote(text.split("\n"))
    heads = [line.strip()[:_LINE_CHARS] for line in lines]
    kept: list[str] = []
    in_forward = False
    for index, head in enumerate(heads):
        # Answers are written between the lines of a quote, but not of a forward: there it is a line that wrapped.
        if not head or _is_quote(head) or (in_forward and _is_quote(heads[index - 1])):
            kept.append("")
            continue
        start = _notes_heading_start(lines, index)
        if start is not None:
            return _without_lead_in(kept[:start])
        if _opens_header_block(heads, index):
            return _without_lead_in(kept)
        quote_follows = _is_quote(next((ahead for ahead in heads[index + 1 : index + 6] if ahead), ""))
        span = 1 if _announces_history(head) else _attribution_span(heads, index, quote_follows)
        kept.append(lines[index])
        if span:
            kept[-span:] = [""] * span
            in_forward = bool(_FORWARDED.search(head)) and not _BANNER.match(head)
            if not quote_follows:
                break
    return kept


def _from_first_quote(lines: list[str]) -> list[str]:
    """Skip the "Original Message" headers of a mail that opens with them, quotes, and answers underneath."""
    opening = [(index, line.strip()[:_LINE_CHARS]) for index, line in enumerate(lines[:_BLOCK_LINES]) if line.strip()]
    if not opening or not _BANNER.match(opening[0][1]) or "original" not in opening[0][1].lower():
        return lines
    index, line = next((entry for entry in opening[1:] if not _FIELD.match(entry[1])), (0, ""))
    return lines[index:] if _is_quote(line) else lines


def _is_quote(line: str) -> bool:
    return line.startswith(">") and not line.startswith(">=")


def _announces_history(line: str) -> bool:
    """Whether it reads like "--- Original Message ---" or "Begin forwarded message:"."""
    if _NOTES_BANNER.match(line):
        return True
    if banner := _BANNER.match(line):
        rest = banner[2].strip()
        # Yahoo runs the headers on after the banner, which gives it away in any language.
        if _FIELD.match(rest) and _ADDRESS.search(rest):
            return True
        is_emphasis = line.startswith(("*", "_")) and rest[:1].isalpha() and not _FIELD.match(rest)
        return bool(_FORWARDED.search(banner[1])) and not is_emphasis
    return line.lower() in ("begin forwarded message:", "forwarded message:")


def _without_lead_in(lines: list[str]) -> list[str]:
    """Drop the rule, banner or "Begin forwarded message:" that stands above a block of headers."""
    while lines:
        last = lines[-1].strip()[:_LINE_CHARS]
        announces = last.endswith(":") and len(last.split()) <= 4 and _FORWARDED.search(last)
        if last and not (announces or _RULE.fullmatch(last) or _BANNER.match(last)):
            break
        lines.pop()
    return lines


def _attribution_span(lines: list[str], end: int, quote_follows: bool) -> int:
    """Return how many lines the attribution that ends here is wrapped over, or 0 if none ends here."""
    last = lines[end]
    if not last.endswith((":", "：", "wrote", "wrote...")):
        return 0
    joined = last
    for span in range(1, min(3, end + 1) + 1):
        first = lines[end - span + 1]
        if span > 1:
            if not first or _is_quote(first) or first.endswith((".", "!", "?", ":")):
                break
            joined = f"{first} {joined}"
        if _DATE.search(first):
            wrapped = len(joined) > _WRAP_CHARS and _DATE.search(first[:40])
            if (span == 1 or wrapped) and _is_dated_attribution(joined, quote_follows):
                return span
            break
    if quote_follows:
        return 1 if _names_an_author(last) else 0
    return 1 if _BRACKETED_ADDRESS.search(last) and _WROTE.search(last[-20:]) else 0


def _is_dated_attribution(text: str, quote_follows: bool) -> bool:
    if "?" in text:
        return False
    timed = _TIME.search(text)
    addressed = _BRACKETED_ADDRESS.search(text)
    if _WROTE.search(text):
        return bool(timed or addressed or quote_follows or _DATE.search(text[:25]))
    return bool(timed and addressed) or (quote_follows and bool(addressed or (timed and _DATE.search(text[:25]))))


def _names_an_author(line: str) -> bool:
    """Whether an undated line above a quote only says whose it is. "Please answer what Bo wrote:" says more."""
    if "?" in line:
        return False
    plain_words = [word for word in line.split() if word.rstrip(":,").isalpha() and word.islower()]
    if _BRACKETED_ADDRESS.search(line):
        return len(plain_words) <= 3
    return len(plain_words) <= 2 and bool(_WROTE.search(line) or _FORWARDED.search(line))


def _opens_header_block(lines: list[str], start: int) -> bool:
    """Whether a mail's From, Date, To and Subject start here, and not the details of a meeting or a trip."""
    if not _FIELD.match(lines[start]):
        return False
    fields = _fields(lines[start : start + _BLOCK_LINES])
    label, value = fields[0]
    dated = any(_is_moment(other) for _, other in fields)
    has_subject = any(_SUBJECT.fullmatch(other) for other, _ in fields)
    if _FROM.fullmatch(label):
        if _ADDRESS.search(value):
            return len(fields) >= 2 and (dated or has_subject)
        return len(fields) >= 3 and (has_subject or _is_moment(fields[1][1]))
    if any(_FROM.fullmatch(other) for other, _ in fields):
        # Some programs put the subject, the date or the addressee first.
        in_block = _SUBJECT.fullmatch(label) or _ADDRESS.search(value) or _is_moment(value)
        return bool(in_block) and has_subject and dated
    # In a language that is not listed, the usual order tells: sender, time, addressee, subject.
    return (
        len(fields) >= 4
        and bool(_BRACKETED_ADDRESS.search(value) and _ADDRESS.search(fields[2][1]))
        and _is_moment(fields[1][1])
    )


def _is_moment(value: str) -> bool:
    return bool(_DATE.search(value) and _TIME.search(value))


def _fields(lines: list[str]) -> list[tuple[str, str]]:
    """Return the leading "Label: value" lines. One other line may lie between two, as when a value wraps."""
    fields: list[tuple[str, str]] = []
    others = 0
    for line in lines:
        if field := _FIELD.match(line):
            fields.append((field[1].strip().lower(), field[2]))
            others = 0
        elif not _ADDRESS.search(line):
            others += 1
            if others > 1:
                break
    return fields


def _notes_heading_start(lines: list[str], index: int) -> int | None:
    """Return the first line of the Lotus Notes heading whose To label is on this line, if there is one.

    The author and the time stand above To, or before it on one line, or in a column beside the labels.
    """
    to = _NOTES_TO.search(lines[index][:_NOTES_LINE_CHARS].rstrip())
    block = _down_to_subject(lines, index) if to else []
    if not to or not block:
        return None
    copy = next(filter(None, map(_NOTES_COPY.search, block)), None)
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
    """Return the lines from To to Subject, or none if running text or another To comes first. None is read twice."""
    block: list[str] = []
    for index in range(start, len(lines)):
        line = lines[index][:_NOTES_LINE_CHARS].rstrip()
        block.append(line)
        if _NOTES_SUBJECT.search(line):
            return block
        if index == start or not line or _NOTES_COPY.search(line):
            continue
        opens_paragraph = not block[-2] and not _is_indented(line) and not _ROUTING.search(line)
        if _NOTES_TO.search(line) or (opens_paragraph and not line.lower().startswith("bcc")):
            break
    return []


def _column_top(lines: list[str], index: int) -> int:
    """Find the top of the indented column with the author, which may begin some lines above To."""
    start = index
    for line in reversed(lines[max(index - _HEADING_LINES, 0) : index]):
        if not _is_indented(line) or len(line.split()) > 4 or line.rstrip().endswith(("?", "!")):
            break
        start -= 1
    return start


def _stamped_start(lines: list[str], index: int) -> int | None:
    """Find where the author and the time begin above To, with at most a "Sent by" or the like in between."""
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
    """Find a heading with no author. At the top it heads the sender's own memo, and after a colon it is dictated."""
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


def _without_signature(lines: list[str]) -> list[str]:
    """Return the lines without signature and footers. A sign-off, the bare name under it and a postscript stay."""
    lines = _without_boilerplate(lines)
    heads = [line.strip()[:_SIGNATURE_LINE_CHARS] for line in lines]
    start = _signature_start(lines, heads)
    postscript = next((index for index in range(start, len(lines)) if _POSTSCRIPT.match(heads[index])), len(lines))
    kept = lines[:start]
    while kept and (not kept[-1].strip() or _SIGNATURE_RULE.fullmatch(kept[-1].strip())):
        kept.pop()
    return [*kept, "", *takewhile(lambda line: line != "-- ", lines[postscript:])]


def _without_boilerplate(lines: list[str]) -> list[str]:
    """Blank each footer or disclaimer up to the next blank line or rule, so that words below one survive."""
    kept: list[str] = []
    dropping = in_small_print = False
    for index, line in enumerate(lines):
        head = line.strip()[:_SIGNATURE_LINE_CHARS]
        if _POSTSCRIPT.match(head):
            dropping = in_small_print = False
        elif not head:
            dropping = False
        elif not dropping:
            # A disclaimer under a mail often runs on, in paragraphs that would not be known for one alone.
            is_disclaimer = _opens_disclaimer(head, lines, index)
            dropping = is_disclaimer or in_small_print or _opens_footer(head, lines[index - 1] if index else "")
            in_small_print = in_small_print or (is_disclaimer and sum(map(bool, kept)) > 1)
        kept.append("" if dropping or _DEVICE.fullmatch(head) else line)
        dropping = dropping and not _SIGNATURE_RULE.fullmatch(head)
    return kept


def _opens_footer(line: str, above: str) -> bool:
    if line.endswith("mailing list"):
        return bool(_SIGNATURE_RULE.fullmatch(above.strip()) and _FOOTER.match(line))
    return bool(_FOOTER.match(line))


def _opens_disclaimer(line: str, lines: list[str], index: int) -> bool:
    if not _LEGAL_OPENING.match(line):
        return False
    first, *rest = lines[index : index + _PARAGRAPH_LINES]
    if len(line.split()) <= 2 and rest and not rest[0].strip():  # A heading, set apart from its text.
        rest = rest[1:]
    paragraph = " ".join([first, *(rest[: rest.index("")] if "" in rest else rest)])[:1500]
    terms = {term.lower() for term in _LEGAL_TERM.findall(paragraph)}
    return len(terms) >= 2 and len(paragraph) >= _DISCLAIMER_CHARS and "? " not in f"{paragraph} "


def _signature_start(lines: list[str], heads: list[str]) -> int:
    written = [index for index, head in enumerate(heads) if head]
    for position, index in enumerate(written):
        if lines[index] == "-- ":
            return index
        is_rule = _SIGNATURE_RULE.fullmatch(heads[index])
        signs_off = _SIGN_OFF.fullmatch(heads[index].rstrip(",.! "))
        if not position or not (is_rule or signs_off):
            continue
        below = written[position + 1 : position + 2 + _CARD_LINES]
        card = list(takewhile(lambda line: not _POSTSCRIPT.match(line), (heads[other] for other in below)))
        if not _is_card(card):
            continue
        if signs_off and len(card) > 1:
            return below[1]
        if is_rule and _is_card_under_rule(heads[index], card):
            return index
    return len(lines)


def _is_card(lines: list[str]) -> bool:
    """Whether these are a name with title, address and numbers, and hold no sentence."""
    if not 0 < len(lines) <= _CARD_LINES or not lines[0].lstrip("*_")[:1].isalpha():
        return False
    has_prose = any(_lower_words(line) >= (1 if line.endswith((".", "!")) else 2) for line in lines)
    return not has_prose and not any(_SPEAKS.search(line) or _SETS_A_TIME.search(line) for line in lines)


def _is_card_under_rule(rule: str, card: list[str]) -> bool:
    """Whether a card starts with a name and holds no list. That is needed, as a rule also parts a mail's sections."""
    first = card[0]
    is_heading = first.endswith(":") or (len(first.split()) > 1 and _lower_words(first) > 0)
    if is_heading or any(map(_LIST_ITEM.match, card)):
        return False
    return rule == "--" or any(map(_CONTACT.search, card))


def _lower_words(line: str) -> int:
    words = [word.rstrip(".,!") for word in line.split()]
    return sum(word.isalpha() and word.islower() and not _IN_NAMES_AND_TITLES.fullmatch(word) for word in words)
