"""Finds what a sender's program or employer added to their words.

Dropping a real sentence can lose a request, and keeping a stray line seldom costs anything, so doubt keeps a line.
"""

import re
from itertools import takewhile

_LINE_CHARS = 300
_CARD_LINES = 14
_PARAGRAPH_LINES = 15
_DISCLAIMER_CHARS = 120

_POSTSCRIPT = re.compile(r"(?:p\.? ?){1,3}s\b", re.IGNORECASE)
_RULE = re.compile(r"[-_=*~—]{2,}")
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


def without_signature(lines: list[str]) -> list[str]:
    """The lines without signature and footers. A sign-off, the bare name under it and a postscript stay."""
    lines = _without_boilerplate(lines)
    heads = [line.strip()[:_LINE_CHARS] for line in lines]
    start = _signature_start(lines, heads)
    postscript = next((index for index in range(start, len(lines)) if _POSTSCRIPT.match(heads[index])), len(lines))
    kept = lines[:start]
    while kept and (not (last := kept[-1].strip()) or _RULE.fullmatch(last)):
        kept.pop()
    return [*kept, "", *takewhile(lambda line: line != "-- ", lines[postscript:])]


def _without_boilerplate(lines: list[str]) -> list[str]:
    """Blank each footer or disclaimer up to the next blank line or rule, so that words below one survive."""
    kept: list[str] = []
    dropping = in_small_print = False
    for index, line in enumerate(lines):
        head = line.strip()[:_LINE_CHARS]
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
        dropping = dropping and not _RULE.fullmatch(head)
    return kept


def _opens_footer(line: str, above: str) -> bool:
    if line.endswith("mailing list"):
        return bool(_RULE.fullmatch(above.strip()) and _FOOTER.match(line))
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
        is_rule = _RULE.fullmatch(heads[index])
        signs_off = _SIGN_OFF.fullmatch(heads[index].rstrip(",.! "))
        if not position or not (is_rule or signs_off):
            continue
        below = written[position + 1 : position + 2 + _CARD_LINES]
        card = _before_postscript([heads[other] for other in below])
        if not _is_card(card):
            continue
        if signs_off and len(card) > 1:
            return below[1]
        if is_rule and _is_card_under_rule(heads[index], card):
            return index
    return len(lines)


def _before_postscript(lines: list[str]) -> list[str]:
    return lines[: next((index for index, line in enumerate(lines) if _POSTSCRIPT.match(line)), len(lines))]


def _is_card(lines: list[str]) -> bool:
    """Whether these are a name with title, address and numbers, and hold no sentence."""
    if not 0 < len(lines) <= _CARD_LINES or not lines[0].lstrip("*_")[:1].isalpha():
        return False
    return not any(_SPEAKS.search(line) or _SETS_A_TIME.search(line) or _is_prose(line) for line in lines)


def _is_card_under_rule(rule: str, card: list[str]) -> bool:
    """A rule also parts the sections of a mail, so it takes more than under a sign-off: a name, and no list."""
    first = card[0]
    is_heading = first.endswith(":") or (len(first.split()) > 1 and _lower_words(first) > 0)
    if is_heading or any(map(_LIST_ITEM.match, card)):
        return False
    return rule == "--" or any(map(_CONTACT.search, card))


def _is_prose(line: str) -> bool:
    return _lower_words(line) >= (1 if line.endswith((".", "!")) else 2)


def _lower_words(line: str) -> int:
    words = [word.rstrip(".,!") for word in line.split()]
    return sum(word.isalpha() and word.islower() and not _IN_NAMES_AND_TITLES.fullmatch(word) for word in words)
