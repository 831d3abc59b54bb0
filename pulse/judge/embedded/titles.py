"""Words a job's title from the spans that the reader marked, in the message's language."""

import re
from dataclasses import dataclass

from canon.text import fold
from pulse.judge.embedded.reader import Language, StockVerb
from pulse.language.deeds import without_preposition
from pulse.language.names import short_name
from pulse.language.phrasing import capitalised
from pulse.language.tokens import overlap_ratio, telling_keys

MAX_TITLE_CHARS = 96
TOPIC_CHARS = 45
_AND = "(?:and|et|en|und|y|&|\\+)"
_YOU_AS_SUBJECT = re.compile(r"\b((?:wh\w+|if|how|that)(?: \w+)? )you(?= \w)")
_I_AS_SUBJECT = re.compile(r"(\w )I(?= (?!am|was)[a-z])")
_SPANISH_PRONOUN = re.compile(r"(?<=[aei]r)(?:me|te|nos)\b")
_GREETING = re.compile(r"^(?:\w+ ){0,2}\w+, (?!please\W*$)")
_PLEASE = re.compile(
    r"(?i)\b(?:(?:can|could|would) you|please|pls|kindly|merci de|veuillez|gelieve|graag|bitte|por favor)\b"
    r"|\bmerci d['’]"
)
_VERB_STEM_CHARS = 4

_SPEAKING = (StockVerb.CALL, StockVerb.ANSWER)
_FIT_A_SUBJECT = (*_SPEAKING, StockVerb.REVIEW, StockVerb.APPROVE, StockVerb.SIGN, StockVerb.ATTEND)
# In the order of Language. `{}` is the thing, and `{to}` the other person with their preposition.
_TO = ("{}", "à {}", "{}", "{}", "a {}")
_ANSWER = ("Answer {to}", "Répondre {to}", "{to} antwoorden", "{to} antworten", "Responder {to}")
_STOCK_TITLES = {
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
    stock_verb: StockVerb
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

    @property
    def owed_to(self) -> str:
        return short_name(self.person) if self.owner_owes else ""


def word_title(wording: Wording) -> str:
    """Put a title together. Empty if neither the spans nor the subject say what the job is about."""
    if not (wording.thing or wording.subject):
        return ""
    title = " ".join((_as_said(wording) or _from_stock(wording)).split())
    topic = _shortened(wording.topic, TOPIC_CHARS)
    adds_topic = topic and overlap_ratio(telling_keys(topic), telling_keys(title)) < 0.5
    whole = f"{title} ({topic})" if adds_topic else title
    # A title too long for its topic says enough by itself.
    return capitalised(whole if len(whole) <= MAX_TITLE_CHARS else _shortened(title, MAX_TITLE_CHARS))


def fallback_title(language: Language, person: str) -> str:
    """Return the title for an ask that says nothing of what it is about."""
    return capitalised(_filled(_ANSWER, language, short_name(person)).strip())


def is_answer_title(title: str) -> bool:
    """Whether a title is that of a question, whose answer may speak of anything."""
    return any(not telling_keys(answer.format(to="")).isdisjoint(telling_keys(title)) for answer in (*_ANSWER, "Reply"))


def bare_order(sentence: str) -> str:
    """Return an order without its greeting and its "please"."""
    order = _PLEASE.sub("", _GREETING.sub("", sentence))
    return capitalised(_shortened(" ".join(order.split()).strip(" ,.!?¿¡"), MAX_TITLE_CHARS))


def repeats_stock_verb(wording: Wording, thing: str) -> bool:
    """Whether a thing holds a form of the stock verb, as in "sign the signed lease"."""
    verb = _filled(_STOCK_TITLES[wording.stock_verb], wording.language, "")
    return any(word[:_VERB_STEM_CHARS] in fold(thing) for word in telling_keys(verb))


def corrected(title: str, old: str, new: str) -> str:
    """Replace some words of a title. With no new ones, the "and" that joined them to the rest goes too."""
    gone = re.escape(old)
    if not new:
        gone = rf"{gone}(?:,| {_AND}\b)|(?:,| {_AND}) {gone}|{gone}"
    changed = " ".join(re.sub(gone, lambda _: new, title, count=1).split()).strip(" ,")
    return _shortened(capitalised(changed), MAX_TITLE_CHARS)


def _as_said(wording: Wording) -> str:
    """Word a title with the message's own verb. Empty if that makes no clause, as with "call me" and a topic."""
    verb = _retold(wording.before, wording)
    speaks = wording.stock_verb in _SPEAKING and (verb != wording.before or not wording.is_clause)
    if speaks or not wording.thing or not (verb or wording.after):
        return ""
    if wording.language is Language.ES:
        verb = _SPANISH_PRONOUN.sub("", verb)
    return f"{verb} {_retold(wording.thing, wording)} {wording.after}"


def _from_stock(wording: Wording) -> str:
    thing = _retold(wording.thing, wording) or wording.subject
    verb = wording.stock_verb if wording.thing or wording.stock_verb in _FIT_A_SUBJECT else StockVerb.DO
    if verb is StockVerb.ANSWER and wording.thing and wording.language is Language.EN:
        thing = without_preposition(thing)
    name = wording.owed_to
    if not wording.owner_owes and wording.language in (Language.EN, Language.OTHER):
        name = "you"
    if name in thing and verb not in _SPEAKING:
        name = ""
    return _filled(_STOCK_TITLES[verb], wording.language, name, thing).replace("Answer  about", "Reply about")


def _filled(templates: tuple[str, ...], language: Language, name: str, thing: str = "") -> str:
    if language is Language.OTHER:
        language = Language.EN
    return templates[language].format(thing, to=_TO[language].format(name) if name else "")


def _retold(words: str, wording: Wording) -> str:
    """Put English as Pulse would say it to the owner: Ana's "my claim" becomes "Ana's claim"."""
    if wording.language is not Language.EN:
        return words
    name = wording.owed_to
    owner = ("you", "your")
    other = (name, f"{name}'s") if name else ("them", "their")
    (me, my), (you, your) = (owner, other) if wording.by_owner else (other, owner)
    # The other person as the subject of a clause is "they", which keeps the verb right.
    words = (_YOU_AS_SUBJECT if wording.by_owner else _I_AS_SUBJECT).sub(r"\1they", words)
    swaps = {"me": me, "my": my, "you": you, "u": you, "your": your, "ur": your}
    if not wording.by_owner and re.fullmatch(r"\w+ us", words):
        swaps["us"] = me
    return re.sub(r"\b[A-Za-z]?[a-z]+\b(?!['’])", lambda word: swaps.get(word[0].lower(), word[0]), words)


def _shortened(text: str, limit: int) -> str:
    """Cut a text between words, and mend a bracket or a quotation that has lost its other half."""
    if len(text) > limit:
        text = text[:limit].rsplit(" ", 1)[0].rstrip(",;:") + "…"
    if text.count("(") > text.count(")"):
        text += ")"
    elif text.count("(") < text.count(")"):
        text = text.replace(")", "", 1)
    return text.replace('"', "") if text.count('"') % 2 else text
