"""Set phrases that the embedded reader takes for something else: a polite ask with a deadline, an absence, thanks."""

import re

from canon.text import fold

_THANKS_WORDS, _THANKS_CHARS = 4, 60
_LIMIT = re.compile(r"(?:by|before|no later than|avant|d'ici|voor|uiterlijk|bis|spatestens|antes)\b")
_TELL_ME = r"let\ (?:me|us)\ know|tell\ (?:me|us)|get\ back\ to\ (?:me|us)"
_POLITE_ORDER = re.compile(
    rf"""^(?:\w+\ ){{0,2}}(?:please|pls|kindly|merci\ d[e']|veuillez|gelieve|graag|bitte|por\ favor|{_TELL_ME}
    |dis-moi|dites-moi|laat\b.*\bweten|(?:gib|sag)\b.*\bbescheid|dime|avisame)\b|\bplease\W*$""",
    re.VERBOSE,
)
_MERE_COURTESY = re.compile(
    r"""\b(?:if|should)\ (?:you\ (?:have\ (?:any|questions)|need|want|would\ like)|there|anything)|\bif\ you'd\ like
    |feel\ free|hesitate|\bplease\ (?:note|be\ (?:aware|advised)|find|expect|ignore|disregard|enjoy)
    |\b(?:questions|vragen|fragen|dudas|preguntas|beachten?|noter)\b""",
    re.VERBOSE,
)
_ABSENCE = re.compile(
    r"""\b(?:out\ of\ (?:the\ )?office|ooo|on\ (?:\w+\ )?(?:leave|holidays?|vacation|sabbatical)
    |(?:i'?m|am|be|we're)\ (?:away|off|out|travell?ing|abroad)|absente?|en\ (?:conges?|vacances|deplacement)
    |afwezig|(?:op|met)\ (?:vakantie|verlof)|abwesend|im\ urlaub|nicht\ im\ buro|ausser\ haus
    |de\ (?:vacaciones|baja|viaje)|fuera\ de\ la\ oficina|ausente)\b""",
    re.VERBOSE,
)
_RETURN = re.compile(r"\b(?:back|return\w*|retour|terug|zuruck|wieder da|vuelvo|regreso)\b")
_WHAT_THEN = re.compile(
    r"\b(?:it|then|after(?:wards)?|when|once|no rush|alors|apres|a mon retour|dan|daarna|dann|danach|luego|despues)\b"
)
_END_OF_CLAUSE = re.compile(r"[,;!?]|(?<!\d)\.| (?:but|so|mais|donc|maar|dus|aber|pero) ")
_THANKS = re.compile(
    r"""\b(?:dziek|dekuj|dik[yu]|dakuj|hvala|kiitos|kiitti|tack(?!\ on)\b|takk\b|grazie|obrigad|tesekkur
    |sag\ ?ol|koszon|koszi
    |multum|mersi|aciu|paldies|aitah|terima\ kasih|salamat|cam\ on|спасиб|благодар|дякую|хвала|ευχαριστ|תודה|شكر
    |धन्यवाद|do\ (?:zobaczenia|widzenia|jutra)|до\ (?:завтра|свидания|встречи)|a\ domani|ate\ amanha)
    |谢|謝|ขอบค|再见|明天见|また明日|ありか""",
    re.VERBOSE,
)


def is_limit(day: str) -> bool:
    """Whether the words for a day make it the last one, as "by Friday" does and "on Friday" does not."""
    return bool(_LIMIT.match(_plain(day)))


def is_polite_order(sentence: str, day: str) -> bool:
    """Whether the clause with the day goes like "Please confirm" or "Let me know whether", and is no mere courtesy."""
    clauses = [clause for clause in re.split(r", (?!please\W*$)", _plain(sentence)) if _plain(day) in clause]
    return any(map(_POLITE_ORDER.search, clauses)) and not is_mere_courtesy(sentence)


def is_mere_courtesy(sentence: str) -> bool:
    return bool(_MERE_COURTESY.search(_plain(sentence)))


def asks_to_be_told(sentence: str) -> bool:
    """Whether it is an English question in the form of an order: "Let me know if you can come"."""
    return bool(re.search(rf"\b(?:{_TELL_ME})\b.* (?:if|whether) ", _plain(sentence)))


def only_dates_an_absence(day: str, text: str) -> bool:
    """Whether a day is that of "I am away until Friday", in a text that does not say what will happen then."""
    plain = _plain(text)
    if not _ABSENCE.search(plain) or _WHAT_THEN.search(plain):
        return False
    clauses = [clause for clause in _END_OF_CLAUSE.split(plain) if _plain(day) in clause]
    return all(_ABSENCE.search(clause) or _RETURN.search(clause) for clause in clauses)


def is_foreign_thanks(text: str) -> bool:
    """Whether it is a few words of thanks or goodbye, in a language other than the five."""
    if len(text) > _THANKS_CHARS or re.search("[?？؟]", text):
        return False
    clauses = [clause for clause in re.split("[,.!;，。！、،]", _plain(text)) if re.search(r"\w", clause)]
    are_short = all(len(clause.split()) <= _THANKS_WORDS for clause in clauses)
    return bool(clauses) and are_short and all(map(_THANKS.search, clauses))


def _plain(text: str) -> str:
    return " ".join(fold(text).replace("’", "'").split())
