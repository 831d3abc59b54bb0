"""Finds what is private by its form: addresses, links, keys, accounts, cards and long numbers.

A long number is private unless something shows that it is not. That covers every country's phone numbers in every
spelling, the mistyped ones too, which a table of valid numbers would let through.
"""

import re
from collections.abc import Iterator

from canon.text import WORD, fold
from pulse.language.privacy import vocabulary
from pulse.language.sentences import Extent

_LOOK_BACK = 48
_CARD_DETAILS_CHARS = 90
_PIECE = re.compile(r"[^\s<>\"“”«»]+")
_ADDRESS = re.compile(r"(?<![\w.+%'-])[\w.+%'-]++@[\w-]++(?:\.[\w-]++)*+")
_FILE_TYPES = "js|ts|py|md|rs|go|txt|csv|pdf|docx?|xlsx?|pptx?|json|ya?ml|html?|png|jpe?g|zip"
_LINK = re.compile(
    rf"""(?<![\w.+-])(?:
          (?i:[a-z][a-z\d+]{{1,15}}://|www\.)
        | (?:[\w-]{{1,63}}\.){{1,8}}(?!(?:{_FILE_TYPES})/)(?:[a-z]{{2,24}}|COM|NET|ORG)
          (?::\d{{2,5}})?[/?\#](?=[\w#?~+@!-])
        | \d{{1,3}}(?:\.\d{{1,3}}){{3}}(?::\d{{2,5}})?/(?=[^\W\d])
    ).+""",
    re.VERBOSE,
)
_REST_OF_FILE_NAME = re.compile(rf"[\w-]{{0,30}}\.(?:{_FILE_TYPES})\b")
_KEY = re.compile(r"(?<![\w+/-])[\w+/-]{16,}+(?:\.[\w-]{16,}+)*+={0,2}", re.ASCII)
_KEY_PREFIX = re.compile(
    r"(?:[spr]k[-_](?:live|test|proj|ant)|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|A[KS]IA|AIza|eyJ)"
)
_KEY_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[^-]|-(?!----))*+(?:-----END [A-Z ]+-----)?"
)
_IBAN = re.compile(r"\b[A-Za-z]{2}\d\d(?=((?:[ .\n-]?[A-Za-z\d]){11,30}))", re.ASCII)
_IBAN_IN_GROUPS = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?\d{1,3})?\b")
_DAY = r"(?:[0-2]?\d|3[01])"
_YEAR = r"(?:19|20)\d\d"
_CLOCK = r"(?:[01]?\d|2[0-4])"
_MOMENT_OR_AMOUNT = re.compile(
    rf"""(?=\d)(?<![\d+])(?<!\d[./-])(?:
          {_YEAR}(?P<a>[./-])[01]?\d(?P=a){_DAY}
        | {_DAY}(?P<b>[./-]){_DAY}(?P=b)(?:{_YEAR}|\d\d)(?:-{_DAY}(?P=b){_DAY}(?P=b)(?:{_YEAR}|\d\d))?
        | (?:{_DAY}\.?-)?{_DAY}[./]{_DAY}(?:\.?-{_DAY}[./]{_DAY})?(?:\.{_YEAR})?
        | (?:{_CLOCK}-)?{_CLOCK}[:h][0-5]\d(?::[0-5]\d)?(?:-{_CLOCK}(?:[:h][0-5]\d)?)?
        | {_CLOCK}\.[0-5]\d-{_CLOCK}\.[0-5]\d
        | [1-9]\d{{0,2}}(?:,\d{{3}}){{1,4}}(?:\.\d\d?)? | [1-9]\d{{0,2}}(?:[. ]\d{{3}}){{0,4}},\d\d
    )(?![./-]?\d)""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"(?:\(?\+ ?|\()?\d++(?:(?:[ ./-]|\) ?-?| ?\(| [/-] |[/-] |(?<=\d{3})-?\n(?=\d{3}))\d++)*+")
_HARMLESS_NUMBER = re.compile(
    rf"""  {_YEAR}(?:(?:\ |\ ?[/-]\ ?){_YEAR})* | {_YEAR}[/-]\d\d | \d\d?(?:-\d\d?)?[ /]{_YEAR}
         | {_YEAR}(?:0\d|1[0-2]){_DAY} | (?:[1-9]\d?[ .]\d{{3}}|[1-9]\d{{0,2}})[ .]?000 | \d{{1,7}}\.\d\d
         | \d{{1,3}}(?:\.\d{{1,2}}){{1,2}} | \d{{1,4}}0\ ?-\ ?\d{{1,3}}00 | \d\.\d+""",
    re.VERBOSE,
)
_AMOUNT = re.compile(r"(?:[1-9]\d{0,7}|[1-9]\d{0,2}(?:[ .]\d{3}){1,3})(?:\.\d\d?)?(?:-[1-9]\d{0,7})?")
_REFERENCE_PREFIX = re.compile(r"\b(?:INV|PO|PR|ORD|RE|EUR|USD|GBP|CHF|PLZ|CP)[ -]?$")
_US_POSTCODE = re.compile(r", (?:[A-Z]{2}|[A-Z][a-z]{3,12}),? {1,2}\d{5}-\d{4}\b")
_CARD = re.compile(r"[2-6]\d{3}(?P<gap>[ .-]?)(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|\d{6}(?P=gap)\d{4,5})(?!\d)")
_EXPIRY = re.compile(r"(?<![\d/.-])(?P<day>(?:0?[1-9]|1[0-2]) ?[/.-] ?(?:20)?[2-4]\d)(?![/.-]?\d)")
_EXPIRY_NAMED = re.compile(
    r"""\b(?:exp|verval|geldig|g[uü]ltig|ablauf|cadu|venc|valid|valab)[^\d\n]{0,24}?
        (?P<day>(?:[^\W\d]{3,10}\.?\ (?:de\ )?20[2-4]\d|(?:0?[1-9]|1[0-2])\ ?[/.-]?\ ?(?:20)?[2-4]\d))(?![/.-]?\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_CARD_WORD = re.compile(r"\b(?:card|visa|mastercard|amex|cv[vc]2?|carte|cb|tarjeta)\b|kaart\b|karte\b", re.IGNORECASE)
_BARE_CHECK_DIGITS = re.compile(r"[^\d.!?]{0,30}?(?<![\w€$£])(\d{3}|(?<=[,;/|] )\d{4})(?![\w€%]|[.,:/]\d)")
_BETWEEN_LABEL_AND_NUMBER = vocabulary.NUMBER | vocabulary.IS | {"n", "and", "et", "en", "und", "y", "de", "of", "code"}
_NUMBER_ENDING = re.compile(r"s?(?:nummer|nr)$")


def shaped(text: str) -> Iterator[Extent]:
    """Yield where each stands. They may overlap."""
    yield from _unspaced(text)
    yield from (Extent(*found.span()) for found in _KEY_BLOCK.finditer(text))
    yield from _accounts(text)
    yield from _numbers(text)
    for found in _EXPIRY_NAMED.finditer(text):
        if _CARD_WORD.search(text, max(0, found.start() - _CARD_DETAILS_CHARS), found.end() + _LOOK_BACK):
            yield Extent(*found.span("day"))


def is_moment_or_amount(word: str) -> bool:
    return bool(_MOMENT_OR_AMOUNT.fullmatch(word))


def is_explained(text: str, number: Extent) -> bool:
    """Whether the words beside a number make it an amount, or the number of an invoice, a flight or the like."""
    before = text[max(0, number.start - _LOOK_BACK) : number.start]
    after = text[number.end : number.end + _LOOK_BACK].lstrip(" ")
    unit = WORD.match(after)
    has_sign = before.rstrip(" ").endswith(tuple("€$£")) or after.startswith(tuple("€$£%"))
    is_amount = has_sign or (unit and fold(unit[0]) in vocabulary.UNITS) or _has_label(before, vocabulary.AMOUNTS)
    if is_amount and _AMOUNT.fullmatch(text, *number):
        return True
    is_short = number.end - number.start <= 8
    if is_short and (re.search(r"(?<!\w)#$", before) or _REST_OF_FILE_NAME.match(text, number.end)):
        return True
    return bool(_REFERENCE_PREFIX.search(before)) or _has_label(before, vocabulary.REFERENCES)


def _has_label(before: str, labels: frozenset[str]) -> bool:
    if re.search(r"\n\s*\n|[!?]|\w{4}\.\s", before[-6:]):
        return False
    # The letters of "INV-2026" or "BA 2490" belong to the number.
    words = WORD.findall(fold(re.sub(r"\b(?:[A-Z\d]{0,12}[A-Z]-?|[A-Z]{2} )$", "", before)))
    for word in reversed(words):
        if _NUMBER_ENDING.sub("", word) in labels:
            return True
        if word not in _BETWEEN_LABEL_AND_NUMBER and not (word.isdigit() and before.endswith((", ", "and "))):
            break
    return False


def _unspaced(text: str) -> Iterator[Extent]:
    """Yield the addresses, links and keys."""
    for piece in _PIECE.finditer(text):
        if len(piece[0]) < 5 or (piece[0].isalpha() and len(piece[0]) < 16):
            continue
        start, end = piece.start(), piece.start() + len(piece[0].rstrip(".,;:!?)]'"))
        for pattern in (_LINK, _ADDRESS):
            yield from (Extent(*found.span()) for found in pattern.finditer(text, start, end))
        for found in _KEY.finditer(text, start, end):
            if _is_key(found[0]) and not is_explained(text, Extent(*found.span())):
                yield Extent(*found.span())


def _is_key(word: str) -> bool:
    """Whether a long word is random. A file's name is as long, but is made of words and years."""
    if _KEY_PREFIX.match(word) or _UUID.search(word):
        return True
    parts = [part for part in re.split(r"[-_/+.]", word) if part]
    if len(parts) >= 4 and all(len(part) in (4, 5) for part in parts) and word.isupper():
        return sum(not part.isalpha() and not part.isdigit() for part in parts) >= 2  # A licence.
    for part in parts:
        runs = len(_KEY_RUN.findall(part))
        if len(part) >= 12 and runs >= max(5, len(part) / 3.2):
            return True
    return any(len(part) >= 24 and sum(map(str.isdigit, part)) >= 3 for part in parts)


def _accounts(text: str) -> Iterator[Extent]:
    """Yield each IBAN: in any spelling if its check digits fit, and in the usual one even if they do not."""
    for found in _IBAN.finditer(text):
        ends = [found.start(1) + word.end() for word in WORD.finditer(found[1])]
        if end := next((end for end in reversed(ends) if _passes_mod_97(text[found.start() : end])), None):
            yield Extent(found.start(), end)
        elif usual := _IBAN_IN_GROUPS.match(text, found.start()):
            yield Extent(*usual.span())


def _passes_mod_97(written: str) -> bool:
    account = "".join(WORD.findall(written))
    if len(account) < 15 or sum(map(str.isdigit, account)) < 10:
        return False
    return int("".join(str(int(char, 36)) for char in account[4:] + account[:4])) % 97 == 1


def _numbers(text: str) -> Iterator[Extent]:
    # Otherwise a date would run on into the number beside it.
    rest = text
    for harmless in (_MOMENT_OR_AMOUNT, _US_POSTCODE):
        rest = harmless.sub(lambda found: "_" * len(found[0]), rest)
    for found in _NUMBER.finditer(rest):
        number = Extent(*found.span())
        if found[0].startswith("(") and ")" not in found[0]:
            number = Extent(number.start + 1, number.end)
        digits = "".join(filter(str.isdecimal, found[0]))
        if len(digits) < 4:
            continue
        card = _CARD.match(text, number.start)
        if card and _passes_luhn(card[0]) and (card["gap"] or not is_explained(text, number)):
            yield Extent(number.start, max(number.end, card.end()))
            yield from _card_details(text, card.end())
        elif _is_private(text, number, digits):
            yield number


def _passes_luhn(written: str) -> bool:
    digits = "".join(filter(str.isdecimal, written))
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _card_details(text: str, start: int) -> Iterator[Extent]:
    """Yield the expiry and the check digits that follow a card's number, named or not."""
    limit = start + _CARD_DETAILS_CHARS
    if expiry := _EXPIRY_NAMED.search(text, start, limit) or _EXPIRY.search(text, start, limit):
        yield Extent(*expiry.span("day"))
        start = expiry.end()
    check = _BARE_CHECK_DIGITS.match(text, start)
    if check and not is_explained(text, Extent(*check.span(1))):
        yield Extent(*check.span(1))


def _is_private(text: str, number: Extent, digits: str) -> bool:
    written = number.of(text)
    if "+" in written and len(digits) >= 8:
        return True
    if _HARMLESS_NUMBER.fullmatch(written):
        return False
    before = text[max(0, number.start - _LOOK_BACK) : number.start]
    is_spelt_like_a_phone = re.fullmatch(r"\(?0\d{1,4}\)?(?:[ ./-]+\d{2,4}){2,}|\(\d{3}\).*", written)
    if len(digits) >= 9 and is_spelt_like_a_phone:
        return True
    *near, last = ["", *WORD.findall(fold(re.split(r"[,;)\n]", before)[-1]))]
    if last in vocabulary.WITH and not vocabulary.LOCKS.isdisjoint(near):
        return True
    if is_explained(text, number):
        return False
    if len(digits) == 5 and not vocabulary.PHONES.isdisjoint([*near[-2:], last]):
        return True
    return len(digits) >= 6 or (written.isdecimal() and last in vocabulary.ENTERING)
