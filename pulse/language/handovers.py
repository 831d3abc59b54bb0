"""Reads what a message hands over, as in "Here is the budget", and tells whether that is the thing that was asked."""

import re

from canon.text import fold
from pulse.language.tokens import plain_words, split_words, word_keys

_THING_WORDS = 6
_COMPOUND_CHARS = 4
_OPENING = r"(?:^|(?<=[.!,:][ ]))"
_PLAINER = {
    re.compile(rf"{_OPENING}(?:{formal})(?= \w)", re.IGNORECASE | re.MULTILINE): plain
    for formal, plain in {
        "anbei|beiliegend|im anhang|in der anlage": "Hier",
        "bij dezen?|bijgaand|bijgevoegd": "Hier is",
        "ci-jointe?s?|en pièce jointe": "Voici",
    }.items()
}
_ARTICLES = """the my your our a an le la les l un une mon ma ton ta votre de het een mijn je der die das den ein eine
    einen mein meine meinen dein deine el los las una mi tu"""
_GRAMMAR = word_keys(f"{_ARTICLES} du des del en et und y van von voor fur pour para me te mir").keys()
_HANDING = re.compile(
    rf"""{_OPENING}
    (?: here(?:'s|s|\ is|\ are) | (?:please\ find\ )?(?:attached|enclosed)(?:\ is|\ are)? | attaching
      | (?:i(?:'ve|\ have)?\ )?(?:just\ )?(?:sent|e?-?mailed|forwarded|shared|uploaded|attached)(?:\ you)?(?:\ over)?
      | voici | voila | je\ (?:t'|vous\ )ai\ envoye
      | hier(?:\ (?:is|zijn|ist|sind|kommt))? | hierbij | in\ (?:de\ )?bijlage
      | aqui\ (?:tienes?|estan?|van?) | (?:te\ )?adjunto | te\ he\ (?:enviado|mandado) )
    \ +(?:{"|".join(_ARTICLES.split())})[ '](?P<thing>[^.,;:!?\n]+)""",
    re.MULTILINE | re.VERBOSE,
)
_ATTACHED = re.compile(
    rf"{_OPENING}(?!(?:it|they|see|find|please|as|all|both|now)\b)(?P<thing>\w+(?: \w+){{0,3}}?)(?: is| are)? "
    r"(?:attached|enclosed|anbei|ci-jointe?|in (?:de )?bijlage|im anhang|adjunt[oa])\b",
    re.MULTILINE,
)
_THE = "(?:the|les?|la|de|het|de[rn]|die|das|el|l[oa]s)"
_PLACE = "(?:in|on|at|to|by|with|via|dans|sur|a|op|bij|naar|auf|an|en)"
_PRONOUNS = frozenset({"it", "them", "ca", "ze", "hem", "es", "ihn", "lo"})
_ANY_THING = word_keys(
    """attachment file document doc docs pdf link copy scan version draft spreadsheet sheet info information details
    data names numbers figures answer update latest final thing stuff rest one comments feedback notes changes edits
    markup redline receipt confirmation proof screenshot
    fichier lien copie piece infos reponse commentaires recu bestand bijlage kopie versie gegevens antwoord opmerkingen
    bevestiging datei dokument anhang unterlagen daten entwurf anmerkungen beleg bestatigung
    archivo enlace copia datos borrador respuesta comentarios recibo comprobante"""
).keys()
"""Words for a thing's form, or for proof of a deed, which fit whatever was asked."""
_SAME_THINGS = [
    word_keys(names).keys()
    for names in (
        "contract agreement lease nda contrat bail overeenkomst vertrag contrato",
        "quote quotation offer estimate proposal pricing prices devis offerte angebot presupuesto",
        "invoice bill facture factuur rechnung factura",
        "deck slides presentation",
        "photo picture pics image foto bilder",
        "cv resume",
        "list liste lijst lista",
    )
]


def in_plain_words(text: str) -> str:
    """Put the "anbei" of a formal letter as "hier". Each word stays in its place."""
    for formal, plain in _PLAINER.items():
        for found in formal.finditer(text):
            text = text[: found.start()] + plain.ljust(len(found[0])) + text[found.end() :]
    return text


def things_handed_over(text: str) -> list[str]:
    """Return the words for each thing that a text says is here, or was sent."""
    plain = fold(in_plain_words(text)).replace("’", "'")
    phrases = [*_HANDING.finditer(plain), *_ATTACHED.finditer(plain)]
    return [" ".join(split_words(found["thing"])[:_THING_WORDS]) for found in phrases]


def is_definite(thing: str, sentence: str) -> bool:
    """Whether a sentence speaks of "the" thing, and of no "it" beside it, as "Left it at the desk" does."""
    words = split_words(fold(sentence))
    if _PRONOUNS.intersection(words):
        return False
    rest = re.escape(re.sub(rf"^{_THE} ", "", fold(thing)))
    return any(not found["place"] for found in re.finditer(rf"\b(?P<place>{_PLACE} )?{_THE} {rest}", fold(sentence)))


def could_be(thing: str, asked: str) -> bool:
    """Whether a thing may be what some words ask for: by a word or part of one, by another name, or by its form."""
    keys = word_keys(" ".join(plain_words(thing))).keys()
    if not keys or keys & _ANY_THING or any(keys & names and word_keys(asked).keys() & names for names in _SAME_THINGS):
        return True
    return shares_a_word(thing, asked)


def shares_a_word(text: str, other: str) -> bool:
    """Whether two texts have a word in common. "Vertrag" is in "Mietvertrag"."""
    keys, other_keys = (word_keys(" ".join(plain_words(words))).keys() - _GRAMMAR for words in (text, other))
    return bool(keys & other_keys) or _is_any_inside(keys, other) or _is_any_inside(other_keys, text)


def _is_any_inside(keys: set[str], text: str) -> bool:
    folded = fold(text)
    return any(key in folded for key in keys if len(key) > _COMPOUND_CHARS)
