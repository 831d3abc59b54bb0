"""Reads and answers "is Tom away?" and "when is Tom back?"."""

import re

from canon.text import fold
from pulse.language.phrasing import sentence
from pulse.replies.context import Command, ReplyContext
from pulse.replies.finding.people import people_named
from pulse.replies.questions.lists import as_answer
from pulse.replies.questions.notes import absence_lines, note_of

ABOUT_ABSENCE = "away"
"""The text of a `who` that asks for nothing but their absences."""
_NAME = r"([a-z.' -]{2,40}?)"
_GONE = r"(?:away|off|back|around|out(?: of (?:the )?office)?|ooo|on (?:holidays?|vacation|leave))"
_QUESTIONS = (
    rf"(?:(?:until when|when|how long)(?: is|'?s| will| does)|is|will) {_NAME}"
    rf"(?: (?:still|be|get|come|coming|getting|go|going))* (?:{_GONE}|return|returning)(?: (?P<rest>.+))?",
    rf"quand (?:est-ce que {_NAME} (?:revient|rentre)|(?:revient|rentre) {_NAME})",
    rf"(?:est-ce que )?{_NAME} (?:est(?:-il|-elle)? (?:absente?|en conges?|en vacances|de retour)|revient quand) ?\?",
    rf"(?:wanneer |tot wanneer )?(?:is|komt) {_NAME} (?:nog |al |weer )?(?:terug|weg|afwezig|op vakantie|met verlof)",
    rf"(?:wann |bis wann )?(?:ist|kommt) {_NAME} (?:noch |schon )?(?:zuruck|wieder(?: da)?|weg|abwesend|im urlaub)",
    rf"cuando (?:vuelve|regresa) {_NAME}|esta {_NAME} (?:fuera|de vacaciones|de vuelta)",
)
_WHEN = re.compile(r"yet|now|again|for|from \w+(?: \w+)?|today|tomorrow|(?:on )?\w+day|(?:this|next|in) \w+")


def absence_question(context: ReplyContext, text: str) -> Command | None:
    """Return the command for a question about a known person's absence. "Is the scanner back?" is none."""
    typed = " ".join(fold(text).replace("’", "'").split()).lstrip("¿")
    for pattern in _QUESTIONS:
        found = re.fullmatch(pattern, typed.rstrip("?! ")) or re.fullmatch(pattern, typed)
        if not found or ((rest := found.groupdict().get("rest")) and not _WHEN.fullmatch(rest)):
            continue
        name = next(filter(None, found.groups()))
        if people_named(context, name, allow_typos=False):
            return Command(verb="who", person=name, text=ABOUT_ABSENCE)
    return None


def absence_answer(context: ReplyContext, person: str) -> str:
    context.speak_of()
    note = note_of(context, person)
    if not note or not (lines := absence_lines(context, note, person)):
        return f"I know of no absence of {person}, now or to come."
    return as_answer(*map(sentence, lines), f"From {note.path}.")
