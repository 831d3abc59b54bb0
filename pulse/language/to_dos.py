"""Tells from a line's own words whether it is something to do, something done, or something to remember."""

import re

from canon.text import fold
from pulse.language.english import DETERMINERS, PAST_TENSES, TASK_VERBS, word_set
from pulse.language.tokens import split_words

_VERBS = TASK_VERBS | word_set("""
    discuss go join learn listen meet open prepare practice practise reconcile sell start
    stop study think try unsubscribe visit
""")
_ALSO_NOUNS = word_set("""
    answer archive audit back block brief chair change charge comment contact copy cover deal deposit design document
    draft drive estimate export fax feed file grade grant hand help host invoice issue lead list lock log mail mark
    measure message open order own pack pass patch phone plan post present price process purchase record refund release
    reply report request research schedule scan share start study supply talk test transfer update water wire work
""")
"""These open a document's name as often as a to-do: "Order confirmation", "Order the toner"."""
_AFTER_A_VERB = DETERMINERS | word_set("it them him me us up out back in off new more")
_OPENING_VERBS = word_set("""
    acheter annuler appeler commander confirmer demander ecrire envoyer faire finir imprimer lire payer penser prendre
    preparer rappeler relancer relire remplir renouveler repondre reserver signer verifier
    bel betaal koop lees stuur teken vraag
    cancelar comprar confirmar enviar escribir firmar hacer imprimir leer llamar mandar pagar pedir preparar renovar
    reservar responder revisar
""")
_CLOSING_VERBS = word_set("""
    afdrukken bellen bestellen betalen boeken indienen invullen kopen lezen mailen nakijken ondertekenen opsturen
    opzeggen printen regelen sturen tekenen verlengen vragen
    abholen anrufen ausdrucken ausfullen beantworten bezahlen buchen drucken einreichen fragen kaufen kundigen lesen
    prufen schicken schreiben senden uberweisen unterschreiben verlangern zahlen
""")
"""Dutch and German put the verb of a to-do last."""
_MUST = re.compile(
    r"(?i)\W*(?:(?:I|we) )?(?:must|should|needs?|have to|got to|gotta|to (?:do|read|sign|pay|print|review)|to-?do|"
    r"remind|reminder|remember|don['’]?t forget|[àa] faire|ne pas oublier|niet vergeten|nicht vergessen)\b"
)
_LEAD_IN = re.compile(r"(?i)\W*(?:(?:please|pls|also|then|and|urgent|asap|I['’]ll|I will)\W+)*")
_DONE = r"done|finished|sorted|fait|gedaan|erledigt|hecho"
_MARKED_DONE = re.compile(rf"(?i)^(?:(?:{_DONE}) ?[:,–—-]|[✅✔✓☑])\W*|(?:[,:–—-] ?(?:all )?(?:{_DONE})|[✅✔✓☑])\W*$")
_ENDS_IN_DONE = re.compile(r"(?i) (?:is )?done\W*$")
_STILL_OPEN = re.compile(r"(?i)[?;]|, |\. |\b(?:but|not|no|get|need|needs|must|to be|when|if|once|until|again|still)\b")
_REPORTS = re.compile(r"(?i:(?:I|just|already) |\w+ (?:the|my|our|an?) )|[^\W\d]+ [A-Z][a-z]")
"""Tells "signed the lease" and "called Bo" from "signed copy to Ana"."""
_OTHER_PASTS = {"met": "meet", "left": "leave", "parked": "park", "spoke": "speak", "sold": "sell", "did": "do"}
_NOT_IN_A_TITLE = DETERMINERS | {"i", "just", "already", "today", "yesterday"}


def is_to_do(line: str, *, may_be_title: bool = True) -> bool:
    """Whether a line plainly tells its writer to do something. Many to-dos do not, such as "dentist".

    `may_be_title` says that it could instead name a document.
    """
    lead_in = _LEAD_IN.match(line)
    written = split_words(line[lead_in.end() if lead_in else 0 :], compounds=True)
    if _MUST.match(line):
        return True
    if len(written) < 2:
        return False
    verb, second, last = (fold(written[index]) for index in (0, 1, -1))
    if verb in _OPENING_VERBS or last in _CLOSING_VERBS:
        return True
    is_label = line.partition(written[0])[2].startswith((":", " -", " –"))
    if verb not in _VERBS or second in ("of", "from") or is_label:
        return False
    return not may_be_title or verb not in _ALSO_NOUNS or second in _AFTER_A_VERB


def deed_done(line: str) -> str | None:
    """Return the words of the to-do that a line reports as done: "call dentist" of "called the dentist, done"."""
    rest = _MARKED_DONE.sub("", line)
    if rest == line and not is_to_do(line):
        rest = _ENDS_IN_DONE.sub("", line)
    words = [word for word in split_words(rest, compounds=True) if word.casefold() not in _NOT_IN_A_TITLE]
    if not words or _STILL_OPEN.search(rest):
        return None
    if rest == line and not _REPORTS.match(line):
        return None
    if verb := _verb_of_past(words[0]):
        return " ".join([verb, *words[1:]])
    if rest == line:
        return None
    verb = _verb_of_past(words[-1])
    return " ".join([verb, *words[:-1]] if verb else words)


def _verb_of_past(word: str) -> str | None:
    word = word.casefold()
    if word.endswith("ed") and word not in _VERBS and word not in _OTHER_PASTS:
        forms = (word[:-1], word[:-2], word[:-3], f"{word[:-3]}y")
        return next((form for form in forms if form in _VERBS), None)
    return PAST_TENSES.get(word) or _OTHER_PASTS.get(word)
