"""Finds other people's words in a plain-text body.

A *quote* is marked line by line, so new words may follow it. *History* is an earlier mail pasted in with no
marks, so it runs to the end. An *attribution* is the "On Monday, Ana wrote:" that leads to either.
"""

import re

from adapters.sources.mail.lotus_notes import is_notes_banner, notes_heading_start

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


def unquoted_lines(text: str) -> list[str]:
    """The lines outside quotes, attributions and history. A blank line stands where one was dropped."""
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
        if (start := notes_heading_start(lines, index)) is not None:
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
    if is_notes_banner(line):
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
    """How many lines the attribution that ends here is wrapped over, or 0 if none ends here."""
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
        return int(_names_an_author(last))
    return int(bool(_BRACKETED_ADDRESS.search(last) and _WROTE.search(last[-20:])))


def _is_dated_attribution(text: str, quote_follows: bool) -> bool:
    if "?" in text:
        return False
    timed, addressed = _TIME.search(text), _BRACKETED_ADDRESS.search(text)
    if _WROTE.search(text):
        return bool(timed or addressed or quote_follows or _DATE.search(text[:25]))
    return bool(timed and addressed) or (quote_follows and bool(addressed or (timed and _DATE.search(text[:25]))))


def _names_an_author(line: str) -> bool:
    """Whether an undated line above a quote only says whose it is. "Please answer what Bo wrote:" says more."""
    if "?" in line:
        return False
    words = line.split()
    plain_words = sum(word.rstrip(":,").isalpha() and word.islower() for word in words)
    marked = _WROTE.search(line) or _BRACKETED_ADDRESS.search(line) or _FORWARDED.search(line)
    return bool(marked) and plain_words <= 2 + bool(_BRACKETED_ADDRESS.search(line))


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
    """The leading "Label: value" lines. One other line may lie between two, as when a value wraps."""
    fields: list[tuple[str, str]] = []
    others = 0
    for line in lines:
        if field := _FIELD.match(line):
            fields.append((field[1].strip().lower(), field[2]))
            others = 0
        elif not _ADDRESS.search(line) and (others := others + 1) > 1:
            break
    return fields
