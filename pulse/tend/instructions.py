"""Tells a note that says how a thing is done, such as a recipe, from one that tells its writer to do it."""

import re

from canon.text import fold
from pulse.language.differences import days
from pulse.language.tokens import split_words
from pulse.tend import thresholds
from pulse.tend.topics import vector_of

_NAMES_NO_SUBJECT = re.compile(
    r"[\W\d_]*(?:untitled|naamloos|unbenannt|sans titre|sin titulo|(?:new |quick |voice )?(?:note|memo)|item|capture"
    r"|to[ -]?dos?|tasks?|errands?|chores|reminders?|shopping|groceries|te doen|taken|klusjes|boodschappen|aufgaben?"
    r"|einkauf\w*|a faire|taches?|courses|tareas?|recados|compras?|pendientes?)?[\W\d_]*"
)
_NEXT_STEP = re.compile(r"[,;.] | (?:and|then|en|dan|daarna|und|dann|danach|et|puis|ensuite|y|luego|despues) ")
_TIME_OR_HEAT = re.compile(
    r"\b(?:min|minu+t\w*|hours?|uur|stunden?|heures?|horas?|degrees|grad|graden|degres|grados)\b|°"
)
_ONE_OCCASION = re.compile(
    r"\b(?:today|tonight|tomorrow|(?:this|next) week\w*|asap|vandaag|vanavond|morgen|heute|aujourd|ce soir|demain|hoy"
    r"|manana|my|mijn|mein\w*|mon|ma|mes|mis?)\b"
)
_ERRAND = re.compile(
    r"\b(?:buy|order|pay|book|call|ring|e?mail|send|ask|koop|kopen|bestel\w*|beta+l\w*|boeken|bel(?:len)?|stuur|sturen"
    r"|kaufen|(?:be)?zahlen|buchen|anrufen|schicken|acheter|commander|payer|reserver une?|r?appeler|envoyer|demander"
    r"|comprar|pedir|pagar|llamar|enviar|mandar)\b"
)
"""These deal with a shop or a person, and are done once."""
_MANY_STEPS = 3
_COOKING = "Recipes, cooking, baking"


def are_instructions(title: str, text: str) -> bool:
    """Tell whether orders under a title hold for any day: steps in a row, or a step of cooking. Raises ModelError."""
    name, words = fold(title), fold(text)
    # An app that saves a jotted line names the file after the time, or after the line's first words.
    if _NAMES_NO_SUBJECT.fullmatch(name) or words.startswith(name) or days(text) or _ONE_OCCASION.search(words):
        return False
    if _ERRAND.search(words):
        return False
    steps = [part for part in _NEXT_STEP.split(words) if len(split_words(part)) > 1]
    if len(steps) >= _MANY_STEPS:
        return True
    if not _TIME_OR_HEAT.search(words):
        return False
    return len(steps) > 1 or float(vector_of(f"{title}: {text}") @ vector_of(_COOKING)) >= thresholds.FOLDER
