"""Reads the mails of a signing service. Their ask lies in a fixed phrase, which a judge takes for a machine's."""

import re

from adapters.sources.items import Message
from pulse.judge.contract import Opinion, Proposal, ProposalKind, Span
from pulse.judge.gate import SURE
from pulse.judge.headers import own_subject
from pulse.language.privacy.inert import inert
from pulse.language.tokens import word_keys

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
_EXTENSION = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?)\b(?![.-]\w)", re.IGNORECASE)
_AROUND_THE_NAME = re.compile(
    r"^(?:[^:]{1,30}: ?){0,2}[^:]{0,30}docusign[^:]{0,20}: ?|"
    r"^(?:reminder|rappel|herinnering|erinnerung|recordatorio) ?: ?|"
    rf"^(?:signature requested (?:on|for)|please sign:?) | - signature requested by .*|{_EXTENSION.pattern}|[\"“”]",
    re.IGNORECASE,
)


def with_signing(message: Message, opinion: Opinion) -> Opinion:
    """Add what a service's fixed words ask or settle. What its user wrote above them is the judge's to read."""
    subject = own_subject(message)
    if not message.sender.relay:
        return opinion
    if ending := ending_in(message):
        return _only(opinion, ending)
    title = ""
    for pattern, phrase in _ASKS.items():
        asked = re.search(phrase, f"{message.text[:_OPENING_CHARS]}\n{subject}", re.IGNORECASE)
        if asked and (document := _document(subject)):
            title = title or pattern.format(document)
            if not _has_users_ask(opinion, asked[0], subject):
                return _only(opinion, _proposal(message, "request", asked[0], title))
    proposals = tuple(_retitled(proposal, subject, title) for proposal in opinion.proposals)
    return opinion.model_copy(update={"proposals": proposals})


def ending_in(message: Message) -> Proposal | None:
    """Return what a subject such as "Completed: Lease.pdf" reports. The title is the document's name."""
    subject = own_subject(message)
    for kind, ending in _ENDINGS.items():
        if ended := re.match(rf"(?:{ending}) ?: ?", subject, re.IGNORECASE):
            return _proposal(message, kind, subject, _document(subject[ended.end() :]))
    return None


def _document(subject: str) -> str:
    """Return a document's name. Anyone can choose one, so it holds nothing to tap on."""
    return inert(_AROUND_THE_NAME.sub("", subject).replace("_", " ").strip())


def _retitled(proposal: Proposal, subject: str, fixed_title: str) -> Proposal:
    """Return a judge's proposal without the service's own words, which it may have taken from the subject."""
    services_words = word_keys(subject).keys() - word_keys(_AROUND_THE_NAME.sub("", subject).replace("_", " ")).keys()
    title = proposal.title
    verb, _, thing = title.partition(" ")
    if proposal.kind == "request" and any(word_keys(thing).get(key) for key in services_words):
        is_from_subject = word_keys(verb).keys() <= services_words
        title = fixed_title if fixed_title and is_from_subject else f"{verb} {_document(subject)}"
    next_action = proposal.next_action and inert(_EXTENSION.sub("", proposal.next_action))
    return proposal.model_copy(update={"title": inert(_EXTENSION.sub("", title)), "next_action": next_action})


def _has_users_ask(opinion: Opinion, phrase: str, subject: str) -> bool:
    """Whether the judge found an ask in other words than the fixed ones, or one with a date."""
    asks = [one for one in opinion.proposals if one.kind == "request" and one.confidence >= SURE]
    is_fixed = (phrase in one.span.quote or one.span.quote in subject or _ASKING.search(one.title) for one in asks)
    return any(one.due for one in asks) or not all(is_fixed)


def _proposal(message: Message, kind: ProposalKind, quote: str, title: str) -> Proposal:
    return Proposal(kind=kind, span=Span(message_id=message.id, quote=quote), title=title, confidence=_CONFIDENCE)


def _only(opinion: Opinion, proposal: Proposal) -> Opinion:
    return opinion.model_copy(update={"proposals": (proposal,), "score": max(opinion.score, _CONFIDENCE)})
