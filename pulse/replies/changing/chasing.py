"""The words of a nudge to someone whom the owner waits for, in the language in which they wrote."""

import re
from datetime import date

from canon.markdown.document import Document
from canon.records import Record
from canon.store import Canon
from pulse.language.deeds import as_infinitive, deed_of, language_of
from pulse.language.names import short_name
from pulse.language.phrasing import listed

_GREETINGS = {"en": "Hi", "fr": "Bonjour", "nl": "Dag", "de": "Hallo", "es": "Hola"}
# None of them addresses the reader, so they fit both "tu" and "vous".
_NUDGES = {
    "en": "A quick reminder about this: {}. Is there any news?",
    "fr": "Petite relance à ce sujet : {}. Y a-t-il du nouveau ? Merci d'avance.",
    "nl": "Een kleine herinnering hieraan: {}. Is er al nieuws? Alvast bedankt.",
    "de": "Eine kurze Erinnerung hieran: {}. Gibt es schon Neuigkeiten? Vielen Dank.",
    "es": "Un pequeño recordatorio sobre esto: {}. ¿Hay alguna novedad? Gracias.",
}
_THANKS = {
    "en": "Thank you, it has arrived.",
    "fr": "Merci, c'est bien reçu.",
    "nl": "Bedankt, goed ontvangen.",
    "de": "Danke, es ist angekommen.",
    "es": "Gracias, ya ha llegado.",
}
_AS_THE_OWNER_SAYS_IT = {
    "en": {"you": "me", "your": "my", "their": "your", "them": "you", "they": "you"},
    "fr": {"ton": "mon", "ta": "ma", "tes": "mes"},
    "nl": {"je": "mijn"},
    "de": {"dich": "mich"} | {f"dein{ending}": f"mein{ending}" for ending in ("", "e", "en", "em", "er", "es")},
    "es": {"tu": "mi", "tus": "mis"},
}
_ANSWERING = re.compile(r"(?:Answer(?: me)? about|Reply about|Follow up on|Antwoorden over|Responder sobre) (.+)")
_FOREIGN_ANSWERING = re.compile(r"(?:Répondre|Antworten) \((.+)\)")


def words_to_chase(canon: Canon, wait: Record, today: date) -> tuple[str, str]:
    """Return the greeting and the message. They say no more than the wait does."""
    deed = deed_of(wait.title, wait.people)
    stated = str(Document(canon.records.text(wait)).fields.get("language"))
    language = stated if stated in _NUDGES else language_of(deed) or "en"
    names = list(dict.fromkeys(filter(None, map(short_name, wait.people))))
    greeting = f"{_GREETINGS[language]} {listed(names) if language == 'en' else ', '.join(names)}".strip() + ","
    if wait.fields["status"] == "done":
        return greeting, _THANKS[language]
    swaps = _AS_THE_OWNER_SAYS_IT[language]
    deed = re.sub(r"\b[a-z]+\b(?!['’])", lambda word: swaps.get(word[0], word[0]), deed)
    question = _ANSWERING.fullmatch(deed) or _FOREIGN_ANSWERING.fullmatch(deed)
    action = as_infinitive(deed) if language == "en" and wait.fields.get("evidence") else None
    if not action:
        return greeting, _NUDGES[language].format(question[1] if question else deed)
    message = f"Is there any news on {question[1]}?" if question else f"Have you had a chance to {action}?"
    due = date.fromisoformat(wait.fields["due"][:10]) if "due" in wait.fields else None
    if due:
        message += f" I {'was hoping for' if due < today else 'am hoping for'} it by {due:%A} {due.day} {due:%B}."
    return greeting, message
