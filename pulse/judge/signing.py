"""Reads the mails of a signing service. Their ask lies in a fixed phrase, which a judge takes for a machine's."""

import re

from adapters.sources.items import Message
from pulse.judge.contract import Opinion, Proposal, ProposalKind, Span
from pulse.judge.gate import SURE
from pulse.judge.headers import own_subject

_CONFIDENCE = 0.9
_OPENING_CHARS = 1500
_ASKS = {
    "Sign {}": r"to (?:review and )?sign\b|request(?:s|ed|ing) (?:your|a) signature|(?:signature|sign) request",
    "Signer {}": r"à (?:examiner et (?:à )?)?signer\b|demande votre signature|signature (?:demandée|requise)",
    "{} ondertekenen": r"te ondertekenen\b|ter ondertekening|uw handtekening",
    "{} unterschreiben": r"(?:zum|zur|zu) (?:\w+ und (?:zu )?)?(?:unterschr|unterzeichn|signier|signatur)\w+",
    "Firmar {}": r"para (?:que lo )?(?:revis\w+ y (?:lo )?)?firm(?:ar|e)(?:lo)?\b|solicita su firma",
}
"""A title, and the phrases that ask for a signature in its language."""
_ASKING = re.compile("signature request", re.IGNORECASE)
_ENDINGS: dict[ProposalKind, str] = {
    "received": r"completed|signed|complété|terminé|voltooid|abgeschlossen|completado",
    "withdrawn": r"voided|cancell?ed|declined|annulé|ongeldig gemaakt|ungültig|storniert|anulado",
}
"""What the subject opens with, before a colon, once nothing is left to sign."""
_AROUND_THE_NAME = re.compile(
    r"^(?:[^:]{1,30}: ?){0,2}[^:]{0,30}docusign[^:]{0,20}: ?|"
    r"^(?:reminder|rappel|herinnering|erinnerung|recordatorio) ?: ?|"
    r"^(?:signature requested (?:on|for)|please sign:?) | - signature requested by .*|\.(?:pdf|docx?)\b|[\"“”]",
    re.IGNORECASE,
)


def with_signing(message: Message, opinion: Opinion) -> Opinion:
    """Add what a service's fixed words ask or settle. What its user wrote above them is the judge's to read."""
    subject = own_subject(message)
    if not message.sender.relay or not subject:
        return opinion
    for kind, ending in _ENDINGS.items():
        if ended := re.match(rf"(?:{ending}) ?: ?", subject, re.IGNORECASE):
            return _only(opinion, message, kind, subject, _document(subject[ended.end() :]))
    for title, phrase in _ASKS.items():
        asked = re.search(phrase, f"{message.text[:_OPENING_CHARS]}\n{subject}", re.IGNORECASE)
        if asked and (document := _document(subject)) and not _has_users_ask(opinion, asked[0], subject):
            return _only(opinion, message, "request", asked[0], title.format(document))
    return opinion


def _document(subject: str) -> str:
    return _AROUND_THE_NAME.sub("", subject).replace("_", " ").strip()


def _has_users_ask(opinion: Opinion, phrase: str, subject: str) -> bool:
    """Whether the judge found an ask in other words than the fixed ones, or one with a date."""
    asks = [one for one in opinion.proposals if one.kind == "request" and one.confidence >= SURE]
    is_fixed = (phrase in one.span.quote or one.span.quote in subject or _ASKING.search(one.title) for one in asks)
    return any(one.due for one in asks) or not all(is_fixed)


def _only(opinion: Opinion, message: Message, kind: ProposalKind, quote: str, title: str) -> Opinion:
    proposal = Proposal(kind=kind, span=Span(message_id=message.id, quote=quote), title=title, confidence=_CONFIDENCE)
    return opinion.model_copy(update={"proposals": (proposal,), "score": max(opinion.score, _CONFIDENCE)})
