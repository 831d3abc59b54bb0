"""What a notice is about, so that a repeat or a receipt can be told from news of something else from the same firm.

Only short digests are kept: enough to compare two notices, and too little to give back an account's number.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from adapters.sources.items import digest
from canon.text import fold, slug_words

_DIGEST_CHARS = 4
_MOST = 12
"""Of each kind."""
# Patterns as text, since an idle wake must not pay for compiling them.
_LINK_OR_ADDRESS = r"(?i)(?<!\S)\S*(?:://|www\.|@)\S+"
_DOMAIN = r"(?<![\w.-])(?:[\w-]+\.)+[a-z]{2,12}\b"
_CURRENCY = r"[$€£]|\b(?:eur|usd|gbp|chf|cad|aud|mxn|euros?|dollars?)\b"
_SUM = r"\d{1,3}(?:[., ']\d{3}){1,4}(?:[.,]\d\d)?(?!\d)|\d{1,12}(?:[.,]\d\d?)?"
_AMOUNT = rf"(?i)(?:{_CURRENCY}) ?({_SUM})|(?<![\d.,])({_SUM}) ?(?:{_CURRENCY})"
_DATE_OR_COUNT = r"\b\d{1,4}([./-])\d\d?\1\d{2,4}\b|(?<![\w#-])(?:\d\d?(?:st|nd|rd|th|er)?|20[2-4]\d)(?![\w/-])"
_CODE = r"((?:[a-z]{1,6}-?)?\d(?:[\w/-]*\w)?)"
_BILL = r"invoice|bill|factu(?:re|ur|ra)|rechnung"
_BILL_NUMBER = rf"(?i)\b(?:{_BILL})s? ?(?:n[or°º]|n\.º|n[uú]m[a-z]*)?[ .:#]{{0,4}}{_CODE}"
_NAME_AFTER_PREPOSITION = r"\b(?:to|for|from|aan|voor|van|à|pour|an|für|von|para) ([A-Z][\w&-]+)"
_PAYING = """payment payments pay paid invoice bill paiement facture reglement betaling betaald factuur rekening zahlung
    rechnung bezahlt pago factura pagada"""
_PLAIN = """a an the your you our we us it is are was were has have been be will not no of to for from on in at by and
    with about now soon today tomorrow day days new ready available due overdue past late unpaid outstanding failed
    failure declined unsuccessful successful successfully received receipt confirmation confirmed thank thanks reminder
    second third final last friendly notice action required needed important urgent please update updated method
    problem issue couldnt could unable process expires expire expired expiring expiration expiry renew renewed renewal
    changed signed sign signature requested complete completed still again account billing team support accounts
    noreply
    votre vos le la les de du des un une est ete pour sur nous avons merci rappel relance echec echoue refuse recu
    accepte disponible bientot expiration renouvele renouvellement impayee retard
    je uw het een van voor op er niet staat klaar bedankt herinnering aanmaning mislukt geweigerd ontvangen verloopt
    binnenkort verlengd tweede laatste gelukt
    ihr ihre dein deine der die das ist wurde fur von da danke erinnerung mahnung fehlgeschlagen abgelehnt erhalten
    lauft bald ab verlangert fallig zweite letzte erfolgreich
    tu su el ha sido por para esta gracias recordatorio aviso fallido rechazado recibido caduca vence pronto renovado
    pendiente vencida segundo ultimo
    january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday"""
"""Words that say how a thing stands, and not which thing it is."""


class Particulars(NamedTuple):
    references: frozenset[str] = frozenset()
    """Numbers of bills, other numbers in the subject, and domains."""
    amounts: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    """The telling words of the subject."""
    sender: frozenset[str] = frozenset()
    """Those of the sender's name, which often say what product it is."""
    names: frozenset[str] = frozenset()
    """Whom or what the text says that it is to, for or from."""
    deeds: frozenset[str] = frozenset()
    """Not empty if the subject speaks of paying."""

    def __str__(self) -> str:
        return "/".join(",".join(sorted(digests)) for digests in self)

    @classmethod
    def parse(cls, stored: str) -> "Particulars":
        return cls(*(frozenset(filter(None, part.split(","))) for part in stored.split("/")))

    @classmethod
    def of(cls, subject: str, text: str, sender: str, firm: str) -> "Particulars":
        subject, text = (re.sub(_LINK_OR_ADDRESS, " ", " ".join(part.split())) for part in (subject, text))
        whole = f"{subject} | {text}"
        domains = _domains(subject, firm) or _domains(text, firm)
        rest = re.sub(_DOMAIN, " ", re.sub(_AMOUNT, " ", subject))
        numbers = re.findall(_BILL_NUMBER, subject) or re.findall(_BILL_NUMBER, re.sub(_AMOUNT, " ", text))
        numbers = numbers or re.findall(rf"(?i)\b{_CODE}", re.sub(_DATE_OR_COUNT, " ", rest))
        return cls(
            references=_digests([*domains, *(re.sub(r"\D", "", number).lstrip("0") for number in numbers)]),
            amounts=_digests(_in_cents(before or after) for before, after in re.findall(_AMOUNT, whole)),
            words=_digests(_telling(rest, firm)),
            sender=_digests(_telling(sender, firm)),
            names=_digests(_telling(" ".join(re.findall(_NAME_AFTER_PREPOSITION, text)), firm)),
            deeds=_digests("pay" for word in slug_words(rest) if word in _PAYING.split()),
        )

    def has_references_of(self, earlier: "Particulars") -> bool:
        return bool(earlier.references) and earlier.references <= self.references

    def has_other_amount(self, earlier: "Particulars") -> bool:
        return _differ(self.amounts, earlier.amounts)

    def is_about(self, earlier: "Particulars") -> bool:
        """Whether something shows that both are about one thing, and nothing speaks against it."""
        shares_amount = bool(self.amounts & earlier.amounts)
        told, told_earlier = self.words | self.sender, earlier.words | earlier.sender
        only_says_more = (told <= told_earlier or told >= told_earlier) and not _differ(self.names, earlier.names)
        if self.has_references_of(earlier):
            return only_says_more or shares_amount  # A billing service has an invoice 1001 from many firms.
        if not only_says_more or (self.references and earlier.references):
            return False
        if shares_amount:
            return True
        if self.has_other_amount(earlier) or self.references or earlier.references:
            return False
        return told == told_earlier and bool(self.words or self.deeds & earlier.deeds)


def _differ(some: frozenset[str], others: frozenset[str]) -> bool:
    return bool(some and others) and some.isdisjoint(others)


def _domains(text: str, firm: str) -> list[str]:
    return [fold(domain) for domain in re.findall(_DOMAIN, text) if firm not in fold(domain).split(".")]


def _in_cents(amount: str) -> str:
    """Spell 2,400.00, 2.400,00 and 2400 alike. Empty for nothing, which is what a receipt says is left."""
    cents = re.search(r"[.,](\d\d?)$", amount)
    whole = re.sub(r"\D", "", amount[: cents.start()] if cents else amount)
    return (whole + (cents[1] if cents else "").ljust(2, "0")).lstrip("0")


def _telling(text: str, firm: str) -> list[str]:
    return [word for word in slug_words(text) if word.isalpha() and word != firm and word not in _plain_words()]


@cache
def _plain_words() -> frozenset[str]:
    return frozenset(f"{_PLAIN} {_PAYING}".split())


def _digests(values: Iterable[str]) -> frozenset[str]:
    return frozenset(digest(value)[:_DIGEST_CHARS] for value in list(dict.fromkeys(filter(None, values)))[:_MOST])
