"""Words a job's title from the spans that the reader marked, in the message's language."""

import re
from dataclasses import dataclass

from pulse.judge.embedded.labels import Language, StockVerb
from pulse.language.names import short_name
from pulse.language.tokens import overlap_ratio, telling_keys

MAX_TITLE_CHARS = 96
TOPIC_CHARS = 45

_AND = "(?:and|et|en|und|y|&|\\+)"
_YOU_AS_SUBJECT = re.compile(r"\b((?:wh\w+|if|how|that)(?: \w+)? )you(?= \w)")
_I_AS_SUBJECT = re.compile(r"(\w )I(?= (?!am|was)[a-z])")
_SPANISH_PRONOUN = re.compile(r"(?<=[aei]r)(?:me|te|nos)\b")

_SPEAKING = (StockVerb.CALL, StockVerb.ANSWER)
_FIT_A_SUBJECT = (*_SPEAKING, StockVerb.REVIEW, StockVerb.APPROVE, StockVerb.SIGN, StockVerb.ATTEND)
# In the order of Language. `{}` is the thing, and `{to}` the other person with their preposition.
_TO = ("{}", "à {}", "{}", "{}", "a {}")
_ANSWER = ("Answer {to}", "Répondre {to}", "{to} antwoorden", "{to} antworten", "Responder {to}")
_DEEDS = {
    StockVerb.DO: ("Follow up on {}", "S'occuper de : {}", "{} regelen", "Erledigen: {}", "Ocuparse de {}"),
    StockVerb.SEND: ("Send {to} {}", "Envoyer {} {to}", "{to} {} sturen", "{to} {} schicken", "Enviar {} {to}"),
    StockVerb.REVIEW: ("Review {}", "Vérifier {}", "{} nakijken", "{} prüfen", "Revisar {}"),
    StockVerb.SIGN: ("Sign {}", "Signer {}", "{} tekenen", "{} unterschreiben", "Firmar {}"),
    StockVerb.APPROVE: ("Approve {}", "Valider {}", "{} goedkeuren", "{} freigeben", "Aprobar {}"),
    StockVerb.PAY: ("Pay {}", "Payer {}", "{} betalen", "{} bezahlen", "Pagar {}"),
    StockVerb.CALL: (
        "Call {to} about {}",
        "Téléphoner {to} : {}",
        "{to} bellen over {}",
        "{to} anrufen: {}",
        "Llamar {to}: {}",
    ),
    StockVerb.BOOK: ("Arrange {}", "Réserver {}", "{} vastleggen", "{} buchen", "Reservar {}"),
    StockVerb.BUY: ("Get {}", "Acheter {}", "{} kopen", "{} besorgen", "Comprar {}"),
    StockVerb.BRING: ("Bring {}", "Apporter {}", "{} meebrengen", "{} mitbringen", "Llevar {}"),
    StockVerb.RETURN: ("Return {}", "Rendre {}", "{} terugbezorgen", "{} zurückgeben", "Devolver {}"),
    StockVerb.WRITE: ("Prepare {}", "Préparer {}", "{} opstellen", "{} erstellen", "Preparar {}"),
    StockVerb.FIX: ("Fix {}", "Réparer {}", "{} herstellen", "{} reparieren", "Arreglar {}"),
    StockVerb.ATTEND: ("Attend {}", "Assister à : {}", "{} bijwonen", "Teilnehmen: {}", "Asistir a {}"),
    StockVerb.ANSWER: (
        "Answer {to} about {}",
        "Répondre {to} : {}",
        "{to} antwoorden over {}",
        "{to} antworten: {}",
        "Responder {to} sobre {}",
    ),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Wording:
    """The pieces of a title."""

    language: Language
    deed: StockVerb
    before: str = ""
    """The verb's words that stand before the thing."""
    thing: str = ""
    after: str = ""
    is_clause: bool = True
    """The verb and the thing come from one sentence, and so fit together."""
    topic: str = ""
    subject: str = ""
    person: str = ""
    """The other party's display name."""
    by_owner: bool = False
    owner_owes: bool = True


def word_title(wording: Wording) -> str:
    """Empty if neither the spans nor the subject say what the job is about."""
    if not (wording.thing or wording.subject):
        return ""
    title = " ".join((_as_said(wording) or _by_deed(wording)).split())
    topic = _shortened(wording.topic, TOPIC_CHARS)
    suffix = f" ({topic})" if topic and overlap_ratio(telling_keys(topic), telling_keys(title)) < 0.5 else ""
    if len(title) + len(suffix) > MAX_TITLE_CHARS:  # So long a title says enough by itself.
        title, suffix = _shortened(title, MAX_TITLE_CHARS), ""
    return f"{title[:1].upper()}{title[1:]}{suffix}"


def _as_said(wording: Wording) -> str:
    """With the message's own verb. "Call me" and a topic do not make a clause, so they are left to the deed."""
    verb = _retold(wording.before, wording)
    speaks = wording.deed in _SPEAKING and (verb != wording.before or not wording.is_clause)
    if speaks or not wording.thing or not (verb or wording.after):
        return ""
    verb = _SPANISH_PRONOUN.sub("", verb) if wording.language is Language.ES else verb
    return f"{verb} {_retold(wording.thing, wording)} {wording.after}"


def _by_deed(wording: Wording) -> str:
    language = wording.language if wording.language is not Language.OTHER else Language.EN
    thing = _retold(wording.thing, wording) or wording.subject
    deed = wording.deed if wording.thing or wording.deed in _FIT_A_SUBJECT else StockVerb.DO
    name = short_name(wording.person) if wording.owner_owes else "you" if language is Language.EN else ""
    to = _TO[language].format(name) if name and (deed in _SPEAKING or name not in thing) else ""
    return _DEEDS[deed][language].format(thing, to=to).replace("Answer  about", "Reply about")


def untitled(language: Language, person: str) -> str:
    """For an ask that says nothing of what it is about."""
    language = language if language is not Language.OTHER else Language.EN
    name = short_name(person)
    title = _ANSWER[language].format(to=_TO[language].format(name) if name else "").strip()
    return title[:1].upper() + title[1:]


def corrected(title: str, old: str, new: str) -> str:
    """The title with other words in place of some, or without them and the "and" that joined them to the rest."""
    gone = (
        re.escape(old) if new else rf"{re.escape(old)}(?:,| {_AND}\b)|(?:,| {_AND}) {re.escape(old)}|{re.escape(old)}"
    )
    changed = " ".join(re.sub(gone, lambda _: new, title, count=1).split()).strip(" ,")
    return _shortened(changed[:1].upper() + changed[1:], MAX_TITLE_CHARS)


def _retold(words: str, wording: Wording) -> str:
    """English as Pulse would say it to the owner: Ana's "my claim" becomes "Ana's claim"."""
    if wording.language is not Language.EN:
        return words
    name = short_name(wording.person) if wording.owner_owes else ""
    other, owner = (name, f"{name}'s") if name else ("them", "their"), ("you", "your")
    (me, my), (you, your) = (owner, other) if wording.by_owner else (other, owner)
    # The other person as the subject of a clause is "they", which keeps the verb right.
    words = (_YOU_AS_SUBJECT if wording.by_owner else _I_AS_SUBJECT).sub(r"\1they", words)
    swaps = {"me": me, "my": my, "you": you, "u": you, "your": your, "ur": your}
    if not wording.by_owner and re.fullmatch(r"\w+ us", words):
        swaps["us"] = me
    return re.sub(r"\b[A-Za-z]?[a-z]+\b(?!['’])", lambda word: swaps.get(word[0].lower(), word[0]), words)


def _shortened(text: str, limit: int) -> str:
    """Spans end on words, so a bracket or a quotation may have lost its other half."""
    if len(text) > limit:
        text = text[:limit].rsplit(" ", 1)[0].rstrip(",;:") + "…"
    if text.count("(") != text.count(")"):
        text = f"{text})" if text.count("(") > text.count(")") else text.replace(")", "", 1)
    return text.replace('"', "") if text.count('"') % 2 else text
